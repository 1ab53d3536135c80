//! A finding as it is stored and shown.

use crate::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

words! {
    /// In rising order.
    #[derive(Default)]
    pub enum Severity {
        /// Only in a record that another program wrote. The gate never gives it.
        #[default]
        Unrated = "UNRATED",
        Low = "LOW",
        Medium = "MEDIUM",
        High = "HIGH",
        Blocking = "BLOCKING",
    }
}

impl Severity {
    /// Reads the spellings that models and people commonly use.
    pub fn from_spelling(word: &str) -> Option<Self> {
        Some(
            match word
                .trim()
                .trim_matches(['[', ']'])
                .to_ascii_lowercase()
                .as_str()
            {
                "blocking" | "blocker" | "critical" | "p0" => Self::Blocking,
                "high" | "major" | "error" | "p1" => Self::High,
                "medium" | "moderate" | "warning" | "p2" => Self::Medium,
                "low" | "minor" | "nit" | "info" | "note" | "p3" => Self::Low,
                _ => return None,
            },
        )
    }
}

words! {
    pub enum Disposition {
        Accepted = "accepted",
        Rejected = "rejected",
        Modified = "modified",
        Deferred = "deferred",
        Duplicate = "duplicate",
    }
}

impl Disposition {
    /// An accepted or modified finding is a real problem, so it stays open until it is fixed.
    pub fn dismisses(self) -> bool {
        matches!(self, Self::Rejected | Self::Deferred | Self::Duplicate)
    }
}

words! {
    /// Whether a finding's quote is really in the subject or the snapshot.
    pub enum Evidence { Found = "found", NotFound = "not_found" }
}

words! {
    /// How a finding relates to earlier reviews of the same subject.
    pub enum State { New = "new", StillOpen = "still_open", Fixed = "fixed", Dismissed = "dismissed" }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Finding {
    /// `EXT-<n>`, unique within its run.
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub category: String,
    /// Text, never a path to open.
    pub location: String,
    pub description: String,
    pub disposition: Option<Disposition>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub disposition_reason: String,
    /// The lines that the finding is about, as the reviewer quoted them.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub quote: String,
    /// Absent when nothing was quoted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// A file of the subject or the snapshot, relative to the repository.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// Where the quote really starts when it was found; otherwise what the reviewer said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The definitions or headings around a quote that was found, from the outermost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<Vec<String>>,
    /// Where the quote stands there more than once: which of how many this is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurrence: Option<[usize; 2]>,
    /// The id of the problem that this reports. Absent in version 1 of the format.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub problem: String,
    /// Stays the same when lines move.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fingerprint: String,
    /// The fingerprint of the earlier finding that this one repeats.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub repeats: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
}

impl Finding {
    /// `file:line` when the quote was found there, otherwise the reviewer's own words.
    pub fn place(&self) -> String {
        match (self.evidence, self.line) {
            (Some(Evidence::Found), Some(line)) if !self.file.is_empty() => {
                format!("{}:{line}", self.file)
            }
            _ => self.location.clone(),
        }
    }
}
