//! WriteFile. The pieces of one upload are written one at a time, in order of arrival.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::check_path;
use super::ownership::CreatingAs;
use super::staging::Staged;
use crate::agent::Completion;
use crate::failure::{Outcome, check_id, excerpt};
use crate::link::{Link, Ticket};
use crate::memory::{MIB, Reservation};
use crate::protocol::{Failure, WriteFile};
use crate::recent::Recent;
use crate::workers::Workers;

const MAX_PIECE_BYTES: usize = MIB;
const MAX_UNFINISHED: usize = 256;
/// An abandoned upload takes disk space that nobody can see or free.
const ABANDONED_AFTER: Duration = Duration::from_secs(15 * 60);

pub struct Uploads {
    workspace: Arc<Path>,
    /// Of new files.
    owner: Arc<str>,
    unfinished: BTreeMap<String, Upload>,
    /// The fingerprint of each last piece.
    finished: Recent<u64>,
    /// Counts identities, to recognise a piece that was under way at a fork.
    era: u64,
}

struct Upload {
    path: String,
    staged: Option<Staged>,
    /// A worker has `staged`.
    busy: bool,
    waiting: VecDeque<(Ticket, WriteFile, Reservation)>,
    touched: Instant,
}

pub struct Written {
    upload_id: String,
    era: u64,
    ticket: Ticket,
    outcome: Outcome<Progress>,
}

enum Progress {
    Partial(Staged),
    Complete { fingerprint: u64 },
}

impl Uploads {
    pub fn new(workspace: Arc<Path>) -> Self {
        let owner = Arc::default();
        Self { workspace, owner, unfinished: BTreeMap::new(), finished: Recent::default(), era: 0 }
    }

    pub fn move_to(&mut self, workspace: Arc<Path>, owner: &str) {
        (self.workspace, self.owner) = (workspace, owner.into());
    }

    pub fn write(
        &mut self,
        ticket: Ticket,
        piece: WriteFile,
        reservation: Reservation,
        link: &mut Link,
        workers: &mut Workers<Completion>,
    ) -> Outcome<()> {
        check_piece(&piece)?;
        workers.check_room()?;
        let upload_id = piece.upload_id.clone();
        let is_new = !self.unfinished.contains_key(&upload_id);
        if is_new && self.unfinished.len() >= MAX_UNFINISHED {
            let full = || Failure::exhausted(format!("{MAX_UNFINISHED} uploads are under way"));
            self.abandon_stalest(workers).ok_or_else(full)?;
        }
        let upload = self.unfinished.entry(upload_id.clone()).or_insert_with(|| Upload {
            path: piece.path.clone(),
            staged: None,
            busy: false,
            waiting: VecDeque::new(),
            touched: Instant::now(),
        });
        if upload.path != piece.path {
            return Err(reused(&piece));
        }
        upload.waiting.push_back((ticket, piece, reservation));
        self.advance(upload_id, link, workers);
        Ok(())
    }

    pub fn note_written(
        &mut self,
        written: Written,
        link: &mut Link,
        workers: &mut Workers<Completion>,
    ) {
        let Written { upload_id, era, ticket, outcome } = written;
        link.acknowledge(ticket, outcome.as_ref().map(drop).map_err(Failure::clone));
        let Some(upload) = self.unfinished.get_mut(&upload_id).filter(|_| era == self.era) else {
            return discard(outcome, workers);
        };
        (upload.busy, upload.touched) = (false, Instant::now());
        match outcome {
            Ok(Progress::Partial(staged)) => upload.staged = Some(staged),
            Ok(Progress::Complete { fingerprint }) => {
                self.finished.insert(upload_id.as_str().into(), fingerprint);
            }
            // The worker has dropped the file, which gives a full disk its space back.
            Err(_) => {}
        }
        self.advance(upload_id, link, workers);
    }

    pub fn forget_requests(&mut self) {
        self.unfinished.values_mut().for_each(|upload| upload.waiting.clear());
    }

    pub fn abandon_all(&mut self, link: &mut Link, workers: &mut Workers<Completion>) {
        self.era += 1;
        let mut files = Vec::new();
        for upload in std::mem::take(&mut self.unfinished).into_values() {
            for (ticket, piece, _) in upload.waiting {
                link.acknowledge(ticket, Err(gap(&piece, 0)));
            }
            files.extend(upload.staged);
        }
        if !files.is_empty() {
            discard(files, workers);
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.stalest().map(|(_, upload)| upload.touched + ABANDONED_AFTER)
    }

    pub fn expire(&mut self, now: Instant, workers: &mut Workers<Completion>) {
        while self.deadline().is_some_and(|deadline| deadline <= now) {
            self.abandon_stalest(workers);
        }
    }

    fn stalest(&self) -> Option<(&String, &Upload)> {
        self.unfinished.iter().filter(|(_, it)| !it.busy).min_by_key(|(_, it)| it.touched)
    }

    fn abandon_stalest(&mut self, workers: &mut Workers<Completion>) -> Option<()> {
        let upload_id = self.stalest()?.0.clone();
        self.unfinished.remove(&upload_id).map(|upload| discard(upload.staged, workers))
    }

    /// Answers waiting pieces up to the first that needs a worker.
    fn advance(&mut self, upload_id: String, link: &mut Link, workers: &mut Workers<Completion>) {
        let Some(upload) = self.unfinished.get_mut(&upload_id).filter(|it| !it.busy) else {
            return;
        };
        while let Some((ticket, piece, reservation)) = upload.waiting.pop_front() {
            let staged_bytes = upload.staged.as_ref().map_or(0, Staged::length);
            if let Some(&first) = self.finished.get(&upload_id) {
                let differs = piece.last && fingerprint(&piece) != first;
                link.acknowledge(ticket, if differs { Err(reused(&piece)) } else { Ok(()) });
            } else if piece.offset > staged_bytes {
                link.acknowledge(ticket, Err(gap(&piece, staged_bytes)));
            } else {
                upload.busy = true;
                let (staged, era) = (upload.staged.take(), self.era);
                let path = self.workspace.join(&piece.path);
                let owner = Arc::clone(&self.owner);
                return workers.submit(
                    move || store(staged, &path, &owner, piece, reservation),
                    move |outcome| Completion::Written(Written { upload_id, era, ticket, outcome }),
                );
            }
        }
        if upload.staged.is_none() {
            self.unfinished.remove(&upload_id);
        }
    }
}

/// Only the last piece sets the length. That makes a late repeat of the first piece harmless, and
/// a restart from zero right even if it is shorter.
fn store(
    staged: Option<Staged>,
    path: &Path,
    owner: &str,
    piece: WriteFile,
    _: Reservation,
) -> Outcome<Progress> {
    let fail = |error| Failure::from_os(format_args!("write {}", path.display()), error);
    let create = || {
        let _creating = CreatingAs::user(owner);
        Staged::create(path)
    };
    let mut staged = staged.map_or_else(create, Ok).map_err(fail)?;
    staged.write_at(piece.offset, &piece.data).map_err(fail)?;
    if !piece.last {
        return Ok(Progress::Partial(staged));
    }
    staged.commit(piece.offset + piece.data.len() as u64).map_err(fail)?;
    Ok(Progress::Complete { fingerprint: fingerprint(&piece) })
}

/// Closing an unfinished file frees its blocks, which can wait on the disk.
fn discard(files: impl Send + 'static, workers: &mut Workers<Completion>) {
    workers.submit(|| Ok(files), |_| Completion::Discarded);
}

fn fingerprint(piece: &WriteFile) -> u64 {
    let mut hasher = DefaultHasher::new();
    piece.digest.hash(&mut hasher);
    hasher.finish()
}

fn check_piece(piece: &WriteFile) -> Outcome<()> {
    check_id("upload_id", &piece.upload_id)?;
    if piece.data.len() > MAX_PIECE_BYTES {
        return Err(Failure::invalid(format!("a piece is over {} MiB", MAX_PIECE_BYTES / MIB)));
    }
    check_path(&piece.path)
}

fn reused(piece: &WriteFile) -> Failure {
    Failure::conflict(format!(
        "cannot write {}: upload {} was used for another path or other content",
        piece.path,
        excerpt(&piece.upload_id)
    ))
}

fn gap(piece: &WriteFile, staged_bytes: u64) -> Failure {
    Failure::conflict(format!(
        "cannot write {} at offset {}: the guest has {staged_bytes} bytes of it; upload it again",
        piece.path, piece.offset
    ))
}
