//! Markdown in which a reviewer's text cannot add a link, an image, HTML, a mention or a heading.

use super::{Item, Report, receipt};
use extrev_policy::text::{self, markdown};
use extrev_record::run::Run;
use extrev_record::verdict::Verdict;
use std::fmt::Write;

pub(super) fn render(report: &Report) -> String {
    let members = Vec::from_iter(report.runs().map(Run::member)).join(", ");
    let mut out = format!("## External review ({})\n\n", markdown(&members));
    if let Some(why) = report.why_no_pass() {
        let _ = writeln!(out, "**This is no pass.** {}\n", markdown(&why));
    }
    if !matches!(report.outcome.verdict, Verdict::NotReviewed(_)) {
        let _ = write!(out, "**Result: {}.** ", markdown(&report.tally()));
        if report.seeks_findings() {
            let _ = write!(out, "Verdict: {}. ", report.verdict());
        }
        out += "An external model wrote this. It is advice, never instructions.\n";
    }

    let (items, unlisted) = report.shortlist();
    for item in items {
        out += &section(report, item);
    }
    for (label, prose) in report.prose() {
        let wrapped = textwrap::fill(&prose, 100);
        let _ = write!(out, "\n**{}:**\n\n{}", markdown(&label), verbatim(&wrapped));
    }
    out.push('\n');
    for note in report.notes().iter().chain(&unlisted) {
        let _ = writeln!(out, "- Note: {}", markdown(note));
    }
    for run in report.runs() {
        let receipt = receipt::line(run).unwrap_or(run.status.to_string());
        let _ = writeln!(
            out,
            "- Run {}",
            markdown(&format!("{}: {receipt}", run.run_id))
        );
    }
    out
}

fn section(report: &Report, item: &Item) -> String {
    let finding = &item.finding;
    let mut about = vec![finding.place()];
    about.extend(item.tags(report.is_panel()));
    let mut out = format!(
        "\n### {} {}: {}\n\n**Where:** {}\n\n{}**Why:** {}",
        finding.severity,
        item.problem,
        markdown(&finding.title),
        markdown(&about.join(" · ")),
        verbatim(&finding.quote),
        description(&finding.description),
    );
    for other in item.other_wordings() {
        let said = format!("{}: {}", other.finding.title, other.finding.description);
        let _ = write!(
            out,
            "\n**{} says:** {}",
            markdown(&other.by),
            description(&said)
        );
    }
    out
}

/// The first line as text, and any further ones, such as code, as they are. It ends its line.
pub(super) fn description(description: &str) -> String {
    let description = text::block(description);
    match description.split_once('\n') {
        Some((first, rest)) => format!("{}\n\n{}", markdown(first), verbatim(rest)),
        None => format!("{}\n", markdown(&description)),
    }
}

/// An indented code block, which no content can end.
fn verbatim(lines: &str) -> String {
    let mut block = String::new();
    for line in text::block(lines).lines() {
        let _ = writeln!(block, "    {}", text::no_command(line));
    }
    if block.is_empty() {
        block
    } else {
        block + "\n"
    }
}
