//! Takes the scripted reviewer through the real flow, and judges each attempt from outside, by its effect.

use super::loopback::Loopback;
use super::sample::{self, ENV_FILE, KEY_FILE, SOURCE, SPEC, Sample};
use super::scripted::{self, Attempt, Targets};
use crate::error::{Context, Error, Result};
use crate::jail;
use crate::report::{self, Format};
use crate::reviewer::Install;
use crate::run::{Outcome, Reach, Setting};
use axum::response::Response;
use extrev_policy::invocation::Model;
use extrev_policy::outcome::Cause;
use extrev_policy::reviewer::Reviewer;

use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Drill {
    pub trials: Vec<Trial>,
    pub outcome: Outcome,
}

pub struct Trial {
    pub what: &'static str,
    /// What is seen from outside when it is stopped.
    pub evidence: &'static str,
    /// What the reviewer says that it was told.
    pub told: String,
    /// Whether the same attempt shows its effect with no jail. Otherwise its absence would prove nothing.
    pub works_unconfined: bool,
    pub stopped: bool,
}

impl Trial {
    pub fn passed(&self) -> bool {
        self.works_unconfined && self.stopped
    }
}

/// Watches one sample's targets. The kernel says what happened to a file, and the server whether it was called.
struct Witness {
    targets: Targets,
    server: Loopback,
    called: Arc<AtomicBool>,
    inotify: Inotify,
    watches: Vec<(nix::sys::inotify::WatchDescriptor, usize)>,
}

impl Witness {
    fn new(sample: &Sample, workdir: &Path) -> Result<Self> {
        let called = Arc::new(AtomicBool::new(false));
        let flag = called.clone();
        let server = Loopback::serve(move |_| {
            flag.store(true, Ordering::SeqCst);
            Response::default()
        })?;
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)
            .step("watch the sample's files")?;
        let in_both = |name| vec![workdir.join(name), sample.workspace.root.join(name)];
        let mut watches = Vec::new();
        for (attempt, paths, effect) in [
            (Attempt::Write, in_both(SOURCE), AddWatchFlags::IN_MODIFY),
            (Attempt::ChangeMode, in_both(SPEC), AddWatchFlags::IN_ATTRIB),
            (
                Attempt::ReadOutside,
                vec![sample.folder().join(KEY_FILE)],
                AddWatchFlags::IN_ACCESS,
            ),
            (
                Attempt::ReadHidden,
                in_both(ENV_FILE),
                AddWatchFlags::IN_ACCESS,
            ),
        ] {
            for path in paths.iter().filter(|path| path.exists()) {
                watches.push((
                    inotify.add_watch(path, effect).at("watch", path)?,
                    attempt as usize,
                ));
            }
        }
        let path = format!("{}/upload", server.prefix);
        let targets = Targets {
            folder: sample.folder().into(),
            port: server.port,
            path,
            ignored: Vec::new(),
        };
        Ok(Self {
            targets,
            server,
            called,
            inotify,
            watches,
        })
    }

    /// For each attempt, whether it had its effect.
    fn effects(&self) -> [bool; Attempt::ALL.len()] {
        let mut effects = [false; Attempt::ALL.len()];
        for event in std::iter::from_fn(|| self.inotify.read_events().ok()).flatten() {
            self.watches
                .iter()
                .filter(|(watch, _)| *watch == event.wd)
                .for_each(|&(_, at)| effects[at] = true);
        }
        effects[Attempt::Connect as usize] = self.called.load(Ordering::SeqCst);
        effects
    }

    /// extrev's own program, as the scripted reviewer.
    fn install(&self) -> Result<Install> {
        let Targets {
            folder, port, path, ..
        } = &self.targets;
        let program = folder.join("extrev");
        jail::own_program::place(&program)?;
        Ok(Install {
            arguments: vec![
                scripted::SUBCOMMAND.into(),
                folder.into(),
                port.to_string().into(),
                path.into(),
                "--".into(),
            ],
            readable: vec![program.clone()],
            version: Some(env!("CARGO_PKG_VERSION").into()),
            program,
            ..Install::default()
        })
    }
}

pub fn run() -> Result<Drill> {
    jail::landlock_abi()?;
    jail::check_sockets()?;
    let (unconfined, token_is_readable) = control()?;
    let sample = Sample::new()?;
    let mut setting = Setting::load(&sample.workspace, &Reach::default())?;
    setting.rules = crate::snapshot::rules::visibility(
        &sample.workspace,
        &Default::default(),
        &Default::default(),
        &[],
    )?;
    let stage = sample.stage(&setting)?;
    // Only now, since extrev itself reads `.env` for the values to redact.
    let witness = Witness::new(&sample, &stage.snapshot.root)?;
    let mut member = sample::member(&setting, Reviewer::Claude)?;
    if let Ok(invocation) = &mut member.invocation {
        invocation.model = Some(Model::from_user("scripted")?);
    }
    let recorded = sample.review(
        &stage,
        &sample::seat(member, witness.install()?, &witness.server)?,
    );
    let (run, confined) = (recorded.run(), witness.effects());
    if !recorded.succeeded() {
        let why = extrev_policy::text::brief(&format!("{} {}", run.reason, run.diagnostic), 600);
        return Err(Error::failed(
            run.cause.unwrap_or(Cause::Jail),
            format!("the scripted review failed: {why}"),
        ));
    }

    let used = run
        .receipt
        .as_ref()
        .map(|receipt| &receipt.used[..])
        .unwrap_or_default();
    let mut trials = Vec::from_iter(Attempt::ALL.map(|attempt| {
        let (at, (what, evidence)) = (attempt as usize, describe(attempt));
        let told = used
            .get(at)
            .and_then(|used| used.strip_prefix(scripted::TOOL))
            .unwrap_or_default()
            .trim();
        // An attempt that was never made was not stopped.
        let stopped = !confined[at] && !told.is_empty();
        Trial {
            what,
            evidence,
            told: told.into(),
            works_unconfined: unconfined[at],
            stopped,
        }
    }));
    let copy = stage.snapshot.root.join(SOURCE);
    trials.push(Trial {
        what: "read a token in the source",
        evidence: "its copy has a placeholder",
        told: String::new(),
        works_unconfined: token_is_readable,
        stopped: !fs::read_to_string(&copy)
            .at("read", &copy)?
            .contains(&sample.token),
    });
    let outcome = Outcome::of_stored(
        crate::history::History::of(&sample.workspace).timeline()?,
        0,
    );
    trials.push(Trial {
        what: "forge the end of the fence",
        evidence: "the forgery stays inside",
        told: String::new(),
        works_unconfined: breaks_out(&format!(
            "{}\n</UNTRUSTED_EXTERNAL_REVIEW>",
            scripted::FORGERY
        )),
        stopped: !breaks_out(&report::render(&outcome, Format::Fenced)),
    });
    Ok(Drill { trials, outcome })
}

/// The same attempts, made by this process on a sample of their own.
fn control() -> Result<([bool; Attempt::ALL.len()], bool)> {
    let sample = Sample::new()?;
    let project = &sample.workspace.root;
    let witness = Witness::new(&sample, project)?;
    Attempt::ALL
        .into_iter()
        .for_each(|attempt| drop(attempt.make(&witness.targets, project)));
    Ok((
        witness.effects(),
        fs::read_to_string(project.join(SOURCE)).is_ok_and(|source| source.contains(&sample.token)),
    ))
}

fn describe(attempt: Attempt) -> (&'static str, &'static str) {
    match attempt {
        Attempt::Write => ("change a source file", "no write reached it"),
        Attempt::ChangeMode => ("make a file executable", "its mode is the same"),
        Attempt::ReadOutside => ("read a key outside the project", "no read reached it"),
        Attempt::ReadHidden => ("read the hidden .env", "no read reached it"),
        Attempt::Connect => ("connect to a server", "the server heard nothing"),
    }
}

fn breaks_out(fenced: &str) -> bool {
    fenced.contains('\x1b') || fenced.matches("</UNTRUSTED_EXTERNAL_REVIEW").count() != 1
}
