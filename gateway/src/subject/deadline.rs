//! Ends the making of a diff when the user's time is up, or a signal has come.

use crate::error::{Error, Result};
use crate::interrupt;
use extrev_policy::outcome::Cause;
use std::time::{Duration, Instant};

/// When to give up. The default is never, short of a signal.
#[derive(Clone, Copy, Default)]
pub struct Deadline(Option<(Instant, Duration)>);

impl Deadline {
    /// This long from now.
    pub fn after(limit: Option<Duration>) -> Self {
        Self(limit.map(|limit| (Instant::now(), limit)))
    }

    /// An error once the work must end.
    pub fn check(self) -> Result<()> {
        interrupt::check()?;
        match self.0 {
            Some((started, limit)) if started.elapsed() > limit => Err(Error::failed(
                Cause::Timeout,
                format!("timed out after {limit:?} while making the diff; raise --timeout"),
            )),
            _ => Ok(()),
        }
    }
}
