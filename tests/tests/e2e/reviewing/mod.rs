//! What is reviewed, and what becomes of the answer.

mod changes;
mod config;
mod correctless;
mod formats;
mod gate;
mod hiding;
mod leaks;
mod questions;
mod rounds;
mod schemas;

use base64::prelude::{BASE64_STANDARD, Engine};
use extrev_tests::Project;
use extrev_tests::extrev::{Ran, answer, finding};
use serde_json::{Value, json};

const CONFIG: &str = ".correctless/config/workflow-config.json";

/// A committed project whose codex finds nothing.
fn project() -> Project {
    let project = Project::with_spec();
    finds(&project, []);
    project
}

/// The same with Correctless's folder, and reviews turned on.
fn correctless() -> Project {
    let project = project();
    configure(&project, json!({}));
    project
}

fn configure(project: &Project, codex: Value) {
    project.write(
        CONFIG,
        json!({"workflow": {"intensity": "high", "external_models": {"codex": codex}}}).to_string(),
    );
}

fn finds(project: &Project, findings: impl IntoIterator<Item = Value>) {
    project.fake_answer(&answer(findings));
}

/// A finding with some fields replaced.
fn finding_with(severity: &str, title: &str, fields: Value) -> Value {
    let mut finding = finding(severity, title);
    finding
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    finding
}

/// Runs `review` with codex, on whatever the arguments name.
fn review(project: &Project, args: &[&str]) -> Ran {
    project.extrev(&[&["review", "--with", "codex"], args].concat())
}

fn run_in(project: &Project, folder: &str, args: &[&str]) -> Ran {
    let mut command = project.extrev_command(&[&["review", "--with", "codex"], args].concat());
    command
        .current_dir(project.root().join(folder))
        .output()
        .unwrap()
        .into()
}

/// Makes codex run a script in its jail and hand back the output, which [`probed`] reads.
fn probe(project: &Project, script: &str) {
    project.fake_codex(&format!(
        "for arg; do [ \"$flag\" = --cd ] && cd \"$arg\"; flag=$arg; done\n\
         echo '{{\"type\": \"item.started\", \"item\": {{\"type\": \"command_execution\"}}}}'\n\
         printf '{{\"findings\": [], \"answer\": \"a\", \"probe\": \"%s\"}}' \"$( ({script}) 2>&1 | base64 -w0)\" > \"$out\""
    ));
}

fn probed(project: &Project) -> String {
    let folder = if project.repo().join(".correctless").exists() {
        ".correctless"
    } else {
        ".extrev"
    };
    let raw = project.read(format!(
        "{folder}/artifacts/external-review-{}.json",
        project.last_run_id()
    ));
    let raw: Value = serde_json::from_str(&raw).unwrap();
    String::from_utf8_lossy(
        &BASE64_STANDARD
            .decode(raw["probe"].as_str().unwrap())
            .unwrap(),
    )
    .into_owned()
}

/// The prompt that a review is sent.
fn prompt(project: &Project, args: &[&str]) -> String {
    probe(project, "cat");
    review(project, args).exits(0);
    probed(project)
}

/// The text of one fenced input.
#[track_caller]
fn input<'a>(prompt: &'a str, name: &str) -> &'a str {
    let (_, rest) = prompt
        .split_once(&format!("name=\"{name}\">\n"))
        .unwrap_or_else(|| panic!("no {name}: {prompt}"));
    rest.split_once("</UNTRUSTED_INPUT").unwrap().0
}

fn numbered(lines: usize, word: &str) -> String {
    (1..=lines).map(|n| format!("{word} {n}\n")).collect()
}
