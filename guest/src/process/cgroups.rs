//! One cgroup for each process tree, to kill it whole and to see whether the OOM killer struck it.
//!
//! Making a memory cgroup is slow, so an empty one that is as good as new serves the next process.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::failure::Context;

const ROOT: &str = "/sys/fs/cgroup";
const WORKLOADS: &str = "/sys/fs/cgroup/ramet";
const MAX_SPARES: usize = 8;
const FIRST_SPARES: usize = 2;
const CHECKS_PER_SWEEP: usize = 16;

pub struct Cgroups {
    next_number: u64,
    spares: Vec<Cgroup>,
    /// Their first process has ended, but its descendants may not have.
    retired: VecDeque<Cgroup>,
}

pub struct Cgroup {
    path: PathBuf,
    directory: File,
    killed: bool,
}

impl Cgroups {
    /// Caps all workloads together, which leaves the agent memory and threads to work with.
    pub fn create(memory_limit_bytes: usize) -> io::Result<Self> {
        let task_limit = read_number("/proc/sys/kernel/threads-max")?
            .min(read_number("/proc/sys/kernel/pid_max")?);
        let set = |directory: &str, name: &str, value: String| {
            fs::write(Path::new(directory).join(name), value).context(format!("set {name}"))
        };
        set(ROOT, "cgroup.subtree_control", "+memory +pids".into())?;
        fs::create_dir(WORKLOADS).context(format!("create {WORKLOADS}"))?;
        set(WORKLOADS, "memory.max", memory_limit_bytes.to_string())?;
        set(WORKLOADS, "pids.max", (task_limit / 4 * 3).to_string())?;
        set(WORKLOADS, "cgroup.subtree_control", "+memory".into())?;
        let mut cgroups = Self { next_number: 0, spares: Vec::new(), retired: VecDeque::new() };
        for _ in 0..FIRST_SPARES {
            let spare = cgroups.make().context("create a cgroup")?;
            cgroups.spares.push(spare);
        }
        Ok(cgroups)
    }

    pub fn take(&mut self) -> io::Result<Cgroup> {
        self.spares.pop().map_or_else(|| self.make(), Ok)
    }

    pub fn retire(&mut self, cgroup: Cgroup) {
        self.retired.push_front(cgroup);
    }

    /// Reuses or removes retired cgroups that have emptied, taking turns if there are many.
    pub fn sweep(&mut self) {
        for _ in 0..self.retired.len().min(CHECKS_PER_SWEEP) {
            let Some(cgroup) = self.retired.pop_front() else { return };
            let events = cgroup.read("cgroup.events");
            if events.contains("populated 1") {
                self.retired.push_back(cgroup);
            } else if self.spares.len() < MAX_SPARES && cgroup.is_as_new(&events) {
                self.spares.push(cgroup);
            } else {
                // This fails only if a workload made cgroups inside, which are then its own.
                let _ = fs::remove_dir(&cgroup.path);
            }
        }
    }

    fn make(&mut self) -> io::Result<Cgroup> {
        self.next_number += 1;
        let path = Path::new(WORKLOADS).join(self.next_number.to_string());
        fs::create_dir_all(&path)?;
        Ok(Cgroup { directory: File::open(&path)?, path, killed: false })
    }
}

impl Cgroup {
    pub fn descriptor(&self) -> RawFd {
        self.directory.as_raw_fd()
    }

    pub fn kill(&mut self) {
        self.killed = true;
        // The caller kills the process group as well.
        let _ = fs::write(self.path.join("cgroup.kill"), "1");
    }

    pub fn saw_oom_kill(&self) -> bool {
        let events = self.read("memory.events");
        events.lines().filter_map(|line| line.strip_prefix("oom_kill ")).any(|count| count != "0")
    }

    /// Some kernels kill a process that is cloned into a cgroup which was ever killed.
    fn is_as_new(&self, events: &str) -> bool {
        !self.killed
            && events.contains("frozen 0")
            && !self.saw_oom_kill()
            && ["memory.max", "memory.high"].iter().all(|limit| self.read(limit) == "max\n")
            && self.directory.metadata().is_ok_and(|metadata| metadata.nlink() == 2)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap_or_default()
    }
}

fn read_number(path: &str) -> io::Result<u64> {
    let text = fs::read_to_string(path).context(format!("read {path}"))?;
    text.trim().parse().map_err(|_| ErrorKind::InvalidData).context(format!("parse {path}"))
}
