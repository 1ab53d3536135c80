//! An upgrade replaces extrev's file while an older extrev is at work.

use crate::confinement::watching::{REVIEW, copy_program};
use extrev_tests::extrev::{Ran, answer, binary};
use extrev_tests::{Project, Step};
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

fn install(project: &Project) -> PathBuf {
    let installed = project.home().join(".cargo/bin/extrev");
    copy_program(&binary(), &installed);
    installed
}

/// As a package manager does it. The new program can do nothing, so a review that runs it fails.
fn upgrade(installed: &Path) {
    let new = installed.with_extension("new");
    copy_program(Path::new("/bin/false"), &new);
    fs::rename(new, installed).unwrap();
}

fn reads_twice() -> Vec<Step> {
    vec![
        Step::read("spec.md"),
        Step::read("src/auth.rs"),
        Step::answer(answer([])),
    ]
}

#[track_caller]
fn assert_read_the_source(project: &Project) {
    let results = project.vendor.tool_results();
    assert!(
        results.concat().contains("ordinary-source-marker"),
        "{results:?}"
    );
    assert_eq!(project.last_run()["status"], "completed");
}

#[test]
fn a_review_goes_on_when_extrev_is_replaced_between_two_commands() {
    let project = Project::with_spec();
    let installed = install(&project);
    let mut review = project.command(&installed);
    project.vendor.play_with(move |request| {
        if request.tool_results().len() == 1 {
            upgrade(&installed);
        }
        reads_twice()
    });

    Ran::from(review.args(REVIEW).output().unwrap()).exits(0);

    assert_read_the_source(&project);
}

#[test]
fn an_mcp_server_goes_on_reviewing_after_extrev_is_replaced() {
    let project = Project::with_spec();
    project.vendor.play(reads_twice());
    let installed = install(&project);
    let mut server = project
        .command(&installed)
        .args(["mcp", "--with", "codex"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ask = |method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        writeln!(input, "{request}").unwrap();
        output.next().unwrap().unwrap()
    };
    let client = json!({"name": "test", "version": "1"});
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );

    upgrade(&installed);
    let reply = ask(
        "tools/call",
        json!({"name": "review", "arguments": {"spec": "spec.md"}}),
    );

    drop(input);
    server.wait().unwrap();
    assert!(reply.contains("Checked."), "{reply}");
    assert_read_the_source(&project);
}

#[test]
fn doctor_and_the_demo_work_from_a_program_that_is_gone() {
    for command in ["doctor", "demo"] {
        let project = Project::with_spec();
        let script = r#"exec 9<"$1"; rm "$1"; exec /proc/self/fd/9 "$2""#;
        let mut shell = project.command("sh");
        shell.args(["-c", script, "sh"]).arg(install(&project));

        let ran = Ran::from(shell.arg(command).output().unwrap());

        ran.exits(0).says("7 attempts");
    }
}
