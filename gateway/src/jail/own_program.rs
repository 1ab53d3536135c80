//! The running extrev as a file that a jail can execute.
//!
//! An upgrade can replace the installed file at any time, so a jail gets one of its own, which is this very version.

use crate::error::{Context, Error, Result};
use extrev_policy::outcome::Cause;
use nix::fcntl::{AT_FDCWD, AtFlags};
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::{AccessFlags, access, linkat};
use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

/// Leads to the running program, even once it has no name. It means nothing to another process.
pub const RUNNING: &str = "/proc/self/exe";

/// What Landlock knows a file by. A file that is put in its place has another.
#[derive(PartialEq)]
pub struct FileId(u64, u64);

impl FileId {
    /// `None` if `path` leads to no file.
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self(file.dev(), file.ino()))
    }
}

/// Puts the running program at `path`, which must not exist.
pub fn place(path: &Path) -> Result<()> {
    if link_or_copy(path).is_ok() {
        return Ok(());
    }
    // The temp folder is full, or mounted `noexec`. Only the installed file is left, and `check` watches it.
    let _ = fs::remove_file(path);
    let installed = std::env::current_exe().step("find extrev's own program")?;
    if !installed.exists() {
        return Err(replaced());
    }
    symlink(&installed, path).at("link", &installed)
}

fn link_or_copy(path: &Path) -> io::Result<()> {
    let follow = AtFlags::AT_SYMLINK_FOLLOW;
    if linkat(AT_FDCWD, RUNNING, AT_FDCWD, path, follow).is_err() {
        // Past `ulimit -f`, the kernel would end extrev.
        if fs::metadata(RUNNING)?.len() > getrlimit(Resource::RLIMIT_FSIZE)?.0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        fs::copy(RUNNING, path)?;
    }
    Ok(access(path, AccessFlags::X_OK)?)
}

/// Fails if [`place`] could only point to the installed file, and that has since been replaced.
pub fn check(path: &Path) -> Result<()> {
    if path.is_symlink() && FileId::of(path) != FileId::of(RUNNING.as_ref()) {
        return Err(replaced());
    }
    Ok(())
}

fn replaced() -> Error {
    Error::failed(
        Cause::Jail,
        "extrev's program was replaced while it ran, and no copy of it can be run from the temp folder; \
         start extrev, or its MCP server, again",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_to_the_installed_file_is_good_until_another_file_takes_its_place() {
        let folder = tempfile::tempdir().unwrap();
        let [link, installed] = ["link", "installed"].map(|name| folder.path().join(name));
        symlink(&installed, &link).unwrap();
        symlink(std::env::current_exe().unwrap(), &installed).unwrap();
        assert!(check(&link).is_ok());

        fs::remove_file(&installed).unwrap();
        fs::write(&installed, "a newer version").unwrap();
        assert_eq!(check(&link).unwrap_err().cause, Some(Cause::Jail));
    }
}
