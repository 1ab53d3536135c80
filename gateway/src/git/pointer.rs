//! Where a `.git` leads. One from an archive can name another repository, whose files would be sent as deletions.

use super::as_path;
use crate::error::{Error, Result, shown};
use crate::files;
use extrev_policy::outcome::Cause;
use std::path::{Path, PathBuf};

/// Whether a folder is the top of a git work tree. An empty `.git`, as some sandboxes leave behind, is nothing to git.
pub fn is_checkout(folder: &Path) -> bool {
    let entry = folder.join(".git");
    match entry.symlink_metadata() {
        Ok(found) if found.is_dir() => !entry
            .read_dir()
            .is_ok_and(|mut inside| inside.next().is_none()),
        Ok(_) => true,
        Err(_) => false,
    }
}

/// Whether a folder is a repository's own, by the marks that git looks for.
pub fn is_git_folder(folder: &Path) -> bool {
    let has = |name| folder.join(name).symlink_metadata().is_ok();
    has("HEAD") && has("objects") && has("refs")
}

/// Refuses a work tree whose `.git` leads to a repository that does not name it in turn.
pub fn check(tree: &Path) -> Result<()> {
    if tree.join(".git").symlink_metadata().is_err() || is_own(tree) == Some(true) {
        return Ok(());
    }
    let message = format!(
        "{} leads to no repository that names this folder as its work tree. If you made it yourself, run \
         `git worktree repair` in a moved worktree, or `git config core.worktree \"$PWD\"` after --separate-git-dir",
        shown(tree.join(".git"))
    );
    Err(Error::failed(Cause::Snapshot, message))
}

/// The folder that a `.git` file names, as in a linked worktree or a submodule.
pub fn named_folder(tree: &Path) -> Option<PathBuf> {
    resolve(tree, read(&tree.join(".git"))?.strip_prefix(b"gitdir: ")?)
}

/// The folder that holds the objects, which all worktrees of a repository share.
pub fn common_folder(tree: &Path) -> Option<PathBuf> {
    let own = own_folder(tree)?;
    match read(&own.join("commondir")) {
        Some(common) => resolve(&own, &common),
        None => Some(own),
    }
}

/// Git's folder relative to the work tree, if it lies inside, as `.bare` does.
pub fn own_folder_inside(tree: &Path) -> Option<Vec<u8>> {
    let own = own_folder(tree)?;
    let inside = own.strip_prefix(tree).ok()?.as_os_str();
    (!inside.is_empty()).then(|| inside.as_encoded_bytes().to_vec())
}

fn own_folder(tree: &Path) -> Option<PathBuf> {
    let entry = tree.join(".git");
    if entry.is_dir() {
        entry.canonicalize().ok()
    } else {
        named_folder(tree)
    }
}

/// Whether this is a linked worktree.
pub fn is_linked(tree: &Path) -> bool {
    named_folder(tree).is_some_and(|own| own.join("commondir").exists())
}

/// The checkout that a linked worktree was made from.
pub fn main_checkout(tree: &Path) -> Option<PathBuf> {
    let own = named_folder(tree)?;
    own.parent()
        .filter(|worktrees| worktrees.ends_with(".git/worktrees"))?
        .ancestors()
        .nth(2)
        .map(Into::into)
}

fn is_own(tree: &Path) -> Option<bool> {
    let tree = tree.canonicalize().ok()?;
    let own = own_folder(&tree)?;
    if own.join("commondir").symlink_metadata().is_ok() {
        // A linked worktree. Only a folder that the shared repository itself holds can vouch for it.
        let common = resolve(&own, &read(&own.join("commondir"))?)?;
        return Some(
            own.parent()? == common.join("worktrees")
                && resolve(&own, &read(&own.join("gitdir"))?)? == tree.join(".git"),
        );
    }
    let names_the_tree = |config: Vec<u8>| {
        String::from_utf8_lossy(&config)
            .lines()
            .filter_map(|line| line.split_once('='))
            .any(|(key, value)| {
                key.trim() == "worktree"
                    && resolve(&own, value.trim().trim_matches('"').as_bytes()).as_ref()
                        == Some(&tree)
            })
    };
    Some(
        own.starts_with(&tree)
            || ["config", "config.worktree"]
                .iter()
                .filter_map(|name| read(&own.join(name)))
                .any(names_the_tree),
    )
}

fn read(file: &Path) -> Option<Vec<u8>> {
    files::read(file, 1 << 20).ok()?
}

/// As git reads such a path: line ends are dropped, and spaces are not.
fn resolve(from: &Path, mut path: &[u8]) -> Option<PathBuf> {
    while let [rest @ .., b'\n' | b'\r'] = path {
        path = rest;
    }
    from.join(as_path(path)).canonicalize().ok()
}
