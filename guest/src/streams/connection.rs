//! One TCP connection, addressed by offset in both directions.
//!
//! Received bytes stay in the socket until the host has asked for later ones. So a repeated read
//! gets them again, the agent holds none, and a host that falls behind slows the server down.

use std::io::{ErrorKind, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::AsRawFd;

use nix::sys::socket::{MsgFlags, recv};

use crate::failure::Outcome;
use crate::protocol::failure::Code;
use crate::protocol::{Failure, StreamData, WriteStream};

pub struct Connection {
    pub socket: TcpStream,
    sent_bytes: u64,
    forgotten_bytes: u64,
    shown_bytes: u64,
    /// The kernel tells of a reset once. From then on it looks like an orderly end.
    was_reset: bool,
}

impl Connection {
    pub fn new(socket: TcpStream) -> Self {
        Self { socket, sent_bytes: 0, forgotten_bytes: 0, shown_bytes: 0, was_reset: false }
    }

    /// Returns whether the socket has taken all of the piece.
    pub fn write(&mut self, piece: &WriteStream) -> Outcome<bool> {
        let Some(taken) = self.sent_bytes.checked_sub(piece.offset) else {
            return Err(Failure::invalid(format!(
                "offset {} is past the {} bytes that the stream has taken",
                piece.offset, self.sent_bytes
            )));
        };
        let mut rest = piece.data.get(taken as usize..).unwrap_or_default();
        while !rest.is_empty() {
            match self.socket.write(rest).map_err(|error| error.kind()) {
                Ok(count) => {
                    self.sent_bytes += count as u64;
                    rest = &rest[count..];
                }
                Err(ErrorKind::WouldBlock) => return Ok(false),
                // The server had ended in order, or the reset is known already.
                Err(ErrorKind::BrokenPipe) => return Err(gone("the stream takes no more data")),
                Err(_) => return Err(self.note_reset()),
            }
        }
        if piece.end {
            // It fails only if the connection has ended, which the reader learns.
            let _ = self.socket.shutdown(Shutdown::Write);
        }
        Ok(true)
    }

    pub fn forget_before(&mut self, offset: u64, scratch: &mut [u8]) -> Outcome<()> {
        if !(self.forgotten_bytes..=self.shown_bytes).contains(&offset) {
            return Err(Failure::invalid(format!(
                "the stream can be read from offset {} to {}, and not from {offset}",
                self.forgotten_bytes, self.shown_bytes
            )));
        }
        while self.forgotten_bytes < offset {
            let length = scratch.len().min((offset - self.forgotten_bytes) as usize);
            match recv(self.socket.as_raw_fd(), &mut scratch[..length], MsgFlags::MSG_TRUNC) {
                Ok(count @ 1..) => self.forgotten_bytes += count as u64,
                Ok(0) | Err(_) => return Err(self.note_reset()),
            }
        }
        Ok(())
    }

    /// Closing with bytes unread resets a connection, which a server would log as an error.
    pub fn forget_shown(&mut self, scratch: &mut [u8]) {
        let _ = self.forget_before(self.shown_bytes, scratch);
    }

    /// What follows the forgotten bytes, or `None` if nothing has come yet.
    pub fn show(&mut self, scratch: &mut [u8]) -> Outcome<Option<StreamData>> {
        match self.socket.peek(scratch).map_err(|error| error.kind()) {
            Ok(0) if !self.was_reset => Ok(Some(StreamData { end: true, ..StreamData::default() })),
            Ok(count @ 1..) => {
                self.shown_bytes = self.shown_bytes.max(self.forgotten_bytes + count as u64);
                Ok(Some(StreamData { data: scratch[..count].to_vec().into(), end: false }))
            }
            Err(ErrorKind::WouldBlock) => Ok(None),
            Ok(0) | Err(_) => Err(self.note_reset()),
        }
    }

    fn note_reset(&mut self) -> Failure {
        self.was_reset = true;
        gone("the guest's server has reset the stream")
    }
}

pub fn gone(message: impl Into<String>) -> Failure {
    Failure::new(Code::StreamNotFound, message)
}
