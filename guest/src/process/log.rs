//! A process's output: both streams in order of arrival, of which the start and the end are kept.

use std::collections::VecDeque;

use crate::memory::{KIB, MIB};
use crate::protocol::output_chunk::Stream;
use crate::protocol::{Output, OutputChunk};

const HEAD_BYTES: u64 = 8 * MIB as u64;
const TAIL_BYTES: u64 = 8 * MIB as u64;
/// Divides the head, so that no block is partly in it.
const BLOCK_BYTES: usize = 64 * KIB;
const MAX_RESPONSE_BYTES: usize = 512 * KIB;
const MAX_RESPONSE_CHUNKS: usize = 4096;

#[derive(Default)]
pub struct Log {
    blocks: VecDeque<Block>,
    end: u64,
    memory_bytes: usize,
}

struct Block {
    start: u64,
    data: Vec<u8>,
    first_stream: Stream,
    /// One bit for each byte, set if it is from the other stream; missing words are zero. However
    /// the streams alternate, they cost an eighth of the data at most.
    other_stream: Vec<u64>,
}

struct Span<'a> {
    stream: Stream,
    offset: u64,
    data: &'a [u8],
}

impl Log {
    /// A log of that length of which nothing is left.
    pub fn dropped(end: u64) -> Self {
        Self { end, ..Self::default() }
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    pub fn append(&mut self, stream: Stream, mut data: &[u8]) {
        while !data.is_empty() {
            let room = BLOCK_BYTES - (self.end % BLOCK_BYTES as u64) as usize;
            let (fitting, rest) = data.split_at(room.min(data.len()));
            let mut block = match self.blocks.back() {
                Some(last) if room < BLOCK_BYTES && last.end() == self.end => {
                    self.remove(self.blocks.len() - 1)
                }
                _ => None,
            }
            .unwrap_or_else(|| Block::new(self.end, stream));
            block.append(stream, fitting);
            self.end = block.end();
            self.memory_bytes += block.memory_bytes();
            self.blocks.push_back(block);
            data = rest;
        }
        let after_head = self.blocks.partition_point(|block| block.start < HEAD_BYTES);
        while self.blocks.get(after_head).is_some_and(|block| block.end() <= self.tail_start()) {
            self.remove(after_head);
        }
    }

    /// Frees some memory, from the middle, where output is missed least.
    pub fn shed(&mut self) {
        self.remove(self.blocks.len() / 2);
    }

    /// One response's worth from `offset`, without the exit.
    pub fn read(&self, offset: u64) -> Output {
        let mut output = Output { next_offset: self.end, ..Output::default() };
        let mut room = MAX_RESPONSE_BYTES;
        for span in self.spans(offset) {
            let data = &span.data[..span.data.len().min(room)];
            room -= data.len();
            let stream = span.stream.into();
            output.chunks.push(OutputChunk { stream, offset: span.offset, data: data.to_vec() });
            if room == 0 || output.chunks.len() == MAX_RESPONSE_CHUNKS {
                output.next_offset = span.offset + data.len() as u64;
                break;
            }
        }
        output
    }

    pub fn fills_response(&self, offset: u64) -> bool {
        let pending_bytes = self.end.saturating_sub(offset);
        pending_bytes >= MAX_RESPONSE_BYTES as u64
            || (pending_bytes >= MAX_RESPONSE_CHUNKS as u64
                && self.spans(offset).nth(MAX_RESPONSE_CHUNKS - 1).is_some())
    }

    fn tail_start(&self) -> u64 {
        self.end.saturating_sub(TAIL_BYTES)
    }

    fn spans(&self, offset: u64) -> impl Iterator<Item = Span<'_>> {
        let first = self.blocks.partition_point(|block| block.end() <= offset);
        self.blocks.range(first..).flat_map(move |block| {
            let kept_from = if block.start < HEAD_BYTES { 0 } else { self.tail_start() };
            block.spans(offset.max(kept_from).saturating_sub(block.start) as usize)
        })
    }

    fn remove(&mut self, index: usize) -> Option<Block> {
        let block = self.blocks.remove(index)?;
        self.memory_bytes -= block.memory_bytes();
        Some(block)
    }
}

impl Block {
    fn new(start: u64, first_stream: Stream) -> Self {
        Self { start, data: Vec::new(), first_stream, other_stream: Vec::new() }
    }

    fn end(&self) -> u64 {
        self.start + self.data.len() as u64
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.data.capacity() + size_of::<u64>() * self.other_stream.capacity()
    }

    fn append(&mut self, stream: Stream, data: &[u8]) {
        let (mut index, end) = (self.data.len(), self.data.len() + data.len());
        // Growing by powers of two ends exactly at a block's size.
        self.data.reserve_exact(end.next_power_of_two() - index);
        self.data.extend_from_slice(data);
        if stream == self.first_stream {
            return;
        }
        let words = end.div_ceil(64);
        self.other_stream.reserve_exact(words.next_power_of_two() - self.other_stream.len());
        self.other_stream.resize(words, 0);
        while index < end {
            let count = (64 - index % 64).min(end - index);
            self.other_stream[index / 64] |= (u64::MAX >> (64 - count)) << (index % 64);
            index += count;
        }
    }

    fn spans(&self, mut index: usize) -> impl Iterator<Item = Span<'_>> {
        std::iter::from_fn(move || {
            let start = index;
            if start >= self.data.len() {
                return None;
            }
            let is_other = (self.word(start) >> (start % 64)) & 1 == 1;
            index = self.run_end(start, is_other);
            let is_stdout = (self.first_stream == Stream::Stdout) != is_other;
            Some(Span {
                stream: if is_stdout { Stream::Stdout } else { Stream::Stderr },
                offset: self.start + start as u64,
                data: &self.data[start..index],
            })
        })
    }

    fn word(&self, index: usize) -> u64 {
        self.other_stream.get(index / 64).copied().unwrap_or(0)
    }

    fn run_end(&self, mut index: usize, is_other: bool) -> usize {
        while is_other || index / 64 < self.other_stream.len() {
            let word = self.word(index);
            let differing = (if is_other { !word } else { word }) >> (index % 64);
            if differing != 0 {
                return index + differing.trailing_zeros() as usize;
            }
            index += 64 - index % 64;
        }
        self.data.len()
    }
}

#[cfg(test)]
mod tests;
