//! Requests that wait for output, for an exit, or for room on the link.

use std::time::{Duration, Instant};

use super::running::Role;
use super::{Processes, not_found};
use crate::failure::{Outcome, excerpt};
use crate::link::{Link, Ticket};
use crate::protocol::{Failure, Output, ReadOutput, response};

pub struct Poll {
    ticket: Ticket,
    request: ReadOutput,
    pub deadline: Instant,
}

impl Processes {
    pub fn poll(&mut self, ticket: Ticket, request: ReadOutput) {
        let deadline = Instant::now() + Duration::from_millis(request.wait_millis.into());
        self.polls.push(Poll { ticket, request, deadline });
    }

    pub fn await_idle(&mut self, ticket: Ticket) {
        self.idle_waiters.push(ticket);
    }

    pub fn answer_polls(&mut self, now: Instant, link: &mut Link) {
        self.answer_controls(now, link);
        if self.running.values().all(|process| process.role != Role::Command) {
            self.idle_waiters.drain(..).for_each(|ticket| link.acknowledge(ticket, Ok(())));
        }
        let mut polls = std::mem::take(&mut self.polls);
        polls.retain(|poll| {
            if !link.has_room() {
                return true;
            }
            let outcome = self.read(&poll.request, now >= poll.deadline).transpose();
            outcome.map(|it| link.respond(poll.ticket, it.map(response::Kind::Output))).is_none()
        });
        self.polls = polls;
    }

    /// Gives `None` if the request should wait on.
    fn read(&mut self, request: &ReadOutput, expired: bool) -> Outcome<Option<Output>> {
        let ReadOutput { process_id, offset, until_exit, .. } = request;
        if let Some(process) = self.running.get(process_id.as_str()) {
            let log = &process.log;
            check_offset(request, log.end())?;
            let ready = if *until_exit { log.fills_response(*offset) } else { *offset < log.end() };
            return Ok((ready || expired).then(|| log.read(*offset)));
        }
        let record = self.finished.get(process_id).ok_or_else(|| not_found(process_id))?;
        check_offset(request, record.log_end)?;
        Ok(self.finished.read(process_id, *offset))
    }
}

fn check_offset(request: &ReadOutput, end: u64) -> Outcome<()> {
    if request.offset > end {
        return Err(Failure::invalid(format!(
            "offset {} is past the {end} bytes that process {} has written",
            request.offset,
            excerpt(&request.process_id)
        )));
    }
    Ok(())
}
