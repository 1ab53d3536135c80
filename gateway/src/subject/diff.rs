//! Writes a change as a unified diff. Each version is redacted whole first, so a hunk never shows part of a key.

use super::{Change, MAX_BYTES, Rendered, too_large};
use crate::error::Result;
use crate::snapshot::Pinned;
use crate::snapshot::content::Content;
use extrev_policy::secrets::{Redactor, Tally};
use extrev_policy::text;
use imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};
use rayon::prelude::*;
use std::collections::HashMap;
use std::fmt::Write;

struct Part {
    name: String,
    diff: String,
    old: String,
    redacted: Tally,
}

pub fn render(change: &Change, after: &Pinned, redactor: &Redactor, redacted: &mut Tally) -> Result<Rendered> {
    let renamed = renames(&change.before, after);
    let parts = change.before.par_iter().map(|(path, old)| {
        let (name, new) = (text::path(path), &after[path]);
        // The snapshot counts what is redacted in the new version.
        let mut redacted = Tally::default();
        let clean = |content: &Option<Content>, tally: &mut Tally| {
            let bytes = redactor.redact(content.as_ref().map_or(&[], Content::bytes), tally);
            String::from_utf8_lossy(&bytes).replace("\r\n", "\n")
        };
        let (old_text, new_text) = (clean(old, &mut redacted), clean(new, &mut Tally::default()));
        let mut diff = format!("diff --git a/{name} b/{name}\n");
        let _ = match (renamed.get(&path[..]), mode(old), mode(new)) {
            (Some(other), None, _) => writeln!(diff, "rename from {}", text::path(other)),
            (Some(other), ..) => writeln!(diff, "rename to {}", text::path(other)),
            (_, None, Some(mode)) => write!(diff, "new file mode {mode}\n--- /dev/null\n+++ b/{name}\n"),
            (_, Some(mode), None) => write!(diff, "deleted file mode {mode}\n--- a/{name}\n+++ /dev/null\n"),
            (_, Some(from), Some(to)) if from != to => {
                write!(diff, "old mode {from}\nnew mode {to}\n--- a/{name}\n+++ b/{name}\n")
            }
            _ if old_text == new_text => writeln!(diff, "(only line ends, encoding or redacted values differ)"),
            _ => write!(diff, "--- a/{name}\n+++ b/{name}\n"),
        };
        if !renamed.contains_key(&path[..]) {
            diff.push_str(&hunks(&old_text, &new_text));
        }
        (Part { name, diff, old: old_text, redacted }, new_text)
    });
    let (mut parts, new_texts): (Vec<_>, Vec<_>) = parts.unzip();
    if parts.iter().map(|part| part.diff.len()).sum::<usize>() > MAX_BYTES {
        parts.sort_by_key(|part| std::cmp::Reverse(part.diff.len()));
        let largest = parts.iter().take(5).map(|part| format!("{} ({} KiB)", part.name, part.diff.len() >> 10));
        let advice =
            "review it in parts (--staged, --commit), or list generated files under workflow.external_review_hide";
        return Err(too_large(
            "the diff",
            &format!("{advice}. The largest parts: {}", Vec::from_iter(largest).join(", ")),
        ));
    }
    let mut rendered =
        Rendered { parts: parts.iter().map(|part| part.name.clone()).zip(new_texts).collect(), text: String::new() };
    for part in parts {
        rendered.text.push_str(&part.diff);
        redacted.merge(&part.redacted);
        rendered.parts.push((part.name, part.old));
    }
    Ok(rendered)
}

fn mode(content: &Option<Content>) -> Option<&'static str> {
    content.as_ref().map(|content| match content {
        Content::File { executable: false, .. } => "100644",
        Content::File { executable: true, .. } => "100755",
        Content::Link(_) => "120000",
    })
}

fn hunks(old: &str, new: &str) -> String {
    let lines = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Histogram, &lines);
    diff.postprocess_lines(&lines);
    diff.unified_diff(&BasicLineDiffPrinter(&lines.interner), UnifiedDiffConfig::default(), &lines).to_string()
}

/// Pairs each file that moved unchanged with its other name, both ways.
fn renames<'a>(before: &'a Pinned, after: &'a Pinned) -> HashMap<&'a [u8], &'a [u8]> {
    let only_in = |this: &'a Pinned, other: &'a Pinned| {
        let alone = this.iter().filter(|(path, _)| other[*path].is_none());
        alone.filter_map(|(path, content)| Some(((content.as_ref()?.bytes(), mode(content)), &path[..])))
    };
    let mut deleted: HashMap<_, _> = only_in(before, after).collect();
    let moved = only_in(after, before).filter_map(|(content, to)| Some((deleted.remove(&content)?, to)));
    moved.flat_map(|(from, to)| [(from, to), (to, from)]).collect()
}
