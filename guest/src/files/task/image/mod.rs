//! The tasks of a template's build, which replace the guest's own root while it runs.

mod furnish;
mod layer;

use std::fs::{self, File};
use std::io;
use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{pack, unless_gone};
use crate::failure::Outcome;
use crate::identity::trust;
use crate::protocol::build_step::Kind;
use crate::protocol::failure::Code;
use crate::protocol::{BuildStep, Failure};

/// The kernel's and the agent's, which no image replaces.
const RESERVED: [&str; 7] =
    ["/proc", "/sys", "/dev", "/run/ramet", "/lost+found", "/etc/hosts", "/etc/resolv.conf"];
const MOUNTED: &str = "/run/lock";

pub fn perform(path: &Path, step: BuildStep, stream: File) -> Outcome<()> {
    // On any other machine these would end every process, and remove every file.
    let command_line = fs::read_to_string("/proc/cmdline").unwrap_or_default();
    if !command_line.contains("ramet.link=") || Pid::parent().as_raw() != 1 {
        return Err(Failure::new(Code::Unsupported, "only a guest can build a template"));
    }
    match step
        .kind
        .ok_or_else(|| Failure::new(Code::Unsupported, "the agent predates this step"))?
    {
        Kind::Clear(_) => {
            remove(Path::new("/")).map_err(|error| Failure::from_os("empty the root", error))?;
        }
        Kind::Layer(how) => layer::apply(path, &how, stream)?,
        Kind::Pack(_) => pack::pack(path, stream, true)?,
        Kind::Furnish(profile) => furnish::furnish(&profile)?,
        Kind::Settle(settle) => {
            if settle.end_processes {
                // It fails if there is none.
                let _ = kill(Pid::from_raw(-1), Signal::SIGKILL);
            }
            trust::refresh()?;
            nix::unistd::sync();
        }
    }
    Ok(())
}

pub fn is_reserved(path: &Path) -> bool {
    RESERVED.iter().any(|reserved| path.starts_with(reserved))
}

fn must_stay_a_folder(path: &Path) -> bool {
    RESERVED.iter().chain(&[MOUNTED]).any(|reserved| Path::new(reserved).starts_with(path))
}

/// Removes a file or a tree, except what is reserved and the folders on the way there.
fn remove(path: &Path) -> io::Result<()> {
    if is_reserved(path) {
        return Ok(());
    }
    match unless_gone(fs::symlink_metadata(path))? {
        None => Ok(()),
        Some(metadata) if !metadata.is_dir() => fs::remove_file(path),
        Some(_) if !must_stay_a_folder(path) => fs::remove_dir_all(path),
        Some(_) => fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path())),
    }
}
