//! One project's jobs on disk: their true state, their results, and the pruning of old ones.

use super::journal::{self, Event, Happening, Writer};
use super::{Job, Log, State};
use crate::error::{Context, Error, Result};
use crate::report::Format;
use crate::workspace::Workspace;
use crate::{files, random, user};
use clap::ValueEnum;
use extrev_policy::{hash, text};
use jiff::{SignedDuration, Timestamp};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const KEEP_JOBS: usize = 1000;
const KEEP_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);
const MAX_RESULT_BYTES: u64 = 64 << 20;
const STOP_WITHIN: Duration = Duration::from_secs(30);
const CANCEL: &str = "cancel";
pub(super) const ERROR: &str = "error";

#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// How often anything that waits on a job looks again.
    pub const TICK: Duration = Duration::from_millis(50);

    pub fn of(workspace: &Workspace) -> Self {
        Self {
            folder: user::state_folder()
                .join("jobs")
                .join(&hash::of(workspace.root.as_os_str().as_bytes())[..32]),
        }
    }

    /// Oldest first.
    pub fn list(&self) -> Result<Vec<Job>> {
        let mut jobs = self.settled()?.1;
        for job in jobs.iter_mut().filter(|job| !job.state.is_final()) {
            job.activity = self.log(job).ok().and_then(Log::last).map(|line| line.text);
        }
        Ok(jobs)
    }

    /// The only way from a caller's words to a job, so an id never becomes a path unless the journal has it.
    pub fn find(&self, id: &str) -> Result<Job> {
        let missing = || {
            Error::usage(format!(
                "this project has no job {}; see `extrev jobs`",
                text::brief(id, 80)
            ))
        };
        self.list()?
            .into_iter()
            .find(|job| job.id == id)
            .ok_or_else(missing)
    }

    /// Every event, oldest first.
    pub fn events(&self) -> Result<Vec<Event>> {
        Ok(self.settled()?.0)
    }

    pub fn log(&self, job: &Job) -> Result<Log> {
        Log::open(&self.folder_of(&job.id)).step(&format!("read the log of job {}", job.id))
    }

    /// The job as it is when it ends, or when `limit` has passed.
    pub fn wait(&self, job: &Job, limit: Option<Duration>) -> Result<Job> {
        let (log, since) = (self.log(job)?, Instant::now());
        while !job.state.is_final()
            && log.is_alive()
            && limit.is_none_or(|limit| since.elapsed() < limit)
        {
            std::thread::sleep(Self::TICK);
        }
        self.find(&job.id)
    }

    /// What the command would have printed, or the error that it would have ended with.
    pub fn result(&self, job: &Job, format: Format) -> Result<String> {
        let Job { id, state, .. } = job;
        let fault = |message| Error {
            exit: job.exit(),
            ..Error::usage(message)
        };
        if !state.is_final() {
            return Err(fault(format!(
                "job {id} is {state} and has no result yet; run `extrev jobs wait {id}`"
            )));
        }
        let read = |name: &str| {
            let bytes = files::read(&self.folder_of(id).join(name), MAX_RESULT_BYTES)?;
            Ok::<_, Error>(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
        };
        // A job that was killed while it saved its result has no exit code, and may have left half of it.
        if job.exit.is_some() {
            if let Some(message) = read(ERROR)? {
                return Err(fault(message));
            } else if let Some(result) = read(&result_name(format))? {
                return Ok(result);
            } else if read(&result_name(Format::Text))?.is_some() {
                return Err(Error::usage(format!(
                    "job {id} has no result in that format; use text, fenced or json"
                )));
            }
        }
        Err(fault(format!(
            "job {id} ({state}) left no result; start it again"
        )))
    }

    /// Asks a job to stop, and gives it time to. It watches for this file and signals itself, so no process id is
    /// ever stored or signalled.
    pub fn cancel(&self, job: &Job) -> Result<Job> {
        if !job.state.is_final() {
            let path = self.folder_of(&job.id).join(CANCEL);
            File::options()
                .append(true)
                .create(true)
                .mode(0o600)
                .open(&path)
                .at("write", &path)?;
        }
        self.wait(job, Some(STOP_WITHIN))
    }

    pub(super) fn is_cancelled(&self, id: &str) -> bool {
        self.folder_of(id).join(CANCEL).exists()
    }

    /// The state of a job that did not run its course.
    pub(super) fn stopped(&self, id: &str) -> State {
        if self.is_cancelled(id) {
            State::Cancelled
        } else {
            State::Interrupted
        }
    }

    pub(super) fn folder_of(&self, id: &str) -> PathBuf {
        self.folder.join(id)
    }

    pub(super) fn record(&self, event: Event) -> Result<()> {
        Writer::open(&self.folder)?.append(event)
    }

    /// A new job's id and its locked log.
    pub(super) fn create(&self, label: &str) -> Result<(String, File)> {
        let mut journal = Writer::open(&self.folder)?;
        self.settle(&mut journal);
        let id = format!("job-{}", random::hex::<5>());
        files::create_private_folder(&self.folder_of(&id))?;
        let log = Log::create(&self.folder_of(&id))?;
        let about = text::brief(label.trim_end(), 120);
        journal.append(Event {
            about,
            ..Event::new(&id, Happening::Started, State::Starting)
        })?;
        self.prune(&mut journal)?;
        Ok((id, log))
    }

    fn settled(&self) -> Result<(Vec<Event>, Vec<Job>)> {
        let mut events = journal::read(&self.folder)?;
        let mut jobs = journal::jobs(&events);
        if jobs.iter().any(|job| self.is_dead(job)) {
            // Read again under the lock: the job may have finished in between.
            let mut journal = Writer::open(&self.folder)?;
            self.settle(&mut journal);
            events = journal.events;
            jobs = journal::jobs(&events);
        }
        Ok((events, jobs))
    }

    fn settle(&self, journal: &mut Writer) {
        for job in journal::jobs(&journal.events)
            .iter()
            .filter(|job| self.is_dead(job))
        {
            let end = Event::new(&job.id, Happening::Finished, self.stopped(&job.id));
            // A reader that cannot write, as on a full disk or in an agent's sandbox, still sees the true state.
            if journal.append(end.clone()).is_err() {
                journal.events.push(end);
            }
        }
    }

    fn is_dead(&self, job: &Job) -> bool {
        let log = || Log::open(&self.folder_of(&job.id));
        !job.state.is_final()
            && log().map_or_else(
                |fault| fault.kind() == ErrorKind::NotFound,
                |log| !log.is_alive(),
            )
    }

    fn prune(&self, journal: &mut Writer) -> Result<()> {
        let oldest = Timestamp::now() - KEEP_FOR;
        let jobs = journal::jobs(&journal.events);
        let is_stale = |(newer, job): &(usize, &Job)| {
            let finished = job
                .finished
                .as_ref()
                .and_then(|time| time.parse::<Timestamp>().ok());
            finished.is_some_and(|time| *newer >= KEEP_JOBS || time < oldest)
        };
        let stale: HashSet<_> = jobs
            .iter()
            .rev()
            .enumerate()
            .filter(is_stale)
            .map(|(_, job)| &job.id)
            .collect();
        if !stale.is_empty() {
            journal.retain(|event| !stale.contains(&event.job))?;
            stale
                .iter()
                .for_each(|id| drop(fs::remove_dir_all(self.folder_of(id))));
        }
        // A project that is gone starts no job that would prune its own.
        for project in self
            .folder
            .parent()
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
        {
            let project = project.path();
            let written = project
                .join(journal::NAME)
                .metadata()
                .and_then(|found| found.modified());
            if written.is_ok_and(|time| {
                time.elapsed()
                    .is_ok_and(|age| age > KEEP_FOR.unsigned_abs())
            }) && let Some(_lock) = File::open(&project)
                .ok()
                .filter(|folder| folder.try_lock().is_ok())
            {
                let _ = fs::remove_dir_all(&project);
            }
        }
        Ok(())
    }
}

pub(super) fn result_name(format: Format) -> String {
    format!(
        "result.{}",
        format.to_possible_value().unwrap_or_default().get_name()
    )
}
