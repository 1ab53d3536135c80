//! What has happened to a project's jobs, one JSON line each. Writers take a lock; readers need none.

use super::{Job, State};
use crate::error::{Context, Result};
use crate::{files, history};
use extrev_policy::words;
use extrev_record::verdict::VerdictKind;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub(super) const NAME: &str = "journal";
const MAX_BYTES: u64 = 64 << 20;

words! {
    pub enum Happening {
        Started = "started",
        Queued = "queued",
        Running = "running",
        Stalled = "stalled",
        OutOfQuota = "out_of_quota",
        Finished = "finished",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// Greater than that of every earlier event.
    pub cursor: u64,
    pub time: String,
    pub job: String,
    pub event: Happening,
    /// The job's state from here on.
    pub state: State,
    /// The job's label when it starts, and later the reviewer that the event is about.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub about: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<VerdictKind>,
}

impl Event {
    pub(super) fn new(job: &str, event: Happening, state: State) -> Self {
        let (time, job) = (history::timestamp(), job.to_owned());
        Self {
            cursor: 0,
            time,
            job,
            event,
            state,
            about: String::new(),
            runs: Vec::new(),
            exit: None,
            verdict: None,
        }
    }

    /// Whether someone who waits for news would want to hear of it.
    pub fn is_news(&self) -> bool {
        matches!(
            self.event,
            Happening::Stalled | Happening::OutOfQuota | Happening::Finished
        )
    }

    /// It starts with the line break, which also ends whatever a full disk left of the line before.
    fn line(&self) -> String {
        format!("\n{}", serde_json::json!(self))
    }
}

pub(super) fn read(folder: &Path) -> Result<Vec<Event>> {
    let bytes = files::read(&folder.join(NAME), MAX_BYTES)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes)
        .lines()
        .flat_map(serde_json::from_str)
        .collect())
}

/// Oldest first.
pub(super) fn jobs(events: &[Event]) -> Vec<Job> {
    let (mut jobs, mut places) = (Vec::new(), HashMap::new());
    for event in events {
        if event.event == Happening::Started {
            places.insert(&event.job, jobs.len());
            jobs.push(Job {
                id: event.job.clone(),
                state: event.state,
                label: event.about.clone(),
                started: event.time.clone(),
                finished: None,
                activity: None,
                runs: Vec::new(),
                exit: None,
                verdict: None,
            });
        } else if let Some(job) = places
            .get(&event.job)
            .map(|&at| &mut jobs[at])
            .filter(|job| !job.state.is_final())
        {
            (job.state, job.runs, job.exit) = (event.state, event.runs.clone(), event.exit);
            job.verdict = event.verdict;
            job.finished = event.state.is_final().then(|| event.time.clone());
        }
    }
    jobs
}

/// The journal, locked.
pub(super) struct Writer {
    pub events: Vec<Event>,
    path: PathBuf,
    _lock: File,
}

impl Writer {
    pub fn open(folder: &Path) -> Result<Self> {
        files::create_private_folder(folder)?;
        let lock = files::hold(File::open(folder).at("open", folder)?, folder)?;
        Ok(Self {
            events: read(folder)?,
            path: folder.join(NAME),
            _lock: lock,
        })
    }

    pub fn append(&mut self, event: Event) -> Result<()> {
        // From the clock, so that a cursor stays good when all the events up to it have been pruned.
        let now = jiff::Timestamp::now().as_millisecond().unsigned_abs();
        let event = Event {
            cursor: self
                .events
                .iter()
                .map(|earlier| earlier.cursor + 1)
                .fold(now, u64::max),
            ..event
        };
        let file = File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&self.path);
        file.and_then(|mut file| file.write_all(event.line().as_bytes()))
            .at("write", &self.path)?;
        self.events.push(event);
        Ok(())
    }

    pub fn retain(&mut self, keep: impl Fn(&Event) -> bool) -> Result<()> {
        self.events.retain(keep);
        files::replace(
            &self.path,
            String::from_iter(self.events.iter().map(Event::line)),
            0o600,
        )
    }
}
