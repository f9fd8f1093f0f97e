use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, Read};
use std::process::Command;

use prost::Message;

use crate::client::*;
use crate::protocol::failure::Code;
use crate::protocol::request::Kind;
use crate::protocol::*;

fn framed(request_id: u64, kind: Option<Kind>) -> Vec<u8> {
    frame(&Request { request_id, kind }.encode_to_vec())
}

/// Asks for far more than the socket holds, and returns once the agent has begun to write it.
fn block_the_writer(agent: &Agent, client: &mut Client) {
    fs::write(agent.path("large"), vec![0xF2; MIB]).unwrap();
    for _ in 0..64 {
        client.send(Kind::ReadFile(ReadFile { path: "large".into(), ..ReadFile::default() }));
    }
    client.stream.fill_buf().unwrap();
}

#[test]
fn the_version_is_the_lower_of_both() {
    let (_agent, mut client) = Agent::start();
    assert_eq!(client.greet_as(7), Ok(response::Kind::Welcome(Welcome { protocol_version: 2 })));
    assert_eq!(client.greet_as(1), Ok(response::Kind::Welcome(Welcome { protocol_version: 1 })));
    assert_refused(client.greet_as(0), Code::Invalid, "protocol_version");
}

#[test]
fn requests_before_hello_are_ignored() {
    let (agent, _first) = Agent::start();
    let mut client = agent.dial();
    let early = command(&["true"]);
    client.send(Kind::StartProcess(early.clone()));
    client.greet();
    let reply = client.output(poll(&early.process_id, 0, true));
    assert_refused(reply, Code::ProcessNotFound, &early.process_id);
}

#[test]
fn a_request_cut_anywhere_never_runs() {
    let (_agent, mut client) = Agent::start();
    let start = StartProcess { stdin: vec![0xFE; 4100], ..command(&["true"]) };
    let bytes = framed(1, Some(Kind::StartProcess(start.clone())));
    for cut in (0..8).chain(4090..bytes.len()) {
        client.write(&bytes[..cut]);
        client.greet();
    }
    assert_refused(client.output(poll(&start.process_id, 0, true)), Code::ProcessNotFound, "");
    assert_eq!(client.run(start).exit.exit_code, 0);
}

#[test]
fn a_new_session_drops_long_polls_but_keeps_processes() {
    let (agent, mut client) = Agent::start();
    let process_id = client.start(shell(&format!("echo a; {}; echo b", gate("go")))).unwrap();
    client.send(Kind::ReadOutput(poll(&process_id, 0, true)));
    client.greet();
    agent.open_gate("go");
    assert_eq!(client.wait(&process_id).stdout, "a\nb\n");
}

#[test]
fn no_old_response_follows_the_nonce() {
    let (agent, mut client) = Agent::start();
    for _ in 0..10 {
        block_the_writer(&agent, &mut client);
        client.greet();
        assert_eq!(client.run(command(&["echo", "new"])).stdout, "new\n");
    }
}

#[test]
fn a_new_connection_replaces_a_silent_one_with_a_blocked_writer() {
    let (agent, mut old) = Agent::start();
    block_the_writer(&agent, &mut old);
    old.write(&[0xF1, 0x0F]);
    let mut new = agent.dial();
    new.greet();
    assert_eq!(new.run(command(&["echo", "new"])).stdout, "new\n");
    let mut rest = Vec::new();
    let end = old.stream.read_to_end(&mut rest).map_err(|error| error.kind());
    assert!(matches!(end, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{end:?}");
}

#[test]
fn a_host_that_vanishes_mid_response_does_no_harm() {
    let (agent, mut client) = Agent::start();
    block_the_writer(&agent, &mut client);
    drop(client);
    let mut client = agent.dial();
    client.greet();
    assert_eq!(client.run(command(&["true"])).exit.exit_code, 0);
}

#[test]
fn a_full_window_of_large_responses_all_arrive() {
    let (agent, mut client) = Agent::start();
    fs::write(agent.path("large"), vec![1; MIB]).unwrap();
    let process_id = client.start(shell("head -c 600000 /dev/zero")).unwrap();
    let kinds = [
        Kind::ReadFile(ReadFile { path: "large".into(), ..ReadFile::default() }),
        Kind::ReadOutput(poll(&process_id, 0, true)),
    ];
    let mut open: BTreeSet<_> = (0..256).map(|it| client.send(kinds[it % 2].clone())).collect();
    while !open.is_empty() {
        let (id, reply) = client.receive();
        assert!(open.remove(&id) && reply.unwrap().encoded_len() > MIB / 2);
    }
}

#[test]
fn too_many_requests_are_refused_until_a_new_session() {
    let (_agent, mut client) = Agent::start();
    let process_id = client.start(shell(&gate("never"))).unwrap();
    for _ in 0..1024 {
        client.send(Kind::ReadOutput(poll(&process_id, 0, true)));
    }
    assert_refused(client.start(command(&["true"])), Code::Exhausted, "1024 requests");
    client.greet();
    assert_eq!(client.run(command(&["true"])).exit.exit_code, 0);
}

#[test]
fn requests_that_cannot_be_understood_are_answered() {
    let (_agent, mut client) = Agent::start();
    // Request 7, with an empty message in field 100.
    client.write(&frame(&[0x08, 7, 0xA2, 0x06, 0]));
    assert_refused(client.reply_to(7), Code::Unsupported, "predates");
    // Request 8, with a StartProcess that is longer than the message.
    client.write(&frame(&[0x08, 8, 0x2A, 100, 1]));
    assert_refused(client.reply_to(8), Code::Invalid, "malformed");
    let huge = WriteFile { data: vec![0; 3 * MIB], ..WriteFile::default() };
    client.write(&framed(9, Some(Kind::WriteFile(huge))));
    assert_refused(client.reply_to(9), Code::Invalid, "over 2 MiB");
}

/// The requests are invalid too, so that even a broken guard would leave this machine alone.
#[test]
fn the_clock_and_the_identity_are_not_a_listeners_to_set() {
    let (_agent, mut client) = Agent::start();
    let identity = AssumeIdentity { unix_nanos: -1, ..AssumeIdentity::default() };
    for kind in [Kind::SetClock(SetClock { unix_nanos: -1 }), Kind::AssumeIdentity(identity)] {
        assert_refused(client.done(kind), Code::Unsupported, "--listen");
    }
}

#[test]
fn bad_arguments_name_their_cause() {
    for (arguments, cause) in [
        (&[][..], "usage:"),
        (&["--listen", "pipe:1", "--workspace", "."], "expected unix:PATH or vsock:PORT"),
        (&["--listen", "vsock:x", "--workspace", "."], "cannot listen on vsock:x"),
        (&["--listen", "unix:link", "--workspace", "absent"], "cannot find absent"),
    ] {
        let output = Command::new(BINARY).args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
