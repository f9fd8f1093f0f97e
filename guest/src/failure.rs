//! Errors that name the action and its cause, for the host and for the console.

use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::protocol::Failure;
use crate::protocol::failure::Code;

pub type Outcome<T> = Result<T, Failure>;

const MAX_ID_BYTES: usize = 255;
const MAX_EXCERPT_CHARS: usize = 200;

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::Invalid, message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(Code::Conflict, message)
    }

    pub fn exhausted(message: impl Into<String>) -> Self {
        Self::new(Code::Exhausted, message)
    }

    /// `action` completes "cannot ...".
    pub fn from_os(action: impl Display, error: impl Into<io::Error>) -> Self {
        use libc::{EAGAIN, EDQUOT, EMFILE, ENFILE, ENOMEM, ENOSPC};
        let error = error.into();
        let code = match error.raw_os_error() {
            Some(EAGAIN | EDQUOT | EMFILE | ENFILE | ENOMEM | ENOSPC) => Code::Exhausted,
            _ => Code::Invalid,
        };
        Self::new(code, format!("cannot {action}: {}", cause(&error)))
    }
}

/// The error's text without the "(os error N)" that Rust appends.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((cause, _)) => cause.to_owned(),
        None => text,
    }
}

/// Quotes a caller's text for a message, which must stay small whatever was sent.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(MAX_EXCERPT_CHARS) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}

pub fn check_id(field: &str, id: &str) -> Outcome<()> {
    if id.is_empty() || id.len() > MAX_ID_BYTES {
        return Err(Failure::invalid(format!("{field} must be 1 to {MAX_ID_BYTES} bytes long")));
    }
    Ok(())
}

/// Turns a panic into the failure of one request.
pub fn contain<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Failure::new(Code::Unspecified, "the guest agent hit a bug; see the guest's console"))
    })
}

/// Names the start-up step that failed.
pub trait Context<T> {
    /// `action` completes "cannot ...".
    fn context(self, action: impl Display) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn context(self, action: impl Display) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("cannot {action}: {}", cause(&error.into()))))
    }
}
