//! Errors that name the thing, the cause and the way out, and the exit codes.

use extrev_policy::gate::Unparsable;
use extrev_policy::outcome::Cause;
use extrev_policy::refusal::Refusal;
use extrev_policy::text;
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    /// The command's answer is no.
    No = 1,
    /// Wrong usage, or input that cannot be used.
    Usage = 2,
    NoReview = 3,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// extrev's own words. Text from elsewhere is neutralised before it goes in.
    pub message: String,
    pub exit: Exit,
    /// Set when this ends a run, which is then recorded with it.
    pub cause: Option<Cause>,
}

impl Error {
    pub fn usage(message: impl Display) -> Self {
        Self {
            message: message.to_string(),
            exit: Exit::Usage,
            cause: None,
        }
    }

    pub fn no(message: impl Display) -> Self {
        Self {
            exit: Exit::No,
            ..Self::usage(message)
        }
    }

    pub fn failed(cause: Cause, message: impl Display) -> Self {
        Self::usage(message).or_cause(cause)
    }

    /// Gives the error a cause, unless it has a more exact one.
    pub fn or_cause(self, cause: Cause) -> Self {
        Self {
            exit: Exit::NoReview,
            cause: self.cause.or(Some(cause)),
            ..self
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::usage(refusal)
    }
}

impl From<Unparsable> for Error {
    fn from(why: Unparsable) -> Self {
        Self::failed(Cause::Answer, format!("unparsable: {why}"))
    }
}

/// Names the step, and the path, in an error from the system or a library.
pub trait Context<T> {
    fn step(self, step: &str) -> Result<T>;
    fn at(self, step: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn step(self, step: &str) -> Result<T> {
        self.map_err(|fault| Error::usage(format!("cannot {step}: {fault}")))
    }

    fn at(self, step: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|fault| Error::usage(format!("cannot {step} {}: {fault}", shown(path))))
    }
}

/// A path as it may be printed.
pub fn shown(path: impl AsRef<Path>) -> String {
    text::path(path.as_ref().as_os_str().as_bytes())
}
