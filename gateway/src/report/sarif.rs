//! SARIF 2.1.0 as GitHub takes it: every result has a rule, a relative location and a line from 1.

use super::{Item, Report};
use crate::snapshot::listing::is_inside;
use extrev_policy::finding::Severity;
use extrev_policy::text;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub(super) fn render(report: &Report) -> String {
    // One rule for each severity, so that no rule's name or help is a reviewer's text.
    let rules = Severity::ALL[1..].iter().map(|&severity| {
        let about = json!({"text": format!("{severity} finding of an external review")});
        let help = json!({"text": "An external model wrote this finding. It is advice for a person to decide on."});
        json!({"id": rule(severity), "shortDescription": about, "fullDescription": about, "help": help,
            "defaultConfiguration": {"level": level(severity)}})
    });
    let failure = report
        .why_no_pass()
        .map(|why| json!({"level": "error", "message": message(&why)}));
    let notes = report.notes();
    let notes = notes
        .iter()
        .map(|note| json!({"level": "warning", "message": message(note)}));
    let run = json!({
        "tool": {"driver": {"name": "extrev", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules)}},
        "invocations": [{"executionSuccessful": failure.is_none(), "toolExecutionNotifications": Vec::from_iter(failure.into_iter().chain(notes))}],
        "properties": {"verdict": report.outcome.verdict.kind()},
        "results": Vec::from_iter(report.open().map(|item| result(report, item))),
    });
    let log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]});
    text::json(&format!("{log:#}\n"))
}

fn result(report: &Report, item: &Item) -> Value {
    let finding = &item.finding;
    let subject = report
        .runs()
        .find_map(|run| run.subject.as_ref())
        .map_or("", |subject| &subject.file);
    let file = [&finding.file, subject]
        .into_iter()
        .find(|file| is_inside(file.as_bytes()))
        .unwrap_or(".");
    let line = finding
        .line
        .filter(|_| !finding.file.is_empty())
        .unwrap_or(1)
        .clamp(1, i32::MAX as u64);
    json!({
        "ruleId": rule(finding.severity.max(Severity::Low)),
        "level": level(finding.severity),
        "message": message(&format!("{}: {}", text::line(&finding.title), finding.description)),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(file, RESERVED).to_string(), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": line},
        }}],
        "partialFingerprints": {"extrev/v1": finding.fingerprint},
        "properties": {"problem": item.problem, "run": item.run_id, "id": finding.id, "category": finding.category, "about": item.tags(report.is_panel())},
    })
}

/// In a message, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let escaped = text::block(text)
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]");
    json!({"text": escaped.replace('{', "{{").replace('}', "}}")})
}

fn rule(severity: Severity) -> String {
    format!("extrev/{}", severity.as_str().to_lowercase())
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Blocking | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Unrated => "note",
    }
}
