//! Scores the redactor on labelled files. The test beside this file and the `redaction` example share it.

use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use serde::{Deserialize, Serialize};

/// So much of either end of a secret must be gone too, or it was only cut.
const END: usize = 6;

/// A file, and the exact values that must be gone from it. All else must stay.
#[derive(Serialize, Deserialize)]
pub struct Labelled {
    pub path: String,
    pub secrets: Vec<String>,
    /// Absent from a folder's `labels.json`, where the file lies under `files/`.
    #[serde(default)]
    pub text: String,
}

/// What the redactor did to a set of files.
#[derive(Default)]
pub struct Score {
    pub secrets: usize,
    /// The lines that are not blank.
    pub lines: usize,
    /// `path:line` of each secret that is left, in whole or in part.
    pub missed: Vec<String>,
    /// `path:line` of each line that lost something which is no secret.
    pub mangled: Vec<String>,
}

/// Redacts each file, knowing no values beforehand.
pub fn score(files: &[Labelled]) -> Score {
    let redactor = Redactor::new(KnownValues::default());
    let mut score = Score::default();
    for file in files {
        let redacted = redactor.redact_document(&file.path, &file.text, &mut Tally::default());
        let ordinary = without_secrets(file);
        for secret in &file.secrets {
            let at = file.text.find(secret).expect("a label is in its file");
            score.secrets += 1;
            if is_left(secret, &redacted, &ordinary) {
                let line = file.text[..at].matches('\n').count() + 1;
                score.missed.push(format!("{}:{line}", file.path));
            }
        }
        for (index, (expected, line)) in ordinary.lines().zip(redacted.lines()).enumerate() {
            score.lines += usize::from(!expected.trim().is_empty());
            if !keeps(expected, line) {
                score.mangled.push(format!("{}:{}", file.path, index + 1));
            }
        }
    }
    score
}

/// The text with a NUL for each line of each secret.
fn without_secrets(file: &Labelled) -> String {
    let mut secrets = Vec::from_iter(&file.secrets);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let mut text = file.text.clone();
    for secret in secrets {
        let holes = vec!["\0"; secret.split('\n').count()];
        text = text.replace(secret, &holes.join("\n"));
    }
    text
}

fn is_left(secret: &str, redacted: &str, ordinary: &str) -> bool {
    let characters = Vec::from_iter(secret.chars());
    let len = END.min(characters.len());
    let head = String::from_iter(&characters[..len]);
    let tail = String::from_iter(&characters[characters.len() - len..]);
    let redacted = redacted.replace("[REDACTED:named-secret]", "\0");
    redacted.contains(secret)
        || [head, tail]
            .iter()
            .any(|end| redacted.matches(end).count() > ordinary.matches(end).count())
}

/// Whether all that lies between the secrets of a line is still there, in order.
fn keeps(expected: &str, line: &str) -> bool {
    if !expected.contains('\0') {
        return expected == line;
    }
    let mut rest = line;
    for piece in expected.split('\0') {
        match rest.split_once(piece) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    true
}
