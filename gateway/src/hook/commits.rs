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

/// The uncommitted work, together with the commits that were made here between two looks.
pub fn scope(git: &Git, last: &Look, now: &Look) -> Result<Scope> {
    if now.head == last.head || now.head.is_empty() {
        return Ok(Scope::Uncommitted);
    }
    let moves = reflog(git, "HEAD")?;
    let mut made_here = HashMap::new();
    for entry in moves.iter().filter(|entry| entry.time >= last.time) {
        if let Some(origin) = origin(entry) {
            made_here.insert(entry.commit.as_str(), origin);
        }
    }

    let listed = git.run(&[
        "rev-list",
        "--first-parent",
        "--max-count=1000",
        &now.head,
        "--",
    ])?;
    let listed = String::from_utf8_lossy(&listed);
    let commits: Vec<&str> = listed.lines().collect();
    // With the reflog turned off, nothing says where a commit came from.
    if moves.is_empty() && commits.contains(&last.head.as_str()) {
        return Ok(Scope::Since(last.head.clone()));
    }

    let mut scope = Scope::Uncommitted;
    for (index, &commit) in commits.iter().enumerate() {
        match made_here.get(commit) {
            _ if commit == last.head => break,
            None => break,
            Some(Origin::Merged) => {}
            Some(Origin::Written) => {
                let parent = commits.get(index + 1).copied().unwrap_or_default();
                scope = Scope::Since(parent.to_owned());
            }
        }
    }
    Ok(scope)
}

enum Origin {
    Written,
    /// It brings other people's work, and there may be the agent's own beneath it.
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
