//! Names a run and what came of it, in safe lines for a list or a page.

use extrev_policy::outcome::{Kind, Status};
use extrev_policy::text::{self, count};
use extrev_record::gap::Gap;
use extrev_record::run::Run;
use extrev_record::timeline::{Entry, Timeline, Trust};
use extrev_record::verdict::{Judged, Rules, Verdict};
use jiff::Timestamp;

/// Whether this is the calling agent's own turn in a council.
pub fn is_callers_turn(run: &Run) -> bool {
    run.reported_by_caller && run.kind == Kind::Council
}

/// The reviewer without its role.
pub fn reviewer(run: &Run) -> &'static str {
    if is_callers_turn(run) {
        "caller"
    } else {
        run.reviewer().as_str()
    }
}

/// `codex`, or `codex/security` with a role.
pub fn member(run: &Run) -> String {
    if is_callers_turn(run) {
        "caller".into()
    } else {
        text::line(&run.member())
    }
}

/// The subject's label as it is stored, or else its slug. Untrusted.
pub fn label(run: &Run) -> &str {
    match &run.subject {
        Some(subject) if !subject.label.is_empty() => &subject.label,
        _ => &run.spec_slug,
    }
}

/// What a run was about. A change is named by its branch, since many have one label.
pub fn subject(run: &Run) -> String {
    let label = label(run);
    text::line(
        &match run.subject.as_ref().and_then(|subject| subject.branch()) {
            Some(branch) if !label.starts_with("commit ") => format!("{branch}: {label}"),
            _ if label.is_empty() => run.run_id.clone(),
            _ => label.to_owned(),
        },
    )
}

/// When it started, if the record says so in a way that can be read.
pub fn time(run: &Run) -> Option<Timestamp> {
    run.timestamp.parse().ok()
}

/// To the minute, in UTC.
pub fn when(run: &Run) -> String {
    match time(run) {
        Some(time) => time.strftime("%F %R").to_string(),
        None => text::brief(&run.timestamp, 20),
    }
}

/// How a result is coloured.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    /// Only for a pass.
    Clean,
    Open,
    Failed,
    Neutral,
}

/// The verdict on a run, as briefly as a table's cell needs it.
pub fn result(timeline: &Timeline, entry: &Entry) -> (Tone, String) {
    let run = &entry.run;
    if entry.trust == Trust::Altered {
        return (Tone::Failed, "changed outside extrev".into());
    }
    let judged = timeline.judge_run(entry, Rules::default());
    if let Verdict::NotReviewed(_) = judged.verdict {
        let tone = if run.status == Status::Skipped {
            Tone::Neutral
        } else {
            Tone::Failed
        };
        return match run.cause {
            Some(cause) => (tone, format!("{}: {cause}", run.status)),
            None => (tone, run.status.to_string()),
        };
    }

    let words = match run.kind {
        Kind::Review | Kind::Audit => problems(run, &judged),
        Kind::Ask => "answered".into(),
        Kind::Plan => "planned".into(),
        Kind::Council => {
            return (
                Tone::Neutral,
                text::brief(&format!("council {}", run.step), 40),
            );
        }
    };
    let is_open_now = judged
        .problems
        .iter()
        .any(|problem| problem.is_open() && problem.now().is_open());
    let tone = if is_open_now {
        Tone::Open
    } else {
        Tone::Neutral
    };
    match judged.verdict.gaps() {
        [] if judged.verdict == Verdict::Pass && run.kind.seeks_findings() => (Tone::Clean, words),
        [] => (tone, words),
        [Gap::NotVouchedFor] => (tone, format!("{words}, unverified")),
        _ => (Tone::Failed, format!("incomplete, {words}")),
    }
}

fn problems(run: &Run, judged: &Judged) -> String {
    let (mut open, mut fixed_since) = (0, 0);
    for problem in judged.problems.iter().filter(|problem| problem.is_open()) {
        if problem.now().is_open() {
            open += 1;
        } else {
            fixed_since += 1;
        }
    }
    match (open, fixed_since) {
        (0, 0) if !run.is_completed() => "nothing to send".into(),
        (0, 0) if run.findings.is_empty() && run.fixed.is_empty() => "no findings".into(),
        (0, 0) if run.findings.is_empty() => format!("{} fixed", run.fixed.len()),
        (0, 0) => format!("{}, none open", count(run.findings.len(), "finding")),
        (0, _) => format!("{fixed_since} fixed since"),
        (_, _) => format!("{open} open"),
    }
}
