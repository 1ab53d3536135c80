//! `show`.

use super::output;
use crate::error::{Error, Exit, Result};
use crate::history::{History, find_entry, find_problem};
use crate::report::terminal::DIM;
use crate::report::{self, Format, receipt};
use crate::run::Outcome;
use crate::workspace::Workspace;
use extrev_record::problem::ProblemId;
use extrev_record::timeline::{Entry, Timeline};
use std::fmt::Write;

#[derive(clap::Args)]
pub struct Show {
    /// A run's id or a unique part of it, or a problem's id [default: the last run]
    #[arg(allow_hyphen_values = true)]
    run: Option<String>,
    /// [default: text on a terminal, fenced on a pipe]
    #[arg(long)]
    format: Option<Format>,
}

impl Show {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let timeline = History::of(workspace).timeline()?;
        let entry = self.find(&timeline)?;
        let format = self.format.unwrap_or_else(output::default_format);
        let (mut out, mut untrusted) = (String::new(), String::new());
        if matches!(format, Format::Text | Format::Fenced) {
            for (label, fact) in receipt::rows(&entry.run) {
                if format == Format::Fenced && (!entry.is_own() || label == receipt::USED) {
                    let _ = writeln!(untrusted, "{label:13} {fact}");
                } else {
                    let _ = writeln!(out, "{DIM}{label:13}{DIM:#} {fact}");
                }
            }
        }
        let position = entry.position;
        let outcome = Outcome::of_stored(timeline, position);
        out += &if untrusted.is_empty() {
            report::render(&outcome, format)
        } else {
            report::fenced_with(&outcome, "receipt", untrusted)
        };
        output::print(&out)
    }

    /// A problem stands for the run that describes it best.
    fn find<'a>(&self, timeline: &'a Timeline) -> Result<&'a Entry> {
        let Some(name) = &self.run else {
            let none = || Error::no("no run is recorded yet; start with `extrev review`");
            return timeline.entries().last().ok_or_else(none);
        };
        match (find_entry(timeline, name), find_problem(timeline, name)) {
            (Ok(entry), _) => Ok(entry),
            (Err(_), Ok(problem)) => Ok(problem.lead.entry),
            (Err(_), Err(error)) if name.parse::<ProblemId>().is_ok() => Err(error),
            (Err(error), Err(_)) => Err(error),
        }
    }
}
