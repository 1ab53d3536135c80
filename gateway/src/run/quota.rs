//! Remembers that an account is out of quota, so that its vendor is not called again until the reset.

use super::Seat;
use crate::error::{Error, Result, shown};
use crate::{files, user};
use extrev_policy::egress::LoginKind;
use extrev_policy::hash;
use extrev_policy::outcome::Cause;
use jiff::Timestamp;
use std::fs;
use std::path::PathBuf;

/// Where the vendor names no reset, as OpenAI does not for an API key.
const UNKNOWN_RESET_SECONDS: i64 = 10 * 60;
const LONGEST_SECONDS: i64 = 31 * 24 * 3600;

impl Seat {
    /// Refreshes an expired login and checks the quota. Nothing of the project is sent.
    pub fn check_account(&self) -> Result<()> {
        let file = self.quota_file()?;
        let reset = fs::read_to_string(&file)
            .ok()
            .and_then(|reset| reset.parse::<Timestamp>().ok());
        let Some(reset) = reset.filter(|&reset| reset > Timestamp::now()) else {
            return Ok(());
        };
        let (vendor, file) = (self.login.destination(self.member.reviewer), shown(file));
        Err(Error::failed(
            Cause::Quota,
            format!(
                "the quota at {vendor} is used up until {reset}, so it was not called; to try sooner, remove {file}"
            ),
        ))
    }

    /// If this cannot be saved, the vendor is only asked once more.
    pub(super) fn note_quota(&self, resets_at: Option<i64>) -> Option<()> {
        let now = Timestamp::now().as_second();
        let reset = Timestamp::from_second(
            resets_at
                .unwrap_or(now + UNKNOWN_RESET_SECONDS)
                .min(now + LONGEST_SECONDS),
        )
        .ok()?;
        let file = self.quota_file().ok()?;
        files::create_private_folder(file.parent()?).ok()?;
        fs::write(file, reset.to_string()).ok()
    }

    /// Another key or account has a quota of its own. A subscription's token changes, and so is no part of the name.
    fn quota_file(&self) -> Result<PathBuf> {
        let headers = self.login.headers(None)?;
        let lasting = headers
            .iter()
            .filter(|(name, _)| self.login.kind == LoginKind::ApiKey || *name != "authorization");
        let destination = self.login.destination(self.member.reviewer);
        let account = [destination.as_bytes(), self.login.source.as_bytes()]
            .into_iter()
            .chain(lasting.map(|(_, value)| value.as_bytes()));
        Ok(user::state_folder().join("quota").join(format!(
            "{}-{}",
            self.member.reviewer,
            &hash::of_parts(account)[..8]
        )))
    }
}
