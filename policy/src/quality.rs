//! `--quality`: one table from a level to each vendor's model and effort.

use crate::invocation::{Effort, Model};
use crate::reviewer::Reviewer;

crate::words! {
    pub enum Quality { Auto = "auto", Fast = "fast", Standard = "standard", Strong = "strong", Max = "max" }
}

/// Level, effort, then the model for codex, Claude Code and Gemini CLI.
const TABLE: [(Quality, Effort, [&str; 3]); 4] = [
    (Quality::Fast, Effort::Low, ["gpt-6-luna", "haiku", "flash"]),
    (
        Quality::Standard,
        Effort::Medium,
        ["gpt-6.2-sol", "sonnet", "flash"],
    ),
    (
        Quality::Strong,
        Effort::High,
        ["gpt-6.3-astra", "opus", "pro"],
    ),
    (Quality::Max, Effort::Max, ["gpt-6.3-astra", "fable", "pro"]),
];

/// Word beginnings that mark work in which a miss is costly.
const RISKY: &[&str] = &[
    "authenticat",
    "authoriz",
    "authoris",
    "oauth",
    "password",
    "credential",
    "crypt",
    "permission",
    "payment",
    "billing",
    "migration",
    "sandbox",
    "unsafe",
    "mutex",
];

impl Quality {
    /// Settles `auto` by the subject's size and risk, with the reason. It never picks `max`.
    pub fn settle(self, subject: &str) -> (Self, Option<String>) {
        if self != Self::Auto {
            return (self, None);
        }
        let (lines, lower) = (subject.lines().count(), subject.to_ascii_lowercase());
        let size = crate::text::count(lines, "line");
        match RISKY.iter().find(|word| lower.contains(**word)) {
            Some(word) => (Self::Strong, Some(format!("{size}, mentions \"{word}\""))),
            None if lines > 800 => (Self::Strong, Some(size)),
            None if lines > 40 => (Self::Standard, Some(size)),
            None => (Self::Fast, Some(size)),
        }
    }

    /// `None` for `auto`, which is settled first.
    pub fn setting(self, reviewer: Reviewer) -> Option<(Model, Effort)> {
        let (_, effort, models) = TABLE.iter().find(|(level, ..)| *level == self)?;
        Some((Model::from_user(models[reviewer as usize]).ok()?, *effort))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_goes_by_size_and_risk_and_says_why() {
        let settled = |lines: usize| Quality::Auto.settle(&"x\n".repeat(lines)).0;
        assert_eq!(
            [40, 41, 800, 801].map(settled),
            [
                Quality::Fast,
                Quality::Standard,
                Quality::Standard,
                Quality::Strong
            ]
        );
        let risky = Quality::Auto.settle("Reset the Password");
        assert_eq!(
            risky,
            (
                Quality::Strong,
                Some("1 line, mentions \"password\"".into())
            )
        );
        assert_eq!(Quality::Fast.settle("password"), (Quality::Fast, None));
    }

    #[test]
    fn each_level_has_a_model_for_each_reviewer() {
        let (model, effort) = Quality::Strong.setting(Reviewer::Claude).unwrap();
        assert_eq!((model.as_str(), effort), ("opus", Effort::High));
        assert!(
            Quality::ALL[1..]
                .iter()
                .all(|level| Reviewer::ALL.iter().all(|&r| level.setting(r).is_some()))
        );
    }
}
