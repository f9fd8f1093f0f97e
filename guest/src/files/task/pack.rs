//! Writes a file or a tree as a tar archive. Sockets, FIFOs and devices within a tree are left out.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tar::{Builder, EntryType, Header};

use super::{failed, unless_gone};
use crate::failure::Outcome;
use crate::files::open_regular;
use crate::memory::KIB;

const BUFFER_BYTES: usize = 256 * KIB;
const EXCUSE: u8 = b'E';

struct Packer {
    /// Dropping it would end the archive properly, and a part would pass for the whole.
    archive: ManuallyDrop<Builder<BufWriter<File>>>,
    is_between_entries: bool,
}

/// A header has promised the length, so a file that shrinks cannot be sent.
struct Exactly(io::Take<File>);

impl Read for Exactly {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 => Err(io::Error::other("it is shorter than its size said")),
            count => Ok(count),
        }
    }
}

pub fn pack(root: &Path, stream: File) -> Outcome<()> {
    let fail = failed("read", root);
    let archive = ManuallyDrop::new(Builder::new(BufWriter::with_capacity(BUFFER_BYTES, stream)));
    let mut packer = Packer { archive, is_between_entries: true };
    let metadata = fs::metadata(root).map_err(&fail)?;
    packer.add(root, Path::new("."), &metadata).map_err(&fail)?;
    if metadata.is_dir() {
        packer.add_content(root, Path::new("")).inspect_err(|failure| {
            let _ = packer.excuse(&failure.message);
        })?;
    }
    packer.archive.finish().and_then(|()| packer.archive.get_mut().flush()).map_err(fail)
}

impl Packer {
    fn add_content(&mut self, folder: &Path, prefix: &Path) -> Outcome<()> {
        let fail = failed("read", folder);
        for entry in unless_gone(fs::read_dir(folder)).map_err(&fail)?.into_iter().flatten() {
            let entry = entry.map_err(&fail)?;
            let (path, name) = (entry.path(), prefix.join(entry.file_name()));
            let added = entry.metadata().and_then(|metadata| {
                if metadata.is_file() || metadata.is_dir() || metadata.is_symlink() {
                    self.add(&path, &name, &metadata)?;
                }
                Ok(metadata.is_dir())
            });
            let added = if self.is_between_entries { unless_gone(added) } else { added.map(Some) };
            if added.map_err(failed("read", &path))? == Some(true) {
                self.add_content(&path, &name)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, path: &Path, name: &Path, metadata: &Metadata) -> io::Result<()> {
        let target = metadata.is_symlink().then(|| fs::read_link(path)).transpose()?;
        let is_file = !metadata.is_dir() && target.is_none();
        let opened = is_file.then(|| open_regular(path)).transpose()?;
        let mut header = header(if is_file { EntryType::Regular } else { EntryType::Directory });
        header.set_mode(metadata.mode() & 0o7777);
        header.set_uid(metadata.uid().into());
        header.set_gid(metadata.gid().into());
        header.set_mtime(metadata.mtime().max(0) as u64);
        self.is_between_entries = false;
        if let Some(target) = target {
            header.set_entry_type(EntryType::Symlink);
            // The library would tidy a short target, such as "a//b".
            match header.set_link_name_literal(target.as_os_str().as_bytes()) {
                Ok(()) => self.archive.append_data(&mut header, name, io::empty())?,
                Err(_) => self.archive.append_link(&mut header, name, target)?,
            }
        } else if let Some((file, metadata)) = opened {
            header.set_size(metadata.len());
            self.archive.append_data(&mut header, name, Exactly(file.take(metadata.len())))?;
        } else {
            self.archive.append_data(&mut header, name, io::empty())?;
        }
        self.is_between_entries = true;
        Ok(())
    }

    /// The response is under way, so this is the only way for the cause to reach its reader.
    fn excuse(&mut self, message: &str) -> io::Result<()> {
        if self.is_between_entries {
            let mut header = header(EntryType::new(EXCUSE));
            header.set_size(message.len() as u64);
            self.archive.append_data(&mut header, "RAMET-ERROR", message.as_bytes())?;
        }
        self.archive.get_mut().flush()
    }
}

fn header(kind: EntryType) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(0o644);
    header.set_size(0);
    header
}
