//! What is open on this branch now, and whether its present content has been reviewed.
//!
//! It asks no model. Each verdict is the one that `verify` and the gate give for that content.

use crate::error::Result;

use crate::history::{History, Lineage};
use crate::run::{Reach, Setting};
use crate::subject::{Choice, Scope, Source, Subject};
use crate::workspace::Workspace;
use extrev_policy::secrets::KnownValues;
use extrev_record::gap::Gap;
use extrev_record::problem::Problem;
use extrev_record::subject::SubjectNote;
use extrev_record::timeline::Timeline;
use extrev_record::verdict::{Judged, Rules};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path};

/// The state of the work in a checkout.
#[derive(Default)]
pub struct Status<'a> {
    /// The branch, or the commit of a detached HEAD. `None` outside a repository.
    pub branch: Option<String>,
    /// Each part of the present work, with its verdict.
    pub parts: Vec<Part<'a>>,
    /// The open problems of the branch and of those parts, most severe first.
    pub open: Vec<Problem<'a>>,
    /// Why that list may be too short.
    pub gaps: BTreeSet<Gap>,
    /// Parts that could not be read, and why.
    pub notes: Vec<String>,
}

/// The uncommitted work, the branch's commits, or a document.
pub struct Part<'a> {
    /// What it is.
    pub subject: SubjectNote,
    /// How to name it to `extrev review`.
    pub choice: Choice,
    /// Its verdict, in which every open problem counts.
    pub judged: Judged<'a>,
    /// What is missing of its earlier rounds.
    gaps: Vec<Gap>,
}

/// Reads the history, and gives `show` the status. `named` takes the place of all usual parts.
pub fn with_status<T>(
    workspace: &Workspace,
    named: Option<Choice>,
    show: impl FnOnce(&Status) -> T,
) -> Result<T> {
    let setting = Setting::load(workspace, &Reach::default())?;
    setting.project.clone()?;
    let timeline = History::of(workspace).timeline()?;
    let mut survey = Survey {
        setting: &setting,
        timeline: &timeline,
        status: Status::default(),
    };
    match named {
        Some(choice) => survey.add_named(choice)?,
        None => {
            if workspace.is_repository {
                survey.add_changes()?;
            }
            survey.add_documents();
        }
    }

    let mut status = survey.status;
    let mut seen = HashSet::new();
    status
        .open
        .retain(|problem| problem.is_open() && seen.insert(problem.id));
    status.open.sort_by_key(|problem| Reverse(problem.severity));
    Ok(show(&status))
}

struct Survey<'s, 'a> {
    setting: &'s Setting<'s>,
    timeline: &'a Timeline,
    status: Status<'a>,
}

impl<'a> Survey<'_, 'a> {
    fn add_named(&mut self, choice: Choice) -> Result<()> {
        let part = self.judge(choice)?;
        self.add(part);
        Ok(())
    }

    fn add_changes(&mut self) -> Result<()> {
        let judge = |scope| self.judge(Choice::Change(scope));
        let ((uncommitted, staged), commits) = rayon::join(
            || rayon::join(|| judge(Scope::Uncommitted), || judge(Scope::Staged)),
            || judge(Scope::Base(None)),
        );
        let uncommitted = uncommitted?;
        let is_clean = uncommitted.subject.is_empty_change();
        let commits = self.commits(&uncommitted.subject, commits);

        self.status.branch = uncommitted.subject.branch().map(str::to_owned);
        // The branch's problems are open even where nothing is uncommitted.
        self.status.open.extend(&uncommitted.judged.problems);
        self.status.gaps.extend(uncommitted.gaps.clone());
        self.add_unless_empty(Ok(uncommitted));
        if !is_clean {
            self.add_unless_empty(staged);
        }
        if let Some(commits) = commits {
            self.add_unless_empty(commits);
        }
        Ok(())
    }

    /// The branch's commits. `since_default` are those since the default branch.
    fn commits(
        &self,
        uncommitted: &SubjectNote,
        since_default: Result<Part<'a>>,
    ) -> Option<Result<Part<'a>>> {
        if uncommitted.commit.is_empty() {
            return None;
        }
        let default_base = since_default.as_ref().map(|part| &part.subject.base);
        let commits = match self.last_base(uncommitted) {
            Some(base) if default_base.ok() != Some(base) => {
                self.judge(Choice::Change(Scope::Base(Some(base.clone()))))
            }
            _ => since_default,
        };
        match commits {
            Ok(commits) if !commits.subject.is_empty_change() => Some(Ok(commits)),
            // On the default branch, or where git cannot say which that is.
            _ if uncommitted.is_empty_change() => {
                Some(self.judge(Choice::Change(Scope::Commit("HEAD".into()))))
            }
            _ => None,
        }
    }

    /// The base against which this very commit of the branch was last reviewed, if it was.
    fn last_base(&self, uncommitted: &SubjectNote) -> Option<&'a String> {
        for entry in self.timeline.entries().iter().rev() {
            if let Some(subject) = entry.run.reviewed_subject()
                && entry.is_own()
                && !entry.run.own_files_only
                && (&subject.key, &subject.commit) == (&uncommitted.key, &uncommitted.commit)
                && subject.base != subject.commit
                && !subject.base.is_empty()
            {
                return Some(&subject.base);
            }
        }
        None
    }

    /// The spec or plan that was reviewed last, and each other one that has something open.
    fn add_documents(&mut self) {
        let mut seen = HashSet::new();
        for entry in self.timeline.entries().iter().rev() {
            let Some(subject) = entry.run.reviewed_subject() else {
                continue;
            };
            if subject.is_change() || !seen.insert(&subject.key) {
                continue;
            }
            let Some(choice) = self.document(subject) else {
                continue;
            };
            let is_first = self
                .status
                .parts
                .iter()
                .all(|part| part.subject.is_change());
            match self.judge(choice) {
                Ok(part) if is_first || part.judged.problems.iter().any(Problem::is_open) => {
                    self.add(part);
                }
                Ok(part) => self.status.gaps.extend(part.gaps),
                Err(error) => self.status.notes.push(error.message),
            }
        }
    }

    /// A stored path may be anyone's, so only a file in the project is read.
    fn document(&self, subject: &SubjectNote) -> Option<Choice> {
        let path = Path::new(&subject.file);
        let is_inside = path
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        let path = self.setting.workspace.tree.join(path);
        if !is_inside || !path.is_file() {
            return None;
        }
        match subject.noun() {
            "spec" => Some(Choice::Spec(Source::File(path))),
            "plan" => Some(Choice::Plan(Source::File(path))),
            _ => None,
        }
    }

    fn judge(&self, choice: Choice) -> Result<Part<'a>> {
        let subject = Subject::read(self.setting.reader(), &choice, &mut KnownValues::default())?;
        let line = Lineage::line_of(self.setting.workspace, self.timeline, &subject)?;
        Ok(Part {
            judged: self.timeline.judge_content(&line, Rules::default()),
            gaps: line.gaps(),
            subject: subject.note,
            choice,
        })
    }

    /// A part that is the same as one already there says nothing new.
    fn add_unless_empty(&mut self, part: Result<Part<'a>>) {
        match part {
            Ok(part) => {
                let mut known = self.status.parts.iter();
                let is_known = known.any(|other| other.subject.hash == part.subject.hash);
                if !part.subject.is_empty_change() && !is_known {
                    self.add(part);
                }
            }
            Err(error) => self.status.notes.push(error.message),
        }
    }

    fn add(&mut self, part: Part<'a>) {
        self.status.open.extend(&part.judged.problems);
        self.status.gaps.extend(part.gaps.clone());
        self.status.parts.push(part);
    }
}
