//! Turns a StartProcess into a running child. This touches file systems, so it runs on a worker.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::fchown;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicI32;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};

use super::account::{self, Account};
use super::spawn::{Plan, Step, spawn};
use crate::failure::{Outcome, cause, check_id, excerpt};
use crate::memory::{MIB, Reservation};
use crate::protocol::{Failure, StartProcess};

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const MAX_STDIN_BYTES: usize = MIB;

pub type Environment = BTreeMap<String, String>;

/// What all processes of a sandbox start from.
#[derive(Clone)]
pub struct Defaults {
    pub workspace: Arc<Path>,
    pub environment: Arc<Environment>,
    pub null_device: Arc<File>,
}

pub struct Launch {
    pub request: StartProcess,
    pub reservation: Reservation,
    pub defaults: Defaults,
    /// The caller keeps it open until the launch has completed.
    pub cgroup: Option<RawFd>,
    pub pid: Arc<AtomicI32>,
}

/// The agent's ends of a child's pipes, all non-blocking.
pub struct Streams {
    pub stdin: Option<Input>,
    pub stdout: File,
    pub stderr: File,
}

pub struct Input {
    pub pipe: File,
    pub data: io::Cursor<Vec<u8>>,
    _reservation: Reservation,
}

pub fn check_request(request: &StartProcess) -> Outcome<()> {
    check_id("process_id", &request.process_id)?;
    if request.argv.is_empty() {
        return Err(Failure::invalid("the command is empty"));
    }
    if request.stdin.len() > MAX_STDIN_BYTES {
        return Err(Failure::invalid(format!("stdin is over {} MiB", MAX_STDIN_BYTES / MIB)));
    }
    check_environment(&request.env)
}

pub fn check_environment(environment: &Environment) -> Outcome<()> {
    for (name, value) in environment {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(Failure::invalid(format!(
                "cannot set the variable {}: it needs a name without '=', and no NUL byte",
                excerpt(name)
            )));
        }
    }
    Ok(())
}

impl Launch {
    pub fn run(self) -> Outcome<Streams> {
        let user = &self.request.user;
        let account = (!user.is_empty()).then(|| account::look_up(user)).transpose()?;
        let account = account.as_ref();
        let (stdout, child_stdout) = pipe(Flow::FromChild, account)?;
        let (stderr, mut child_stderr) = pipe(Flow::FromChild, account)?;
        // Some programs read any pipe on standard input in place of their arguments.
        let has_input = !self.request.stdin.is_empty();
        let stdin = has_input.then(|| pipe(Flow::ToChild, account)).transpose()?;
        let child_stdin = stdin.as_ref().map_or(&*self.defaults.null_device, |(_, end)| end);

        let stdio = [child_stdin, &child_stdout, &child_stderr].map(File::as_raw_fd);
        if let Some(errno) = self.create_child(account, stdio)? {
            // The pipe is empty and the line is short, so this neither blocks nor fails.
            let _ = child_stderr.write_all(excuse(&self.request.argv[0], errno).as_bytes());
        }
        let data = io::Cursor::new(self.request.stdin);
        let stdin = stdin.map(|(pipe, _)| Input { pipe, data, _reservation: self.reservation });
        Ok(Streams { stdin, stdout, stderr })
    }

    /// Gives the reason if there is a child, but it could not run the program.
    fn create_child(&self, account: Option<&Account>, stdio: [RawFd; 3]) -> Outcome<Option<Errno>> {
        let request = &self.request;
        let environment = self.environment(account);
        let directory = match request.cwd.as_str() {
            "" => self.defaults.workspace.to_path_buf(),
            cwd => self.defaults.workspace.join(cwd),
        };
        let variables = environment.iter().map(|(name, value)| [name, "=", value].concat());
        let plan = Plan {
            argv: &c_strings("the command", request.argv.iter().cloned())?,
            environment: &c_strings("the environment", variables)?,
            programs: &c_strings("PATH", candidates(&request.argv[0], environment["PATH"]))?,
            directory: &c_string("cwd", directory.clone().into_os_string().into_vec())?,
            account,
            stdio,
            cgroup: self.cgroup,
        };
        let Err((step, errno)) = spawn(&plan, &self.pid) else { return Ok(None) };
        let action = match step {
            Step::Execute => return Ok(Some(errno)),
            Step::Create if errno == Errno::EAGAIN => {
                return Err(Failure::exhausted("cannot start a process: the guest has too many"));
            }
            Step::Create | Step::Detach => "start a process".to_owned(),
            Step::BecomeUser => format!("run as {}", excerpt(&request.user)),
            Step::EnterDirectory => {
                format!("enter the working directory {}", excerpt(&directory.to_string_lossy()))
            }
        };
        Err(Failure::from_os(action, errno))
    }

    fn environment<'a>(&'a self, account: Option<&'a Account>) -> BTreeMap<&'a str, &'a str> {
        let (user, home) =
            account.map_or(("root", "/root"), |account| (&account.name, &account.home));
        let basics = [("PATH", DEFAULT_PATH), ("HOME", home), ("USER", user), ("LANG", "C.UTF-8")];
        let given = self.defaults.environment.iter().chain(&self.request.env);
        let mut environment = BTreeMap::new();
        environment.extend(basics);
        environment.extend(given.map(|(name, value)| (name.as_str(), value.as_str())));
        environment
    }
}

enum Flow {
    ToChild,
    FromChild,
}

/// Gives the agent's end and then the child's.
fn pipe(flow: Flow, account: Option<&Account>) -> Outcome<(File, File)> {
    let create = || -> io::Result<(File, File)> {
        let (reader, writer) = nix::unistd::pipe2(OFlag::O_CLOEXEC)?;
        let (ours, theirs) = match flow {
            Flow::ToChild => (writer, reader),
            Flow::FromChild => (reader, writer),
        };
        fcntl(&ours, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        if let Some(account) = account {
            // Only a pipe's owner can open it again as /dev/stdout. An agent that may not give it
            // away cannot become that user either, which makes for the clearer error.
            let _ = fchown(&theirs, Some(account.uid), Some(account.gid));
        }
        Ok((ours.into(), theirs.into()))
    };
    create().map_err(|error| Failure::from_os("create a pipe", error))
}

fn candidates(program: &str, path: &str) -> Vec<String> {
    if program.is_empty() || program.contains('/') || program.len() > libc::PATH_MAX as usize {
        return vec![program.to_owned()];
    }
    let folders = path.split(':').map(|folder| if folder.is_empty() { "." } else { folder });
    folders.map(|folder| [folder, "/", program].concat()).collect()
}

fn excuse(program: &str, errno: Errno) -> String {
    let reason = match errno {
        Errno::ENOENT if !program.contains('/') => "command not found".to_owned(),
        _ => cause(&errno.into()),
    };
    format!("ramet: cannot run {}: {reason}\n", excerpt(program))
}

fn c_string(what: &str, text: impl Into<Vec<u8>>) -> Outcome<CString> {
    CString::new(text).map_err(|_| Failure::invalid(format!("{what} contains a NUL byte")))
}

fn c_strings(what: &str, texts: impl IntoIterator<Item = String>) -> Outcome<Vec<CString>> {
    texts.into_iter().map(|text| c_string(what, text)).collect()
}
