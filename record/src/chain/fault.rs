//! One way in which a history differs from what was written, and whether git accounts for it.

use extrev_policy::{hash, text, words};
use serde::Serialize;
use std::collections::HashSet;

words! {
    pub enum Harm {
        Damaged = "damaged",
        Edited = "edited",
        Removed = "removed",
        Reordered = "reordered",
        Duplicated = "duplicated",
        Ambiguous = "ambiguous",
        Unlinked = "unlinked",
        Forged = "forged",
        Foreign = "foreign",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Fault {
    /// Names the fault and the state of its record, so accepting it does not cover a later change.
    pub id: String,
    pub harm: Harm,
    /// Empty if it is about no one run. Safe to print, as is `record`.
    pub run_id: String,
    pub record: String,
    /// The link that is missing or foreign, where a checkout could be the cause.
    #[serde(skip)]
    pub link: Option<String>,
    /// The link is only named as another writer's head, and may be on a branch that was never fetched.
    #[serde(skip)]
    pub(super) hearsay: bool,
}

/// The links in the committed versions of a history. Only those that were asked about need be here.
#[derive(Default)]
pub struct Commits {
    /// In `HEAD` or an ancestor.
    pub behind_head: HashSet<String>,
    /// In any other commit that git knows.
    pub elsewhere: HashSet<String>,
}

impl Commits {
    /// What may be a link's hash in one version of a history, however it is formatted or damaged.
    pub fn hashes(version: &[u8]) -> impl Iterator<Item = &str> {
        const KEY: &[u8] = b"\"hash\"";
        memchr::memmem::find_iter(version, KEY).filter_map(|at| {
            let value = version[at + KEY.len()..]
                .trim_ascii_start()
                .strip_prefix(b":")?
                .trim_ascii_start();
            str::from_utf8(value.get(1..65)?).ok()
        })
    }
}

impl Fault {
    pub fn new(harm: Harm, run_id: &str, part: &str, state: &[&str]) -> Self {
        let id = hash::of_parts([harm.as_str(), run_id, part].iter().chain(state))[..32].to_owned();
        let (run_id, part) = (text::brief(run_id, 256), text::brief(part, 256));
        let record = match (run_id.as_str(), part.as_str()) {
            ("", "") => "a run with no id".into(),
            ("", _) => part,
            (_, "") => format!("run {run_id}"),
            _ => format!("{part} in run {run_id}"),
        };
        Self {
            id,
            harm,
            run_id,
            record,
            link: None,
            hearsay: false,
        }
    }

    /// A chained run that now has another digest.
    pub(crate) fn of_changed_run(run_id: &str, digest: &str) -> Self {
        Self::new(Harm::Edited, run_id, "", &[digest])
    }

    /// Its id depends on the link alone, so it is the same with and without a journal to name the record.
    pub(crate) fn of_link(harm: Harm, run_id: &str, part: &str, hash: &str) -> Self {
        Self {
            id: Self::new(harm, "", "", &[hash]).id,
            link: Some(hash.into()),
            ..Self::new(harm, run_id, part, &[])
        }
    }

    pub(super) fn is_explained_by(&self, commits: &Commits) -> bool {
        let Some(link) = &self.link else { return false };
        let (behind_head, elsewhere) = (
            commits.behind_head.contains(link),
            commits.elsewhere.contains(link),
        );
        if self.harm == Harm::Foreign {
            behind_head || elsewhere
        } else {
            !behind_head && (elsewhere || self.hearsay)
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let what = match self.harm {
            Harm::Damaged => "is damaged",
            Harm::Edited => "was edited",
            Harm::Removed => "was removed",
            Harm::Reordered => "is out of order",
            Harm::Duplicated => "is there twice",
            Harm::Ambiguous => "has a duplicate key, or other JSON on which parsers disagree",
            Harm::Unlinked => "has no link in the chain",
            Harm::Forged => "was changed outside extrev",
            Harm::Foreign => "has a link that the head does not vouch for",
        };
        write!(f, "{} {what}", self.record)
    }
}
