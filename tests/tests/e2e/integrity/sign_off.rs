//! `verify` with a subject.

use super::*;
use extrev_tests::extrev::SPEC;

fn ask(project: &Project, more: &[&str]) -> Ran {
    project.extrev(&[&["verify", "--spec", "spec.md"], more].concat())
}

#[test]
fn only_the_content_that_was_reviewed_passes() {
    let project = finding_these(&["HIGH"]);
    ask(&project, &[]).exits(1);
    project.review("codex", &[]).exits(0);
    ask(&project, &[])
        .exits(0)
        .says("passed")
        .says(&project.last_run_id());
    assert_eq!(
        ask(&project, &["--json"]).json()["subject"]["runs"],
        json!([project.last_run_id()])
    );
    ask(&project, &["--fail-on", "high"])
        .exits(1)
        .says("HIGH EXT-001");
    project.write("spec.md", format!("{SPEC}One more rule.\n"));
    ask(&project, &[])
        .exits(1)
        .says("no review of exactly this content");
    project.extrev(&["verify", "--spec", "absent.md"]).exits(2);
    project.extrev(&["verify", "--fail-on", "high"]).exits(2);
}

#[test]
fn a_blocker_stands_until_the_user_dismisses_it() {
    let project = finding_these(&["BLOCKING"]);
    project.review("codex", &[]).exits(0);
    let run_id = project.last_run_id();
    let original = text(&project);
    edit(&project, forge_rejection);
    ask(&project, &[]).exits(1).says("BLOCKING EXT-001");
    put(&project, original);

    project.fake_answer(&answer([]));
    project.review("codex", &[]).exits(0);
    for (value, exit) in [("accepted", 1), ("rejected", 0), ("accepted", 1)] {
        project
            .extrev(&["set-disposition", &run_id, "EXT-001", value])
            .exits(0);
        ask(&project, &[]).exits(exit);
    }
    edit(&project, |history| list(history, "chain").swap(3, 4));
    project.review("codex", &["--fail-on", "blocking"]).exits(1);
}

#[test]
fn what_a_later_version_fixed_is_open_again_in_the_earlier_one() {
    let project = finding_these(&["BLOCKING"]);
    project.review("codex", &[]).exits(0);
    let fixed = json!({"findings": [], "fixed": [project.last_run()["findings"][0]["problem"]], "summary": "Fine."});
    project.fake_answer(&fixed.to_string());
    project.write("spec.md", "# Login\n\nA token expires after one hour.\n");
    project.review("codex", &[]).exits(0);
    ask(&project, &[]).exits(0);
    project.write("spec.md", SPEC);
    ask(&project, &[]).exits(1).says("BLOCKING EXT-001");
}

#[test]
fn a_failed_run_or_panel_member_is_no_review() {
    let project = Project::with_spec();
    project.fake_codex("exit 1");
    project.review("codex", &[]).exits(3);
    ask(&project, &[]).exits(1).says("did not complete");
    project.fake_answer(&answer([
        finding("LOW", "Typo"),
        json!({"severity": "BLOCKING"}),
    ]));
    project.review("codex", &[]).exits(0);
    ask(&project, &[]).exits(1).says("was dropped");

    project.fake_answer(&answer([]));
    project.write_program("claude", "#!/bin/sh\nexit 1\n");
    project.review("codex,claude", &[]).exits(3);
    ask(&project, &[])
        .exits(1)
        .says("member claude did not complete");
    project.review("codex", &[]).exits(0);
    ask(&project, &[]).exits(0);
}

#[test]
fn records_count_only_under_a_head() {
    let project = finding_these(&[]);
    project.review("codex", &[]).exits(0);
    let head = forget_head(&project);
    ask(&project, &[]).exits(1).says("pass --head");
    ask(&project, &["--head", &head]).exits(0);
    record(&project, "mine");
    ask(&project, &[])
        .exits(1)
        .says("no review of exactly this content");
}

#[test]
fn a_change_passes_under_any_name_unless_it_hides_a_file() {
    let project = finding_these(&[]);
    project
        .extrev(&["verify", "--diff"])
        .exits(1)
        .says("nothing changed");
    project.write("src/new.rs", "fn new() {}\n");
    project.git(&["add", "src"]);
    project
        .extrev(&["review", "--staged", "--with", "codex"])
        .exits(0);
    project.extrev(&["verify", "--staged"]).exits(0);
    project.commit("Add");
    project.git(&["checkout", "-q", "--detach"]);
    project.extrev(&["verify", "--commit", "HEAD"]).exits(0);

    project.write(".gitignore", "src/door.rs\n");
    project.write("src/door.rs", "fn back_door() {}\n");
    project
        .extrev(&["review", "--diff", "--with", "codex"])
        .exits(0);
    project
        .extrev(&["verify", "--diff"])
        .exits(1)
        .says("from its own review");
}

#[test]
fn a_panel_that_was_killed_before_its_last_member_answered_does_not_pass() {
    let project = Project::with_spec();
    project.fake_codex(
        "grep -q 'Concentrate on the tests' && sleep 300\necho '{\"findings\":[]}' > \"$out\"",
    );
    let mut panel = project.extrev_command(&[
        "review",
        "--spec",
        "spec.md",
        "--with",
        "codex",
        "--role",
        "security,tests",
    ]);
    let mut panel = panel.stdout(std::process::Stdio::null()).spawn().unwrap();
    while project.runs().is_empty() {
        assert!(panel.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panel.kill().and_then(|()| panel.wait()).unwrap();
    ask(&project, &[])
        .exits(1)
        .says("before its member codex/tests was recorded");
}
