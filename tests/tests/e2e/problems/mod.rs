//! One verdict and one state for each problem, wherever they are shown.

mod commands;
mod following;
mod gate;
mod hook;
mod identity;
mod losses;
mod model;
mod page;
mod tampering;
mod version_1;

use extrev_tests::Project;
use extrev_tests::extrev::{Ran, answer, finding};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

/// Every problem, in any state, as `findings` gives it.
pub fn all(project: &Project) -> Vec<Value> {
    let listed = project.extrev(&[
        "findings",
        "--state",
        "open,fixed,dismissed",
        "--format",
        "jsonl",
    ]);
    let lines = listed.exits(0).stdout.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The id of the newest problem with this title.
#[track_caller]
pub fn id_of(project: &Project, title: &str) -> String {
    let problem = all(project)
        .into_iter()
        .find(|problem| problem["title"] == title);
    problem.expect(title)["problem"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// A finding that quotes a line.
fn quoting(severity: &str, title: &str, location: &str, quote: &str) -> Value {
    let mut found = finding(severity, title);
    found["location"] = location.into();
    found["quote"] = quote.into();
    found
}

fn blocker() -> Value {
    quoting(
        "BLOCKING",
        "Retries never end",
        "refund.py:2",
        "while True:",
    )
}

/// Writes a version of the file that [`blocker`] is about.
fn edit(project: &Project, version: u32) {
    project.write(
        "refund.py",
        format!("def refund():\n    while True:\n        charge({version})\n"),
    );
}

/// A project with uncommitted work.
fn at_work() -> Project {
    let project = Project::with_spec();
    edit(&project, 0);
    project
}

fn finds(project: &Project, findings: impl IntoIterator<Item = Value>) {
    project.fake_answer(&answer(findings));
}

fn calls_fixed(project: &Project, id: &str) {
    project.fake_answer(&json!({"findings": [], "fixed": [id]}).to_string());
}

/// `review --fail-on high` on whatever the arguments name.
fn gate(project: &Project, args: &[&str]) -> Ran {
    project.extrev(&[&["review", "--with", "codex", "--fail-on", "high"], args].concat())
}

/// Has the blocker reported, and leaves a reviewer who finds nothing. Returns the problem's id.
#[track_caller]
fn block(project: &Project, args: &[&str]) -> String {
    finds(project, [blocker()]);
    gate(project, args).exits(1);
    finds(project, []);
    id_of(project, "Retries never end")
}

/// The stop hook's reply, or null for none.
#[track_caller]
fn stop(project: &Project, payload: Value) -> Value {
    let mut command = project.extrev_command(&["hook", "stop", "--with", "codex"]);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut hook = command.spawn().unwrap();
    hook.stdin
        .take()
        .unwrap()
        .write_all(payload.to_string().as_bytes())
        .unwrap();
    let ran = Ran::from(hook.wait_with_output().unwrap());
    if ran.exits(0).stdout.is_empty() {
        Value::Null
    } else {
        ran.json()
    }
}

fn status(project: &Project) -> Value {
    project.extrev(&["status", "--json"]).exits(0).json()
}
