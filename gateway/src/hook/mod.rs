//! The stop hook of Claude Code and codex: reviews what the agent changed, and blocks only on an open blocker.

mod commits;
mod memory;
mod reply;

pub use reply::Reply;

use crate::error::{Context, Error, Result};
use crate::git::Git;
use crate::history::Recorded;
use crate::run::{self, Outcome, Reach, Request, Selection, Setting};
use crate::subject::{Choice, Scope, Subject};
use crate::workspace::Workspace;
use commits::{Look, Work};
use extrev_policy::finding::Severity;
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::KnownValues;
use extrev_record::problem::Problem;
use extrev_record::verdict::{Rules, Verdict};
use memory::{Memory, Project, Session};
use serde::Deserialize;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

const MAX_ROUNDS: u8 = 3;
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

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
    /// It is made when the session starts.
    transcript_path: Option<PathBuf>,
    /// The agent is still in the turn that a stop hook prolonged.
    stop_hook_active: bool,
}

impl Payload {
    /// When the session started, in seconds since 1970.
    fn started(&self) -> Option<i64> {
        let made = self
            .transcript_path
            .as_ref()?
            .metadata()
            .ok()?
            .created()
            .ok()?;
        Some(jiff::Timestamp::try_from(made).ok()?.as_second())
    }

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
    let (work, now) = unreviewed(workspace, payload, memory)?;
    let change = Choice::Change(work.scope);
    let note = Subject::read(setting.reader(), &change, &mut KnownValues::default())?.note;
    let settled = memory.update(|project, session| {
    if !payload.stop_hook_active && session.said.iter().any(|said| said == ROUNDS) {
        *session = Session::default();
    }
    if note.is_empty_change() || project.contents.contains(&note.hash) {
        let_go(session);
        return Some(Reply::default());
    }
    let limit = || format!("blocked {MAX_ROUNDS} times in a row, so the latest changes are not reviewed; run `extrev status`");
    (session.rounds >= MAX_ROUNDS).then(|| Reply::saying(is_news(session, ROUNDS).then(limit)))
})?;

    let reply = match settled {
        Some(reply) => reply,
        None => {
            let request = Request {
                reuse: true,
                rules: Rules {
                    threshold: Severity::Blocking,
                    ..Rules::default()
                },
                ..Request::new(change.clone(), selection, Reach::default())
            };
            let outcome = run::run(workspace, &request, &())?;
            // A block is given only once it is remembered, so a state folder that cannot be written starts no loop.
            memory.update(|project, session| decide(&outcome, project, session))?
        }
    };

    if let Some(now) = now
        && memory
            .update(|project, _| note.is_empty_change() || project.contents.contains(&note.hash))?
    {
        // What is still uncommitted was part of that change, and needs no review of its own.
        let rest = match change {
            Choice::Change(Scope::Since(_)) if !note.is_empty_change() => {
                let uncommitted = Choice::Change(Scope::Uncommitted);
                Some(
                    Subject::read(setting.reader(), &uncommitted, &mut KnownValues::default())?
                        .note
                        .hash,
                )
            }
            _ => None,
        };
        memory.update(|project, _| {
            project.contents.extend(rest.clone());
            project.look = Some(now.clone());
            project
                .waiting
                .retain(|commit| work.elsewhere.contains(commit));
        })?;
    }
    let news = memory.update(|project, _| add_waiting(project, &work.elsewhere))?;
    Ok(reply.with_unreviewed(&news))
}

/// Returns those of the commits that were not waiting yet.
fn add_waiting(project: &mut Project, commits: &[String]) -> Vec<String> {
    let mut news = commits.to_vec();
    news.retain(|commit| !project.waiting.contains(commit));
    project.waiting.extend(news.clone());
    news
}

/// Has the hook begin at this commit, so that it misses none that is made before its first call.
pub fn start_looking(workspace: &Workspace) -> Result<()> {
    let now = Look::now(&Git::new(&workspace.tree)?)?;
    Memory::of(&workspace.tree, "").update(|project, _| {
        project.look.get_or_insert(now.clone());
    })
}

/// The work since the hook last looked and, if HEAD has moved, the look that is to follow it.
fn unreviewed(
    workspace: &Workspace,
    payload: &Payload,
    memory: &Memory,
) -> Result<(Work, Option<Look>)> {
    if !workspace.is_repository {
        return Ok((Work::uncommitted(), None));
    }
    let git = Git::new(&workspace.tree)?;
    let now = Look::now(&git)?;
    let started = payload.started();
    let first = started.map_or(now.clone(), |time| Look {
        head: String::new(),
        time,
    });
    let mut last = memory.update(|project, _| project.look.get_or_insert(first.clone()).clone())?;
    // What was committed between two sessions is the user's own work.
    last.time = last.time.max(started.unwrap_or(0));
    let waiting = memory.update(|project, _| project.waiting.clone())?;
    let work = Work::between(&git, &last, &now, &waiting)?;
    Ok((work, Some(now).filter(|now| now.head != last.head)))
}

fn decide(outcome: &Outcome, project: &mut Project, session: &mut Session) -> Reply {
    let was_judged = !matches!(outcome.verdict, Verdict::NotReviewed(_));
    let mut errors = Vec::new();
    if outcome.verdict.is_failure() {
        errors.extend(
            outcome
                .runs
                .iter()
                .filter(|recorded| !recorded.succeeded())
                .map(error_of),
        );
    }
    // The files may have changed since they were first hashed, so it is the record that says what was reviewed.
    let content = outcome.line.as_ref().map(|line| &line.subject.hash);
    let is_new = content.is_some_and(|content| !project.contents.contains(content));

    // An incomplete review blocks too, on what it did find.
    let problems = outcome.standing().problems;
    let blockers: Vec<&Problem> = problems
        .iter()
        .filter(|problem| outcome.rules.counts(problem))
        .collect();
    let blocks = was_judged && is_new && !blockers.is_empty();
    // A panel's member that failed is asked again at the next stop, when the others' answers are reused.
    if is_new && (blocks || errors.is_empty() || errors.iter().any(was_costly)) {
        project.contents.extend(content.cloned());
    }

    if errors.is_empty() {
        session.said.clear();
    }
    let mut said = Vec::new();
    if was_judged {
        said.push(reply::summary(outcome, &problems));
    }
    for error in &errors {
        said.extend(could_not_review(session, error));
    }
    let reply = Reply::saying((!said.is_empty()).then(|| said.join(". ")));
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

fn error_of(recorded: &Recorded) -> Error {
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
