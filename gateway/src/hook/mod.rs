//! The stop hook of Claude Code and codex: reviews the uncommitted work, and blocks only on an open blocker.

mod memory;
mod reply;

pub use reply::Reply;

use crate::error::{Context, Error, Result};
use crate::history::Recorded;
use crate::run::{self, Outcome, Reach, Request, Selection, Setting};
use crate::subject::{Choice, Scope, Subject};
use crate::workspace::Workspace;
use extrev_policy::finding::Severity;
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::KnownValues;
use memory::{Memory, Session};
use serde::Deserialize;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

const MAX_ROUNDS: u8 = 3;
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;
const CHANGE: Choice = Choice::Change(Scope::Uncommitted);
/// The name under which reaching the limit is said once.
const ROUNDS: &str = "rounds";

#[derive(clap::Args)]
pub struct Stop {
    /// Do nothing unless the agent works in this repository. For a hook in the user's own settings
    #[arg(long, value_name = "FOLDER")]
    only: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

/// What a host writes to standard input.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    session_id: String,
    cwd: Option<PathBuf>,
    /// The agent is still in the turn that a stop hook prolonged.
    stop_hook_active: bool,
}

impl Payload {
    fn read() -> Result<Self> {
        if io::stdin().is_terminal() {
            return Ok(Self::default());
        }
        // Only the first value, so that a pipe left open does not hold the hook.
        let input = io::stdin().lock().take(MAX_PAYLOAD_BYTES);
        let payload = serde_json::Deserializer::from_reader(input)
            .into_iter()
            .next();
        Ok(payload
            .transpose()
            .step("read the host's message")?
            .unwrap_or_default())
    }
}

impl Stop {
    /// `here` is the project around this process. An `Err` must let the agent stop.
    pub fn run(self, here: &Workspace) -> Result<Reply> {
        let payload = Payload::read()?;
        let named = payload.cwd.as_deref().map(Workspace::around).transpose()?;
        // `here` also has what `--config` and the environment say.
        let workspace = named
            .as_ref()
            .filter(|named| named.root != here.root)
            .unwrap_or(here);
        if self
            .only
            .is_some_and(|only| !only.canonicalize().is_ok_and(|only| only == workspace.tree))
        {
            return Ok(Reply::default());
        }
        let memory = Memory::of(&workspace.tree, &payload.session_id);
        review(workspace, self.selection, &payload, &memory).or_else(|fault| {
            memory.update(|_, session| {
                let_go(session);
                Reply::saying(could_not_review(session, &fault))
            })
        })
    }
}

fn review(
    workspace: &Workspace,
    selection: Selection,
    payload: &Payload,
    memory: &Memory,
) -> Result<Reply> {
    let setting = Setting::load(workspace, &Reach::default())?;
    if selection.with.is_empty()
        && matches!(&setting.project, Ok(Some(project)) if project.is_switched_off())
    {
        return Ok(Reply::default());
    }
    let note = Subject::read(setting.reader(), &CHANGE, &mut KnownValues::default())?.note;
    let settled = memory.update(|dealt_with, session| {
        if !payload.stop_hook_active && session.said.iter().any(|said| said == ROUNDS) {
            *session = Session::default();
        }
        if (note.files_reviewed == 0 && note.left_out.is_empty()) || dealt_with.contains(&note.hash) {
            let_go(session);
            return Some(Reply::default());
        }
        let limit = || format!("blocked {MAX_ROUNDS} times in a row, so the latest changes are not reviewed; run `extrev review --diff`");
        (session.rounds >= MAX_ROUNDS).then(|| Reply::saying(is_news(session, ROUNDS).then(limit)))
    })?;
    if let Some(reply) = settled {
        return Ok(reply);
    }
    let request = Request {
        reuse: true,
        ..Request::new(CHANGE, selection, Reach::default())
    };
    let outcome = run::run(workspace, &request, &())?;
    // A block is given only once it is remembered, so a state folder that cannot be written starts no loop.
    memory.update(|dealt_with, session| decide(&outcome, dealt_with, session))
}

fn decide(outcome: &Outcome, dealt_with: &mut Vec<String>, session: &mut Session) -> Reply {
    let reviewed = outcome.runs.iter().any(Recorded::succeeded);
    let faults = Vec::from_iter(
        outcome
            .runs
            .iter()
            .filter(|recorded| !recorded.succeeded())
            .map(fault),
    );
    // The files may have changed since they were first hashed, so it is the record that says what was reviewed.
    let content = outcome
        .runs
        .iter()
        .find_map(|recorded| Some(&recorded.run().subject.as_ref()?.hash));
    let is_new = content.is_some_and(|content| !dealt_with.contains(content));
    let blockers = Vec::from_iter(
        outcome
            .ledger
            .open()
            .filter(|entry| entry.finding.severity == Severity::Blocking),
    );
    let blocks = reviewed && is_new && !blockers.is_empty();
    // A panel's member that failed is asked again at the next stop, when the others' answers are reused.
    if is_new && (blocks || faults.is_empty() || faults.iter().any(was_costly)) {
        dealt_with.extend(content.cloned());
    }
    if faults.is_empty() {
        session.said.clear();
    }
    let failures = faults
        .iter()
        .filter_map(|fault| could_not_review(session, fault));
    let said = Vec::from_iter(
        reviewed
            .then(|| reply::summary(outcome))
            .into_iter()
            .chain(failures),
    )
    .join(". ");
    let reply = Reply::saying(Some(said).filter(|said| !said.is_empty()));
    if blocks {
        session.rounds += 1;
        return reply.blocking(&blockers);
    }
    let_go(session);
    reply
}

/// Ends a row of blocks. At the limit the count stands until the user's next turn, since another hook may block.
fn let_go(session: &mut Session) {
    if !session.said.iter().any(|said| said == ROUNDS) {
        session.rounds = 0;
    }
}

fn fault(recorded: &Recorded) -> Error {
    let run = recorded.run();
    match run.cause {
        Some(cause) => Error::failed(cause, format!("{}: {}", run.member(), run.reason)),
        None => Error::failed(
            Cause::Answer,
            format!(
                "the review could not be recorded; {}",
                recorded.whereabouts()
            ),
        ),
    }
}

/// Whether trying the same content again would cost another whole review, and most likely end the same way.
fn was_costly(fault: &Error) -> bool {
    use Cause::*;
    matches!(
        fault.cause,
        Some(Timeout | Idle | Budget | Limit | Blind | NoAnswer | Answer | NothingToReview)
    )
}

fn could_not_review(session: &mut Session, fault: &Error) -> Option<String> {
    is_news(session, fault.cause.map_or("input", Cause::as_str))
        .then(|| format!("could not review: {fault}"))
}

fn is_news(session: &mut Session, topic: &str) -> bool {
    let is_news = !session.said.iter().any(|said| said == topic);
    session.said.extend(is_news.then(|| topic.to_owned()));
    is_news
}
