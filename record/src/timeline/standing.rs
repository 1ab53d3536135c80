//! Works out which problems bear on one content, and how each stands in it.

use super::{Entry, Line, Span, Timeline};
use crate::problem::{Problem, Report, State, Trail};
use crate::subject::SubjectNote;
use extrev_policy::finding::Severity;
use std::cmp::Reverse;

/// The problems of a line.
#[derive(Default)]
pub struct Standing<'a> {
    /// The open ones first, and among those the most severe.
    pub problems: Vec<Problem<'a>>,
    /// Problems of the branch that do not concern the subject's own files.
    pub elsewhere: Vec<Problem<'a>>,
}

impl Timeline {
    /// The problems of a line, as they stand for its content.
    pub fn standing(&self, line: &Line) -> Standing<'_> {
        let earlier_visits = self.last_rounds_on_content(line);
        let mut standing = Standing::default();
        for trail in self.trails_in(line) {
            let Some(problem) = self.in_content(line, &self.trails[trail], &earlier_visits) else {
                continue;
            };
            if line.own_files_only && !concerns(&problem, line) {
                standing.elsewhere.push(problem);
            } else {
                standing.problems.push(problem);
            }
        }
        standing.problems.sort_by_key(rank);
        standing
    }

    /// A fix or a milder report in a later version does not mend an earlier one, and a problem that
    /// went with its code comes back with it.
    fn in_content<'a>(
        &'a self,
        line: &Line,
        trail: &'a Trail,
        earlier_visits: &[&'a Entry],
    ) -> Option<Problem<'a>> {
        let span = self.span_for(line, trail);
        let mut problem = Problem::after(span, trail, self)?;
        if problem.went_with_its_code() && line.sightings.file_of(problem.id).is_some() {
            problem = problem.without_its_fix();
        }

        let mut visits = earlier_visits.to_vec();
        if problem.state != State::Fixed {
            let mut runs = problem.reports().map(|report| report.entry);
            visits.extend(runs.rfind(|entry| entry.is_own() && is_on(entry, &line.subject)));
        }
        for visit in visits {
            if trail.has_changed_since(visit)
                && let Some(then) = Problem::after(span.through(visit), trail, self)
                && then.is_open()
                && (problem.state != State::Open || then.severity > problem.severity)
            {
                problem = then;
            }
        }
        Some(problem)
    }

    /// The runs that count for one problem in a line.
    pub(super) fn span_for<'a>(&self, line: &'a Line, trail: &Trail) -> Span<'a> {
        if let Some(&position) = line.taken_up.get(&trail.id) {
            Span::of(line).joined_at(position)
        } else if self.is_new_to(line, trail) {
            Span::ALL
        } else {
            Span::of(line)
        }
    }

    /// Whether a problem bears on a line only because the subject adds or removes its code.
    pub(super) fn is_new_to(&self, line: &Line, trail: &Trail) -> bool {
        let mut reports = trail.reports(self);
        line.sightings.touched.contains(&trail.id)
            && !line.taken_up.contains_key(&trail.id)
            && !reports.any(|report| report.entry.is_own() && Span::of(line).holds(report.entry))
    }

    fn trails_in(&self, line: &Line) -> Vec<usize> {
        let mut trails = Vec::new();
        for &known in line.ends.keys() {
            trails.extend(&self.subjects[known].trails);
        }
        for id in line.taken_up.keys().chain(&line.sightings.touched) {
            trails.extend(self.trail_by_id.get(id));
        }
        trails.sort_unstable();
        trails.dedup();
        trails
    }

    /// The last round on the subject's content, and the last on that content in the same project.
    fn last_rounds_on_content(&self, line: &Line) -> Vec<&Entry> {
        let mut rounds = self.runs_on(&line.subject.hash, &line.subject);
        rounds.retain(|entry| entry.run.is_round() && Span::of(line).holds(entry));
        let last_own = rounds.iter().rfind(|entry| entry.is_own());
        let snapshot = line.snapshot.as_deref();
        let in_same_project = rounds
            .iter()
            .rfind(|entry| snapshot.is_some() && entry.run.snapshot() == snapshot);
        let last_rounds = [rounds.last(), last_own, in_same_project];
        last_rounds.into_iter().flatten().copied().collect()
    }
}

fn is_on(entry: &Entry, subject: &SubjectNote) -> bool {
    let reviewed = entry.run.subject.as_ref();
    reviewed.is_some_and(|reviewed| reviewed.hash == subject.hash)
}

/// Open problems first, and among those the most severe.
fn rank(problem: &Problem) -> (State, Reverse<Severity>) {
    (problem.state, Reverse(problem.severity))
}

/// Whether a problem lies in a file that the change touches, or was caused by a change to one.
fn concerns(problem: &Problem, line: &Line) -> bool {
    let change = &line.subject;
    let present_file = line.sightings.file_of(problem.id);
    let mut reports = problem.reports();
    present_file.is_some_and(|file| change.touches(file))
        || reports.any(|report| report_concerns(report, change))
}

fn report_concerns(report: Report, change: &SubjectNote) -> bool {
    let file = &report.finding.file;
    let Some(reviewed) = &report.entry.run.subject else {
        return true;
    };
    if reviewed.hash == change.hash || change.touches(file) {
        return true;
    }
    if reviewed.files.is_empty() {
        // Version 1 of the format did not list the files.
        return file.is_empty() && change.needs_a_reviewer();
    }
    let lies_outside_its_change = !reviewed.files.contains(file);
    lies_outside_its_change && reviewed.files.iter().any(|file| change.touches(file))
}
