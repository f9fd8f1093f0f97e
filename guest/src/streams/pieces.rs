//! A file task's stream as numbered pieces. The host can ask for several at once, since it need not
//! know their sizes, so the link is busy while a piece travels on.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read};
use std::net::TcpStream;
use std::time::Instant;

use prost::bytes::Bytes;

use super::LARGE_PIECE_BYTES;
use super::connection::gone;
use crate::failure::Outcome;
use crate::link::{Link, Ticket};
use crate::memory::{Budget, KIB, Reservation};
use crate::protocol::{Failure, StreamData, response};

const WINDOW: u64 = 3;
const SMALL_PIECE_BYTES: usize = 64 * KIB;

pub struct Pieces {
    /// The number of the first that is kept.
    first: u64,
    kept: VecDeque<Bytes>,
    /// The memory of the last that was forgotten. Fresh memory would fault on every page.
    spare: Vec<u8>,
    readers: Vec<(u64, Ticket, Instant)>,
    room_for_large: Option<Reservation>,
}

impl Pieces {
    pub fn new(budget: &Budget) -> Self {
        let room_for_large = budget.reserve_if_plenty(WINDOW as usize * LARGE_PIECE_BYTES);
        Self {
            first: 1,
            kept: VecDeque::new(),
            spare: Vec::new(),
            readers: Vec::new(),
            room_for_large,
        }
    }

    pub fn ask(&mut self, number: u64, ticket: Ticket, deadline: Instant) -> Outcome<()> {
        if !(self.first..self.next() + WINDOW).contains(&number) {
            return Err(Failure::invalid(format!("piece {number} is outside the window")));
        }
        while self.first + WINDOW <= number {
            self.spare = self.kept.pop_front().unwrap_or_default().into();
            self.first += 1;
        }
        let place = self.readers.partition_point(|(other, ..)| *other <= number);
        self.readers.insert(place, (number, ticket, deadline));
        Ok(())
    }

    pub fn answer(&mut self, socket: &TcpStream, now: Instant, link: &mut Link) {
        while let Some(&(number, ticket, _)) = self.readers.first() {
            let found = link.has_room_for_streams().then(|| self.find(number, socket));
            let Some(outcome) = found.and_then(Result::transpose) else { break };
            self.readers.remove(0);
            link.respond(ticket, outcome.map(response::Kind::StreamData));
        }
        self.readers.retain(|&(_, ticket, deadline)| {
            if deadline <= now {
                link.respond(ticket, Ok(response::Kind::StreamData(StreamData::default())));
            }
            deadline > now
        });
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.readers.iter().map(|&(.., deadline)| deadline).min()
    }

    pub fn take_tickets(&mut self) -> impl Iterator<Item = Ticket> {
        self.readers.drain(..).map(|(_, ticket, _)| ticket)
    }

    fn next(&self) -> u64 {
        self.first + self.kept.len() as u64
    }

    /// `None` if it has yet to come.
    fn find(&mut self, number: u64, socket: &TcpStream) -> Outcome<Option<StreamData>> {
        let size =
            if self.room_for_large.is_some() { LARGE_PIECE_BYTES } else { SMALL_PIECE_BYTES };
        while self.next() <= number {
            let piece = &mut self.spare;
            piece.clear();
            piece.reserve_exact(size);
            match socket.take(size as u64).read_to_end(piece).map_err(|error| error.kind()) {
                Ok(0) => return Ok(Some(StreamData { data: Bytes::new(), end: true })),
                Err(ErrorKind::WouldBlock) if piece.is_empty() => return Ok(None),
                Ok(_) | Err(ErrorKind::WouldBlock) => {
                    self.kept.push_back(std::mem::take(piece).into())
                }
                Err(_) => return Err(gone("the stream was reset")),
            }
        }
        // Only a read that the host has given up can have been overtaken.
        let index = number.checked_sub(self.first).ok_or_else(|| gone("the piece is forgotten"))?;
        Ok(Some(StreamData { data: self.kept[index as usize].clone(), end: false }))
    }
}
