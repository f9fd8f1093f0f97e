//! ReadFile. No state is kept between pieces, so a reader that walks away leaves nothing behind.

use std::collections::VecDeque;
use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use super::{check_path, open_regular};
use crate::agent::Completion;
use crate::failure::Outcome;
use crate::link::{Link, Ticket};
use crate::memory::{self, KIB};
use crate::protocol::failure::Code;
use crate::protocol::{Failure, FileData, ReadFile};
use crate::workers::Workers;

const PIECE_BYTES: usize = 512 * KIB;

nix::ioctl_read!(get_inode_generation, b'v', 1, libc::c_long);

/// Holds reads back while their results would only pile up in memory.
pub struct Reads {
    workspace: Arc<Path>,
    waiting: VecDeque<(Ticket, ReadFile)>,
    under_way: usize,
}

impl Reads {
    pub fn new(workspace: Arc<Path>) -> Self {
        Self { workspace, waiting: VecDeque::new(), under_way: 0 }
    }

    pub fn move_to(&mut self, workspace: Arc<Path>) {
        self.workspace = workspace;
    }

    pub fn enqueue(
        &mut self,
        ticket: Ticket,
        request: ReadFile,
        workers: &Workers<Completion>,
    ) -> Outcome<()> {
        check_path(&request.path)?;
        workers.check_room()?;
        self.waiting.push_back((ticket, request));
        Ok(())
    }

    pub fn forget_requests(&mut self) {
        self.waiting.clear();
    }

    pub fn note_finished(&mut self) {
        self.under_way -= 1;
    }

    pub fn dispatch(&mut self, link: &Link, workers: &mut Workers<Completion>) {
        while !self.waiting.is_empty()
            && link.has_room()
            && self.under_way * PIECE_BYTES < memory::transfer_limit_bytes() / 2
        {
            let Some((ticket, request)) = self.waiting.pop_front() else { return };
            let path = self.workspace.join(&request.path);
            self.under_way += 1;
            workers.submit(move || read(&path, &request), move |it| Completion::Read(ticket, it));
        }
    }
}

fn read(path: &Path, request: &ReadFile) -> Outcome<FileData> {
    let fail = |error: io::Error| {
        let missing = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        let failure = Failure::from_os(format_args!("read {}", path.display()), error);
        if missing { Failure::new(Code::FileNotFound, failure.message) } else { failure }
    };
    let (file, metadata) = open_regular(path).map_err(fail)?;
    let file_id = identify(&file, &metadata);
    if ![0, file_id].contains(&request.file_id) {
        return Err(Failure::conflict(format!("{} was replaced during the read", path.display())));
    }
    let (data, end) = read_piece(file, request.offset, metadata.len()).map_err(fail)?;
    Ok(FileData { data, end, file_id })
}

/// The size is only a hint: files in /proc and /sys do not know theirs.
fn read_piece(mut file: File, offset: u64, size_hint: u64) -> io::Result<(Vec<u8>, bool)> {
    if offset > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    let expected_bytes = size_hint.saturating_sub(offset).min(PIECE_BYTES as u64) as usize;
    let mut data = Vec::with_capacity(expected_bytes + 1);
    let end = match file.take(PIECE_BYTES as u64).read_to_end(&mut data) {
        Ok(count) => count < PIECE_BYTES,
        // Files like /proc/kmsg never end, but run dry.
        Err(error) if error.kind() == ErrorKind::WouldBlock => true,
        Err(error) => return Err(error),
    };
    Ok((data, end))
}

/// Inode numbers are reused at once, so the generation and the birth time go in where they exist.
fn identify(file: &File, metadata: &Metadata) -> u64 {
    let mut generation = 0;
    // SAFETY: the descriptor is open, and FS_IOC_GETVERSION writes at most one long.
    let _ = unsafe { get_inode_generation(file.as_raw_fd(), &raw mut generation) };
    let mut hasher = DefaultHasher::new();
    (metadata.dev(), metadata.ino(), generation, metadata.created().ok()).hash(&mut hasher);
    hasher.finish().max(1)
}
