//! Follows findings across the rounds on one subject: what is open, and what a person has decided.

use crate::run::{Carried, Run};
use extrev_policy::finding::{Disposition, Finding, Severity, State};
use extrev_policy::outcome::Status;
use std::collections::HashSet;

/// One problem, as it was last reported.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub run_id: String,
    pub finding: Finding,
    pub decision: Option<Decision>,
    /// Every fingerprint that it has gone by.
    names: Vec<String>,
    /// Subject and snapshot each time that it was reported. It is not fixed in any of them.
    contents: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub disposition: Disposition,
    pub reason: String,
    /// A dismissal does not cover a repeat that is more severe than this.
    severity: Severity,
    order: usize,
}

impl Entry {
    pub fn is_open(&self) -> bool {
        !self
            .decision
            .as_ref()
            .is_some_and(|decision| decision.covers(self.finding.severity))
    }

    fn answers_to(&self, finding: &Finding) -> bool {
        self.names
            .iter()
            .any(|name| *name == finding.fingerprint || *name == finding.repeats)
    }
}

impl Decision {
    fn covers(&self, severity: Severity) -> bool {
        self.disposition.dismisses() && severity <= self.severity
    }

    /// What stands of decisions on two reports of one problem: the later, unless it only calls a report a duplicate.
    fn settle(self, other: Self) -> Self {
        let mut both = [self, other];
        both.sort_by_key(|decision| {
            (
                decision.disposition != Disposition::Duplicate,
                decision.order,
            )
        });
        let [lesser, stands] = both;
        let wider = lesser.covers(stands.severity) && lesser.disposition != Disposition::Duplicate;
        Self {
            severity: if wider {
                lesser.severity
            } else {
                stands.severity
            },
            ..stands
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    entries: Vec<Entry>,
    /// Kept in case the fix is undone, or was never committed.
    fixed: Vec<Entry>,
    seen: HashSet<String>,
    /// The content of the last completed run.
    latest: String,
}

fn content(run: &Run) -> String {
    let subject = run.subject.as_ref().map_or("", |subject| &subject.hash);
    format!(
        "{subject} {}",
        run.receipt.as_ref().map_or("", |receipt| &receipt.snapshot)
    )
}

impl Ledger {
    /// Takes runs oldest first. The caller passes only runs and dispositions that it trusts.
    pub fn of<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Self {
        let mut ledger = Self::default();
        runs.into_iter().for_each(|run| ledger.add(run));
        ledger
    }

    pub fn add(&mut self, run: &Run) {
        if run.status != Status::Completed {
            return;
        }
        self.seen.insert(run.run_id.clone());
        let content = content(run);
        self.reopen(&content);
        for carried in &run.carried {
            let known = self
                .entries
                .iter()
                .position(|entry| entry.names.contains(&carried.finding.fingerprint));
            match (carried.state, known) {
                // In a panel another member may just have reported it again, and that stands.
                (State::Fixed, Some(at)) if self.entries[at].run_id == carried.run_id => {
                    self.fixed.push(self.entries.remove(at));
                }
                // Its own run is older than the runs that were loaded.
                (State::StillOpen, None) if !self.seen.contains(&carried.run_id) => {
                    self.note(&carried.run_id, &carried.finding, &content);
                }
                _ => {}
            }
        }
        run.findings
            .iter()
            .for_each(|finding| self.note(&run.run_id, finding, &content));
        self.latest = content;
    }

    /// Brings back the fixed findings that were reported on exactly this content.
    fn reopen(&mut self, content: &String) {
        let back: Vec<_> = self
            .fixed
            .extract_if(.., |entry| entry.contents.contains(content))
            .collect();
        for entry in back {
            if !self
                .entries
                .iter()
                .any(|known| known.names.contains(&entry.finding.fingerprint))
            {
                self.entries.push(entry);
            }
        }
    }

    /// Whether no round on other content has followed this run. Only then does the ledger agree with its answer.
    pub fn is_current(&self, run: &Run) -> bool {
        self.latest == content(run)
    }

    /// The entry that a run's finding went into.
    pub fn entry(&self, run_id: &str, finding: &Finding) -> Option<&Entry> {
        let own = self
            .entries
            .iter()
            .find(|entry| entry.run_id == run_id && entry.finding.id == finding.id);
        own.or_else(|| {
            self.entries
                .iter()
                .find(|entry| entry.names.contains(&finding.fingerprint))
        })
    }

    fn note(&mut self, run_id: &str, finding: &Finding, content: &str) {
        // A repeat is a duplicate of its first report, and saying so decides nothing about the problem.
        let disposition = finding
            .disposition
            .filter(|&value| value != Disposition::Duplicate || finding.repeats.is_empty());
        let decision = disposition.map(|disposition| Decision {
            disposition,
            reason: finding.disposition_reason.clone(),
            severity: finding.severity,
            order: finding.disposition_order,
        });
        let names = vec![finding.fingerprint.clone()];
        let mut new = Entry {
            run_id: run_id.into(),
            finding: finding.clone(),
            decision,
            names,
            contents: vec![content.into()],
        };
        // Two findings of one run are two problems, whatever they say that they repeat.
        let Some(old) = self
            .entries
            .iter_mut()
            .find(|old| old.run_id != run_id && old.answers_to(finding))
        else {
            return self.entries.push(new);
        };
        // On the same content, calling a blocker minor must not close it.
        if old.is_open() && old.contents.iter().any(|old| old == content) {
            new.finding.severity = new.finding.severity.max(old.finding.severity);
            new.decision
                .iter_mut()
                .for_each(|decision| decision.severity = new.finding.severity);
        }
        new.decision = old
            .decision
            .take()
            .into_iter()
            .chain(new.decision)
            .reduce(Decision::settle);
        new.names.extend(
            old.names
                .drain(..)
                .filter(|name| *name != finding.fingerprint),
        );
        new.contents
            .extend(old.contents.drain(..).filter(|old| old != content));
        *old = new;
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn open(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_open())
    }

    /// Marks a new run's findings as new, still open or dismissed, and carries the open ones that it left out.
    pub fn relate(&self, run: &mut Run, called_fixed: &[String]) {
        let (mut ledger, content) = (self.clone(), content(run));
        ledger.reopen(&content);
        // Each earlier finding is repeated at most once, so one dismissal cannot cover a second problem.
        let mut unclaimed: Vec<_> = ledger.entries.iter().collect();
        for finding in &mut run.findings {
            let earlier = unclaimed
                .iter()
                .position(|entry| entry.answers_to(finding))
                .map(|at| unclaimed.remove(at));
            finding.repeats = earlier
                .map(|entry| entry.finding.fingerprint.clone())
                .unwrap_or_default();
            finding.state = Some(match earlier.map(|entry| &entry.decision) {
                None => State::New,
                Some(Some(decision)) if decision.covers(finding.severity) => State::Dismissed,
                Some(_) => State::StillOpen,
            });
        }
        let left_out = unclaimed.into_iter().filter(|entry| entry.is_open());
        let carry = |entry: &Entry| {
            let fixed = !entry.contents.contains(&content)
                && entry.names.iter().any(|name| called_fixed.contains(name));
            let finding = Finding {
                disposition: None,
                disposition_reason: String::new(),
                ..entry.finding.clone()
            };
            Carried {
                run_id: entry.run_id.clone(),
                state: if fixed {
                    State::Fixed
                } else {
                    State::StillOpen
                },
                finding,
            }
        };
        run.carried = left_out.map(carry).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::SubjectNote;
    use Severity::*;

    /// Rounds on one subject. Each finding is a fingerprint, what it says it repeats, and a severity.
    #[derive(Default)]
    struct Rounds(Vec<Run>);

    impl Rounds {
        fn review(
            &mut self,
            content: &str,
            findings: &[(&str, &str, Severity)],
            fixed: &[&str],
        ) -> &mut Run {
            let finding = |&(fingerprint, repeats, severity): &(&str, &str, Severity)| Finding {
                fingerprint: fingerprint.into(),
                repeats: repeats.into(),
                severity,
                ..Finding::default()
            };
            let mut run = Run {
                run_id: self.0.len().to_string(),
                status: Status::Completed,
                subject: Some(SubjectNote {
                    hash: content.into(),
                    ..SubjectNote::default()
                }),
                findings: findings.iter().map(finding).collect(),
                ..Run::default()
            };
            Ledger::of(&self.0).relate(
                &mut run,
                &Vec::from_iter(fixed.iter().map(|name| name.to_string())),
            );
            self.0.push(run);
            self.0.last_mut().unwrap()
        }

        fn open(&self) -> Vec<Severity> {
            Ledger::of(&self.0)
                .open()
                .map(|entry| entry.finding.severity)
                .collect()
        }
    }

    #[test]
    fn a_blocker_stays_open_until_the_content_changes_and_it_is_called_fixed() {
        let mut rounds = Rounds::default();
        assert_eq!(
            rounds.review("v1", &[("a", "", Blocking)], &[]).findings[0].state,
            Some(State::New)
        );
        assert_eq!(
            rounds.review("v1", &[], &["a"]).carried[0].state,
            State::StillOpen
        );
        assert_eq!(
            rounds.review("v2", &[], &[]).carried[0].state,
            State::StillOpen
        );
        assert_eq!(rounds.open(), [Blocking]);
        assert_eq!(Ledger::of(&rounds.0[2..]).open().count(), 1);
        assert_eq!(
            rounds.review("v2", &[], &["a"]).carried[0].state,
            State::Fixed
        );
        assert_eq!(rounds.open(), []);
    }

    #[test]
    fn a_dismissal_covers_a_reworded_repeat_but_not_a_more_severe_one() {
        let mut rounds = Rounds::default();
        rounds.review("v1", &[("a", "", High)], &[]).findings[0].disposition =
            Some(Disposition::Rejected);
        assert_eq!(
            rounds.review("v1", &[("b", "a", High)], &[]).findings[0].state,
            Some(State::Dismissed)
        );
        assert_eq!(rounds.open(), []);
        assert_eq!(
            rounds.review("v1", &[("a", "", Blocking)], &[]).findings[0].state,
            Some(State::StillOpen)
        );
        assert_eq!(rounds.open(), [Blocking]);
    }

    #[test]
    fn a_blocker_comes_back_with_the_content_that_it_was_found_in() {
        let mut rounds = Rounds::default();
        rounds.review("v1", &[("a", "", Blocking)], &[]);
        rounds.review("v2", &[], &["a"]);
        assert_eq!(
            rounds.review("v1", &[], &["a"]).carried[0].state,
            State::StillOpen
        );
        assert_eq!(rounds.open(), [Blocking]);
    }

    #[test]
    fn one_dismissal_covers_one_finding() {
        let mut rounds = Rounds::default();
        rounds.review("v1", &[("a", "", High)], &[]).findings[0].disposition =
            Some(Disposition::Rejected);
        assert_eq!(
            rounds
                .review("v1", &[("b", "a", Low), ("c", "a", High)], &[])
                .findings[1]
                .state,
            Some(State::New)
        );
        assert_eq!(rounds.open(), [High]);
    }

    #[test]
    fn an_accepted_finding_stays_open() {
        let mut rounds = Rounds::default();
        rounds.review("v1", &[("a", "", High)], &[]).findings[0].disposition =
            Some(Disposition::Accepted);
        assert_eq!(rounds.open(), [High]);
    }

    #[test]
    fn of_decisions_on_two_reports_the_later_stands_but_never_a_duplicate() {
        use Disposition::*;
        let open = |[first, second]: [(Disposition, usize); 2]| {
            let mut rounds = Rounds::default();
            for (severity, (value, order)) in [(Low, first), (Blocking, second)] {
                let finding = &mut rounds.review("v1", &[("a", "", severity)], &[]).findings[0];
                (finding.disposition, finding.disposition_order) = (Some(value), order);
            }
            !rounds.open().is_empty()
        };
        assert!(open([(Accepted, 2), (Rejected, 1)]) && !open([(Accepted, 1), (Rejected, 2)]));
        assert!(open([(Accepted, 1), (Duplicate, 2)]) && open([(Duplicate, 2), (Accepted, 1)]));
        assert!(!open([(Deferred, 2), (Rejected, 1)]) && open([(Rejected, 2), (Accepted, 1)]));
    }

    #[test]
    fn a_fix_does_not_close_what_another_member_has_just_reported() {
        let mut rounds = Rounds::default();
        rounds.review("v1", &[("a", "", High)], &[]);
        rounds.review("v2", &[], &["a"]);
        let calls_it_fixed = Run {
            run_id: "other member".into(),
            ..rounds.0.pop().unwrap()
        };
        rounds.review("v2", &[("a", "", High)], &[]);
        rounds.0.push(calls_it_fixed);
        assert_eq!(rounds.open(), [High]);
        let ledger = Ledger::of(&rounds.0);
        assert_eq!(
            [
                ledger.is_current(&rounds.0[0]),
                ledger.is_current(&rounds.0[1])
            ],
            [false, true]
        );
    }

    #[test]
    fn a_blocker_cannot_be_talked_down_on_the_same_content() {
        let mut rounds = Rounds::default();
        rounds.review("v1", &[("a", "", Blocking)], &[]);
        rounds.review("v1", &[("b", "a", Low)], &[]);
        assert_eq!(rounds.open(), [Blocking]);
        rounds.review("v2", &[("b", "", Low)], &[]);
        assert_eq!(rounds.open(), [Low]);
    }
}
