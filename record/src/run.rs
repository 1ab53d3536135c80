//! A run as it is stored in the history. The first seven fields are the ones that Correctless's script writes.

use crate::subject::SubjectNote;
use extrev_policy::finding::{Finding, Severity, State};
use extrev_policy::gate::{Losses, Prose};
use extrev_policy::invocation::{Effort, Model};
use extrev_policy::json::is_default;
use extrev_policy::outcome::{Cause, Kind, Status, Usage};
use extrev_policy::reviewer::Reviewer;
use extrev_policy::scorecard::Scorecard;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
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
    /// Findings of earlier rounds that this run did not repeat.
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

impl Run {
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

    /// Reads a stored run. Correctless's `record` stores whatever it is given, so fields may have any type.
    pub fn from_stored(json: &str) -> Self {
        serde_json::from_str(json)
            .unwrap_or_else(|_| Self::salvage(&serde_json::from_str(json).unwrap_or_default()))
    }

    fn salvage(run: &Value) -> Self {
        let text = |object: &Value, key| match &object[key] {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        let finding = |finding: &Value| Finding {
            id: text(finding, "id"),
            title: text(finding, "title"),
            severity: Severity::from_spelling(&text(finding, "severity")).unwrap_or_default(),
            category: text(finding, "category"),
            location: text(finding, "location"),
            description: text(finding, "description"),
            disposition: text(finding, "disposition").parse().ok(),
            disposition_reason: text(finding, "disposition_reason"),
            ..Finding::default()
        };
        Self {
            run_id: text(run, "run_id"),
            spec_slug: text(run, "spec_slug"),
            model: text(run, "model"),
            codex_version: text(run, "codex_version"),
            timestamp: text(run, "timestamp"),
            status: text(run, "status").parse().unwrap_or_default(),
            findings: run["findings"]
                .as_array()
                .into_iter()
                .flatten()
                .map(finding)
                .collect(),
            ..Self::default()
        }
    }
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
