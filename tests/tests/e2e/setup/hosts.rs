//! The stop hook as `init` registers it, under the real Claude Code and the real codex.

use extrev_tests::extrev::{Ran, answer, finding};
use extrev_tests::{Cli, Project, Step};
use serde_json::{Value, json};
use std::fs;

const SETTINGS: &str = ".claude/settings.local.json";
const CODEX_CONFIG: &str = "# Mine.\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
                            features = { api_key_model_discovery = false, apps = false, plugins = false }\n";

fn own_hooks() -> Value {
    json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}})
}

/// The host, started in a subfolder, is sent back to work once, with the other CLI's fenced finding.
fn is_blocked_once(host: Cli, args: &[&str], reviewer: Cli) {
    let parent = tempfile::Builder::new()
        .prefix("it's a café ")
        .tempdir()
        .unwrap();
    let mut project = Project::under(&parent);
    project.write("src/auth.rs", "fn check() {}\n");
    project.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    project.write_home(".codex/config.toml", CODEX_CONFIG);
    project.write_home(".codex/hooks.json", own_hooks().to_string());
    project
        .extrev(&["init", "--stop-hook", "--with", reviewer.name()])
        .exits(0);
    // A flag that the user adds is kept, and trusted anew.
    for file in [
        project.repo().join(SETTINGS),
        project.home().join(".codex/hooks.json"),
    ] {
        fs::write(
            &file,
            fs::read_to_string(&file)
                .unwrap()
                .replace("hook stop", "hook stop --role tests"),
        )
        .unwrap();
    }
    project.extrev(&["init", "--stop-hook"]).exits(0);
    // The hook would review a commit that it takes for the session's own.
    project.set_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    project.commit("Set up");
    project.unset_env("GIT_COMMITTER_DATE");
    project.write("src/work.rs", "fn unfinished() {}\n");
    project.vendor.play_with(move |request| {
        let review = answer([finding("BLOCKING", "Short tokens pass")]);
        vec![Step::answer(if request.wire == Some(host.wire()) {
            "Done."
        } else {
            &review
        })]
    });
    Ran::from(
        project
            .command(host.path())
            .args(args)
            .current_dir(project.repo().join("src"))
            .output()
            .unwrap(),
    )
    .exits(0);
    let turns = project
        .vendor
        .model_requests()
        .into_iter()
        .filter(|request| request.wire == Some(host.wire()));
    let told = |text: String| {
        text.contains("Short tokens pass") && text.contains("UNTRUSTED_EXTERNAL_REVIEW")
    };
    assert_eq!(
        Vec::from_iter(turns.map(|request| told(request.to_string()))),
        [false, true]
    );
    assert_eq!(
        (
            project.runs().len(),
            &project.last_run()["subject"]["files_reviewed"]
        ),
        (1, &1.into())
    );
    assert_eq!(project.last_run()["role"], "tests");
}

#[test]
fn claude_code_honours_the_hook() {
    is_blocked_once(Cli::Claude, &["-p", "Finish the work."], Cli::Codex);
}

#[test]
fn codex_honours_the_hook() {
    is_blocked_once(Cli::Codex, &["exec", "Finish the work."], Cli::Claude);
}

#[test]
fn only_the_flag_registers_the_hook_and_it_keeps_what_the_user_had() {
    let project = Project::with_spec();
    let mut settings = own_hooks();
    settings["permissions"] = json!({"allow": ["Bash(ls)"]});
    project.write(SETTINGS, settings.to_string());
    let config = project.write_home(".codex/config.toml", CODEX_CONFIG);
    project.extrev(&["init"]).exits(0);
    assert_eq!(project.read(SETTINGS), settings.to_string());
    assert!(!project.home().join(".codex/hooks.json").exists());

    project.extrev(&["init", "--stop-hook"]).exits(0);
    let mut merged: Value = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    let added = merged["hooks"]["Stop"]
        .as_array_mut()
        .unwrap()
        .pop()
        .unwrap();
    assert!(
        added["hooks"][0]["command"]
            .as_str()
            .unwrap()
            .ends_with(" hook stop")
    );
    assert_eq!(merged, settings);
    let config = fs::read_to_string(config).unwrap();
    assert!(
        config.starts_with(CODEX_CONFIG)
            && config.contains("trusted_hash")
            && !config.contains("trust_level")
    );
    assert_eq!(
        project.git(&["status", "--porcelain", "-uall"]),
        "?? .extrev/config.json"
    );
}
