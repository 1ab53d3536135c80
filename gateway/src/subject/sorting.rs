//! Sorts the changed files into those that are sent and those that are left out, each of these with its reason.

use super::changed_paths::ChangedPaths;
use super::contents::{self, Versions};
use super::range::Range;
use super::withholding::Withholding;
use crate::error::Result;
use crate::git::Git;
use crate::snapshot::Pinned;
use extrev_policy::reason::{Reason, is_media};
use std::collections::{BTreeMap, HashMap};

/// Where the changed files went. Each is in `before` and `after`, or in `left_out`.
#[derive(Default)]
pub struct Sorted {
    /// The files that are sent, as they were.
    pub before: Pinned,
    /// The same files, as they are now.
    pub after: Pinned,
    /// Those among them whose earlier version cannot be shown, and counts as absent.
    pub replaced: BTreeMap<Vec<u8>, Reason>,
    pub left_out: BTreeMap<Vec<u8>, Reason>,
}

impl Sorted {
    /// Sorts first by path, so that a withheld file is not read, and then by content.
    pub fn of(
        git: &Git,
        range: &Range,
        changed: &ChangedPaths,
        withholding: &Withholding,
    ) -> Result<Self> {
        let mut sorted = Self::default();
        let mut visible = Vec::new();
        for (path, sides) in changed {
            match withholding.reason(path, sides) {
                Some(reason) => sorted.leave_out(path, reason),
                None => visible.push((&path[..], sides)),
            }
        }
        let versions = contents::read(git, range, &withholding.rules, &visible)?;
        for (&(path, _), versions) in visible.iter().zip(versions) {
            if [&versions.old, &versions.new].contains(&&Err(Reason::NotFetched)) {
                return Err(contents::not_fetched(git, range)?);
            }
            sorted.add(path, versions);
        }
        sorted.recognise_unchanged_content(changed);
        Ok(sorted)
    }

    /// Names a file in place of sending it.
    pub fn leave_out(&mut self, path: &[u8], reason: Reason) {
        self.before.remove(path);
        self.after.remove(path);
        self.left_out.insert(path.to_vec(), reason);
    }

    fn add(&mut self, path: &[u8], versions: Versions) {
        let (old, new) = match (versions.old, versions.new) {
            (_, Err(reason)) | (Err(reason), Ok(None)) => return self.leave_out(path, reason),
            (Err(reason), Ok(new)) => {
                self.replaced.insert(path.to_vec(), reason);
                (None, new)
            }
            (Ok(old), Ok(new)) => (old, new),
        };
        self.before.insert(path.to_vec(), old);
        self.after.insert(path.to_vec(), new);
    }

    /// A file that cannot be shown brings nothing new if git has the same content under its old name or mode.
    fn recognise_unchanged_content(&mut self, changed: &ChangedPaths) {
        let mut deleted: HashMap<_, Vec<&[u8]>> = HashMap::new();
        let mut added = Vec::new();
        for (path, sides) in changed {
            let Some(Reason::Binary | Reason::TooLarge | Reason::InLfs) = self.left_out.get(path)
            else {
                continue;
            };
            match (&sides.old, &sides.new) {
                (Some(old), Some(new)) if old.id == new.id => {
                    self.leave_out(path, Reason::ModeOnly);
                }
                // A picture was let through unseen, so it must not become a program by its name.
                (Some(old), None) => deleted.entry((old, is_media(path))).or_default().push(path),
                (None, Some(new)) => added.push((path, new)),
                _ => {}
            }
        }
        for (to, blob) in added {
            if let Some(from) = deleted.get_mut(&(blob, is_media(to))).and_then(Vec::pop) {
                self.leave_out(from, Reason::Moved);
                self.leave_out(to, Reason::Moved);
            }
        }
    }
}
