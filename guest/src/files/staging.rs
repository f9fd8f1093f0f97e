//! New content, kept out of sight beside its target until one rename puts it in place.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use nix::fcntl::{AT_FDCWD, AtFlags};

use super::require_regular;
use crate::memory::KIB;

pub const TEMPORARY_PREFIX: &str = ".ramet-write-";
const BUFFER_BYTES: usize = 256 * KIB;
const MAX_SYMLINKS: usize = 40;

pub struct Staged {
    file: File,
    target: PathBuf,
    /// `None` while the file has no name.
    temporary: Option<Temporary>,
    length: u64,
}

/// A name that is removed unless it was renamed.
struct Temporary(Option<PathBuf>);

/// Replaces a small file in one go, by the shortest path through the kernel.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut staged = Staged::named(resolve(path)?)?;
    staged.write_at(0, content)?;
    staged.commit(content.len() as u64)
}

pub fn fill(file: &File, source: &mut impl Read) -> io::Result<u64> {
    let mut sink = BufWriter::with_capacity(BUFFER_BYTES, file);
    let length = io::copy(source, &mut sink)?;
    sink.flush().map(|()| length)
}

impl Staged {
    /// Where the file system allows, the file has no name, so no workload sees it and a fork or a
    /// crash leaves nothing lying around.
    pub fn create(path: &Path) -> io::Result<Self> {
        existing(path)?;
        let target = resolve(path)?;
        let folder = folder_of(&target)?;
        fs::create_dir_all(folder)?;
        match OpenOptions::new().write(true).custom_flags(libc::O_TMPFILE).open(folder) {
            Ok(file) => Ok(Self { file, target, temporary: None, length: 0 }),
            Err(error) if error.raw_os_error() == Some(libc::EOPNOTSUPP) => Self::named(target),
            Err(error) => Err(error),
        }
    }

    fn named(target: PathBuf) -> io::Result<Self> {
        let (temporary, file) = Temporary::claim(&target, |name| File::create_new(name))?;
        Ok(Self { file, target, temporary: Some(temporary), length: 0 })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn write_at(&mut self, offset: u64, data: &[u8]) -> io::Result<()> {
        self.file.write_all_at(data, offset)?;
        self.length = self.length.max(offset + data.len() as u64);
        Ok(())
    }

    pub fn fill_from(&mut self, source: &mut impl Read) -> io::Result<()> {
        fill(&self.file, source).map(|length| self.length = length)
    }

    /// Makes the first `length` bytes the target's content.
    pub fn commit(self, length: u64) -> io::Result<()> {
        if length < self.length {
            self.file.set_len(length)?;
        }
        self.take_over_ownership()?;
        self.rename()
    }

    /// As `commit` of it all, but with another mode than that of the file which it replaces.
    pub fn commit_as(self, mode: Permissions, modified: Option<SystemTime>) -> io::Result<()> {
        self.take_over_ownership()?;
        self.file.set_permissions(mode)?;
        modified.map_or(Ok(()), |time| self.file.set_modified(time))?;
        self.rename()
    }

    fn take_over_ownership(&self) -> io::Result<()> {
        existing(&self.target)?.map_or(Ok(()), |old| copy_ownership(&old, &self.file))
    }

    fn rename(self) -> io::Result<()> {
        let Self { file, target, temporary, .. } = self;
        let mut temporary = match temporary {
            Some(temporary) => temporary,
            None => Temporary::claim(&target, |name| link(&file, name))?.0,
        };
        // A program cannot be run while it is open for writing.
        drop(file);
        temporary.0.iter().try_for_each(|name| fs::rename(name, &target))?;
        temporary.0 = None;
        Ok(())
    }
}

impl Temporary {
    fn claim<T>(target: &Path, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        loop {
            let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
            let name = folder_of(target)?.join(format!("{TEMPORARY_PREFIX}{number}"));
            match create(&name) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                result => return result.map(|value| (Self(Some(name)), value)),
            }
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Some(name) = &self.0 {
            let _ = fs::remove_file(name);
        }
    }
}

fn link(file: &File, name: &Path) -> io::Result<()> {
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(nix::unistd::linkat(AT_FDCWD, &*source, AT_FDCWD, name, AtFlags::AT_SYMLINK_FOLLOW)?)
}

/// The owner comes first, since changing it clears the set-id bits.
fn copy_ownership(old: &Metadata, file: &File) -> io::Result<()> {
    let new = file.metadata()?;
    if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
        fchown(file, Some(old.uid()), Some(old.gid()))?;
    }
    if new.mode() != old.mode() {
        file.set_permissions(old.permissions())?;
    }
    Ok(())
}

/// The regular file that is there now, if any.
fn existing(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        metadata => require_regular(metadata?).map(Some),
    }
}

/// Follows symlinks in the last component, also to a file that does not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_SYMLINKS {
        match fs::read_link(&path) {
            Ok(destination) => path = folder_of(&path)?.join(destination),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    let name = path.as_os_str().as_bytes().rsplit(|&byte| byte == b'/').next();
    let names_file = !matches!(name, Some(b"" | b"." | b".."));
    path.parent().filter(|_| names_file).ok_or_else(|| io::Error::other("it names a directory"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_file_leaves_only_its_target_behind() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("target");
        replace(&target, b"kept").unwrap();

        let mut abandoned = Staged::named(target.clone()).unwrap();
        abandoned.write_at(0, b"lost").unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        drop(abandoned);

        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        assert_eq!(fs::read(&target).unwrap(), b"kept");
    }
}
