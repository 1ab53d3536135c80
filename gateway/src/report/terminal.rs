//! Readable text, in colour where the output stream keeps it. A reviewer's words are always indented.

use super::{Item, Report, receipt};
use anstyle::{AnsiColor, Style};
use extrev_policy::finding::{Finding, Severity, State};
use extrev_policy::text;
use extrev_record::problem::ProblemId;
use extrev_record::verdict::Verdict;
use std::fmt::Write;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default();

const QUOTED_LINES: usize = 12;

pub(super) fn render(report: &Report) -> String {
    let mut out = String::new();
    let (items, unlisted) = report.shortlist();
    for item in items {
        out.push_str(&entry(report, item));
    }
    for (label, prose) in report.prose() {
        let _ = write!(
            out,
            "\n{BOLD}{}{BOLD:#}\n{}",
            text::line(&label),
            indented(&prose)
        );
    }
    out.push('\n');
    for note in report.notes().iter().chain(&unlisted) {
        out += &fitted(&format!("{WARN}note:{WARN:#} {note}"));
    }
    let was_reviewed = !matches!(report.outcome.verdict, Verdict::NotReviewed(_));
    if was_reviewed && report.seeks_findings() {
        let style = verdict(&report.outcome.verdict);
        out += &fitted(&format!("{BOLD}Result: {}{BOLD:#}", report.tally()));
        out += &fitted(&format!("{style}Verdict: {}{style:#}", report.verdict()));
    }
    if let Some(why) = report.failure() {
        let label = if was_reviewed {
            "Incomplete"
        } else {
            "No review took place"
        };
        out += &fitted(&format!("{BAD}{label}:{BAD:#} {why}"));
    }
    for run in report.runs() {
        let _ = writeln!(
            out,
            "{DIM}{}{DIM:#}",
            text::line(&format!(
                "Run {} ({}, {})",
                run.run_id,
                run.member(),
                run.model
            ))
        );
        out.extend(receipt::line(run).map(|line| fitted(&format!("{DIM}Receipt: {line}{DIM:#}"))));
    }
    out
}

fn entry(report: &Report, item: &Item) -> String {
    let tags = item.tags(report.is_panel());
    let mut out = format!(
        "\n{}",
        finding(
            item.problem,
            &item.finding,
            &tags,
            item.state != State::Fixed
        )
    );
    for other in item.other_wordings() {
        out += &other_wording(&other.by, other.finding);
    }
    out
}

/// How another member of a panel put a problem.
pub fn other_wording(member: &str, finding: &Finding) -> String {
    indented(&format!(
        "{member} says: {}: {}",
        finding.title, finding.description
    ))
}

/// One problem in the words of a finding: its heading and place and, `in_full`, its quote and description.
pub fn finding(id: ProblemId, finding: &Finding, tags: &[String], in_full: bool) -> String {
    let style = severity(finding.severity);
    let [title, place] = [&finding.title, &finding.place()].map(|field| text::line(field));
    let mut out = fitted(&format!(
        "{style}{}{style:#} {DIM}{id}{DIM:#} {BOLD}{title}{BOLD:#}",
        finding.severity
    ));
    let tags = tags
        .iter()
        .map(|tag| tag.strip_suffix(&format!(" at {place}")).unwrap_or(tag));
    let about = [place.as_str(), &text::line(&finding.category)]
        .into_iter()
        .chain(tags)
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" · ");
    out.push_str(&fitted(&format!(
        "  {DIM}{}{DIM:#}",
        text::no_command(&about)
    )));
    if in_full {
        let quote = text::block(&finding.quote);
        let more = quote.lines().nth(QUOTED_LINES).map(|_| "…");
        out.extend(
            quote
                .lines()
                .take(QUOTED_LINES)
                .chain(more)
                .map(|line| format!("  {DIM}│{DIM:#} {line}\n")),
        );
        out.push_str(&indented(&finding.description));
    }
    out
}

/// Only a pass is green.
pub fn verdict(verdict: &Verdict) -> Style {
    match verdict {
        Verdict::Pass => GOOD,
        Verdict::Open(_) => WARN.bold(),
        Verdict::Incomplete(_) | Verdict::NotReviewed(_) => BAD,
    }
}

pub fn severity(severity: Severity) -> Style {
    match severity {
        Severity::Blocking => BAD.invert(),
        Severity::High => BAD,
        Severity::Medium => WARN.bold(),
        Severity::Low | Severity::Unrated => AnsiColor::Cyan.on_default(),
    }
}

/// Wraps one styled line to the terminal. In a file or a pipe it stays whole, to be searched.
pub(super) fn fitted(line: &str) -> String {
    terminal_width().map_or_else(|| format!("{line}\n"), |width| wrapped(line, "", width))
}

/// A line that starts indented is code, and is left whole.
fn indented(prose: &str) -> String {
    let width = terminal_width().unwrap_or(100);
    let mut out = String::new();
    for line in text::block(prose).lines() {
        if line.starts_with([' ', '\t']) {
            let _ = writeln!(out, "  {}", text::no_command(line));
        } else {
            out += &wrapped(line, "  ", width);
        }
    }
    out
}

fn wrapped(line: &str, indent: &str, width: usize) -> String {
    let options = textwrap::Options::new(width)
        .initial_indent(indent)
        .subsequent_indent("  ")
        .break_words(false);
    // Ids and paths hold hyphens, and are copied.
    let lines = textwrap::wrap(
        line,
        options.word_splitter(textwrap::WordSplitter::NoHyphenation),
    );
    lines
        .iter()
        .map(|line| format!("{}\n", text::no_command(line)))
        .collect()
}

fn terminal_width() -> Option<usize> {
    console::Term::stdout()
        .size_checked()
        .map(|(_, columns)| usize::from(columns).clamp(40, 100))
}
