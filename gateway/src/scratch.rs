//! The private folder of one run. It is removed afterwards or, if extrev was killed, by the next run.

use crate::error::{Context, Error, Result, shown};
use crate::{files, random};
use nix::NixPath;
use nix::dir::Dir;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, AtFlags, OFlag, openat, renameat};
use nix::sys::stat::{FchmodatFlags, Mode, fchmodat, fstatat};
use nix::unistd::{UnlinkatFlags, geteuid, unlinkat};
use rayon::prelude::*;
use std::ffi::CString;
use std::fs::{self, DirBuilder, File};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// Each level of a removal holds a descriptor and some stack.
const MAX_DEPTH: u8 = 24;

pub struct Scratch {
    path: PathBuf,
    /// Held for as long as the run lives, which is how others know that it does.
    _lock: File,
}

impl Scratch {
    /// A new folder in the temp folder.
    pub fn new() -> Result<Self> {
        Self::within(parent()?)
    }

    /// A new folder in `parent`, which must hold only such folders. Those that killed runs left there are removed.
    pub fn within(parent: PathBuf) -> Result<Self> {
        // Between its creation and its lock, a new folder would look abandoned.
        let turn = files::hold(File::open(&parent).at("open", &parent)?, &parent)?;
        let claim = |path: PathBuf| {
            File::open(&path)
                .ok()
                .filter(|file| file.try_lock().is_ok())
                .map(|file| (path, file))
        };
        let abandoned: Vec<_> = entries(&parent).into_iter().filter_map(claim).collect();
        let path = parent.join(format!("run-{}", random::hex::<6>()));
        DirBuilder::new()
            .mode(0o700)
            .create(&path)
            .at("create", &path)?;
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
    own_folder(
        temp.canonicalize()
            .at("use the temp folder", &temp)?
            .join(format!("extrev-{}", geteuid())),
    )
}

/// Makes or checks a folder with a known name in a shared place, where another user could have been first.
pub fn own_folder(path: PathBuf) -> Result<PathBuf> {
    let made = DirBuilder::new().mode(0o700).create(&path);
    let found = made.or_else(|fault| path.symlink_metadata().map(drop).map_err(|_| fault));
    let found = found
        .and_then(|()| path.symlink_metadata())
        .at("create", &path)?;
    if found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0 {
        return Ok(path);
    }
    Err(Error::usage(format!(
        "{} must be a folder of your own with mode 0700; remove it",
        shown(&path)
    )))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

/// Removes a tree of any depth. What is left, the next run tries again.
///
/// A jail shaped the tree, and after a kill one may still be at work in it. So each step goes through a descriptor
/// and follows no link.
pub fn remove(folder: &Path) {
    if let Some(top) = enter(AT_FDCWD, folder) {
        while empty(top.as_fd(), top.as_fd(), 0) {}
    }
    let _ = fs::remove_dir(folder);
}

fn enter<P: NixPath + ?Sized>(parent: BorrowedFd, name: &P) -> Option<OwnedFd> {
    let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
    // A jail can make a folder that its owner may not list or change.
    if fstatat(parent, name, AtFlags::AT_SYMLINK_NOFOLLOW)
        .ok()?
        .st_mode
        & 0o700
        != 0o700
    {
        let _ = fchmodat(parent, name, Mode::S_IRWXU, FchmodatFlags::NoFollowSymlink);
    }
    openat(parent, name, flags, Mode::empty()).ok()
}

/// Returns whether a folder was too deep, and was moved to `top` for another pass.
fn empty(folder: BorrowedFd, top: BorrowedFd, depth: u8) -> bool {
    let listing = Dir::openat(
        folder,
        ".",
        OFlag::O_RDONLY | OFlag::O_CLOEXEC,
        Mode::empty(),
    );
    let entries = listing.into_iter().flatten().map_while(Result::ok);
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_owned()).collect();
    names.retain(|name| {
        !matches!(name.to_bytes(), b"." | b"..")
            && unlinkat(folder, name.as_c_str(), UnlinkatFlags::NoRemoveDir) == Err(Errno::EISDIR)
    });
    let remove_folder = |name: &CString| {
        let Some(inner) = enter(folder, name.as_c_str()) else {
            return false;
        };
        if depth == MAX_DEPTH {
            return renameat(folder, name.as_c_str(), top, random::hex::<8>().as_str()).is_ok();
        }
        let moved = empty(inner.as_fd(), top, depth + 1);
        let _ = unlinkat(folder, name.as_c_str(), UnlinkatFlags::RemoveDir);
        moved
    };
    names
        .par_iter()
        .map(remove_folder)
        .reduce(|| false, |one, other| one || other)
}
