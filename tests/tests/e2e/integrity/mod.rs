//! The history is whole, or says that it is not.

mod edits;
mod faults;
mod moved_by_git;
mod repair;
mod sign_off;
mod verify;
mod writer;

use extrev_tests::Project;
use extrev_tests::extrev::{Ran, answer, finding};
use extrev_tests::large_history::{self, journal_file};
use serde_json::{Value, json};
use std::fs;

/// Runs `r1` to `r3`, each with two findings. The first finding of `r1` is rejected.
fn chained() -> Project {
    let project = Project::with_spec();
    ["r1", "r2"]
        .into_iter()
        .for_each(|run_id| record(&project, run_id));
    project
        .extrev(&[
            "set-disposition",
            "r1",
            "EXT-001",
            "rejected",
            "--reason",
            "Not so",
        ])
        .exits(0);
    record(&project, "r3");
    project
}

fn record(project: &Project, run_id: &str) {
    let findings = json!([
        finding("BLOCKING", "Café / \"tokens\" 🔑"),
        finding("LOW", "Typo")
    ]);
    let file = project.write_home("findings.json", findings.to_string());
    project
        .extrev(&[
            "record",
            run_id,
            "spec",
            "model",
            "1.0",
            "completed",
            file.to_str().unwrap(),
        ])
        .exits(0);
}

/// A project whose fake codex reports one finding of each of these severities.
fn finding_these(severities: &[&str]) -> Project {
    let project = Project::with_spec();
    project.fake_answer(&answer(
        severities
            .iter()
            .map(|severity| finding(severity, "Paid-for answer")),
    ));
    project
}

fn text(project: &Project) -> String {
    project.read(project.history_file())
}

fn put(project: &Project, text: impl AsRef<[u8]>) {
    project.write(project.history_file(), text);
}

fn edit(project: &Project, change: impl FnOnce(&mut Value)) {
    let mut history = serde_json::from_str(&text(project)).unwrap();
    change(&mut history);
    put(project, format!("{history:#}\n"));
}

fn list<'a>(history: &'a mut Value, key: &str) -> &'a mut Vec<Value> {
    history[key].as_array_mut().unwrap()
}

fn drop_last_run(history: &mut Value) {
    list(history, "chain").pop();
    list(history, "reviews").pop();
}

/// Rejects the first finding of the last run, with a well-hashed link, as anyone who has read the format can.
fn forge_rejection(history: &mut Value) {
    use extrev_record::chain::{Event, Link};
    let run = list(history, "reviews").last_mut().unwrap();
    run["findings"][0]["disposition"] = "rejected".into();
    let (run_id, value) = (
        run["run_id"].as_str().unwrap().into(),
        "rejected".parse().unwrap(),
    );
    let event = Event::Disposition {
        run_id,
        finding: "EXT-001".into(),
        value: Some(value),
        reason: "".into(),
        at: "now".into(),
        problem: None,
    };
    let last = list(history, "chain").last().unwrap()["hash"]
        .as_str()
        .unwrap()
        .to_owned();
    list(history, "chain").push(json!(Link::new(event, &last, &last)));
}

fn verify(project: &Project) -> Ran {
    project.extrev(&["verify"])
}

fn run_ids(project: &Project) -> Vec<String> {
    project
        .runs()
        .iter()
        .map(|run| run["run_id"].as_str().unwrap().to_owned())
        .collect()
}

/// Leaves the user as on another machine, and returns the head that they had.
fn forget_head(project: &Project) -> String {
    let head = project.extrev(&["verify", "--json"]).json()["head"]
        .as_str()
        .unwrap()
        .to_owned();
    fs::remove_file(journal_file(project)).unwrap();
    head
}
