//! extrev's own remarks on an outcome, each one safe line.

use crate::history::{Place, Recorded};
use crate::run::Outcome;
use extrev_policy::outcome::{Cause, Kind};
use extrev_policy::text;
use extrev_record::subject::SubjectNote;
use std::collections::HashSet;

fn subject(outcome: &Outcome) -> Option<&SubjectNote> {
    outcome
        .runs
        .iter()
        .find_map(|recorded| recorded.run().subject.as_ref())
}

/// The changed files that the reviewer did not see whole. Their names are the repository's words.
pub(super) fn on_files(outcome: &Outcome) -> Vec<String> {
    let Some(subject) = subject(outcome) else {
        return Vec::new();
    };
    let gaps = HashSet::<_>::from_iter(&subject.self_hidden);
    let mark = |path| if gaps.contains(path) { " [gap]" } else { "" };
    let left_out = subject
        .left_out
        .iter()
        .map(|(path, why)| format!("not reviewed: {path} ({why}){}", mark(path)));
    let masked = subject
        .self_hidden
        .iter()
        .filter(|path| !subject.left_out.contains_key(*path));
    let masked = masked.map(|path| {
        format!("partly reviewed: {path} (redaction removed what could be code) [gap]")
    });
    left_out
        .chain(masked)
        .map(|note| text::line(&note))
        .collect()
}

/// The remarks that name no file of the repository.
pub(super) fn on_runs(outcome: &Outcome) -> Vec<String> {
    let mut notes = outcome.notes.clone();
    for recorded in &outcome.runs {
        let (run, member) = (recorded.run(), recorded.run().member());
        notes.extend(
            run.losses
                .describe()
                .map(|losses| format!("in the answer of {member}: {losses}")),
        );
        notes.extend(
            run.scorecard
                .as_ref()
                .map(|scorecard| format!("scorecard of {member}: {scorecard}")),
        );
        if run.cause == Some(Cause::Answer)
            && !run.reported_by_caller
            && recorded.warnings().is_empty()
        {
            let file = format!("external-review-{}.json", run.run_id);
            notes.push(format!(
                "what {member} answered is kept as {file} in the artifacts folder"
            ));
        }
        notes.extend(recorded.warnings().iter().cloned());
        if let Place::Aside { why, .. } = recorded.place() {
            notes.push(format!(
                "run {} is NOT recorded: {why}; {}",
                run.run_id,
                recorded.whereabouts()
            ));
        }
    }
    let gaps = gaps(outcome)
        .into_iter()
        .map(|gap| format!("--fail-on cannot pass: {gap}"));
    notes
        .iter()
        .map(|note| text::line(note))
        .chain(gaps)
        .collect()
}

/// Why a review that took place may still have missed a blocker. With any of these, a gate must not pass.
pub fn gaps(outcome: &Outcome) -> Vec<String> {
    let runs = || outcome.runs.iter().map(Recorded::run);
    let (hidden, masked): (Vec<_>, Vec<_>) = subject(outcome)
        .map(|subject| {
            subject
                .self_hidden
                .iter()
                .partition(|path| subject.left_out.contains_key(*path))
        })
        .unwrap_or_default();
    let files = |paths: Vec<_>| (!paths.is_empty()).then(|| text::count(paths.len(), "file"));
    let hidden = files(hidden).map(|files| {
        format!(
            "the change keeps {files} from its own review; \
             to allow that, first commit a rule under workflow.external_review_hide"
        )
    });
    let masked = files(masked).map(|files| {
        format!("redaction removed what could be code from new lines in {files}; take the secret out of those lines")
    });
    let dropped = runs()
        .filter(|run| run.losses.invalid > 0 && matches!(run.kind, Kind::Review | Kind::Audit));
    let dropped = dropped.map(|run| {
        format!(
            "what {} reported and the gate dropped may be severe; review again",
            run.member()
        )
    });
    hidden
        .into_iter()
        .chain(masked)
        .chain(dropped)
        .map(|gap| text::line(&gap))
        .collect()
}
