//! Finds files that a change keeps from its own review, by adding the rule that withholds them.

use super::Reader;
use super::attributes::CommittedFilters;
use super::changed_paths::ChangedPaths;
use super::range::{self, Range};
use super::sorting::Sorted;
use super::withholding::Withholding;
use crate::error::{Error, Result};
use crate::git::Git;
use crate::snapshot::{Pinned, Version, rules};
use extrev_policy::config::Config;
use extrev_policy::patterns::Patterns;
use extrev_policy::reason::Reason;
use extrev_policy::text;
use extrev_policy::visibility::Visibility;

/// The changed files that are left out by a rule which the base may not have.
pub fn among_left_out(
    reader: Reader,
    git: &Git,
    range: &Range,
    withholding: &Withholding,
    changed: &ChangedPaths,
    sorted: &Sorted,
) -> Result<Vec<Vec<u8>>> {
    let has = |wanted: Reason| sorted.left_out.values().any(|&reason| reason == wanted);
    let rules_at_base =
        if has(Reason::ProjectConfig) || has(Reason::OtherConfig) || has(Reason::Encrypted) {
            rules_at_base(reader, git, range, withholding)?
        } else {
            Visibility::default()
        };
    let filters_at_base = if has(Reason::Encrypted) {
        CommittedFilters::read(git, &withholding.at_base)?
    } else {
        CommittedFilters::default()
    };
    let mut found = Vec::new();
    for (path, reason) in &sorted.left_out {
        let is_new = match reason {
            Reason::ProjectConfig | Reason::OtherConfig => rules_at_base.by_config(path).is_none(),
            // Any attributes file can name a filter, though nothing was ever encrypted by it.
            Reason::Encrypted => {
                !filters_at_base.encrypts(path) && rules_at_base.by_config(path).is_none()
            }
            // Deleting a file and ignoring it is how a project stops tracking one.
            Reason::Ignored => {
                changed[path].new.is_some() && changes_a_file_above(changed, path, b".gitignore")
            }
            _ => false,
        };
        if is_new {
            found.push(path.clone());
        }
    }
    Ok(found)
}

/// Untracked paths that git would list as changed, had the change not made a `.gitignore` match them.
pub fn newly_ignored(
    git: &Git,
    range: &Range,
    rules: &Visibility,
    sorted: &Sorted,
) -> Result<Vec<Vec<u8>>> {
    let mut edits = Vec::new();
    for path in sorted.after.keys() {
        if let Some(folder @ ([] | [.., b'/'])) = path.strip_suffix(b".gitignore") {
            let old = patterns(&sorted.before, path)?;
            edits.push((folder, old, patterns(&sorted.after, path)?));
        }
    }
    if edits.is_empty() || range.version != Version::WorkTree {
        return Ok(Vec::new());
    }
    let mut ignored = range::untracked(git, true)?;
    ignored.retain(|path| {
        let is_newly_matched = edits.iter().any(|(folder, old, new)| {
            let inside = path.strip_prefix(*folder);
            inside.is_some_and(|inside| new.matches(inside) && !old.matches(inside))
        });
        is_newly_matched && rules.withheld(path).is_none()
    });
    Ok(ignored)
}

fn patterns(version: &Pinned, path: &[u8]) -> Result<Patterns> {
    let Some(Some(file)) = version.get(path) else {
        return Ok(Patterns::default());
    };
    Patterns::of_gitignore(file.bytes())
        .ok_or_else(|| Error::usage(format!("{} has too many patterns", text::path(path))))
}

/// Whether the change touches a file of this name in one of the folders that hold `path`.
fn changes_a_file_above(changed: &ChangedPaths, path: &[u8], name: &[u8]) -> bool {
    let after_slashes = memchr::memchr_iter(b'/', path).map(|slash| slash + 1);
    let mut folders = after_slashes.chain([0]).map(|end| &path[..end]);
    folders.any(|folder| changed.contains_key(&[folder, name].concat()))
}

/// The rules in force, with each hide list of the repository as the base has it.
fn rules_at_base(
    reader: Reader,
    git: &Git,
    range: &Range,
    withholding: &Withholding,
) -> Result<Visibility> {
    let mut earlier = Visibility {
        others: rules::stored_lists(git, &withholding.at_base)?,
        ..withholding.rules.clone()
    };
    // A config outside the repository is the user's own, and no change can have added to it.
    if let Some(config) = reader.workspace.relative(reader.workspace.config_file()?) {
        let stored = range::files_at(git, &range.base, &[&String::from_utf8_lossy(&config)])?;
        let list = stored
            .first()
            .and_then(|(_, content)| Config::parse(content.bytes()).ok()?.hide().ok());
        // With no list to go by, every rule counts as new.
        earlier.project.1 = list.unwrap_or_default();
    }
    Ok(earlier)
}
