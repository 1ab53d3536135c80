//! Why a setting was refused: the key, the value and what is allowed.

use crate::text;
use std::fmt::Display;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{key} is {value}, which is not allowed\n  allowed: {allowed}")]
pub struct Refusal {
    pub key: String,
    pub value: String,
    pub allowed: String,
}

impl Refusal {
    /// The value may come from a repository, so it is shown as one short line.
    pub fn new(key: impl Display, value: impl Display, allowed: impl Display) -> Self {
        Self {
            key: key.to_string(),
            value: text::brief(&value.to_string(), 120),
            allowed: allowed.to_string(),
        }
    }
}
