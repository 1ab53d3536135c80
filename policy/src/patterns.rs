//! Patterns that match paths as those of a `.gitignore` do.

use crate::refusal::Refusal;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// The named classes that git knows and the `ignore` crate does not.
const CLASSES: [(&str, &str); 8] = [
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:blank:]", " \t"),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:space:]", " \t\n\r"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

/// A list of patterns, relative to one folder.
#[derive(Clone)]
pub struct Patterns(Gitignore);

impl Default for Patterns {
    fn default() -> Self {
        Self(Gitignore::empty())
    }
}

impl Patterns {
    /// A hide list. It has no negation, since a repository may hide more and never less.
    ///
    /// A pattern that cannot be understood is refused, or it would hide nothing without a word.
    pub fn new<'a>(
        key: &str,
        patterns: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, Refusal> {
        let refuse = |pattern: &str| {
            let allowed = "patterns as in .gitignore, without `!`";
            Refusal::new(key, format!("{pattern:?}"), allowed)
        };
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let line = as_line(pattern).ok_or_else(|| refuse(pattern))?;
            let for_git = as_git_reads(&line);
            if for_git.contains("[:") || builder.add_line(None, &for_git).is_err() {
                return Err(refuse(pattern));
            }
            // Git has no `*.{sql,csv}`, but whoever writes it means both. If it is no such list, the line above stands.
            if line.contains('{') && line.contains(',') {
                let _ = builder.add_line(None, &line);
            }
        }
        match builder.build() {
            Ok(patterns) => Ok(Self(patterns)),
            Err(_) => Err(refuse("too many patterns")),
        }
    }

    /// The patterns in a `.gitignore`, or `None` if they are too many to compile.
    pub fn of_gitignore(content: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(content);
        let mut builder = GitignoreBuilder::new(".");
        for line in text.trim_start_matches('\u{feff}').lines() {
            // Git passes over a line that is no pattern, too.
            let _ = builder.add_line(None, &as_git_reads(line));
        }
        builder.build().ok().map(Self)
    }

    /// Whether they match a path, or a folder that holds it. The path of a folder ends in a slash.
    pub fn matches(&self, path: &[u8]) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let is_match = |path: &[u8], is_folder| {
            !path.is_empty()
                && self
                    .0
                    .matched(OsStr::from_bytes(path), is_folder)
                    .is_ignore()
        };
        let mut slashes = memchr::memchr_iter(b'/', path);
        slashes.any(|slash| is_match(&path[..slash], true))
            || (!path.ends_with(b"/") && is_match(path, false))
    }

    /// Whether they match a file itself. In a `.gitattributes`, a folder's name says nothing of the files in it.
    pub fn matches_file(&self, path: &[u8]) -> bool {
        self.0.matched(OsStr::from_bytes(path), false).is_ignore()
    }
}

/// An entry of a hide list as a line of a `.gitignore`, or `None` if it could hide nothing.
fn as_line(pattern: &str) -> Option<String> {
    let mut line = pattern.trim_end_matches(['\r', '\n']).to_owned();
    while line.contains("//") {
        line = line.replace("//", "/");
    }
    // To git these two would match nothing: a list has no comments, and `./` means the top.
    if line.starts_with('#') {
        line.insert(0, '\\');
    } else if line.starts_with("./") {
        line = format!("/{}", line.trim_start_matches("./"));
    }
    let is_empty = line.trim_matches(['/', ' ']).is_empty();
    (!is_empty && !line.starts_with('!')).then_some(line)
}

/// Spells a line so that the `ignore` crate reads it as git does, to which a brace is an ordinary character.
fn as_git_reads(line: &str) -> String {
    let mut spelled = String::new();
    let mut is_escaped = false;
    for character in line.chars() {
        if matches!(character, '{' | '}') && !is_escaped {
            spelled.push('\\');
        }
        spelled.push(character);
        is_escaped = character == '\\' && !is_escaped;
    }
    for (name, ranges) in CLASSES {
        spelled = spelled.replace(name, ranges);
    }
    spelled
}
