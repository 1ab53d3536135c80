//! Adds the results that were kept aside. One may hold a blocker, so it counts until `repair` takes
//! it in, and if it is gone before that, it is lost.

use super::{Entry, Loss, Timeline, Trust};
use crate::chain::journal::{Journal, KeptRound};
use crate::run::Run;

/// A result that could not go into the history. Anyone could have put its file there.
pub struct Kept {
    /// It has no dispositions.
    pub run: Run,
    /// The digest that it would have in the history.
    pub digest: String,
}

impl Kept {
    /// Whether this is that round, unchanged.
    pub fn is(&self, round: &KeptRound) -> bool {
        self.digest == round.digest
    }
}

/// The rounds that should be among the `found` and are not, unless the user has accepted that.
pub(super) fn losses(journal: &Journal, expected: &[&KeptRound], found: &[Kept]) -> Vec<Loss> {
    let mut losses = Vec::new();
    for round in expected {
        let is_there = found.iter().any(|kept| kept.is(round));
        if !is_there && !journal.accepted.contains_key(round.fault().id.as_str()) {
            losses.push(Loss {
                run_id: round.run_id.to_owned(),
                subject: round.subject.to_owned(),
                content: round.content.to_owned(),
            });
        }
    }
    losses
}

/// The user's own rounds go last, so that no planted run can fix or talk down what they report.
pub(super) fn add(timeline: &mut Timeline, expected: &[&KeptRound], mut found: Vec<Kept>) {
    found.sort_by(|a, b| (&a.run.timestamp, &a.digest).cmp(&(&b.run.timestamp, &b.digest)));
    found.dedup_by(|a, b| a.digest == b.digest);
    let is_own = |kept: &Kept| expected.iter().any(|round| kept.is(round));
    let (own, others): (Vec<_>, Vec<_>) = found.into_iter().partition(is_own);

    for Kept { run, .. } in others {
        if timeline.entry(&run.run_id).is_none() {
            timeline.push(Entry::new(run, Trust::Unvouched, None));
        }
    }
    for Kept { run, .. } in own {
        let entry = timeline.push(Entry::new(run, Trust::Unvouched, None));
        for trail in entry.trails.clone() {
            // As after any report of the user's, only their own decisions count.
            timeline.trails[trail]
                .decision
                .take_if(|decision| !decision.is_own);
        }
    }
}
