//! Connections to servers that the tests run on loopback.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::thread;

use nix::sys::socket::{AddressFamily, SockFlag, SockType, SockaddrIn, bind, getsockname, socket};

use crate::client::*;
use crate::protocol::failure::Code;
use crate::protocol::request::Kind;
use crate::protocol::*;

const PIECE_BYTES: usize = MIB / 4;

fn open(id: &str, port: u16) -> Kind {
    Kind::OpenStream(OpenStream { stream_id: id.into(), port: port.into() })
}

fn write(id: &str, offset: usize, data: &[u8], end: bool) -> Kind {
    let (offset, data) = (offset as u64, data.into());
    Kind::WriteStream(WriteStream { stream_id: id.into(), offset, data, end })
}

fn read(id: &str, offset: usize, wait_millis: u32) -> Kind {
    Kind::ReadStream(ReadStream {
        stream_id: id.into(),
        offset: offset as u64,
        wait_millis,
        piece: 0,
    })
}

fn close(id: &str) -> Kind {
    Kind::CloseStream(CloseStream { stream_id: id.into() })
}

fn data(reply: Reply<response::Kind>) -> StreamData {
    match reply.unwrap() {
        response::Kind::StreamData(data) => data,
        other => panic!("expected StreamData, got {other:?}"),
    }
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// Returns the server's end.
fn connect(client: &mut Client, id: &str) -> TcpStream {
    let (listener, port) = listen();
    client.done(open(id, port)).unwrap();
    listener.accept().unwrap().0
}

/// Writes until every buffer is full, and returns the request that waits, with the bytes offered.
fn write_until_stuck(client: &mut Client, id: &str) -> (u64, usize) {
    for offset in (0..64 * MIB).step_by(PIECE_BYTES) {
        let piece = client.send(write(id, offset, &[7; PIECE_BYTES], false));
        let marker = client.send(close("no such stream"));
        if client.receive().0 == marker {
            return (piece, offset + PIECE_BYTES);
        }
        client.reply_to(marker).unwrap();
    }
    panic!("a server that reads nothing took 64 MiB");
}

#[test]
fn megabytes_pass_in_both_directions_and_each_side_ends_by_itself() {
    let (_agent, mut client) = Agent::start();
    let mut server = connect(&mut client, "s");
    let echo = thread::spawn(move || {
        let mut all = Vec::new();
        server.read_to_end(&mut all).unwrap();
        server.write_all(&all).unwrap();
    });
    let sent: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(3 * MIB).collect();
    for (index, piece) in sent.chunks(PIECE_BYTES).enumerate() {
        client.done(write("s", index * PIECE_BYTES, piece, false)).unwrap();
    }
    client.done(write("s", sent.len(), b"", true)).unwrap();

    let mut received = Vec::new();
    loop {
        let piece = data(client.call(read("s", received.len(), FOR_EVER_MILLIS)));
        assert!(piece.data.len() <= PIECE_BYTES);
        received.extend(piece.data);
        if piece.end {
            break;
        }
    }
    assert!(received == sent);
    echo.join().unwrap();
}

#[test]
fn every_request_can_be_repeated_in_a_new_session() {
    let (agent, mut client) = Agent::start();
    let (listener, port) = listen();
    client.done(open("s", port)).unwrap();
    let mut server = listener.accept().unwrap().0;
    client.done(write("s", 0, b"abc", false)).unwrap();
    server.write_all(b"xyz").unwrap();
    assert_eq!(data(client.call(read("s", 0, FOR_EVER_MILLIS))).data, "xyz");

    let mut client = agent.dial();
    client.greet();
    client.done(open("s", port)).unwrap();
    for _ in 0..2 {
        client.done(write("s", 1, b"bcd", true)).unwrap();
        assert_eq!(data(client.call(read("s", 1, FOR_EVER_MILLIS))).data, "yz");
    }
    assert_refused(client.call(read("s", 0, 0)), Code::Invalid, "from offset 1 to 3");
    assert_refused(client.call(read("s", 4, 0)), Code::Invalid, "from offset 1 to 3");
    assert_refused(client.done(write("s", 5, b"f", false)), Code::Invalid, "past the 4 bytes");
    assert_refused(client.done(open("s", port ^ 1)), Code::Conflict, "another port");

    assert_eq!(std::io::read_to_string(server).unwrap(), "abcd");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_read_waits_for_data_its_limit_or_a_later_read() {
    let (_agent, mut client) = Agent::start();
    let mut server = connect(&mut client, "s");
    assert_eq!(data(client.call(read("s", 0, 20))), StreamData::default());

    let earlier = client.send(read("s", 0, FOR_EVER_MILLIS));
    let later = client.send(read("s", 0, FOR_EVER_MILLIS));
    assert_eq!(data(client.reply_to(earlier)), StreamData::default());
    server.write_all(b"news").unwrap();
    assert_eq!(data(client.reply_to(later)).data, "news");
}

#[test]
fn closing_ends_the_connection_in_order_and_fails_what_waits() {
    let (_agent, mut client) = Agent::start();
    let mut server = connect(&mut client, "answered");
    server.write_all(b"response").unwrap();
    assert_eq!(data(client.call(read("answered", 0, FOR_EVER_MILLIS))).data, "response");
    client.done(close("answered")).unwrap();
    assert_eq!(server.read(&mut [0]).unwrap(), 0);
    assert_refused(client.call(read("answered", 8, 0)), Code::StreamNotFound, "no stream");

    let _server = connect(&mut client, "silent");
    let waiting = client.send(read("silent", 0, FOR_EVER_MILLIS));
    client.send(close("silent"));
    assert_refused(client.reply_to(waiting), Code::StreamNotFound, "was closed");
}

#[test]
fn what_a_server_said_before_its_reset_is_read_and_the_reset_is_no_end() {
    let (_agent, mut client) = Agent::start();
    let mut server = connect(&mut client, "s");
    let (stuck, _) = write_until_stuck(&mut client, "s");
    server.write_all(b"413").unwrap();
    drop(server);

    assert_refused(client.reply_to(stuck), Code::StreamNotFound, "reset");
    assert_eq!(data(client.call(read("s", 0, FOR_EVER_MILLIS))).data, "413");
    for _ in 0..2 {
        assert_refused(client.call(read("s", 3, FOR_EVER_MILLIS)), Code::StreamNotFound, "reset");
    }
}

#[test]
fn a_server_that_does_not_read_holds_up_only_its_own_writes() {
    let (_agent, mut client) = Agent::start();
    let mut server = connect(&mut client, "s");
    let (stuck, offered_bytes) = write_until_stuck(&mut client, "s");
    let mut other = connect(&mut client, "other");
    other.write_all(b"free").unwrap();
    assert_eq!(data(client.call(read("other", 0, FOR_EVER_MILLIS))).data, "free");

    server.read_exact(&mut vec![0; offered_bytes]).unwrap();
    client.reply_to(stuck).unwrap();
}

#[test]
fn a_command_overtakes_the_data_of_flooded_streams() {
    let (_agent, mut client) = Agent::start();
    let process_id = client.start(shell("echo through")).unwrap();
    client.wait(&process_id);
    let ids: Vec<String> = (0..100).map(|number| number.to_string()).collect();
    let mut servers = Vec::new();
    for id in &ids {
        let mut server = connect(&mut client, id);
        server.set_nonblocking(true).unwrap();
        while server.write(&[7; PIECE_BYTES]).is_ok() {}
        servers.push(server);
    }

    for id in &ids {
        client.send(read(id, 0, FOR_EVER_MILLIS));
    }
    let output = client.send(Kind::ReadOutput(poll(&process_id, 0, true)));
    let order: Vec<u64> = (0..=ids.len()).map(|_| client.receive().0).collect();
    assert!(order[..ids.len() / 2].contains(&output), "{output} is late in {order:?}");
}

#[test]
fn a_server_on_the_ipv6_loopback_is_found_and_a_silent_port_is_named() {
    let (_agent, mut client) = Agent::start();
    // Bound and not listening, so that the port is no other program's.
    let held = socket(AddressFamily::Inet, SockType::Stream, SockFlag::SOCK_CLOEXEC, None).unwrap();
    bind(held.as_raw_fd(), &SockaddrIn::new(127, 0, 0, 1, 0)).unwrap();
    let port = getsockname::<SockaddrIn>(held.as_raw_fd()).unwrap().port();
    let listener = TcpListener::bind(("::1", port)).unwrap();
    client.done(open("six", port)).unwrap();
    assert!(listener.accept().unwrap().1.is_ipv6());

    drop(listener);
    let words = format!("nothing listens on port {port}");
    assert_refused(client.done(open("none", port)), Code::ConnectionRefused, &words);
}

#[test]
fn streams_and_their_pieces_are_bounded() {
    let (_agent, mut client) = Agent::start();
    let _servers: Vec<_> = (0..128).map(|id| connect(&mut client, &id.to_string())).collect();
    let (_listener, port) = listen();
    assert_refused(client.done(open("more", port)), Code::Exhausted, "128 streams");
    client.done(close("0")).unwrap();
    client.done(open("more", port)).unwrap();

    let too_much = write("more", 0, &[0; PIECE_BYTES + 1], false);
    assert_refused(client.done(too_much), Code::Invalid, "256 KiB");
    assert_refused(client.done(open("zero", 0)), Code::Invalid, "from 1 to 65535");
    assert_refused(client.done(open("", port)), Code::Invalid, "stream_id");
}
