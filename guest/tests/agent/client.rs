//! A host's side of the link, written from guest.proto and sharing no code with the agent.

use std::fmt::Debug;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use prost::Message;
use tempfile::TempDir;

use crate::protocol::failure::Code;
use crate::protocol::output_chunk::Stream;
use crate::protocol::request::Kind;
use crate::protocol::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_ramet-guest");
pub const MIB: usize = 1 << 20;
/// Longer than any test, so that a poll which should have been answered shows as a failure.
pub const FOR_EVER_MILLIS: u32 = 3_600_000;
const GIVE_UP: Duration = Duration::from_secs(120);

pub type Reply<T> = Result<T, Failure>;

pub struct Agent {
    process: Child,
    folder: TempDir,
}

impl Agent {
    pub fn start() -> (Self, Client) {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("workspace")).unwrap();
        // The shell leaves the agent an ignored signal and a stray descriptor, to be kept from children.
        let mut process = Command::new("sh")
            .args(["-c", r#"trap '' HUP; exec "$@" 9</dev/null"#, "sh", BINARY])
            .args(["--listen", "unix:link", "--workspace", "workspace"])
            .current_dir(&folder)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let agent = Self { process, folder };
        assert_eq!(line, "ramet-guest: listening on unix:link\n");
        let mut client = agent.dial();
        client.greet();
        (agent, client)
    }

    pub fn dial(&self) -> Client {
        let stream = UnixStream::connect(self.folder.path().join("link")).unwrap();
        stream.set_read_timeout(Some(GIVE_UP)).unwrap();
        stream.set_write_timeout(Some(GIVE_UP)).unwrap();
        Client { stream: BufReader::new(stream), last_id: 0 }
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join("workspace").join(name)
    }

    /// Lets a script go on that is held at [`gate`].
    pub fn open_gate(&self, name: &str) {
        fs::write(self.path(name), "").unwrap();
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// Shell text that waits for [`Agent::open_gate`], or for the end of the test.
pub fn gate(name: &str) -> String {
    format!(r#"while [ ! -e {name} ] && [ -d "$PWD" ]; do sleep 0.01; done"#)
}

pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + GIVE_UP;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_refused<T: Debug>(reply: Reply<T>, code: Code, words: &str) {
    let failure = reply.unwrap_err();
    assert!(failure.code() == code && failure.message.contains(words), "{failure:?}");
}

pub fn frame(message: &[u8]) -> Vec<u8> {
    let mut fragments = message.chunks(4092).peekable();
    let mut bytes = Vec::new();
    while let Some(fragment) = fragments.next() {
        bytes.push(if fragments.peek().is_some() { 0xF1 } else { 0xF2 });
        bytes.extend((fragment.len() as u16).to_be_bytes());
        bytes.extend(fragment);
        bytes.push(0xFE);
    }
    bytes
}

pub fn command(argv: &[&str]) -> StartProcess {
    StartProcess {
        process_id: fastrand::u128(..).to_string(),
        argv: argv.iter().map(|&word| word.into()).collect(),
        ..StartProcess::default()
    }
}

pub fn shell(script: &str) -> StartProcess {
    command(&["sh", "-c", script])
}

pub fn poll(process_id: &str, offset: u64, until_exit: bool) -> ReadOutput {
    ReadOutput { process_id: process_id.into(), offset, wait_millis: FOR_EVER_MILLIS, until_exit }
}

#[derive(Debug, Default)]
pub struct Ended {
    pub stdout: String,
    pub stderr: String,
    pub log_end: u64,
    pub exit: Exit,
}

pub struct Client {
    pub stream: BufReader<UnixStream>,
    last_id: u64,
}

impl Client {
    pub fn greet(&mut self) {
        let welcome = response::Kind::Welcome(Welcome { protocol_version: 1 });
        assert_eq!(self.greet_as(1), Ok(welcome));
    }

    pub fn greet_as(&mut self, protocol_version: u32) -> Reply<response::Kind> {
        let nonce = fastrand::u128(..).to_be_bytes();
        self.write(&[0; 4096]);
        let id = self.send(Kind::Hello(Hello { nonce: nonce.into(), protocol_version }));
        let mut window = 0_u128;
        while window.to_be_bytes() != nonce {
            window = (window << 8) | u128::from(self.take::<1>()[0]);
        }
        self.reply_to(id)
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.stream.get_mut().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, kind: Kind) -> u64 {
        self.last_id += 1;
        self.write(&frame(&Request { request_id: self.last_id, kind: Some(kind) }.encode_to_vec()));
        self.last_id
    }

    pub fn receive(&mut self) -> (u64, Reply<response::Kind>) {
        let mut message = Vec::new();
        loop {
            let [mark, high, low] = self.take();
            let length = u16::from_be_bytes([high, low]);
            assert!([0xF1, 0xF2].contains(&mark) && length <= 4092);
            (&mut self.stream).take(length.into()).read_to_end(&mut message).unwrap();
            assert_eq!(self.take(), [0xFE]);
            if mark == 0xF2 {
                break;
            }
        }
        let response = Response::decode(message.as_slice()).unwrap();
        match response.kind.unwrap() {
            response::Kind::Failure(failure) => (response.request_id, Err(failure)),
            kind => (response.request_id, Ok(kind)),
        }
    }

    /// Fails the test if the next response is to any other request.
    pub fn reply_to(&mut self, id: u64) -> Reply<response::Kind> {
        let (answered, reply) = self.receive();
        assert_eq!(answered, id);
        reply
    }

    pub fn call(&mut self, kind: Kind) -> Reply<response::Kind> {
        let id = self.send(kind);
        self.reply_to(id)
    }

    pub fn done(&mut self, kind: Kind) -> Reply<()> {
        self.call(kind).map(|kind| assert_eq!(kind, response::Kind::Done(Done {})))
    }

    pub fn start(&mut self, request: StartProcess) -> Reply<String> {
        let process_id = request.process_id.clone();
        self.done(Kind::StartProcess(request)).map(|()| process_id)
    }

    pub fn output(&mut self, request: ReadOutput) -> Reply<Output> {
        match self.call(Kind::ReadOutput(request))? {
            response::Kind::Output(output) => Ok(output),
            other => panic!("expected Output, got {other:?}"),
        }
    }

    pub fn wait(&mut self, process_id: &str) -> Ended {
        let mut ended = Ended::default();
        loop {
            let output = self.output(poll(process_id, ended.log_end, true)).unwrap();
            for chunk in output.chunks {
                let is_stdout = chunk.stream() == Stream::Stdout;
                let text = if is_stdout { &mut ended.stdout } else { &mut ended.stderr };
                text.push_str(&String::from_utf8(chunk.data).unwrap());
            }
            ended.log_end = output.next_offset;
            if let Some(exit) = output.exit {
                return Ended { exit, ..ended };
            }
        }
    }

    pub fn run(&mut self, request: StartProcess) -> Ended {
        let process_id = self.start(request).unwrap();
        self.wait(&process_id)
    }

    fn take<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.stream.read_exact(&mut bytes).unwrap();
        bytes
    }
}
