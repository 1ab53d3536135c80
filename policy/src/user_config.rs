//! The user's own config. It is trusted, so it alone may widen the jail or redirect a credential.

use crate::invocation::Model;
use crate::reviewer::Reviewer;
use serde::Deserialize;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserConfig {
    /// Turned on for every project that names no reviewers of its own.
    pub reviewers: Vec<Reviewer>,
    /// Reviewers running at once, across all of the user's repositories.
    pub max_running: NonZeroUsize,
    pub hide: Vec<String>,
    pub allow_read: Vec<PathBuf>,
    codex: ReviewerConfig,
    claude: ReviewerConfig,
    gemini: ReviewerConfig,
}

impl Default for UserConfig {
    fn default() -> Self {
        Self {
            reviewers: Vec::new(),
            max_running: NonZeroUsize::new(8).expect("8 is not zero"),
            hide: Vec::new(),
            allow_read: Vec::new(),
            codex: ReviewerConfig::default(),
            claude: ReviewerConfig::default(),
            gemini: ReviewerConfig::default(),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewerConfig {
    pub bin: Option<String>,
    pub model: Option<Model>,
    /// Use the vendor although the CLI's own settings name another provider.
    pub use_vendor: bool,
    pub endpoint: Option<Endpoint>,
}

/// A server that speaks the vendor's protocol, in the vendor's place.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub url: String,
    /// The variable that holds its key. Without one, no credential is sent.
    pub key_env: Option<String>,
    /// The header for the key, where it is not the vendor's.
    pub key_header: Option<String>,
}

impl UserConfig {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = crate::text::decode(bytes)?;
        // toml's own display quotes the line, which may hold a key that was put there by mistake.
        toml::from_str(&text).map_err(|fault: toml::de::Error| {
            let line = fault
                .span()
                .map_or(1, |span| 1 + text[..span.start].matches('\n').count());
            format!("is not valid at line {line}: {}", fault.message())
        })
    }

    pub fn of(&self, reviewer: Reviewer) -> &ReviewerConfig {
        [&self.codex, &self.claude, &self.gemini][reviewer as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_key_is_named_with_its_line() {
        let config = UserConfig::parse(b"[gemini]\r\nmodel = \"qwen3:8b\"\r\n").unwrap();
        assert_eq!(
            config.of(Reviewer::Gemini).model.as_ref().unwrap().as_str(),
            "qwen3:8b"
        );
        let fault = UserConfig::parse(b"hide = []\nmax_runing = 2\n").unwrap_err();
        assert!(
            fault.contains("line 2") && fault.contains("max_runing"),
            "{fault}"
        );
    }
}
