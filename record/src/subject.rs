//! What a run was about, and what became of each changed file.

use extrev_policy::json::is_default;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What was reviewed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SubjectNote {
    /// The same for every round on one spec or branch.
    pub key: String,
    pub label: String,
    /// SHA-256 of the subject's content.
    pub hash: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub commit: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub base: String,
    #[serde(skip_serializing_if = "is_default")]
    pub files_reviewed: u64,
    /// How many paths git says have changed. Absent for a document, and in version 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files_changed: Option<u64>,
    /// The changed files that are in the diff, sorted. A moved file is here under both names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Changed files that the diff does not show, each with the reason.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, String>,
    /// Files that the change keeps from its own review: by a rule that it adds, or as binary or too large.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub self_hidden: Vec<String>,
    /// If the diff did not fit the prompt, the files that take the most room in it, each with its bytes.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub largest_files: BTreeMap<String, u64>,
}

impl SubjectNote {
    /// Whether this is a change, and not a document or a question.
    pub fn is_change(&self) -> bool {
        self.key.starts_with("change:")
    }

    /// `spec`, `plan`, `account` or `change`.
    pub fn noun(&self) -> &str {
        self.key.split_once(':').map_or(&self.key, |(noun, _)| noun)
    }

    /// The branch of a change, or `commit-…` for a detached HEAD or a single commit.
    pub fn branch(&self) -> Option<&str> {
        self.key.strip_prefix("change:")
    }

    /// Whether a file is part of the change, sent or not.
    pub(crate) fn touches(&self, file: &String) -> bool {
        self.files.contains(file) || self.left_out.contains_key(file)
    }

    /// Whether git found nothing changed.
    pub fn is_empty_change(&self) -> bool {
        !self.needs_a_reviewer() && self.left_out.is_empty()
    }

    /// False for a change of which nothing can be shown to a model, such as one picture.
    pub fn needs_a_reviewer(&self) -> bool {
        !self.is_change() || self.files_reviewed > 0
    }

    /// Whether the files that were sent and those that were named add up to what git counted.
    /// Version 1 of the format did not count, so its records are taken at their word.
    pub fn is_accounted_for(&self) -> bool {
        let accounted = self.files_reviewed + self.left_out.len() as u64;
        self.files_changed
            .is_none_or(|changed| changed == accounted)
    }

    /// How many files were left out although they could hold code.
    pub fn files_held_back(&self) -> usize {
        self.self_hidden.len() - self.files_partly_sent()
    }

    /// How many files were sent with something redacted that could be code.
    pub fn files_partly_sent(&self) -> usize {
        let sent = self
            .self_hidden
            .iter()
            .filter(|path| !self.left_out.contains_key(*path));
        sent.count()
    }
}
