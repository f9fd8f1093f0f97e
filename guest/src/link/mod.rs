//! The byte stream to hostd, over virtio-serial or a socket.
//!
//! It is watched edge-triggered, because a virtio-serial port reports a hang-up for as long as the
//! host is away. Writes never block, so a Hello gets through however stuck the old session is.

mod endpoint;
mod framing;
mod session;

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::epoll::EpollFlags;

use crate::failure::Outcome;
use crate::memory::KIB;
use crate::poller::{Poller, Source};
use crate::protocol::{Done, response};
use endpoint::Listener;
pub use endpoint::{Endpoint, Peers};
use framing::Decoder;
use session::Session;
pub use session::{Incoming, Ticket};

const READ_BYTES: usize = 64 * KIB;
/// Keeps an upload from starving the pipes.
const READS_PER_TURN: usize = 16;
const LOW_MEMORY_RETRY: Duration = Duration::from_millis(20);
const READABLE: EpollFlags = EpollFlags::EPOLLIN.union(EpollFlags::EPOLLET);
const READABLE_OR_WRITABLE: EpollFlags = READABLE.union(EpollFlags::EPOLLOUT);

pub struct Link {
    poller: Rc<Poller>,
    listener: Option<Listener>,
    stream: Option<File>,
    maybe_caller: bool,
    maybe_readable: bool,
    retry_write_at: Option<Instant>,
    held_until: Option<Instant>,
    buffer: Vec<u8>,
    decoder: Decoder,
    session: Session,
}

impl Link {
    pub fn new(endpoint: Endpoint, poller: Rc<Poller>) -> nix::Result<Self> {
        let (listener, stream) = match endpoint {
            Endpoint::Serial(port) => {
                poller.watch(&port, Source::Link, READABLE_OR_WRITABLE)?;
                (None, Some(port))
            }
            Endpoint::Listener(listener) => {
                poller.watch(&listener.socket, Source::Listener, READABLE)?;
                (Some(listener), None)
            }
        };
        Ok(Self {
            poller,
            listener,
            stream,
            maybe_caller: false,
            maybe_readable: false,
            retry_write_at: None,
            held_until: None,
            buffer: vec![0; READ_BYTES],
            decoder: Decoder::default(),
            session: Session::default(),
        })
    }

    pub fn note_activity(&mut self) {
        self.maybe_readable = true;
    }

    pub fn note_caller(&mut self) {
        self.maybe_caller = true;
    }

    pub fn deadline(&self) -> Option<Instant> {
        let has_input = self.maybe_readable || self.maybe_caller;
        let read_at = has_input.then(|| self.held_until.unwrap_or_else(Instant::now));
        read_at.into_iter().chain(self.retry_write_at).min()
    }

    /// Reads no request before that time, or the next call of this. Responses still go out.
    pub fn hold_requests(&mut self, until: Option<Instant>) {
        self.held_until = until;
    }

    /// Whether a large response may be made now.
    pub fn has_room(&self) -> bool {
        self.session.has_room()
    }

    pub fn has_room_for_streams(&self) -> bool {
        self.session.has_room_for_streams()
    }

    /// Does nothing if the ticket's session is over.
    pub fn respond(&mut self, ticket: Ticket, outcome: Outcome<response::Kind>) {
        self.session.respond(ticket, outcome);
    }

    pub fn acknowledge(&mut self, ticket: Ticket, outcome: Outcome<()>) {
        self.respond(ticket, outcome.map(|()| response::Kind::Done(Done {})));
    }

    pub fn receive(&mut self) -> Vec<Incoming> {
        if self.held_until.is_some_and(|until| Instant::now() < until) {
            return Vec::new();
        }
        if self.maybe_caller {
            self.accept();
        }
        let mut incoming = Vec::new();
        for _ in 0..READS_PER_TURN {
            let Some(count) = self.read() else { break };
            let mut input = &self.buffer[..count];
            while let Some(frame) = self.decoder.next(&mut input) {
                incoming.extend(self.session.admit(frame));
            }
        }
        incoming
    }

    pub fn flush(&mut self) {
        self.retry_write_at = None;
        let mut limit_bytes = usize::MAX;
        while let (Some(stream), Some(bytes)) = (&mut self.stream, self.session.unsent()) {
            match stream.write(&bytes[..bytes.len().min(limit_bytes)]).map_err(|error| error.kind())
            {
                Ok(count @ 1..) => self.session.note_sent(count),
                Err(ErrorKind::WouldBlock) => return,
                // The serial driver wants contiguous memory, and no event tells when there is some.
                Ok(0) | Err(ErrorKind::OutOfMemory) if limit_bytes > KIB => limit_bytes = KIB,
                Ok(0) | Err(ErrorKind::OutOfMemory) => {
                    self.retry_write_at = Some(Instant::now() + LOW_MEMORY_RETRY);
                    return;
                }
                Err(_) => return self.hang_up(),
            }
        }
    }

    fn read(&mut self) -> Option<usize> {
        if !std::mem::take(&mut self.maybe_readable) {
            return None;
        }
        match self.stream.as_mut()?.read(&mut self.buffer).map_err(|error| error.kind()) {
            Ok(count @ 1..) => {
                self.maybe_readable = true;
                return Some(count);
            }
            Err(ErrorKind::WouldBlock) => {}
            Ok(0) | Err(_) => self.hang_up(),
        }
        None
    }

    /// A new connection replaces the old one, which a snapshot can leave silent without an end.
    fn accept(&mut self) {
        let Some(listener) = &self.listener else { return };
        match listener.accept() {
            Ok(Some(stream)) => {
                self.hang_up();
                if self.poller.watch(&stream, Source::Link, READABLE_OR_WRITABLE).is_ok() {
                    self.stream = Some(stream);
                    self.maybe_readable = true;
                }
            }
            Ok(None) | Err(Errno::ECONNABORTED) => {}
            Err(_) => self.maybe_caller = false,
        }
    }

    /// On a serial port an end of file ends nothing: the driver can deliver a new host's Hello
    /// before it learns that this host has connected.
    fn hang_up(&mut self) {
        if self.listener.is_none() {
            return;
        }
        if let Some(stream) = self.stream.take() {
            self.poller.close(stream);
        }
        self.decoder = Decoder::default();
        self.session.close();
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    use prost::Message;

    use super::*;
    use crate::protocol::{Hello, Request, request};

    fn greeted_link() -> (Link, UnixStream) {
        let (mut host, guest) = UnixStream::pair().unwrap();
        guest.set_nonblocking(true).unwrap();
        let endpoint = Endpoint::Serial(OwnedFd::from(guest).into());
        let mut link = Link::new(endpoint, Rc::new(Poller::new().unwrap())).unwrap();
        let kind = Some(request::Kind::Hello(Hello { nonce: vec![9; 16], protocol_version: 1 }));
        host.write_all(&framing::encode(&Request { request_id: 1, kind }.encode_to_vec())).unwrap();
        link.note_activity();
        (link, host)
    }

    #[test]
    fn a_held_request_waits_without_spinning_until_it_is_released() {
        let (mut link, _host) = greeted_link();
        let until = Instant::now() + Duration::from_secs(3600);
        link.hold_requests(Some(until));
        assert_eq!((link.receive().len(), link.deadline()), (0, Some(until)));
        link.hold_requests(None);
        assert_eq!((link.receive().len(), link.deadline()), (1, None));
    }

    #[test]
    fn a_hold_ends_by_itself() {
        let (mut link, _host) = greeted_link();
        link.hold_requests(Some(Instant::now()));
        assert_eq!((link.receive().len(), link.deadline()), (1, None));
    }
}
