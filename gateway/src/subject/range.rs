//! Works out which two versions a change lies between. Where git leaves that unclear, it asks and never guesses.

use crate::error::{Error, Result};
use crate::git::{Git, Object, fields};
use crate::snapshot::content::{Content, MAX_FILE_BYTES};
use crate::snapshot::{Version, listing};
use extrev_policy::outcome::Cause;
use extrev_policy::text;

const DEEPEN: &str =
    "This clone is shallow: run `git fetch --unshallow`, or check out with fetch-depth: 0";

#[derive(Clone, Debug)]
pub enum Scope {
    /// Against HEAD, untracked files included.
    Uncommitted,
    Staged,
    /// The commits since the branch left a base, by default the remote's default branch.
    Base(Option<String>),
    Commit(String),
    /// The work tree against this ancestor of HEAD: the commits since, and the uncommitted work.
    /// Empty for a repository that had no commit then.
    Since(String),
}

pub struct Range {
    /// Empty where there is no earlier commit.
    pub base: String,
    pub head: String,
    pub version: Version,
    /// The branch, or the commit. Reviews of one name are rounds on one subject.
    pub name: String,
    pub label: String,
}

impl Range {
    pub fn of(git: &Git, scope: &Scope) -> Result<Self> {
        if let Scope::Commit(revision) = scope {
            let head = known(git, revision)?;
            let label = format!("commit {}", short(&head));
            let name = commit_name(&head);
            return Ok(Self {
                base: parent(git, &head)?,
                version: Version::Commit(head.clone()),
                head,
                name,
                label,
            });
        }
        let (head, branch) = rayon::join(
            || git.commit("HEAD"),
            || git.line(&["symbolic-ref", "--quiet", "HEAD"]),
        );
        let head = head?.unwrap_or_default();
        let name = branch?.map_or_else(
            || commit_name(&head),
            |branch| text::line(branch_name(&branch)),
        );
        let (base, version, label) = match scope {
            Scope::Staged => (head.clone(), Version::Index, "the staged changes".into()),
            Scope::Since(commit) if !commit.is_empty() => (
                known(git, commit)?,
                Version::WorkTree,
                format!("the changes since {}", short(commit)),
            ),
            Scope::Since(_) => (
                String::new(),
                Version::WorkTree,
                "the changes since the start".into(),
            ),
            Scope::Base(base) => {
                let base = base_named(git, base)?;
                let fork = fork_point(git, &base)?;
                let label = format!(
                    "{}..{} since {}",
                    short(&fork),
                    short(&head),
                    text::line(branch_name(&base))
                );
                (fork, Version::Commit(head.clone()), label)
            }
            _ => (
                head.clone(),
                Version::WorkTree,
                "the uncommitted changes".into(),
            ),
        };
        Ok(Self {
            base,
            head,
            version,
            name,
            label,
        })
    }

    /// What git is to compare with.
    pub fn base_or_empty_tree(&self, git: &Git) -> Result<String> {
        if !self.base.is_empty() {
            return Ok(self.base.clone());
        }
        let id = git.run(&["hash-object", "-t", "tree", "/dev/null"])?;
        Ok(String::from_utf8_lossy(&id).trim_end().to_owned())
    }
}

/// The base that the user named, or else the default branch.
pub fn base_named(git: &Git, named: &Option<String>) -> Result<String> {
    match named {
        Some(base) => Ok(base.clone()),
        None => default_branch(git),
    }
}

/// The name under which a single commit, or a detached HEAD, is reviewed.
pub fn commit_name(commit: &str) -> String {
    format!("commit-{}", short(commit))
}

fn short(commit: &str) -> &str {
    &commit[..commit.floor_char_boundary(12)]
}

fn known(git: &Git, revision: &str) -> Result<String> {
    let unknown = || {
        Error::usage(format!(
            "{:?} names no commit here; check it, or fetch it first",
            text::line(revision)
        ))
    };
    git.commit(revision)?.ok_or_else(unknown)
}

/// A stash holds what was never meant for a commit, and a dropped commit whatever it was dropped for.
pub fn refuse_unreachable(git: &Git, revision: &str) -> Result<()> {
    let Some(commit) = git.commit(revision)? else {
        return Ok(());
    };
    let named = [
        "--ignore-missing",
        "--not",
        "HEAD",
        "--branches",
        "--tags",
        "--remotes",
        "--",
    ];
    if git
        .run(&[&["rev-list", "--max-count=1", &commit], &named[..]].concat())?
        .is_empty()
    {
        return Ok(());
    }
    let revision = text::line(revision);
    Err(Error::usage(format!(
        "{revision:?} is on no branch or tag, so it may hold hidden files; name a commit that is"
    )))
}

/// Read from the commit itself: at the edge of a shallow clone, `REV^` would make it look like the first.
fn parent(git: &Git, commit: &str) -> Result<String> {
    let object = String::from_utf8_lossy(&git.run(&["cat-file", "commit", commit])?).into_owned();
    let Some(parent) = object
        .lines()
        .nth(1)
        .and_then(|line| line.strip_prefix("parent "))
    else {
        return Ok(String::new());
    };
    git.commit(parent)?.ok_or_else(|| {
        Error::failed(
            Cause::Snapshot,
            format!("the commit's parent is missing. {DEEPEN}"),
        )
    })
}

fn fork_point(git: &Git, base: &str) -> Result<String> {
    let shallow = || {
        Ok::<_, Error>(
            git.line(&["rev-parse", "--is-shallow-repository"])?
                .as_deref()
                == Some("true"),
        )
    };
    let fork =
        known(git, base).and_then(|base| git.line(&["merge-base", &base, &known(git, "HEAD")?]));
    let none = format!("HEAD has no commit in common with {}", text::line(base));
    match fork {
        Ok(Some(fork)) => Ok(fork),
        Ok(None) if shallow()? => Err(Error::failed(Cause::Snapshot, format!("{none}. {DEEPEN}"))),
        Ok(None) => Err(Error::usage(format!("{none}; name another base"))),
        Err(fault) if shallow()? => Err(Error {
            message: format!("{fault}. {DEEPEN}"),
            ..fault
        }),
        Err(fault) => Err(fault),
    }
}

/// A branch as people write it.
pub fn branch_name(reference: &str) -> &str {
    reference
        .trim_start_matches("refs/remotes/")
        .trim_start_matches("refs/heads/")
}

/// By its full name, since a tag or a local branch called `origin/main` would win over the remote's.
fn default_branch(git: &Git) -> Result<String> {
    let list = |format: &str, patterns: &[&str]| {
        let listed = git
            .line(&[&["for-each-ref", format], patterns].concat())?
            .unwrap_or_default();
        Ok::<_, Error>(Vec::from_iter(
            listed
                .lines()
                .filter(|line| !line.is_empty())
                .map(str::to_owned),
        ))
    };
    let defaults = list("--format=%(symref)", &["refs/remotes/*/HEAD"])?;
    let origins = defaults
        .iter()
        .find(|branch| branch.starts_with("refs/remotes/origin/"));
    if let Some(branch) = origins.or(defaults.first().filter(|_| defaults.len() == 1)) {
        return Ok(branch.clone());
    }
    let usual =
        |folder| ["main", "master", "trunk", "develop"].map(|name| format!("refs/{folder}/{name}"));
    let usual = [usual("remotes/origin"), usual("heads")].concat();
    let mut found = list(
        "--format=%(refname)",
        &Vec::from_iter(usual.iter().map(String::as_str)),
    )?;
    // A pattern also matches `develop/topic`.
    found.retain(|branch| usual.contains(branch));
    let names =
        text::line(&Vec::from_iter(found.iter().map(|branch| branch_name(branch))).join(", "));
    match found.last() {
        Some(last)
            if found
                .iter()
                .all(|other| other.rsplit('/').next() == last.rsplit('/').next()) =>
        {
            Ok(last.clone())
        }
        _ => Err(Error::usage(format!(
            "cannot tell the default branch (candidates: {}); pass --base REF, or run `git remote set-head origin --auto`",
            if found.is_empty() { "none" } else { &names }
        ))),
    }
}

/// Those of the named files that a commit has, and this clone too.
pub fn files_at(git: &Git, commit: &str, paths: &[&str]) -> Result<Vec<(Vec<u8>, Content)>> {
    if commit.is_empty() || paths.is_empty() {
        return Ok(Vec::new());
    }
    let listed = git.run(&[&["ls-tree", "-z", commit, "--"], paths].concat())?;
    let stored: Vec<_> = listing::stored(&listed, 2)
        .filter(|(_, blob)| blob.mode & libc::S_IFDIR == 0)
        .collect();
    let mut found = Vec::new();
    let ids: Vec<_> = stored.iter().map(|(_, blob)| blob.id.as_str()).collect();
    git.objects(&ids, MAX_FILE_BYTES, &mut |at, object| {
        if let Object::Content(bytes) = object {
            let (path, blob) = &stored[at];
            found.push((path.clone(), Content::from_git(blob.mode, bytes)));
        }
    })?;
    Ok(found)
}

/// Untracked paths that git does not ignore, or with `ignored` those that it does. A folder ends in a slash.
pub fn untracked(git: &Git, ignored: bool) -> Result<Vec<Vec<u8>>> {
    let only_ignored: &[&str] = if ignored {
        &["--ignored", "--directory"]
    } else {
        &[]
    };
    let listed = git.run(
        &[
            &["ls-files", "-z", "--others", "--exclude-standard"],
            only_ignored,
        ]
        .concat(),
    )?;
    Ok(fields(&listed).map(<[u8]>::to_vec).collect())
}
