//! The whole history, read once: its runs in order, who vouches for each, and the problems in them.
//!
//! Whoever can write to the project can change the history's file. So what the user's journal does
//! not vouch for can raise a problem, but can close none that the user's own runs raised.

mod decisions;
mod kept;
mod line;
mod losses;
mod read;
mod relate;
mod round;
mod span;
mod standing;
mod version_1;

pub use kept::Kept;
pub use line::{Line, Sightings};
pub use losses::Loss;
pub(crate) use span::Span;
pub use standing::Standing;

use crate::problem::{Change, Problem, ProblemId, Report, Trail};
use crate::run::Run;
use std::collections::HashMap;

/// How far a stored run can be relied on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trust {
    /// This user's extrev wrote it, and it is unchanged.
    Own,
    /// Another program or machine wrote it, or the user's journal could not be written.
    Unvouched,
    /// It differs from what was written.
    Altered,
}

/// One run in the timeline.
#[derive(Debug)]
pub struct Entry {
    /// In a run of the user's own, only dispositions of their own are left.
    pub run: Run,
    /// Whether it can be relied on.
    pub trust: Trust,
    /// The file gives one of its findings a disposition that this user did not make.
    pub has_foreign_decision: bool,
    /// Its index in the file's `reviews`. `None` for a run that is only kept aside.
    pub stored_at: Option<usize>,
    /// Its index in the timeline.
    pub position: usize,
    /// For a round, its index among the timeline's subjects.
    subject: Option<usize>,
    /// For each finding, its problem's index among the timeline's trails.
    trails: Vec<usize>,
    /// The ids of the runs under other names that are earlier rounds of this one.
    follows: Vec<String>,
}

impl Entry {
    /// A run that has no position yet.
    pub fn new(run: Run, trust: Trust, stored_at: Option<usize>) -> Self {
        Self {
            run,
            trust,
            has_foreign_decision: false,
            stored_at,
            position: 0,
            subject: None,
            trails: Vec::new(),
            follows: Vec::new(),
        }
    }

    /// Whether this user's extrev wrote it, and it is unchanged.
    pub fn is_own(&self) -> bool {
        self.trust == Trust::Own
    }

    /// Whether `other` may decide what this run means. Only own runs may for an own one.
    fn may_rely_on(&self, other: &Self) -> bool {
        other.is_own() || !self.is_own()
    }

    /// Its finding at this index.
    pub fn report(&self, index: usize) -> Report<'_> {
        Report {
            entry: self,
            index,
            finding: &self.run.findings[index],
        }
    }
}

/// What was recorded under one subject's key.
#[derive(Debug, Default)]
struct Subject {
    key: String,
    /// The positions of its runs, failed ones too, oldest first.
    runs: Vec<usize>,
    /// The problems that they reported, with repeats.
    trails: Vec<usize>,
}

/// Every run and every problem of one history.
#[derive(Debug, Default)]
pub struct Timeline {
    entries: Vec<Entry>,
    trails: Vec<Trail>,
    subjects: Vec<Subject>,
    losses: Vec<Loss>,
    entry_by_id: HashMap<String, usize>,
    trail_by_id: HashMap<ProblemId, usize>,
    subject_by_key: HashMap<String, usize>,
    /// The positions of the reviews of each content, by its hash.
    runs_by_content: HashMap<String, Vec<usize>>,
    /// The positions of each panel's runs, by its group.
    runs_by_panel: HashMap<String, Vec<usize>>,
    fingerprints: version_1::Fingerprints,
}

impl Timeline {
    /// The runs, oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The run with exactly this id. Of several, the user's own or else the first.
    pub fn entry(&self, run_id: &str) -> Option<&Entry> {
        Some(&self.entries[*self.entry_by_id.get(run_id)?])
    }

    /// Records of the user's that are gone or changed, and whose loss the user has not accepted.
    pub fn losses(&self) -> &[Loss] {
        &self.losses
    }

    /// The key of each spec, plan, branch and commit that was reviewed.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.subjects.iter().map(|subject| subject.key.as_str())
    }

    /// Every problem as it stands now, in the order in which they were first reported.
    pub fn problems(&self) -> impl DoubleEndedIterator<Item = Problem<'_>> {
        let trails = self.trails.iter();
        trails.filter_map(|trail| Problem::after(Span::ALL, trail, self))
    }

    /// The problem with this id, as it stands now.
    pub fn problem(&self, id: ProblemId) -> Option<Problem<'_>> {
        Problem::after(Span::ALL, &self.trails[*self.trail_by_id.get(&id)?], self)
    }

    /// The id of the problem that each of a run's findings reports.
    pub fn problem_ids<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = ProblemId> + 'a {
        entry.trails.iter().map(|&trail| self.trails[trail].id)
    }

    /// The problem that each of a run's findings reports, as it stands now.
    pub fn problems_of<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = Problem<'a>> {
        let trails = entry.trails.iter();
        trails.filter_map(|&trail| Problem::after(Span::ALL, &self.trails[trail], self))
    }

    /// Adds the newest run.
    pub fn push(&mut self, mut entry: Entry) -> &Entry {
        entry.position = self.entries.len();
        self.index(&mut entry);
        entry.follows = entry.run.follows.clone();

        for index in 0..entry.run.findings.len() {
            let trail = self.trail_for(&entry, index);
            entry.trails.push(trail);
            self.add_report(trail, &entry, index);
        }
        if entry.run.is_round() {
            self.add_changes(&entry);
            version_1::add_carried(self, &mut entry);
        }
        match self.entry(&entry.run.run_id) {
            Some(first) if first.is_own() || !entry.is_own() => {}
            _ => drop(
                self.entry_by_id
                    .insert(entry.run.run_id.clone(), entry.position),
            ),
        }
        self.entries.push(entry);
        &self.entries[self.entries.len() - 1]
    }

    fn index(&mut self, entry: &mut Entry) {
        let run = &entry.run;
        let Some(note) = run.reviewed_subject() else {
            return;
        };
        let subject = match self.subject_by_key.get(&note.key) {
            Some(&subject) => subject,
            None => {
                let subject = self.subjects.len();
                self.subject_by_key.insert(note.key.clone(), subject);
                self.subjects.push(Subject {
                    key: note.key.clone(),
                    ..Subject::default()
                });
                subject
            }
        };
        self.subjects[subject].runs.push(entry.position);
        let on_content = self.runs_by_content.entry(note.hash.clone()).or_default();
        on_content.push(entry.position);
        if !run.group.is_empty() {
            let members = self.runs_by_panel.entry(run.group.clone()).or_default();
            members.push(entry.position);
        }
        entry.subject = Some(subject);
    }

    /// The problem that a finding reports, which may be new.
    fn trail_for(&mut self, entry: &Entry, index: usize) -> usize {
        let run = &entry.run;
        if run.is_round() {
            if let Ok(id) = run.findings[index].problem.parse() {
                return self.trail_named(id);
            }
            if let Some(trail) = version_1::earlier_trail(self, entry, index) {
                return trail;
            }
        }
        self.trail_named(self.unused_id(&run.run_id, index))
    }

    fn unused_id(&self, run_id: &str, index: usize) -> ProblemId {
        let mut attempt = 0;
        loop {
            let id = ProblemId::derive(run_id, index, attempt);
            if !self.trail_by_id.contains_key(&id) {
                return id;
            }
            // By the count, so that many runs with one id do not each try all earlier attempts.
            attempt = self.trails.len().max(attempt + 1);
        }
    }

    fn trail_named(&mut self, id: ProblemId) -> usize {
        let trail = *self.trail_by_id.entry(id).or_insert(self.trails.len());
        if trail == self.trails.len() {
            self.trails.push(Trail::new(id));
        }
        trail
    }

    fn add_report(&mut self, trail: usize, entry: &Entry, index: usize) {
        let known = &mut self.trails[trail];
        known.reports.push((entry.position, index));
        known.changes.push(Change::Opened(entry.position));
        if entry.is_own() {
            known.first_own_report.get_or_insert(entry.position);
        }
        if let Some(subject) = entry.subject
            && entry.run.is_round()
        {
            self.subjects[subject].trails.push(trail);
            self.fingerprints.note(subject, entry.report(index), trail);
        }
    }

    fn add_changes(&mut self, entry: &Entry) {
        for id in &entry.run.reopened {
            if let Some(&trail) = self.trail_by_id.get(id) {
                self.trails[trail]
                    .changes
                    .push(Change::Opened(entry.position));
            }
        }
        for id in &entry.run.fixed {
            if let Some(&trail) = self.trail_by_id.get(id) {
                self.trails[trail]
                    .changes
                    .push(Change::Fixed(entry.position));
            }
        }
    }
}
