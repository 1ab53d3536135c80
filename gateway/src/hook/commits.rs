//! Finds the commits that were made in this checkout since the hook last looked.
//!
//! An agent that commits its work leaves nothing uncommitted. Commits that were only pulled or
//! checked out are not its work, and the reflog tells the two apart.

use crate::error::Result;
use crate::git::Git;
use crate::history::{Move, reflog};
use crate::subject::Scope;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const DEPTH: &str = "--max-count=1000";

/// Where HEAD was when all work up to then had been dealt with.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// Empty if it is unknown, or there was no commit yet.
    pub head: String,
    /// In seconds since 1970.
    pub time: i64,
}

impl Look {
    /// Where HEAD is now.
    pub fn now(git: &Git) -> Result<Self> {
        Ok(Self {
            head: git.commit("HEAD")?.unwrap_or_default(),
            time: jiff::Timestamp::now().as_second(),
        })
    }
}

/// What was done between two looks.
pub struct Work {
    /// The uncommitted work, together with the commits that were made here and that HEAD reaches.
    pub scope: Scope,
    /// The commits that were written here, and left on other branches.
    pub elsewhere: Vec<String>,
}

impl Work {
    /// Where no commit was made.
    pub fn uncommitted() -> Self {
        Self {
            scope: Scope::Uncommitted,
            elsewhere: Vec::new(),
        }
    }

    /// `waiting` is the commits that earlier looks found on other branches.
    pub fn between(git: &Git, last: &Look, now: &Look, waiting: &[String]) -> Result<Self> {
        let mut work = Self::uncommitted();
        if now.head.is_empty() {
            return Ok(work);
        }
        let moves = reflog(git, "HEAD")?;
        let mut made_here = MadeHere::new();
        for commit in waiting {
            made_here.insert(commit, Origin::Written);
        }
        for entry in moves.iter().filter(|entry| entry.time >= last.time) {
            if let Some(origin) = origin(entry) {
                made_here.insert(&entry.commit, origin);
            }
        }
        work.elsewhere = written(git, &made_here, "--branches", [&now.head, &last.head])?;
        if now.head == last.head {
            return Ok(work);
        }

        let line = first_parents(git, &now.head)?;
        // With the reflog turned off, nothing says where a commit came from.
        if moves.is_empty() && line.iter().any(|commit| commit.id == last.head) {
            work.scope = Scope::Since(last.head.clone());
        } else {
            work.scope = scope_along(git, &line, &made_here, last)?;
        }
        Ok(work)
    }
}

type MadeHere<'a> = HashMap<&'a str, Origin>;

struct Commit {
    id: String,
    /// The first one. Empty if there is none.
    parent: String,
    is_merge: bool,
}

/// A commit, its first parent, and so on.
fn first_parents(git: &Git, head: &str) -> Result<Vec<Commit>> {
    let listed = git.run(&["rev-list", "--first-parent", "--parents", DEPTH, head, "--"])?;
    let mut commits = Vec::new();
    for line in String::from_utf8_lossy(&listed).lines() {
        let mut ids = line.split(' ');
        commits.push(Commit {
            id: ids.next().unwrap_or_default().to_owned(),
            parent: ids.next().unwrap_or_default().to_owned(),
            is_merge: ids.next().is_some(),
        });
    }
    Ok(commits)
}

/// Goes back along the line for as long as its commits were made here.
fn scope_along(git: &Git, line: &[Commit], made_here: &MadeHere, last: &Look) -> Result<Scope> {
    let mut scope = Scope::Uncommitted;
    for commit in line.iter().take_while(|commit| commit.id != last.head) {
        let merges_own_work = commit.is_merge
            && !written(git, made_here, &commit.id, [&commit.parent, &last.head])?.is_empty();
        match made_here.get(commit.id.as_str()) {
            Some(Origin::Written) => scope = Scope::Since(commit.parent.clone()),
            _ if merges_own_work => scope = Scope::Since(commit.parent.clone()),
            Some(Origin::Merged) => {}
            None => break,
        }
    }
    Ok(scope)
}

/// The commits written here that `from` reaches, and neither of `not_from` does.
fn written(
    git: &Git,
    made_here: &MadeHere,
    from: &str,
    not_from: [&str; 2],
) -> Result<Vec<String>> {
    if made_here.is_empty() {
        return Ok(Vec::new());
    }
    // The commit of the last look may have been rewritten and pruned since.
    let mut args = vec!["rev-list", "--ignore-missing", DEPTH, from, "--not"];
    args.extend(not_from.iter().filter(|commit| !commit.is_empty()));
    args.push("--");
    let mut commits = Vec::new();
    for commit in String::from_utf8_lossy(&git.run(&args)?).lines() {
        if let Some(Origin::Written) = made_here.get(commit) {
            commits.push(commit.to_owned());
        }
    }
    Ok(commits)
}

enum Origin {
    Written,
    /// It may bring only other people's work, and there may be the agent's own beneath it.
    Merged,
}

/// `None` for a move that made no commit, such as a checkout or a fast-forward.
fn origin(entry: &Move) -> Option<Origin> {
    let (command, result) = entry.action.split_once(": ")?;
    let rewrites = [
        "(pick)",
        "(reword)",
        "(edit)",
        "(squash)",
        "(fixup)",
        "(continue)",
    ];
    if command == "commit (merge)" || result.starts_with("Merge made by") {
        Some(Origin::Merged)
    } else if command.starts_with("commit")
        || matches!(command, "cherry-pick" | "revert" | "am")
        || rewrites.iter().any(|step| command.ends_with(step))
    {
        Some(Origin::Written)
    } else {
        None
    }
}
