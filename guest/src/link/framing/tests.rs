use fastrand::Rng;

use super::*;

const SESSION_START: [u8; 4096] = [0; 4096];

fn decode(decoder: &mut Decoder, mut input: &[u8]) -> Vec<Frame> {
    std::iter::from_fn(|| decoder.next(&mut input)).collect()
}

/// Mostly the bytes that mean something to the framing.
fn awkward_bytes(rng: &mut Rng, count: usize) -> Vec<u8> {
    (0..count).map(|_| [0, 1, 0x0F, MORE, LAST, SEAL, rng.u8(..)][rng.usize(..7)]).collect()
}

fn assert_new_session_works(decoder: &mut Decoder, case: &str) {
    let input = [&SESSION_START, encode(b"hello").as_slice()].concat();
    assert_eq!(decode(decoder, &input), [Frame::Whole(b"hello".into())], "{case}");
}

#[test]
fn writes_the_documented_bytes() {
    assert_eq!(encode(b"hi"), [0xF2, 0, 2, b'h', b'i', 0xFE]);
    let two = [&[0xF1, 0x0F, 0xFC][..], &[7; 4092], &[0xFE, 0xF2, 0, 1, 7, 0xFE]].concat();
    assert_eq!(encode(&[7; 4093]), two);
}

#[test]
fn messages_survive_any_slicing() {
    for seed in 0..50 {
        let mut rng = Rng::with_seed(seed);
        let lengths = [1, 4091, 4092, 4093, 8184, rng.usize(1..30_000)];
        let messages = lengths.map(|length| awkward_bytes(&mut rng, length));
        let stream: Vec<u8> = messages.iter().flat_map(|message| encode(message)).collect();
        let mut decoder = Decoder::default();
        let slices = stream.chunks(1 + seed as usize * rng.usize(..200));
        let frames: Vec<_> = slices.flat_map(|slice| decode(&mut decoder, slice)).collect();
        assert_eq!(frames, messages.map(Frame::Whole), "seed {seed}");
    }
}

#[test]
fn a_cut_at_any_position_yields_nothing_and_spares_the_next_session() {
    let stream = encode(&awkward_bytes(&mut Rng::with_seed(1), 2 * MAX_FRAGMENT_BYTES + 300));
    for cut in 0..stream.len() {
        let mut decoder = Decoder::default();
        assert_eq!(decode(&mut decoder, &stream[..cut]), [], "cut {cut}");
        assert_new_session_works(&mut decoder, &format!("cut {cut}"));
    }
}

#[test]
fn a_session_start_that_is_itself_cut_does_no_harm() {
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let stream = encode(&awkward_bytes(&mut rng, 5000));
        let input = [&stream[..rng.usize(..stream.len())], &SESSION_START[..rng.usize(..4096)]];
        let mut decoder = Decoder::default();
        assert_eq!(decode(&mut decoder, &input.concat()), [], "seed {seed}");
        assert_new_session_works(&mut decoder, &format!("seed {seed}"));
    }
}

#[test]
fn a_new_session_recovers_from_any_garbage() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let length = rng.usize(..300);
        let mut decoder = Decoder::default();
        decode(&mut decoder, &awkward_bytes(&mut rng, length));
        assert_new_session_works(&mut decoder, &format!("seed {seed}"));
    }
}

#[test]
fn the_rest_of_a_damaged_message_is_not_taken_for_a_whole_one() {
    let mut stream = encode(&[7; MAX_FRAGMENT_BYTES + 300]);
    stream[3 + MAX_FRAGMENT_BYTES] = 0x55;
    assert_eq!(decode(&mut Decoder::default(), &stream), []);
}

#[test]
fn a_message_over_the_limit_is_flagged_and_not_held() {
    let lengths = [MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES + 1, 3 * MAX_MESSAGE_BYTES, 1];
    let stream = lengths.map(|length| encode(&vec![7; length])).concat();
    let frames = decode(&mut Decoder::default(), &stream);
    let [Frame::Whole(_), Frame::Oversized(_), Frame::Oversized(start), Frame::Whole(_)] =
        &frames[..]
    else {
        panic!("the {} frames are of the wrong kinds", frames.len());
    };
    assert!(start.len() <= MAX_MESSAGE_BYTES);
}
