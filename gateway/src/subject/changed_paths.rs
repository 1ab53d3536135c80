//! Git's list of the paths that a change touches. Each must then be sent, or named with a reason.
//!
//! Git is asked only for names, ids and stored objects, so no filter or diff driver shapes what is reviewed.

use super::range::{self, Range, Scope};
use super::work_tree;
use crate::error::{Error, Result};
use crate::git::{Git, SUBMODULE_MODE, as_path, fields, pointer};
use crate::snapshot::Version;
use crate::snapshot::listing::{self, Blob};
use extrev_policy::outcome::Cause;
use extrev_policy::reason::{Action, Reason};
use extrev_policy::text;
use extrev_policy::visibility::{Visibility, is_within};
use std::collections::BTreeMap;

/// The changed paths, sorted.
pub type ChangedPaths = BTreeMap<Vec<u8>, Sides>;

/// What stands at one path before and after.
#[derive(Clone, Default)]
pub struct Sides {
    pub old: Option<Blob>,
    /// For a file of the work tree, the id is the one that git would give it, or empty if that is not known.
    pub new: Option<Blob>,
    /// Whether the new side is in the work tree alone.
    pub is_untracked: bool,
}

impl Sides {
    pub fn action(&self) -> Action {
        if self.new.is_none() {
            Action::Deletes
        } else if self.is_untracked {
            Action::LeavesUntracked
        } else {
            Action::Writes
        }
    }
}

/// The paths whose content or mode differs between the two ends of a range.
pub fn list(git: &Git, range: &Range, rules: &Visibility) -> Result<ChangedPaths> {
    let mut paths = match &range.version {
        Version::WorkTree => return in_work_tree(&git.without_filters()?, range, rules),
        Version::Index | Version::Commit(_) => compare(git, range)?,
    };
    paths.retain(|path, sides| !is_no_ones_work(path, sides, rules));
    Ok(paths)
}

fn in_work_tree(git: &Git, range: &Range, rules: &Visibility) -> Result<ChangedPaths> {
    let (tracked, loose) = rayon::join(|| compare(git, range), || loose(git));
    let mut paths = tracked?;
    for (path, mode) in loose? {
        let sides = paths.entry(path).or_default();
        sides.is_untracked = sides.old.is_none() && sides.new.is_none();
        let id = String::new();
        sides.new = Some(Blob { mode, id });
    }
    paths.retain(|path, sides| !is_no_ones_work(path, sides, rules));
    work_tree::drop_unchanged(git, &mut paths)?;

    // By themselves these are no change to git, and a local setting kept that way would be reviewed at every stop.
    if !paths.is_empty() {
        let mut overlooked = overlooked(git)?;
        overlooked.retain(|path, sides| {
            !paths.contains_key(path) && !is_no_ones_work(path, sides, rules)
        });
        work_tree::drop_unchanged(git, &mut overlooked)?;
        paths.append(&mut overlooked);
    }
    Ok(paths)
}

/// The tracked paths that differ. In the work tree, git also lists those whose time stamp alone has changed.
fn compare(git: &Git, range: &Range) -> Result<ChangedPaths> {
    let base = range.base_or_empty_tree(git)?;
    let (command, ends): (&[&str], &[&str]) = match &range.version {
        Version::Commit(head) => (&["diff-tree"], &[&base, head]),
        Version::Index => (
            &["diff-index", "--cached", "--ita-invisible-in-index"],
            &[&base],
        ),
        Version::WorkTree => (&["diff-index"], &[&base]),
    };
    let raw = [
        "-r",
        "-z",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--ignore-submodules=dirty",
    ];
    let output = git.run(&[command, &raw, ends, &["--"]].concat())?;
    let mut paths = ChangedPaths::new();
    for entry in Vec::from_iter(fields(&output)).chunks(2) {
        let (path, sides) = parse(entry)?;
        // A forged tree can hold a name twice, and one of the two would go unseen.
        if paths.insert(path, sides).is_some() {
            return Err(malformed());
        }
    }
    Ok(paths)
}

/// One entry of a raw diff: `:MODE MODE ID ID STATUS`, and the path.
fn parse(entry: &[&[u8]]) -> Result<(Vec<u8>, Sides)> {
    let &[[b':', about @ ..], path] = entry else {
        return Err(malformed());
    };
    let about = String::from_utf8_lossy(about);
    let [old_mode, new_mode, old_id, new_id, status] = Vec::from_iter(about.split(' '))[..] else {
        return Err(malformed());
    };
    if !listing::is_inside(path) {
        return Err(malformed());
    }
    if status == "U" {
        let path = text::path(path);
        return Err(Error::usage(format!(
            "{path} has a merge conflict; resolve it first"
        )));
    }
    let sides = Sides {
        old: blob(old_mode, old_id)?,
        new: blob(new_mode, new_id)?,
        is_untracked: false,
    };
    Ok((path.to_vec(), sides))
}

fn blob(mode: &str, id: &str) -> Result<Option<Blob>> {
    let id = id.to_owned();
    match u32::from_str_radix(mode, 8) {
        Ok(0) => Ok(None),
        Ok(mode) => Ok(Some(Blob { mode, id })),
        Err(_) => Err(malformed()),
    }
}

fn malformed() -> Error {
    let message = "git lists a changed path that no work tree could hold; run `git fsck`";
    Error::failed(Cause::Snapshot, message)
}

/// What `diff-index` does not see, each with its mode: untracked files and repositories, and submodules with edits.
fn loose(git: &Git) -> Result<Vec<(Vec<u8>, u32)>> {
    let own_folder = pointer::own_folder_inside(git.tree());
    let mut loose = Vec::new();
    for path in range::untracked(git, false)? {
        if own_folder.as_ref().is_some_and(|own| is_within(&path, own)) {
            continue;
        }
        match path.strip_suffix(b"/") {
            Some(repository) => loose.push((repository.to_vec(), SUBMODULE_MODE)),
            None => {
                let mode = work_tree::mode_of(git.tree(), &path);
                loose.push((path, mode));
            }
        }
    }
    if git.tree().join(".gitmodules").exists() {
        for (path, blob) in listing::stored_in(git, None)? {
            if blob.mode == SUBMODULE_MODE && has_edits(git, &path)? {
                loose.push((path, SUBMODULE_MODE));
            }
        }
    }
    Ok(loose)
}

fn has_edits(git: &Git, submodule: &[u8]) -> Result<bool> {
    if !listing::is_checked_out(git.tree(), submodule) {
        return Ok(false);
    }
    let git = git.inside(submodule);
    let range = Range::of(&git, &Scope::Uncommitted)?;
    Ok(!list(&git, &range, &Visibility::default())?.is_empty())
}

/// Files that git was told not to look at, as assume-unchanged or skip-worktree. A sparse checkout lacks some.
fn overlooked(git: &Git) -> Result<ChangedPaths> {
    let index = git.run(&["ls-files", "-z", "-v", "--stage"])?;
    let mut paths = ChangedPaths::new();
    for line in fields(&index) {
        let [b'h' | b's' | b'S', b' ', entry @ ..] = line else {
            continue;
        };
        for (path, blob) in listing::stored(entry, 1) {
            let is_present = git.tree().join(as_path(&path)).symlink_metadata().is_ok();
            if is_present && blob.mode != SUBMODULE_MODE {
                let sides = Sides {
                    old: Some(blob.clone()),
                    new: Some(blob),
                    is_untracked: false,
                };
                paths.insert(path, sides);
            }
        }
    }
    Ok(paths)
}

/// Whether extrev itself wrote a file, as far as its name tells. Records change with every run.
fn is_no_ones_work(path: &[u8], sides: &Sides, rules: &Visibility) -> bool {
    if rules.withheld(path) != Some(Reason::Records) {
        return false;
    }
    let path = without_companion_ending(path);
    let file = as_path(path);
    let name = file.file_name().unwrap_or_default().as_encoded_bytes();
    if file.ends_with(".extrev/history.json")
        || file.ends_with(".extrev/.gitignore")
        || (name.starts_with(b"external-review-") && name.ends_with(b".json"))
    {
        return true;
    }
    // The temp folder and the like hold files of any name, where a CI job has put them in the checkout.
    let is_loose = sides.is_untracked && !file.iter().any(|folder| folder == ".extrev");
    let mut places = rules.records.iter();
    places.any(|place| path == place || (is_loose && is_within(path, place)))
}

/// The file of which this may be the lock, the draft or a damaged copy.
fn without_companion_ending(path: &[u8]) -> &[u8] {
    let Some(dot) = memchr::memrchr(b'.', path) else {
        return path;
    };
    let (stem, ending) = path.split_at(dot);
    if matches!(ending, b".flock" | b".lock" | b".extrev-draft") || ending.starts_with(b".damaged-")
    {
        stem
    } else {
        path
    }
}
