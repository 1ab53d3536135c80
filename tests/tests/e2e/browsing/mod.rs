//! `list`, `findings`, `stats`, `triage` and `view`. The page is tested in a real browser in `tests/browser`.

mod pages;
mod questions;
pub mod served;
mod terminal;

use extrev_tests::Project;
use serde_json::{Value, json};

/// Three runs of extrev's, and one of Correctless's script. Nothing in it is chained, as in a stranger's commit.
fn sample() -> Project {
    let receipt = |millis: u64| json!({"millis": millis, "usage": {"input_tokens": 1000, "output_tokens": 50}});
    with_runs([
        json!({"run_id": "old", "spec_slug": "billing", "timestamp": "2026-03-01T23:59:59Z", "status": "completed",
            "findings": [{"id": "EXT-001", "title": "Rounding drifts", "severity": "LOW", "disposition": null}]}),
        json!({"run_id": "first", "timestamp": "2026-03-02T08:00:00Z", "status": "completed", "reviewer": "claude",
            "role": "security", "subject": {"label": "specs/login.md"}, "receipt": receipt(10_000), "findings": [
                {"id": "EXT-001", "title": "Weak hash", "severity": "MEDIUM", "disposition": "accepted", "evidence": "found"},
                {"id": "EXT-002", "title": "Invented call", "severity": "HIGH", "disposition": "rejected", "evidence": "not_found"},
                {"id": "EXT-003", "title": "Tokens never expire", "severity": "BLOCKING", "description": "Seen at the CAFÉ.",
                    "quote": "let ttl = None;\nissue(ttl)", "evidence": "found", "file": "src/auth.rs", "line": 41}]}),
        json!({"run_id": "failed", "timestamp": "2026-03-03T08:00:00Z", "status": "error", "cause": "quota",
            "reviewer": "claude", "role": "security", "subject": {"label": "specs/login.md"}, "receipt": receipt(500)}),
        json!({"run_id": "clean", "timestamp": "2026-03-04T08:00:00Z", "status": "completed", "reviewer": "claude",
            "role": "security", "spec_slug": "export", "prose": {"summary": "All is well."}, "receipt": receipt(30_000)}),
    ])
}

fn with_runs(runs: impl IntoIterator<Item = Value>) -> Project {
    let project = Project::new();
    project.write(
        ".extrev/history.json",
        json!({"reviews": Vec::from_iter(runs)}).to_string(),
    );
    project
}

/// One completed run with a finding of each title.
fn with_titles(titles: impl IntoIterator<Item = impl Into<Value>>) -> Project {
    let findings = (1..)
        .zip(titles)
        .map(|(n, title)| json!({"id": format!("EXT-{n}"), "title": title.into()}));
    with_runs([json!({"run_id": "r", "status": "completed", "findings": Vec::from_iter(findings)})])
}

/// Two findings with one id and then a second run with the first one's, as Correctless's script allows.
fn with_repeated_run() -> Project {
    let run = |titles: &[&str]| {
        let findings: Vec<_> = titles
            .iter()
            .map(|title| json!({"id": "EXT-1", "title": title}))
            .collect();
        json!({"run_id": "r", "status": "completed", "findings": findings})
    };
    with_runs([run(&["One", "Two"]), run(&["Three"])])
}

/// Each finding's disposition, or "-", in the order of the file.
fn dispositions(project: &Project) -> Vec<String> {
    let runs = project.runs();
    let findings = runs
        .iter()
        .filter_map(|run| run["findings"].as_array())
        .flatten();
    findings
        .map(|finding| finding["disposition"].as_str().unwrap_or("-").to_owned())
        .collect()
}
