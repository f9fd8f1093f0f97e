//! Reading and atomically replacing regular files, and tasks on whole trees.

mod ownership;
mod reads;
mod staging;
pub mod task;
mod uploads;

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::failure::{Outcome, excerpt};
use crate::memory::MIB;
use crate::protocol::Failure;
pub use reads::Reads;
pub use staging::replace;
pub use uploads::{Uploads, Written};

const MAX_PATH_BYTES: usize = 4095;
const MAX_SMALL_FILE_BYTES: usize = 4 * MIB;

/// Reads a configuration file, in whose place a workload may have put anything.
pub fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    let (file, metadata) = open_regular(path)?;
    let mut bytes = Vec::with_capacity((metadata.len() as usize).min(MAX_SMALL_FILE_BYTES) + 1);
    file.take(MAX_SMALL_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_SMALL_FILE_BYTES {
        return Err(io::Error::other(format!("it is over {} MiB", MAX_SMALL_FILE_BYTES / MIB)));
    }
    Ok(bytes)
}

fn open_regular(path: &Path) -> io::Result<(File, Metadata)> {
    // Merely opening a device or a FIFO has effects. The flags and the second look cover a swap.
    require_regular(fs::metadata(path)?)?;
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
    let metadata = require_regular(file.metadata()?)?;
    Ok((file, metadata))
}

fn require_regular(metadata: Metadata) -> io::Result<Metadata> {
    if metadata.is_dir() {
        return Err(io::Error::other("it is a directory"));
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is a device, a FIFO or a socket, not a regular file"));
    }
    Ok(metadata)
}

fn check_path(path: &str) -> Outcome<()> {
    if path.is_empty() || path.len() > MAX_PATH_BYTES || path.contains('\0') {
        return Err(Failure::invalid(format!(
            "the path {} must be 1 to {MAX_PATH_BYTES} bytes long, with no NUL byte",
            excerpt(path)
        )));
    }
    Ok(())
}
