//! Readable text, in colour where the output stream keeps it. A reviewer's words are always indented.

use super::{Item, Report, receipt};
use anstyle::{AnsiColor, Style};
use extrev_policy::finding::{Finding, Severity, State};
use extrev_policy::record::{Kind, Status};
use extrev_policy::text;
use std::fmt::Write;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default();

pub(super) fn render(report: &Report) -> String {
    let mut out = String::new();
    for item in &report.items {
        out.push_str(&entry(report, item));
    }
    for (label, prose) in report.prose() {
        let _ = write!(out, "\n{BOLD}{}{BOLD:#}\n{}", text::line(&label), indented(&prose));
    }
    out.push('\n');
    out.extend(report.notes.iter().map(|note| format!("{WARN}note:{WARN:#} {note}\n")));
    let reviewed =
        report.runs().any(|run| run.status == Status::Completed && matches!(run.kind, Kind::Review | Kind::Audit));
    if reviewed {
        let style = if report.open().next().is_none() && report.failure().is_none() { GOOD } else { BOLD };
        let _ = writeln!(out, "{style}Result: {}{style:#}", report.tally());
    }
    if let Some(why) = report.failure() {
        let _ = writeln!(out, "{BAD}{}:{BAD:#} {why}", if reviewed { "Incomplete" } else { "No review took place" });
    }
    for run in report.runs() {
        let _ = writeln!(
            out,
            "{DIM}{}{DIM:#}",
            text::line(&format!("Run {} ({}, {})", run.run_id, run.member(), run.model))
        );
        out.extend(receipt::line(run).map(|line| format!("{DIM}Receipt: {line}{DIM:#}\n")));
    }
    out
}

fn entry(report: &Report, item: &Item) -> String {
    let mut out = format!("\n{}", finding(item.finding, &report.tags(item), item.state != State::Fixed));
    for other in &item.also {
        out.push_str(&indented(&format!("{} says: {}", other.by, other.finding.title)));
    }
    out
}

/// One finding: its heading and place and, `in_full`, its quote and description.
pub fn finding(finding: &Finding, tags: &[String], in_full: bool) -> String {
    let style = severity(finding.severity);
    let [id, title, place] = [&finding.id, &finding.title, &finding.place()].map(|field| text::line(field));
    let mut out = format!("{style}{}{style:#} {DIM}{id}{DIM:#} {BOLD}{title}{BOLD:#}\n", finding.severity);
    let tags = tags.iter().map(|tag| tag.strip_suffix(&format!(" at {place}")).unwrap_or(tag));
    let about = [place.as_str(), &text::line(&finding.category)]
        .into_iter()
        .chain(tags)
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" · ");
    let _ = writeln!(out, "  {DIM}{about}{DIM:#}");
    if in_full {
        out.extend(text::block(&finding.quote).lines().take(12).map(|line| format!("  {DIM}│{DIM:#} {line}\n")));
        out.push_str(&indented(&finding.description));
    }
    out
}

pub fn severity(severity: Severity) -> Style {
    match severity {
        Severity::Blocking => BAD.invert(),
        Severity::High => BAD,
        Severity::Medium => WARN.bold(),
        Severity::Low | Severity::Unrated => AnsiColor::Cyan.on_default(),
    }
}

fn indented(prose: &str) -> String {
    let width = console::Term::stdout().size_checked().map_or(100, |(_, columns)| usize::from(columns).clamp(40, 100));
    let options = textwrap::Options::new(width).initial_indent("  ").subsequent_indent("  ").break_words(false);
    text::block(prose).lines().map(|line| textwrap::fill(line, &options) + "\n").collect()
}
