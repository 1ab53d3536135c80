//! The fields after the `?` of an address, or in a form's body.

use super::layout::Page;
use crate::error::{Context, Result};
use crate::query::Filter;

/// The number of a list's page, from 1.
pub const PAGE: &str = "page";
/// What to tell the reader after a decision.
pub const NOTICE: &str = "notice";
/// The problem that was just decided.
pub const DECIDED: &str = "decided";

#[derive(Clone, Default)]
pub struct Query(Vec<(String, String)>);

impl Query {
    pub fn parse(encoded: &[u8]) -> Result<Self> {
        serde_urlencoded::from_bytes(encoded)
            .map(Self)
            .step("read the request's fields")
    }

    /// Empty if there is no such field.
    pub fn get(&self, name: &str) -> &str {
        self.0
            .iter()
            .find(|(key, _)| key == name)
            .map_or("", |(_, value)| value)
    }

    /// The values of a field that may be repeated, with commas between them.
    pub fn all(&self, name: &str) -> String {
        let named = self
            .0
            .iter()
            .filter(|(key, value)| key == name && !value.is_empty());
        Vec::from_iter(named.map(|(_, value)| value.as_str())).join(",")
    }

    /// An empty value removes the field.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.retain(|(key, _)| key != name);
        self.0.push((name.into(), value.to_string()));
        self.0.retain(|(_, value)| !value.is_empty());
        self
    }

    pub fn filter(&self) -> Result<Filter> {
        Filter::from_fields(self.0.iter().filter(|(name, _)| name != PAGE))
    }

    pub fn encode(&self) -> String {
        serde_urlencoded::to_string(&self.0).unwrap_or_default()
    }

    /// Relative, so it stays under the token.
    pub fn link(&self, page: Page) -> String {
        format!(
            "./{}{}{}",
            page.path(),
            if self.0.is_empty() { "" } else { "?" },
            self.encode()
        )
    }
}

pub fn link(page: Page, name: &str, value: &str) -> String {
    Query::default().with(name, value).link(page)
}
