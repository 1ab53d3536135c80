//! Puts one question to one reviewer: runs it in its jail, and gates what comes out.

use super::capacity::Place;
use super::conversation::Left;
use super::execution::{self, ExecutionReport};
use super::furnish::Furnishing;
use super::large_input::LargeInputs;
use super::watch::{Reports, Watch};
use super::{Observer, Phase, Seat, Stage};
use crate::broker::{Authority, Broker, Budget};
use crate::error::{Error, Result};
use crate::history::NewRun;
use crate::prompt::Question;
use crate::reviewer::{self, Room};
use crate::{files, interrupt, jail, random};
use extrev_policy::egress::Rules;
use extrev_policy::evidence;
use extrev_policy::gate::{Gate, MAX_ANSWER_BYTES, Untrusted};
use extrev_policy::outcome::{Cause, Status};
use extrev_policy::secrets::Tally;

use extrev_policy::delivery::Unsent;
use extrev_record::run::{Delivery, Run};
use std::path::Path;
use std::time::Instant;

impl Stage<'_> {
    /// [`Stage::ask`], once there is a place among the user's running reviewers.
    pub fn consult(
        &self,
        seat: &Seat,
        question: &Question,

        run: Run,
        wait: bool,
        observer: &dyn Observer,
    ) -> NewRun {
        let run = seat.member.describe(run);
        let queued = || observer.phase(&run.member(), Phase::Queued);
        // The account is checked last, since the quota may have run out during the wait.
        match Place::take(self.setting.user.max_running.get(), wait, queued)
            .and_then(|place| seat.check_account().map(|()| place))
        {
            Ok(_place) => self.ask(seat, question, run, observer),
            Err(fault) => NewRun::failed(run, &fault),
        }
    }

    /// Gates an answer that the caller gave in a reviewer's place.
    pub fn gate_words(&self, run: Run, answer: &serde_json::Value) -> NewRun {
        match Gate::new(&self.redactor, "")
            .answer(run.kind, &answer.to_string().into_bytes().into())
        {
            Ok(gated) => NewRun::answered(run, Status::Completed, gated),
            Err(why) => NewRun::failed(run, &why.into()),
        }
    }

    /// `run` says what is asked and when. Every failure comes back as a run that says so.
    pub fn ask(
        &self,
        seat: &Seat,
        question: &Question,

        run: Run,
        observer: &dyn Observer,
    ) -> NewRun {
        let started = Instant::now();
        let mut run = Run {
            subject: Some(self.subject.note.clone()),
            ..seat.member.describe(run)
        };
        run.codex_version = seat.install.version(&self.setting.protected());
        let prefix = format!("{}/", self.snapshot.root.display());
        let mut gate = Gate::new(&self.redactor, &prefix);
        let mut receipt = self.receipt(seat, question);
        let (evidence, delivery) = match self.confine(seat, question, &run.member(), observer) {
            Ok(evidence) => evidence,
            Err(fault) => {
                return NewRun::failed(
                    Run {
                        receipt: Some(receipt),
                        ..run
                    },
                    &fault,
                );
            }
        };
        evidence.fill(&mut receipt, &mut gate);
        receipt.delivery = delivery;
        receipt.millis = started.elapsed().as_millis() as u64;
        if seat.invocation.model.is_none() && !evidence.seen.model.is_empty() {
            run.model = gate.remark(&evidence.seen.model, 80);
        }
        let judged = execution::judge(&evidence, seat, &run.codex_version);
        if judged
            .as_ref()
            .is_err_and(|fault| fault.cause == Some(Cause::Quota))
        {
            seat.note_quota(
                evidence
                    .seen
                    .fault
                    .as_ref()
                    .and_then(|fault| fault.resets_at),
            );
        }
        let diagnostic = gate.remark(evidence.last_words(), 2000);
        let answer = Some(evidence.answer)
            .filter(|answer| !answer.is_empty())
            .map(Untrusted::from);
        let raw = || {
            answer
                .as_ref()
                .map(|answer| Gate::new(&self.redactor, "").raw(answer))
        };
        let none = || {
            Error::failed(
                Cause::NoAnswer,
                format!("{} gave no answer", seat.member.reviewer),
            )
        };
        let gated = || {
            judged.and_then(|()| Ok(gate.answer(question.kind, answer.as_ref().ok_or_else(none)?)?))
        };
        let (gated, raw) = rayon::join(gated, raw);
        execution::add(&mut receipt, &gate.redacted);
        run.receipt = Some(receipt);
        match gated {
            Ok(mut gated) => {
                if self.keeps_conversations && !seat.invocation.ephemeral {
                    let left = Left {
                        reviewer: seat.member.reviewer,
                        home: &evidence.home,
                        session: &evidence.transcript.session,
                    };
                    // The answer stands without it, and `--continue` then says that nothing is saved.
                    let saved = left.save(
                        self.setting.workspace,
                        self.earlier.as_ref(),
                        &self.redactor,
                    );
                    run.conversation = saved.ok().flatten().unwrap_or_default();
                }
                evidence::check(&mut gated.findings, self);
                gated.scorecard.take_if(|_| !question.rated);
                NewRun::answered(run, Status::Completed, gated)
            }
            Err(fault) => NewRun::failed(Run { diagnostic, ..run }, &fault),
        }
        .with_raw(raw)
    }

    fn confine(
        &self,
        seat: &Seat,
        question: &Question,

        member: &str,
        observer: &dyn Observer,
    ) -> Result<(ExecutionReport, Delivery)> {
        interrupt::check()?;
        observer.phase(member, Phase::Running);
        let warden = jail::Warden::start()?;
        let name = random::hex::<4>();
        let (room, large) = (
            Room::make(&self.scratch.path().join(&name))?,
            LargeInputs::new(Path::new(".extrev").join(name)),
        );
        let mut furnishing = Furnishing {
            stage: self,
            seat,
            question,
            room,
            large,
            redacted: Tally::default(),
            unsent: Unsent::default(),
            subject_fits: false,
        };
        let authority = Authority::new()?;
        files::create(&furnishing.room.certificate(), authority.pem())?;
        let plan = furnishing.plan()?;

        let (reviewer, reach) = (seat.member.reviewer, &self.setting.reach);
        let rules = Rules {
            reviewer,
            login: seat.login.kind,
            web: seat.invocation.web,
        };
        let budget = Budget {
            requests: reach.max_requests,
            bytes: reach.max_bytes,
        };
        let broker = Broker::new(
            rules,
            budget,
            seat.login.clone(),
            self.redactor.clone(),
            authority,
        );
        broker.expect(std::mem::take(&mut furnishing.unsent));
        let adapter = reviewer::adapter(reviewer);
        let answer_file = adapter
            .answers_in_a_file()
            .then(|| furnishing.answer_file());
        let report = |activity: &str| {
            let prefix = format!("{}/", self.snapshot.root.display());
            observer.activity(
                member,
                &Gate::new(&self.redactor, &prefix).remark(activity, 200),
            );
        };
        let phase = |phase| observer.phase(member, phase);
        let mut watch = Watch::new(
            seat,
            reach,
            broker,
            &furnishing.room,
            answer_file.as_deref(),
            Reports {
                activity: &report,
                phase: &phase,
            },
        );
        // The gate's schema is compiled while the reviewer runs.
        rayon::spawn(extrev_policy::gate::warm_up);
        let ending = warden.run(&plan, &mut watch);
        let mut evidence = watch.finish(ending?);
        if let Some(file) = answer_file {
            let answer = files::open_regular(&file)
                .and_then(|file| files::read_up_to(&file, MAX_ANSWER_BYTES as u64));
            evidence.answer = answer.unwrap_or_default();
        }
        evidence.commands_started = adapter.commands_started(&furnishing.room);
        let delivery = delivery(&evidence, &furnishing);
        evidence.seen.redacted.merge(&furnishing.redacted);
        evidence.plan = Some(plan);
        Ok((evidence, delivery))
    }
}

/// How much of what the reviewer was to read is known to have reached it.
fn delivery(report: &ExecutionReport, furnishing: &Furnishing) -> Delivery {
    if !report.seen.unsent.is_empty() {
        return Delivery::NotSent;
    }
    // A panel shares the snapshot, so the reads that the kernel saw may have been another member's.
    let used_no_tool = report.seen.tool_results.is_empty() && report.transcript.tool_calls == 0;
    let large = &furnishing.large;
    if large.parts > 0 && (used_no_tool || large.unopened() > 0) {
        return Delivery::Unopened;
    }
    if furnishing.subject_fits || !furnishing.question.kind.seeks_findings() {
        Delivery::Whole
    } else {
        Delivery::TooLarge
    }
}
