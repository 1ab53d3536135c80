//! The one flow. Every command that asks a model is this, with another subject or question.
//!
//! ```text
//! Setting -> Member -> Seat --+
//!                             +-- Stage::ask --> NewRun -- Rounds::record --> Recorded --> Verdict
//! Subject -> Stage -----------+
//! ```

mod attempt;
mod capacity;
mod conversation;
mod execution;
mod furnish;
mod large_input;
mod member;
mod options;
mod outcome;
mod quota;
mod rounds;
mod stage;
mod watch;

pub use member::{Member, Seat};
pub use options::{FollowUp, Reach, Selection, one_of};
pub use outcome::Outcome;
pub use stage::{Setting, Stage};

use crate::error::{Error, Result};
use crate::history::{self, History, NewRun, Recorded};
use crate::prompt::{self, Question};
use crate::subject::{Choice, Deadline, Document, Source, Subject};
use crate::workspace::Workspace;
use crate::{interrupt, random};
use conversation::Earlier;
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::KnownValues;
use extrev_record::verdict::Rules;
use rounds::Rounds;

use extrev_record::run::Run;
use std::thread;

#[derive(Clone, Debug)]
pub struct Request {
    pub choice: Choice,
    pub focus: Option<String>,
    pub evidence: Vec<Source>,
    pub selection: Selection,
    pub reach: Reach,
    pub reuse: bool,
    pub scorecard: bool,
    pub follow_up: FollowUp,
    /// What it takes to pass.
    pub rules: Rules,
}

impl Request {
    pub fn new(choice: Choice, selection: Selection, reach: Reach) -> Self {
        Self {
            choice,
            focus: None,
            evidence: Vec::new(),
            selection,
            reach,
            reuse: false,
            scorecard: false,
            follow_up: FollowUp::default(),
            rules: Rules::default(),
        }
    }
}

/// Follows a run as it goes. All text given to it is safe to print.
pub trait Observer: Sync {
    /// The request is valid: whatever goes wrong from here on is a recorded run.
    fn accepted(&self) {}
    /// Called before anything is sent, with what will be.
    fn sending(&self, _line: &str) {}
    fn phase(&self, _member: &str, _phase: Phase) {}
    /// What a reviewer is reading or running now.
    fn activity(&self, _member: &str, _activity: &str) {}
}

impl Observer for () {}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// Waiting for a place among the user's running reviewers.
    Queued,
    Running,
    /// Silent for a third of the idle limit. It is `Running` again if it speaks.
    Stalled,
}

/// An `Err` is wrong usage or input. Whatever else goes wrong is a recorded run that says so.
pub fn run(workspace: &Workspace, request: &Request, observer: &dyn Observer) -> Result<Outcome> {
    crate::jail::keep_freed_memory();
    let setting = Setting::load(workspace, &request.reach)?;
    let mut known = KnownValues::default();
    let subject = match Subject::read(setting.reader(), &request.choice, &mut known) {
        Err(fault) if fault.cause.is_none() => return Err(fault),
        subject => subject,
    };
    let mut question = question(&setting, request)?;
    let conversation = Earlier::find(workspace, &request.follow_up)?;
    let members = Member::choose(
        &setting,
        &selection(request, conversation.as_ref())?,
        question.kind,
    )?;
    let mut notes = match &subject {
        Ok(subject) => subject.remarks(setting.reader())?,
        Err(_) => Vec::new(),
    };
    interrupt::catch();
    observer.accepted();

    let mut rounds = Rounds::new(History::of(workspace), subject.as_ref().ok());

    let unread = || Run {
        spec_slug: request.choice.noun().into(),
        ..blank_run()
    };
    let blank = Run {
        kind: question.kind,
        group: if members.len() > 1 {
            random::hex::<6>()
        } else {
            String::new()
        },
        panel: members
            .iter()
            .filter(|_| members.len() > 1)
            .map(Member::name)
            .collect(),
        continues: conversation
            .as_ref()
            .map(|earlier| earlier.label.clone())
            .unwrap_or_default(),
        ..subject
            .as_ref()
            .map_or_else(|_| unread(), Subject::blank_run)
    };
    let subject = subject.and_then(|subject| match subject.emptiness() {
        Some(why) => {
            rounds.look_at(&subject);
            Err(Error::failed(Cause::NothingToReview, why))
        }
        None => Ok(subject),
    });
    let seat = |member: &Member| {
        member
            .invocation
            .as_ref()
            .and(subject.as_ref())
            .map_err(Error::clone)
            .and_then(|_| member.seat(&setting))
    };
    let mut seats: Vec<_> = members.iter().map(seat).collect();
    seats
        .iter()
        .flatten()
        .for_each(|seat| seat.login.teach(&mut known));
    let stage = match subject {
        Ok(mut subject) if seats.iter().any(Result::is_ok) => {
            subject.deadline = Deadline::after(request.selection.timeout);
            let (stage, ()) = rayon::join(
                || Stage::prepare(&setting, subject, known),
                || rounds.load(),
            );
            Some(stage)
        }
        _ => None,
    };
    let stage = match stage {
        Some(Ok(stage)) => Stage {
            earlier: conversation,
            keeps_conversations: true,
            ..stage
        },
        unready => {
            let fault = unready
                .and_then(Result::err)
                .map(|fault| fault.or_cause(Cause::Snapshot));
            let faults = seats
                .into_iter()
                .filter_map(|seat| seat.err().or(fault.clone()));
            let failed = members
                .iter()
                .zip(faults)
                .map(|(member, fault)| NewRun::failed(member.describe(blank.clone()), &fault));
            let runs = failed.map(|new| rounds.record(new)).collect();
            return Ok(rounds.conclude(runs, request.rules, notes));
        }
    };
    if let Some(Earlier { model, effort, .. }) = &stage.earlier {
        seats
            .iter_mut()
            .flatten()
            .for_each(|seat| seat.prefer(model.clone(), *effort));
    }
    notes.extend(stage.tune(seats.iter_mut().flatten(), request.selection.quality));
    rounds.set_snapshot(&stage.snapshot.hash);
    rounds.look_at(&stage.subject);
    let earlier = rounds.with(|timeline, line| prompt::earlier::describe(&timeline.standing(line)));
    question.earlier = earlier.unwrap_or_default();

    let reusable = |seat: &Seat| {
        let asked = request.reuse.then(|| stage.request_hash(seat, &question))?;
        rounds.with(|timeline, line| Some(timeline.reusable(line, &asked)?.run.clone()))?
    };
    let reused: Vec<_> = seats
        .iter()
        .map(|seat| seat.as_ref().ok().and_then(reusable))
        .collect();
    let asked: Vec<_> = seats
        .iter()
        .zip(&reused)
        .filter(|(_, reused)| reused.is_none())
        .flat_map(|(seat, _)| seat)
        .collect();
    if !asked.is_empty() {
        observer.sending(&stage.announcement(&asked, &question));
    }
    // Each answer is recorded as it comes, so a slow member cannot cost another's.
    let answer = |at: usize| match (&seats[at], &reused[at]) {
        (_, Some(run)) => Recorded::stored(run.clone()),
        (Ok(seat), None) => rounds.record(stage.consult(
            seat,
            &question,
            blank.clone(),
            !request.selection.no_wait,
            observer,
        )),
        (Err(fault), None) => {
            rounds.record(NewRun::failed(members[at].describe(blank.clone()), fault))
        }
    };
    let runs = in_parallel(members.len(), answer);

    for run in reused.iter().flatten() {
        notes.push(format!(
            "nothing has changed since run {}, so its answer is reused",
            run.run_id
        ));
    }
    for run in runs.iter().map(Recorded::run) {
        if request.scorecard && run.is_completed() && run.scorecard.is_none() {
            notes.push(format!(
                "{} gave no valid ratings, so there is no scorecard",
                run.member()
            ));
        }
    }
    Ok(rounds.conclude(runs, request.rules, notes))
}

fn blank_run() -> Run {
    Run {
        timestamp: history::timestamp(),
        codex_version: "unknown".into(),
        ..Run::default()
    }
}

impl Subject {
    /// A run on this subject that starts now.
    pub fn blank_run(&self) -> Run {
        Run {
            spec_slug: self.slug.clone(),
            subject: Some(self.note.clone()),
            ..blank_run()
        }
    }
}

/// A conversation goes on with the reviewer that held it.
fn selection(request: &Request, conversation: Option<&Earlier>) -> Result<Selection> {
    let mut selection = request.selection.clone();
    if let Some(Earlier {
        reviewer, label, ..
    }) = conversation
    {
        if selection.with.iter().any(|named| named != reviewer) || selection.roles.len() > 1 {
            return Err(Error::usage(format!(
                "only one {reviewer} can take up {label}; leave out --with and --role"
            )));
        }
        selection.with = vec![*reviewer];
    }
    Ok(selection)
}

fn question(setting: &Setting, request: &Request) -> Result<Question> {
    let mut question = Question {
        rated: request.scorecard,
        ..Question::about(&request.choice)
    };
    let focus = request
        .focus
        .iter()
        .map(|focus| ("focus", Source::Text(focus.clone())));
    for (noun, source) in focus.chain(
        request
            .evidence
            .iter()
            .map(|source| ("evidence", source.clone())),
    ) {
        let Document { name, text } = Document::read(setting.reader(), &source, noun)?;
        question.inputs.push(Document {
            name: format!("{noun} {name}").trim_end().into(),
            text,
        });
    }
    Ok(question)
}

/// Runs each job on a thread of its own, since they wait for minutes and hardly compute.
pub fn in_parallel<T: Send>(jobs: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let job = &job;
    thread::scope(|scope| {
        let others: Vec<_> = (1..jobs).map(|at| scope.spawn(move || job(at))).collect();
        let others = others.into_iter().map(|other| {
            other
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        (0..jobs.min(1)).map(job).chain(others).collect()
    })
}
