//! Workflow commands for GitHub Actions. Every line is one of extrev's, with all other text escaped inside it.

use super::Report;
use extrev_policy::finding::Severity;
use extrev_policy::text;
use std::fmt::Write;

pub(super) fn render(report: &Report) -> String {
    let mut out = String::new();
    for item in report.open() {
        let finding = &item.finding;
        let level = match finding.severity {
            Severity::Blocking | Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Low | Severity::Unrated => "notice",
        };
        let file = Some(&finding.file).filter(|file| !file.is_empty());
        let place = file
            .map(|file| {
                format!(
                    "file={},line={},",
                    property(file),
                    finding.line.unwrap_or(1).max(1)
                )
            })
            .unwrap_or_default();
        let title = property(&format!(
            "{} {}: {}",
            finding.severity,
            item.problem,
            text::brief(&finding.title, 200)
        ));
        let tags = String::from_iter(
            item.tags(report.is_panel())
                .iter()
                .map(|tag| format!(" [{tag}]")),
        );
        let _ = writeln!(
            out,
            "::{level} {place}title={title}::{}",
            data(&format!("{}{tags}", finding.description))
        );
    }
    for (label, prose) in report.prose() {
        let _ = writeln!(
            out,
            "::notice title={}::{}",
            property(&format!("extrev: {label}")),
            data(&prose)
        );
    }
    out.extend(
        report
            .notes()
            .iter()
            .map(|note| format!("::warning title=extrev::{}\n", data(note))),
    );
    let _ = match report.why_no_pass() {
        Some(why) => writeln!(out, "::error title=extrev::This is no pass: {}", data(&why)),
        None => writeln!(
            out,
            "::notice title=extrev::Result: {}; verdict: {}",
            data(&report.tally()),
            report.verdict()
        ),
    };
    out
}

fn data(text: &str) -> String {
    text::block(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
