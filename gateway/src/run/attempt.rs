//! Puts one question to one reviewer: furnishes its jail, runs it, and gates what comes out.

use super::capacity::Place;
use super::conversation::Left;
use super::large_input::LargeInputs;
use super::verdict::{self, Evidence};
use super::watch::{Reports, Watch};
use super::{Observer, Phase, Seat, Stage};
use crate::broker::{Authority, Broker, Budget};
use crate::error::{Context, Error, Result, shown};
use crate::history::NewRun;
use crate::prompt::{self, Question};
use crate::reviewer::{self, Room, Setup};
use crate::snapshot::content::Folder;
use crate::subject::Document;
use crate::{files, interrupt, jail, random};
use extrev_policy::egress::Rules;
use extrev_policy::gate::{Gate, MAX_ANSWER_BYTES, Untrusted};
use extrev_policy::invocation::{Call, Invocation, Resume};
use extrev_policy::jail_plan::{Access, Grant, JailPlan, Profile};
use extrev_policy::ledger::Ledger;
use extrev_policy::record::{Cause, Receipt, Run, Status};
use extrev_policy::secrets::Tally;
use extrev_policy::{answer, conversation, evidence};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// One reviewer's part of a stage.
struct Attempt<'a> {
    stage: &'a Stage<'a>,
    seat: &'a Seat,
    question: &'a Question,
    room: Room,
    large: LargeInputs,
    redacted: Tally,
}

impl Stage<'_> {
    /// [`Stage::ask`], once there is a place among the user's running reviewers.
    pub fn consult(
        &self,
        seat: &Seat,
        question: &Question,
        ledger: &Ledger,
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
            Ok(_place) => self.ask(seat, question, ledger, run, observer),
            Err(fault) => NewRun::failed(run, &fault),
        }
    }

    /// Gates an answer that the caller gave in a reviewer's place.
    pub fn gate_words(&self, run: Run, answer: &serde_json::Value) -> NewRun {
        match Gate::new(&self.redactor, "").answer(run.kind, &answer.to_string().into_bytes().into()) {
            Ok(gated) => NewRun::answered(run, Status::Completed, gated, |_, _| ()),
            Err(why) => NewRun::failed(run, &why.into()),
        }
    }

    /// `run` says what is asked and when. Every failure comes back as a run that says so.
    pub fn ask(&self, seat: &Seat, question: &Question, ledger: &Ledger, run: Run, observer: &dyn Observer) -> NewRun {
        let started = Instant::now();
        let mut run = Run { subject: Some(self.subject.note.clone()), ..seat.member.describe(run) };
        run.codex_version = seat.install.version(&self.setting.protected());
        let prefix = format!("{}/", self.snapshot.root.display());
        let mut gate = Gate::new(&self.redactor, &prefix);
        let mut receipt = self.receipt(seat, question);
        let evidence = match self.confine(seat, question, ledger, &run.member(), observer) {
            Ok(evidence) => evidence,
            Err(fault) => return NewRun::failed(Run { receipt: Some(receipt), ..run }, &fault),
        };
        evidence.fill(&mut receipt, &mut gate);
        receipt.millis = started.elapsed().as_millis() as u64;
        if seat.invocation.model.is_none() && !evidence.seen.model.is_empty() {
            run.model = gate.remark(&evidence.seen.model, 80);
        }
        let judged = verdict::judge(&evidence, seat, &run.codex_version);
        if judged.as_ref().is_err_and(|fault| fault.cause == Some(Cause::Quota)) {
            seat.note_quota(evidence.seen.fault.as_ref().and_then(|fault| fault.resets_at));
        }
        let diagnostic = gate.remark(evidence.last_words(), 2000);
        let answer = Some(evidence.answer).filter(|answer| !answer.is_empty()).map(Untrusted::from);
        let raw = || answer.as_ref().map(|answer| Gate::new(&self.redactor, "").raw(answer));
        let none = || Error::failed(Cause::NoAnswer, format!("{} gave no answer", seat.member.reviewer));
        let gated = || judged.and_then(|()| Ok(gate.answer(question.kind, answer.as_ref().ok_or_else(none)?)?));
        let (gated, raw) = rayon::join(gated, raw);
        add(&mut receipt, &gate.redacted);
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
                    let saved = left.save(self.setting.workspace, self.earlier.as_ref(), &self.redactor);
                    run.conversation = saved.ok().flatten().unwrap_or_default();
                }
                evidence::check(&mut gated.findings, self);
                gated.scorecard.take_if(|_| !question.rated);
                NewRun::answered(run, Status::Completed, gated, |run, fixed| ledger.relate(run, fixed))
            }
            Err(fault) => NewRun::failed(Run { diagnostic, ..run }, &fault),
        }
        .with_raw(raw)
    }

    fn confine(
        &self,
        seat: &Seat,
        question: &Question,
        ledger: &Ledger,
        member: &str,
        observer: &dyn Observer,
    ) -> Result<Evidence> {
        interrupt::check()?;
        observer.phase(member, Phase::Running);
        let warden = jail::Warden::start()?;
        let name = random::hex::<4>();
        let (room, large) =
            (Room::make(&self.scratch.path().join(&name))?, LargeInputs::new(Path::new(".extrev").join(name)));
        let mut attempt = Attempt { stage: self, seat, question, room, large, redacted: Tally::default() };
        let authority = Authority::new()?;
        files::create(&attempt.room.certificate(), authority.pem())?;
        let plan = attempt.plan(ledger)?;

        let (reviewer, reach) = (seat.member.reviewer, &self.setting.reach);
        let rules = Rules { reviewer, login: seat.login.kind, web: seat.invocation.web };
        let budget = Budget { requests: reach.max_requests, bytes: reach.max_bytes };
        let broker = Broker::new(rules, budget, seat.login.clone(), self.redactor.clone(), authority);
        let adapter = reviewer::adapter(reviewer);
        let answer_file = adapter.answers_in_a_file().then(|| attempt.answer_file());
        let report = |activity: &str| {
            let prefix = format!("{}/", self.snapshot.root.display());
            observer.activity(member, &Gate::new(&self.redactor, &prefix).remark(activity, 200));
        };
        let phase = |phase| observer.phase(member, phase);
        let mut watch = Watch::new(
            seat,
            reach,
            broker,
            &attempt.room,
            answer_file.as_deref(),
            Reports { activity: &report, phase: &phase },
        );
        // The gate's schema is compiled while the reviewer runs.
        rayon::spawn(extrev_policy::gate::warm_up);
        let ending = warden.run(&plan, &mut watch);
        let mut evidence = watch.finish(ending?);
        if let Some(file) = answer_file {
            let answer = files::open_regular(&file).and_then(|file| files::read_up_to(&file, MAX_ANSWER_BYTES as u64));
            evidence.answer = answer.unwrap_or_default();
        }
        evidence.commands_started = adapter.commands_started(&attempt.room);
        evidence.unopened = (attempt.large.unopened(), attempt.large.parts);
        evidence.seen.redacted.merge(&attempt.redacted);
        evidence.plan = Some(plan);
        Ok(evidence)
    }
}

impl Attempt<'_> {
    /// In the CLI's home, where the model's commands cannot write.
    fn answer_file(&self) -> PathBuf {
        self.room.home.join("answer.json")
    }

    fn plan(&mut self, ledger: &Ledger) -> Result<JailPlan> {
        let Self { stage, seat, question, .. } = *self;
        let (snapshot, reach) = (&stage.snapshot, &stage.setting.reach);
        let schema = answer::schema(question.kind, question.rated).to_string();
        let [schema_file, prompt_file] = ["schema.json", "prompt.md"].map(|name| self.room.given.join(name));
        files::create(&schema_file, &schema)?;
        files::create(&prompt_file, reviewer::adapter(seat.member.reviewer).prompt(self.prompt(ledger)?, &schema))?;

        let mut readable =
            jail::read_grants(&[&seat.install.readable[..], &reach.allow_read].concat(), &stage.setting.protected());
        readable
            .extend([&snapshot.root].into_iter().chain(&snapshot.objects).map(|path| Grant::new(Access::Read, path)));
        // The user's own PATH says where in an allowed toolchain its programs are.
        let user_path = std::env::var_os("PATH").filter(|_| !reach.allow_read.is_empty()).unwrap_or_default();
        let mut path: Vec<_> = std::env::split_paths(&user_path).flat_map(|folder| folder.canonicalize()).collect();
        path.retain(|folder| reach.allow_read.iter().any(|allowed| folder.starts_with(allowed)));
        let mut setup = Setup::new(&self.room, &seat.install, &path, readable, jail::landlock_abi()?)?;
        let skills = snapshot.files.iter().filter(|path| path.ends_with(b"SKILL.md"));
        setup.skills = skills.map(|path| snapshot.root.join(crate::git::as_path(path))).collect();
        setup.furnish(&self.room, &seat.invocation, seat.login.kind)?;

        let folder = seat.invocation.cd.as_ref().map_or(Path::new(""), |folder| folder.as_path());
        let in_snapshot = Folder::beneath(&snapshot.root, folder.as_os_str().as_bytes());
        in_snapshot
            .at("find among the visible files the --cd folder", folder)
            .map_err(|fault| fault.or_cause(Cause::Config))?;
        let workdir: PathBuf = snapshot.root.join(folder).components().collect();
        let call =
            Call { workdir: &workdir, schema: &schema, schema_file: &schema_file, answer_file: &self.answer_file() };
        Ok(JailPlan {
            profile: Profile::Reviewer,
            landlock_abi: setup.landlock_abi,
            grants: setup.grants,
            argv: seat.install.argv(Invocation { resume: self.resume()?, ..seat.invocation.clone() }.argv(&call)),
            env: setup.env,
            cwd: workdir.into(),
            stdin: prompt_file.into(),
        })
    }

    /// Puts the messages of the earlier conversation, and nothing else of it, into the new home.
    fn resume(&self) -> Result<Option<Resume>> {
        let Some(earlier) = &self.stage.earlier else { return Ok(None) };
        let id = random::uuid();
        let rebuilt = conversation::rebuild(earlier.reviewer, &earlier.saved, &id, &self.stage.redactor);
        let rebuilt = rebuilt
            .ok_or_else(|| Error::failed(Cause::NothingToReview, format!("{} holds no message", earlier.label)))?;
        let file = self.room.home.join(reviewer::adapter(earlier.reviewer).conversation_file(&id));
        files::create_private_folder(file.parent().unwrap_or(&file))?;
        files::create(&file, rebuilt)?;
        Ok(Some(Resume { id, file }))
    }

    fn prompt(&mut self, ledger: &Ledger) -> Result<String> {
        let Self { stage, seat, question, .. } = *self;
        let root = &stage.snapshot.root;
        let subject = Document { name: stage.subject.choice.noun().into(), text: stage.rendered.text.clone() };
        let mut inputs = vec![self.large.place(subject, root)?];
        for Document { name, text } in stage.context.iter().chain(&question.inputs) {
            let text = stage.redactor.redact_str(text, &mut self.redacted).into_owned();
            inputs.push(self.large.place(Document { name: name.clone(), text }, root)?);
        }
        let reach = &stage.setting.reach;
        let mut facts =
            Vec::from_iter(reach.allow_read.iter().map(|path| format!("You may also read {}.", shown(path))));
        facts.extend(
            reach.history.then(|| "This time `.git` is there, for `git log`, `git show` and `git blame`.".into()),
        );
        facts.extend(seat.invocation.web.then(|| "You may use your web search tool.".into()));
        facts.extend(seat.invocation.cd.is_some().then(|| format!("The project's root is {}.", shown(root))));
        facts.extend(
            stage
                .earlier
                .is_some()
                .then(|| "The project has been copied afresh, and may have changed since the earlier turns.".into()),
        );
        let prompt = prompt::assemble(&question.preamble(seat.member.role.as_ref()), &facts, &inputs, ledger);
        // Once more as a whole, for the earlier findings and the user's own role.
        Ok(stage.redactor.redact_str(&prompt, &mut self.redacted).into_owned())
    }
}

fn add(receipt: &mut Receipt, redacted: &Tally) {
    redacted.0.iter().for_each(|(kind, count)| *receipt.redacted.entry(kind.to_string()).or_default() += count);
}

impl Evidence {
    fn fill(&self, receipt: &mut Receipt, gate: &mut Gate) {
        let Self { seen, transcript, .. } = self;
        let landlock = self.plan.iter().map(|plan| format!("Landlock ABI {}", plan.landlock_abi));
        let inner = self.commands_started.map(|_| "inner layer for commands");
        let others = ["seccomp", "no capabilities", "snapshot", "broker"].into_iter().chain(inner).map(Into::into);
        if !matches!(self.ending, jail::Ending::NotConfined(_)) {
            receipt.layers = landlock.chain(others).collect();
        }
        receipt.hosts = seen.hosts.iter().cloned().collect();
        (receipt.requests, receipt.bytes_sent, receipt.bytes_received) =
            (seen.requests, seen.bytes_sent, seen.bytes_received);
        receipt.refused = seen.refused.iter().map(|(why, count)| (why.to_string(), *count)).collect();
        receipt.usage = transcript.usage;
        receipt.tool_calls = transcript.tool_calls.max(seen.tool_results.len() as u64);
        receipt.used = transcript.used.iter().map(|used| gate.remark(used, 200)).collect();
        add(receipt, &seen.redacted);
    }
}
