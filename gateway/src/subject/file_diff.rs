//! One file's part of a diff.
//!
//! The versions are compared as they are, and only then shown redacted and escaped. So two lines that would be shown
//! alike still count as a change. Each version is redacted whole, so a hunk never shows part of a key.

use super::deadline::Deadline;
use super::edits::{self, Edit};
use super::hunks;
use crate::error::{Error, Result};
use crate::snapshot::content::Content;
use extrev_policy::file_text::{self, Encoding, FileText, LineEnds};
use extrev_policy::outcome::Cause;
use extrev_policy::reason::Reason;
use extrev_policy::secrets::{Redactor, Tally};
use extrev_policy::text;
use std::collections::HashMap;

/// One version of a file.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub path: &'a [u8],
    /// `None` if there is no such file.
    pub content: Option<&'a Content>,
}

/// A changed file, as it is sent.
pub struct FileDiff {
    /// Its notes, its header and its hunks.
    pub text: String,
    /// The whole of the old version as it is shown, since a quote may lie anywhere in it.
    pub old: String,
    /// The same for the new version.
    pub new: String,
    /// What was redacted in the old version. The reviewer's copy counts the new one.
    pub redacted: Tally,
}

impl FileDiff {
    /// `replaced` says why an earlier version that exists is not given.
    pub fn of(
        old: Side,
        new: Side,
        replaced: Option<Reason>,
        redactor: &Redactor,
        deadline: Deadline,
    ) -> Result<Self> {
        let (mut old_text, mut new_text) = (old.text(), new.text());
        let mut notes = Vec::new();
        if let Some(reason) = replaced {
            notes.push(format!(
                "it replaces a version that is not shown ({reason})"
            ));
        }
        notes.extend(note_on_encoding(old, &old_text, new, &new_text));

        let line_ends = (old_text.line_ends(), new_text.line_ends());
        let marks_returns = line_ends.1 == Some(LineEnds::Mixed);
        if let (Some(from), Some(to)) = line_ends
            && from != to
        {
            notes.push(format!("its line ends change from {from} to {to}"));
            // That says all, and every line in the hunks would bury the other edits.
            if !marks_returns {
                old_text.bytes = file_text::with_line_feeds(&old_text.bytes).into();
                new_text.bytes = file_text::with_line_feeds(&new_text.bytes).into();
            }
        }

        let (old_lines, new_lines) = (lines(&old_text.bytes), lines(&new_text.bytes));
        let edits = edits::between(&old_lines, &new_lines, deadline)?;
        let mut redacted = Tally::default();
        let mut old_shown = shown_lines(old.path, &old_text, redactor, &mut redacted)?;
        let mut new_shown = shown_lines(new.path, &new_text, redactor, &mut Tally::default())?;
        notes.extend(note_on_redaction(
            &edits,
            (&old_lines, &old_shown),
            (&new_lines, &new_shown),
        ));
        let (old_whole, new_whole) = (old_shown.concat(), new_shown.concat());
        if marks_returns && !edits.is_empty() {
            notes.push("its line ends are mixed, and ␍ marks those that are CRLF".into());
            for line in old_shown.iter_mut().chain(&mut new_shown) {
                *line = line.replace("\r\n", "␍\n");
            }
        }

        let hunks = hunks::print(&edits, &old_shown, &new_shown);
        if hunks.is_empty() && notes.is_empty() && old.path == new.path && old.mode() == new.mode()
        {
            notes.push("git stores it in another way, and its text is the same".into());
        }
        Ok(Self {
            text: patch(old, new, &notes, &hunks),
            old: old_whole,
            new: new_whole,
            redacted,
        })
    }
}

impl<'a> Side<'a> {
    fn text(self) -> FileText<'a> {
        FileText::of(self.content.map_or(&[], Content::bytes))
    }

    fn mode(self) -> Option<&'static str> {
        Some(match self.content? {
            Content::File { executable, .. } if *executable => "100755",
            Content::File { .. } => "100644",
            Content::Link(_) => "120000",
        })
    }

    fn name_in_header(self, prefix: &str) -> String {
        match self.content {
            Some(_) => format!("{prefix}/{}", text::path(self.path)),
            None => "/dev/null".into(),
        }
    }
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

/// One line for each of the file's, redacted and escaped.
fn shown_lines(
    path: &[u8],
    file: &FileText,
    redactor: &Redactor,
    tally: &mut Tally,
) -> Result<Vec<String>> {
    let clean = redactor.redact_file(path, &file.bytes, tally);
    let line_feeds = |bytes| memchr::memchr_iter(b'\n', bytes).count();
    if line_feeds(&clean) != line_feeds(&file.bytes) {
        let message = format!("redaction moved the lines of {}", text::path(path));
        return Err(Error::failed(Cause::Snapshot, message));
    }
    let escaped = file_text::escape(&clean);
    let mut shown: Vec<_> = escaped.split_inclusive('\n').map(str::to_owned).collect();
    // A last line without an end may have been redacted to nothing.
    shown.resize(lines(&file.bytes).len(), String::new());
    Ok(shown)
}

fn note_on_encoding(old: Side, old_text: &FileText, new: Side, new_text: &FileText) -> Vec<String> {
    let (from, to) = (old_text.encoding, new_text.encoding);
    let mut notes = Vec::new();
    if old.content.is_some() && new.content.is_some() && from != to {
        notes.push(format!("it changes from {from} to {to}"));
    } else if matches!(to, Encoding::Utf16Le | Encoding::Utf16Be) {
        notes.push(format!("it is {to}, and is shown as UTF-8"));
    }
    if from == Encoding::Unknown || to == Encoding::Unknown {
        notes.push("bytes that are not UTF-8 are shown as \\xNN".into());
    }
    notes
}

/// Says so where a line is removed and added, and only redaction makes the two look alike.
fn note_on_redaction(
    edits: &[Edit],
    (old_lines, old_shown): (&[&[u8]], &[String]),
    (new_lines, new_shown): (&[&[u8]], &[String]),
) -> Option<String> {
    for edit in edits {
        let removed = edit.old.clone().map(|at| (&old_shown[at], old_lines[at]));
        let removed: HashMap<_, _> = removed.collect();
        for at in edit.new.clone() {
            let alike = removed.get(&new_shown[at]);
            if alike.is_some_and(|&old| old != new_lines[at])
                && is_redacted(at, new_lines, new_shown)
            {
                return Some(
                    "a redacted value changes, so a removed line and an added one look alike"
                        .into(),
                );
            }
        }
    }
    None
}

fn is_redacted(at: usize, lines: &[&[u8]], shown: &[String]) -> bool {
    file_text::escape(lines[at]) != shown[at]
}

/// The notes come first, where `git apply` passes over them. No line of a file can start as they do.
fn patch(old: Side, new: Side, notes: &[String], hunks: &str) -> String {
    let (from, to) = (text::path(old.path), text::path(new.path));
    let mut patch = String::new();
    for note in notes {
        patch += &format!("Note on {to}: {note}.\n");
    }
    let modes = match (old.mode(), new.mode()) {
        (None, Some(mode)) => format!("new file mode {mode}\n"),
        (Some(mode), None) => format!("deleted file mode {mode}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ => String::new(),
    };
    let is_moved = old.path != new.path;
    if modes.is_empty() && hunks.is_empty() && !is_moved {
        return patch;
    }
    patch += &format!("diff --git a/{from} b/{to}\n{modes}");
    if is_moved {
        patch += &format!("rename from {from}\nrename to {to}\n");
    }
    if !hunks.is_empty() {
        let (from, to) = (old.name_in_header("a"), new.name_in_header("b"));
        patch += &format!("--- {from}\n+++ {to}\n{hunks}");
    }
    patch
}
