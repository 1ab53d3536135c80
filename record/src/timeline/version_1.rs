//! Finds the problems in runs of version 1 of the format, which name none.
//!
//! Such a run links a finding to an earlier one by its fingerprint, and holds a copy of each
//! earlier finding that it passed over or found fixed.

use super::{Entry, Timeline};
use crate::problem::likeness::Features;
use crate::problem::{Change, Report};
use extrev_policy::finding::{Finding, State};
use std::collections::HashMap;

/// The user's own runs look only at own runs, or a planted one could merge two of their problems.
#[derive(Debug, Default)]
pub struct Fingerprints {
    of_own_runs: Index,
    of_all_runs: Index,
}

impl Fingerprints {
    pub fn note(&mut self, subject: usize, report: Report, trail: usize) {
        self.of_all_runs.note(subject, report.finding, trail);
        if report.entry.is_own() {
            self.of_own_runs.note(subject, report.finding, trail);
        }
    }

    fn known_to(&self, entry: &Entry) -> &Index {
        if entry.is_own() {
            &self.of_own_runs
        } else {
            &self.of_all_runs
        }
    }
}

/// The problem that each fingerprint last stood for.
#[derive(Debug, Default)]
struct Index {
    on_subject: HashMap<(usize, String), usize>,
    anywhere: HashMap<String, usize>,
}

impl Index {
    fn note(&mut self, subject: usize, finding: &Finding, trail: usize) {
        if finding.problem.is_empty() && !finding.fingerprint.is_empty() {
            let fingerprint = &finding.fingerprint;
            self.on_subject
                .insert((subject, fingerprint.clone()), trail);
            self.anywhere.insert(fingerprint.clone(), trail);
        }
    }

    fn find(&self, subject: usize, finding: &Finding) -> Option<usize> {
        for fingerprint in [&finding.repeats, &finding.fingerprint] {
            if let Some(&trail) = self.on_subject.get(&(subject, fingerprint.clone())) {
                return Some(trail);
            }
        }
        // Only `repeats` could reach a round under another name.
        self.anywhere.get(&finding.repeats).copied()
    }
}

/// The known problem that a finding reports. Two findings of one run are two problems.
pub fn earlier_trail(timeline: &Timeline, entry: &Entry, index: usize) -> Option<usize> {
    let finding = &entry.run.findings[index];
    let known = timeline.fingerprints.known_to(entry);
    match known.find(entry.subject?, finding) {
        Some(trail) if !entry.trails.contains(&trail) => Some(trail),
        _ => trail_of_fellow_member(timeline, entry, finding),
    }
}

fn trail_of_fellow_member(timeline: &Timeline, entry: &Entry, finding: &Finding) -> Option<usize> {
    if entry.run.group.is_empty() {
        return None;
    }
    let ours = Features::of(finding);
    let mut best = None;
    for member in timeline.panel_of(entry) {
        if !entry.may_rely_on(member) {
            continue;
        }
        for (theirs, &trail) in member.run.findings.iter().zip(&member.trails) {
            if let Some(likeness) = ours.like_fellow_members(&Features::of(theirs))
                && !entry.trails.contains(&trail)
            {
                best = best.max(Some((likeness, trail)));
            }
        }
    }
    best.map(|(_, trail)| trail)
}

/// Reads a run's `carried` as the problems that it fixed or left open.
pub fn add_carried(timeline: &mut Timeline, entry: &mut Entry) {
    for carried in &entry.run.carried {
        let Some(origin) = timeline.entry(&carried.run_id) else {
            continue;
        };
        let mut findings = origin.run.findings.iter();
        let Some(index) = findings.position(|finding| finding.id == carried.finding.id) else {
            continue;
        };
        let trail = origin.trails[index];
        if origin.subject != entry.subject && !entry.follows.contains(&carried.run_id) {
            entry.follows.push(carried.run_id.clone());
        }

        // In a panel, another member may have reported it again or found it fixed, and that stands.
        let last = last_to_change(timeline, trail, entry);
        let is_settled = last.is_some_and(|last| last.run.is_in_panel_with(&entry.run));
        let reported_by_panel = is_settled && last.is_some_and(|last| last.trails.contains(&trail));
        let change = match carried.state {
            State::Fixed if !reported_by_panel && entry.may_rely_on(origin) => {
                Change::Fixed(entry.position)
            }
            State::StillOpen if !is_settled => Change::Opened(entry.position),
            _ => continue,
        };
        timeline.trails[trail].changes.push(change);
    }
}

/// The last run to open or fix a problem, of those that `entry` may rely on. `None` if that is
/// `entry` itself, which is not in the timeline yet.
fn last_to_change<'a>(timeline: &'a Timeline, trail: usize, entry: &Entry) -> Option<&'a Entry> {
    for change in timeline.trails[trail].changes.iter().rev() {
        let other = timeline.entries.get(change.position())?;
        if entry.may_rely_on(other) {
            return Some(other);
        }
    }
    None
}
