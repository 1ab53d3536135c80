//! One limit on a user's running reviewers, across all of their repositories. A place is a lock, so a killed run
//! gives its place back.

use crate::error::{Error, Result};
use crate::{files, interrupt, user};
use extrev_policy::outcome::Cause;
use std::fs::File;
use std::time::Duration;

/// Held while a reviewer runs.
pub struct Place(#[expect(dead_code, reason = "held for its lock")] Option<File>);

impl Place {
    /// Waits for one of `limit` places, and calls `queued` once if it has to.
    pub fn take(limit: usize, wait: bool, queued: impl FnOnce()) -> Result<Self> {
        let folder = user::state_folder().join("running");
        let open = |n: usize| {
            File::options()
                .append(true)
                .create(true)
                .open(folder.join(n.to_string()))
        };
        if files::create_private_folder(&folder).is_err() || open(0).is_err() {
            // An account with no home to write in, as in some containers, has nowhere to count.
            return Ok(Self(None));
        }
        let mut queued = Some(queued);
        loop {
            if let Some(place) = (0..limit)
                .flat_map(open)
                .find(|place| place.try_lock().is_ok())
            {
                return Ok(Self(Some(place)));
            }
            if !wait {
                let advice = "wait, or raise max_running in your config";
                return Err(Error::failed(
                    Cause::CapacityBlocked,
                    format!(
                        "capacity_blocked: your limit of {limit} running at once is reached; {advice}"
                    ),
                ));
            }
            queued.take().into_iter().for_each(|queued| queued());
            std::thread::sleep(Duration::from_millis(50));
            interrupt::check()?;
        }
    }
}
