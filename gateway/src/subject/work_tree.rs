//! Tells the files of the work tree that have changed from those that were only touched, by the ids that git gives them.

use super::changed_paths::{ChangedPaths, Sides};
use super::lfs;
use crate::error::Result;
use crate::git::{Conversion, Git, LINK_MODE, SUBMODULE_MODE, as_path};
use crate::snapshot::content::{self, MAX_FILE_BYTES, Opened};
use extrev_policy::hash;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Gives the new side of each path its id, and drops the paths whose two sides are then alike. `git` has no filters.
pub fn drop_unchanged(git: &Git, paths: &mut ChangedPaths) -> Result<()> {
    let mut files = look_at_each(git.tree(), paths);

    // `git add` leaves the line ends of a file that it already stores with CRLF, and `hash-object` does not.
    let mut edited = files.clone();
    edited.retain(|path| paths[path].old.is_some());
    let (as_on_add, unconverted) = rayon::join(
        || git.ids_of_files(&borrowed(&files), Conversion::AsOnAdd),
        || git.ids_of_files(&borrowed(&edited), Conversion::None),
    );
    for (path, id) in files.iter().zip(as_on_add?) {
        set_id(paths, path, id);
    }
    for (path, id) in edited.iter().zip(unconverted?) {
        if paths[path].old.as_ref().is_some_and(|old| old.id == id) {
            set_id(paths, path, id);
        }
    }
    files.retain(|path| !has_its_old_content(&paths[path]));

    for (path, filter) in git.filters(&borrowed(&files))? {
        if filter == "lfs"
            && let Some(sides) = paths.get(&path)
            && let Some(id) = id_in_lfs(git, &path, sides)?
        {
            set_id(paths, &path, id);
        }
    }
    paths.retain(|_, sides| sides.old != sides.new);
    Ok(())
}

/// The mode that git would give an untracked file.
pub fn mode_of(tree: &Path, path: &[u8]) -> u32 {
    match tree.join(as_path(path)).symlink_metadata() {
        Ok(found) if found.is_symlink() => LINK_MODE,
        Ok(found) if found.mode() & 0o100 != 0 => libc::S_IFREG | 0o755,
        _ => libc::S_IFREG | 0o644,
    }
}

/// Settles the new side of each path that is no regular file, and returns the files whose ids are wanted.
fn look_at_each(tree: &Path, paths: &mut ChangedPaths) -> Vec<Vec<u8>> {
    let may_have_moved = paths.values().any(|sides| sides.new.is_none());
    let mut files = Vec::new();
    for (path, sides) in paths {
        let Some(new) = sides.new.as_mut().filter(|new| new.mode != SUBMODULE_MODE) else {
            continue;
        };
        // The index's id may be that of an earlier content.
        new.id.clear();
        match content::open(tree, path) {
            Opened::File(_, length) => {
                // A new data set of many gigabytes has changed whatever its id is.
                if length <= MAX_FILE_BYTES || sides.old.is_some() || may_have_moved {
                    files.push(path.clone());
                }
            }
            Opened::Link(target) => {
                new.mode = LINK_MODE;
                if let Some(old) = &sides.old
                    && hash::is_git_blob(&old.id, &target)
                {
                    new.id.clone_from(&old.id);
                }
            }
            Opened::Absent => sides.new = None,
            Opened::Unreadable => {}
        }
    }
    files
}

/// The id of the pointer that Git LFS would store for a file.
fn id_in_lfs(git: &Git, path: &[u8], sides: &Sides) -> Result<Option<String>> {
    let Some(pointer) = lfs::pointer_to(git.tree(), path)? else {
        return Ok(None);
    };
    let stored = pointer.to_file().into_bytes();
    match &sides.old {
        Some(old) if hash::is_git_blob(&old.id, &stored) => Ok(Some(old.id.clone())),
        _ => git.id_of(&stored).map(Some),
    }
}

fn has_its_old_content(sides: &Sides) -> bool {
    matches!((&sides.old, &sides.new), (Some(old), Some(new)) if old.id == new.id)
}

fn set_id(paths: &mut ChangedPaths, path: &[u8], id: String) {
    if let Some(new) = paths.get_mut(path).and_then(|sides| sides.new.as_mut()) {
        new.id = id;
    }
}

fn borrowed(paths: &[Vec<u8>]) -> Vec<&[u8]> {
    paths.iter().map(Vec::as_slice).collect()
}
