//! Sessions: which requests count, and which responses may still be sent. No I/O happens here.

use std::collections::VecDeque;

use prost::Message;

use super::framing::{self, Frame, MAX_MESSAGE_BYTES};
use crate::failure::Outcome;
use crate::memory::{KIB, MIB};
use crate::protocol::failure::Code;
use crate::protocol::{Failure, Hello, Request, Response, Welcome, request, response};

const PROTOCOL_VERSION: u32 = 2;
const NONCE_BYTES: usize = 16;
/// The host keeps at most 640 in flight, but may have walked away from long polls.
const MAX_UNANSWERED: usize = 1024;
/// Only a peer that keeps asking and never reads gets here.
const MAX_UNSENT: usize = 4 * MAX_UNANSWERED;
const HIGH_WATER_BYTES: usize = MIB;
/// Streams have this much of their own, so that neither they nor commands can starve the other.
const STREAM_HIGH_WATER_BYTES: usize = 256 * KIB;

/// The right to answer one request.
#[derive(Clone, Copy)]
pub struct Ticket {
    session: u64,
    request_id: u64,
}

pub enum Incoming {
    /// Requests that came before this need no answer any more.
    NewSession,
    Request(Ticket, request::Kind),
}

#[derive(Clone, Debug, PartialEq)]
struct Outgoing {
    bytes: Vec<u8>,
    is_stream_data: bool,
}

#[derive(Default)]
pub struct Session {
    number: u64,
    open: bool,
    unanswered: usize,
    outbox: VecDeque<Outgoing>,
    /// How much of the outbox's first message has been sent.
    sent_bytes: usize,
    outbox_bytes: usize,
    /// The part of that which is stream data.
    stream_bytes: usize,
}

impl Session {
    /// Drops all that is unsent, and ignores requests until the next Hello.
    pub fn close(&mut self) {
        *self = Self { number: self.number + 1, ..Self::default() };
    }

    pub fn admit(&mut self, frame: Frame) -> Option<Incoming> {
        let (request_id, kind) = parse(&frame)?;
        if let Ok(request::Kind::Hello(hello)) = kind {
            self.greet(request_id, hello);
            return Some(Incoming::NewSession);
        }
        if !self.open {
            return None;
        }
        let ticket = self.issue(request_id);
        let failure = match kind {
            Ok(kind) if self.unanswered <= MAX_UNANSWERED => {
                return Some(Incoming::Request(ticket, kind));
            }
            Ok(_) => Failure::exhausted(format!("{MAX_UNANSWERED} requests are already under way")),
            Err(failure) => failure,
        };
        self.respond(ticket, Err(failure));
        None
    }

    pub fn respond(&mut self, ticket: Ticket, outcome: Outcome<response::Kind>) {
        if ticket.session != self.number {
            return;
        }
        if self.outbox.len() >= MAX_UNSENT {
            return self.close();
        }
        self.unanswered = self.unanswered.saturating_sub(1);
        let is_stream_data = matches!(outcome, Ok(response::Kind::StreamData(_)));
        let kind = Some(outcome.unwrap_or_else(response::Kind::Failure));
        let response = Response { request_id: ticket.request_id, kind };
        self.enqueue(Outgoing {
            bytes: framing::encode(&response.encode_to_vec()),
            is_stream_data,
        });
    }

    pub fn has_room(&self) -> bool {
        self.outbox_bytes - self.stream_bytes < HIGH_WATER_BYTES
    }

    pub fn has_room_for_streams(&self) -> bool {
        self.stream_bytes < STREAM_HIGH_WATER_BYTES
    }

    pub fn unsent(&self) -> Option<&[u8]> {
        self.outbox.front().map(|message| &message.bytes[self.sent_bytes..])
    }

    pub fn note_sent(&mut self, count: usize) {
        self.sent_bytes += count;
        self.outbox_bytes -= count;
        if self.outbox.front().is_some_and(|message| message.is_stream_data) {
            self.stream_bytes -= count;
        }
        if self.unsent().is_some_and(<[u8]>::is_empty) {
            self.outbox.pop_front();
            self.sent_bytes = 0;
        }
    }

    fn greet(&mut self, request_id: u64, hello: Hello) {
        self.close();
        self.open = hello.nonce.len() == NONCE_BYTES && hello.protocol_version > 0;
        let outcome = if self.open {
            let protocol_version = hello.protocol_version.min(PROTOCOL_VERSION);
            Ok(response::Kind::Welcome(Welcome { protocol_version }))
        } else {
            Err(Failure::invalid(format!(
                "Hello needs a nonce of {NONCE_BYTES} bytes and a protocol_version of at least 1"
            )))
        };
        if !hello.nonce.is_empty() {
            self.enqueue(Outgoing { bytes: hello.nonce, is_stream_data: false });
        }
        let ticket = self.issue(request_id);
        self.respond(ticket, outcome);
    }

    fn issue(&mut self, request_id: u64) -> Ticket {
        self.unanswered += 1;
        Ticket { session: self.number, request_id }
    }

    fn enqueue(&mut self, message: Outgoing) {
        self.outbox_bytes += message.bytes.len();
        if message.is_stream_data {
            self.stream_bytes += message.bytes.len();
        }
        self.outbox.push_back(message);
    }
}

/// Gives `None` only if there is no id to answer to.
fn parse(frame: &Frame) -> Option<(u64, Outcome<request::Kind>)> {
    let (bytes, problem) = match frame {
        Frame::Whole(bytes) => match Request::decode(bytes.as_slice()) {
            Ok(Request { request_id, kind }) => {
                let unknown = || Failure::new(Code::Unsupported, "the agent predates this request");
                return Some((request_id, kind.ok_or_else(unknown)));
            }
            Err(error) => (bytes, format!("the request is malformed: {error}")),
        },
        Frame::Oversized(bytes) => {
            (bytes, format!("the request is over {} MiB", MAX_MESSAGE_BYTES / MIB))
        }
    };
    // Encoders write the id first, and merging keeps what came before the fault.
    let mut partial = Request::default();
    let _ = partial.merge(bytes.as_slice());
    (partial.request_id != 0).then(|| (partial.request_id, Err(Failure::invalid(problem))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(kind: Option<request::Kind>) -> Frame {
        Frame::Whole(Request { request_id: 1, kind }.encode_to_vec())
    }

    fn greet(session: &mut Session) {
        let hello = Hello { nonce: vec![9; NONCE_BYTES], protocol_version: 1 };
        session.admit(frame(Some(request::Kind::Hello(hello))));
    }

    #[test]
    fn a_job_that_ends_after_its_session_is_not_answered() {
        let mut session = Session::default();
        greet(&mut session);
        let ticket = session.issue(5);
        greet(&mut session);
        let greeting = session.outbox.clone();
        session.respond(ticket, Err(Failure::invalid("late")));
        assert_eq!(session.outbox, greeting);
    }

    #[test]
    fn a_peer_that_never_reads_loses_its_session_and_can_open_another() {
        let mut session = Session::default();
        greet(&mut session);
        for _ in 0..2 * MAX_UNSENT {
            session.admit(frame(None));
        }
        assert_eq!(session.unsent(), None);
        greet(&mut session);
        assert_eq!(session.unsent(), Some(&[9; NONCE_BYTES][..]));
    }
}
