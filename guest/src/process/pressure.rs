//! Decides which output to give up when the guest has no memory for all logs.

use super::Processes;
use crate::memory::{self, KIB, MIB};

/// Most results are smaller, and should not pay for a neighbour's flood.
const SMALL_LOG_BYTES: usize = 256 * KIB;
const WORTH_RELEASING_BYTES: usize = 4 * MIB;

impl Processes {
    pub(super) fn fit_logs_in_memory(&mut self) {
        self.peak_log_bytes = self.peak_log_bytes.max(self.log_bytes());
        if self.peak_log_bytes <= memory::MIN_LOG_BYTES {
            return;
        }
        let limit_bytes = memory::log_limit_bytes();
        while self.log_bytes() > limit_bytes
            && (self.finished.evict_delivered() || self.shed(SMALL_LOG_BYTES) || self.shed(0))
        {
        }
        if self.peak_log_bytes > self.log_bytes() + WORTH_RELEASING_BYTES {
            memory::release_freed();
            self.peak_log_bytes = 0;
        }
    }

    fn log_bytes(&self) -> usize {
        let running_bytes: usize = self.running.values().map(|it| it.log.memory_bytes()).sum();
        running_bytes + self.finished.log_bytes()
    }

    /// Thins one log that is larger than the floor, and says whether there was one.
    fn shed(&mut self, floor_bytes: usize) -> bool {
        if self.finished.shed_awaited(floor_bytes) {
            return true;
        }
        let logs = self.running.values_mut().map(|process| &mut process.log);
        let largest = logs.max_by_key(|log| log.memory_bytes());
        largest.filter(|log| log.memory_bytes() > floor_bytes).map(|log| log.shed()).is_some()
    }
}
