//! A run as it is stored in the history. The first seven fields are the ones that Correctless's script writes.

use crate::problem::ProblemId;
use crate::subject::SubjectNote;
use extrev_policy::finding::{Finding, Severity, State};
use extrev_policy::gate::{Losses, Prose};
use extrev_policy::invocation::{Effort, Model};
use extrev_policy::json::{self, is_default};
use extrev_policy::outcome::{Cause, Kind, Status, Usage};
use extrev_policy::reviewer::Reviewer;
use extrev_policy::scorecard::Scorecard;
use extrev_policy::words;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

/// In place of a model's name, where the choice was the CLI's and it made no request.
pub const DEFAULT_MODEL: &str = "default";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Run {
    pub run_id: String,
    pub spec_slug: String,
    pub model: String,
    /// The version of whichever CLI ran.
    pub codex_version: String,
    pub timestamp: String,
    pub status: Status,
    /// Only this run's own answer.
    pub findings: Vec<Finding>,
    pub kind: Kind,
    /// Absent in a record of Correctless's script, where it is codex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<Reviewer>,
    /// Absent where it was left to the CLI.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
    /// Shared by the runs of one panel or council.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// Every member of its panel, so that one who was never recorded is missed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub panel: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// extrev's own words on why the run is not `completed`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// What the CLI or the vendor said when it failed. Untrusted.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diagnostic: String,
    /// Given to `extrev record`; extrev did not see the review.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reported_by_caller: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<SubjectNote>,
    #[serde(skip_serializing_if = "is_default")]
    pub prose: Prose,
    #[serde(skip_serializing_if = "is_default")]
    pub losses: Losses,
    /// The problems of earlier rounds that this one found gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<ProblemId>,
    /// Those of them whose quoted code was gone. They open again if it comes back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<ProblemId>,
    /// Problems that were reported under another name, and whose code this subject adds or removes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub taken_up: Vec<ProblemId>,
    /// Fixed problems that are open again, since the content or the code that had them is back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reopened: Vec<ProblemId>,
    /// Runs under other names, such as a branch's former one, whose rounds this run goes on from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<String>,
    /// Only problems that concern the change's own files count, as with `--staged` and `--commit`.
    #[serde(skip_serializing_if = "is_default")]
    pub own_files_only: bool,
    /// Only in version 1 of the format: copies of the earlier findings that this run did not repeat.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<Carried>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scorecard: Option<Scorecard>,
    /// A message's place in a council: `question`, `opening`, `round N`, `final answer` or `check`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub step: String,
    /// Names the conversation that is saved for a follow-up, on the machine where this ran.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub conversation: String,
    /// The run or session whose conversation this one continues.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub continues: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Carried {
    /// The run that reported it, for `set-disposition`.
    pub run_id: String,
    pub state: State,
    pub finding: Finding,
}

/// What the jail and the broker saw. It holds kinds and counts of secrets, never values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Receipt {
    /// SHA-256 over the names and contents of the files that the reviewer could read.
    pub snapshot: String,
    /// SHA-256 over subject, snapshot, prompt and reviewer, for `--reuse`.
    pub request: String,
    /// How much of the prompt reached the vendor.
    pub delivery: Delivery,
    pub files: u64,
    pub layers: Vec<String>,
    /// What flags opened beyond the defaults.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub widened: Vec<String>,
    /// The host in the vendor's place, where the user's config names one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub endpoint: String,
    pub hosts: Vec<String>,
    pub requests: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    pub millis: u64,
    pub tool_calls: u64,
    /// The first commands and files that the reviewer used. Untrusted.
    pub used: Vec<String>,
    pub hidden: BTreeMap<String, u64>,
    pub redacted: BTreeMap<String, u64>,
    pub refused: BTreeMap<String, u64>,
}

words! {
    /// How much of a prompt reached the vendor, as the broker saw it.
    #[derive(Default)]
    pub enum Delivery {
        /// Every line of the subject stood in a request that the vendor took.
        Whole = "whole",
        /// The subject did not fit the prompt, and lay in files for the reviewer to open.
        TooLarge = "too_large",
        /// An input lay in such files, and not all of them were opened.
        Unopened = "unopened",
        /// Some line of the prompt stood in no request that the vendor took.
        NotSent = "not_sent",
        /// Version 1 of the format did not check, and its completed reviews count as they did.
        #[default]
        NotChecked = "not_checked",
    }
}

impl Run {
    /// Whether the reviewer gave a usable answer.
    pub fn is_completed(&self) -> bool {
        self.status == Status::Completed
    }

    /// The subject, if extrev itself asked for findings on it.
    pub fn reviewed_subject(&self) -> Option<&SubjectNote> {
        if self.kind.seeks_findings() && !self.reported_by_caller {
            self.subject.as_ref()
        } else {
            None
        }
    }

    /// Whether it is a completed review, which can raise and close its subject's problems.
    pub fn is_round(&self) -> bool {
        self.is_completed() && self.reviewed_subject().is_some()
    }

    /// Whether both are members of one panel.
    pub fn is_in_panel_with(&self, other: &Self) -> bool {
        !self.group.is_empty() && self.group == other.group
    }

    /// The hash of the copy of the project that the reviewer had.
    pub fn snapshot(&self) -> Option<&str> {
        Some(&self.receipt.as_ref()?.snapshot)
    }

    /// Whether both saw the same subject in the same project.
    pub fn has_content_of(&self, other: &Self) -> bool {
        match (&self.subject, &other.subject) {
            (Some(ours), Some(theirs)) => {
                ours.hash == theirs.hash && self.snapshot() == other.snapshot()
            }
            _ => false,
        }
    }

    /// Whether the prompt, with its list of earlier problems, went to the vendor.
    pub fn reached_the_model(&self) -> bool {
        self.receipt
            .as_ref()
            .is_some_and(|receipt| receipt.delivery != Delivery::NotSent)
    }

    /// Correctless's script names no reviewer, and knows only codex.
    pub fn reviewer(&self) -> Reviewer {
        self.reviewer.unwrap_or(Reviewer::Codex)
    }

    /// `codex`, or `codex/security` with a role.
    pub fn member(&self) -> String {
        if self.role.is_empty() {
            self.reviewer().to_string()
        } else {
            format!("{}/{}", self.reviewer(), self.role)
        }
    }

    /// Who wrote a council's message.
    pub fn speaker(&self) -> String {
        if self.reported_by_caller {
            "the caller".into()
        } else {
            self.member()
        }
    }

    /// The model to ask again, if the record names one.
    pub fn chosen_model(&self) -> Option<Model> {
        Model::from_user(&self.model)
            .ok()
            .filter(|_| self.model != DEFAULT_MODEL)
    }

    /// Reads a stored run. Correctless's `record` stores whatever it is given, so a field may have
    /// any type, and one that makes no sense must not cost the others.
    pub fn from_stored(json: &str) -> Self {
        if let Ok(run) = serde_json::from_str(json) {
            return run;
        }
        let mut run = as_digested(json);
        let mut findings = Vec::new();
        if let Some(Value::Array(stored)) = run.get_mut("findings").map(Value::take) {
            for mut finding in stored {
                let spelling = finding["severity"]
                    .as_str()
                    .and_then(Severity::from_spelling);
                if let Some(severity) = spelling {
                    finding["severity"] = severity.as_str().into();
                }
                findings.push(usable_fields(finding));
            }
        }
        Self {
            findings,
            ..usable_fields(run)
        }
    }
}

/// A run's digest is of its canonical form, so a spelling such as `1.0` for `1` must read as that
/// form does. A run that has no such form matches no digest of extrev's, and is read as it can be.
fn as_digested(stored: &str) -> Value {
    json::canonical_with(stored, &mut |_| ())
        .and_then(|canonical| json::strict(&canonical))
        .or_else(|_| serde_json::from_str(stored))
        .or_else(|_| serde_json::from_str(&without_surrogates(stored)))
        .unwrap_or_default()
}

/// A program that cuts a string can leave half of a surrogate pair, which is JSON and no text.
fn without_surrogates(json: &str) -> String {
    let mut pieces = json.split(r"\ud");
    let mut whole = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        whole += r"\ufffd";
        whole += piece.get(3..).unwrap_or_default();
    }
    whole
}

/// Reads each field of an object that can be read, as it is or as text.
fn usable_fields<T: DeserializeOwned + Default>(object: Value) -> T {
    let Value::Object(fields) = object else {
        return T::default();
    };
    let mut usable = Map::new();
    for (key, value) in fields {
        if value.is_null() {
            continue;
        }
        let as_text = Value::from(value.to_string());
        for form in [value, as_text] {
            if T::deserialize(json!({&key: &form})).is_ok() {
                usable.insert(key, form);
                break;
            }
        }
    }
    T::deserialize(Value::Object(usable)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_with_odd_fields_still_opens() {
        let stored = r#"{"run_id":"r","model":null,"status":"completed","findings":[{"id":7,"severity":"p1"},"x"]}"#;
        let run = Run::from_stored(stored);
        assert_eq!(
            (run.run_id.as_str(), run.status, run.findings.len()),
            ("r", Status::Completed, 2)
        );
        assert_eq!(
            (run.findings[0].id.as_str(), run.findings[0].severity),
            ("7", Severity::High)
        );
    }
}
