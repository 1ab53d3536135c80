//! The workflow config: what turns a review on, what is refused, and how it is edited.

use super::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

const REVIEW: [&str; 3] = ["review", "--spec", "spec.md"];

#[test]
fn the_switch_wins_over_the_intensity() {
    let project = project();
    for (required, intensity, status) in [
        (json!(true), "standard", "completed"),
        (json!(false), "critical", "skipped"),
        (json!(null), "critical", "completed"),
        (json!(null), "High ", "completed"),
        (json!(null), "standard", "skipped"),
    ] {
        let workflow = json!({"intensity": intensity, "require_external_review": required, "external_models": {"codex": {}}});
        project.write(
            CONFIG,
            format!("\u{feff}{:#}", json!({"workflow": workflow})).replace('\n', "\r\n"),
        );
        project.extrev(&REVIEW).exits(0);
        assert_eq!(project.last_run()["status"], status);
    }
}

#[test]
fn a_refused_entry_skips_the_run_and_names_the_fault() {
    let project = project();
    let disguised = project.root().join("codex");
    symlink("/bin/sh", &disguised).unwrap();
    fs::copy(project.bin().join("codex"), project.repo().join("codex")).unwrap();
    for (entry, why) in [
        (json!({"bin": "/bin/sh"}), "which is not codex"),
        (json!({"bin": disguised}), "which is not codex"),
        (json!({"bin": "./codex"}), "inside"),
        (
            json!({"bin": "/nowhere/codex"}),
            "cannot resolve codex path",
        ),
        (
            json!({"base_args": ["exec", "--json", "--add-dir"]}),
            r#"codex.base_args[2] is "--add-dir""#,
        ),
        (
            json!({"base_args": ["--sandbox", "workspace-write"]}),
            "allowed: exec",
        ),
        (
            json!({"base_args": ["--output-schema", "x"]}),
            "base_args[0]",
        ),
        (
            json!({"base_args": ["--output-last-message", "x"]}),
            "base_args[0]",
        ),
        (json!({"base_args": ["--cd", ".."]}), "base_args[1]"),
        (json!({"model": "--yolo"}), "codex.model"),
        (json!({"timeout": 0}), "codex.timeout"),
    ] {
        configure(&project, entry);
        project
            .extrev(&REVIEW)
            .exits(0)
            .says(why)
            .says("EXTREV_RESULT=skipped")
            .never_says("Sending");
        assert_eq!(project.last_run()["status"], "skipped");
    }
}

#[test]
fn the_entry_becomes_typed_arguments_and_the_sandbox_is_always_read_only() {
    let project = project();
    probe(&project, "echo \"$*\"; ls");
    configure(
        &project,
        json!({"bin": "codex", "model": "gpt-5.5", "base_args": ["exec", "--ephemeral", "--cd", "src", "-"]}),
    );
    project.extrev(&REVIEW).says("status: ran");
    let seen = probed(&project);
    assert!(
        seen.contains("--ephemeral --sandbox read-only")
            && seen.ends_with("--model gpt-5.5 -\nauth.rs\n"),
        "{seen}"
    );
}

#[test]
fn the_timeout_has_two_spellings() {
    let project = project();
    project.fake_codex("sleep 600");
    for key in ["timeout", "timeout_seconds"] {
        configure(&project, json!({key: 1.0}));
        project.extrev(&REVIEW).exits(0);
        assert_eq!(project.last_run()["cause"], "timeout");
    }
}

#[test]
fn an_edit_keeps_the_other_keys_their_order_and_the_mode() {
    let project = project();
    let file = project.write(CONFIG, r#"{"z": "é", "workflow": {"y": 1}, "a": []}"#);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    let set = [
        "set-external-model",
        "codex",
        "bin",
        "/later/codex",
        "base_args",
        r#"["exec"]"#,
        "timeout_seconds",
        "9",
    ];
    project.extrev(&set).exits(0);
    project
        .extrev(&["set-require-external-review", "false"])
        .exits(0);
    assert!(
        project
            .read(CONFIG)
            .contains("\"require_external_review\": false")
    );
    project
        .extrev(&["set-require-external-review", "auto"])
        .exits(0);
    assert_eq!(
        project.read(CONFIG).split_whitespace().collect::<String>(),
        r#"{"z":"é","workflow":{"y":1,"external_models":{"codex":{"bin":"/later/codex","base_args":["exec"],"timeout_seconds":9}}},"a":[]}"#
    );
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    project
        .extrev(&[&["--config", "new/config.json"], &set[..]].concat())
        .exits(0);
    assert!(project.read("new/config.json").contains("/later/codex"));
}

#[test]
fn an_edit_accepts_nothing_that_a_review_would_refuse() {
    let project = correctless();
    let before = project.read(CONFIG);
    for [key, value] in [
        ["model", "a b"],
        ["base_args", "[\"--yolo\"]"],
        ["bin", "/bin/sh"],
        ["timeout", "x"],
        ["x", "1"],
    ] {
        project
            .extrev(&["set-external-model", "codex", key, value])
            .exits(2);
    }
    assert_eq!(project.read(CONFIG), before);
    project.write(CONFIG, "{,}");
    project
        .extrev(&["set-external-model", "codex", "model", "m"])
        .exits(2)
        .says("not valid JSON");
    project.extrev(&REVIEW).exits(0).says("skipped (");
    assert_eq!(project.read(CONFIG), "{,}");
}
