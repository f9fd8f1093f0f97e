//! The table of processes: starts each once, logs its output, times it out and reaps it.

pub mod account;
mod cgroups;
mod control;
mod finished;
mod inputs;
mod launch;
mod listing;
mod log;
mod pipes;
mod polls;
mod pressure;
mod running;
mod spawn;
mod terminal;
mod wiring;

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use nix::sys::epoll::EpollFlags;
use nix::sys::signal::Signal;
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;
use prost::Message;

use crate::agent::Completion;
use crate::console;
use crate::failure::{Outcome, excerpt};
use crate::link::{Link, Ticket};
use crate::memory::Budget;
use crate::poller::{Poller, Source};
use crate::protocol::failure::Code;
use crate::protocol::{Failure, Profile, StartProcess};
use crate::recent::Recent;
use crate::workers::Workers;
use cgroups::Cgroup;
pub use cgroups::Cgroups;
use control::Control;
use finished::Finished;
use inputs::Inputs;
pub use launch::check_environment;
use launch::{Defaults, Environment, Launch, Streams};
use pipes::Pipes;
use polls::Poll;
use running::{Role, Running};
pub use wiring::Wiring;

const MAX_RUNNING: usize = 1024;
/// Keeps a storm of dying orphans from starving the link.
const REAPS_PER_TURN: usize = 256;

pub struct Launched {
    process_id: String,
    outcome: Outcome<Streams>,
}

pub struct Processes {
    defaults: Defaults,
    cgroups: Option<Cgroups>,
    child_signals: SignalFd,
    pipes: Pipes,
    inputs: Inputs,
    running: BTreeMap<Rc<str>, Running>,
    finished: Finished,
    polls: Vec<Poll>,
    controls: Vec<Control>,
    /// The digest of each control that has had its effect.
    applied: Recent<u64>,
    idle_waiters: Vec<Ticket>,
    sweep_due: bool,
    /// The most that logs have taken since the allocator last gave memory back.
    peak_log_bytes: usize,
}

impl Processes {
    pub fn new(
        workspace: Arc<Path>,
        cgroups: Option<Cgroups>,
        poller: Rc<Poller>,
    ) -> io::Result<Self> {
        let flags = SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK;
        let child_signals = SignalFd::with_flags(&Signal::SIGCHLD.into(), flags)?;
        poller.watch(&child_signals, Source::Children, EpollFlags::EPOLLIN)?;
        let null_device = Arc::new(File::open("/dev/null")?);
        Ok(Self {
            defaults: Defaults {
                workspace,
                profile: Arc::default(),
                environment: Arc::default(),
                null_device,
            },
            cgroups,
            child_signals,
            inputs: Inputs::new(Rc::clone(&poller)),
            pipes: Pipes::new(poller),
            running: BTreeMap::new(),
            finished: Finished::default(),
            polls: Vec::new(),
            controls: Vec::new(),
            applied: Recent::default(),
            idle_waiters: Vec::new(),
            sweep_due: false,
            peak_log_bytes: 0,
        })
    }

    pub fn adopt_profile(&mut self, workspace: Arc<Path>, profile: Profile) {
        (self.defaults.workspace, self.defaults.profile) = (workspace, Arc::new(profile));
    }

    pub fn default_user(&self) -> &str {
        &self.defaults.profile.user
    }

    pub fn replace_environment(&mut self, environment: Environment) {
        self.defaults.environment = Arc::new(environment);
    }

    pub fn forget_requests(&mut self) {
        self.polls.clear();
        self.controls.clear();
        self.idle_waiters.clear();
        let waiters = self.running.values_mut().filter_map(|it| it.launch_waiters.as_mut());
        waiters.for_each(Vec::clear);
    }

    pub fn knows(&self, process_id: &str) -> bool {
        self.running.contains_key(process_id) || self.finished.get(process_id).is_some()
    }

    pub fn start(
        &mut self,
        ticket: Ticket,
        request: StartProcess,
        wiring: Wiring,
        budget: &Budget,
        link: &mut Link,
        workers: &mut Workers<Completion>,
    ) -> Outcome<()> {
        launch::check_request(&request)?;
        let (process_id, digest) = (request.process_id.clone(), digest(&request, &wiring));
        if self.attach(ticket, &process_id, digest, link)? {
            return Ok(());
        }
        if self.running.len() >= MAX_RUNNING {
            return Err(Failure::exhausted(format!("{MAX_RUNNING} commands are already running")));
        }
        workers.check_room()?;
        let reservation = budget.reserve(request.encoded_len())?;
        let cgroup = self.cgroups.as_mut().map(Cgroups::take).transpose();
        let cgroup = cgroup.map_err(|error| Failure::from_os("create a cgroup", error))?;
        let role = match wiring {
            Wiring::Batch | Wiring::Open => Role::Command,
            Wiring::Service => Role::Service,
            Wiring::Terminal(_) => Role::Terminal,
            Wiring::FileTask(_) => Role::FileTask,
        };
        let process = Running::new(ticket, digest, &request, role, cgroup);
        let launch = Launch {
            request,
            wiring,
            reservation,
            defaults: self.defaults.clone(),
            cgroup: process.cgroup.as_ref().map(Cgroup::descriptor),
            pid: Arc::clone(&process.pid),
        };
        self.running.insert(process_id.as_str().into(), process);
        let complete = |outcome| Completion::Launched(Launched { process_id, outcome });
        workers.submit(|| launch.run(), complete);
        Ok(())
    }

    /// Takes care of a repeated request, and says whether this was one.
    fn attach(&mut self, ticket: Ticket, id: &str, digest: u64, link: &mut Link) -> Outcome<bool> {
        let (first_digest, waiters) = match (self.running.get_mut(id), self.finished.get(id)) {
            (Some(process), _) => (process.digest, process.launch_waiters.as_mut()),
            (None, Some(record)) => (record.digest, None),
            (None, None) => return Ok(false),
        };
        if digest != first_digest {
            let message = format!("process {} was started with other arguments", excerpt(id));
            return Err(Failure::conflict(message));
        }
        match waiters {
            Some(waiters) => waiters.push(ticket),
            None => link.acknowledge(ticket, Ok(())),
        }
        Ok(true)
    }

    pub fn note_launched(&mut self, launched: Launched, link: &mut Link) {
        let Some((id, mut process)) = self.running.remove_entry(&*launched.process_id) else {
            return;
        };
        for ticket in process.launch_waiters.take().unwrap_or_default() {
            link.acknowledge(ticket, launched.outcome.as_ref().map(drop).map_err(Failure::clone));
        }
        // Nothing ran, so the id stays free for another try.
        let Ok(streams) = launched.outcome else { return self.retire(process.cgroup) };
        let fed = streams.input.map_or(Ok(()), |input| self.inputs.adopt(&id, input));
        if let Err(error) = self.pipes.adopt(&id, streams.outputs).and(fed) {
            console::report(format_args!("killing {id}: cannot watch its pipes: {error}"));
            process.kill_tree();
        } else if process.timed_out {
            process.kill_tree();
        }
        self.running.insert(Rc::clone(&id), process);
        self.finish_if_ended(id);
    }

    pub fn serve_pipe(&mut self, descriptor: RawFd) {
        let Some((process_id, stream, data)) = self.pipes.serve(descriptor) else { return };
        if let Some(process) = self.running.get_mut(&process_id) {
            process.log.append(stream, data);
        }
    }

    pub fn serve_input(&mut self, descriptor: RawFd) {
        self.inputs.serve(descriptor);
    }

    /// Reaps orphans too.
    pub fn reap(&mut self) {
        self.sweep_due = true;
        let _ = self.child_signals.read_signal();
        for _ in 0..REAPS_PER_TURN {
            let Some((pid, status)) = reap_one() else { return };
            let owner = self.running.iter_mut().find(|(_, it)| it.live_pid() == Some(pid));
            if let Some((process_id, process)) = owner {
                (process.status, process.deadline) = (Some(status), None);
                let process_id = Rc::clone(process_id);
                self.finish_if_ended(process_id);
            }
        }
        // Signals merge, so none is left to announce the remaining zombies.
        let _ = nix::sys::signal::raise(Signal::SIGCHLD);
    }

    pub fn enforce_timeouts(&mut self, now: Instant) {
        for process in self.running.values_mut() {
            if process.deadline.take_if(|deadline| *deadline <= now).is_some() {
                process.timed_out = true;
                process.kill_tree();
            }
        }
    }

    /// A poll cannot be answered while the link is full, however late it is.
    pub fn deadline(&self, link: &Link) -> Option<Instant> {
        let polls = self.polls.iter().filter(|_| link.has_room()).map(|poll| poll.deadline);
        let controls = self.controls.iter().map(|control| control.deadline);
        let timeouts = self.running.values().filter_map(|process| process.deadline);
        timeouts.chain(polls).chain(controls).min()
    }

    pub fn tidy(&mut self) {
        if std::mem::take(&mut self.sweep_due) {
            self.cgroups.iter_mut().for_each(Cgroups::sweep);
        }
        self.fit_logs_in_memory();
    }

    fn finish_if_ended(&mut self, process_id: Rc<str>) {
        let Some(exit) = self.running.get(&process_id).and_then(Running::exit) else { return };
        let Some(mut process) = self.running.remove(&process_id) else { return };
        self.pipes.collect_rest(&process_id, &mut process.log);
        match process.role {
            Role::Terminal => self.inputs.discard(&process_id),
            Role::Command | Role::Service | Role::FileTask => self.inputs.end(&process_id),
        }
        self.finished.insert(process_id, process.digest, exit, process.log);
        self.retire(process.cgroup);
    }

    fn retire(&mut self, cgroup: Option<Cgroup>) {
        if let (Some(cgroups), Some(cgroup)) = (&mut self.cgroups, cgroup) {
            cgroups.retire(cgroup);
            self.sweep_due = true;
        }
    }
}

fn not_found(process_id: &str) -> Failure {
    Failure::new(Code::ProcessNotFound, format!("there is no process {}", excerpt(process_id)))
}

/// It has to catch mistakes only, and never leaves this process.
fn digest(request: &StartProcess, wiring: &Wiring) -> u64 {
    let StartProcess { process_id: _, argv, cwd, env, user, stdin, timeout_millis } = request;
    let mut hasher = DefaultHasher::new();
    (argv, cwd, env, user, stdin, timeout_millis, std::mem::discriminant(wiring)).hash(&mut hasher);
    hasher.finish()
}

/// nix's `waitpid` would lose a child that a real-time signal killed.
fn reap_one() -> Option<(Pid, ExitStatus)> {
    let mut status = 0;
    // SAFETY: the kernel writes one int, to `status`.
    let pid = unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) };
    (pid > 0).then(|| (Pid::from_raw(pid), ExitStatus::from_raw(status)))
}
