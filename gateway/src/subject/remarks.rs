//! Tells the user where `--base` may review something other than what they have in mind.

use super::range::{self, Range, Scope};
use super::{Choice, Reader, Subject, changed_paths};
use crate::error::Result;
use crate::git::Git;
use extrev_policy::text;
use extrev_policy::visibility::Visibility;

impl Subject {
    /// What the user should know about how the subject was chosen. Each remark is one safe line,
    /// and names no file.
    pub fn remarks(&self, reader: Reader) -> Result<Vec<String>> {
        let Choice::Change(Scope::Base(base)) = &self.choice else {
            return Ok(Vec::new());
        };
        let git = Git::new(&reader.workspace.tree)?;
        let (behind, uncommitted) = rayon::join(
            || behind_upstream(&git, &range::base_named(&git, base)?),
            || uncommitted_work(&git, reader.rules),
        );
        let remarks = [behind?, uncommitted];
        Ok(remarks.iter().flatten().map(|it| text::line(it)).collect())
    }
}

fn behind_upstream(git: &Git, base: &str) -> Result<Option<String>> {
    let full_name = [
        "rev-parse",
        "--quiet",
        "--verify",
        "--symbolic-full-name",
        "--end-of-options",
        base,
    ];
    let branch = git.line(&full_name)?.unwrap_or_default();
    if !branch.starts_with("refs/heads/") {
        return Ok(None);
    }
    let upstream = git.line(&["for-each-ref", "--format=%(upstream)", &branch])?;
    let upstream = upstream.unwrap_or_default();
    if upstream.is_empty() || git.commit(&upstream)?.is_none() {
        return Ok(None);
    }
    let behind = git.line(&[
        "rev-list",
        "--count",
        &format!("{branch}..{upstream}"),
        "--",
    ])?;
    let Some(behind @ 1..) = behind.and_then(|count| count.parse::<u64>().ok()) else {
        return Ok(None);
    };
    let (branch, upstream) = (range::branch_name(&branch), range::branch_name(&upstream));
    Ok(Some(format!(
        "{branch} is {} behind {upstream}, so the review may hold commits that are already merged; \
         to leave them out, pass --base {upstream}",
        text::count(behind, "commit")
    )))
}

/// The commits can be reviewed whatever state the work tree is in, so an error here is only said.
fn uncommitted_work(git: &Git, rules: &Visibility) -> Option<String> {
    let listed = Range::of(git, &Scope::Uncommitted)
        .and_then(|range| changed_paths::list(git, &range, rules));
    match listed {
        Ok(paths) if paths.is_empty() => None,
        Ok(paths) => Some(format!(
            "the uncommitted changes to {} are not part of this review; commit them, or review them with --diff",
            text::count(paths.len(), "file")
        )),
        Err(_) => Some("uncommitted changes, if there are any, are not part of this review".into()),
    }
}
