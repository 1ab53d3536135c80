//! The CLIs that extrev can confine.

crate::words! {
    pub enum Reviewer { Codex = "codex", Claude = "claude", Gemini = "gemini" }
}

impl Reviewer {
    /// Who receives what the reviewer reads.
    pub fn vendor(self) -> &'static str {
        match self {
            Self::Codex => "OpenAI",
            Self::Claude => "Anthropic",
            Self::Gemini => "Google",
        }
    }

    pub fn npm_package(self) -> &'static str {
        match self {
            Self::Codex => "@openai/codex",
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Gemini => "@google/gemini-cli",
        }
    }
}
