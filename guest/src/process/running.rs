//! One process, from its request to its exit.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::cgroups::Cgroup;
use super::listing::abridge;
use super::log::Log;
use crate::link::Ticket;
use crate::protocol::{Exit, StartProcess};

const TIMEOUT_EXIT_CODE: i32 = 124;

#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Role {
    Command,
    Service,
    /// It waits for a person, and so is no sign that the sandbox is in use.
    Terminal,
    FileTask,
}

pub struct Running {
    pub role: Role,
    /// Abridged.
    pub argv: Vec<String>,
    pub digest: u64,
    pub log: Log,
    pub cgroup: Option<Cgroup>,
    /// Zero until the child exists.
    pub pid: Arc<AtomicI32>,
    /// While a worker is launching the process: the requests that wait to hear how that went.
    pub launch_waiters: Option<Vec<Ticket>>,
    /// A quick child is reaped before its launch has completed.
    pub status: Option<ExitStatus>,
    pub deadline: Option<Instant>,
    pub timed_out: bool,
    pub started: Instant,
}

impl Running {
    pub fn new(
        ticket: Ticket,
        digest: u64,
        request: &StartProcess,
        role: Role,
        cgroup: Option<Cgroup>,
    ) -> Self {
        let started = Instant::now();
        let timeout_millis = request.timeout_millis;
        let timeout = (timeout_millis > 0).then(|| Duration::from_millis(timeout_millis));
        Self {
            role,
            argv: abridge(&request.argv),
            digest,
            log: Log::default(),
            cgroup,
            pid: Arc::default(),
            launch_waiters: Some(vec![ticket]),
            status: None,
            deadline: timeout.and_then(|timeout| started.checked_add(timeout)),
            timed_out: false,
            started,
        }
    }

    /// `None` after the child was reaped, when its number may be somebody else's.
    pub fn live_pid(&self) -> Option<Pid> {
        let pid = self.pid.load(Ordering::Acquire);
        (pid > 0 && self.status.is_none()).then(|| Pid::from_raw(pid))
    }

    pub fn signal(&mut self, signal: libc::c_int) {
        if signal == libc::SIGKILL {
            self.kill_tree();
        } else if let Some(pid) = self.live_pid() {
            // SAFETY: the call takes no pointer. It is raw because nix knows no real-time signal.
            unsafe { libc::killpg(pid.as_raw(), signal) };
        }
    }

    pub fn kill_tree(&mut self) {
        let Some(pid) = self.live_pid() else { return };
        if let Some(cgroup) = &mut self.cgroup {
            cgroup.kill();
        }
        // The process itself first, since it may not have made its group yet.
        let _ = kill(pid, Signal::SIGKILL);
        let _ = killpg(pid, Signal::SIGKILL);
    }

    /// `None` until the process is both launched and reaped.
    pub fn exit(&self) -> Option<Exit> {
        let status = self.status.filter(|_| self.launch_waiters.is_none())?;
        let own_code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0));
        // The victim is often a child, whose parent then fails with a code of its own choosing.
        let failed = !self.timed_out && own_code != 0;
        Some(Exit {
            exit_code: if self.timed_out { TIMEOUT_EXIT_CODE } else { own_code },
            timed_out: self.timed_out,
            out_of_memory: failed && self.cgroup.as_ref().is_some_and(Cgroup::saw_oom_kill),
            duration_micros: self.started.elapsed().as_micros() as u64,
        })
    }
}
