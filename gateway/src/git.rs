//! extrev's own calls to the user's `git`. A repository's config can name programs, so git runs confined: it may
//! read, and may not write, connect or start a process.

pub mod pointer;

use crate::error::{Context, Error, Result};
use crate::jail::{self, Ending};
use extrev_policy::jail_plan::{Access, Grant, JailPlan, Profile};
use extrev_policy::outcome::Cause;
use extrev_policy::text;
use std::ffi::{OsStr, OsString};
use std::io::Write;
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

    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.ask(args)?
            .ok_or_else(|| failure(args, "it gave no answer"))
    }

    /// For a question to which exit code 1 means no.
    pub fn ask(&self, args: &[&str]) -> Result<Option<Vec<u8>>> {
        let mut output = Vec::new();
        let mut keep = |piece: &[u8]| {
            output.extend_from_slice(if output.len() > MAX_OUTPUT {
                &[]
            } else {
                piece
            })
        };
        let answered = self.stream(args, Path::new("/dev/null"), &mut keep)?;
        if output.len() > MAX_OUTPUT {
            Err(failure(args, "its output is too long"))
        } else {
            Ok(answered.then_some(output))
        }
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

    /// Calls `each` with the place and the content of every object in `ids`, or `None` for one over `limit` bytes.
    pub fn blobs(
        &self,
        ids: &[&str],
        limit: u64,
        each: &mut dyn FnMut(usize, Option<&[u8]>),
    ) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut list = tempfile::NamedTempFile::new().step("make a temp file")?;
        list.write_all((ids.join("\n") + "\n").as_bytes())
            .step("write a temp file")?;
        let mut batch = Batch {
            limit,
            ..Batch::default()
        };
        self.stream(
            &["cat-file", "--batch", "--buffer"],
            list.path(),
            &mut |piece| batch.feed(piece, each),
        )?;
        if batch.read == ids.len() {
            return Ok(());
        }
        Err(failure(
            &["cat-file"],
            "an object is missing; in a partial clone, run `git diff` on the range to fetch it",
        ))
    }

    fn stream(&self, args: &[&str], stdin: &Path, stdout: &mut dyn FnMut(&[u8])) -> Result<bool> {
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
            stdin: stdin.into(),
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

/// Parses the output of `cat-file --batch` as it arrives: a header line, the content, a newline.
#[derive(Default)]
struct Batch {
    limit: u64,
    read: usize,
    buffer: Vec<u8>,
    /// The size of the object being read, and how many bytes of it and its newline are still to come.
    object: Option<(u64, u64)>,
    missing: bool,
}

impl Batch {
    fn feed(&mut self, mut piece: &[u8], each: &mut dyn FnMut(usize, Option<&[u8]>)) {
        while !piece.is_empty() && !self.missing {
            let Some((size, left)) = &mut self.object else {
                let end = memchr::memchr(b'\n', piece).map_or(piece.len(), |at| at + 1);
                self.buffer
                    .extend_from_slice(piece.split_off(..end).unwrap_or_default());
                if let Some(header) = self.buffer.strip_suffix(b"\n") {
                    let size = String::from_utf8_lossy(header)
                        .rsplit(' ')
                        .next()
                        .and_then(|size| size.parse().ok());
                    (self.object, self.missing) =
                        (size.map(|size| (size, size + 1)), size.is_none());
                    self.buffer.clear();
                }
                continue;
            };
            let taken = piece
                .split_off(..piece.len().min(*left as usize))
                .unwrap_or_default();
            let wanted = *size <= self.limit;
            self.buffer
                .extend_from_slice(if wanted { taken } else { &[] });
            *left -= taken.len() as u64;
            if *left == 0 {
                each(self.read, wanted.then(|| &self.buffer[..*size as usize]));
                (self.read, self.object) = (self.read + 1, None);
                self.buffer.clear();
            }
        }
    }
}
