//! What the history knows of one subject, kept up to date while its reviewers answer.

use super::Outcome;
use crate::error::Result;
use crate::history::{History, Lineage, NewRun, Place, Recorded, Stamp};
use crate::subject::{Choice, Subject};
use extrev_record::gap::Gap;
use extrev_record::run::Run;
use extrev_record::subject::SubjectNote;
use extrev_record::timeline::{Entry, Line, Timeline, Trust};
use extrev_record::verdict::{self, Evidence, Rules};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The earlier rounds on a subject. A question or a task has none, and the history is not read.
pub struct Rounds<'a> {
    history: History<'a>,
    /// `None` if the subject could not be read.
    subject: Option<(Choice, SubjectNote)>,
    snapshot: Option<String>,
    read: Mutex<Reading>,
}

/// One reading of the history.
#[derive(Default)]
struct Reading {
    stamp: Option<Stamp>,
    timeline: Timeline,
    /// `None` until git has been asked.
    lineage: Option<Lineage>,
    /// Why some reading failed. The review goes on, and is incomplete.
    error: Option<String>,
}

impl<'a> Rounds<'a> {
    /// Reads nothing yet.
    pub fn new(history: History<'a>, subject: Option<&Subject>) -> Self {
        Self {
            history,
            subject: subject.map(|subject| (subject.choice.clone(), subject.note.clone())),
            snapshot: None,
            read: Mutex::default(),
        }
    }

    /// Names the copy of the project that the reviewers get.
    pub fn set_snapshot(&mut self, hash: &str) {
        self.snapshot = Some(hash.to_owned());
    }

    /// Looks in the subject for the code of the known problems.
    pub fn look_at(&self, subject: &Subject) {
        let reading = &mut *self.current();
        if let Some(lineage) = &mut reading.lineage
            && let Err(error) = lineage.look_at(self.history.workspace, &reading.timeline, subject)
        {
            reading.error = Some(error.message);
        }
    }

    /// Reads the history, so that nobody has to wait for that later.
    pub fn load(&self) {
        drop(self.current());
    }

    /// Calls `look` with the history as it is now, and the subject's line in it.
    pub fn with<T>(&self, look: impl FnOnce(&Timeline, &Line) -> T) -> Option<T> {
        let reading = self.current();
        Some(look(&reading.timeline, &self.line(&reading)?))
    }

    /// Ties the run's findings to the problems known at that very moment, and records it.
    pub fn record(&self, new: NewRun) -> Recorded {
        self.history.record_related(new, &|run, called_fixed| {
            self.with(|timeline, line| timeline.relate(line, run, called_fixed));
        })
    }

    /// Judges the runs by the history as it is now, with whatever was decided meanwhile.
    pub fn conclude(self, runs: Vec<Recorded>, rules: Rules, notes: Vec<String>) -> Outcome {
        let mut reading = std::mem::take(&mut *self.current());
        let mut record_gaps = Vec::from_iter(reading.error.take().map(Gap::HistoryUnreadable));
        for recorded in &runs {
            let run = recorded.run();
            if run.is_completed() && matches!(recorded.place(), Place::Aside { .. }) {
                record_gaps.push(Gap::NotRecorded);
            }
            // Its findings count although it could be saved nowhere, or the history is unreadable.
            if reading.timeline.entry(&run.run_id).is_none() {
                reading
                    .timeline
                    .push(Entry::new(run.clone(), Trust::Unvouched, None));
            }
        }

        let line = self.line(&reading);
        let mut problems = Vec::new();
        if let Some(line) = &line {
            record_gaps.extend(line.gaps());
            problems = reading.timeline.standing(line).problems;
        }
        let evidence = Evidence {
            subject: self.subject.as_ref().map(|(_, note)| note),
            runs: runs.iter().map(Recorded::run).collect::<Vec<&Run>>(),
            panel: &[],
            problems: &problems,
            record_gaps,
        };
        Outcome {
            verdict: verdict::judge(&evidence, rules),
            rules,
            runs,
            timeline: reading.timeline,
            line,
            notes,
        }
    }

    /// The subject, if findings are asked for on it.
    fn reviewed(&self) -> Option<&(Choice, SubjectNote)> {
        self.subject
            .as_ref()
            .filter(|(choice, _)| choice.kind().seeks_findings())
    }

    fn line(&self, reading: &Reading) -> Option<Line> {
        let (_, note) = self.reviewed()?;
        let unknown = Lineage::default();
        let lineage = reading.lineage.as_ref().unwrap_or(&unknown);
        let mut line = lineage.line(&reading.timeline, note);
        line.snapshot = self.snapshot.clone();
        Some(line)
    }

    /// The reading, made again if the history has been written since.
    fn current(&self) -> MutexGuard<'_, Reading> {
        let mut reading = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        let stamp = Some(self.history.stamp());
        if let Some((choice, note)) = self.reviewed()
            && reading.stamp != stamp
        {
            reading.stamp = stamp;
            if let Err(error) = self.read_into(&mut reading, choice, note) {
                reading.error = Some(error.message);
            }
        }
        reading
    }

    fn read_into(&self, reading: &mut Reading, choice: &Choice, note: &SubjectNote) -> Result<()> {
        reading.timeline = self.history.timeline()?;
        if reading.lineage.is_none() {
            let workspace = self.history.workspace;
            reading.lineage = Some(Lineage::of(workspace, &reading.timeline, choice, note)?);
        }
        Ok(())
    }
}
