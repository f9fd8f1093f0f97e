//! Connections from the host to the guest's own servers and to file tasks, carried by the link.

mod connection;
mod dial;
mod pieces;
mod stream;

use std::collections::VecDeque;
use std::fs::File;
use std::net::IpAddr;
use std::os::fd::{AsRawFd, RawFd};
use std::rc::Rc;
use std::time::{Duration, Instant};

use nix::sys::socket::{setsockopt, sockopt};

use crate::failure::{Outcome, check_id, excerpt};
use crate::link::{Link, Ticket};
use crate::memory::{Budget, KIB};
use crate::poller::Poller;
use crate::protocol::{Failure, OpenStream, ReadStream, WriteStream};
use connection::gone;
use stream::Stream;

const MAX_STREAMS: usize = 128;
const MAX_PIECE_BYTES: usize = 256 * KIB;
const LARGE_PIECE_BYTES: usize = 512 * KIB;

pub struct Streams {
    poller: Rc<Poller>,
    addresses: &'static [IpAddr],
    /// In the order of their turns on the link.
    open: VecDeque<Stream>,
    scratch: Vec<u8>,
}

impl Streams {
    /// Only on a machine that the agent has booted are the card's addresses known to be its own.
    pub fn new(poller: Rc<Poller>, has_card: bool) -> Self {
        let addresses = if has_card { dial::LOOPBACK_AND_CARD } else { dial::LOOPBACK };
        Self { poller, addresses, open: VecDeque::new(), scratch: vec![0; MAX_PIECE_BYTES] }
    }

    pub fn open(&mut self, ticket: Ticket, request: OpenStream, link: &mut Link) -> Outcome<()> {
        check_id("stream_id", &request.stream_id)?;
        let port = u16::try_from(request.port).ok().filter(|&port| port != 0);
        let port = port.ok_or_else(|| Failure::invalid("a port must be from 1 to 65535"))?;
        let index = match self.find(&request.stream_id) {
            Ok(index) if self.open[index].port == port => index,
            Ok(_) => return Err(Failure::conflict("that stream_id is open to another port")),
            Err(_) => {
                self.check_room()?;
                let stream = Stream::dial(request.stream_id, port, self.addresses, &self.poller)?;
                self.open.push_back(stream);
                self.open.len() - 1
            }
        };
        self.open[index].await_connection(ticket, link);
        Ok(())
    }

    /// Opens a stream to whoever gets the socket that this returns.
    pub fn open_pair(&mut self, stream_id: &str, silence_limit: Duration) -> Outcome<File> {
        self.check_room()?;
        let (stream, theirs) = Stream::pair(stream_id.into(), silence_limit, &self.poller)
            .map_err(|error| Failure::from_os("open a stream", error))?;
        self.open.push_back(stream);
        Ok(theirs)
    }

    pub fn write(
        &mut self,
        ticket: Ticket,
        piece: WriteStream,
        budget: &Budget,
        link: &mut Link,
    ) -> Outcome<()> {
        if piece.data.len() > MAX_PIECE_BYTES {
            return Err(Failure::invalid("a write to a stream can have at most 256 KiB"));
        }
        let index = self.find(&piece.stream_id)?;
        let reservation = budget.reserve(piece.data.len())?;
        self.open[index].write(ticket, piece, reservation, link)
    }

    pub fn read(
        &mut self,
        ticket: Ticket,
        request: &ReadStream,
        budget: &Budget,
        link: &mut Link,
    ) -> Outcome<()> {
        let index = self.find(&request.stream_id)?;
        self.open[index].read(ticket, request, budget, &mut self.scratch, link)
    }

    pub fn close(&mut self, stream_id: &str, link: &mut Link) {
        if let Ok(index) = self.find(stream_id) {
            self.open[index].connection.forget_shown(&mut self.scratch);
            self.remove(index, &gone("the stream was closed"), link);
        }
    }

    /// For a fork. A reset keeps its servers from taking half a request for a whole one.
    pub fn reset_all(&mut self, link: &mut Link) {
        while let Some(stream) = self.open.front() {
            let at_once = libc::linger { l_onoff: 1, l_linger: 0 };
            let _ = setsockopt(&stream.connection.socket, sockopt::Linger, &at_once);
            self.remove(0, &gone("the stream belongs to this sandbox's parent"), link);
        }
    }

    pub fn note_event(&mut self, descriptor: RawFd, link: &mut Link) {
        let found = self.open.iter().position(|it| it.connection.socket.as_raw_fd() == descriptor);
        let Some(index) = found else { return };
        if let Err(failure) = self.open[index].note_event(&self.poller, link) {
            self.remove(index, &failure, link);
        }
    }

    /// Goes on from where the link was last full, so that a flood on one stream holds up no other.
    pub fn answer_readers(&mut self, now: Instant, link: &mut Link) {
        for _ in 0..self.open.len() {
            if !link.has_room_for_streams() {
                return;
            }
            self.open[0].answer_reader(now, &mut self.scratch, link);
            self.open.rotate_left(1);
        }
    }

    pub fn expire(&mut self, now: Instant, link: &mut Link) {
        while let Some(index) = self.open.iter().position(|it| it.expires_at() <= now) {
            self.remove(index, &self.open[index].expiry(), link);
        }
    }

    pub fn forget_requests(&mut self) {
        for stream in &mut self.open {
            stream.take_tickets();
        }
    }

    pub fn deadline(&self, link: &Link) -> Option<Instant> {
        let readers = self.open.iter().filter_map(Stream::reader_deadline);
        let answerable = readers.filter(|_| link.has_room_for_streams());
        self.open.iter().map(Stream::expires_at).chain(answerable).min()
    }

    fn check_room(&self) -> Outcome<()> {
        if self.open.len() >= MAX_STREAMS {
            return Err(Failure::exhausted(format!("{MAX_STREAMS} streams are already open")));
        }
        Ok(())
    }

    fn find(&self, stream_id: &str) -> Outcome<usize> {
        let index = self.open.iter().position(|stream| stream.id == stream_id);
        index.ok_or_else(|| gone(format!("there is no stream {}", excerpt(stream_id))))
    }

    fn remove(&mut self, index: usize, reason: &Failure, link: &mut Link) {
        let Some(mut stream) = self.open.remove(index) else { return };
        for ticket in stream.take_tickets() {
            link.respond(ticket, Err(reason.clone()));
        }
        self.poller.close(stream.connection.socket);
    }
}
