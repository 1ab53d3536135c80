//! extrev's own remarks on an outcome, each one safe line.

use crate::history::{Place, Recorded};
use crate::run::Outcome;
use extrev_policy::record::Kind;
use extrev_policy::text;

pub(super) fn all(outcome: &Outcome) -> Vec<String> {
    let mut notes = outcome.notes.clone();
    if let Some(subject) = outcome.runs.iter().find_map(|recorded| recorded.run().subject.as_ref()) {
        notes.extend(subject.left_out.iter().map(|(path, why)| format!("not reviewed: {path} ({why})")));
    }
    for recorded in &outcome.runs {
        let (run, member) = (recorded.run(), recorded.run().member());
        notes.extend(run.losses.describe().map(|losses| format!("in the answer of {member}: {losses}")));
        notes.extend(run.scorecard.as_ref().map(|scorecard| format!("scorecard of {member}: {scorecard}")));
        notes.extend(recorded.warnings().iter().cloned());
        if let Place::Aside { why, .. } = recorded.place() {
            notes.push(format!("run {} is NOT recorded: {why}; {}", run.run_id, recorded.whereabouts()));
        }
    }
    let gaps = gaps(outcome).into_iter().map(|gap| format!("--fail-on cannot pass: {gap}"));
    notes.iter().map(|note| text::line(note)).chain(gaps).collect()
}

/// Why a review that took place may still have missed a blocker. With any of these, a gate must not pass.
pub fn gaps(outcome: &Outcome) -> Vec<String> {
    let runs = || outcome.runs.iter().map(Recorded::run);
    let hidden = runs().find_map(|run| run.subject.as_ref()).map_or(&[][..], |subject| &subject.self_hidden);
    let hidden = hidden.first().map(|first| {
        format!(
            "the change keeps {} from its own review, such as {first}; \
             to allow that, first commit a rule under workflow.external_review_hide",
            text::count(hidden.len(), "file")
        )
    });
    let dropped = runs().filter(|run| run.losses.invalid > 0 && matches!(run.kind, Kind::Review | Kind::Audit));
    let dropped =
        dropped.map(|run| format!("what {} reported and the gate dropped may be severe; review again", run.member()));
    hidden.into_iter().chain(dropped).map(|gap| text::line(&gap)).collect()
}
