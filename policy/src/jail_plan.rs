//! What a confined process may touch. The gateway enforces a plan; it adds nothing to it.

use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Programs and libraries. Not `/usr/src`, `/usr/local/etc` or `/opt`, where deployments keep code and keys.
pub const SYSTEM_FOLDERS: &[&str] = &[
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/include",
    "/usr/local/bin",
    "/usr/local/sbin",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/libexec",
    "/usr/local/share",
    "/usr/local/include",
    "/nix/store",
];

/// What the loader and libc read. The rest of `/etc` holds passwords and tokens.
pub const SYSTEM_FILES: &[&str] = &[
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/passwd",
    "/etc/group",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/dev/urandom",
    "/dev/random",
    "/dev/zero",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Access {
    List,
    /// List, read and execute.
    Read,
    Write,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub access: Access,
    /// Not a `PathBuf`, which serde can only write as UTF-8.
    pub path: OsString,
}

impl Grant {
    pub fn new(access: Access, path: impl Into<PathBuf>) -> Self {
        Self {
            access,
            path: path.into().into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Profile {
    /// A CLI. Each TCP socket that it asks for leads to the broker.
    Reviewer,
    /// A command that the model chose, inside a reviewer's jail. No sockets at all.
    Command,
    /// extrev's own `git`. No sockets, and no child process, since a repository's config can name programs.
    Git,
}

/// Reading a folder's entries, as full paths. Links are left out: a rule on one would grant its target.
pub type Lister<'a> = &'a dyn Fn(&Path) -> Vec<PathBuf>;

/// Read grants for `wanted` that reach nothing in `protected`. All paths are canonical.
///
/// Landlock rules only add up, so a folder that contains a protected one is replaced by its other entries.
pub fn read_around(
    wanted: impl IntoIterator<Item = PathBuf>,
    protected: &[PathBuf],
    list: Lister,
) -> Vec<Grant> {
    let mut pending: Vec<_> = wanted.into_iter().collect();
    let mut grants = Vec::new();
    while let Some(path) = pending.pop() {
        if !protected.iter().any(|kept| kept.starts_with(&path)) {
            grants.push(Grant::new(Access::Read, path));
        } else if !protected.contains(&path) {
            pending.extend(list(&path));
        }
    }
    grants
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JailPlan {
    pub profile: Profile,
    pub landlock_abi: u8,
    pub grants: Vec<Grant>,
    /// The program, as an absolute path, and its arguments.
    pub argv: Vec<OsString>,
    /// The whole environment.
    pub env: Vec<(OsString, OsString)>,
    pub cwd: OsString,
    /// A file to read as standard input. extrev's own is never inherited.
    pub stdin: OsString,
}

/// Past these a reviewer is stopped.
pub mod limits {
    pub const FILE_BYTES: u64 = 32 << 20;
    pub const WRITTEN_BYTES: u64 = 512 << 20;
    pub const WRITTEN_FILES: u64 = 20_000;
    /// Processes and threads.
    pub const TASKS: usize = 1024;
    pub const OUTPUT_BYTES: u64 = 256 << 20;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_is_split_around_what_it_must_not_reach() {
        let list = |folder: &Path| match folder.to_str().unwrap() {
            "/usr" => vec!["/usr/bin".into(), "/usr/src".into()],
            "/usr/src" => vec!["/usr/src/app".into(), "/usr/src/app2".into()],
            other => panic!("{other} must not be listed"),
        };
        let wanted = ["/usr", "/home/me", "/home/me/.nvm/node"].map(PathBuf::from);
        let grants = read_around(wanted, &["/usr/src/app".into(), "/home/me".into()], &list);
        let mut paths: Vec<_> = grants
            .iter()
            .map(|grant| grant.path.to_str().unwrap())
            .collect();
        paths.sort();
        assert_eq!(paths, ["/home/me/.nvm/node", "/usr/bin", "/usr/src/app2"]);
    }
}
