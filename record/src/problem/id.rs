//! A problem's short name.

use extrev_policy::hash;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

const LENGTH: usize = 8;
/// Digits and small letters, without those that are read as others.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// Eight digits and small letters, given when a problem is first reported and kept for life.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ProblemId([u8; LENGTH]);

impl ProblemId {
    /// The id of the problem that a run's finding is the first to report.
    ///
    /// Records of version 1 store no ids, so this must never change. `attempt` counts from 0, and
    /// rises while the id is taken: Correctless's script can repeat a run's id.
    pub(crate) fn derive(run_id: &str, finding: usize, attempt: usize) -> Self {
        let digest = hash::raw(format!("{finding} {attempt} {run_id}"));
        let mut id = [0; LENGTH];
        for (letter, byte) in id.iter_mut().zip(digest) {
            *letter = ALPHABET[usize::from(byte) % ALPHABET.len()];
        }
        Self(id)
    }

    /// Safe to print anywhere.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("the alphabet is ASCII")
    }
}

/// The text has not the form of a [`ProblemId`].
#[derive(Debug, thiserror::Error)]
#[error("not a problem's id")]
pub struct NotAnId;

impl FromStr for ProblemId {
    type Err = NotAnId;

    fn from_str(text: &str) -> Result<Self, NotAnId> {
        match <[u8; LENGTH]>::try_from(text.as_bytes()) {
            Ok(id) if id.iter().all(|byte| ALPHABET.contains(byte)) => Ok(Self(id)),
            _ => Err(NotAnId),
        }
    }
}

impl TryFrom<String> for ProblemId {
    type Error = NotAnId;

    fn try_from(text: String) -> Result<Self, NotAnId> {
        text.parse()
    }
}

impl From<ProblemId> for String {
    fn from(id: ProblemId) -> Self {
        id.as_str().to_owned()
    }
}

impl fmt::Display for ProblemId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.as_str())
    }
}

impl fmt::Debug for ProblemId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.as_str())
    }
}

impl JsonSchema for ProblemId {
    fn schema_name() -> Cow<'static, str> {
        "ProblemId".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^[0-9a-z]{8}$"})
    }
}
