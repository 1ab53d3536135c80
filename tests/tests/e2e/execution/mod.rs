//! Whether a CLI really gave an answer, in unusual surroundings too.

mod agent_sandbox;
mod leftovers;
mod process_limit;
mod receipt;
mod upgrade;
mod words;

/// codex's two kinds of model: one that calls functions, and one that writes scripts.
pub const CODEX_MODELS: [&str; 2] = ["gpt-5.5", "gpt-6.3-astra"];
