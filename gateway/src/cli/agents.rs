//! `jobs` and `mcp`.

use super::progress::print_json;
use super::{correctless, output};
use crate::error::{Error, Exit, Result};
use crate::jobs::{self, Event, Job, Line, Store};
use crate::report::Format;
use crate::report::terminal::DIM;
use crate::run::{Selection, one_of};
use crate::workspace::Workspace;
use crate::{mcp, random};
use clap::Subcommand;
use extrev_policy::fence::Fence;
use extrev_policy::reviewer::Reviewer;
use serde_json::{Value, json};
use std::io::{self, IsTerminal, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

#[derive(Subcommand)]
pub enum Command {
    /// List, follow, read and cancel the jobs that --background started
    Jobs {
        #[command(subcommand)]
        action: Option<Action>,
        /// Print JSON
        #[arg(long, global = true)]
        json: bool,
    },
    /// Serve a coding agent over MCP, on standard input and output
    Mcp {
        /// The only reviewers that a call may use. Naming one is your consent [default: those in the config]
        #[arg(long, value_name = "REVIEWER", value_delimiter = ',', value_parser = one_of::<Reviewer>(Reviewer::WORDS))]
        with: Vec<Reviewer>,
    },
}

#[derive(Subcommand)]
pub enum Action {
    /// This project's unfinished jobs and its latest others (the default)
    List {
        /// Every job that is still kept
        #[arg(long)]
        all: bool,
    },
    /// Print what a job's reviewers have been doing
    Tail {
        job: String,
        /// Go on until the job ends
        #[arg(long, short)]
        follow: bool,
    },
    /// Wait for a job, print its result, and exit as its command would have
    Wait {
        #[command(flatten)]
        wanted: Wanted,
        /// Give up after this long (seconds, or such as 20m), with exit code 3. The job goes on
        #[arg(long, value_name = "TIME", value_parser = Selection::time)]
        timeout: Option<Duration>,
    },
    /// Print a finished job's result
    Read(Wanted),
    /// Stop a job, and wait for its reviewers to end
    Cancel { job: String },
    /// Print the jobs that finished, stalled or ran out of quota
    Events {
        /// Only what came after the event with this cursor
        #[arg(
            long,
            value_name = "CURSOR",
            default_value_t = 0,
            hide_default_value = true
        )]
        after: u64,
        /// If there is no such event yet, wait this long for one (seconds, or such as 20m)
        #[arg(long, value_name = "TIME", value_parser = Selection::time)]
        wait: Option<Duration>,
    },
}

#[derive(clap::Args)]
pub struct Wanted {
    job: String,
    /// [default: text on a terminal, fenced on a pipe]
    #[arg(long, conflicts_with = "json")]
    format: Option<Format>,
}

impl Command {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        match self {
            Self::Jobs { action, json } => Jobs {
                store: Store::of(workspace),
                json,
            }
            .run(action.unwrap_or(Action::List { all: false })),
            Self::Mcp { with } => mcp::Server {
                workspace: workspace.clone(),
                with,
                pending: correctless::pending,
            }
            .run(),
        }
    }
}

struct Jobs {
    store: Store,
    json: bool,
}

impl Jobs {
    fn run(&self, action: Action) -> Result<Exit> {
        let store = &self.store;
        match action {
            Action::List { all } => self.list(all),
            Action::Tail { job, follow } => self.tail(&store.find(&job)?, follow),
            Action::Wait { wanted, timeout } => {
                let job = store.wait(&store.find(&wanted.job)?, timeout)?;
                self.read(&job, wanted.format).map(|_| job.exit())
            }
            Action::Read(wanted) => self.read(&store.find(&wanted.job)?, wanted.format),
            Action::Cancel { job } => {
                let job = store.cancel(&store.find(&job)?)?;
                if self.json {
                    print_json(&job)
                } else {
                    output::print(&format!("{job}\n"))
                }?;
                let slow = || {
                    Error::no(format!(
                        "job {} has not stopped yet; it is still asked to",
                        job.id
                    ))
                };
                job.state.is_final().then_some(Exit::Done).ok_or_else(slow)
            }
            Action::Events { after, wait } => self.events(after, wait.unwrap_or_default()),
        }
    }

    fn list(&self, all: bool) -> Result<Exit> {
        let jobs = self.store.list()?;
        let kept = jobs.len();
        let jobs = if all { jobs } else { jobs::recent(jobs) };
        if self.json {
            return print_json(&json!({"jobs": jobs, "older": kept - jobs.len()}));
        }
        // A model chose the activity's words, and whatever reads a pipe gets those only in a fence.
        let for_a_person = io::stdout().is_terminal();
        let line = |job: &Job| match &job.activity {
            Some(activity) if for_a_person => format!("{job}\n  {DIM}{activity}{DIM:#}\n"),
            _ => format!("{job}\n"),
        };
        output::print(&String::from_iter(jobs.iter().map(line)))?;
        let _ = match kept - jobs.len() {
            _ if kept == 0 => writeln!(
                io::stderr(),
                "this project has no jobs; start one with --background"
            ),
            0 => Ok(()),
            older => writeln!(
                io::stderr(),
                "and {older} older; see `extrev jobs list --all`"
            ),
        };
        Ok(Exit::Done)
    }

    fn tail(&self, job: &Job, follow: bool) -> Result<Exit> {
        let mut log = self.store.log(job)?;
        loop {
            // Asked first, so that the lines written just before the end are still read.
            let goes_on = follow && log.is_alive();
            let lines = log.fresh();
            let plain = lines
                .iter()
                .map(|Line { time, text }| format!("{time}  {text}"));
            if self.json {
                lines
                    .iter()
                    .try_for_each(|line| print_json(line).map(drop))?;
            } else if io::stdout().is_terminal() {
                output::print(&String::from_iter(plain.map(|line| line + "\n")))?;
            } else if !lines.is_empty() {
                let mut fence = Fence::open(random::nonce());
                plain.for_each(|line| fence.item(&line));
                output::print(&fence.close())?;
            }
            if !goes_on {
                return Ok(Exit::Done);
            }
            sleep(5 * Store::TICK);
        }
    }

    fn read(&self, job: &Job, format: Option<Format>) -> Result<Exit> {
        if !self.json {
            return output::print(
                &self
                    .store
                    .result(job, format.unwrap_or_else(output::default_format))?,
            );
        }
        let result = self.store.result(job, Format::Json);
        let report = result
            .as_ref()
            .ok()
            .and_then(|report| serde_json::from_str::<Value>(report).ok());
        print_json(
            &json!({"job": job, "result": report, "error": result.as_ref().err().map(|fault| &fault.message)}),
        )?;
        Ok(result.map_or_else(|fault| fault.exit, |_| Exit::Done))
    }

    fn events(&self, after: u64, wait: Duration) -> Result<Exit> {
        let since = Instant::now();
        let events = loop {
            let mut events = self.store.events()?;
            events.retain(|event| event.cursor > after && event.is_news());
            if !events.is_empty() || since.elapsed() >= wait {
                break events;
            }
            sleep(5 * Store::TICK);
        };
        if self.json {
            return print_json(
                &json!({"events": events, "cursor": events.last().map_or(after, |last| last.cursor)}),
            );
        }
        let line = |Event {
                        cursor,
                        time,
                        job,
                        event,
                        state,
                        about,
                        ..
                    }: &Event| {
            format!(
                "{cursor}  {time}  {job}  {event:<12}  {}\n",
                if state.is_final() {
                    state.as_str()
                } else {
                    about
                }
            )
        };
        output::print(&String::from_iter(events.iter().map(line)))
    }
}
