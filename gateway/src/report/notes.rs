//! extrev's own remarks on an outcome, each one safe line.

use crate::history::Place;
use crate::run::Outcome;
use extrev_policy::outcome::Cause;
use extrev_policy::text;
use extrev_record::subject::SubjectNote;
use extrev_record::timeline::Standing;
use std::cmp::Reverse;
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
    let mut notes: Vec<_> = largest_files(subject)
        .into_iter()
        .chain(left_out)
        .chain(masked)
        .map(|note| text::line(&note))
        .collect();
    // A long list may be cut.
    notes.sort_by_key(|note| !note.ends_with("[gap]"));
    notes
}

/// What to split off or hide when a diff does not fit the prompt, largest first.
fn largest_files(subject: &SubjectNote) -> Vec<String> {
    let mut files = Vec::from_iter(&subject.largest_files);
    files.sort_by_key(|&(_, bytes)| Reverse(bytes));
    let mut notes = Vec::new();
    for (path, bytes) in files {
        let size = bytes.div_ceil(1024);
        notes.push(format!(
            "among the largest in a diff that does not fit: {path} ({size} KiB)"
        ));
    }
    notes
}

/// The remarks that name no file of the repository.
pub(super) fn on_runs(outcome: &Outcome, standing: &Standing) -> Vec<String> {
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
    let elsewhere = standing
        .elsewhere
        .iter()
        .filter(|problem| problem.is_open())
        .count();
    if elsewhere > 0 {
        notes.push(format!(
            "{} open in other files, and not counted here; see `extrev status`",
            text::count(elsewhere, "problem")
        ));
    }
    for gap in outcome.verdict.gaps() {
        let is_gate = outcome
            .runs
            .iter()
            .any(|recorded| recorded.run().kind.seeks_findings());
        notes.push(if is_gate {
            format!("--fail-on cannot pass: {gap}")
        } else {
            gap.to_string()
        });
    }
    notes.iter().map(|note| text::line(note)).collect()
}
