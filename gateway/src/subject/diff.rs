//! Writes a change as a unified diff. Each version is redacted whole first, so a hunk never shows part of a key.

use super::{Change, MAX_BYTES, Rendered, binary, hunks, renames, too_large};
use crate::error::Result;
use crate::snapshot::Pinned;
use crate::snapshot::content::Content;
use extrev_policy::secrets::{Redactor, Tally};
use extrev_policy::text;
use rayon::prelude::*;
use std::collections::HashSet;

struct Part {
    name: String,
    diff: String,
    old: String,
    redacted: Tally,
}

pub fn render(
    change: &Change,
    after: &Pinned,
    redactor: &Redactor,
    redacted: &mut Tally,
) -> Result<Rendered> {
    let renamed = renames::find(&change.before, after);
    let moved_away: HashSet<_> = renamed.values().copied().collect();
    let parts = after
        .par_iter()
        .filter(|(path, _)| !moved_away.contains(&path[..]))
        .map(|(path, new)| {
            let from = renamed.get(&path[..]).copied().unwrap_or(path);
            let (name, old) = (text::path(path), &change.before[from]);
            let clean = |content: &Option<Content>, tally: &mut Tally| match content
                .as_ref()
                .map_or(&[][..], Content::bytes)
            {
                bytes if binary::is_binary(bytes) => "(binary content)\n".to_owned(),
                bytes => String::from_utf8_lossy(&redactor.redact(bytes, tally)).replace('\0', "␀"),
            };
            // The snapshot counts what is redacted in the new version.
            let mut redacted = Tally::default();
            let mut texts = [clean(old, &mut redacted), clean(new, &mut Tally::default())];
            // A checkout that converts line ends would otherwise differ from git on every line.
            if old.is_some()
                && new.is_some()
                && texts[0].contains("\r\n") != texts[1].contains("\r\n")
            {
                texts = texts.map(|text| text.replace("\r\n", "\n"));
            }
            let [old_text, new_text] = texts;
            let diff = patch(
                (&text::path(from), mode(old)),
                (&name, mode(new)),
                &hunks::between(&old_text, &new_text),
            );
            (
                Part {
                    name,
                    diff,
                    old: old_text,
                    redacted,
                },
                new_text,
            )
        });
    let (mut parts, new_texts): (Vec<_>, Vec<_>) = parts.unzip();
    if parts.iter().map(|part| part.diff.len()).sum::<usize>() > MAX_BYTES {
        parts.sort_by_key(|part| std::cmp::Reverse(part.diff.len()));
        let largest = parts
            .iter()
            .take(5)
            .map(|part| format!("{} ({} KiB)", part.name, part.diff.len() >> 10));
        let advice = "review it in parts (--staged, --commit), or list generated files under workflow.external_review_hide";
        return Err(too_large(
            "the diff",
            &format!(
                "{advice}. The largest parts: {}",
                Vec::from_iter(largest).join(", ")
            ),
        ));
    }
    let mut rendered = Rendered {
        parts: parts
            .iter()
            .map(|part| part.name.clone())
            .zip(new_texts)
            .collect(),
        text: String::new(),
    };
    for part in parts {
        rendered.text.push_str(&part.diff);
        redacted.merge(&part.redacted);
        rendered.parts.push((part.name, part.old));
    }
    Ok(rendered)
}

fn mode(content: &Option<Content>) -> Option<&'static str> {
    content.as_ref().map(|content| match content {
        Content::File {
            executable: false, ..
        } => "100644",
        Content::File {
            executable: true, ..
        } => "100755",
        Content::Link(_) => "120000",
    })
}

/// One file's part of the diff. Each side is its name and, if it exists, its mode.
fn patch(
    (from, old): (&str, Option<&str>),
    (to, new): (&str, Option<&str>),
    hunks: &str,
) -> String {
    let modes = match (old, new) {
        (None, Some(mode)) => format!("new file mode {mode}\n"),
        (Some(mode), None) => format!("deleted file mode {mode}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ if from == to && hunks.is_empty() => {
            return format!("In {to}, only line ends, encoding or redacted values differ.\n");
        }
        _ => String::new(),
    };
    let rename = if from == to {
        String::new()
    } else {
        format!("rename from {from}\nrename to {to}\n")
    };
    let side = |name: String, mode: Option<&str>| mode.map_or("/dev/null".into(), |_| name);
    let sides = match hunks {
        "" => String::new(),
        _ => format!(
            "--- {}\n+++ {}\n",
            side(format!("a/{from}"), old),
            side(format!("b/{to}"), new)
        ),
    };
    format!("diff --git a/{from} b/{to}\n{modes}{rename}{sides}{hunks}")
}
