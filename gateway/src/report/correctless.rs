//! What Correctless's `findings-block` and `pending` print: problems, seen through their runs.

use super::markdown;
use extrev_policy::finding::Finding;
use extrev_policy::text::{self, markdown as escaped};
use extrev_record::problem::{Problem, State};
use extrev_record::timeline::{Entry, Timeline};
use extrev_record::verdict::Rules;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

/// The section that Correctless appends to its findings file.
pub fn findings_block(timeline: &Timeline, entry: &Entry) -> String {
    let run = &entry.run;
    let reviewer = run.reviewer();
    let mut out = format!("## Cross-Model Review ({reviewer})\nSource: {reviewer} (external)\n\n");
    // Or a heading with nothing under it would read as a clean review.
    if !run.is_completed() {
        let _ = writeln!(
            out,
            "No review took place: the run's status is {}.\n",
            run.status
        );
    }
    if let Some(losses) = run.losses.describe() {
        let _ = writeln!(out, "In this answer: {losses}.\n");
    }

    let mut reported = HashSet::new();
    for (finding, problem) in run.findings.iter().zip(timeline.problems_of(entry)) {
        reported.insert(problem.id);
        let _ = write!(
            out,
            "### {}: {}\n**Source**: {reviewer} (external)\n**Severity**: {}\n**Category**: {}\n\
             **Location**: {}\n**Description**: {}**Status**: {}\n\n",
            escaped(&finding.id),
            escaped(&finding.title),
            finding.severity,
            escaped(&finding.category),
            escaped(&finding.location),
            markdown::description(&finding.description),
            status(finding, &problem),
        );
    }

    // Not under headings, which name findings of this run.
    for problem in timeline.judge_run(entry, Rules::default()).problems {
        let lead = problem.lead;
        let is_earlier = !reported.contains(&problem.id) && !lead.entry.run.is_in_panel_with(run);
        if is_earlier && problem.is_open() && run.is_completed() {
            let _ = writeln!(
                out,
                "**Still open**: {} {} of run {}: {}\n",
                problem.severity,
                escaped(&lead.finding.id),
                escaped(&lead.entry.run.run_id),
                escaped(&lead.finding.title),
            );
        }
    }
    out
}

/// The problem's decision, which may have been made on another report of it.
fn status(finding: &Finding, problem: &Problem) -> &'static str {
    match (problem.decision(), finding.disposition) {
        (Some(_), None) if problem.state == State::Dismissed => "dismissed",
        (Some(decision), _) => decision.disposition.as_str(),
        (None, Some(own)) if !problem.awaits_decision() => own.as_str(),
        (None, _) => "pending",
    }
}

/// For each run's position, how many problems await a decision and are best described there.
pub fn undecided_by_run(timeline: &Timeline) -> BTreeMap<usize, usize> {
    let mut undecided = BTreeMap::new();
    for problem in timeline.problems() {
        if problem.awaits_decision() {
            *undecided.entry(problem.lead.entry.position).or_default() += 1;
        }
    }
    undecided
}

/// A line for each run that has such problems.
pub fn pending(timeline: &Timeline) -> String {
    let mut out = String::new();
    for (position, undecided) in undecided_by_run(timeline) {
        let run_id = text::line(&timeline.entries()[position].run.run_id);
        let _ = writeln!(out, "{run_id}\t{undecided} un-adjudicated finding(s)");
    }
    out
}
