//! The hash chain over runs and dispositions, and which of its records can be relied on.

mod anchor;
mod fault;
pub mod journal;

mod stored;

mod verify;

pub use fault::{Commits, Fault, Harm};

pub(crate) use anchor::Anchor;
pub(crate) use stored::spelled;
pub use stored::{StoredLink, StoredRun, overwritten};
pub use verify::{Basis, Report, verify};

use crate::problem::ProblemId;
use extrev_policy::finding::{Disposition, Severity};
use extrev_policy::text;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A `prev` or `resumes` that names no link.
pub const NONE: &str = "";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Event {
    /// `digest` covers the run without its dispositions, which have links of their own.
    Run {
        run_id: String,
        subject: String,
        digest: String,
    },
    /// The last decision on a problem stands. A `value` of null takes the one before it back.
    Disposition {
        run_id: String,
        finding: String,
        value: Option<Disposition>,
        reason: String,
        at: String,
        /// Present where the decision was made on the problem, and not on this one report of it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        problem: Option<DecidedProblem>,
    },
    /// A run that the writer cannot vouch for: `repair` took it in, or the journal was read-only.
    Adopted { run_id: String, digest: String },
    /// The next link replaced a disposition that no link stood for. `fault` is that fault's id.
    Overwritten {
        run_id: String,
        finding: String,
        fault: String,
    },
    /// `original` is the SHA-256 of the damaged file, and `joins` the last links of the sides of a conflict.
    Repaired {
        damage: String,
        original: String,
        joins: Vec<String>,
        at: String,
    },
    /// The user chose to go on in spite of the faults with these ids.
    Accepted {
        faults: Vec<String>,
        reason: String,
        at: String,
    },
}

/// A problem as the person who decided on it saw it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DecidedProblem {
    /// Its id.
    pub id: ProblemId,
    /// A dismissal does not cover a worse report.
    pub severity: Severity,
}

impl Event {
    /// Empty for an event that is about no one run.
    pub fn run_id(&self) -> &str {
        match self {
            Self::Run { run_id, .. }
            | Self::Adopted { run_id, .. }
            | Self::Disposition { run_id, .. }
            | Self::Overwritten { run_id, .. } => run_id,
            Self::Repaired { .. } | Self::Accepted { .. } => "",
        }
    }

    /// What to call it, apart from its run. Empty for the run itself.
    pub fn part(&self) -> String {
        match self {
            Self::Run { .. } | Self::Adopted { .. } => String::new(),
            Self::Disposition { finding, .. } | Self::Overwritten { finding, .. } => {
                disposition_of(finding)
            }
            Self::Repaired { at, .. } => format!("the repair of {}", text::brief(at, 40)),
            Self::Accepted { at, .. } => format!("the acceptance of {}", text::brief(at, 40)),
        }
    }
}

fn disposition_of(finding: &str) -> String {
    format!("the disposition of {}", text::brief(finding, 80))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub event: Event,
    /// The hash of the link before it in the file.
    pub prev: String,
    /// Present when the writer's own head was not `prev`. It names that head, so a later write neither hides
    /// a removal nor vouches for links that someone else added.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumes: Option<String>,
    pub hash: String,
}

impl Link {
    pub fn new(event: Event, prev: &str, own_head: &str) -> Self {
        let resumes = (own_head != prev).then(|| own_head.to_owned());
        let link = Self {
            event,
            prev: prev.to_owned(),
            resumes,
            hash: String::new(),
        };
        Self {
            hash: link.computed_hash(),
            ..link
        }
    }

    /// `None` if the stored link is malformed or does not match its hash.
    pub fn read(stored: &str) -> Option<Self> {
        StoredLink::read(stored).intact().cloned()
    }

    /// SHA-256 of the link's canonical JSON without `hash`.
    pub fn computed_hash(&self) -> String {
        StoredLink::read(&serde_json::to_string(self).expect("a link is plain data")).computed_hash
    }
}

/// SHA-256 of a run's canonical JSON without its findings' `disposition` and `disposition_reason`.
pub fn digest(run: Value) -> String {
    StoredRun::read(&run.to_string()).digest
}
