//! What makes a restored guest a sandbox of its own: time, randomness, name and connections.

mod hosts;
pub mod trust;

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use nix::time::{ClockId, clock_settime};

use crate::failure::{Context, Outcome, excerpt};
use crate::network::Connections;
use crate::protocol::{AssumeIdentity, Failure};
use crate::{console, files, process};

const IDENTITY_FILE: &str = "/run/ramet/identity.json";
const TEMPLATE_HOSTNAME: &str = "ramet";
const MAX_HOSTNAME_BYTES: usize = 63;
const MIN_ENTROPY_BYTES: usize = 32;
const ENTROPY_BATCH_BYTES: usize = 256;

/// The kernel's `struct rand_pool_info`.
#[repr(C)]
struct EntropyBatch {
    credit_bits: libc::c_int,
    length: libc::c_int,
    bytes: [u8; ENTROPY_BATCH_BYTES],
}

nix::ioctl_write_ptr_bad!(add_entropy, nix::request_code_write!(b'R', 0x03, 8), EntropyBatch);
nix::ioctl_none!(reseed_generator, b'R', 0x07);

/// The right to change machine-wide state, which only an agent that booted the machine has.
pub struct Machine {
    /// Held open, since a workload may remove the device's node.
    random_device: File,
    connections: Arc<Connections>,
    sandbox_id: String,
}

/// The part of a new identity that may wait on a file, and so is left to a worker.
pub struct Remainder {
    sandbox_id: String,
    trusted_certificate_pem: String,
}

impl Machine {
    pub fn claim() -> io::Result<Self> {
        nix::unistd::sethostname(TEMPLATE_HOSTNAME).context("set the hostname")?;
        hosts::move_into_memory().context("link /etc/hosts into /run")?;
        hosts::register(TEMPLATE_HOSTNAME).context("update /etc/hosts")?;
        let random_device = File::open("/dev/urandom").context("open /dev/urandom")?;
        let connections = Arc::new(Connections::watch().context("prepare to reset connections")?);
        Ok(Self { random_device, connections, sandbox_id: String::new() })
    }

    pub fn is_sandbox(&self, sandbox_id: &str) -> bool {
        self.sandbox_id == sandbox_id
    }

    pub fn connections(&self) -> Arc<Connections> {
        Arc::clone(&self.connections)
    }

    pub fn set_clock(&self, unix_nanos: i64) -> Outcome<()> {
        let nanos = u64::try_from(unix_nanos)
            .map_err(|_| Failure::invalid("cannot set the clock to before 1970"))?;
        clock_settime(ClockId::CLOCK_REALTIME, Duration::from_nanos(nanos).into())
            .map_err(|error| Failure::from_os("set the clock", error))
    }

    pub fn assume(&mut self, identity: &AssumeIdentity) -> Outcome<Remainder> {
        check(identity)?;
        // First, because the time in the request is ageing.
        self.set_clock(identity.unix_nanos)?;
        self.reseed(&identity.entropy)
            .map_err(|error| Failure::from_os("reseed the random generator", error))?;
        nix::unistd::sethostname(&identity.sandbox_id)
            .map_err(|error| Failure::from_os("set the hostname", error))?;
        self.sandbox_id.clone_from(&identity.sandbox_id);
        Ok(Remainder {
            sandbox_id: identity.sandbox_id.clone(),
            trusted_certificate_pem: identity.trusted_certificate_pem.clone(),
        })
    }

    /// Without the forced reseed, siblings would draw the same bytes for up to a minute.
    fn reseed(&self, entropy: &[u8]) -> nix::Result<()> {
        let device = self.random_device.as_raw_fd();
        for bytes in entropy.chunks(ENTROPY_BATCH_BYTES) {
            let length = bytes.len() as libc::c_int;
            let mut batch =
                EntropyBatch { credit_bits: 8 * length, length, bytes: [0; ENTROPY_BATCH_BYTES] };
            batch.bytes[..bytes.len()].copy_from_slice(bytes);
            // SAFETY: the kernel reads the two integers and `length` bytes, all within `batch`.
            unsafe { add_entropy(device, &raw const batch) }?;
        }
        // SAFETY: the descriptor is open, and this request takes no argument.
        unsafe { reseed_generator(device) }.map(drop)
    }
}

impl Remainder {
    pub fn finish(self) -> Outcome<()> {
        // An id is a hostname, so it needs no escaping.
        let document = format!("{{\"sandbox_id\":\"{}\"}}\n", self.sandbox_id);
        files::replace(Path::new(IDENTITY_FILE), document.as_bytes())
            .map_err(|error| Failure::from_os(format_args!("write {IDENTITY_FILE}"), error))?;
        // A sandbox that has locked its /etc/hosts can still be forked.
        if let Err(error) = hosts::register(&self.sandbox_id) {
            console::report(format_args!("cannot update /etc/hosts: {error}"));
        }
        trust::install(&self.trusted_certificate_pem)
    }
}

fn check(identity: &AssumeIdentity) -> Outcome<()> {
    let name = &identity.sandbox_id;
    let is_hostname = (1..=MAX_HOSTNAME_BYTES).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if !is_hostname {
        return Err(Failure::invalid(format!("sandbox_id {} is not a hostname", excerpt(name))));
    }
    if identity.entropy.len() < MIN_ENTROPY_BYTES {
        return Err(Failure::invalid(format!("entropy must be {MIN_ENTROPY_BYTES} bytes or more")));
    }
    process::check_environment(&identity.env)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_a_bad_identity_by_name() {
        let good = AssumeIdentity {
            sandbox_id: "sbaaaaaaaaaaaaaaaaaaaa".into(),
            entropy: vec![7; 32],
            ..AssumeIdentity::default()
        };
        assert_eq!(check(&good), Ok(()));
        for (cause, bad) in [
            ("hostname", AssumeIdentity { sandbox_id: String::new(), ..good.clone() }),
            ("hostname", AssumeIdentity { sandbox_id: "two\nlines".into(), ..good.clone() }),
            ("hostname", AssumeIdentity { sandbox_id: "a".repeat(64), ..good.clone() }),
            ("entropy", AssumeIdentity { entropy: vec![7; 31], ..good.clone() }),
            ("A=B", AssumeIdentity { env: [("A=B".into(), "c".into())].into(), ..good.clone() }),
        ] {
            assert!(check(&bad).unwrap_err().message.contains(cause));
        }
    }
}
