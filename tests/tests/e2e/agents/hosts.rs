//! The real Claude Code and the real codex install the plugin from this repository, and have the other review.

use super::{FENCE, Hold, all_jobs};
use extrev_tests::extrev::{Ran, answer, binary, finding};
use extrev_tests::{Cli, Project, Step};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;

const DONE: &str = "The host is done.";
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn run(project: &Project, cli: Cli, args: &[&str]) -> Ran {
    project
        .command(cli.path())
        .args(args)
        .output()
        .unwrap()
        .into()
}

/// A project whose user has the plugin in `host`, and has turned these reviewers on.
fn with_plugin(host: Cli, on: &[Cli]) -> Project {
    let project = Project::with_spec();
    fs::create_dir_all(project.bin()).unwrap();
    symlink(binary(), project.bin().join("extrev")).unwrap();
    let on = Vec::from_iter(on.iter().map(|cli| cli.name()));
    project.write_home(
        ".config/extrev/config.toml",
        format!("reviewers = {on:?}\n"),
    );
    run(
        &project,
        host,
        &["plugin", "marketplace", "add", REPOSITORY],
    )
    .exits(0);
    run(
        &project,
        host,
        &[
            "plugin",
            if host == Cli::Claude {
                "install"
            } else {
                "add"
            },
            "extrev@extrev",
        ],
    )
    .exits(0);
    project
}

fn call(host: Cli, tool: &str, arguments: Value) -> Step {
    let server = if host == Cli::Claude {
        "plugin_extrev_extrev"
    } else {
        "extrev"
    };
    Step::tool(&format!("mcp__{server}__{tool}"), arguments)
}

fn prompt(project: &Project, host: Cli) {
    let flags: &[&str] = if host == Cli::Claude {
        &["--allowedTools=mcp__plugin_extrev_extrev", "-p"]
    } else {
        &["exec"]
    };
    run(project, host, &[flags, &["Get a second opinion."]].concat())
        .exits(0)
        .says(DONE);
}

fn reviews_through_the_plugin(host: Cli, reviewer: Cli) {
    let project = with_plugin(host, &[reviewer]);
    let private = project.write_home("private.txt", "outside-the-jail-marker\n");
    project.vendor.play_with(move |request| {
        if request.wire != Some(host.wire()) {
            let found = answer([finding("HIGH", "Short tokens pass")]);
            return vec![
                Step::read("src/auth.rs"),
                Step::read(private.display()),
                Step::answer(found),
            ];
        }
        let mut steps = vec![call(host, "review", json!({"spec": "spec.md"}))];
        // On a loaded machine the answer may be a job id.
        for slow in request
            .tool_results()
            .iter()
            .filter(|result| result.contains("no answer yet"))
        {
            let id = &slow[slow.find("job-").unwrap()..][..14];
            steps.push(call(host, "result", json!({"job": id})));
        }
        [steps, vec![Step::answer(DONE)]].concat()
    });
    prompt(&project, host);

    let requests = project.vendor.model_requests();
    let last_of = |cli: Cli| {
        requests
            .iter()
            .rfind(|request| request.wire == Some(cli.wire()))
            .unwrap()
    };
    let received = last_of(host).tool_results().concat().replace("\\\"", "\"");
    assert!(
        received.contains(FENCE) && received.contains("[EXT-001 HIGH] Short tokens pass"),
        "{received}"
    );
    assert!(
        last_of(host).to_string().contains("extrev:second-opinion"),
        "the host does not offer the skill"
    );
    let read = last_of(reviewer).tool_results().concat();
    assert!(
        read.contains("ordinary-source-marker") && !read.contains("outside-the-jail-marker"),
        "{read}"
    );
    let recorded = project.last_run();
    assert_eq!(
        (&recorded["reviewer"], &recorded["status"]),
        (&json!(reviewer.name()), &json!("completed"))
    );
}

#[test]
fn claude_code_installs_the_plugin_and_receives_the_review_of_codex() {
    reviews_through_the_plugin(Cli::Claude, Cli::Codex);
}

#[test]
fn codex_installs_the_plugin_and_receives_the_review_of_claude_code() {
    reviews_through_the_plugin(Cli::Codex, Cli::Claude);
}

#[test]
fn a_real_host_is_not_its_own_second_opinion_and_its_job_outlives_it() {
    for (host, other) in [(Cli::Claude, Cli::Codex), (Cli::Codex, Cli::Claude)] {
        let project = with_plugin(host, &[host, other]);
        let hold = Hold::default();
        let released = hold.0.clone();
        project.vendor.play_with(move |request| {
            if request.prompt().contains("question-marker") {
                released.wait();
                return vec![Step::answer(json!({"answer": "Yes."}))];
            }
            vec![
                call(
                    host,
                    "ask",
                    json!({"question": "question-marker", "wait_seconds": 0}),
                ),
                Step::answer(DONE),
            ]
        });
        prompt(&project, host);
        drop(hold);
        project
            .extrev(&[
                "jobs",
                "wait",
                all_jobs(&project)[0]["id"].as_str().unwrap(),
            ])
            .exits(0)
            .says("Yes.");
        assert_eq!(project.last_run()["reviewer"], other.name());
    }
}

#[test]
fn the_manifests_are_valid_and_have_the_products_version() {
    let project = Project::new();
    for folder in [REPOSITORY, &format!("{REPOSITORY}/plugin")] {
        run(
            &project,
            Cli::Claude,
            &["plugin", "validate", "--strict", folder],
        )
        .exits(0);
    }
    let manifest = fs::read(format!("{REPOSITORY}/plugin/.claude-plugin/plugin.json")).unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&manifest).unwrap()["version"],
        env!("CARGO_PKG_VERSION")
    );
}
