//! The guest agent: PID 1 of every Ramet microVM, serving `ramet/guest/v1/guest.proto`.
//!
//! One thread owns all state and never blocks except in `epoll_wait`. Whatever may wait on a file
//! system runs on a worker, which is handed its data and hands it back, so there are no locks.

mod agent;
mod boot;
mod console;
mod failure;
mod files;
mod identity;
mod inheritance;
mod link;
mod memory;
mod network;
mod poller;
mod process;
mod profile;
mod recent;
mod streams;
mod workers;

mod protocol {
    include!(concat!(env!("OUT_DIR"), "/ramet.guest.v1.rs"));
}

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use agent::{Agent, Setup};
use failure::Context;
use link::{Endpoint, Peers};

const USAGE: &str = "usage: ramet-guest --listen unix:PATH|vsock:PORT [--workspace DIR]
As PID 1, without --listen, it boots the guest.";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [option, task] if option == files::task::OPTION => {
            files::task::run(&task.to_string_lossy())
        }
        _ => prepare(&arguments).and_then(Agent::new).map(|agent| agent.run()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            console::report(error);
            console::drain();
            ExitCode::FAILURE
        }
    }
}

fn prepare(arguments: &[OsString]) -> io::Result<Setup> {
    inheritance::reset().context("reset signals and limits")?;
    // The kernel passes init the words of its command line that it does not know.
    if std::process::id() == 1 && !arguments.iter().any(|word| word == "--listen") {
        return boot::boot();
    }
    let words: Option<Vec<&str>> = arguments.iter().map(|word| word.to_str()).collect();
    match words.as_deref() {
        Some(["--listen", address]) => listen(address, boot::WORKSPACE),
        Some(
            ["--listen", address, "--workspace", workspace]
            | ["--workspace", workspace, "--listen", address],
        ) => listen(address, workspace),
        _ => Err(io::Error::other(USAGE)),
    }
}

/// Serves as an ordinary process, leaving the machine's clock, identity and cgroups alone.
fn listen(address: &str, workspace: &str) -> io::Result<Setup> {
    let workspace = std::fs::canonicalize(workspace).context(format!("find {workspace}"))?;
    let endpoint = match address.split_once(':') {
        Some(("unix", path)) => Endpoint::unix(Path::new(path)),
        Some(("vsock", port)) => match port.parse() {
            Ok(port) => Endpoint::vsock(port, Peers::Any),
            Err(error) => Err(io::Error::other(error)),
        },
        _ => Err(io::Error::other("expected unix:PATH or vsock:PORT")),
    }
    .context(format!("listen on {address}"))?;
    nix::sys::prctl::set_child_subreaper(true).context("become a subreaper")?;
    console::report(format_args!("listening on {address}"));
    Ok(Setup { endpoint, workspace, machine: None, cgroups: None })
}
