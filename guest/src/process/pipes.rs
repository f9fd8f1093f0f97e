//! Drains the output pipes of processes. A pipe lives on after its process for as long as a
//! background child holds it, so that the child neither blocks nor gets SIGPIPE.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, IsTerminal, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::rc::Rc;

use nix::sys::epoll::EpollFlags;

use super::log::Log;
use crate::memory::KIB;
use crate::poller::{Poller, Source};
use crate::protocol::output_chunk::Stream;

const READ_BYTES: usize = 64 * KIB;
/// More than the kernel buffers for a terminal, of which it counts only the first 4 KiB.
const TERMINAL_BYTES: libc::c_int = 1 << 20;

nix::ioctl_read_bad!(count_unread_bytes, libc::FIONREAD, libc::c_int);

pub struct Pipes {
    poller: Rc<Poller>,
    outputs: BTreeMap<RawFd, OutputPipe>,
    buffer: Vec<u8>,
}

struct OutputPipe {
    file: File,
    stream: Stream,
    /// `None` once the process has ended: what comes then is discarded.
    process_id: Option<Rc<str>>,
}

impl Pipes {
    pub fn new(poller: Rc<Poller>) -> Self {
        let buffer = vec![0; READ_BYTES];
        Self { poller, outputs: BTreeMap::new(), buffer }
    }

    pub fn adopt(&mut self, process_id: &Rc<str>, outputs: Vec<(Stream, File)>) -> nix::Result<()> {
        for (stream, file) in outputs {
            let descriptor = file.as_raw_fd();
            self.poller.watch(&file, Source::Pipe(descriptor), EpollFlags::EPOLLIN)?;
            let process_id = Some(Rc::clone(process_id));
            self.outputs.insert(descriptor, OutputPipe { file, stream, process_id });
        }
        Ok(())
    }

    /// Does one read, so that no pipe starves the others. Gives output that is to be logged.
    pub fn serve(&mut self, descriptor: RawFd) -> Option<(Rc<str>, Stream, &[u8])> {
        let pipe = self.outputs.get_mut(&descriptor)?;
        match pipe.file.read(&mut self.buffer).map_err(|error| error.kind()) {
            Ok(count @ 1..) => Some((pipe.process_id.clone()?, pipe.stream, &self.buffer[..count])),
            Err(ErrorKind::WouldBlock) => None,
            Ok(0) | Err(_) => {
                self.poller.close(self.outputs.remove(&descriptor)?.file);
                None
            }
        }
    }

    /// Logs what an ended process left in its pipes. Reading up to an empty pipe instead might
    /// never finish, if a background child keeps writing.
    pub fn collect_rest(&mut self, process_id: &str, log: &mut Log) {
        for pipe in self.outputs.values_mut() {
            if pipe.process_id.take_if(|owner| **owner == *process_id).is_none() {
                continue;
            }
            let mut unread_bytes = 0;
            // SAFETY: the descriptor is open, and FIONREAD writes one int.
            let _ = unsafe { count_unread_bytes(pipe.file.as_raw_fd(), &raw mut unread_bytes) };
            if pipe.file.is_terminal() {
                unread_bytes = TERMINAL_BYTES;
            }
            let mut rest = (&pipe.file).take(unread_bytes as u64);
            while let Ok(count @ 1..) = rest.read(&mut self.buffer) {
                log.append(pipe.stream, &self.buffer[..count]);
            }
        }
    }
}
