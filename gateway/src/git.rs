//! extrev's own calls to the user's `git`. A repository's config can name programs, so git runs confined: it may
//! read, and may not write, connect or start a process.

mod objects;
pub mod pointer;
pub mod superproject;
mod work_files;

pub use objects::{Object, not_fetched};
pub use work_files::Conversion;

use crate::error::{Context, Error, Result};
use crate::jail::{self, Ending};
use extrev_policy::jail_plan::{Access, Grant, JailPlan, Profile};
use extrev_policy::outcome::Cause;
use extrev_policy::text;
use nix::sys::memfd::{MFdFlags, memfd_create};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(300);
const MAX_OUTPUT: usize = 256 << 20;
pub const LINK_MODE: u32 = 0o120_000;
pub const SUBMODULE_MODE: u32 = 0o160_000;

#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    tree: PathBuf,
    landlock_abi: u8,
    settings: Vec<OsString>,
    index: Option<OsString>,
}

/// A path that git gave as bytes.
pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The fields of output made with `-z`.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}

impl Git {
    pub fn new(tree: &Path) -> Result<Self> {
        pointer::check(tree)?;
        let mut found = which::which_all_global("git").into_iter().flatten();
        let program = found.find(|program| {
            program
                .canonicalize()
                .is_ok_and(|real| !real.starts_with(tree))
        });
        let program = program
            .ok_or_else(|| Error::failed(Cause::Snapshot, "git is not on PATH; install it"))?;
        // A pre-commit hook is given the index that is about to be committed.
        let index = std::env::var_os("GIT_INDEX_FILE");
        let git = Self {
            program,
            tree: tree.into(),
            landlock_abi: jail::landlock_abi()?,
            settings: Vec::new(),
            index,
        };
        Ok(git.with("core.fsmonitor=false"))
    }

    /// For a checkout beside or around the one in which extrev runs, to which a hook's index does not belong.
    pub fn of_another_checkout(tree: &Path) -> Result<Self> {
        Ok(Self {
            index: None,
            ..Self::new(tree)?
        })
    }

    /// The same with an empty index. Git then takes ignore and attribute files from the work tree alone, and never
    /// looks for one that a partial clone lacks.
    pub fn without_index(&self) -> Self {
        Self {
            // No file can be made there.
            index: Some("/proc/no-index".into()),
            ..self.clone()
        }
    }

    /// The same for a submodule or nested repository.
    pub fn inside(&self, folder: &[u8]) -> Self {
        Self {
            tree: self.tree.join(as_path(folder)),
            index: None,
            ..self.clone()
        }
    }

    pub fn tree(&self) -> &Path {
        &self.tree
    }

    pub fn with(mut self, setting: impl Into<OsString>) -> Self {
        self.settings.extend(["-c".into(), setting.into()]);
        self
    }

    /// The output of a command that must succeed.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.feed(args, &[])
    }

    /// Like [`Git::run`], with something on standard input.
    fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.collect(args, input)?
            .ok_or_else(|| failure(args, "it gave no answer"))
    }

    /// For a question to which exit code 1 means no.
    pub fn ask(&self, args: &[&str]) -> Result<Option<Vec<u8>>> {
        self.collect(args, &[])
    }

    fn collect(&self, args: &[&str], input: &[u8]) -> Result<Option<Vec<u8>>> {
        let mut output = Vec::new();
        let answered = self.stream(args, input, &mut |piece| {
            if output.len() <= MAX_OUTPUT {
                output.extend_from_slice(piece);
            }
        })?;
        if output.len() > MAX_OUTPUT {
            return Err(failure(args, "its output is too long"));
        }
        Ok(answered.then_some(output))
    }

    /// Like [`Git::ask`], for an answer of one line.
    pub fn line(&self, args: &[&str]) -> Result<Option<String>> {
        Ok(self
            .ask(args)?
            .map(|output| String::from_utf8_lossy(&output).trim_end().to_owned()))
    }

    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        self.line(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
    }

    fn stream(&self, args: &[&str], input: &[u8], stdout: &mut dyn FnMut(&[u8])) -> Result<bool> {
        let input = Input::holding(input)?;
        let wanted = |name: &str| {
            name.starts_with("GIT_CONFIG_")
                || matches!(name, "HOME" | "XDG_CONFIG_HOME" | "SUDO_UID")
        };
        let mut env: Vec<_> = std::env::vars_os()
            .filter(|(name, _)| name.to_str().is_some_and(wanted))
            .collect();
        let fixed = [
            ("LC_ALL", "C"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
        ];
        env.extend(fixed.map(|(name, value)| (name.into(), value.into())));
        env.extend(
            self.index
                .clone()
                .map(|index| ("GIT_INDEX_FILE".into(), index)),
        );
        // Or git would take a broken `.git` for none and go on upwards, or take `core.worktree` for the tree.
        env.push((
            "GIT_CEILING_DIRECTORIES".into(),
            self.tree.parent().unwrap_or(&self.tree).into(),
        ));
        env.push(("GIT_WORK_TREE".into(), self.tree.clone().into()));
        let plan = JailPlan {
            profile: Profile::Git,
            landlock_abi: self.landlock_abi,
            // The user's git config can include any file, and missing one would show files that it ignores.
            grants: vec![
                Grant::new(Access::Read, "/"),
                Grant::new(Access::Write, "/dev/null"),
            ],
            argv: [self.program.clone().into()]
                .into_iter()
                .chain(self.settings.clone())
                .chain(args.iter().map(Into::into))
                .collect(),
            env,
            cwd: self.tree.clone().into(),
            stdin: input.path.clone().into(),
        };
        match jail::run_briefly(&plan, TIME_LIMIT, stdout)? {
            // Only a warning to git, but without that file's rules it lists what it should ignore.
            (_, said)
                if said
                    .lines()
                    .any(|line| line.contains("unable to access") && line.ends_with("denied")) =>
            {
                Err(failure(args, &said))
            }
            (Ending::Exited(code @ (0 | 1)), _) => Ok(code == 0),
            (Ending::NotConfined(why), _) => Err(Error::failed(Cause::Jail, why)),
            (Ending::Stopped, _) => Err(failure(args, "it did not finish")),
            (_, said) => Err(failure(args, &said)),
        }
    }
}

fn failure(args: &[&str], why: &str) -> Error {
    Error::failed(
        Cause::Snapshot,
        format!("git {} failed: {}", args[0], text::brief(why, 400)),
    )
}

/// Git's standard input. It lies in memory and in no folder, so nothing is left if extrev is killed.
struct Input {
    path: PathBuf,
    _file: Option<File>,
}

impl Input {
    fn holding(bytes: &[u8]) -> Result<Self> {
        const STEP: &str = "prepare git's input";
        if bytes.is_empty() {
            let path = "/dev/null".into();
            return Ok(Self { path, _file: None });
        }
        let mut file = File::from(memfd_create("git-input", MFdFlags::MFD_CLOEXEC).step(STEP)?);
        file.write_all(bytes).step(STEP)?;
        // Another process opens it, to which `self` means itself.
        let process = fs::canonicalize("/proc/self").step(STEP)?;
        Ok(Self {
            path: process.join(format!("fd/{}", file.as_raw_fd())),
            _file: Some(file),
        })
    }
}
