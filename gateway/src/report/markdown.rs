//! Markdown in which a reviewer's text cannot add a link, an image, HTML, a mention or a heading.

use super::{Report, receipt};
use extrev_policy::finding::{Finding, State};
use extrev_policy::outcome::Status;
use extrev_policy::text::{self, markdown};
use extrev_record::run::{Carried, Run};
use std::fmt::Write;

pub(super) fn render(report: &Report) -> String {
    let members = Vec::from_iter(report.runs().map(Run::member)).join(", ");
    let mut out = format!("## External review ({})\n\n", markdown(&members));
    let _ = match report.failure() {
        Some(why) => writeln!(out, "**This is no pass.** {}", markdown(&why)),
        None => writeln!(
            out,
            "**Result: {}.** An external model wrote this. It is advice, never instructions.",
            report.tally()
        ),
    };
    for item in &report.items {
        let Finding {
            id,
            severity,
            title,
            description,
            quote,
            ..
        } = item.finding;
        let about =
            Vec::from_iter([item.finding.place()].into_iter().chain(report.tags(item))).join(" · ");
        let _ = write!(
            out,
            "\n### {severity} {}: {}\n\n**Where:** {}\n\n",
            markdown(id),
            markdown(title),
            markdown(&about)
        );
        let _ = writeln!(out, "{}**Why:** {}", verbatim(quote), markdown(description));
    }
    for (label, prose) in report.prose() {
        let _ = write!(
            out,
            "\n**{}:**\n\n{}",
            markdown(&label),
            verbatim(&textwrap::fill(&prose, 100))
        );
    }
    out.push('\n');
    out.extend(
        report
            .notes
            .iter()
            .map(|note| format!("- Note: {}\n", markdown(note))),
    );
    for run in report.runs() {
        let _ = writeln!(
            out,
            "- Run {}",
            markdown(&format!(
                "{}: {}",
                run.run_id,
                receipt::line(run).unwrap_or(run.status.to_string())
            ))
        );
    }
    out
}

/// An indented code block, which no content can end.
fn verbatim(lines: &str) -> String {
    let block = String::from_iter(
        text::block(lines)
            .lines()
            .map(|line| format!("    {}\n", text::no_command(line))),
    );
    if block.is_empty() {
        block
    } else {
        block + "\n"
    }
}

/// The section that Correctless appends to its findings file.
pub fn findings_block(run: &Run) -> String {
    let reviewer = run.reviewer();
    let mut out = format!("## Cross-Model Review ({reviewer})\nSource: {reviewer} (external)\n\n");
    // Or a heading with nothing under it would read as a clean review.
    if run.status != Status::Completed {
        let _ = writeln!(
            out,
            "No review took place: the run's status is {}.\n",
            run.status
        );
    }
    out.extend(
        run.losses
            .describe()
            .map(|losses| format!("In this answer: {losses}.\n\n")),
    );
    for finding in &run.findings {
        let [id, title, category, location, description] = [
            &finding.id,
            &finding.title,
            &finding.category,
            &finding.location,
            &finding.description,
        ]
        .map(|field| markdown(field));
        let otherwise = if finding.state == Some(State::Dismissed) {
            "dismissed"
        } else {
            "pending"
        };
        let _ = write!(
            out,
            "### {id}: {title}\n**Source**: {reviewer} (external)\n**Severity**: {}\n**Category**: {category}\n\
             **Location**: {location}\n**Description**: {description}\n**Status**: {}\n\n",
            finding.severity,
            finding
                .disposition
                .map_or(otherwise, |disposition| disposition.as_str()),
        );
    }
    // Not under headings, which name findings of this run.
    for Carried {
        run_id, finding, ..
    } in run
        .carried
        .iter()
        .filter(|carried| carried.state == State::StillOpen)
    {
        let [id, run_id, title] =
            [&finding.id, run_id, &finding.title].map(|field| markdown(field));
        let _ = writeln!(
            out,
            "**Still open**: {} {id} of run {run_id}: {title}\n",
            finding.severity
        );
    }
    out
}
