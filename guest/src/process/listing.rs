//! ListProcesses.

use super::running::{Role, Running};
use super::{Processes, not_found};
use crate::failure::Outcome;
use crate::memory::KIB;
use crate::protocol::{ProcessList, ProcessState};

/// With it, a list of the most processes still fits one message.
const MAX_ARGV_BYTES: usize = KIB;
const BYTES_PER_WORD: usize = 3;

impl Processes {
    pub fn list(&self, process_id: &str) -> Outcome<ProcessList> {
        let processes = if process_id.is_empty() {
            let mut listed: Vec<_> =
                self.running.iter().filter(|(_, it)| it.role != Role::FileTask).collect();
            listed.sort_by_key(|(_, process)| process.started);
            listed.into_iter().map(|(id, process)| describe(id, process)).collect()
        } else if let Some(process) = self.running.get(process_id) {
            vec![describe(process_id, process)]
        } else {
            let record = self.finished.get(process_id).ok_or_else(|| not_found(process_id))?;
            let (process_id, log_end, exit) =
                (process_id.into(), record.log_end, Some(record.exit));
            vec![ProcessState { process_id, log_end, exit, ..ProcessState::default() }]
        };
        Ok(ProcessList { processes })
    }
}

fn describe(process_id: &str, process: &Running) -> ProcessState {
    ProcessState {
        process_id: process_id.into(),
        log_end: process.log.end(),
        exit: None,
        argv: process.argv.clone(),
        pid: process.live_pid().map_or(0, |pid| pid.as_raw() as u32),
        has_terminal: process.role == Role::Terminal,
    }
}

pub fn abridge(argv: &[String]) -> Vec<String> {
    let mut room = MAX_ARGV_BYTES;
    let mut kept = Vec::new();
    for word in argv {
        let Some(left) = room.checked_sub(BYTES_PER_WORD) else { break };
        let end = (0..=left.min(word.len())).rfind(|&end| word.is_char_boundary(end)).unwrap_or(0);
        kept.push(word[..end].to_owned());
        room = if end < word.len() { 0 } else { left - end };
    }
    kept
}
