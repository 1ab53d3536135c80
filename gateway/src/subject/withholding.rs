//! Which of a change's files are withheld. Its older end can hold what the work tree's rules no longer mention.

use super::changed_paths::{ChangedPaths, Sides};
use super::range::Range;
use crate::error::Result;
use crate::git::{Git, Object, SUBMODULE_MODE};
use crate::snapshot::content::{self, MAX_FILE_BYTES};
use crate::snapshot::listing::{self, Stored};
use crate::snapshot::{Version, encrypted, rules};
use extrev_policy::reason::Reason;
use extrev_policy::secrets::{KnownValues, is_env_file};
use extrev_policy::visibility::Visibility;
use std::collections::HashSet;

/// The rules for the paths of one change.
pub struct Withholding {
    pub rules: Visibility,
    /// All files of the base.
    pub at_base: Vec<Stored>,
    /// Files of either end that git no longer tracks, and now ignores.
    now_ignored: HashSet<Vec<u8>>,
}

impl Withholding {
    /// Adds to `rules` what the two ends of the range and the places of the changed paths call for.
    pub fn of(
        git: &Git,
        range: &Range,
        rules: &Visibility,
        changed: &ChangedPaths,
    ) -> Result<Self> {
        let paths = changed.keys().map(Vec::as_slice);
        let mut withholding = Self {
            rules: rules::for_paths(git.tree(), rules.clone(), paths.clone())?,
            at_base: Vec::new(),
            now_ignored: HashSet::new(),
        };
        if changed.is_empty() {
            return Ok(withholding);
        }
        let at_base = || match range.base.as_str() {
            "" => Ok(Vec::new()),
            base => withholding.add_absent_configs(git, base),
        };
        let (encrypted, at_base) = rayon::join(|| encrypted::among(git, paths), at_base);
        withholding.rules.encrypted.extend(encrypted?);
        withholding.at_base = at_base?;
        if !range.base.is_empty() {
            // Untracking a file and ignoring it shows as a deletion, whose lines are the very ones to be kept in.
            if changed.values().any(|sides| sides.new.is_none()) {
                withholding.now_ignored = listing::ignored_since(git, &range.base)?;
            }
        }
        if let Version::Commit(head) = &range.version {
            withholding.add_absent_configs(git, head)?;
            let ignored = listing::ignored_since(git, head)?;
            withholding.now_ignored.extend(ignored);
        }
        Ok(withholding)
    }

    /// Adds the hide lists that a commit has and the work tree lacks. Returns the commit's files.
    fn add_absent_configs(&mut self, git: &Git, commit: &str) -> Result<Vec<Stored>> {
        let stored = listing::stored_in(git, Some(commit))?;
        self.rules.others.extend(rules::absent_lists(git, &stored)?);
        Ok(stored)
    }

    /// Why a changed path is withheld, if it is.
    pub fn reason(&self, path: &[u8], sides: &Sides) -> Option<Reason> {
        let is_ignored = self.now_ignored.contains(path) && !self.rules.is_shown(path);
        let reason = match self.rules.withheld(path) {
            Some(reason) => reason,
            None if is_ignored => Reason::Ignored,
            None => return None,
        };
        // A hide rule is how a project accepts what would otherwise be a gap.
        match self.rules.by_config(path) {
            Some(by_config) if reason.is_gap(path, sides.action()) => Some(by_config),
            _ => Some(reason),
        }
    }

    /// Learns the values in both versions of each withheld env file that the change touches.
    pub fn learn_env_files(
        &self,
        git: &Git,
        range: &Range,
        changed: &ChangedPaths,
        known: &mut KnownValues,
    ) -> Result<()> {
        let mut stored = Vec::new();
        for (path, sides) in changed {
            if !is_env_file(path) || self.reason(path, sides).is_none() {
                continue;
            }
            stored.extend(&sides.old);
            if range.version != Version::WorkTree {
                stored.extend(&sides.new);
            } else if let Ok(Some(file)) = content::read(git.tree(), path) {
                known.add_env_file(file.bytes());
            }
        }
        stored.retain(|blob| blob.mode != SUBMODULE_MODE);
        let ids: Vec<_> = stored.iter().map(|blob| blob.id.as_str()).collect();
        git.objects(&ids, MAX_FILE_BYTES, &mut |_, object| {
            if let Object::Content(bytes) = object {
                known.add_env_file(bytes);
            }
        })
    }
}
