//! Generates the link's message types from the shared contract.

const PROTO_ROOT: &str = "../proto/src/main/protobuf";
const CONTRACT: &str = "ramet/guest/v1/guest.proto";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={PROTO_ROOT}/{CONTRACT}");
    let descriptors = protox::compile([CONTRACT], [PROTO_ROOT])?;
    prost_build::Config::new()
        // Ordered maps give equal requests equal digests.
        .btree_map(["."])
        // A piece is kept for a repeat, and a copy is dear in an emulated guest.
        .bytes([".ramet.guest.v1.StreamData"])
        // The contract's framing diagram would otherwise be run as a doc test.
        .disable_comments(["."])
        .compile_fds(descriptors)?;
    Ok(())
}
