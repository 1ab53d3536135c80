//! The job's own process: it reports how the command goes, stops when asked, and saves the result.

use super::journal::{Event, Happening};
use super::log::{Log, MAX_LINES};
use super::store::{ERROR, result_name};
use super::{Answer, State, Store};
use crate::error::{Context, Exit, Result};
use crate::run::{Observer, Phase};
use crate::user;
use crate::workspace::Workspace;
use extrev_policy::outcome::Cause;
use extrev_record::verdict::Verdict;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Tells a command with `--background` that it is the job, and which.
pub(super) const VARIABLE: &str = "EXTREV_JOB";

pub struct Worker {
    store: Store,
    id: String,
    phases: Mutex<HashMap<String, Phase>>,
    lines: AtomicUsize,
}

impl Worker {
    /// `None` unless this process was started as a job.
    pub fn this_process(workspace: &Workspace) -> Result<Option<Self>> {
        let Some(id) = user::variable(VARIABLE) else {
            return Ok(None);
        };
        let store = Store::of(workspace);
        Ok(Some(Self {
            id: store.find(&id)?.id,
            store,
            phases: Mutex::default(),
            lines: AtomicUsize::default(),
        }))
    }

    pub fn run(self, work: impl FnOnce(&dyn Observer) -> Result<Answer>) -> Result<Exit> {
        nix::unistd::setsid().step("leave the caller's session")?;
        self.stop_when_cancelled();
        let answer = work(&self);
        let runs = Vec::from_iter(
            answer
                .iter()
                .flat_map(|answer| &answer.runs)
                .map(|recorded| recorded.run()),
        );
        for run in runs.iter().filter(|run| run.cause == Some(Cause::Quota)) {
            self.store.record(Event {
                about: run.member(),
                ..self.event(Happening::OutOfQuota, State::Running)
            })?;
        }
        let exit = answer
            .as_ref()
            .map_or_else(|fault| fault.exit, |answer| answer.exit);
        let mut causes = runs
            .iter()
            .map(|run| run.cause)
            .chain(answer.as_ref().err().map(|fault| fault.cause));
        let verdict = answer
            .as_ref()
            .ok()
            .and_then(|answer| answer.verdict.as_ref());
        let state = match &answer {
            _ if causes.any(|cause| cause == Some(Cause::Interrupted)) => {
                self.store.stopped(&self.id)
            }
            Err(_) if exit == Exit::Usage => State::Refused,
            // Not by the exit code alone: Correctless's advisory call exits 0 without a review.
            Ok(_) if exit != Exit::NoReview && !verdict.is_some_and(Verdict::is_failure) => {
                State::Completed
            }
            _ => State::Failed,
        };
        // The runs are in the history whatever becomes of the result, so the journal names them in any case.
        let saved = self
            .save(&answer)
            .inspect_err(|fault| Log::write(&fault.message));
        Log::write(state.as_str());
        let runs = runs.iter().map(|run| run.run_id.clone()).collect();
        self.store.record(Event {
            runs,
            exit: saved.ok().map(|()| exit as u8),
            verdict: verdict.map(Verdict::kind),
            ..self.event(Happening::Finished, state)
        })?;
        Ok(exit)
    }

    fn stop_when_cancelled(&self) {
        let (store, id) = (self.store.clone(), self.id.clone());
        thread::spawn(move || {
            while !store.is_cancelled(&id) {
                thread::sleep(4 * Store::TICK);
            }
            // From here it is as with any SIGTERM: the reviewer is ended and the run recorded.
            signal_hook::low_level::raise(signal_hook::consts::SIGTERM)
        });
    }

    fn save(&self, answer: &Result<Answer>) -> Result<()> {
        let save = |name: &str, text: &str| {
            let path = self.store.folder_of(&self.id).join(name);
            let file = File::options()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(&path);
            file.and_then(|mut file| file.write_all(text.as_bytes()))
                .at("write", &path)
        };
        match answer {
            Ok(answer) => answer
                .formats
                .iter()
                .try_for_each(|&format| save(&result_name(format), &(answer.render)(format))),
            Err(fault) => save(ERROR, &fault.message),
        }
    }

    fn event(&self, happening: Happening, state: State) -> Event {
        Event::new(&self.id, happening, state)
    }
}

impl Observer for Worker {
    /// Lets the caller go, which waits for this process's first output to close.
    fn accepted(&self) {
        let _ = nix::unistd::dup2_stdout(io::stderr());
    }

    fn sending(&self, line: &str) {
        Log::write(line);
    }

    fn phase(&self, member: &str, phase: Phase) {
        let Ok(mut phases) = self.phases.lock() else {
            return;
        };
        if phases.insert(member.to_owned(), phase) == Some(phase) {
            return;
        }
        let named = |phase| match phase {
            Phase::Queued => (Happening::Queued, State::Queued),
            Phase::Running => (Happening::Running, State::Running),
            Phase::Stalled => (Happening::Stalled, State::Stalled),
        };
        // A panel is stalled if any member is, and queued only while all are.
        let state = phases
            .values()
            .map(|&phase| named(phase).1)
            .max()
            .unwrap_or(State::Running);
        let happening = named(phase).0;
        Log::write(&format!("{member}: {happening}"));
        if let Err(fault) = self.store.record(Event {
            about: member.into(),
            ..self.event(happening, state)
        }) {
            Log::write(&fault.message);
        }
    }

    fn activity(&self, member: &str, activity: &str) {
        if self.lines.fetch_add(1, Ordering::Relaxed) < MAX_LINES {
            Log::write(&format!("{member}: {activity}"));
        }
    }
}
