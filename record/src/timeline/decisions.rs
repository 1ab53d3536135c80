//! Gives each problem the last decision that counts.
//!
//! On a problem that the user's own runs raised, only the user's own links count. Any other problem
//! takes its findings' dispositions as the file has them: whoever could forge one could as well
//! remove the run.

use super::read::{Moment, Placed};
use super::{Entry, Timeline};
use crate::chain::Event;
use crate::problem::{Change, Decision, Trail};
use extrev_policy::finding::{Disposition, Severity};
use std::collections::{HashMap, HashSet};

/// One decision, as it was recorded.
struct Recorded {
    moment: Moment,
    trail: usize,
    target: Target,
    /// `None` takes back the decision before it.
    value: Option<Disposition>,
    reason: String,
    is_own: bool,
}

enum Target {
    /// The whole problem, which was this severe then.
    Problem(Severity),
    /// One report of it, as `set-disposition` names it: a run's position and a finding's index.
    Report(usize, usize),
}

/// `moments` are those of the timeline's entries, and `links` are in order.
pub(super) fn apply(timeline: &mut Timeline, moments: &[Moment], links: &[Placed]) {
    let mut decisions = from_own_links(timeline, links);
    decisions.extend(from_other_runs(timeline, moments, links));
    decisions.sort_by_key(|decision| decision.moment);
    keep_only_own_dispositions(timeline, links);

    let mut duplicates = HashSet::new();
    for recorded in decisions {
        let runs_before = moments.partition_point(|moment| *moment <= recorded.moment);
        let trail = &timeline.trails[recorded.trail];
        let is_on_own_report = trail
            .first_own_report
            .is_some_and(|first| first < runs_before);
        if trail.first_own_report.is_some() && !(recorded.is_own && is_on_own_report) {
            continue;
        }

        let severity = match recorded.target {
            Target::Problem(severity) => severity,
            Target::Report(position, index) => {
                if recorded.value == Some(Disposition::Duplicate) {
                    duplicates.insert((position, index));
                    if !is_duplicate_of_another_problem(timeline, trail, &duplicates) {
                        continue;
                    }
                }
                severity_on_content(timeline, trail, position, runs_before)
            }
        };

        let trail = &mut timeline.trails[recorded.trail];
        trail.decisions += 1;
        trail.decision = recorded.value.map(|disposition| Decision {
            disposition,
            reason: recorded.reason,
            is_own: is_on_own_report,
            severity,
        });
        if recorded.value.is_none() && runs_before > 0 {
            let at = trail
                .changes
                .partition_point(|change| change.position() < runs_before);
            trail.changes.insert(at, Change::Reopened(runs_before - 1));
        }
    }
}

fn from_own_links(timeline: &Timeline, links: &[Placed]) -> Vec<Recorded> {
    let mut decisions = Vec::new();
    for placed in links.iter().filter(|placed| placed.is_own) {
        let Event::Disposition {
            run_id,
            finding,
            value,
            reason,
            problem,
            ..
        } = &placed.link.event
        else {
            continue;
        };
        let (trail, target) = if let Some(problem) = problem {
            let Some(&trail) = timeline.trail_by_id.get(&problem.id) else {
                continue;
            };
            (trail, Target::Problem(problem.severity))
        } else if let Some((entry, index)) = own_report(timeline, run_id, finding) {
            (entry.trails[index], Target::Report(entry.position, index))
        } else {
            continue;
        };
        decisions.push(Recorded {
            moment: placed.moment,
            trail,
            target,
            value: *value,
            reason: reason.clone(),
            is_own: true,
        });
    }
    decisions
}

/// The dispositions that stand in runs which are not the user's own. Links only put them in order.
fn from_other_runs(timeline: &Timeline, moments: &[Moment], links: &[Placed]) -> Vec<Recorded> {
    let mut last_links = HashMap::new();
    for placed in links {
        if let Event::Disposition {
            run_id,
            finding,
            value,
            problem,
            ..
        } = &placed.link.event
        {
            let key = (run_id.as_str(), finding.as_str());
            last_links.insert(key, (placed.moment, *value, *problem));
        }
    }

    let mut decisions = Vec::new();
    for entry in timeline.entries.iter().filter(|entry| !entry.is_own()) {
        for (index, finding) in entry.run.findings.iter().enumerate() {
            if finding.disposition.is_none() {
                continue;
            }
            let mut moment = moments[entry.position];
            let mut target = Target::Report(entry.position, index);
            let key = (entry.run.run_id.as_str(), finding.id.as_str());
            if let Some(&(linked_at, value, problem)) = last_links.get(&key) {
                moment = moment.max(linked_at);
                if let Some(problem) = problem
                    && value == finding.disposition
                {
                    target = Target::Problem(problem.severity.max(finding.severity));
                }
            }
            decisions.push(Recorded {
                moment,
                trail: entry.trails[index],
                target,
                value: finding.disposition,
                reason: finding.disposition_reason.clone(),
                is_own: false,
            });
        }
    }
    decisions
}

/// A run's digest does not cover its dispositions, so they are set again from the user's links.
fn keep_only_own_dispositions(timeline: &mut Timeline, links: &[Placed]) {
    let mut own = HashMap::new();
    for placed in links.iter().filter(|placed| placed.is_own) {
        if let Event::Disposition {
            run_id,
            finding,
            value,
            reason,
            ..
        } = &placed.link.event
            && let Some((entry, index)) = own_report(timeline, run_id, finding)
        {
            let reason = if value.is_some() { reason.as_str() } else { "" };
            own.insert((entry.position, index), (*value, reason));
        }
    }
    for entry in timeline.entries.iter_mut().filter(|entry| entry.is_own()) {
        for (index, finding) in entry.run.findings.iter_mut().enumerate() {
            let (value, reason) = own.remove(&(entry.position, index)).unwrap_or((None, ""));
            if finding.disposition != value || finding.disposition_reason != reason {
                entry.has_foreign_decision = true;
                finding.disposition = value;
                finding.disposition_reason = reason.to_owned();
            }
        }
    }
}

fn own_report<'a>(
    timeline: &'a Timeline,
    run_id: &str,
    finding: &str,
) -> Option<(&'a Entry, usize)> {
    let entry = timeline.entry(run_id).filter(|entry| entry.is_own())?;
    let index = entry
        .run
        .findings
        .iter()
        .position(|found| found.id == finding)?;
    Some((entry, index))
}

/// Calling a repeat a duplicate says nothing about the problem. Calling all of its first round's
/// reports that does, unless there is a decision already.
fn is_duplicate_of_another_problem(
    timeline: &Timeline,
    trail: &Trail,
    duplicates: &HashSet<(usize, usize)>,
) -> bool {
    let first = &timeline.entries[trail.reports[0].0];
    for &(position, index) in &trail.reports {
        let run = &timeline.entries[position].run;
        let is_of_first_round = position == first.position || run.is_in_panel_with(&first.run);
        if is_of_first_round && !duplicates.contains(&(position, index)) {
            return false;
        }
    }
    // The one report of a problem that has no other can have its decision changed to anything.
    trail.decision.is_none() || trail.reports.len() == 1
}

/// How severe the problem was, when the decision was made, on the content of the run that it names.
/// A planted report must not widen what the user's dismissal covers.
fn severity_on_content(
    timeline: &Timeline,
    trail: &Trail,
    named: usize,
    runs_before: usize,
) -> Severity {
    let named = &timeline.entries[named];
    let mut severity = Severity::Unrated;
    for report in trail.reports(timeline) {
        let entry = report.entry;
        let was_known = entry.position < runs_before && entry.run.has_content_of(&named.run);
        if (was_known && named.may_rely_on(entry)) || entry.position == named.position {
            severity = severity.max(report.finding.severity);
        }
    }
    severity
}
