//! The advice that a project gives its reviewers, in `REVIEW.md` and the like.

use super::{Document, Reader, range};
use crate::error::Result;
use crate::git::Git;
use crate::snapshot::content::{self, Content};
use crate::snapshot::{encrypted, listing};
use extrev_policy::file_text::{self, FileText};
use extrev_policy::text;

/// The files that are looked for, at the top of the tree.
pub const NAMES: [&str; 3] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md"];
/// The most that is sent of each.
pub const MAX_BYTES: usize = 32 << 10;

/// The rules as a commit has them. `names` is [`NAMES`] or a part of it.
pub fn in_commit(reader: Reader, commit: &str, names: &[&str]) -> Result<Vec<Document>> {
    let git = Git::new(&reader.workspace.tree)?;
    let mut found = range::files_at(&git, commit, &visible(reader, names))?;
    if !found.is_empty() {
        let ignored = listing::ignored_since(&git, commit)?;
        let encrypted = encrypted::among(&git, found.iter().map(|(name, _)| &name[..]))?;
        found.retain(|(name, _)| {
            reader.rules.is_shown(name) || !(ignored.contains(name) || encrypted.contains(name))
        });
    }
    Ok(found.into_iter().filter_map(as_document).collect())
}

/// The rules in a folder that is no repository.
pub fn in_plain_folder(reader: Reader) -> Result<Vec<Document>> {
    let tree = &reader.workspace.tree;
    let mut found = Vec::new();
    for name in visible(reader, &NAMES) {
        if let Ok(Some(content)) = content::read(tree, name.as_bytes()) {
            found.push((name.as_bytes().to_vec(), content));
        }
    }
    if !found.is_empty() {
        let listed = listing::in_plain_folder(tree)?.files;
        found.retain(|(name, _)| listed.contains(name) || reader.rules.is_shown(name));
    }
    Ok(found.into_iter().filter_map(as_document).collect())
}

fn visible<'a>(reader: Reader, names: &[&'a str]) -> Vec<&'a str> {
    let mut names = names.to_vec();
    names.retain(|name| reader.rules.withheld(name.as_bytes()).is_none());
    names
}

/// A link is not followed.
fn as_document((name, content): (Vec<u8>, Content)) -> Option<Document> {
    let Content::File { bytes, .. } = content else {
        return None;
    };
    let text = file_text::escape(&FileText::of(&bytes).bytes);
    let mut text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.len() > MAX_BYTES {
        // At a line's end, so that no half of a secret is left for the redactor to miss.
        let most = text.floor_char_boundary(MAX_BYTES);
        text.truncate(text[..most].rfind('\n').unwrap_or(0));
        text.push_str("\n[the rest is cut]");
    }
    let name = text::path(&name);
    Some(Document { name, text })
}
