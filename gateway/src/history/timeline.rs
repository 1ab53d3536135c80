//! Reads the history as a timeline, with the user's journal and the results that were kept aside.

use super::History;
use crate::error::{Error, Result};
use extrev_policy::text;
use extrev_record::chain::{self, Basis};
use extrev_record::history::Document;
use extrev_record::problem::Problem;
use extrev_record::run::Run;
use extrev_record::timeline::{Entry, Timeline};
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

/// Fewer letters of a problem's id would too easily name the wrong one.
const SHORTEST_ID: usize = 3;

/// Differs whenever the history has been written.
#[derive(PartialEq)]
pub struct Stamp(Option<(u64, u64, Option<SystemTime>)>);

impl History<'_> {
    /// Every run and problem, as they stand now. It takes no lock.
    pub fn timeline(&self) -> Result<Timeline> {
        let journal = self.journal()?;
        let length_before = journal.length();
        let bytes = self.read()?;
        let journal = chain::journal::between(length_before, journal.read()?);
        let document = self.parse(bytes.as_deref())?;
        Ok(self.timeline_of(&document, Basis::Journal(&journal)))
    }

    /// A result that was kept aside may hold a blocker, so it counts until `repair` takes it in.
    pub(super) fn timeline_of(&self, document: &Document, basis: Basis) -> Timeline {
        Timeline::read_with_kept(document, basis, self.kept_results())
    }

    /// Take it before reading, so that a write in between shows as a change.
    pub fn stamp(&self) -> Stamp {
        let file = self.workspace.history_file().ok();
        let found = file.and_then(|file| file.metadata().ok());
        Stamp(found.map(|found| (found.ino(), found.len(), found.modified().ok())))
    }

    /// The run that `name` is the id of, or a unique part of the id of. Its text is untrusted.
    pub fn find(&self, name: &str) -> Result<Run> {
        let bytes = self.read()?;
        Ok(find_stored(&self.parse(bytes.as_deref())?, name)?.1)
    }
}

/// As [`History::find`], with the run's index in the file.
pub(super) fn find_stored(document: &Document, name: &str) -> Result<(usize, Run)> {
    if let Some(found) = document.find(name) {
        return Ok(found);
    }
    let runs = document.runs_mentioning(name);
    let run_id = whole_run_id(name, runs.iter().map(|run| run.run_id.as_str()))?;
    document.find(run_id).ok_or_else(|| no_run(name))
}

/// As [`History::find`], in a timeline.
pub fn find_entry<'a>(timeline: &'a Timeline, name: &str) -> Result<&'a Entry> {
    if let Some(entry) = timeline.entry(name) {
        return Ok(entry);
    }
    let entries = timeline.entries().iter();
    let run_id = whole_run_id(name, entries.map(|entry| entry.run.run_id.as_str()))?;
    timeline.entry(run_id).ok_or_else(|| no_run(name))
}

fn whole_run_id<'a>(part: &str, run_ids: impl Iterator<Item = &'a str>) -> Result<&'a str> {
    let mut matching: Vec<_> = run_ids.filter(|id| id.contains(part)).collect();
    matching.dedup();
    match matching[..] {
        [only] if !part.is_empty() => Ok(only),
        [.., before, last] if !part.is_empty() => Err(Error::no(format!(
            "{} is part of the ids of {} runs, such as {} and {}; give more of it",
            text::line(part),
            matching.len(),
            text::brief(before, 120),
            text::brief(last, 120),
        ))),
        _ => Err(no_run(part)),
    }
}

/// The problem whose id is `name`, or is the only one that starts with it.
pub fn find_problem<'a>(timeline: &'a Timeline, name: &str) -> Result<Problem<'a>> {
    let start = name.trim().to_ascii_lowercase();
    let mut matching = Vec::new();
    if start.len() >= SHORTEST_ID {
        let problems = timeline.problems();
        matching.extend(problems.filter(|problem| problem.id.as_str().starts_with(&start)));
    }
    let name = text::brief(name, 80);
    match matching[..] {
        [only] => Ok(only),
        [] if start.starts_with("ext-") => Err(Error::no(format!(
            "{name} names a finding only within its run; give the problem's id, which \
             `extrev status` and `extrev findings` show"
        ))),
        [] => Err(Error::no(format!(
            "there is no problem {name}; `extrev status` and `extrev findings` show the ids"
        ))),
        _ => Err(Error::no(format!(
            "the ids of {} problems start with {name}; give more of it",
            matching.len()
        ))),
    }
}

pub(super) fn no_run(name: &str) -> Error {
    Error::no(format!(
        "the history has no run {}; `extrev list` shows the runs",
        text::line(name)
    ))
}
