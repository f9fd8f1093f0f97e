//! Lays a tar archive over a path. Each file appears whole, and what the archive lacks stays.

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, ErrorKind, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use tar::{Archive, Entry, EntryType};

use super::unless_gone;
use crate::failure::Outcome;
use crate::files::staging::Staged;
use crate::memory::KIB;
use crate::protocol::Failure;

const BUFFER_BYTES: usize = 256 * KIB;

/// The library takes an archive that breaks off between two entries for a whole one.
pub struct Unbroken(BufReader<File>);

impl Read for Unbroken {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::Error::other("the archive is cut short")),
            count => Ok(count),
        }
    }
}

pub fn unpack(root: &Path, stream: File) -> Outcome<()> {
    each_entry(root, stream, within, |path, entry| place(root, path, entry))
}

pub fn each_entry(
    root: &Path,
    stream: File,
    locate: fn(&Path, &Path) -> io::Result<PathBuf>,
    mut place: impl FnMut(&Path, &mut Entry<Unbroken>) -> io::Result<()>,
) -> Outcome<()> {
    let fail = |error| Failure::from_os(format_args!("unpack into {}", root.display()), error);
    let mut archive = Archive::new(Unbroken(BufReader::with_capacity(BUFFER_BYTES, stream)));
    for entry in archive.entries().map_err(fail)? {
        let mut entry = entry.map_err(fail)?;
        let path = entry.path().and_then(|name| locate(root, &name)).map_err(fail)?;
        place(&path, &mut entry)
            .map_err(|error| Failure::from_os(format_args!("write {}", path.display()), error))?;
    }
    // The sender still has padding to write.
    io::copy(&mut archive.into_inner().0, &mut io::sink()).map(drop).map_err(fail)
}

pub fn within(root: &Path, name: &Path) -> io::Result<PathBuf> {
    let mut path = root.to_path_buf();
    for component in name.components() {
        match component {
            Component::Normal(part) => path.push(part),
            Component::CurDir => {}
            _ => return Err(io::Error::other(format!("the entry {name:?} leads out of it"))),
        }
    }
    Ok(path)
}

fn place(root: &Path, path: &Path, entry: &mut Entry<Unbroken>) -> io::Result<()> {
    let kind = entry.header().entry_type();
    if kind == EntryType::XGlobalHeader {
        return Ok(());
    }
    let permissions = Permissions::from_mode(entry.header().mode()? & 0o7777);
    if path != root && path.is_symlink() && !(kind.is_dir() && path.is_dir()) {
        fs::remove_file(path)?;
    }
    match kind {
        // A folder that the caller named may be /tmp, whose mode is not the archive's to set.
        EntryType::Directory if path == root && path.is_dir() => Ok(()),
        EntryType::Directory => {
            fs::create_dir_all(path).and_then(|()| fs::set_permissions(path, permissions))
        }
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
            let age = Duration::from_secs(entry.header().mtime()?);
            let mut staged = Staged::create(path)?;
            staged.fill_from(entry)?;
            staged.commit_as(permissions, SystemTime::UNIX_EPOCH.checked_add(age))
        }
        EntryType::Symlink | EntryType::Link => {
            let target = entry.link_name()?.ok_or(ErrorKind::InvalidData)?;
            let original = (kind == EntryType::Link).then(|| within(root, &target)).transpose()?;
            if original.as_deref() == Some(path) {
                return Ok(());
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            unless_gone(fs::remove_file(path))?;
            original.map_or_else(|| symlink(target, path), |original| fs::hard_link(original, path))
        }
        _ => Err(io::Error::other("only files, folders and links can be unpacked")),
    }
}
