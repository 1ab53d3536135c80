//! The private folder of one run. It is removed afterwards or, if extrev was killed, by the next run.

use crate::error::{Context, Error, Result, shown};
use crate::{files, random};
use nix::unistd::geteuid;
use rayon::prelude::*;
use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub struct Scratch {
    path: PathBuf,
    /// Held for as long as the run lives, which is how others know that it does.
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let parent = parent()?;
        // Between its creation and its lock, a new folder would look abandoned.
        let turn = files::hold(File::open(&parent).at("open", &parent)?, &parent)?;
        let claim =
            |path: PathBuf| File::open(&path).ok().filter(|file| file.try_lock().is_ok()).map(|file| (path, file));
        let abandoned: Vec<_> = entries(&parent).into_iter().filter_map(claim).collect();
        let path = parent.join(format!("run-{}", random::hex::<6>()));
        DirBuilder::new().mode(0o700).create(&path).at("create", &path)?;
        let lock = files::hold(File::open(&path).at("open", &path)?, &path)?;
        drop(turn);
        abandoned.iter().for_each(|(path, _lock)| remove(path));
        Ok(Self { path, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// Holds all of this user's runs. Canonical.
pub fn parent() -> Result<PathBuf> {
    let temp = std::env::temp_dir();
    own_folder(temp.canonicalize().at("use the temp folder", &temp)?.join(format!("extrev-{}", geteuid())))
}

/// Makes or checks a folder with a known name in a shared place, where another user could have been first.
pub fn own_folder(path: PathBuf) -> Result<PathBuf> {
    let made = DirBuilder::new().mode(0o700).create(&path);
    let found = made.or_else(|fault| path.symlink_metadata().map(drop).map_err(|_| fault));
    let found = found.and_then(|()| path.symlink_metadata()).at("create", &path)?;
    if found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0 {
        return Ok(path);
    }
    Err(Error::usage(format!("{} must be a folder of your own with mode 0700; remove it", shown(&path))))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Removes a tree without following links. What is left, the next run tries again.
pub fn remove(folder: &Path) {
    remove_in_parallel(folder, 4);
}

fn remove_in_parallel(folder: &Path, levels: u8) {
    if levels > 0 {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let folders: Vec<_> = folders.map(|entry| entry.path()).collect();
        folders.par_iter().for_each(|inner| remove_in_parallel(inner, levels - 1));
    }
    if fs::remove_dir_all(folder).is_err() {
        // A jail can make a folder that its owner may not enter.
        let mut pending = vec![folder.to_owned()];
        while let Some(path) = pending.pop() {
            if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                let _ = fs::set_permissions(&path, Permissions::from_mode(0o700));
                pending.extend(entries(&path));
            }
        }
        let _ = fs::remove_dir_all(folder);
    }
}
