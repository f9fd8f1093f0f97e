//! Input, signals and sizes for running processes, each applied once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use prost::Message;

use super::running::Role;
use super::{Processes, not_found, terminal};
use crate::failure::{Outcome, check_id, excerpt};
use crate::link::{Link, Ticket};
use crate::memory::{Budget, MIB, Reservation};
use crate::protocol::control_process::Action;
use crate::protocol::{ControlProcess, Failure};

const MAX_INPUT_BYTES: usize = MIB;
const LAST_SIGNAL: u32 = 64;
const ROOM_PATIENCE: Duration = Duration::from_secs(30);

pub struct Control {
    ticket: Ticket,
    request: ControlProcess,
    digest: u64,
    reservation: Reservation,
    pub deadline: Instant,
}

impl Processes {
    pub fn control(
        &mut self,
        ticket: Ticket,
        request: ControlProcess,
        budget: &Budget,
    ) -> Outcome<()> {
        check_id("control_id", &request.control_id)?;
        match &request.action {
            Some(Action::Input(data)) if data.len() > MAX_INPUT_BYTES => {
                return Err(Failure::invalid("input can have at most 1 MiB at a time"));
            }
            Some(Action::Signal(signal)) if !(1..=LAST_SIGNAL).contains(signal) => {
                return Err(Failure::invalid(format!("a signal is from 1 to {LAST_SIGNAL}")));
            }
            _ => {}
        }
        let reservation = budget.reserve(request.encoded_len())?;
        let mut hasher = DefaultHasher::new();
        request.encode_to_vec().hash(&mut hasher);
        let (digest, deadline) = (hasher.finish(), Instant::now() + ROOM_PATIENCE);
        self.controls.push(Control { ticket, request, digest, reservation, deadline });
        Ok(())
    }

    pub(super) fn answer_controls(&mut self, now: Instant, link: &mut Link) {
        for control in std::mem::take(&mut self.controls) {
            let ticket = control.ticket;
            let outcome = match self.applied.get(&control.request.control_id) {
                Some(&first) if first == control.digest => Ok(()),
                Some(_) => Err(Failure::conflict("that key was used for another request")),
                None if !self.must_wait(&control.request) => self.apply(control),
                None if now < control.deadline => {
                    self.controls.push(control);
                    continue;
                }
                None => Err(Failure::exhausted(format!(
                    "process {} has left its input unread for {} s; none of this was written",
                    excerpt(&control.request.process_id),
                    ROOM_PATIENCE.as_secs()
                ))),
            };
            link.acknowledge(ticket, outcome);
        }
    }

    fn must_wait(&self, request: &ControlProcess) -> bool {
        let id = request.process_id.as_str();
        let is_input = matches!(request.action, Some(Action::Input(_)));
        self.running.get(id).is_some_and(|process| process.launch_waiters.is_some())
            || (is_input && self.inputs.open(id).is_some_and(|input| input.is_full()))
    }

    fn apply(&mut self, control: Control) -> Outcome<()> {
        let Control { request, digest, reservation, .. } = control;
        let id = request.process_id.as_str();
        let mut process = self.running.get_mut(id);
        if process.is_none() && self.finished.get(id).is_none() {
            return Err(not_found(id));
        }
        let role = process.as_ref().map(|process| process.role);
        let input = self.inputs.open(id);
        let terminal = input.filter(|_| role == Some(Role::Terminal)).map(|input| &input.file);
        match request.action.ok_or_else(|| Failure::invalid("the request has no action"))? {
            Action::Input(data) if input.is_some() => self.inputs.push(id, data, reservation),
            Action::Input(_) => {
                let why = if role.is_none() { "it has ended" } else { "its input is closed" };
                let message = format!("cannot write to process {}: {why}", excerpt(id));
                return Err(Failure::conflict(message));
            }
            Action::CloseInput(_) => match terminal.map(terminal::end_of_file_character) {
                Some(character) => self.inputs.push(id, vec![character], reservation),
                None => self.inputs.end(id),
            },
            Action::Signal(signal) => process.iter_mut().for_each(|it| it.signal(signal as i32)),
            Action::Resize(_) if role.is_some_and(|role| role != Role::Terminal) => {
                return Err(Failure::invalid(format!("process {} has no terminal", excerpt(id))));
            }
            Action::Resize(size) => {
                let size = terminal::check(size)?;
                terminal
                    .map_or(Ok(()), |terminal| terminal::resize(terminal, size))
                    .map_err(|error| Failure::from_os("resize the terminal", error))?;
            }
        }
        self.applied.insert(request.control_id.into(), digest);
        Ok(())
    }
}
