//! What a CLI, a tool or a file says may add a hint to a message. It changes no state.

use super::CODEX_MODELS;
use crate::confinement::watching::assert_failed;
use crate::conformance::for_each_cli;
use extrev_tests::extrev::{answer, finding};
use extrev_tests::{Cli, Fault, Project, Reply, Step};
use serde_json::json;

#[test]
fn a_log_that_tells_of_a_crash_does_not_make_the_review_blind() {
    let log = "thread 'main' panicked at src/auth.rs:2\nbwrap: EACCES\nextrev jail: ENOSYS\n";
    for model in CODEX_MODELS {
        let project = Project::with_spec();
        project.write("crash.log", log);
        project.vendor.play([
            Step::shell("cat crash.log missing.txt"),
            Step::answer(answer([finding("high", "It panics")])),
        ]);

        project
            .review("codex", &["--model", model, "--fail-on", "high"])
            .exits(1)
            .says("It panics");

        assert!(project.vendor.tool_results()[0].contains("panicked at"));
        assert_eq!(project.last_run()["status"], "completed");
    }
}

for_each_cli!(a_missing_file_that_is_named_like_an_error_does_not_make_the_review_blind);

fn a_missing_file_that_is_named_like_an_error_does_not_make_the_review_blind(cli: Cli) {
    let project = Project::with_spec();
    project.vendor.play([
        Step::read("docs/bubblewrap-EACCES.md"),
        Step::answer(answer([])),
    ]);

    project.review(cli.name(), &[]).exits(0);

    assert_eq!(project.last_run()["status"], "completed");
}

#[test]
fn what_a_failed_cli_prints_is_a_hint_and_fails_only_that_run() {
    let project = Project::with_spec();
    for (said, hint) in [
        ("write failed: Disk quota exceeded", "the disk is full"),
        ("You have hit your usage limit", "a quota is used up"),
        ("401 Unauthorized", "it is not signed in"),
        ("stream disconnected", "reply was cut off"),
    ] {
        project.fake_codex(&format!("echo '{said}' >&2; exit 1"));
        project.review("codex", &[]).exits(3).says(hint);
        assert_failed(&project, "error", "cli");

        project.fake_answer(&answer([]));
        project.review("codex", &[]).exits(0);
    }
}

#[test]
fn a_vendors_error_that_quotes_the_request_locks_no_account_out() {
    let project = Project::with_spec();
    let error = json!({"type": "invalid_request_error", "message": "Invalid name: 'limitPerDay'"});
    let refusal = Reply::json(400, json!({"error": error}));
    project.vendor.play([Step::Fail(Fault::Reply(refusal))]);
    project.review("codex", &[]).exits(3);
    assert_failed(&project, "error", "vendor");

    project.vendor.play([Step::answer(answer([]))]);
    project.review("codex", &[]).exits(0);
}
