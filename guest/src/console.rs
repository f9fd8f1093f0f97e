//! Messages for the operator, on standard error: the serial console in a guest.

use std::fmt::Display;
use std::io::{self, Write};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

/// Unlike `eprintln!`, this does not panic when the console is gone.
pub fn report(message: impl Display) {
    let _ = io::stderr().write_all(format!("ramet-guest: {message}\n").as_bytes());
}

/// Waits until a terminal has sent everything: the kernel's panic would cut the last words off.
pub fn drain() {
    // SAFETY: the call takes no pointer, and merely fails on anything but a terminal.
    unsafe { libc::tcdrain(libc::STDERR_FILENO) };
}

/// From now on a stopped console loses messages instead of stopping the agent.
pub fn never_block() -> nix::Result<()> {
    fcntl(io::stderr(), FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).map(drop)
}
