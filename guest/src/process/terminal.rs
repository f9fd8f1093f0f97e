//! Pseudo-terminals.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;

use nix::errno::Errno;
use nix::sys::termios::{SpecialCharacterIndices, tcgetattr};

use crate::failure::Outcome;
use crate::protocol::{Failure, TerminalSize};

const CONTROL_D: u8 = 4;

nix::ioctl_write_ptr_bad!(set_lock, libc::TIOCSPTLCK, libc::c_int);
nix::ioctl_write_int_bad!(open_peer, libc::TIOCGPTPEER);
nix::ioctl_write_ptr_bad!(set_size, libc::TIOCSWINSZ, libc::winsize);

pub fn check(size: TerminalSize) -> Outcome<libc::winsize> {
    let side = |cells| u16::try_from(cells).ok().filter(|&cells| cells > 0);
    let sides = side(size.columns).zip(side(size.rows));
    let (ws_col, ws_row) =
        sides.ok_or_else(|| Failure::invalid("a terminal has 1 to 65535 columns and rows"))?;
    Ok(libc::winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 })
}

/// Gives the agent's end, which does not block, and then the child's.
pub fn open(size: libc::winsize) -> io::Result<(File, File)> {
    let flags = libc::O_NOCTTY | libc::O_NONBLOCK;
    let ours = OpenOptions::new().read(true).write(true).custom_flags(flags).open("/dev/ptmx")?;
    resize(&ours, size)?;
    // SAFETY: the descriptor is open. The first request reads one int, and the second returns a
    // new descriptor, which nothing else owns.
    let theirs = unsafe {
        set_lock(ours.as_raw_fd(), &0)?;
        let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
        File::from_raw_fd(open_peer(ours.as_raw_fd(), flags)?)
    };
    Ok((ours, theirs))
}

pub fn resize(terminal: &File, size: libc::winsize) -> nix::Result<()> {
    // SAFETY: the descriptor is open, and the kernel reads one `winsize`.
    unsafe { set_size(terminal.as_raw_fd(), &raw const size) }.map(drop)
}

pub fn end_of_file_character(terminal: &File) -> u8 {
    tcgetattr(terminal)
        .map_or(CONTROL_D, |it| it.control_chars[SpecialCharacterIndices::VEOF as usize])
}

/// Makes standard input the session's terminal. Async-signal-safe.
pub fn take_control() -> nix::Result<()> {
    // SAFETY: the request takes a number, and touches no memory.
    Errno::result(unsafe { libc::ioctl(0, libc::TIOCSCTTY, 0) }).map(drop)
}
