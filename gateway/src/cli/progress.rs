//! Runs a command that asks a model: as a job, or in the foreground, where it tells the user what is about to be
//! sent and, on a terminal, what the reviewers are doing.

use super::output;
use crate::error::{Context, Error, Exit, Result};
use crate::jobs::{Answer, Store, Worker};
use crate::report::Format;
use crate::run::{Observer, Phase};
use crate::subject::MAX_BYTES;
use crate::workspace::Workspace;
use extrev_policy::text;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::io::{self, IsTerminal, Read, Write};
use std::sync::OnceLock;
use std::time::Duration;

/// How a result reaches the caller.
#[derive(clap::Args)]
#[command(next_help_heading = "Result")]
pub struct Delivery {
    /// [default: text on a terminal, fenced on a pipe]
    #[arg(long)]
    pub(super) format: Option<Format>,
    /// Print a job's id and return at once; see `extrev jobs`
    #[arg(long)]
    background: bool,
}

impl Delivery {
    /// `label` names the job in lists. With `--background`, `work` is called only in the job's own process, which
    /// runs the whole command again: read standard input and change things inside `work`, not before it.
    pub fn run(
        &self,
        workspace: &Workspace,
        label: &str,
        reads_stdin: bool,
        work: impl FnOnce(&dyn Observer) -> Result<Answer>,
    ) -> Result<Exit> {
        if !self.background {
            return foreground(self.format.unwrap_or_else(output::default_format), work);
        }
        if let Some(worker) = Worker::this_process(workspace)? {
            return worker.run(work);
        }
        // One byte past the limit, so that the job refuses what the foreground would.
        let input = io::stdin().take(if reads_stdin { MAX_BYTES as u64 + 1 } else { 0 });
        let store = Store::of(workspace);
        let job = store.start(label, input)?.accepted(&store)?;
        if self.format == Some(Format::Json) {
            return print_json(&job);
        }
        let _ = writeln!(
            io::stderr(),
            "started; for the result, run `extrev jobs wait {}`",
            job.id
        );
        output::print(&format!("{}\n", job.id))
    }
}

/// On one line.
pub fn print_json(value: &impl Serialize) -> Result<Exit> {
    output::print(&(text::json(&serde_json::to_string(value).step("write JSON")?) + "\n"))
}

fn foreground(format: Format, work: impl FnOnce(&dyn Observer) -> Result<Answer>) -> Result<Exit> {
    let answer = work(&Progress::new(format))?;
    if let Err(fault) = output::write(&(answer.render)(format)) {
        let runs =
            Vec::from_iter(answer.runs.iter().map(|recorded| recorded.whereabouts())).join("; ");
        return Err(Error::usage(format!(
            "cannot write the result ({fault}); {runs}"
        )));
    }
    Ok(answer.exit)
}

pub struct Progress {
    format: Format,
    spinner: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            spinner: OnceLock::new(),
        }
    }
}

impl Observer for Progress {
    fn sending(&self, line: &str) {
        // The other formats must be all that standard output holds. A closed output is reported with the result.
        let _ = match self.format {
            Format::Fenced | Format::Text => output::write(&format!("{line}\n")),
            _ => writeln!(io::stderr(), "{line}"),
        };
        if io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg:.dim}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner = self.spinner.get_or_init(|| {
                ProgressBar::new_spinner()
                    .with_style(style)
                    .with_message("thinking")
            });
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
    }

    fn phase(&self, member: &str, phase: Phase) {
        let doing = match phase {
            Phase::Queued => "waiting for a place among your running reviewers (max_running)",
            Phase::Running => "thinking",
            Phase::Stalled => "silent for a long time",
        };
        self.activity(member, doing);
    }

    fn activity(&self, member: &str, activity: &str) {
        self.spinner
            .get()
            .inspect(|spinner| spinner.set_message(format!("{member}: {activity}")));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner
            .get()
            .inspect(|spinner| spinner.finish_and_clear());
    }
}
