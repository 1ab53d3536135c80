//! A pipeline's question: was exactly this content reviewed, completely, and is nothing serious open?

use super::journal::{self, Journal};
use super::{Anchor, Report, Trusted};
use crate::history::{Document, mentioning};
use crate::ledger::Ledger;
use crate::run::Run;
use crate::subject::SubjectNote;
use extrev_policy::finding::Severity;
use extrev_policy::outcome::{Kind, Status};
use extrev_policy::text;
use serde::Serialize;
use std::collections::BTreeSet;

/// All its text is safe to print.
#[derive(Debug, Default, Serialize)]
pub struct SignOff {
    /// The completed runs on this content that the head vouches for.
    pub runs: Vec<String>,
    /// Why the answer is no. If there is none, it is yes.
    pub objections: Vec<String>,
}

impl SignOff {
    pub fn of(
        document: &Document,
        anchor: &Anchor,
        report: &Report,
        subject: &SubjectNote,
        level: Severity,
    ) -> Self {
        let noun = |key: &str| key.split(':').next().map(str::to_owned);
        let is_on_content = |run: &Run| {
            let same = |note: &SubjectNote| {
                note.hash == subject.hash && noun(&note.key) == noun(&subject.key)
            };
            run.kind == Kind::Review && run.subject.as_ref().is_some_and(same)
        };
        // One change has several names: it is reviewed on a branch, and checked on a detached head.
        let candidates =
            mentioning(&document.runs, &subject.hash).map(|(_, raw)| Run::from_stored(raw.get()));
        let named = candidates
            .filter(is_on_content)
            .filter_map(|run| Some(run.subject?.key));
        let (mut runs, mut open) = (Vec::new(), BTreeSet::new());
        for key in BTreeSet::from_iter(named.chain([subject.key.clone()])) {
            let trusted = Trusted::on_subject(document, anchor, &key, Some(&subject.hash)).runs;
            let until = trusted
                .iter()
                .rposition(|run| is_on_content(run) && run.status == Status::Completed);
            if until.is_none() && key != subject.key && !trusted.iter().any(is_on_content) {
                continue;
            }
            // What a later version fixed is not fixed in this one.
            for ledger in [&trusted[..until.map_or(0, |at| at + 1)], &trusted].map(Ledger::of) {
                open.extend(
                    ledger
                        .open()
                        .filter(|entry| entry.finding.severity >= level)
                        .map(|entry| {
                            let (finding, run_id) = (&entry.finding, &entry.run_id);
                            format!(
                                "{} {} of run {run_id} is open: {}",
                                finding.severity, finding.id, finding.title
                            )
                        }),
                );
            }
            let is_named = |run: &Run| run.subject.as_ref().is_some_and(|note| note.key == key);
            runs.extend(
                trusted
                    .into_iter()
                    .filter(|run| is_on_content(run) && is_named(run)),
            );
        }
        let completed = || runs.iter().filter(|run| !failed(run));
        let mut objections = Vec::from_iter(
            (!report.faults.is_empty()).then(|| "the history has faults".to_owned()),
        );
        if completed().next().is_none() {
            objections.push(match runs.last() {
                Some(run) if run.losses.invalid > 0 => {
                    format!(
                        "part of the answer in run {} was dropped as invalid; review again",
                        run.run_id
                    )
                }
                Some(run) => format!("run {} on this content did not complete", run.run_id),
                None if report.anchored => {
                    "no review of exactly this content is under the head".into()
                }
                None => "there is no head on this machine, so no record counts; pass --head".into(),
            });
        }
        objections.extend(missing_members(&runs));
        let reviewed = completed()
            .filter_map(|run| run.subject.as_ref())
            .min_by_key(|note| note.self_hidden.len());
        let hidden = BTreeSet::from_iter(
            [subject]
                .into_iter()
                .chain(reviewed)
                .flat_map(|note| &note.self_hidden),
        );
        objections.extend(
            hidden
                .iter()
                .map(|file| format!("the change hides {file} from its own review")),
        );
        objections.extend(moved_away(anchor, report, subject));
        objections.extend(open);
        Self {
            runs: completed().map(|run| text::line(&run.run_id)).collect(),
            objections: objections
                .iter()
                .map(|objection| text::brief(objection, 400))
                .collect(),
        }
    }
}

/// A finding that was dropped as invalid may have been a blocker.
fn failed(run: &Run) -> bool {
    run.status != Status::Completed || run.losses.invalid > 0
}

/// Failed members of a panel, unless they answered another time or a whole later round did.
fn missing_members(runs: &[Run]) -> impl Iterator<Item = String> {
    let spoils = move |other: &Run, run: &Run| {
        !run.group.is_empty() && other.group == run.group && failed(other)
    };
    let whole = runs
        .iter()
        .rposition(|run| !failed(run) && !runs.iter().any(|other| spoils(other, run)));
    let since = runs[whole.map_or(0, |at| at + 1)..]
        .iter()
        .filter(move |run| spoils(run, run));
    let missing = since.filter(move |run| {
        runs.iter()
            .all(|other| failed(other) || other.member() != run.member())
    });
    let expected = runs.last().into_iter().flat_map(|run| &run.panel);
    let unrecorded = expected.filter(move |member| runs.iter().all(|run| run.member() != **member));
    let missing = missing.map(|run| {
        format!(
            "the panel's member {} did not complete in run {}",
            run.member(),
            run.run_id
        )
    });
    missing.chain(
        unrecorded.map(|member| format!("the panel ended before its member {member} was recorded")),
    )
}

/// Or resetting a branch would be a way to lose a blocker and ask again.
fn moved_away(anchor: &Anchor, report: &Report, subject: &SubjectNote) -> BTreeSet<String> {
    let Anchor::Journal(text) = anchor else {
        return BTreeSet::new();
    };
    let moved = BTreeSet::from_iter(
        report
            .moved
            .iter()
            .filter_map(|fault| fault.link.as_deref()),
    );
    let (journal, content) = (Journal::parse(text), journal::tag(&subject.hash));
    let away = journal
        .entries
        .iter()
        .filter(|entry| entry.content == content && moved.contains(entry.hash));
    away.map(|entry| {
        format!(
            "a record of run {} on this content is only in another commit",
            entry.run_id
        )
    })
    .collect()
}
