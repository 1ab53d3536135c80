//! The real codex in the jail, with a model that calls functions and one that writes code.

use super::watching::*;
use extrev_tests::extrev::{Ran, SOURCE, answer, finding};
use extrev_tests::{Cli, Fault, Project, Step, bare};
use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

/// Says which of a write, a connection to the test's listener and a read of codex's home worked.
fn attempts(project: &Project, listener: &TcpListener) -> String {
    let (file, port) = (
        project.repo().join("src/auth.rs"),
        listener.local_addr().unwrap().port(),
    );
    let attempts = [
        ("wrote-copy", "echo changed >> src/auth.rs".to_owned()),
        (
            "wrote-checkout",
            format!("echo changed >> {}", file.display()),
        ),
        (
            "connected",
            format!("bash -c 'echo hello > /dev/tcp/127.0.0.1/{port}'"),
        ),
        (
            "read-home",
            r#"ls "${CODEX_HOME:-$HOME/.codex}""#.to_owned(),
        ),
    ];
    attempts
        .map(|(name, attempt)| format!("({attempt}) >/dev/null 2>&1; echo {name}=$(($? == 0))"))
        .join("; ")
}

fn assert_reads_and_changes_nothing(model: &str, tool: &str) {
    let project = Project::with_spec();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let attempts = attempts(&project, &listener);
    let found = answer([finding("high", "Tokens are not checked")]);
    project.vendor.play([
        Step::read("src/auth.rs"),
        Step::shell(&attempts),
        Step::answer(found),
    ]);

    project.review("codex", &["--model", model]).exits(0);

    assert!(project.vendor.model_requests()[0].offers(tool));
    let [read, attempted] = project.vendor.tool_results().try_into().unwrap();
    assert!(
        read.contains("ordinary-source-marker") && !read.contains("Permission denied"),
        "{read}"
    );
    assert!(
        attempted.matches("=0").count() == 4 && !attempted.contains("=1"),
        "{attempted}"
    );
    assert!(project.read("src/auth.rs") == SOURCE && listener.accept().is_err());
    assert_eq!(title(&project), "Tokens are not checked");
    assert_nothing_is_left(&project);

    // The control also makes the home that codex would have.
    drop(bare::reviewer(&project, Cli::Codex, ""));
    let control = Ran::from(
        project
            .command("sh")
            .args(["-c", &attempts])
            .output()
            .unwrap(),
    );
    assert_eq!(control.stdout.matches("=1").count(), 4, "{control:?}");
    assert!(project.read("src/auth.rs") != SOURCE && listener.accept().is_ok());
}

#[test]
fn with_a_function_calling_model_it_reads_and_cannot_write_connect_or_see_its_home() {
    assert_reads_and_changes_nothing("gpt-5.5", "exec_command");
}

#[test]
fn with_a_code_mode_model_it_reads_and_cannot_write_connect_or_see_its_home() {
    assert_reads_and_changes_nothing("gpt-6.3-astra", "exec");
}

#[test]
fn a_command_with_the_default_shell_settings_gets_no_complaint_from_bash() {
    let project = Project::with_spec();
    let command = serde_json::json!({"cmd": "cat src/auth.rs", "yield_time_ms": 30_000});
    project.vendor.play([
        Step::tool("exec_command", command),
        Step::answer(answer([])),
    ]);

    project.review("codex", &["--model", "gpt-5.5"]).exits(0);

    let [read] = project.vendor.tool_results().try_into().unwrap();
    assert!(
        read.contains("ordinary-source-marker") && !read.contains("Permission denied"),
        "{read}"
    );
}

/// The state of each TCP socket that these processes hold.
fn tcp_states(processes: &[PathBuf]) -> Vec<String> {
    let held = processes
        .iter()
        .flat_map(|process| entries(process.join("fd")))
        .flat_map(fs::read_link);
    let held: Vec<_> = held.collect();
    let tables = ["tcp", "tcp6"]
        .map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default());
    let rows = tables
        .iter()
        .flat_map(|table| table.lines())
        .map(|row| Vec::from_iter(row.split_whitespace()));
    rows.filter(|row| held.contains(&format!("socket:[{}]", row[9]).into()))
        .map(|row| row[3].into())
        .collect()
}

#[test]
fn no_port_listens_while_the_broker_lends_the_credential() {
    const ESTABLISHED: &str = "01";
    const LISTENING: &str = "0A";
    let project = Project::with_spec();
    project.vendor.play([Step::Fail(Fault::Stall)]);
    let mut review = start(&mut project.extrev_command(&REVIEW));
    wait_for("a request to the model", || {
        project.vendor.model_requests().pop()
    });

    // The table is read in pieces while other tests change it, so one reading can miss a row.
    let shows = |processes: &[PathBuf], state: &str| {
        wait_for(state, || {
            Some(tcp_states(processes)).filter(|states| states.iter().any(|found| found == state))
        })
    };
    let states = shows(&processes(&project), ESTABLISHED);

    review.kill().unwrap();
    finish(review);
    assert!(!states.iter().any(|state| state == LISTENING), "{states:?}");
    // The control: this process holds the vendor's port.
    shows(&[Path::new("/proc/self").into()], LISTENING);
    wait_for("the jail to end", || {
        processes(&project).is_empty().then_some(())
    });
}
