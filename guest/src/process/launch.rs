//! Turns a StartProcess into a running child. This touches file systems, so it runs on a worker.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicI32;

use nix::errno::Errno;

use super::account::{self, Account};
use super::inputs::Input;
use super::spawn::{Plan, Step, spawn};
use super::wiring::Wiring;
use crate::failure::{Outcome, cause, check_id, excerpt};
use crate::memory::{MIB, Reservation};
use crate::protocol::output_chunk::Stream;
use crate::protocol::{Failure, Profile, StartProcess};

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const MAX_STDIN_BYTES: usize = MIB;

pub type Environment = BTreeMap<String, String>;

/// What all processes of a sandbox start from.
#[derive(Clone)]
pub struct Defaults {
    pub workspace: Arc<Path>,
    pub profile: Arc<Profile>,
    pub environment: Arc<Environment>,
    pub null_device: Arc<File>,
}

pub struct Launch {
    pub request: StartProcess,
    pub wiring: Wiring,
    pub reservation: Reservation,
    pub defaults: Defaults,
    /// The caller keeps it open until the launch has completed.
    pub cgroup: Option<RawFd>,
    pub pid: Arc<AtomicI32>,
}

pub struct Streams {
    pub input: Option<Input>,
    pub outputs: Vec<(Stream, File)>,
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
        let user = self.user();
        let account = (!user.is_empty()).then(|| account::look_up(user)).transpose()?;
        let account = account.as_ref();
        let has_input = !self.request.stdin.is_empty();
        let (ours, theirs) = self.wiring.connect(has_input, &self.defaults.null_device, account)?;
        if let Some(errno) =
            self.create_child(account, theirs.each_ref().map(|it| it.as_raw_fd()))?
        {
            // Nothing else was written and the line is short, so this neither blocks nor fails.
            let _ = (&*theirs[2]).write_all(excuse(&self.request.argv[0], errno).as_bytes());
        }
        let is_ending = matches!(self.wiring, Wiring::Batch | Wiring::Service);
        let input = ours
            .input
            .map(|file| Input::new(file, self.request.stdin, self.reservation, is_ending));
        Ok(Streams { input, outputs: ours.outputs })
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
            has_terminal: self.has_terminal(),
            cgroup: self.cgroup,
        };
        let Err((step, errno)) = spawn(&plan, &self.pid) else { return Ok(None) };
        let action = match step {
            Step::Execute => return Ok(Some(errno)),
            Step::Create if errno == Errno::EAGAIN => {
                return Err(Failure::exhausted("cannot start a process: the guest has too many"));
            }
            Step::Create | Step::Detach => "start a process".to_owned(),
            Step::BecomeUser => format!("run as {}", excerpt(self.user())),
            Step::EnterDirectory => {
                format!("enter the working directory {}", excerpt(&directory.to_string_lossy()))
            }
        };
        Err(Failure::from_os(action, errno))
    }

    /// Empty for root.
    fn user(&self) -> &str {
        let is_chosen = !self.request.user.is_empty() || matches!(self.wiring, Wiring::FileTask(_));
        if is_chosen { &self.request.user } else { &self.defaults.profile.user }
    }

    fn has_terminal(&self) -> bool {
        matches!(self.wiring, Wiring::Terminal(_))
    }

    fn environment<'a>(&'a self, account: Option<&'a Account>) -> BTreeMap<&'a str, &'a str> {
        let (user, home) =
            account.map_or(("root", "/root"), |account| (&account.name, &account.home));
        let basics = [("PATH", DEFAULT_PATH), ("HOME", home), ("USER", user), ("LANG", "C.UTF-8")];
        let Defaults { profile, environment: shared, .. } = &self.defaults;
        let given = profile.env.iter().chain(shared.iter()).chain(&self.request.env);
        let mut environment = BTreeMap::new();
        environment.extend(basics);
        environment.extend(self.has_terminal().then_some(("TERM", "xterm-256color")));
        environment.extend(given.map(|(name, value)| (name.as_str(), value.as_str())));
        environment
    }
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
