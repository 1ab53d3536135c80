//! Finds the checkouts of which a work tree is a submodule. Git's own way to ask starts a second git.

use super::{Git, SUBMODULE_MODE, fields, pointer};
use crate::error::Result;
use crate::user;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The superproject of `tree`, then the superproject of that one, and so on.
pub fn all_above(tree: &Path) -> Result<Vec<PathBuf>> {
    let home = user::home();
    let mut found = Vec::new();
    let mut inner = tree;
    for outer in tree.ancestors().skip(1) {
        if home.starts_with(outer) {
            break;
        }
        if !pointer::is_checkout(outer) {
            continue;
        }
        if !has_submodule(outer, inner)? {
            break;
        }
        found.push(outer.to_owned());
        inner = outer;
    }
    Ok(found)
}

fn has_submodule(outer: &Path, inner: &Path) -> Result<bool> {
    let Ok(path) = inner.strip_prefix(outer) else {
        return Ok(false);
    };
    if !outer.join(".gitmodules").exists() {
        return Ok(false);
    }
    let index = Git::of_another_checkout(outer)?.run(&["ls-files", "-z", "--stage"])?;
    let mode = format!("{SUBMODULE_MODE:o} ");
    let name = [b"\t", path.as_os_str().as_bytes()].concat();
    Ok(fields(&index).any(|entry| entry.starts_with(mode.as_bytes()) && entry.ends_with(&name)))
}
