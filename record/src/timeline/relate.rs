//! Ties a new answer to the problems that are known, before its run is stored.
//!
//! The run stores only what is new in it: each finding's problem, and the ids of those that it
//! fixed or reopened. A problem that it does not mention stays as it is.

use super::{Line, Sightings, Timeline};
use crate::problem::likeness::{Features, Likeness};
use crate::problem::{Problem, ProblemId, State, Trail};
use crate::run::Run;
use extrev_policy::evidence::named_file;
use extrev_policy::finding;
use std::cmp::Reverse;
use std::collections::HashSet;

/// A finding of the new run that may report a known problem.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pairing {
    /// The strongest pairings sort first.
    likeness: Reverse<Likeness>,
    lines_apart: u64,
    finding: usize,
    problem: usize,
}

impl Timeline {
    /// `run` has its id and its answer. `called_fixed` are the ids that the answer names as fixed.
    pub fn relate(&self, line: &Line, run: &mut Run, called_fixed: &[String]) {
        run.own_files_only = line.own_files_only;
        run.follows = self.last_under_other_names(line);
        if !run.is_round() {
            return;
        }
        let standing = self.standing(line);
        let known = [&standing.problems[..], &standing.elsewhere].concat();

        let repeated = pair(run, &known, &line.sightings);
        for (index, earlier) in repeated.iter().enumerate() {
            let first_report = earlier.and_then(|earlier| earlier.reports().next());
            let is_new_in_panel =
                first_report.is_some_and(|first| first.entry.run.is_in_panel_with(run));
            let finding = &mut run.findings[index];
            let Some(earlier) = earlier else {
                finding.problem = self.unused_id(&run.run_id, index).into();
                finding.repeats = String::new();
                finding.state = Some(finding::State::New);
                continue;
            };
            let is_covered =
                earlier.state == State::Dismissed && finding.severity <= earlier.dismissed_up_to();
            finding.problem = earlier.id.into();
            finding.repeats = earlier.lead.finding.fingerprint.clone();
            finding.state = Some(if is_covered {
                finding::State::Dismissed
            } else if is_new_in_panel {
                finding::State::New
            } else {
                finding::State::StillOpen
            });
        }

        let reported: HashSet<ProblemId> = repeated.iter().flatten().map(|p| p.id).collect();
        for problem in &known {
            let matters = problem.state != State::Fixed || reported.contains(&problem.id);
            if matters && self.is_new_to(line, self.trail_of(problem)) {
                run.taken_up.push(problem.id);
            }
        }
        // The reviewer's copy may lack the work in which the branch's other problems lie.
        for problem in &standing.problems {
            if !problem.is_open() || reported.contains(&problem.id) {
                continue;
            }
            let is_called_fixed = called_fixed.iter().any(|name| is_named(problem, name));
            if is_called_fixed && may_close(run, problem) {
                run.fixed.push(problem.id);
                if line.sightings.is_gone(problem.id) {
                    run.removed.push(problem.id);
                }
            } else if self.was_fixed_in(line, problem) {
                run.reopened.push(problem.id);
            }
        }
    }

    fn trail_of(&self, problem: &Problem) -> &Trail {
        &self.trails[self.trail_by_id[&problem.id]]
    }

    /// Whether the record calls it fixed, in this line or by a later round in another.
    fn was_fixed_in(&self, line: &Line, problem: &Problem) -> bool {
        let trail = self.trail_of(problem);
        let recorded = Problem::after(self.span_for(line, trail), trail, self);
        let states = [recorded.unwrap_or(*problem).state, problem.now().state];
        states.contains(&State::Fixed)
    }
}

/// A problem is not fixed in content in which it was reported, nor by an answer with a hole in it.
fn may_close(run: &Run, problem: &Problem) -> bool {
    let mut reports = problem.reports();
    let is_unchanged = reports.any(|report| report.entry.run.has_content_of(run));
    !is_unchanged && run.reached_the_model() && run.losses.invalid == 0
}

/// Whether a reviewer means this problem by `name`.
fn is_named(problem: &Problem, name: &str) -> bool {
    name.trim().eq_ignore_ascii_case(problem.id.as_str())
}

/// For each finding, the known problem that it reports. No problem goes to two findings, so that
/// one dismissal cannot cover a second fault.
fn pair<'a>(run: &Run, known: &[Problem<'a>], sightings: &Sightings) -> Vec<Option<Problem<'a>>> {
    let findings: Vec<_> = run.findings.iter().map(Features::of).collect();
    let files: HashSet<_> = run.findings.iter().map(named_file).collect();

    let mut pairings = Vec::new();
    for (problem_index, problem) in known.iter().enumerate() {
        let is_named_by_any = run
            .findings
            .iter()
            .any(|found| is_named(problem, &found.repeats));
        let file = match sightings.file_of(problem.id) {
            Some(present) => present,
            None => named_file(problem.lead.finding),
        };
        if !is_named_by_any && !files.contains(file) {
            continue;
        }
        let wordings = wordings(problem, file, run);
        for (finding_index, ours) in findings.iter().enumerate() {
            let Some(likeness) = likeness(ours, problem, &wordings) else {
                continue;
            };
            let lines = [ours.finding.line, problem.lead.finding.line];
            pairings.push(Pairing {
                likeness: Reverse(likeness),
                lines_apart: lines[0].unwrap_or(0).abs_diff(lines[1].unwrap_or(0)),
                finding: finding_index,
                problem: problem_index,
            });
        }
    }
    pairings.sort();

    let mut paired = vec![None; findings.len()];
    let mut taken = HashSet::new();
    for pairing in pairings {
        if paired[pairing.finding].is_none() && taken.insert(pairing.problem) {
            paired[pairing.finding] = Some(known[pairing.problem]);
        }
    }
    paired
}

/// One way in which a problem has been reported.
struct Wording<'a> {
    features: Features<'a>,
    by_fellow_member: bool,
}

/// The latest report in each wording, and those of the run's own panel. `file` is where it is now.
fn wordings<'a>(problem: &Problem<'a>, file: &'a str, run: &Run) -> Vec<Wording<'a>> {
    let mut fingerprints = HashSet::new();
    let mut wordings = Vec::new();
    for report in problem.reports().rev() {
        // A planted report must not widen what the user's dismissal covers.
        if report.entry.is_own() != problem.lead.entry.is_own() && !problem.is_open() {
            continue;
        }
        let by_fellow_member = report.entry.run.is_in_panel_with(run);
        if fingerprints.insert(&report.finding.fingerprint) || by_fellow_member {
            wordings.push(Wording {
                features: Features::in_file(report.finding, file),
                by_fellow_member,
            });
        }
    }
    wordings
}

fn likeness(ours: &Features, problem: &Problem, wordings: &[Wording]) -> Option<Likeness> {
    let named = is_named(problem, &ours.finding.repeats);
    // A fixed problem may have been dismissed as well, and would then come back dismissed.
    let is_dismissed = problem
        .decision()
        .is_some_and(|made| made.disposition.dismisses());
    if named && !is_dismissed {
        return Some(Likeness::Named);
    }
    let mut best = None;
    for wording in wordings {
        let theirs = &wording.features;
        best = best.max(if is_dismissed {
            ours.like_dismissed(theirs, named)
        } else if wording.by_fellow_member {
            ours.like_fellow_members(theirs)
        } else {
            ours.like_earlier(theirs)
        });
    }
    best
}
