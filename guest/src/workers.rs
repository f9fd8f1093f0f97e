//! Threads for whatever may wait on a file system.
//!
//! A thread is added only when all the others have been stuck for a while, so that bursts cost
//! nothing and a hung mount holds up nobody else. Threads never end: that would send the processes
//! which they started their parent-death signal.

use std::collections::VecDeque;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::eventfd::{EfdFlags, EventFd};

use crate::console;
use crate::failure::{Outcome, contain};
use crate::memory::KIB;
use crate::protocol::Failure;

/// Also the most threads, so an accepted job never waits on a stuck one for good.
const MAX_JOBS: usize = 512;
const FIRST_THREADS: usize = 2;
const STACK_BYTES: usize = 256 * KIB;
const PATIENCE: Duration = Duration::from_millis(50);
const SPAWN_RETRY: Duration = Duration::from_secs(1);

type Job<C> = Box<dyn FnOnce() -> C + Send>;

/// Runs jobs, each of which ends in one completion `C`.
pub struct Workers<C> {
    threads: Vec<Sender<Job<C>>>,
    idle: Vec<usize>,
    queue: VecDeque<Job<C>>,
    grow_at: Option<Instant>,
    completion_sender: Sender<(usize, C)>,
    completions: Receiver<(usize, C)>,
    bell: Arc<EventFd>,
}

impl<C: Send + 'static> Workers<C> {
    pub fn new() -> io::Result<Self> {
        let (completion_sender, completions) = channel();
        let mut workers = Self {
            threads: Vec::new(),
            idle: Vec::new(),
            queue: VecDeque::new(),
            grow_at: None,
            completion_sender,
            completions,
            bell: Arc::new(EventFd::from_flags(EfdFlags::EFD_CLOEXEC | EfdFlags::EFD_NONBLOCK)?),
        };
        (0..FIRST_THREADS).try_for_each(|_| workers.add_thread())?;
        Ok(workers)
    }

    /// Watch it edge-triggered: every completion is an edge, so it need never be read.
    pub fn bell(&self) -> impl AsFd {
        self.bell.as_fd()
    }

    /// Ask before accepting a request that needs a job.
    pub fn check_room(&self) -> Outcome<()> {
        if self.threads.len() - self.idle.len() + self.queue.len() >= MAX_JOBS {
            return Err(Failure::exhausted(format!(
                "{MAX_JOBS} operations are already waiting for the guest's file systems"
            )));
        }
        Ok(())
    }

    /// `complete` runs even if `work` panics.
    pub fn submit<T>(
        &mut self,
        work: impl FnOnce() -> Outcome<T> + Send + 'static,
        complete: impl FnOnce(Outcome<T>) -> C + Send + 'static,
    ) {
        self.queue.push_back(Box::new(|| complete(contain(work))));
        self.dispatch();
    }

    pub fn next_completion(&mut self) -> Option<C> {
        let (thread, completion) = self.completions.try_recv().ok()?;
        self.idle.push(thread);
        self.grow_at = None;
        self.dispatch();
        Some(completion)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.grow_at
    }

    pub fn grow_if_stuck(&mut self, now: Instant) {
        if self.grow_at.is_none_or(|grow_at| now < grow_at) {
            return;
        }
        self.grow_at = None;
        if let Err(error) = self.add_thread() {
            console::report(format_args!("cannot add a worker thread: {error}"));
            self.grow_at = Some(now + SPAWN_RETRY);
        }
        self.dispatch();
    }

    fn dispatch(&mut self) {
        while let Some(&thread) = self.idle.last() {
            let Some(job) = self.queue.pop_front() else { return };
            self.idle.pop();
            if let Err(unsent) = self.threads[thread].send(job) {
                self.queue.push_front(unsent.0);
            }
        }
        if !self.queue.is_empty() && self.threads.len() < MAX_JOBS {
            self.grow_at.get_or_insert_with(|| Instant::now() + PATIENCE);
        }
    }

    fn add_thread(&mut self) -> io::Result<()> {
        let (sender, jobs) = channel::<Job<C>>();
        let index = self.threads.len();
        let completions = self.completion_sender.clone();
        let bell = Arc::clone(&self.bell);
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            for job in jobs {
                // Neither fails while the pool exists.
                let _ = completions.send((index, job()));
                let _ = bell.write(1);
            }
        })?;
        self.threads.push(sender);
        self.idle.push(index);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::poller::{Poller, Source};
    use nix::sys::epoll::EpollFlags;

    fn next(workers: &mut Workers<Outcome<u32>>) -> Outcome<u32> {
        let poller = Poller::new().unwrap();
        let events = EpollFlags::EPOLLIN | EpollFlags::EPOLLET;
        poller.watch(workers.bell(), Source::Workers, events).unwrap();
        let give_up = Instant::now() + Duration::from_secs(60);
        while Instant::now() < give_up {
            if let Some(completion) = workers.next_completion() {
                return completion;
            }
            poller.wait(workers.deadline().or(Some(give_up))).for_each(drop);
            workers.grow_if_stuck(Instant::now());
        }
        panic!("no job completed");
    }

    fn submit_stuck(workers: &mut Workers<Outcome<u32>>) -> Sender<u32> {
        let (release, released) = channel();
        workers.submit(move || Ok(released.recv().unwrap_or(0)), |outcome| outcome);
        release
    }

    #[test]
    fn stuck_jobs_do_not_hold_up_the_next() {
        let mut workers = Workers::new().unwrap();
        let stuck: Vec<_> = (0..5).map(|_| submit_stuck(&mut workers)).collect();
        workers.submit(|| Ok(7), |outcome| outcome);
        assert_eq!(next(&mut workers), Ok(7));
        assert_eq!(workers.deadline(), None);
        stuck[3].send(3).unwrap();
        assert_eq!(next(&mut workers), Ok(3));
    }

    #[test]
    fn a_panic_fails_one_job_and_spares_its_thread() {
        let mut workers = Workers::new().unwrap();
        for _ in 0..=FIRST_THREADS {
            workers.submit(|| panic!("staged"), |outcome| outcome);
            assert!(next(&mut workers).unwrap_err().message.contains("bug"));
        }
        assert_eq!(workers.threads.len(), FIRST_THREADS);
    }

    #[test]
    fn refuses_jobs_past_the_limit() {
        let mut workers = Workers::new().unwrap();
        let mut stuck = Vec::new();
        for _ in 0..MAX_JOBS {
            workers.check_room().unwrap();
            stuck.push(submit_stuck(&mut workers));
        }
        assert!(workers.check_room().is_err());
    }
}
