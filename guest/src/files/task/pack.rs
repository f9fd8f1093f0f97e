//! Writes a file or a tree as a tar archive. Sockets, FIFOs and devices within a tree are left out.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::sys::sendfile::sendfile;
use tar::{Builder, EntryType, Header};

use super::image::is_reserved;
use super::{failed, unless_gone};
use crate::failure::Outcome;
use crate::files::open_regular;
use crate::memory::KIB;

const BUFFER_BYTES: usize = 256 * KIB;
const BLOCK_BYTES: usize = 512;
const EXCUSE: u8 = b'E';

struct Packer {
    /// Dropping it would end the archive properly, and a part would pass for the whole.
    archive: ManuallyDrop<Builder<BufWriter<File>>>,
    is_for_build: bool,
    /// In a build, the first name of each file that has several.
    linked: HashMap<(u64, u64), PathBuf>,
}

/// A header has promised the length, so what cannot be read is made up of zeros.
struct Padded {
    file: File,
    failure: Option<io::Error>,
}

impl Read for Padded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = Some(match self.file.read(buffer) {
                Ok(0) => io::Error::other("it is shorter than its size says"),
                Ok(count) => return Ok(count),
                Err(error) => error,
            });
        }
        io::repeat(0).read(buffer)
    }
}

pub fn pack(root: &Path, stream: File, is_for_build: bool) -> Outcome<()> {
    let fail = failed("read", root);
    let archive = ManuallyDrop::new(Builder::new(BufWriter::with_capacity(BUFFER_BYTES, stream)));
    let mut packer = Packer { archive, is_for_build, linked: HashMap::new() };
    let metadata = fs::metadata(root).map_err(&fail)?;
    if !metadata.is_dir() {
        open_regular(root).map_err(&fail)?;
    }
    let mut packed = packer.add(root, Path::new("."), &metadata).map_err(&fail);
    if packed.is_ok() && metadata.is_dir() {
        packed = packer.add_content(root, Path::new(""));
    }
    packed.inspect_err(|failure| drop(packer.excuse(&failure.message)))?;
    packer.archive.finish().and_then(|()| packer.archive.get_mut().flush()).map_err(fail)
}

impl Packer {
    fn add_content(&mut self, folder: &Path, prefix: &Path) -> Outcome<()> {
        let fail = failed("read", folder);
        for entry in unless_gone(fs::read_dir(folder)).map_err(&fail)?.into_iter().flatten() {
            let entry = entry.map_err(&fail)?;
            let (path, name) = (entry.path(), prefix.join(entry.file_name()));
            if self.is_for_build && is_reserved(&path) {
                continue;
            }
            let added = entry.metadata().and_then(|metadata| {
                if metadata.is_file() || metadata.is_dir() || metadata.is_symlink() {
                    self.add(&path, &name, &metadata)?;
                }
                Ok(metadata.is_dir())
            });
            if unless_gone(added).map_err(failed("read", &path))? == Some(true) {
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
        if is_file && self.is_for_build && metadata.nlink() > 1 {
            let first = self.linked.entry((metadata.dev(), metadata.ino())).or_insert(name.into());
            if first != name {
                header.set_entry_type(EntryType::Link);
                return self.archive.append_link(&mut header, name, first);
            }
        }
        if let Some(target) = target {
            header.set_entry_type(EntryType::Symlink);
            // The library would tidy a short target, such as "a//b".
            match header.set_link_name_literal(target.as_os_str().as_bytes()) {
                Ok(()) => self.archive.append_data(&mut header, name, io::empty())?,
                Err(_) => self.archive.append_link(&mut header, name, target)?,
            }
        } else if let Some((file, metadata)) = opened {
            header.set_size(metadata.len());
            let mut content = Padded { file, failure: None };
            self.archive.append_data(&mut header, name, io::empty())?;
            write_content(&mut content, metadata.len(), self.archive.get_mut())?;
            // Whatever its kind, it must not pass for a file that had gone before its header.
            content.failure.map_or(Ok(()), |failure| Err(io::Error::other(failure)))?;
        } else {
            self.archive.append_data(&mut header, name, io::empty())?;
        }
        Ok(())
    }

    /// The response is under way, so this is the only way for the cause to reach its reader.
    fn excuse(&mut self, message: &str) -> io::Result<()> {
        let mut header = header(EntryType::new(EXCUSE));
        header.set_size(message.len() as u64);
        self.archive.append_data(&mut header, "RAMET-ERROR", message.as_bytes())?;
        self.archive.get_mut().flush()
    }
}

/// The kernel passes on a large file's pages without copying them. Where it cannot or the file is
/// short, plain reads go on from there and find the cause.
fn write_content(content: &mut Padded, size: u64, sink: &mut BufWriter<File>) -> io::Result<()> {
    let mut left = size;
    if size >= BUFFER_BYTES as u64 {
        sink.flush()?;
        while let Ok(count @ 1..) = sendfile(sink.get_ref(), &content.file, None, left as usize) {
            left -= count as u64;
        }
    }
    io::copy(&mut content.take(left), sink)?;
    sink.write_all(&[0; BLOCK_BYTES][..(size as usize).wrapping_neg() % BLOCK_BYTES])
}

fn header(kind: EntryType) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(0o644);
    header.set_size(0);
    header
}
