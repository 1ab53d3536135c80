//! Asks git under which other names a change may have been reviewed before.
//!
//! A branch's rounds are found by its name. But branches are renamed, commits are amended, and a
//! detached HEAD has another name after each commit.

use super::sightings;
use crate::error::Result;
use crate::git::Git;
use crate::subject::{Choice, Scope, Subject, commit_name};
use crate::workspace::Workspace;
use extrev_record::subject::SubjectNote;
use extrev_record::timeline::{Line, Sightings, Timeline};

/// How far back commits and the reflog are read. A round refers to the rounds that it found, so
/// this limits only how much may happen between two reviews.
const DEPTH: &str = "--max-count=1000";

/// What git and the subject's own code say about the rounds and problems that bear on it.
#[derive(Default)]
pub struct Lineage {
    former_keys: Vec<String>,
    own_files_only: bool,
    sightings: Sightings,
}

impl Lineage {
    /// git is asked only if the timeline holds, or has lost, a round on another change.
    pub fn of(
        workspace: &Workspace,
        timeline: &Timeline,
        choice: &Choice,
        subject: &SubjectNote,
    ) -> Result<Self> {
        let Choice::Change(scope) = choice else {
            return Ok(Self::default());
        };
        let mut lineage = Self {
            own_files_only: matches!(scope, Scope::Staged | Scope::Commit(_)),
            ..Self::default()
        };
        let is_another_change = |key: &str| key.starts_with("change:") && key != subject.key;
        let may_have_others =
            timeline.keys().any(is_another_change) || !timeline.losses().is_empty();
        if may_have_others && !subject.commit.is_empty() {
            lineage.former_keys = former_keys(&Git::new(&workspace.tree)?, scope, subject)?;
        }
        Ok(lineage)
    }

    /// A subject's line, for a caller that reads the history only once.
    pub fn line_of(workspace: &Workspace, timeline: &Timeline, subject: &Subject) -> Result<Line> {
        let mut lineage = Self::of(workspace, timeline, &subject.choice, &subject.note)?;
        lineage.look_at(workspace, timeline, subject)?;
        Ok(lineage.line(timeline, &subject.note))
    }

    /// Looks in the subject for the code of the problems that are known now.
    pub fn look_at(
        &mut self,
        workspace: &Workspace,
        timeline: &Timeline,
        subject: &Subject,
    ) -> Result<()> {
        let line = self.line(timeline, &subject.note);
        self.sightings = sightings::find(workspace, timeline, subject, line)?;
        Ok(())
    }

    /// The subject's line in a timeline.
    pub fn line(&self, timeline: &Timeline, subject: &SubjectNote) -> Line {
        let mut line = timeline.line(subject, &self.former_keys);
        line.own_files_only = self.own_files_only;
        line.sightings = self.sightings.clone();
        line
    }
}

fn former_keys(git: &Git, scope: &Scope, subject: &SubjectNote) -> Result<Vec<String>> {
    let head = subject.commit.as_str();
    let mut branches = Vec::new();
    let mut commits = Vec::new();
    if let Scope::Commit(_) = scope {
        commits = amended_into(&reflog(git, "HEAD")?, head);
    } else if let Some(branch) = git.line(&["symbolic-ref", "--quiet", "HEAD"])? {
        branches = former_names(&reflog(git, &branch)?);
        let itself = format!("--exclude={}", branch.trim_start_matches("refs/heads/"));
        commits = list(git, &[head, "--not", &itself, "--branches"])?;
    } else {
        commits.extend(since_detached(&reflog(git, "HEAD")?));
        if let Scope::Base(_) = scope {
            commits.extend(list(git, &[head, "--not", &subject.base])?);
            commits.push(subject.base.clone());
        } else {
            commits.extend(list(git, &[head])?);
        }
    }

    let mut keys = Vec::new();
    for branch in branches {
        keys.push(format!("change:{branch}"));
    }
    for commit in commits {
        keys.push(format!("change:{}", commit_name(&commit)));
    }
    Ok(keys)
}

fn list(git: &Git, range: &[&str]) -> Result<Vec<String>> {
    let listed = git.run(&[&["rev-list", DEPTH], range, &["--"]].concat())?;
    Ok(String::from_utf8_lossy(&listed)
        .lines()
        .map(str::to_owned)
        .collect())
}

/// One move of a reference.
pub struct Move {
    /// Where it led.
    pub commit: String,
    /// In seconds since 1970.
    pub time: i64,
    /// git's words, such as `commit (amend): Fix the retries`.
    pub action: String,
}

/// A reference's latest moves, newest first. The reference must name a commit.
pub fn reflog(git: &Git, reference: &str) -> Result<Vec<Move>> {
    let format = ["--no-show-signature", "--date=unix", "--format=%H %gd %gs"];
    let log = git.run(
        &[
            &["log", "--walk-reflogs", DEPTH],
            &format[..],
            &[reference, "--"],
        ]
        .concat(),
    )?;
    let mut moves = Vec::new();
    for line in String::from_utf8_lossy(&log).lines() {
        let mut fields = line.splitn(3, ' ');
        let (Some(commit), Some(selector)) = (fields.next(), fields.next()) else {
            continue;
        };
        let seconds = selector.trim_end_matches('}').rsplit('{').next();
        moves.push(Move {
            commit: commit.to_owned(),
            time: seconds
                .and_then(|seconds| seconds.parse().ok())
                .unwrap_or(i64::MAX),
            action: fields.next().unwrap_or_default().to_owned(),
        });
    }
    Ok(moves)
}

fn former_names(moves: &[Move]) -> Vec<String> {
    let mut names = Vec::new();
    for entry in moves {
        if let Some(renamed) = entry.action.strip_prefix("Branch: renamed refs/heads/")
            && let Some((old, _)) = renamed.split_once(' ')
        {
            names.push(old.to_owned());
        }
    }
    names
}

/// Each commit that HEAD has been at since it was last checked out.
fn since_detached(moves: &[Move]) -> Vec<String> {
    let mut commits = Vec::new();
    for entry in moves {
        commits.push(entry.commit.clone());
        if entry.action.starts_with("checkout: ") {
            break;
        }
    }
    commits
}

/// The earlier versions of a commit that `git commit --amend` replaced.
fn amended_into(moves: &[Move], commit: &str) -> Vec<String> {
    let mut earlier = Vec::new();
    let mut version = commit;
    for pair in moves.windows(2) {
        if pair[0].commit == version && pair[0].action.starts_with("commit (amend)") {
            version = &pair[1].commit;
            earlier.push(version.to_owned());
        }
    }
    earlier
}
