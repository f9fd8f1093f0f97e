//! Feeds the standard input of processes, each from a queue.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{BufRead, Cursor, ErrorKind, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::rc::Rc;

use nix::sys::epoll::EpollFlags;

use crate::memory::{MIB, Reservation};
use crate::poller::{Poller, Source};

const FULL_BYTES: usize = MIB;
const FULL_PIECES: usize = 4096;

pub struct Inputs {
    poller: Rc<Poller>,
    by_process: BTreeMap<Rc<str>, Input>,
}

pub struct Input {
    pub file: File,
    queue: VecDeque<(Cursor<Vec<u8>>, Reservation)>,
    /// It is closed once the queue is empty.
    is_ending: bool,
}

impl Input {
    pub fn new(file: File, first: Vec<u8>, reservation: Reservation, is_ending: bool) -> Self {
        Self { file, queue: [(Cursor::new(first), reservation)].into(), is_ending }
    }

    pub fn is_full(&self) -> bool {
        let queued_bytes: usize = self.queue.iter().map(|(data, _)| data.get_ref().len()).sum();
        queued_bytes >= FULL_BYTES || self.queue.len() >= FULL_PIECES
    }

    /// Writes until the reader has no room, and says whether more can follow.
    fn feed(&mut self) -> bool {
        while let Some((data, _)) = self.queue.front_mut() {
            let rest = data.fill_buf().unwrap_or_default();
            if rest.is_empty() {
                self.queue.pop_front();
                continue;
            }
            match self.file.write(rest).map_err(|error| error.kind()) {
                Ok(count @ 1..) => data.consume(count),
                Err(ErrorKind::WouldBlock) => return true,
                Ok(0) | Err(_) => return false,
            }
        }
        !self.is_ending
    }
}

impl Inputs {
    pub fn new(poller: Rc<Poller>) -> Self {
        Self { poller, by_process: BTreeMap::new() }
    }

    pub fn adopt(&mut self, process_id: &Rc<str>, input: Input) -> nix::Result<()> {
        let source = Source::Input(input.file.as_raw_fd());
        self.poller.watch(&input.file, source, EpollFlags::EPOLLOUT | EpollFlags::EPOLLET)?;
        self.by_process.insert(Rc::clone(process_id), input);
        Ok(())
    }

    /// `None` if it takes no more.
    pub fn open(&self, process_id: &str) -> Option<&Input> {
        self.by_process.get(process_id).filter(|input| !input.is_ending)
    }

    pub fn push(&mut self, process_id: &str, data: Vec<u8>, reservation: Reservation) {
        self.change(process_id, |input| input.queue.push_back((Cursor::new(data), reservation)));
    }

    /// What is queued still goes to whoever reads, such as a background child.
    pub fn end(&mut self, process_id: &str) {
        self.change(process_id, |input| input.is_ending = true);
    }

    pub fn discard(&mut self, process_id: &str) {
        if let Some(input) = self.by_process.remove(process_id) {
            self.poller.close(input.file);
        }
    }

    pub fn serve(&mut self, descriptor: RawFd) {
        let found = self.by_process.iter().find(|(_, it)| it.file.as_raw_fd() == descriptor);
        if let Some(process_id) = found.map(|(process_id, _)| Rc::clone(process_id)) {
            self.change(&process_id, |_| {});
        }
    }

    fn change(&mut self, process_id: &str, change: impl FnOnce(&mut Input)) {
        let Some(input) = self.by_process.get_mut(process_id) else { return };
        change(input);
        if !input.feed() {
            self.discard(process_id);
        }
    }
}
