use fastrand::Rng;

use super::*;

const STREAMS: [Stream; 2] = [Stream::Stdout, Stream::Stderr];

/// A log beside a plain copy of all that was written. A byte's lowest bit tells its stream.
#[derive(Default)]
struct Checked {
    log: Log,
    written: Vec<u8>,
}

impl Checked {
    fn append(&mut self, rng: &mut Rng, stream_index: u8, length: usize) {
        let mut data = vec![0; length];
        rng.fill(&mut data);
        data.iter_mut().for_each(|byte| *byte = *byte & !1 | stream_index);
        self.log.append(STREAMS[usize::from(stream_index)], &data);
        self.written.extend(data);
    }

    fn append_randomly(&mut self, rng: &mut Rng, total_bytes: usize) {
        while self.written.len() < total_bytes {
            let longest = [2, 70, 5000, 150_000][rng.usize(..4)];
            let (stream_index, length) = (rng.u8(..2), rng.usize(1..longest));
            self.append(rng, stream_index, length.min(total_bytes - self.written.len()));
        }
    }

    /// Checks every response from `offset` on, and gives the ranges that they covered.
    fn read_ranges(&self, mut offset: u64) -> Vec<(u64, u64)> {
        let mut ranges: Vec<(u64, u64)> = Vec::new();
        while offset < self.log.end() {
            let output = self.log.read(offset);
            assert!(output.chunks.len() <= 4096);
            assert!(output.chunks.iter().map(|it| it.data.len()).sum::<usize>() <= 512 * KIB);
            for chunk in &output.chunks {
                let end = chunk.offset + chunk.data.len() as u64;
                assert!(offset <= chunk.offset && chunk.offset < end && end <= output.next_offset);
                assert!(chunk.data == self.written[chunk.offset as usize..end as usize]);
                let stream_index = u8::from(chunk.stream() == Stream::Stderr);
                assert!(chunk.data.iter().all(|byte| byte & 1 == stream_index));
                match ranges.last_mut() {
                    Some(last) if last.1 == chunk.offset => last.1 = end,
                    _ => ranges.push((chunk.offset, end)),
                }
            }
            assert!(output.next_offset > offset);
            offset = output.next_offset;
        }
        ranges
    }
}

#[test]
fn any_offset_gives_each_later_byte_once_with_its_stream() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut checked = Checked::default();
        let total_bytes = rng.usize(1..MIB);
        checked.append_randomly(&mut rng, total_bytes);
        let offset = rng.u64(..total_bytes as u64);
        assert_eq!(checked.read_ranges(offset), [(offset, total_bytes as u64)], "seed {seed}");
    }
}

#[test]
fn keeps_exactly_the_first_and_last_8_mib() {
    let mut rng = Rng::with_seed(1);
    let mut checked = Checked::default();
    checked.append_randomly(&mut rng, 16 * MIB);
    assert_eq!(checked.read_ranges(0), [(0, 16 << 20)]);
    for end in [(16 << 20) + 1, 21_000_003] {
        checked.append_randomly(&mut rng, end as usize);
        let (head, tail) = ((0, 8 << 20), (end - (8 << 20), end));
        assert_eq!(checked.read_ranges(0), [head, tail]);
        assert_eq!(checked.log.read(head.1).chunks[0].offset, tail.0);
        assert!(checked.log.memory_bytes() < 19 * MIB);
    }
}

#[test]
fn alternating_single_bytes_cost_an_eighth_more() {
    let mut rng = Rng::with_seed(2);
    let mut checked = Checked::default();
    (0..4 * BLOCK_BYTES).for_each(|index| checked.append(&mut rng, index as u8 & 1, 1));
    assert!(checked.log.memory_bytes() < 4 * BLOCK_BYTES / 8 * 9 + KIB);
    let end = checked.log.end();
    assert_eq!(checked.read_ranges(0), [(0, end)]);
    assert!(checked.log.fills_response(end - 4096));
    assert!(!checked.log.fills_response(end - 4095));
}

#[test]
fn one_stream_fills_a_response_at_512_kib() {
    let mut log = Log::default();
    log.append(Stream::Stderr, &vec![1; 512 * KIB]);
    assert!(log.fills_response(0));
    assert!(!log.fills_response(1));
}

#[test]
fn shedding_takes_from_the_middle() {
    let mut checked = Checked::default();
    checked.append_randomly(&mut Rng::with_seed(3), 10 * BLOCK_BYTES);
    (0..6).for_each(|_| checked.log.shed());
    let block = BLOCK_BYTES as u64;
    assert_eq!(checked.read_ranges(0), [(0, 2 * block), (8 * block, 10 * block)]);
}

#[test]
fn what_is_left_after_shedding_at_any_time_is_still_right() {
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let mut checked = Checked::default();
        for round in 1..10 {
            (0..rng.usize(..4)).for_each(|_| checked.log.shed());
            checked.append_randomly(&mut rng, round * 70_001);
        }
        assert_eq!(checked.read_ranges(0).last().unwrap().1, checked.log.end(), "seed {seed}");
        (0..20).for_each(|_| checked.log.shed());
        assert_eq!(checked.log.memory_bytes(), 0, "seed {seed}");
    }
}
