//! Cuts messages into sealed fragments and puts them together again, as guest.proto describes.

use crate::memory::MIB;

pub const MAX_MESSAGE_BYTES: usize = 2 * MIB;
const MAX_FRAGMENT_BYTES: usize = 4092;
const MORE: u8 = 0xF1;
const LAST: u8 = 0xF2;
const SEAL: u8 = 0xFE;

/// `message` is never empty: every response has a kind.
pub fn encode(message: &[u8]) -> Vec<u8> {
    let count = message.len().div_ceil(MAX_FRAGMENT_BYTES);
    let mut framed = Vec::with_capacity(message.len() + 4 * count);
    for (index, fragment) in message.chunks(MAX_FRAGMENT_BYTES).enumerate() {
        framed.push(if index + 1 == count { LAST } else { MORE });
        framed.extend_from_slice(&(fragment.len() as u16).to_be_bytes());
        framed.extend_from_slice(fragment);
        framed.push(SEAL);
    }
    framed
}

#[derive(Debug, PartialEq)]
pub enum Frame {
    Whole(Vec<u8>),
    /// The start of a message that was too long, from which its id can be read.
    Oversized(Vec<u8>),
}

#[derive(Clone, Copy, Default)]
enum Due {
    #[default]
    Mark,
    LengthHigh,
    LengthLow(u8),
    Bytes(usize),
    Seal,
    /// The stream made no sense. The rest of that message must not pass for a new one.
    Zero,
}

#[derive(Default)]
pub struct Decoder {
    due: Due,
    last: bool,
    oversized: bool,
    message: Vec<u8>,
}

impl Decoder {
    /// Consumes `input` up to the end of the next message, or all of it.
    pub fn next(&mut self, input: &mut &[u8]) -> Option<Frame> {
        while let Some((&byte, rest)) = input.split_first() {
            if let Due::Bytes(count) = self.due {
                self.take_bytes(count, input);
                continue;
            }
            *input = rest;
            match (self.due, byte) {
                (Due::Mark, MORE | LAST) => (self.last, self.due) = (byte == LAST, Due::LengthHigh),
                (Due::LengthHigh, _) => self.due = Due::LengthLow(byte),
                (Due::LengthLow(high), _) => match usize::from(u16::from_be_bytes([high, byte])) {
                    count @ ..=MAX_FRAGMENT_BYTES => self.due = Due::Bytes(count),
                    _ => self.discard(Due::Zero),
                },
                (Due::Seal, SEAL) if self.last => return Some(self.finish()),
                (Due::Seal, SEAL) => self.due = Due::Mark,
                (_, 0) => {
                    self.discard(Due::Mark);
                    *input = skip_zeros(input);
                }
                _ => self.discard(Due::Zero),
            }
        }
        None
    }

    fn take_bytes(&mut self, count: usize, input: &mut &[u8]) {
        let (bytes, rest) = input.split_at(count.min(input.len()));
        *input = rest;
        self.oversized |= self.message.len() + bytes.len() > MAX_MESSAGE_BYTES;
        if !self.oversized {
            self.message.extend_from_slice(bytes);
        }
        self.due = if bytes.len() == count { Due::Seal } else { Due::Bytes(count - bytes.len()) };
    }

    fn finish(&mut self) -> Frame {
        let Self { message, oversized, .. } = std::mem::take(self);
        if oversized { Frame::Oversized(message) } else { Frame::Whole(message) }
    }

    fn discard(&mut self, due: Due) {
        *self = Self { due, ..Self::default() };
    }
}

fn skip_zeros(input: &[u8]) -> &[u8] {
    &input[input.iter().position(|&byte| byte != 0).unwrap_or(input.len())..]
}

#[cfg(test)]
mod tests;
