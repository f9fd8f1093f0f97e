//! What a process's three standard streams are connected to.

use std::fs::File;
use std::io;
use std::os::unix::fs::fchown;
use std::sync::Arc;

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use super::account::Account;
use super::terminal;
use crate::failure::Outcome;
use crate::protocol::output_chunk::Stream;
use crate::protocol::{Failure, TerminalSize};

pub enum Wiring {
    /// Pipes, with an input that ends after the request's own.
    Batch,
    /// The same, for a process that does not keep its sandbox awake.
    Service,
    /// Pipes, with an input that stays open.
    Open,
    Terminal(TerminalSize),
    /// Only standard error is logged. A stream's socket is standard input.
    FileTask(Option<Arc<File>>),
}

/// The agent's ends, none of which blocks.
pub struct Ends {
    pub input: Option<File>,
    pub outputs: Vec<(Stream, File)>,
}

impl Wiring {
    /// Gives the agent's ends, and then the child's descriptors 0, 1 and 2.
    pub(super) fn connect(
        &self,
        has_input: bool,
        null_device: &Arc<File>,
        account: Option<&Account>,
    ) -> Outcome<(Ends, [Arc<File>; 3])> {
        let null = || Arc::clone(null_device);
        // Some programs read any pipe on standard input in place of their arguments.
        let has_input_pipe = match self {
            Self::Batch | Self::Service => has_input,
            Self::Open => true,
            Self::Terminal(size) => return connect_terminal(*size, account),
            Self::FileTask(socket) => {
                let (stderr, theirs) = pipe(Flow::FromChild, account)?;
                let ends = Ends { input: None, outputs: vec![(Stream::Stderr, stderr)] };
                return Ok((ends, [socket.clone().unwrap_or_else(null), null(), theirs]));
            }
        };
        let (stdout, child_stdout) = pipe(Flow::FromChild, account)?;
        let (stderr, child_stderr) = pipe(Flow::FromChild, account)?;
        let (input, child_stdin) =
            has_input_pipe.then(|| pipe(Flow::ToChild, account)).transpose()?.unzip();
        let outputs = vec![(Stream::Stdout, stdout), (Stream::Stderr, stderr)];
        Ok((
            Ends { input, outputs },
            [child_stdin.unwrap_or_else(null), child_stdout, child_stderr],
        ))
    }
}

fn connect_terminal(
    size: TerminalSize,
    account: Option<&Account>,
) -> Outcome<(Ends, [Arc<File>; 3])> {
    let fail = |error| Failure::from_os("open a terminal", error);
    let (ours, theirs) = terminal::open(terminal::check(size)?).map_err(fail)?;
    let theirs = give(theirs, account);
    let input = Some(ours.try_clone().map_err(fail)?);
    let ends = Ends { input, outputs: vec![(Stream::Stdout, ours)] };
    Ok((ends, [Arc::clone(&theirs), Arc::clone(&theirs), theirs]))
}

enum Flow {
    ToChild,
    FromChild,
}

/// Gives the agent's end and then the child's.
fn pipe(flow: Flow, account: Option<&Account>) -> Outcome<(File, Arc<File>)> {
    let create = || -> io::Result<_> {
        let (reader, writer) = nix::unistd::pipe2(OFlag::O_CLOEXEC)?;
        let (ours, theirs) = match flow {
            Flow::ToChild => (writer, reader),
            Flow::FromChild => (reader, writer),
        };
        fcntl(&ours, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok((ours.into(), give(theirs.into(), account)))
    };
    create().map_err(|error| Failure::from_os("create a pipe", error))
}

/// Only its owner can open it again as /dev/stdout. An agent that may not give it away cannot
/// become that user either, which makes for the clearer error.
fn give(end: File, account: Option<&Account>) -> Arc<File> {
    if let Some(account) = account {
        let _ = fchown(&end, Some(account.uid), Some(account.gid));
    }
    Arc::new(end)
}
