//! Commands that run in the background, with no daemon.
//!
//! Each project has a private folder in the user's state folder, so no call can reach another project's jobs. It
//! holds one journal, from which every job's state follows, and a folder for each job. A job is alive only while its
//! log is locked: whoever finds an unfinished job without that lock records it as interrupted.

mod journal;
mod log;
mod start;
mod store;
mod worker;

pub use journal::{Event, Happening};
pub use log::{Line, Log};
pub use start::Started;
pub use store::Store;
pub use worker::Worker;

use crate::error::{Exit, Result, shown};
use crate::history::Recorded;
use crate::report::{self, Format};
use crate::run::Outcome;
use crate::subject::{Choice, Scope, Source};
use crate::workspace::Workspace;
use extrev_policy::words;
use extrev_record::verdict::{Verdict, VerdictKind};
use serde::Serialize;
use std::fmt;

const RECENT: usize = 20;

words! {
    pub enum State {
        Starting = "starting",
        Queued = "queued",
        Running = "running",
        Stalled = "stalled",
        Completed = "completed",
        /// It ran its course, and some reviewer gave no answer.
        Failed = "failed",
        /// Wrong usage or input. Nothing was sent.
        Refused = "refused",
        Cancelled = "cancelled",
        Interrupted = "interrupted",
    }
}

impl State {
    pub fn is_final(self) -> bool {
        !matches!(
            self,
            Self::Starting | Self::Queued | Self::Running | Self::Stalled
        )
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Job {
    pub id: String,
    pub state: State,
    /// What was asked for, as one safe line.
    pub label: String,
    /// In the form of a run's timestamp.
    pub started: String,
    pub finished: Option<String>,
    /// The last line of an unfinished job's log. A model may have chosen its words.
    pub activity: Option<String>,
    /// The ids of the runs that it recorded.
    pub runs: Vec<String>,
    /// What the command exited with.
    pub exit: Option<u8>,
    /// Present once a review, a question or a plan has ended.
    pub verdict: Option<VerdictKind>,
}

impl Job {
    /// Whether its verdict is on findings, and not only on whether there was an answer.
    pub fn seeks_findings(&self) -> bool {
        self.label.starts_with("review") || self.label == "audit"
    }

    /// As the command would have exited in the foreground. An unfinished job is no review yet.
    pub fn exit(&self) -> Exit {
        [Exit::Done, Exit::No, Exit::Usage]
            .into_iter()
            .find(|&exit| self.exit == Some(exit as u8))
            .unwrap_or(Exit::NoReview)
    }
}

/// One line, without the words that a model chose.
impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}  {:<11}  {}  {}",
            self.id, self.state, self.started, self.label
        )?;
        match self.verdict {
            Some(verdict) if self.seeks_findings() => write!(out, "  ({verdict})"),
            _ => Ok(()),
        }
    }
}

/// Names a job by its subject. It holds none of the subject's text, which has not been redacted yet.
pub fn label(choice: &Choice) -> String {
    match choice {
        Choice::Change(Scope::Uncommitted | Scope::Since(_)) => "review --diff".into(),
        Choice::Change(Scope::Staged) => "review --staged".into(),
        Choice::Change(Scope::Base(base)) => {
            format!("review --base {}", base.as_deref().unwrap_or_default())
        }
        Choice::Change(Scope::Commit(commit)) => format!("review --commit {commit}"),
        Choice::Spec(Source::File(path)) | Choice::Plan(Source::File(path)) => {
            format!("review --{} {}", choice.noun(), shown(path))
        }
        Choice::Spec(_) | Choice::Plan(_) => format!("review --{} -", choice.noun()),
        Choice::Question(_) | Choice::Task(_) | Choice::Account(_) => choice.kind().to_string(),
    }
}

/// Every unfinished job, and the latest of the others.
pub fn recent(mut jobs: Vec<Job>) -> Vec<Job> {
    let older = jobs
        .iter()
        .filter(|job| job.state.is_final())
        .count()
        .saturating_sub(RECENT);
    jobs.extract_if(.., |job| job.state.is_final())
        .take(older)
        .for_each(drop);
    jobs
}

/// What a command that asked a model has to show for it.
pub struct Answer {
    /// A job keeps each of these, since its reader may be a person or an agent.
    pub formats: &'static [Format],
    pub render: Box<dyn Fn(Format) -> String>,
    pub exit: Exit,
    /// A council has none.
    pub verdict: Option<Verdict>,
    pub runs: Vec<Recorded>,
}

impl Answer {
    pub fn of(outcome: Outcome, exit: Exit) -> Self {
        Self {
            exit,
            verdict: Some(outcome.verdict.clone()),
            runs: outcome.runs.clone(),
            formats: <Format as clap::ValueEnum>::value_variants(),
            render: Box::new(move |format| report::render(&outcome, format)),
        }
    }
}

/// The project's jobs, oldest first.
pub fn list(workspace: &Workspace) -> Result<Vec<Job>> {
    Store::of(workspace).list()
}
