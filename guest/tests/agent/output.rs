use crate::client::*;
use crate::protocol::failure::Code;
use crate::protocol::output_chunk::Stream;
use crate::protocol::request::Kind;
use crate::protocol::{Output, OutputChunk, ReadOutput, response};

fn chunk(stream: Stream, offset: u64, text: &str) -> OutputChunk {
    OutputChunk { stream: stream.into(), offset, data: text.into() }
}

#[test]
fn output_is_followed_by_offset_across_both_streams() {
    let (agent, mut client) = Agent::start();
    let script = format!("printf one; {}; printf two >&2; {}", gate("second"), gate("end"));
    let id = client.start(shell(&script)).unwrap();
    assert_eq!(client.output(poll(&id, 0, false)).unwrap().next_offset, 3);
    agent.open_gate("second");
    let two = chunk(Stream::Stderr, 3, "two");
    let expected = Output { chunks: vec![two.clone()], next_offset: 6, exit: None };
    assert_eq!(client.output(poll(&id, 3, false)), Ok(expected));
    agent.open_gate("end");
    let output = client.output(poll(&id, 1, true)).unwrap();
    assert_eq!(output.chunks, [chunk(Stream::Stdout, 1, "ne"), two]);
    assert!(output.exit.is_some());
}

#[test]
fn a_wait_that_runs_out_gives_what_there_is() {
    let (_agent, mut client) = Agent::start();
    let id = client.start(shell(&format!("printf one; {}", gate("never")))).unwrap();
    let first = client.output(poll(&id, 0, false));
    for wait_millis in [0, 20] {
        assert_eq!(client.output(ReadOutput { wait_millis, ..poll(&id, 0, true) }), first);
        let nothing = Output { next_offset: 3, ..Output::default() };
        assert_eq!(client.output(ReadOutput { wait_millis, ..poll(&id, 3, false) }), Ok(nothing));
    }
}

#[test]
fn until_exit_answers_early_with_a_full_response() {
    let (_agent, mut client) = Agent::start();
    let id = client.start(shell(&format!("head -c 524288 /dev/zero; {}", gate("never")))).unwrap();
    let output = client.output(poll(&id, 0, true)).unwrap();
    assert_eq!((output.next_offset, output.exit), (524_288, None));
}

#[test]
fn a_read_may_follow_its_start_without_waiting_for_the_answer() {
    let (_agent, mut client) = Agent::start();
    let request = command(&["printf", "hi"]);
    let start = client.send(Kind::StartProcess(request.clone()));
    let read = client.send(Kind::ReadOutput(poll(&request.process_id, 0, true)));
    client.reply_to(start).unwrap();
    let Ok(response::Kind::Output(output)) = client.reply_to(read) else { panic!("no output") };
    assert_eq!(output.chunks, [chunk(Stream::Stdout, 0, "hi")]);
}

#[test]
fn an_unknown_process_or_offset_is_refused() {
    let (_agent, mut client) = Agent::start();
    assert_refused(client.output(poll("nobody", 0, true)), Code::ProcessNotFound, "nobody");
    let id = client.start(command(&["true"])).unwrap();
    assert_refused(client.output(poll(&id, u64::MAX, true)), Code::Invalid, "past the 0 bytes");
}

#[test]
fn a_flood_keeps_its_head_and_tail() {
    let (_agent, mut client) = Agent::start();
    let request = shell("printf first; head -c 40000000 /dev/zero; printf last");
    client.run(request.clone());
    let ended = client.wait(&request.process_id);
    assert_eq!((ended.log_end, ended.stdout.len()), (40_000_009, 16 * MIB));
    assert!(ended.stdout.starts_with("first") && ended.stdout.ends_with("last"));
}

#[test]
fn a_child_that_floods_for_ever_does_not_delay_the_exit() {
    let (_agent, mut client) = Agent::start();
    let ended = client.run(shell("yes & printf done >&2"));
    assert_eq!((&*ended.stderr, ended.exit.exit_code), ("done", 0));
}

#[test]
fn an_evicted_log_reads_as_dropped_and_its_process_never_reruns() {
    let (_agent, mut client) = Agent::start();
    let flood = || shell("head -c 12000000 /dev/zero; exit 5");
    let oldest = flood();
    let first = client.run(oldest.clone());
    client.run(flood());
    client.run(flood());
    let again = client.run(oldest);
    assert_eq!((again.stdout.len(), again.log_end, again.exit), (0, 12_000_000, first.exit));
}
