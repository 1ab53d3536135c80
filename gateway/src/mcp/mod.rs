//! The MCP server. Its caller may be under prompt injection, so a call can only choose what to ask about.
//!
//! A call that asks a model becomes a job: `extrev mcp` again, with the call as its input. There it is turned into
//! the same typed request that the command line makes, so no argument is ever part of a command line.

mod protocol;
mod tools;
mod work;

use crate::error::{Context, Error, Exit, Result};
use crate::history::History;
use crate::jobs::{self, Job, State, Store, Worker};
use crate::random;
use crate::report::{self, Format};
use crate::status::with_status;
use crate::workspace::Workspace;
use extrev_policy::fence::Fence;
use extrev_policy::reviewer::Reviewer;
use std::io;
use std::time::{Duration, Instant};
use tools::Call;
use work::Order;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Server {
    pub workspace: Workspace,
    /// The reviewers that the user named, which then stand in for those in the configs.
    pub with: Vec<Reviewer>,
    /// What `extrev pending` prints.
    pub pending: fn(History) -> Result<String>,
}

/// The other end of one call.
trait Caller {
    /// The reviewer that the calling agent itself is, if it is one.
    fn host(&self) -> Option<Reviewer>;
    fn progress(&self, message: String);
    fn has_cancelled(&self) -> bool;
}

impl Server {
    pub fn run(self) -> Result<Exit> {
        let Some(worker) = Worker::this_process(&self.workspace)? else {
            return protocol::serve(self);
        };
        worker.run(|observer| {
            let order: Order = serde_json::from_reader(io::stdin().lock()).step("read the call")?;
            self.work(&order)?.run(&self.workspace, observer)
        })
    }

    /// The text of the result. An `Err` holds the text of a failed one.
    fn answer(&self, call: Call, wait: Duration, caller: &dyn Caller) -> Result<String> {
        let (store, deadline) = (Store::of(&self.workspace), Instant::now() + wait);
        match call {
            Call::Result { job } => outcome(
                &store,
                &follow(&store, store.find(&job)?, deadline, caller)?,
            ),
            Call::Cancel { job } => Ok(format!("{}\n", store.cancel(&store.find(&job)?)?)),
            Call::Jobs {} => {
                let jobs = String::from_iter(
                    jobs::recent(store.list()?)
                        .iter()
                        .map(|job| format!("{job}\n")),
                );
                Ok(if jobs.is_empty() {
                    "This project has no jobs.".into()
                } else {
                    jobs
                })
            }
            Call::Status {} => with_status(&self.workspace, None, report::status::fenced),
            Call::Pending {} => {
                let pending = (self.pending)(History::of(&self.workspace))?;
                // The ids are from the history, which anyone may have committed.
                let mut fence = Fence::open(random::nonce());
                pending.lines().for_each(|line| fence.item(line));
                Ok(if pending.is_empty() {
                    "No problem awaits a decision.".into()
                } else {
                    fence.close()
                })
            }
            call => {
                let order = Order {
                    call,
                    host: caller.host(),
                };
                let label = self.work(&order)?.label();
                let input = serde_json::to_vec(&order).step("pass the call on")?;
                let mut job = follow(
                    &store,
                    store.start(&label, input.as_slice())?.job,
                    deadline,
                    caller,
                )?;
                // The caller never learnt the id, so nobody would read or stop this job.
                if caller.has_cancelled() {
                    job = store.cancel(&job)?;
                }
                outcome(&store, &job)
            }
        }
    }
}

fn follow(store: &Store, mut job: Job, deadline: Instant, caller: &dyn Caller) -> Result<Job> {
    let mut told: Option<(State, Instant)> = None;
    while !job.state.is_final() && Instant::now() < deadline && !caller.has_cancelled() {
        if told.is_none_or(|(state, when)| state != job.state || when.elapsed() >= PROGRESS_EVERY) {
            // Not the job's activity: a model chose those words, and a notification has no fence.
            caller.progress(format!("{} is {}", job.id, job.state));
            told = Some((job.state, Instant::now()));
        }
        job = store.wait(&job, Some(10 * Store::TICK))?;
    }
    Ok(job)
}

fn outcome(store: &Store, job: &Job) -> Result<String> {
    let Job { id, state, .. } = job;
    if !state.is_final() {
        return Ok(format!(
            "{id} is {state}, and there is no answer yet. Call `result` with job \"{id}\" to wait for it."
        ));
    }
    let text = format!("{id}: {state}\n{}", store.result(job, Format::Fenced)?);
    if *state == State::Completed {
        Ok(text)
    } else {
        Err(Error::no(text))
    }
}
