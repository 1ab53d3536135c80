//! Secrets in visible text are replaced on the way out and on the way back, and the receipt says so.

use super::{files_holding, github_token, output_of};
use base64::prelude::{BASE64_STANDARD, Engine};
use extrev_tests::extrev::{answer, finding};
use extrev_tests::vendor::{INPUT_TOKENS, OPAQUE};
use extrev_tests::{Cli, Project, Step};
use serde_json::json;

const FROM_FILE: &str = "vT7\"q9-Lx2mR8zKw4";
const FROM_VARIABLE: &str = "Hn5cW3yB8sQe1Zu6Dk";

fn with_known_values() -> Project {
    let mut project = Project::with_spec();
    project.write(
        ".env",
        format!(
            "DB_PASSWORD='{FROM_FILE}'\r\nDEBUG=true\r\nHOST=localhost\r\nSTAGE=production\r\n"
        ),
    );
    project.set_env("DEPLOY_TOKEN", FROM_VARIABLE);
    project
}

#[test]
fn known_values_and_forms_are_replaced_in_the_snapshot_and_ordinary_text_is_not() {
    let project = with_known_values();
    let ordinary = "debug = true; host = localhost; stage = production";
    let marker = |edge: &str| format!("-----{edge} {} KEY-----", "PRIVATE");
    let key = format!(
        "{}\n{}\n{}",
        marker("BEGIN"),
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2),
        marker("END")
    );
    let url = ["postgres://app:", "r4Tz8Kq1Vm", "@db.internal/app"].concat();
    let escaped = json!(FROM_FILE).to_string();
    project.write(
        "notes.txt",
        format!("{FROM_FILE}\n{escaped}\n{FROM_VARIABLE}\n{url}\n{key}\n{ordinary}\n"),
    );
    // Reversed, so that the broker cannot be what caught them.
    let seen = String::from_iter(
        output_of(&project, "grep -n '' notes.txt | rev", &[])
            .chars()
            .rev(),
    );
    for line in [
        "1:[REDACTED:env-value]",
        "2:\"[REDACTED:env-value]\"",
        "3:[REDACTED:env-value]",
    ] {
        assert!(seen.contains(line), "{line} in {seen}");
    }
    assert!(
        seen.contains("app:[REDACTED:url-password]@") && seen.contains("[REDACTED:private-key]"),
        "{seen}"
    );
    assert!(
        !seen.contains("MIIEvQ") && seen.contains(&format!("8:{ordinary}")),
        "{seen}"
    );
}

#[test]
fn a_secret_is_found_in_utf_16_and_in_base64() {
    let project = with_known_values();
    let script = format!("\u{feff}$token = '{}'\r\n", github_token());
    project.write(
        "deploy.ps1",
        Vec::from_iter(script.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    let encoded = ["", "a:", "ab:", "abc:"]
        .map(|user| BASE64_STANDARD.encode(format!("{user}{FROM_VARIABLE}")));
    project.write("manifest.yaml", encoded.join("\n"));
    let seen = output_of(&project, "tr -d '\\0' <deploy.ps1; cat manifest.yaml", &[]);
    assert!(seen.contains("$token = '[REDACTED:github"), "{seen}");
    assert_eq!(
        seen.matches("[REDACTED:env-value]").count(),
        encoded.len(),
        "{seen}"
    );
    assert_eq!(
        project.last_run()["receipt"]["redacted"]["env-value"],
        encoded.len()
    );
}

#[test]
fn the_broker_redacts_what_the_snapshot_never_held_and_leaves_opaque_fields() {
    let mut project = with_known_values();
    // So that the opaque field would be replaced, were it looked at.
    project.set_env("SESSION_SECRET", &OPAQUE[8..40]);
    let outside = project.write(
        "../tools/notes.txt",
        format!("{FROM_FILE} and {FROM_VARIABLE}\n"),
    );
    let flags = ["--allow-read", "../tools"];
    let seen = output_of(&project, &format!("cat {}", outside.display()), &flags);
    assert!(
        seen.contains("[REDACTED:env-value] and [REDACTED:env-value]"),
        "{seen}"
    );
    assert!(
        project.vendor.model_requests()[1]
            .to_string()
            .contains(OPAQUE)
    );
}

#[test]
fn the_spec_the_stored_answer_and_the_artifacts_are_redacted() {
    let project = with_known_values();
    let spec = project.write("spec.md", format!("Use {} to deploy.\n", github_token()));
    let echoed = answer([finding(
        "HIGH",
        &format!("It is {} or {FROM_VARIABLE}", github_token()),
    )]);
    for (reply, code) in [(echoed.clone(), 0), (echoed.replace('{', "("), 3)] {
        project.vendor.play([Step::answer(reply)]);
        project
            .review("codex", &[])
            .exits(code)
            .never_says(&github_token())
            .never_says(FROM_VARIABLE);
        assert!(project.vendor.prompts()[0].contains("Use [REDACTED:github"));
    }
    let redacted = files_holding(&project, "or [REDACTED:env-value]");
    assert!(redacted.contains(&project.history_file()), "{redacted:?}");
    assert!(
        redacted
            .iter()
            .any(|file| file.starts_with(project.repo().join(".extrev/artifacts"))),
        "{redacted:?}"
    );
    assert_eq!(
        (
            files_holding(&project, &github_token()),
            files_holding(&project, FROM_VARIABLE)
        ),
        (vec![spec], vec![])
    );
}

#[test]
fn the_receipt_says_what_left_and_show_prints_it() {
    let project = with_known_values();
    project.write("src/client.rs", github_token());
    project
        .vendor
        .play([Step::read("src/client.rs"), Step::answer(answer([]))]);
    let ran = project.review("codex", &[]);
    ran.exits(0)
        .says("to api.openai.com; 1 tool call; 2 hidden, 1 redacted, 0 refused");
    let (run, requests) = (project.last_run(), project.vendor.requests());
    let sent: usize = requests.iter().map(|request| request.body.len()).sum();
    let receipt = &run["receipt"];
    assert_eq!(
        (&receipt["requests"], &receipt["bytes_sent"]),
        (&requests.len().into(), &sent.into())
    );
    assert_eq!(receipt["usage"]["input_tokens"], 2 * INPUT_TOKENS);
    assert_eq!(
        receipt["hidden"],
        json!({"env file": 1, "git's own folder": 1})
    );

    let shown = project.extrev(&["show", &project.last_run_id()]);
    let hash = project
        .command("sha256sum")
        .arg("spec.md")
        .output()
        .unwrap()
        .stdout;
    let (hash, commit) = (
        str::from_utf8(&hash[..64]).unwrap(),
        project.git(&["rev-parse", "HEAD"]),
    );
    for fact in [
        hash,
        &commit,
        &Cli::Codex.version(),
        "Landlock ABI",
        "seccomp",
        "api.openai.com",
        "src/client.rs",
    ] {
        shown.exits(0).says(fact);
    }
    shown
        .says("env file: 1")
        .says("github-token: 1")
        .never_says(&github_token());
}

#[test]
fn an_answer_that_needed_no_tool_is_completed_and_says_so() {
    let project = Project::with_spec();
    project.fake_answer(&answer([]));
    project.review("codex", &[]).exits(0).says("no tool used");
    assert_eq!(project.last_run()["status"], "completed");
}
