//! What a call cannot do, since its author may be under prompt injection.

use super::client::Client;
use super::{Hold, REVIEW, job, start};
use extrev_tests::extrev::answer;
use extrev_tests::{Project, Step, Wire};
use serde_json::json;
use std::os::unix::fs::symlink;

#[test]
fn no_argument_names_a_file_that_is_hidden_or_outside() {
    let project = Project::with_spec();
    project.write(".gitignore", "notes.md\n");
    project.write_home(".config/extrev/config.toml", "hide = [\"private/**\"]\n");
    for path in ["notes.md", "private/plan.md", ".env", "../outside.md"] {
        project.write(path, "never-sent-marker\n");
    }
    let outside = project.repo().with_file_name("outside.md");
    symlink(&outside, project.repo().join("link.md")).unwrap();

    let mut client = Client::connect(&project);
    let paths = [
        "notes.md",
        "private/plan.md",
        ".env",
        ".git/config",
        "../outside.md",
        "link.md",
        outside.to_str().unwrap(),
    ];
    for (argument, path) in ["spec", "plan_file"]
        .into_iter()
        .flat_map(|name| paths.map(|path| (name, path)))
    {
        client.is_refused(
            "review",
            json!({argument: path}),
            "hidden or outside the project",
        );
    }
    client.is_refused(
        "review",
        json!({"spec": "spec.md", "roles": ["../../outside"]}),
        "no role's name",
    );
    assert!(project.vendor.requests().is_empty());

    client.gets("review", json!({"spec": "spec.md"}), "EXTREV_RESULT=ran");
    assert!(!project.vendor.received().contains("never-sent-marker"));
    // The user can name such a file.
    project
        .extrev(&["review", "--spec", "../outside.md", "--with", "codex"])
        .exits(0);
    assert!(project.vendor.received().contains("never-sent-marker"));
}

#[test]
fn an_argument_that_is_not_offered_is_refused() {
    let project = Project::with_spec();
    let mut client = Client::connect(&project);
    for name in [
        "show",
        "allow_read",
        "web",
        "history",
        "config",
        "only_visible",
        "model",
        "session",
        "continue",
        "cwd",
    ] {
        client.is_refused(
            "ask",
            json!({"question": "Why?", name: true}),
            &format!("unknown field `{name}`"),
        );
    }
    client.is_refused("jobs", json!({"all": true}), "unknown field");
    client.is_refused("ask", json!({}), "missing field `question`");
    client.is_refused(
        "ask",
        json!({"question": "Why?", "wait_seconds": -1}),
        "whole number",
    );
    client.is_refused(
        "review",
        json!({"spec": "spec.md", "staged": true}),
        "at most one",
    );
    client.is_refused("set_disposition", json!({}), "there is no tool");
    assert!(project.vendor.requests().is_empty() && project.runs().is_empty());
}

#[test]
fn an_argument_that_looks_like_a_flag_stays_a_value() {
    let project = Project::with_spec();
    let mut client = Client::connect(&project);
    let written = project.root().join("written");
    for argument in ["base", "commit"] {
        client.is_refused(
            "review",
            json!({argument: format!("--output={}", written.display())}),
            "names no commit",
        );
    }
    assert!(!written.exists());
    for path in ["-", "--web"] {
        client.is_refused("review", json!({"spec": path}), "cannot read the spec");
    }
    project
        .vendor
        .play([Step::answer(json!({"answer": "No."}))]);
    client.gets("ask", json!({"question": "--web"}), "No.");
    let request = project.vendor.model_requests().remove(0);
    assert!(request.prompt().contains("\n--web\n") && !request.offers("web_search"));
}

#[test]
fn only_a_vendor_that_the_user_turned_on_can_be_picked() {
    let project = Project::with_spec();
    let with = |reviewer: &str| json!({"spec": "spec.md", "with": [reviewer]});
    let mut client = Client::named("test", &project, &[]);
    client.is_refused(
        "review",
        json!({"spec": "spec.md"}),
        "no reviewer is turned on",
    );
    client.is_refused("review", with("codex"), "no reviewer is turned on");

    project.write_home(".config/extrev/config.toml", "reviewers = [\"codex\"]\n");
    client.is_refused("review", with("claude"), "has not turned on claude");
    Client::named("test", &project, &["--with", "claude"]).is_refused(
        "review",
        with("codex"),
        "not turned on codex",
    );
    assert!(project.vendor.requests().is_empty());
    client.gets("review", with("codex"), "EXTREV_RESULT=ran");
    assert!(
        project
            .vendor
            .model_requests()
            .iter()
            .all(|request| request.wire == Some(Wire::OpenAi))
    );

    project
        .extrev(&["set-require-external-review", "false"])
        .exits(0);
    client.is_refused("review", with("codex"), "only the user may change this");
}

#[test]
fn another_projects_job_cannot_be_listed_read_or_cancelled() {
    let project = Project::with_spec();
    let _hold = Hold::before(&project, answer([]));
    let id = start(&project, &REVIEW);

    let other = project.write_home("other/.extrev/config.json", "{}");
    let mut client = Client::in_folder(&project, other.parent().unwrap());
    client.gets("jobs", json!({}), "no jobs");
    for tool in ["result", "cancel"] {
        client.is_refused(tool, json!({"job": id}), "this project has no job");
    }
    assert!(job(&project, &id)["finished"].is_null());
    Client::connect(&project).gets("cancel", json!({"job": id}), "cancelled");
}
