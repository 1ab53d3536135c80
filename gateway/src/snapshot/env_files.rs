//! Learns the values in hidden env files, so that they are redacted wherever else they stand. Nothing read here is sent.

use super::content::MAX_FILE_BYTES;
use super::entries;
use crate::error::Result;
use crate::git::{Git, as_path, fields};
use crate::{files, interrupt};
use extrev_policy::secrets::{KnownValues, is_env_file};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use zeroize::Zeroizing;

/// Folders with no env file of the user's: those of dependencies hold other people's samples.
const NOT_SEARCHED: [&str; 4] = [".git", ".extrev", "node_modules", "site-packages"];

/// Learns from a hidden file, or from those at any depth in a hidden folder, whose path ends in a slash.
pub fn learn(tree: &Path, path: &[u8], known: &mut KnownValues) -> Result<()> {
    let Some(folder) = path.strip_suffix(b"/") else {
        read(&tree.join(as_path(path)), known);
        return Ok(());
    };
    let mut pending = vec![tree.join(as_path(folder))];
    while let Some(folder) = pending.pop() {
        interrupt::check()?;
        if NOT_SEARCHED.iter().any(|name| folder.ends_with(name)) {
            continue;
        }
        for entry in entries(&folder) {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            } else {
                read(&entry.path(), known);
            }
        }
    }
    Ok(())
}

/// Learns from all env files of another checkout, such as the main one of a linked worktree.
pub fn learn_from_checkout(checkout: &Path, known: &mut KnownValues) -> Result<()> {
    let args = ["ls-files", "-z", "--cached", "--others", "--directory"];
    for path in fields(&Git::of_another_checkout(checkout)?.run(&args)?) {
        learn(checkout, path, known)?;
    }
    Ok(())
}

fn read(file: &Path, known: &mut KnownValues) {
    if is_env_file(file.as_os_str().as_bytes())
        && let Ok(Some(bytes)) = files::read(file, MAX_FILE_BYTES)
    {
        known.add_env_file(&Zeroizing::new(bytes));
    }
}
