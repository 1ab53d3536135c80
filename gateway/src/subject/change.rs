//! A change: git's list of what changed, with each file on it either sent or named with a reason.

use super::changed_paths::{self, ChangedPaths};
use super::range::{self, Range, Scope};
use super::sorting::Sorted;
use super::withholding::Withholding;
use super::{Reader, fitting, masked, new_rules};
use crate::error::{Error, Result, shown};
use crate::git::{Git, pointer};
use crate::snapshot::content::Content;
use crate::workspace::Workspace;
use extrev_policy::reason::{Action, Reason};
use extrev_policy::secrets::KnownValues;
use extrev_policy::{hash, text};
use extrev_record::subject::SubjectNote;
use std::collections::BTreeSet;

/// What changed between two versions, and what became of each file.
pub struct Change {
    pub note: SubjectNote,
    pub(super) range: Range,
    pub(super) files: Sorted,
}

impl Change {
    /// `known` learns the values in any env file that the change touches.
    pub fn read(reader: Reader, scope: &Scope, known: &mut KnownValues) -> Result<Self> {
        let git = open_repository(reader, scope)?;
        let range = Range::of(&git, scope)?;
        let changed = changed_paths::list(&git, &range, reader.rules)?;

        let withholding = Withholding::of(&git, &range, reader.rules, &changed)?;
        withholding.learn_env_files(&git, &range, &changed, known)?;
        let rules = &withholding.rules;
        let mut files = Sorted::of(&git, &range, &changed, &withholding)?;

        let by_new_rule =
            new_rules::among_left_out(reader, &git, &range, &withholding, &changed, &files)?;
        let newly_ignored = new_rules::newly_ignored(&git, &range, rules, &files)?;
        for path in by_new_rule.iter().chain(&newly_ignored) {
            files.leave_out(path, Reason::NewRule);
        }

        // Taken first, so that the hash does not depend on what fits a prompt.
        let (hash, masked) = rayon::join(
            || content_hash(&files),
            || masked::find(Reader { rules, ..reader }, &range.version, &files, known),
        );
        let mut masked = masked?;
        for (path, reason) in fitting::too_long_to_show(&git, &range, &files)? {
            files.leave_out(&path, reason);
            masked.retain(|other| *other != path);
        }

        let listed_by_git: BTreeSet<_> = changed.keys().chain(&newly_ignored).collect();
        let note = SubjectNote {
            hash,
            files_changed: Some(listed_by_git.len() as u64),
            self_hidden: gaps(&changed, &files, &masked),
            ..describe(&range, &files)
        };
        Ok(Self { note, range, files })
    }
}

fn open_repository(reader: Reader, scope: &Scope) -> Result<Git> {
    let workspace = reader.workspace;
    refuse_other_checkouts(workspace)?;
    let git = Git::new(&workspace.tree)?;
    if matches!(scope, Scope::Uncommitted | Scope::Staged | Scope::Since(_)) && is_bare(&git)? {
        return Err(Error::usage(
            "this folder holds a bare repository, which has no uncommitted work; run extrev in one of its worktrees",
        ));
    }
    if reader.only_visible
        && let Scope::Commit(revision) | Scope::Base(Some(revision)) = scope
    {
        range::refuse_unreachable(&git, revision)?;
    }
    Ok(git)
}

/// Git would answer for the repository around such a checkout, and its changes would pass for the user's.
fn refuse_other_checkouts(workspace: &Workspace) -> Result<()> {
    if let Some((tool, folder)) = workspace.foreign_checkout() {
        return Err(Error::usage(format!(
            "{} is a {tool} workspace with no git work tree of its own, so extrev cannot tell what changed in it; \
             run extrev in a git checkout",
            shown(folder)
        )));
    }
    if !workspace.is_repository {
        return Err(Error::usage(
            "this folder is not in a git repository, so it has no changes to review",
        ));
    }
    Ok(())
}

/// A linked worktree shares the config of a bare repository, and is not bare itself.
fn is_bare(git: &Git) -> Result<bool> {
    if pointer::is_linked(git.tree()) {
        return Ok(false);
    }
    let setting = git.line(&["config", "--type=bool", "core.bare"])?;
    Ok(setting.as_deref() == Some("true"))
}

/// The files in which new code could have escaped the reviewer.
fn gaps(changed: &ChangedPaths, files: &Sorted, masked: &[Vec<u8>]) -> Vec<String> {
    let mut gaps: BTreeSet<_> = masked.iter().map(|path| text::path(path)).collect();
    for (path, reason) in &files.left_out {
        let action = match changed.get(path) {
            Some(sides) => sides.action(),
            None => Action::LeavesUntracked,
        };
        if reason.is_gap(path, action) {
            gaps.insert(text::path(path));
        }
    }
    gaps.into_iter().collect()
}

fn describe(range: &Range, files: &Sorted) -> SubjectNote {
    let mut sent: Vec<_> = files.after.keys().map(|path| text::path(path)).collect();
    sent.sort();
    let left_out = files.left_out.iter();
    let left_out = left_out.map(|(path, reason)| (text::path(path), reason.to_string()));
    SubjectNote {
        key: format!("change:{}", range.name),
        label: format!("{} ({})", range.label, text::count(sent.len(), "file")),
        commit: range.head.clone(),
        base: range.base.clone(),
        files_reviewed: sent.len() as u64,
        files: sent,
        left_out: left_out.collect(),
        ..SubjectNote::default()
    }
}

/// The same for one change whether it is uncommitted, staged or committed. No withheld content goes into it.
fn content_hash(files: &Sorted) -> String {
    let mut parts = Vec::new();
    for (path, old) in &files.before {
        let (old, new) = (side_hash(old), side_hash(&files.after[path]));
        parts.push(hash::of_parts([path, old.as_bytes(), new.as_bytes()]));
    }
    parts.extend(files.left_out.keys().map(hash::of));
    hash::of_parts(parts)
}

fn side_hash(content: &Option<Content>) -> String {
    match content {
        Some(Content::File { bytes, executable }) => {
            format!("file {executable} {}", hash::of(bytes))
        }
        Some(Content::Link(target)) => format!("link {}", hash::of(target)),
        None => String::new(),
    }
}
