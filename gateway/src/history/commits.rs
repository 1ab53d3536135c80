//! Asks git what it knows of the history.

use crate::error::Result;
use crate::git::Git;
use crate::workspace::Workspace;
use extrev_record::chain::{Commits, Fault, Harm};
use std::collections::HashSet;

/// `None` if git has never tracked the history, or could account for none of these faults.
pub fn holding(workspace: &Workspace, faults: &[Fault]) -> Result<Option<Commits>> {
    let mut wanted: HashSet<_> = faults
        .iter()
        .filter_map(|fault| fault.link.as_deref())
        .collect();
    let Some(path) = path_in_git(workspace).filter(|_| !wanted.is_empty()) else {
        return Ok(None);
    };
    let git = Git::new(&workspace.tree)?;
    let all = versions(&git, &["--all", "--reflog"], &path)?;
    if all.is_empty() {
        return Ok(None);
    }
    let behind_head = git
        .commit("HEAD")?
        .map(|head| versions(&git, &[&head], &path))
        .transpose()?
        .unwrap_or_default();
    let known: HashSet<_> = behind_head.iter().collect();
    let elsewhere: Vec<_> = all.into_iter().filter(|id| !known.contains(id)).collect();
    let mut commits = Commits {
        elsewhere: search(&git, &elsewhere, wanted.clone())?,
        ..Commits::default()
    };
    // One sighting settles a foreign link. A missing one must be in no ancestor.
    for link in faults
        .iter()
        .filter(|fault| fault.harm == Harm::Foreign)
        .filter_map(|fault| fault.link.as_deref())
    {
        if commits.elsewhere.contains(link) {
            wanted.remove(link);
        }
    }
    commits.behind_head = search(&git, &behind_head, wanted)?;
    Ok(Some(commits))
}

/// Our version and theirs, while git has the history as unmerged.
pub fn sides(workspace: &Workspace) -> Option<[Vec<u8>; 2]> {
    let (path, git) = (path_in_git(workspace)?, Git::new(&workspace.tree).ok()?);
    let stage = |number| {
        git.run(&["cat-file", "blob", &format!(":{number}:{path}")])
            .ok()
    };
    Some([stage(2)?, stage(3)?])
}

fn path_in_git(workspace: &Workspace) -> Option<String> {
    let path = workspace
        .relative(workspace.history_file().ok()?)
        .filter(|_| workspace.is_repository)?;
    String::from_utf8(path).ok()
}

/// The ids of the file's versions, newest first.
fn versions(git: &Git, from: &[&str], path: &str) -> Result<Vec<String>> {
    let only = format!(":(literal){path}");
    let listed = git.run(
        &[
            &["rev-list", "--objects", "--full-history"],
            from,
            &["--", &only],
        ]
        .concat(),
    )?;
    let listed = String::from_utf8_lossy(&listed);
    let objects = listed.lines().filter_map(|line| line.split_once(' '));
    Ok(objects
        .filter(|(_, name)| *name == path)
        .map(|(id, _)| id.to_owned())
        .collect())
}

fn search(
    git: &Git,
    mut versions: &[String],
    mut wanted: HashSet<&str>,
) -> Result<HashSet<String>> {
    // The newest version nearly always has them all.
    let (mut found, mut batch) = (HashSet::new(), 1);
    while !wanted.is_empty() && !versions.is_empty() {
        let ids = versions
            .split_off(..batch.min(versions.len()))
            .unwrap_or_default();
        git.blobs(
            &Vec::from_iter(ids.iter().map(String::as_str)),
            super::MAX_BYTES,
            &mut |_, version| {
                let hashes = Commits::hashes(version.unwrap_or_default());
                found.extend(
                    hashes
                        .filter(|hash| wanted.remove(*hash))
                        .map(str::to_owned),
                );
            },
        )?;
        batch *= 8;
    }
    Ok(found)
}
