//! Which of a change's files are withheld. Its older end can hold what the work tree's rules no longer mention.

use super::Reader;
use super::range::Range;
use super::versions::Changed;
use crate::error::{Error, Result};
use crate::git::Git;
use crate::snapshot::listing::{self, Stored};
use crate::snapshot::{Version, rules};
use extrev_policy::visibility::{self, Visibility};
use std::collections::HashSet;

pub struct Withholding {
    pub rules: Visibility,
    pub at_base: Vec<Stored>,
    now_ignored: HashSet<Vec<u8>>,
}

impl Withholding {
    pub fn of(reader: Reader, git: &Git, range: &Range, files: &[Changed]) -> Result<Self> {
        let read = |commit: &str, may_be_ignored: bool| {
            if commit.is_empty() || files.is_empty() {
                return Ok::<_, Error>(Default::default());
            }
            let ignored = || {
                if may_be_ignored {
                    listing::ignored_since(git, commit)
                } else {
                    Ok(HashSet::new())
                }
            };
            let (stored, ignored) = rayon::join(|| listing::stored_in(git, Some(commit)), ignored);
            Ok((stored?, ignored?))
        };
        // Untracking a file and ignoring it shows as a deletion, whose lines are the very ones to be kept in.
        let deletes = files.iter().any(|file| file.new == Ok(None));
        let head = if let Version::Commit(head) = &range.version {
            head
        } else {
            ""
        };
        let (base, head) = rayon::join(|| read(&range.base, deletes), || read(head, true));
        let ((at_base, ignored), (at_head, more_ignored)) = (base?, head?);
        let mut rules = rules::for_paths(
            git.tree(),
            reader.rules.clone(),
            files.iter().map(|file| &file.path[..]),
        )?;
        for stored in [&at_base, &at_head] {
            rules
                .others
                .extend(rules::stored_lists(git, stored, |path| {
                    rules::is_absent_config(git.tree(), path)
                })?);
        }
        Ok(Self {
            rules,
            at_base,
            now_ignored: &ignored | &more_ignored,
        })
    }

    pub fn reason(&self, path: &[u8]) -> Option<&'static str> {
        let is_ignored = self.now_ignored.contains(path) && !self.rules.is_shown(path);
        self.rules
            .withheld(path)
            .or(is_ignored.then_some(visibility::IGNORED))
    }
}
