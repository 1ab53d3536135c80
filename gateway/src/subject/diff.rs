//! Writes the files of a change that are sent as one unified diff.

use super::deadline::Deadline;
use super::file_diff::{FileDiff, Side};
use super::sorting::Sorted;
use super::{MAX_BYTES, Rendered, renames, too_large};
use crate::error::{Error, Result};
use extrev_policy::secrets::{Redactor, Tally};
use extrev_policy::text;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashSet;

/// The diff. `redacted` counts what was replaced in the old versions.
pub fn render(
    files: &Sorted,
    redactor: &Redactor,
    redacted: &mut Tally,
    deadline: Deadline,
) -> Result<Rendered> {
    let diffs = each_file(files, redactor, deadline)?;
    let largest = largest_files(&diffs);
    if diffs.iter().map(|(_, diff)| diff.text.len()).sum::<usize>() > MAX_BYTES {
        return Err(too_large_by(&largest));
    }
    let mut rendered = Rendered {
        largest_files: largest,
        ..Rendered::default()
    };
    let mut old_versions = Vec::new();
    for (path, diff) in diffs {
        rendered.text.push_str(&diff.text);
        redacted.merge(&diff.redacted);
        rendered.parts.push((text::path(path), diff.new));
        old_versions.push((text::path(path), diff.old));
    }
    // A quote is looked for in the new versions first.
    rendered.parts.append(&mut old_versions);
    Ok(rendered)
}

/// How many bytes each file takes in the diff. A moved file is there under its new name alone.
pub fn sizes<'a>(files: &'a Sorted, redactor: &Redactor) -> Result<Vec<(&'a [u8], usize)>> {
    let diffs = each_file(files, redactor, Deadline::default())?.into_iter();
    Ok(diffs.map(|(path, diff)| (path, diff.text.len())).collect())
}

fn each_file<'a>(
    files: &'a Sorted,
    redactor: &Redactor,
    deadline: Deadline,
) -> Result<Vec<(&'a [u8], FileDiff)>> {
    let moves = renames::find(&files.before, &files.after);
    let moved_away: HashSet<_> = moves.values().copied().collect();
    let shown = files.after.par_iter();
    let shown = shown.filter(|(path, _)| !moved_away.contains(&path[..]));
    let diffs = shown.map(|(path, content)| {
        let from = moves.get(&path[..]).copied().unwrap_or(path);
        let old = Side {
            path: from,
            content: files.before[from].as_ref(),
        };
        let new = Side {
            path,
            content: content.as_ref(),
        };
        let replaced = files.replaced.get(path).copied();
        let diff = FileDiff::of(old, new, replaced, redactor, deadline)?;
        Ok((&path[..], diff))
    });
    diffs.collect()
}

fn largest_files(diffs: &[(&[u8], FileDiff)]) -> Vec<(String, u64)> {
    let mut by_size = Vec::from_iter(diffs);
    by_size.sort_by_key(|(_, diff)| Reverse(diff.text.len()));
    let mut largest = Vec::new();
    for (path, diff) in by_size.into_iter().take(5) {
        largest.push((text::path(path), diff.text.len() as u64));
    }
    largest
}

fn too_large_by(largest: &[(String, u64)]) -> Error {
    let mut parts = Vec::new();
    for (name, bytes) in largest {
        parts.push(format!("{name} ({} KiB)", bytes >> 10));
    }
    let advice = format!(
        "review it in parts (--staged, --commit), or list generated files under workflow.external_review_hide. \
         The largest parts: {}",
        parts.join(", ")
    );
    too_large("the diff", &advice)
}
