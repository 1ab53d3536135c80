//! `status`, `dismiss` and `reopen`.

use super::asking::SubjectFlags;
use super::output;
use super::progress::print_json;
use crate::error::{Exit, Result};
use crate::history::{History, Ruling, find_problem};
use crate::report::status;
use crate::status::with_status;
use crate::workspace::Workspace;
use extrev_policy::finding::{Disposition, Severity};
use std::io::{self, IsTerminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what is open on this branch, and whether its present content has been reviewed
    Status {
        /// Print JSON [default: text on a terminal, fenced on a pipe]
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        subject: SubjectFlags,
    },
    /// Close a problem that need not be fixed. A more severe report opens it again
    Dismiss(Decision),
    /// Open a dismissed or fixed problem again, and take back any decision on it
    Reopen(Decision),
}

#[derive(clap::Args)]
pub struct Decision {
    /// A problem's id, or the start of it, as `extrev status` shows it
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why. The next review of the same subject is shown the reason for a dismissal
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Command {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        match self {
            Self::Status { json, subject } => with_status(workspace, subject.choice(), |found| {
                if json {
                    print_json(&status::json(found))
                } else if io::stdout().is_terminal() {
                    output::print(&status::text(found))
                } else {
                    output::print(&status::fenced(found))
                }
            })?,
            Self::Dismiss(decision) => decision.record(workspace, Some(Disposition::Rejected)),
            Self::Reopen(decision) => decision.record(workspace, None),
        }
    }
}

impl Decision {
    fn record(self, workspace: &Workspace, value: Option<Disposition>) -> Result<Exit> {
        for name in &self.ids {
            let ruling = Ruling {
                value,
                reason: self.reason.as_deref().unwrap_or_default(),
                seen: None,
                at_least: severity_here(workspace, name)?,
            };
            let decided = History::of(workspace).decide(name, ruling)?;
            if let Some(warning) = &decided.warning {
                output::warn(warning);
            }
            let id = decided.id;
            output::print(&match value {
                Some(_) => format!("{id} is dismissed; `extrev reopen {id}` takes that back\n"),
                None => format!("{id} is open\n"),
            })?;
        }
        Ok(Exit::Done)
    }
}

/// The severity that `status` shows, which can be an earlier report's.
fn severity_here(workspace: &Workspace, name: &str) -> Result<Severity> {
    let timeline = History::of(workspace).timeline()?;
    let problem = find_problem(&timeline, name)?;
    let mut reports = problem.reports();
    if !reports.any(|report| report.finding.severity > problem.severity) {
        return Ok(problem.severity);
    }
    with_status(workspace, None, |status| {
        let here = status.open.iter().find(|open| open.id == problem.id);
        here.unwrap_or(&problem).severity
    })
}
