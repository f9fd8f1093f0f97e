//! File tasks. Each runs in a process of its own, so that a huge tree or a hung mount cannot take
//! the agent's memory or threads, and a repeat is recognised as that of any process is.

mod entries;
mod image;
mod pack;
mod rearrange;
mod unpack;
mod watch;

use std::fmt::{Display, Write as _};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use prost::Message;

use super::check_path;
use super::ownership::CreatingAs;
use crate::failure::Outcome;
use crate::protocol::build_step::Kind as Step;
use crate::protocol::failure::Code;
use crate::protocol::file_task::Kind;
use crate::protocol::{BuildStep, Failure, FileTask, FileTaskResult, StartProcess};

pub const OPTION: &str = "--file-task";

/// The command that runs the task.
pub fn command(process_id: String, mut task: FileTask, workspace: &Path) -> Outcome<StartProcess> {
    let resolve = |path: &mut String| {
        check_path(path).map(|()| *path = workspace.join(&path).to_string_lossy().into_owned())
    };
    resolve(&mut task.path)?;
    if let Some(Kind::MoveTo(target)) = &mut task.kind {
        resolve(target)?;
    }
    let mut hex = String::new();
    for byte in task.encode_to_vec() {
        let _ = write!(hex, "{byte:02x}");
    }
    let argv = vec!["/proc/self/exe".into(), OPTION.into(), hex];
    Ok(StartProcess { process_id, argv, cwd: "/".into(), ..StartProcess::default() })
}

/// For how long its stream may go without a request, if it has one.
pub fn stream_patience(task: &FileTask) -> Option<Duration> {
    match task.kind {
        Some(Kind::Pack(_) | Kind::Unpack(_)) => Some(Duration::from_secs(2 * 60)),
        // api may search a large archive for the next bytes.
        Some(Kind::Build(BuildStep { kind: Some(Step::Layer(_) | Step::Pack(_)) })) => {
            Some(Duration::from_secs(60 * 60))
        }
        // Its reader may first wait for a long command.
        Some(Kind::Watch(_)) => Some(Duration::from_secs(60 * 60)),
        _ => None,
    }
}

/// The whole life of a task's process.
pub fn run(hex: &str) -> io::Result<()> {
    let byte_at = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    let bytes: Option<Vec<u8>> = (0..hex.len()).step_by(2).map(byte_at).collect();
    let task = FileTask::decode(bytes.ok_or(ErrorKind::InvalidInput)?.as_slice())?;
    let stream = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let result = perform(task, stream)
        .unwrap_or_else(|failure| FileTaskResult { failure: Some(failure), ..Default::default() });
    io::stderr().write_all(&result.encode_to_vec())
}

fn perform(task: FileTask, stream: File) -> Outcome<FileTaskResult> {
    let path = Path::new(&task.path);
    let creates = matches!(task.kind, Some(Kind::Unpack(_) | Kind::MoveTo(_)));
    let _creating = creates.then(|| CreatingAs::user(&task.owner));
    match task
        .kind
        .ok_or_else(|| Failure::new(Code::Unsupported, "the agent predates this task"))?
    {
        Kind::Stat(_) => return entries::stat(path),
        Kind::List(page) => return entries::list(path, &page),
        Kind::MoveTo(target) => rearrange::move_to(path, Path::new(&target))?,
        Kind::Remove(how) => rearrange::remove(path, how.recursive)?,
        Kind::Pack(_) => pack::pack(path, stream, false)?,
        Kind::Unpack(_) => unpack::unpack(path, stream)?,
        Kind::Watch(how) => watch::watch(path, how.recursive, stream)?,
        Kind::Build(step) => image::perform(path, step, stream)?,
    }
    Ok(FileTaskResult::default())
}

/// For a path that must exist. `action` completes "cannot ...".
fn failed<'a>(action: impl Display + 'a, path: &'a Path) -> impl Fn(io::Error) -> Failure + 'a {
    move |error| {
        let is_missing = error.kind() == ErrorKind::NotFound;
        let failure = Failure::from_os(format_args!("{action} {}", path.display()), error);
        if is_missing { Failure::new(Code::FileNotFound, failure.message) } else { failure }
    }
}

/// What has gone since its folder was read is as good as never there.
fn unless_gone<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
