//! A long history, as Correctless's script or this user's extrev would have left it. 10,000 runs are about 16 MB.

use crate::Project;
use extrev::history::History;
use extrev::workspace::Workspace;
use extrev_policy::hash;
use extrev_record::chain::{self, Event, Link, journal};
use extrev_record::subject::SubjectNote;
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Writer {
    /// Pretty-printed by jq, with no chain.
    Script,
    /// Chained, with the user's journal. Every tenth run is on `spec.md`.
    Extrev,
}

/// The id of the nth run. Each has the findings `EXT-001` and `EXT-002`, with no disposition.
pub fn run_id(n: usize) -> String {
    format!("feature-{}-20260101T000000Z-{n:04x}", n % 100)
}

/// Replaces the project's history, and its user's journal. Make `.correctless/` first for a Correctless project.
pub fn write(project: &Project, runs: usize, writer: Writer) {
    let file = project.history_file();
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let (text, journal) = match writer {
        Writer::Script => {
            let runs = Vec::from_iter((0..runs).map(|n| run(n, 7)));
            (format!("{:#}\n", json!({"reviews": runs})), String::new())
        }
        Writer::Extrev => chained(runs),
    };
    fs::write(file, text).unwrap();
    project.write_home(journal_file(project), journal);
}

/// Where the project's user keeps the head of its history.
pub fn journal_file(project: &Project) -> PathBuf {
    let workspace = Workspace::around(&project.repo()).unwrap();
    let ours = History::of(&workspace).journal().unwrap().path;
    project
        .home()
        .join(".local/state/extrev/chains")
        .join(ours.file_name().unwrap())
}

fn run(n: usize, sentences: usize) -> Value {
    let finding = |id: &str, severity: &str| {
        json!({"id": id, "title": format!("Rule {} has no stated outcome", n % 7), "severity": severity,
            "category": "logic", "location": "spec.md:3", "disposition": null,
            "description": "The rule says \"may expire\" and gives no time limit at all. ".repeat(sentences)})
    };
    json!({"run_id": run_id(n), "spec_slug": format!("feature-{}", n % 100), "model": "default",
        "codex_version": "9.9.9", "timestamp": "2026-01-01T00:00:00Z", "status": "completed",
        "findings": [finding("EXT-001", "HIGH"), finding("EXT-002", "LOW")]})
}

fn chained(count: usize) -> (String, String) {
    let (mut links, mut runs, mut lines, mut head) =
        (Vec::new(), Vec::new(), String::new(), String::new());
    for n in 0..count {
        let key = if n % 10 == 0 {
            "spec:spec.md".into()
        } else {
            format!("spec:feature-{}.md", n % 100)
        };
        let subject = SubjectNote {
            key,
            hash: hash::of(n.to_le_bytes()),
            ..SubjectNote::default()
        };
        let mut run = run(n, 5);
        (run["kind"], run["subject"]) = ("review".into(), json!(subject));
        for finding in run["findings"].as_array_mut().unwrap() {
            finding["fingerprint"] =
                hash::of(format!("{}{}", finding["id"], finding["title"]))[..16].into();
        }
        runs.push(run.to_string());
        let event = Event::Run {
            run_id: run_id(n),
            subject: subject.key.clone(),
            digest: chain::digest(run),
        };
        let link = Link::new(event, &head, &head);
        lines.extend([
            journal::announcement(&link, Some(&subject)),
            journal::confirmation(&link),
        ]);
        links.push(serde_json::to_string(&link).unwrap());
        head = link.hash;
    }
    (
        format!(
            "{{\"chain\": [\n{}\n],\n\"reviews\": [\n{}\n]}}\n",
            links.join(",\n"),
            runs.join(",\n")
        ),
        lines,
    )
}
