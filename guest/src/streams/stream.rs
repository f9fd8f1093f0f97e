//! One stream, and the requests that wait on it: for the connection, for room, and for data.

use std::fs::File;
use std::io;
use std::net::{IpAddr, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::sys::epoll::EpollFlags;
use nix::sys::socket::{setsockopt, sockopt};

use super::connection::Connection;
use super::dial::{self, Progress};
use super::pieces::Pieces;
use super::{LARGE_PIECE_BYTES, MAX_PIECE_BYTES};
use crate::failure::Outcome;
use crate::link::{Link, Ticket};
use crate::memory::{Budget, Reservation};
use crate::poller::{Poller, Source};
use crate::protocol::{Failure, ReadStream, StreamData, WriteStream, response};

const CONNECT_LIMIT: Duration = Duration::from_secs(30);
const SILENCE_LIMIT: Duration = Duration::from_secs(120);
/// Shorter than the silence that ends a stream, so that a patient reader keeps it.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const ANY_CHANGE: EpollFlags =
    EpollFlags::EPOLLIN.union(EpollFlags::EPOLLOUT).union(EpollFlags::EPOLLET);

pub struct Stream {
    pub id: String,
    pub port: u16,
    pub connection: Connection,
    /// `None` once it is connected.
    untried: Option<&'static [IpAddr]>,
    openers: Vec<Ticket>,
    writer: Option<(Ticket, WriteStream, Reservation)>,
    reader: Option<(Ticket, Instant)>,
    pieces: Option<Pieces>,
    maybe_readable: bool,
    last_request_at: Instant,
    silence_limit: Duration,
}

impl Stream {
    pub fn dial(
        id: String,
        port: u16,
        mut addresses: &'static [IpAddr],
        poller: &Poller,
    ) -> Outcome<Self> {
        let socket = dial_next(&mut addresses, port, poller)?;
        Ok(Self::over(socket, id, port, Some(addresses)))
    }

    pub fn pair(id: String, silence_limit: Duration, poller: &Poller) -> io::Result<(Self, File)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        // Room for whole pieces, since the kernel doubles these. Without the right to force it,
        // they are only smaller.
        for (end, bytes) in [(&ours, MAX_PIECE_BYTES), (&theirs, LARGE_PIECE_BYTES)] {
            let _ = setsockopt(end, sockopt::SndBufForce, &bytes);
        }
        poller.watch(&ours, Source::Stream(ours.as_raw_fd()), ANY_CHANGE)?;
        // A connection makes only the calls that all stream sockets have.
        let socket = TcpStream::from(OwnedFd::from(ours));
        Ok((
            Self { silence_limit, ..Self::over(socket, id, 0, None) },
            OwnedFd::from(theirs).into(),
        ))
    }

    fn over(socket: TcpStream, id: String, port: u16, untried: Option<&'static [IpAddr]>) -> Self {
        Self {
            id,
            port,
            connection: Connection::new(socket),
            untried,
            openers: Vec::new(),
            writer: None,
            reader: None,
            pieces: None,
            maybe_readable: false,
            last_request_at: Instant::now(),
            silence_limit: SILENCE_LIMIT,
        }
    }

    pub fn await_connection(&mut self, ticket: Ticket, link: &mut Link) {
        match self.untried {
            Some(_) => self.openers.push(ticket),
            None => link.acknowledge(ticket, Ok(())),
        }
    }

    /// Fails if no connection can be made.
    pub fn note_event(&mut self, poller: &Poller, link: &mut Link) -> Outcome<()> {
        self.maybe_readable = true;
        self.continue_writing(link);
        let Some(untried) = &mut self.untried else { return Ok(()) };
        match dial::progress(&self.connection.socket, self.port)? {
            Progress::Waiting => {}
            Progress::Refused => {
                let next = dial_next(untried, self.port, poller)?;
                poller.close(std::mem::replace(&mut self.connection.socket, next));
            }
            Progress::Connected => {
                self.untried = None;
                self.openers.drain(..).for_each(|ticket| link.acknowledge(ticket, Ok(())));
            }
        }
        Ok(())
    }

    pub fn write(
        &mut self,
        ticket: Ticket,
        piece: WriteStream,
        reservation: Reservation,
        link: &mut Link,
    ) -> Outcome<()> {
        self.admit_request()?;
        if let Some((earlier, ..)) = self.writer.replace((ticket, piece, reservation)) {
            link.acknowledge(earlier, Err(Failure::conflict("a later write has taken its place")));
        }
        self.continue_writing(link);
        Ok(())
    }

    pub fn read(
        &mut self,
        ticket: Ticket,
        request: &ReadStream,
        budget: &Budget,
        scratch: &mut [u8],
        link: &mut Link,
    ) -> Outcome<()> {
        self.admit_request()?;
        let wait = Duration::from_millis(request.wait_millis.into()).min(LONGEST_WAIT);
        if request.piece != 0 {
            let pieces = self.pieces.get_or_insert_with(|| Pieces::new(budget));
            return pieces.ask(request.piece, ticket, Instant::now() + wait);
        }
        self.connection.forget_before(request.offset, scratch)?;
        self.maybe_readable = true;
        if let Some((earlier, _)) = self.reader.replace((ticket, Instant::now() + wait)) {
            link.respond(earlier, Ok(response::Kind::StreamData(StreamData::default())));
        }
        Ok(())
    }

    pub fn answer_reader(&mut self, now: Instant, scratch: &mut [u8], link: &mut Link) {
        if let Some(pieces) = &mut self.pieces {
            pieces.answer(&self.connection.socket, now, link);
        }
        let Some((ticket, deadline)) = self.reader else { return };
        let is_worth_a_look = std::mem::take(&mut self.maybe_readable);
        let shown = is_worth_a_look.then(|| self.connection.show(scratch).transpose()).flatten();
        if let Some(outcome) = shown.or((now >= deadline).then(|| Ok(StreamData::default()))) {
            self.reader = None;
            link.respond(ticket, outcome.map(response::Kind::StreamData));
        }
    }

    pub fn reader_deadline(&self) -> Option<Instant> {
        self.reader.map(|(_, deadline)| deadline).or_else(|| self.pieces.as_ref()?.deadline())
    }

    pub fn expires_at(&self) -> Instant {
        self.last_request_at
            + if self.untried.is_some() { CONNECT_LIMIT } else { self.silence_limit }
    }

    pub fn expiry(&self) -> Failure {
        match self.untried {
            Some(_) => Failure::exhausted(format!(
                "the server on port {} has accepted no connection for {} s",
                self.port,
                CONNECT_LIMIT.as_secs()
            )),
            None => super::connection::gone("the stream was closed for lack of requests"),
        }
    }

    /// Gives up every request that waits.
    pub fn take_tickets(&mut self) -> Vec<Ticket> {
        let mut tickets = std::mem::take(&mut self.openers);
        tickets.extend(self.writer.take().map(|(ticket, ..)| ticket));
        tickets.extend(self.reader.take().map(|(ticket, _)| ticket));
        tickets.extend(self.pieces.iter_mut().flat_map(Pieces::take_tickets));
        tickets
    }

    fn admit_request(&mut self) -> Outcome<()> {
        if self.untried.is_some() {
            return Err(Failure::invalid("the stream is not open yet"));
        }
        self.last_request_at = Instant::now();
        Ok(())
    }

    fn continue_writing(&mut self, link: &mut Link) {
        let Some((ticket, piece, _)) = &self.writer else { return };
        let outcome = self.connection.write(piece);
        if outcome != Ok(false) {
            link.acknowledge(*ticket, outcome.map(drop));
            self.writer = None;
        }
    }
}

fn dial_next(untried: &mut &[IpAddr], port: u16, poller: &Poller) -> Outcome<TcpStream> {
    let socket = dial::next(untried, port)?;
    poller
        .watch(&socket, Source::Stream(socket.as_raw_fd()), ANY_CHANGE)
        .map_err(|error| Failure::from_os("watch a stream", error))?;
    Ok(socket)
}
