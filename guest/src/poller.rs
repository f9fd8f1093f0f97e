//! The one place where the agent waits.

use std::os::fd::{AsFd, RawFd};
use std::time::Instant;

use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};

const EVENTS_PER_WAIT: usize = 64;
/// Above every descriptor.
const FIRST_STREAM_TOKEN: i64 = 1 << 32;
const FIRST_INPUT_TOKEN: i64 = 2 << 32;

#[derive(Clone, Copy)]
pub enum Source {
    Link,
    Listener,
    Children,
    Workers,
    Pipe(RawFd),
    Stream(RawFd),
    Input(RawFd),
}

impl Source {
    fn token(self) -> i64 {
        match self {
            Self::Link => -1,
            Self::Listener => -2,
            Self::Children => -3,
            Self::Workers => -4,
            Self::Pipe(descriptor) => descriptor.into(),
            Self::Stream(descriptor) => FIRST_STREAM_TOKEN + i64::from(descriptor),
            Self::Input(descriptor) => FIRST_INPUT_TOKEN + i64::from(descriptor),
        }
    }

    fn from_token(token: i64) -> Self {
        match token {
            -1 => Self::Link,
            -2 => Self::Listener,
            -3 => Self::Children,
            -4 => Self::Workers,
            FIRST_INPUT_TOKEN.. => Self::Input((token - FIRST_INPUT_TOKEN) as RawFd),
            FIRST_STREAM_TOKEN.. => Self::Stream((token - FIRST_STREAM_TOKEN) as RawFd),
            descriptor => Self::Pipe(descriptor as RawFd),
        }
    }
}

pub struct Poller {
    epoll: Epoll,
}

impl Poller {
    pub fn new() -> nix::Result<Self> {
        Ok(Self { epoll: Epoll::new(EpollCreateFlags::EPOLL_CLOEXEC)? })
    }

    pub fn watch(&self, file: impl AsFd, source: Source, events: EpollFlags) -> nix::Result<()> {
        self.epoll.add(file, EpollEvent::new(events, source.token() as u64))
    }

    /// Closing alone would not end the watch while a child that is about to exec holds a copy.
    pub fn close(&self, file: impl AsFd) {
        let _ = self.epoll.delete(&file);
    }

    /// Without a deadline, sleeps until something happens.
    pub fn wait(&self, deadline: Option<Instant>) -> impl Iterator<Item = Source> + use<> {
        let timeout = deadline.map_or(EpollTimeout::NONE, |deadline| {
            let left = deadline.saturating_duration_since(Instant::now());
            EpollTimeout::try_from(left.as_nanos().div_ceil(1_000_000)).unwrap_or(EpollTimeout::MAX)
        });
        let mut events = [EpollEvent::empty(); EVENTS_PER_WAIT];
        // With valid arguments the only error is an interruption.
        let count = self.epoll.wait(&mut events, timeout).unwrap_or(0);
        events.into_iter().take(count).map(|event| Source::from_token(event.data() as i64))
    }
}
