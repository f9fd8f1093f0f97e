//! The event loop, which routes requests, pipe events and finished jobs.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::epoll::EpollFlags;
use prost::Message;

use crate::failure::{Context, Outcome, contain};
use crate::files::{Reads, Uploads, Written, task};
use crate::identity::{Machine, trust};
use crate::link::{Endpoint, Incoming, Link, Ticket};
use crate::memory::Budget;
use crate::poller::{Poller, Source};
use crate::process::{Cgroups, Launched, Processes, Wiring, check_environment};
use crate::protocol::failure::Code;
use crate::protocol::{
    AssumeIdentity, Failure, FileData, Profile, SetEnvironment, StartFileTask, request, response,
};
use crate::streams::Streams;
use crate::workers::Workers;
use crate::{console, profile};

/// A workload can keep a socket locked, and so a reset waiting, for as long as it likes.
const RESET_PATIENCE: Duration = Duration::from_secs(10);

pub struct Setup {
    pub endpoint: Endpoint,
    pub workspace: PathBuf,
    /// Present only if the agent booted this machine, as are the cgroups.
    pub machine: Option<Machine>,
    pub cgroups: Option<Cgroups>,
}

/// What a worker hands back.
pub enum Completion {
    Launched(Launched),
    Written(Written),
    Read(Ticket, Outcome<FileData>),
    IdentityAssumed(Ticket, Outcome<()>),
    ConnectionsReset,
    /// The files that these variables may name are in place.
    EnvironmentReady(Ticket, Outcome<BTreeMap<String, String>>),
    Discarded,
}

pub struct Agent {
    poller: Rc<Poller>,
    link: Link,
    workers: Workers<Completion>,
    budget: Budget,
    workspace: Arc<Path>,
    processes: Processes,
    uploads: Uploads,
    reads: Reads,
    streams: Streams,
    machine: Option<Machine>,
    is_reset_due: bool,
}

impl Agent {
    pub fn new(setup: Setup) -> io::Result<Self> {
        let poller = Rc::new(Poller::new().context("create an epoll instance")?);
        let workers = Workers::new().context("start the worker threads")?;
        poller
            .watch(workers.bell(), Source::Workers, EpollFlags::EPOLLIN | EpollFlags::EPOLLET)
            .context("watch the worker threads")?;
        let workspace = Arc::from(setup.workspace);
        let profile = setup.machine.as_ref().and_then(|_| profile::load());
        let mut agent = Self {
            link: Link::new(setup.endpoint, Rc::clone(&poller)).context("watch the link")?,
            processes: Processes::new(Arc::clone(&workspace), setup.cgroups, Rc::clone(&poller))
                .context("prepare for processes")?,
            uploads: Uploads::new(Arc::clone(&workspace)),
            reads: Reads::new(Arc::clone(&workspace)),
            workspace,
            streams: Streams::new(Rc::clone(&poller), setup.machine.is_some()),
            budget: Budget::default(),
            machine: setup.machine,
            is_reset_due: false,
            workers,
            poller,
        };
        profile.into_iter().for_each(|profile| agent.adopt_profile(profile));
        Ok(agent)
    }

    pub fn run(mut self) -> ! {
        loop {
            // The panic hook has already told the console.
            let _ = contain(|| {
                self.turn();
                Ok(())
            });
        }
    }

    fn turn(&mut self) {
        for source in self.poller.wait(self.deadline()) {
            match source {
                Source::Link => self.link.note_activity(),
                Source::Listener => self.link.note_caller(),
                Source::Children => self.processes.reap(),
                Source::Pipe(descriptor) => self.processes.serve_pipe(descriptor),
                Source::Input(descriptor) => self.processes.serve_input(descriptor),
                Source::Stream(descriptor) => self.streams.note_event(descriptor, &mut self.link),
                Source::Workers => {}
            }
        }
        while let Some(completion) = self.workers.next_completion() {
            self.complete(completion);
        }
        for incoming in self.link.receive() {
            self.accept(incoming);
        }
        let now = Instant::now();
        self.processes.enforce_timeouts(now);
        self.streams.expire(now, &mut self.link);
        self.answer(now);
        // Nobody waits for these, so they come after the responses.
        if std::mem::take(&mut self.is_reset_due) {
            self.reset_connections();
        }
        self.processes.tidy();
        self.uploads.expire(now, &mut self.workers);
        self.workers.grow_if_stuck(now);
    }

    /// Large responses are made only while the link has room, and a flush can make more.
    fn answer(&mut self, now: Instant) {
        loop {
            self.processes.answer_polls(now, &mut self.link);
            self.reads.dispatch(&self.link, &mut self.workers);
            self.streams.answer_readers(now, &mut self.link);
            let room = |link: &Link| (link.has_room(), link.has_room_for_streams());
            let before = room(&self.link);
            self.link.flush();
            if room(&self.link) == before {
                return;
            }
        }
    }

    /// An idle agent has none.
    fn deadline(&self) -> Option<Instant> {
        let deadlines = [
            self.link.deadline(),
            self.processes.deadline(&self.link),
            self.streams.deadline(&self.link),
            self.uploads.deadline(),
            self.workers.deadline(),
        ];
        deadlines.into_iter().flatten().min()
    }

    fn complete(&mut self, completion: Completion) {
        let link = &mut self.link;
        match completion {
            Completion::Launched(launched) => self.processes.note_launched(launched, link),
            Completion::Written(written) => {
                self.uploads.note_written(written, link, &mut self.workers);
            }
            Completion::Read(ticket, data) => {
                self.reads.note_finished();
                link.respond(ticket, data.map(response::Kind::FileData));
            }
            Completion::IdentityAssumed(ticket, outcome) => {
                // Only now, so that a program which the reset wakes finds out who it is.
                self.is_reset_due = true;
                link.hold_requests(Some(Instant::now() + RESET_PATIENCE));
                link.acknowledge(ticket, outcome);
            }
            Completion::ConnectionsReset => link.hold_requests(None),
            Completion::EnvironmentReady(ticket, env) => {
                link.acknowledge(ticket, env.map(|env| self.processes.replace_environment(env)));
            }
            Completion::Discarded => {}
        }
    }

    fn accept(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::NewSession => {
                self.processes.forget_requests();
                self.uploads.forget_requests();
                self.reads.forget_requests();
                self.streams.forget_requests();
            }
            Incoming::Request(ticket, kind) => {
                if let Err(failure) = contain(|| self.begin(ticket, kind)) {
                    self.link.respond(ticket, Err(failure));
                }
            }
        }
    }

    /// On success the request has been answered, or will be.
    fn begin(&mut self, ticket: Ticket, kind: request::Kind) -> Outcome<()> {
        let (link, workers) = (&mut self.link, &mut self.workers);
        match kind {
            request::Kind::Hello(_) => unreachable!("the link answers Hello"),
            request::Kind::AssumeIdentity(identity) => self.assume_identity(ticket, identity),
            request::Kind::SetClock(clock) => {
                let outcome = own(&mut self.machine)?.set_clock(clock.unix_nanos);
                link.acknowledge(ticket, outcome);
                Ok(())
            }
            request::Kind::StartProcess(start) => {
                self.processes.start(ticket, start, Wiring::Batch, &self.budget, link, workers)
            }
            request::Kind::SpawnProcess(spawn) => {
                let pipes = if spawn.is_service { Wiring::Service } else { Wiring::Open };
                let wiring = spawn.terminal.map_or(pipes, Wiring::Terminal);
                let start = spawn.process.unwrap_or_default();
                self.processes.start(ticket, start, wiring, &self.budget, link, workers)
            }
            request::Kind::ControlProcess(control) => {
                self.processes.control(ticket, control, &self.budget)
            }
            request::Kind::ListProcesses(list) => {
                let listed = self.processes.list(&list.process_id);
                link.respond(ticket, listed.map(response::Kind::ProcessList));
                Ok(())
            }
            request::Kind::StartFileTask(start) => self.start_file_task(ticket, start),
            request::Kind::ReadOutput(read) => {
                self.processes.poll(ticket, read);
                Ok(())
            }
            request::Kind::AwaitIdle(_) => {
                self.processes.await_idle(ticket);
                Ok(())
            }
            request::Kind::WriteFile(piece) => {
                let reservation = self.budget.reserve(piece.encoded_len())?;
                self.uploads.write(ticket, piece, reservation, link, workers)
            }
            request::Kind::ReadFile(read) => self.reads.enqueue(ticket, read, workers),
            request::Kind::SetEnvironment(setting) => self.set_environment(ticket, setting),
            request::Kind::SetProfile(profile) => {
                let outcome = profile::check(&profile).map(|()| self.adopt_profile(profile));
                self.link.acknowledge(ticket, outcome);
                Ok(())
            }
            request::Kind::OpenStream(open) => self.streams.open(ticket, open, link),
            request::Kind::WriteStream(piece) => {
                self.streams.write(ticket, piece, &self.budget, link)
            }
            request::Kind::ReadStream(read) => self.streams.read(ticket, &read, &self.budget, link),
            request::Kind::CloseStream(close) => {
                self.streams.close(&close.stream_id, link);
                link.acknowledge(ticket, Ok(()));
                Ok(())
            }
        }
    }

    fn adopt_profile(&mut self, profile: Profile) {
        self.workspace = Path::new(&profile.workdir).into();
        self.uploads.move_to(Arc::clone(&self.workspace), &profile.user);
        self.reads.move_to(Arc::clone(&self.workspace));
        self.processes.adopt_profile(Arc::clone(&self.workspace), profile);
    }

    fn start_file_task(&mut self, ticket: Ticket, request: StartFileTask) -> Outcome<()> {
        let (id, mut task) = (request.process_id, request.task.unwrap_or_default());
        task.owner = self.processes.default_user().into();
        let patience = task::stream_patience(&task).filter(|_| !self.processes.knows(&id));
        let start = task::command(id.clone(), task, &self.workspace)?;
        let link = &mut self.link;
        let socket = patience.map(|patience| {
            // An earlier try may have opened one, and then failed to start.
            self.streams.close(&id, link);
            self.streams.open_pair(&id, patience).map(Arc::new)
        });
        let wiring = Wiring::FileTask(socket.transpose()?);
        self.processes.start(ticket, start, wiring, &self.budget, link, &mut self.workers)
    }

    fn assume_identity(&mut self, ticket: Ticket, identity: AssumeIdentity) -> Outcome<()> {
        let machine = own(&mut self.machine)?;
        self.workers.check_room()?;
        // A repeat must not cost this sandbox its own uploads and streams.
        let is_repeat = machine.is_sandbox(&identity.sandbox_id);
        let remainder = machine.assume(&identity)?;
        self.processes.replace_environment(identity.env);
        self.workers.submit(
            move || remainder.finish(),
            move |outcome| Completion::IdentityAssumed(ticket, outcome),
        );
        if !is_repeat {
            self.uploads.abandon_all(&mut self.link, &mut self.workers);
            self.streams.reset_all(&mut self.link);
        }
        Ok(())
    }

    /// It runs while the news of the identity travels to the user, whose next request waits for it.
    fn reset_connections(&mut self) {
        let Some(connections) = self.machine.as_ref().map(Machine::connections) else { return };
        let reset = move || {
            if let Err(error) = connections.reset_outside() {
                console::report(format_args!("cannot reset the inherited connections: {error}"));
            }
            Ok(())
        };
        self.workers.submit(reset, |_| Completion::ConnectionsReset);
    }

    fn set_environment(&mut self, ticket: Ticket, setting: SetEnvironment) -> Outcome<()> {
        let SetEnvironment { env, trusted_certificate_pem } = setting;
        check_environment(&env)?;
        if !trusted_certificate_pem.is_empty() {
            own(&mut self.machine)?;
        }
        self.workers.check_room()?;
        self.workers.submit(
            move || trust::install(&trusted_certificate_pem).map(|()| env),
            move |outcome| Completion::EnvironmentReady(ticket, outcome),
        );
        Ok(())
    }
}

fn own(machine: &mut Option<Machine>) -> Outcome<&mut Machine> {
    machine.as_mut().ok_or_else(|| {
        let message = "an agent started with --listen leaves the clock and the identity alone";
        Failure::new(Code::Unsupported, message)
    })
}
