//! The state that processes inherit from the agent, set once so that no start has to repair it.

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::stat::{Mode, umask};

const LAST_SIGNAL: libc::c_int = 64;
const SOFT_OPEN_FILES: u64 = 65_536;
const HARD_OPEN_FILES: u64 = 1_048_576;

/// Must run before any thread starts.
pub fn reset() -> nix::Result<()> {
    umask(Mode::from_bits_truncate(0o022));
    raise_open_files()?;
    // SIGPIPE is blocked rather than ignored, because an ignored signal stays so across exec.
    (Signal::SIGCHLD | Signal::SIGPIPE).thread_set_mask()?;
    (1..=LAST_SIGNAL)
        .filter(|signal| ![libc::SIGKILL, libc::SIGSTOP].contains(signal))
        .try_for_each(restore_default_action)
}

/// Undoes the mask that [`reset`] set. Async-signal-safe.
pub fn unblock_signals() -> nix::Result<()> {
    SigSet::empty().thread_set_mask()
}

/// With no handler, the kernel delivers nothing that a workload sends to PID 1.
fn restore_default_action(signal: libc::c_int) -> nix::Result<()> {
    let default_action = [0_u64; 4];
    // SAFETY: the kernel reads its 32-byte `struct sigaction`, in which zeros mean SIG_DFL, and
    // writes nothing. The call is raw because glibc's refuses the two signals that it reserves.
    let result = unsafe {
        libc::syscall(libc::SYS_rt_sigaction, signal, &raw const default_action, 0_usize, 8_usize)
    };
    Errno::result(result).map(drop)
}

fn raise_open_files() -> nix::Result<()> {
    setrlimit(Resource::RLIMIT_NOFILE, SOFT_OPEN_FILES, HARD_OPEN_FILES).or_else(|_| {
        let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
        setrlimit(Resource::RLIMIT_NOFILE, hard.min(SOFT_OPEN_FILES), hard)
    })
}
