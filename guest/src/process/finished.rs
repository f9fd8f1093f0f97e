//! What is remembered of processes that have ended: every result, and logs as memory allows.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::log::Log;
use crate::memory::{KIB, MIB};
use crate::protocol::{Exit, Output};
use crate::recent::Recent;

const LOG_BUDGET_BYTES: usize = 32 * MIB;
/// Charged to each log for its map entry and its list of blocks.
const LOG_OVERHEAD_BYTES: usize = KIB / 2;

pub struct Record {
    pub digest: u64,
    pub log_end: u64,
    pub exit: Exit,
    sequence: u64,
}

#[derive(Default)]
pub struct Finished {
    records: Recent<Record>,
    next_sequence: u64,
    /// Logs by sequence, and so oldest first: those that somebody has read to the end, and the rest.
    delivered: BTreeMap<u64, Log>,
    awaited: BTreeMap<u64, Log>,
    log_bytes: usize,
}

impl Finished {
    pub fn get(&self, process_id: &str) -> Option<&Record> {
        self.records.get(process_id)
    }

    pub fn log_bytes(&self) -> usize {
        self.log_bytes
    }

    pub fn insert(&mut self, process_id: Rc<str>, digest: u64, exit: Exit, log: Log) {
        let sequence = self.next_sequence;
        self.next_sequence += 1;
        let record = Record { digest, log_end: log.end(), exit, sequence };
        if let Some(Record { sequence, .. }) = self.records.insert(process_id, record) {
            let log = self.delivered.remove(&sequence).or_else(|| self.awaited.remove(&sequence));
            self.log_bytes -= log.as_ref().map_or(0, cost);
        }
        if log.memory_bytes() > 0 {
            self.log_bytes += cost(&log);
            self.awaited.insert(sequence, log);
        }
        // Not when a log is read, since that response may be lost and asked for again.
        while self.log_bytes > LOG_BUDGET_BYTES && self.evict_delivered() {}
    }

    pub fn read(&mut self, process_id: &str, offset: u64) -> Option<Output> {
        let record = self.records.get(process_id)?;
        let sequence = record.sequence;
        let log = self.awaited.get(&sequence).or_else(|| self.delivered.get(&sequence));
        let mut output = log.unwrap_or(&Log::dropped(record.log_end)).read(offset);
        if output.next_offset == record.log_end {
            output.exit = Some(record.exit);
            self.delivered.extend(self.awaited.remove_entry(&sequence));
        }
        Some(output)
    }

    /// Evicts the oldest log that was read to its end, and says whether there was one.
    pub fn evict_delivered(&mut self) -> bool {
        self.delivered.pop_first().map(|(_, log)| self.log_bytes -= cost(&log)).is_some()
    }

    /// Thins the oldest unread log that is larger than the floor, and says whether there was one.
    pub fn shed_awaited(&mut self, floor_bytes: usize) -> bool {
        let oldest = self.awaited.iter_mut().find(|(_, log)| log.memory_bytes() > floor_bytes);
        let Some((&sequence, log)) = oldest else { return false };
        self.log_bytes -= cost(log);
        log.shed();
        if log.memory_bytes() == 0 {
            self.awaited.remove(&sequence);
        } else {
            self.log_bytes += cost(log);
        }
        true
    }
}

fn cost(log: &Log) -> usize {
    log.memory_bytes() + LOG_OVERHEAD_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::output_chunk::Stream;

    const EXIT: Exit =
        Exit { exit_code: 3, timed_out: false, out_of_memory: false, duration_micros: 1 };

    fn finish(finished: &mut Finished, process_id: &str, bytes: usize) {
        let mut log = Log::default();
        log.append(Stream::Stdout, &vec![b'x'; bytes]);
        finished.insert(process_id.into(), 0, EXIT, log);
    }

    fn has_log(finished: &mut Finished, process_id: &str) -> bool {
        !finished.read(process_id, 0).unwrap().chunks.is_empty()
    }

    #[test]
    fn the_budget_evicts_the_oldest_log_that_was_read_to_its_end() {
        let mut finished = Finished::default();
        for process_id in ["unread", "old", "new"] {
            finish(&mut finished, process_id, 10 * MIB);
        }
        for process_id in ["new", "old"] {
            assert_eq!(finished.read(process_id, 10 * MIB as u64 - 1).unwrap().exit, Some(EXIT));
        }
        finish(&mut finished, "newest", 10 * MIB);

        assert!(["unread", "new", "newest"].iter().all(|id| has_log(&mut finished, id)));
        let dropped = Output { chunks: vec![], next_offset: 10 * MIB as u64, exit: Some(EXIT) };
        assert_eq!(finished.read("old", 0), Some(dropped));
    }

    #[test]
    fn unread_logs_outlast_the_budget_but_not_a_demand() {
        let mut finished = Finished::default();
        for process_id in ["a", "b", "c"] {
            finish(&mut finished, process_id, 15 * MIB);
        }
        assert!(has_log(&mut finished, "a"));

        while finished.shed_awaited(MIB) {}
        assert!(finished.log_bytes() <= 3 * MIB && has_log(&mut finished, "a"));
        while finished.shed_awaited(0) {}
        assert!(finished.log_bytes() <= MIB && !has_log(&mut finished, "c"));
    }

    #[test]
    fn a_forgotten_process_takes_its_log_along() {
        let mut finished = Finished::default();
        finish(&mut finished, "first", 100);
        (0..65_536).for_each(|number| finish(&mut finished, &number.to_string(), 0));
        assert!(finished.get("first").is_none() && finished.get("0").is_some());
        assert_eq!(finished.log_bytes(), 0);
    }
}
