//! Councils as jobs and over MCP.

use super::client::Client;
use super::{FENCE, start};
use extrev_tests::extrev::Ran;
use extrev_tests::{Project, Step};
use serde_json::json;
use std::fs::File;

fn agreeable_project() -> Project {
    let project = Project::with_spec();
    project.vendor.play([Step::answer(
        json!({"answer": "Use a queue.", "agree": true, "disputed": []}),
    )]);
    project
}

#[test]
fn two_vendors_answer_apart_and_then_debate() {
    let project = agreeable_project();
    let mut client = Client::named("test", &project, &["--with", "codex,claude"]);
    let answers = client.gets(
        "council_ask",
        json!({"question": "Queue or lock?"}),
        "independent answers",
    );
    assert!(
        answers.contains(FENCE) && answers.matches("Use a queue.").count() == 2,
        "{answers}"
    );
    client.gets(
        "council_debate",
        json!({"question": "Queue or lock?", "rounds": 1}),
        "agreed after 1 round",
    );
}

#[test]
fn the_caller_joins_and_takes_its_turn_only_with_a_vendor_that_is_on() {
    let project = agreeable_project();
    let mut client = Client::named("claude-code", &project, &["--with", "claude,codex"]);
    let opened = client.gets(
        "council_join",
        json!({"question": "Queue or lock?", "position": "A lock."}),
        "your turn",
    );
    assert_eq!(project.last_run()["reviewer"], "codex");
    let id = opened
        .lines()
        .find_map(|line| line.strip_prefix("council id: "))
        .unwrap();
    let turn = json!({"council": id, "position": "I come round to a queue.", "agree": true});

    project.vendor.forget();
    Client::named("test", &project, &["--with", "claude"]).is_refused(
        "council_turn",
        turn.clone(),
        "has a member",
    );
    assert!(project.vendor.requests().is_empty());
    client.gets("council_turn", turn, "agreed after 1 round");
    assert!(
        project
            .vendor
            .received()
            .contains("I come round to a queue.")
    );
}

#[test]
fn a_council_runs_as_a_job() {
    let project = agreeable_project();
    let id = start(
        &project,
        &[
            "council",
            "Queue or lock?",
            "--with",
            "codex",
            "--position",
            "A lock.",
        ],
    );
    project
        .extrev(&["jobs", "wait", &id])
        .exits(0)
        .says("it is your turn")
        .says("Use a queue.");

    let mut alone = project.extrev_command(&["council", "-", "--with", "codex", "--background"]);
    alone.stdin(File::open(project.repo().join("spec.md")).unwrap());
    Ran::from(alone.output().unwrap())
        .exits(2)
        .says("needs two members");
}

#[test]
fn with_one_reviewer_on_the_caller_is_told_to_join() {
    let project = agreeable_project();
    project.extrev(&["init", "--with", "codex"]).exits(0);
    let mut client = Client::named("test", &project, &[]);
    for tool in ["council_ask", "council_debate"] {
        let said = client.is_refused(tool, json!({"question": "Queue or lock?"}), "council_join");
        assert!(
            said.contains("project's config") && !said.contains("--"),
            "{said}"
        );
    }
    assert!(project.vendor.requests().is_empty());
}
