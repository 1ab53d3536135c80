//! Advice from what a failed CLI printed. It goes into the message, and decides nothing.

use std::ffi::OsString;

const UNKNOWN_FLAG: &[&str] = &["unexpected argument", "unknown option", "unknown argument"];
const SIGNED_OUT: &[&str] = &["not logged in", "401 unauthorized"];

/// Words in lower case, and the advice for them. The first that fits counts.
const HINTS: &[(&[&str], &str)] = &[
    (
        &["disk quota", "no space left"],
        "it says that the disk is full; make room in the temp folder",
    ),
    (
        &["resource temporarily unavailable", "eagain", "cannot fork"],
        "it may have reached your limit on processes; see `ulimit -u`",
    ),
    (
        &[
            "stream disconnected",
            "stream ended",
            "invalid stream",
            "terminated]",
        ],
        "it says that the vendor's reply was cut off",
    ),
    (&["usage limit", "quota"], "it says that a quota is used up"),
    (
        &[
            "permission denied",
            "eacces",
            "shared libraries",
            "cannot find module",
        ],
        "if it needs a file outside its install, add that with --allow-read",
    ),
];

/// Only extrev's own words come back. `argv` is how the CLI was run, and `sign_in` says how to sign in to it.
pub fn for_failure(said: &str, argv: &[OsString], sign_in: &str) -> Option<String> {
    let said = said.to_lowercase();
    if let Some(flag) = lacking_flag(&said, argv) {
        return Some(format!(
            "it lacks --{flag}, which extrev does not run without; update it"
        ));
    }
    if has_any(&said, SIGNED_OUT) {
        return Some(format!("it says that it is not signed in; {sign_in}"));
    }
    let (_, hint) = HINTS.iter().find(|(words, _)| has_any(&said, words))?;
    Some(hint.to_string())
}

/// The flag in `argv` that the CLI says it does not know.
fn lacking_flag<'a>(said: &str, argv: &'a [OsString]) -> Option<&'a str> {
    let complaint = said.lines().find(|line| has_any(line, UNKNOWN_FLAG))?;
    let words: Vec<_> = complaint
        .split(|c: char| !c.is_alphanumeric() && c != '-')
        .map(|word| word.trim_start_matches('-'))
        .collect();
    argv.iter()
        .filter_map(|argument| argument.to_str()?.strip_prefix("--"))
        .find(|flag| words.contains(flag))
}

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}
