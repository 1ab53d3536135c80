//! A council: reviewers answer one question apart, then reply to each other until they agree or the rounds run out.
//!
//! Every message is a run of the one flow, so it is gated and recorded before another member sees it, fenced.

mod report;
mod sitting;

pub use report::render;

use crate::error::{Error, Exit, Result};
use crate::history::{History, NewRun, Recorded};
use crate::jobs::Answer;
use crate::report::Format;
use crate::run::{Member, Observer, Reach, Selection, Setting, Stage};
use crate::subject::{Choice, Document, Source, Subject};
use crate::workspace::Workspace;
use crate::{interrupt, random};
use extrev_policy::outcome::{Cause, Kind};
use extrev_policy::secrets::KnownValues;
use extrev_policy::text;
use extrev_record::run::Run;
use sitting::{Sitting, question_for};

pub const USUAL_ROUNDS: u8 = 5;
pub const MAX_ROUNDS: u8 = 20;
/// The others are for findings, and a council has none.
pub const FORMATS: &[Format] = &[Format::Text, Format::Fenced, Format::Json];
const QUESTION: &str = "question";
const OPENING: &str = "opening";
const FINAL: &str = "final answer";
const CHECK: &str = "check";

pub struct Request {
    pub start: Start,
    /// The caller's own message, when it is one of the members.
    pub position: Option<Source>,
    /// Whether the caller accepts the others' latest position.
    pub agree: bool,
    pub rounds: usize,
    pub selection: Selection,
    pub reach: Reach,
}

pub enum Start {
    Question(Source),
    /// The id of a council that the caller has joined.
    Continue(String),
}

extrev_policy::words! {
    pub enum Verdict {
        Agreed = "agreed",
        Disagreed = "disagreed",
        // No rounds were asked for.
        Independent = "independent",
        // It is the caller's turn.
        Open = "open",
        Failed = "failed",
    }
}

pub struct Minutes {
    pub id: String,
    pub verdict: Verdict,
    pub rounds: usize,
    /// Every message, in order.
    pub messages: Vec<Recorded>,
    /// Where in them the messages start that make the result.
    result_from: usize,
    pub notes: Vec<String>,
}

/// An `Err` is wrong usage or input.
pub fn hold(workspace: &Workspace, request: &Request, observer: &dyn Observer) -> Result<Minutes> {
    let (setting, history) = (
        Setting::load(workspace, &request.reach)?,
        History::of(workspace),
    );
    let mut selection = request.selection.clone();
    let (mut minutes, question) = match &request.start {
        Start::Question(question) => (
            Minutes::new(random::hex::<6>(), Vec::new()),
            question.clone(),
        ),
        Start::Continue(id) => reopen(history, id, request.rounds, &mut selection)?,
    };
    let mut known = KnownValues::default();
    let mut subject = Subject::read(setting.reader(), &Choice::Question(question), &mut known)?;
    (subject.note.key, subject.slug) = (key(&minutes.id), "council".into());
    let position = request
        .position
        .as_ref()
        .map(|source| Document::read(setting.reader(), source, "position"))
        .transpose()?;
    let members = Member::choose(&setting, &selection, Kind::Council)?;
    if members.len() < 2 && position.is_none() && members[0].invocation.is_ok() {
        return Err(Error::usage(
            "a council needs two members: use --with codex,claude, or join it yourself with --position",
        ));
    }
    interrupt::catch();
    observer.accepted();

    let panel = members.iter().map(Member::name).collect();
    let blank = Run {
        kind: Kind::Council,
        group: minutes.id.clone(),
        panel,
        ..subject.blank_run()
    };
    // Every sign-in is checked before anything is sent.
    let seats: Vec<_> = members
        .iter()
        .map(|member| {
            member
                .seat(&setting)
                .and_then(|seat| seat.check_account().map(|()| seat))
        })
        .collect();
    seats
        .iter()
        .flatten()
        .for_each(|seat| seat.login.teach(&mut known));
    let mut faults: Vec<_> = members
        .iter()
        .zip(&seats)
        .filter_map(|(member, seat)| Some((member, seat.clone().err()?)))
        .collect();
    let stage = faults
        .is_empty()
        .then(|| Stage::prepare(&setting, subject, known))
        .transpose();
    let stage = stage
        .inspect_err(|fault| faults.push((&members[0], fault.clone().or_cause(Cause::Snapshot))));
    let Ok(Some(stage)) = stage else {
        let failed = faults.iter().map(|(member, fault)| {
            history.record(NewRun::failed(member.describe(blank.clone()), fault))
        });
        minutes.messages.extend(failed);
        return Ok(minutes);
    };
    let mut seats: Vec<_> = seats.into_iter().flatten().collect();
    for opening in minutes
        .messages
        .iter()
        .map(Recorded::run)
        .filter(|run| run.step == OPENING && !run.reported_by_caller)
    {
        let seat = seats
            .iter_mut()
            .filter(|seat| seat.member.name() == opening.member());
        seat.for_each(|seat| seat.prefer(opening.chosen_model(), opening.effort));
    }
    minutes
        .notes
        .extend(stage.tune(seats.iter_mut(), selection.quality));
    observer
        .sending(&stage.announcement(&Vec::from_iter(&seats), &question_for(OPENING, &[], None)));

    let mut sitting = Sitting {
        stage: &stage,
        history,
        blank,
        wait: !selection.no_wait,
        observer,
        minutes,
    };
    let verdict = match position {
        Some(position) => sitting.with_caller(&seats, &position.text, request),
        None => sitting.debate(&seats, request.rounds),
    };
    Ok(Minutes {
        verdict: verdict.unwrap_or(Verdict::Failed),
        ..sitting.minutes
    })
}

fn key(id: &str) -> String {
    format!("council:{id}")
}

/// Only messages that this user's extrev recorded, and that are unchanged, are taken up again.
fn reopen(
    history: History,
    id: &str,
    rounds: usize,
    selection: &mut Selection,
) -> Result<(Minutes, Source)> {
    let timeline = history.timeline()?;
    let key = key(id);
    let mut completed = Vec::new();
    for entry in timeline.entries() {
        let is_message = entry
            .run
            .subject
            .as_ref()
            .is_some_and(|subject| subject.key == key);
        if is_message && entry.is_own() && entry.run.is_completed() {
            completed.push(&entry.run);
        }
    }
    let is_whole = !timeline.losses().iter().any(|loss| loss.is_of(&key));
    // A message of the caller's that no member answered is replaced by the next.
    let unanswered = |at: usize, run: &Run| {
        run.reported_by_caller
            && round(run).is_some()
            && completed
                .get(at + 1)
                .is_none_or(|next| next.reported_by_caller)
    };
    let runs = completed
        .iter()
        .enumerate()
        .filter(|(at, run)| !unanswered(*at, run));
    let runs: Vec<Run> = runs.map(|(_, &run)| run.clone()).collect();
    let refuse = |why: &str| {
        Err(Error::usage(format!(
            "council {} {why}",
            text::brief(id, 40)
        )))
    };
    let Some(question) = runs.first().filter(|run| run.step == QUESTION && is_whole) else {
        return refuse("is not in this project's history, or its records were changed");
    };
    let opening = |member: &String| {
        runs.iter()
            .find(|run| run.step == OPENING && !run.reported_by_caller && run.member() == *member)
    };
    let joined = runs
        .iter()
        .any(|run| run.step == OPENING && run.reported_by_caller);
    let Some(openings) = question
        .panel
        .iter()
        .map(opening)
        .collect::<Option<Vec<_>>>()
        .filter(|_| joined)
    else {
        return refuse(
            "is not one that you joined, or it failed at its start; begin another with --position",
        );
    };
    let question = Source::Text(question.prose.answer.clone());
    let reviewers = Vec::from_iter(openings.iter().map(|run| run.reviewer()));
    if !selection.with.is_empty()
        && !reviewers
            .iter()
            .all(|reviewer| selection.with.contains(reviewer))
    {
        return refuse("has a member that --with does not name");
    }
    selection.with = reviewers;
    selection.roles = openings
        .iter()
        .map(|run| run.role.clone())
        .filter(|role| !role.is_empty())
        .collect();
    let held = runs.iter().filter_map(round).max();
    let minutes = Minutes {
        rounds: held.unwrap_or(0),
        ..Minutes::new(id.into(), runs.into_iter().map(Recorded::stored).collect())
    };
    if minutes.rounds >= rounds {
        refuse("has used up its rounds; raise --rounds to go on")
    } else {
        Ok((minutes, question))
    }
}

fn round(message: &Run) -> Option<usize> {
    message.step.strip_prefix("round ")?.parse().ok()
}

impl Minutes {
    pub fn into_answer(self, transcript: bool) -> Answer {
        let exit = if self.verdict == Verdict::Failed {
            Exit::NoReview
        } else {
            Exit::Done
        };
        Answer {
            exit,
            verdict: None,
            runs: self.messages.clone(),
            formats: FORMATS,
            render: Box::new(move |format| render(&self, format, transcript)),
        }
    }

    fn new(id: String, messages: Vec<Recorded>) -> Self {
        Self {
            id,
            verdict: Verdict::Failed,
            rounds: 0,
            result_from: messages.len(),
            messages,
            notes: Vec::new(),
        }
    }
}
