//! Moves and removes.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::failed;
use crate::failure::Outcome;
use crate::protocol::Failure;

pub fn move_to(path: &Path, target: &Path) -> Outcome<()> {
    fs::symlink_metadata(path).map_err(failed("move", path))?;
    let moved = target.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| {
        fs::rename(path, target).map_err(|error| match error.kind() {
            ErrorKind::CrossesDevices => {
                io::Error::other("they are on different file systems; run mv, which copies")
            }
            _ => error,
        })
    });
    let action = format!("move {} to {}", path.display(), target.display());
    moved.map_err(|error| Failure::from_os(action, error))
}

pub fn remove(path: &Path, recursive: bool) -> Outcome<()> {
    let fail = failed("remove", path);
    let last = path.as_os_str().as_bytes().rsplit(|&byte| byte == b'/').find(|it| !it.is_empty());
    if matches!(last, None | Some(b"." | b"..")) {
        return Err(fail(io::Error::other("the path must end in a name")));
    }
    // Without a slash at its end, a symlink is not followed.
    let path: &Path = &path.components().collect::<PathBuf>();
    let removed = match fs::symlink_metadata(path).map_err(&fail)?.is_dir() {
        false => fs::remove_file(path),
        true if recursive => fs::remove_dir_all(path),
        true => fs::remove_dir(path).map_err(|error| match error.kind() {
            ErrorKind::DirectoryNotEmpty => io::Error::other("it is not empty; set recursive"),
            _ => error,
        }),
    };
    removed.map_err(fail)
}
