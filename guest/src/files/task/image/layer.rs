//! Lays an image's layer, or the files of a `COPY`, over the root.

use std::collections::HashSet;
use std::ffi::{CString, OsStr};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nix::errno::Errno;
use nix::sys::stat::{Mode, SFlag, makedev, mknod};
use tar::{Entry, EntryType};

use super::{is_reserved, must_stay_a_folder, remove};
use crate::failure::Outcome;
use crate::files::staging::{fill, resolve};
use crate::files::task::unless_gone;
use crate::files::task::unpack::{Unbroken, each_entry, within};
use crate::process::account;
use crate::protocol::{Failure, Layer};

const WHITEOUT: &[u8] = b".wh.";
const OPAQUE: &[u8] = b".wh..opq";
const ATTRIBUTE: &[u8] = b"SCHILY.xattr.";

struct Applier {
    is_of_image: bool,
    owner: Option<(u32, u32)>,
    /// What this layer has brought, and the folders above it. A whiteout hides only the rest.
    own: HashSet<PathBuf>,
}

pub fn apply(folder: &Path, how: &Layer, stream: File) -> Outcome<()> {
    let account = (!how.owner.is_empty()).then(|| account::look_up(&how.owner)).transpose()?;
    let mut applier = Applier {
        is_of_image: how.is_of_image,
        owner: account.map(|account| (account.uid, account.gid)),
        own: HashSet::new(),
    };
    applier
        .make_folders(folder)
        .map_err(|error| Failure::from_os(format_args!("create {}", folder.display()), error))?;
    each_entry(folder, stream, locate, |path, entry| applier.place(folder, path, entry))
}

/// Some tools write a layer's names with a slash first.
fn locate(root: &Path, name: &Path) -> io::Result<PathBuf> {
    within(root, name.strip_prefix("/").unwrap_or(name))
}

impl Applier {
    fn place(&mut self, root: &Path, path: &Path, entry: &mut Entry<Unbroken>) -> io::Result<()> {
        let kind = entry.header().entry_type();
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(()) };
        let is_mount = must_stay_a_folder(path) && !kind.is_dir();
        if path == root || is_reserved(path) || is_mount || kind == EntryType::XGlobalHeader {
            return Ok(());
        }
        match name.as_bytes().strip_prefix(WHITEOUT).filter(|_| self.is_of_image) {
            Some(OPAQUE) => return self.hide_content(folder),
            Some(hidden) => return self.hide(&folder.join(OsStr::from_bytes(hidden))),
            None => self.make_folders(folder)?,
        }
        if self.is_of_image {
            let _ = path.ancestors().all(|each| self.own.insert(each.into()));
        }
        let is_written_through = kind.is_file() && !self.is_of_image;
        let path = &if is_written_through { resolve(path)? } else { path.into() };
        if self.make_way(path, kind)? {
            create(root, path, entry)?;
        }
        if kind == EntryType::Link { Ok(()) } else { self.describe(path, entry) }
    }

    /// Says whether there is something to create: a folder may be there already.
    fn make_way(&self, path: &Path, kind: EntryType) -> io::Result<bool> {
        let Some(old) = unless_gone(fs::symlink_metadata(path))? else { return Ok(true) };
        // COPY goes through a link such as /bin, where a layer replaces it.
        if kind.is_dir() && (old.is_dir() || (!self.is_of_image && path.is_dir())) {
            return Ok(false);
        }
        if old.is_dir() && !self.is_of_image {
            return Err(io::Error::other("it is a folder"));
        }
        remove(path).map(|()| true)
    }

    /// The owner comes first, since changing it clears the set-id bits and the capabilities.
    fn describe(&self, path: &Path, entry: &mut Entry<Unbroken>) -> io::Result<()> {
        let header = entry.header();
        let id = |id: io::Result<u64>| id.ok().and_then(|id| id.try_into().ok()).unwrap_or(0);
        let (uid, gid) = self.owner.unwrap_or_else(|| (id(header.uid()), id(header.gid())));
        lchown(path, Some(uid), Some(gid))?;
        if header.entry_type().is_symlink() {
            return Ok(());
        }
        fs::set_permissions(path, Permissions::from_mode(header.mode()? & 0o7777))?;
        for extension in entry.pax_extensions()?.into_iter().flatten().flatten() {
            if let Some(name) = extension.key_bytes().strip_prefix(ATTRIBUTE) {
                set_attribute(path, name, extension.value_bytes())?;
            }
        }
        Ok(())
    }

    fn make_folders(&self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|each| !each.is_dir()).collect();
        missing.into_iter().rev().try_for_each(|each| {
            fs::create_dir(each)?;
            lchown(each, self.owner.map(|ids| ids.0), self.owner.map(|ids| ids.1))
        })
    }

    fn hide(&self, path: &Path) -> io::Result<()> {
        if !self.own.contains(path) {
            remove(path)
        } else if path.symlink_metadata()?.is_dir() {
            self.hide_content(path)
        } else {
            Ok(())
        }
    }

    fn hide_content(&self, folder: &Path) -> io::Result<()> {
        let mut entries = unless_gone(fs::read_dir(folder))?.into_iter().flatten();
        entries.try_for_each(|entry| self.hide(&entry?.path()))
    }
}

fn create(root: &Path, path: &Path, entry: &mut Entry<Unbroken>) -> io::Result<()> {
    let header = entry.header();
    let target = || entry.link_name()?.ok_or(io::Error::from(ErrorKind::InvalidData));
    let device = |kind| -> io::Result<()> {
        let number = |number: io::Result<Option<u32>>| number.ok().flatten().unwrap_or(0).into();
        let device = makedev(number(header.device_major()), number(header.device_minor()));
        Ok(mknod(path, kind, Mode::empty(), device)?)
    };
    match header.entry_type() {
        EntryType::Directory => fs::create_dir(path),
        EntryType::Symlink => symlink(target()?, path),
        EntryType::Link => fs::hard_link(locate(root, &target()?)?, path),
        EntryType::Fifo => device(SFlag::S_IFIFO),
        EntryType::Char => device(SFlag::S_IFCHR),
        EntryType::Block => device(SFlag::S_IFBLK),
        _ => {
            let age = Duration::from_secs(header.mtime().unwrap_or(0));
            let file = File::create_new(path)?;
            fill(&file, entry)?;
            SystemTime::UNIX_EPOCH.checked_add(age).map_or(Ok(()), |time| file.set_modified(time))
        }
    }
}

/// Images carry attributes of the systems that made them, which ext4 may not know.
fn set_attribute(path: &Path, name: &[u8], value: &[u8]) -> io::Result<()> {
    let (path, name) = (CString::new(path.as_os_str().as_bytes())?, CString::new(name)?);
    // SAFETY: both strings end in NUL, and the kernel reads `value.len()` bytes of `value`.
    let result = unsafe {
        libc::lsetxattr(path.as_ptr(), name.as_ptr(), value.as_ptr().cast(), value.len(), 0)
    };
    match Errno::result(result) {
        Ok(_) | Err(Errno::EOPNOTSUPP | Errno::EPERM) => Ok(()),
        Err(errno) => Err(errno.into()),
    }
}
