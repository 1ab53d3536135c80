//! The real Claude Code and the real codex install the plugin from this repository, and have the other review.

use super::FENCE;
use extrev_tests::extrev::{Ran, answer, binary, finding};
use extrev_tests::{Cli, Project, Step};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn run(project: &Project, cli: Cli, args: &[&str]) -> Ran {
    project.command(cli.path()).args(args).output().unwrap().into()
}

/// `tools` is what the host's names for the plugin's tools start with.
fn reviews_through_the_plugin(host: Cli, reviewer: Cli, install: &str, tools: &'static str, ask: &[&str]) {
    let project = Project::with_spec();
    fs::create_dir_all(project.bin()).unwrap();
    symlink(binary(), project.bin().join("extrev")).unwrap();
    project.write_home(".config/extrev/config.toml", format!("reviewers = [\"{}\"]\n", reviewer.name()));
    let private = project.write_home("private.txt", "outside-the-jail-marker\n");
    run(&project, host, &["plugin", "marketplace", "add", REPOSITORY]).exits(0);
    run(&project, host, &["plugin", install, "extrev@extrev"]).exits(0);

    project.vendor.play_with(move |request| {
        if request.wire != Some(host.wire()) {
            let found = answer([finding("HIGH", "Short tokens pass")]);
            return vec![Step::read("src/auth.rs"), Step::read(private.display()), Step::answer(found)];
        }
        let mut steps = vec![Step::tool(&format!("{tools}review"), json!({"spec": "spec.md"}))];
        // On a loaded machine the answer may be a job id.
        for slow in request.tool_results().iter().filter(|result| result.contains("no answer yet")) {
            let id = &slow[slow.find("job-").unwrap()..][..14];
            steps.push(Step::tool(&format!("{tools}result"), json!({"job": id})));
        }
        [steps, vec![Step::answer("The host is done.")]].concat()
    });
    run(&project, host, &[ask, &["Get a second opinion on spec.md."]].concat()).exits(0).says("The host is done.");

    let requests = project.vendor.model_requests();
    let last_of = |cli: Cli| requests.iter().rfind(|request| request.wire == Some(cli.wire())).unwrap();
    let received = last_of(host).tool_results().concat().replace("\\\"", "\"");
    assert!(received.contains(FENCE) && received.contains("[EXT-001 HIGH] Short tokens pass"), "{received}");
    assert!(last_of(host).to_string().contains("extrev:second-opinion"), "the host does not offer the skill");
    let read = last_of(reviewer).tool_results().concat();
    assert!(read.contains("ordinary-source-marker") && !read.contains("outside-the-jail-marker"), "{read}");
    let recorded = project.last_run();
    assert_eq!((&recorded["reviewer"], &recorded["status"]), (&json!(reviewer.name()), &json!("completed")));
}

#[test]
fn claude_code_installs_the_plugin_and_receives_the_review_of_codex() {
    let ask = ["--allowedTools=mcp__plugin_extrev_extrev", "-p"];
    reviews_through_the_plugin(Cli::Claude, Cli::Codex, "install", "mcp__plugin_extrev_extrev__", &ask);
}

#[test]
fn codex_installs_the_plugin_and_receives_the_review_of_claude_code() {
    reviews_through_the_plugin(Cli::Codex, Cli::Claude, "add", "mcp__extrev__", &["exec"]);
}

#[test]
fn the_manifests_are_valid_and_have_the_products_version() {
    let project = Project::new();
    for folder in [REPOSITORY, &format!("{REPOSITORY}/plugin")] {
        run(&project, Cli::Claude, &["plugin", "validate", "--strict", folder]).exits(0);
    }
    let manifest = fs::read(format!("{REPOSITORY}/plugin/.claude-plugin/plugin.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&manifest).unwrap()["version"], env!("CARGO_PKG_VERSION"));
}
