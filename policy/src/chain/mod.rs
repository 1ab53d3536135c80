//! The hash chain over runs and dispositions, and which of its records can be relied on.

mod trust;

pub use trust::{Anchor, Trusted};

use crate::finding::Disposition;
use crate::{hash, json};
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
    Disposition {
        run_id: String,
        finding: String,
        value: Disposition,
        reason: String,
        at: String,
    },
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
        let link = Self { event, prev: prev.to_owned(), resumes, hash: String::new() };
        Self { hash: link.computed_hash(), ..link }
    }

    /// `None` if the stored link is malformed or does not match its hash.
    pub fn read(stored: &str) -> Option<Self> {
        serde_json::from_str(stored).ok().filter(|link: &Self| link.hash == link.computed_hash())
    }

    /// SHA-256 of the link's canonical JSON without `hash`.
    pub fn computed_hash(&self) -> String {
        let mut link = serde_json::to_value(self).expect("a link is plain data");
        link.as_object_mut().and_then(|link| link.remove("hash"));
        hash::of(json::canonical(link))
    }
}

/// SHA-256 of a run's canonical JSON without its findings' `disposition` and `disposition_reason`.
pub fn digest(mut run: Value) -> String {
    let findings = run.get_mut("findings").and_then(Value::as_array_mut).into_iter().flatten();
    for finding in findings.filter_map(Value::as_object_mut) {
        finding.remove("disposition");
        finding.remove("disposition_reason");
    }
    hash::of(json::canonical(run))
}
