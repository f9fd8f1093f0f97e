//! Reports the changes to a file, a folder or a tree, until the stream is closed.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::inotify::{
    AddWatchFlags as Flags, InitFlags, Inotify, InotifyEvent, WatchDescriptor,
};
use prost::Message;

use super::{failed, unless_gone};
use crate::failure::Outcome;
use crate::files::staging::TEMPORARY_PREFIX;
use crate::protocol::FileEvent;
use crate::protocol::file_event::Type;

const ARRIVED: Flags = Flags::IN_CREATE.union(Flags::IN_MOVED_TO);
const LEFT: Flags = Flags::IN_DELETE.union(Flags::IN_MOVED_FROM);
const CHANGED: Flags = Flags::IN_MODIFY.union(Flags::IN_ATTRIB);
const ROOT_LEFT: Flags = Flags::IN_DELETE_SELF.union(Flags::IN_MOVE_SELF);
/// A staged file has no name, and writes to it are no change to its folder.
const ONLY_NAMED: Flags = Flags::from_bits_retain(libc::IN_EXCL_UNLINK);

struct Watch<'a> {
    kernel: Inotify,
    root: &'a Path,
    only: Option<&'a OsStr>,
    recursive: bool,
    /// Relative to the root.
    folders: HashMap<WatchDescriptor, PathBuf>,
    stream: BufWriter<File>,
}

pub fn watch(path: &Path, recursive: bool, stream: File) -> Outcome<()> {
    let run = || -> io::Result<()> {
        let path = fs::canonicalize(path)?;
        // An editor replaces a file, so it is watched through its folder.
        let only = path.file_name().filter(|_| !path.is_dir());
        let mut watch = Watch {
            kernel: Inotify::init(InitFlags::IN_CLOEXEC)?,
            root: only.and(path.parent()).unwrap_or(&path),
            only,
            recursive: recursive && only.is_none(),
            folders: HashMap::new(),
            stream: BufWriter::new(stream),
        };
        watch.add(Path::new(""), false)?;
        watch.report(Type::Ready, Path::new(""))?;
        while watch.await_events()? && watch.report_events()? {}
        watch.stream.flush()
    };
    run().map_err(failed("watch", path))
}

impl Watch<'_> {
    /// A new folder may have been filled before its watch was in place.
    fn add(&mut self, folder: &Path, is_new: bool) -> io::Result<()> {
        let path = self.root.join(folder);
        let flags = ARRIVED | LEFT | CHANGED | ROOT_LEFT | ONLY_NAMED;
        let descriptor = self.kernel.add_watch(&path, flags).map_err(|errno| match errno {
            Errno::ENOSPC => {
                io::Error::other("it has more folders than fs.inotify.max_user_watches")
            }
            errno => errno.into(),
        })?;
        self.folders.insert(descriptor, folder.into());
        if !self.recursive {
            return Ok(());
        }
        for entry in fs::read_dir(path)?.flatten() {
            let name = folder.join(entry.file_name());
            if is_new {
                self.report(Type::Created, &name)?;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.add_if_there(&name, is_new)?;
            }
        }
        Ok(())
    }

    fn add_if_there(&mut self, folder: &Path, is_new: bool) -> io::Result<()> {
        match unless_gone(self.add(folder, is_new)) {
            Err(error) if error.kind() != io::ErrorKind::NotADirectory => Err(error),
            _ => Ok(()),
        }
    }

    /// False once the stream is closed.
    fn await_events(&mut self) -> io::Result<bool> {
        self.stream.flush()?;
        let sources = [self.stream.get_ref().as_fd(), self.kernel.as_fd()];
        let mut sources = sources.map(|source| PollFd::new(source, PollFlags::POLLIN));
        poll(&mut sources, PollTimeout::NONE)?;
        Ok(sources[0].any() == Some(false))
    }

    /// False once the root has gone.
    fn report_events(&mut self) -> io::Result<bool> {
        for InotifyEvent { wd, mask, name, .. } in self.kernel.read_events()? {
            if mask.contains(Flags::IN_Q_OVERFLOW) {
                self.report(Type::Overflow, Path::new(""))?;
                self.add_if_there(Path::new(""), false)?;
            }
            let Some(folder) = self.folders.get(&wd) else { continue };
            match name {
                Some(name) if self.only.is_some_and(|only| only != name) => {}
                Some(name) => self.report_change(mask, &folder.join(name))?,
                None if folder.as_os_str().is_empty() && !CHANGED.intersects(mask) => {
                    return self.report(Type::Removed, Path::new(".")).map(|()| false);
                }
                None => {}
            }
        }
        Ok(true)
    }

    fn report_change(&mut self, mask: Flags, name: &Path) -> io::Result<()> {
        let is_watched_too = self.recursive && mask.contains(Flags::IN_ISDIR);
        if mask.intersects(ARRIVED) {
            self.report(Type::Created, name)?;
            return if is_watched_too { self.add_if_there(name, true) } else { Ok(()) };
        }
        if is_watched_too && mask.intersects(LEFT) {
            self.folders.retain(|&descriptor, folder| {
                let has_left = folder.starts_with(name);
                if has_left {
                    let _ = self.kernel.rm_watch(descriptor);
                }
                !has_left
            });
        }
        self.report(if mask.intersects(LEFT) { Type::Removed } else { Type::Modified }, name)
    }

    fn report(&mut self, kind: Type, name: &Path) -> io::Result<()> {
        let last = name.file_name().unwrap_or_default();
        if last.as_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()) {
            return Ok(());
        }
        let event = FileEvent { r#type: kind.into(), path: name.as_os_str().as_bytes().into() };
        self.stream.write_all(&event.encode_length_delimited_to_vec())
    }
}
