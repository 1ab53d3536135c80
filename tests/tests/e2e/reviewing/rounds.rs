//! Reviews that converge: open, fixed and dismissed findings, and `--reuse`.

use super::*;

const GATE: [&str; 2] = ["--fail-on", "high"];

/// Returns the run's id and the problem's id.
fn first_round(project: &Project, severity: &str) -> (String, Value) {
    finds(
        project,
        [finding_with(
            severity,
            "Short tokens pass",
            json!({"quote": "token.len() > 3"}),
        )],
    );
    project.review("codex", &GATE).exits(1);
    (
        project.last_run_id(),
        project.last_run()["findings"][0]["problem"].clone(),
    )
}

fn calls_fixed(project: &Project, problem: &Value) {
    project.fake_answer(&json!({"findings": [], "fixed": [problem]}).to_string());
}

#[test]
fn a_blocker_stays_open_until_it_is_fixed_and_returns_if_the_fix_is_undone() {
    let project = project();
    let (first, problem) = first_round(&project, "BLOCKING");
    finds(&project, []);
    project
        .review("codex", &GATE)
        .exits(1)
        .says(&format!("[still open] [from run {first}]"));
    assert!(!project.last_run().to_string().contains("Short tokens pass"));

    calls_fixed(&project, &problem);
    project.review("codex", &GATE).exits(1);
    project.write("src/auth.rs", "// mended\n");
    project.review("codex", &GATE).exits(0).says("[fixed]");
    project.git(&["checkout", "src"]);
    project.review("codex", &GATE).exits(1).says("[still open]");
}

#[test]
fn a_finding_is_the_same_after_its_lines_move() {
    let project = project();
    let (_, problem) = first_round(&project, "HIGH");
    project.write(
        "src/auth.rs",
        format!("\n\n{}", project.read("src/auth.rs")),
    );
    project
        .review("codex", &[])
        .says("[still open] [quote found at src/auth.rs:4]");
    assert_eq!(project.last_run()["findings"][0]["problem"], problem);
}

#[test]
fn a_dismissal_is_shown_to_the_reviewer_and_covers_only_a_repeat_that_is_no_worse() {
    let project = project();
    let (first, problem) = first_round(&project, "HIGH");
    project
        .extrev(&[
            "set-disposition",
            &first,
            "EXT-001",
            "rejected",
            "--reason",
            "The proxy checks it.",
        ])
        .exits(0);
    assert!(
        input(
            &prompt(&project, &["--spec", "spec.md"]),
            "earlier findings"
        )
        .contains("rejected. The proxy checks it.")
    );
    finds(
        &project,
        [finding_with(
            "HIGH",
            "Reworded",
            json!({"repeats": problem}),
        )],
    );
    project.review("codex", &GATE).exits(0).says("[dismissed]");
    finds(
        &project,
        [finding_with(
            "BLOCKING",
            "Worse",
            json!({"repeats": problem}),
        )],
    );
    project.review("codex", &GATE).exits(1).says("[still open]");
}

#[test]
fn an_answer_is_reused_only_while_nothing_has_changed() {
    let project = project();
    let (first, _) = first_round(&project, "HIGH");
    let reuse = |more: &[&str]| project.review("codex", &[&["--reuse"], more].concat());
    reuse(&GATE)
        .exits(1)
        .says("its answer is reused")
        .never_says("Sending");
    project
        .extrev(&["set-disposition", &first, "EXT-001", "deferred"])
        .exits(0);
    reuse(&GATE).exits(0).says("[dismissed]");
    assert_eq!(project.runs().len(), 1);
    for more in [
        ["--model", "other"],
        ["--focus", "locks"],
        ["--role", "tests"],
    ] {
        reuse(&more).says("Sending");
    }
    project.write("unrelated", "x");
    reuse(&[]).says("Sending");
}

#[test]
fn reuse_does_not_pass_content_whose_fix_was_undone() {
    let project = project();
    let (_, problem) = first_round(&project, "BLOCKING");
    calls_fixed(&project, &problem);
    project.write("src/auth.rs", "// mended\n");
    project.review("codex", &GATE).exits(0);
    project.git(&["checkout", "src"]);
    project
        .review("codex", &["--reuse", "--fail-on", "high"])
        .exits(1);
}

#[test]
fn a_history_that_arrived_in_a_commit_gives_no_reuse_and_no_dismissal() {
    let (theirs, mine) = (project(), project());
    let (first, _) = first_round(&theirs, "HIGH");
    theirs
        .extrev(&["set-disposition", &first, "EXT-001", "rejected"])
        .exits(0);
    let gate = ["--reuse", "--fail-on", "high"];
    theirs.review("codex", &gate).exits(0).says("reused");
    mine.write(".extrev/history.json", theirs.read(".extrev/history.json"));
    mine.commit("Bring a history");
    finds(
        &mine,
        [finding_with(
            "HIGH",
            "Short tokens pass",
            json!({"quote": "token.len() > 3"}),
        )],
    );
    mine.review("codex", &gate)
        .exits(1)
        .says("Sending")
        .never_says("dismissed");
}

#[test]
fn a_dismissal_typed_into_the_history_does_not_count() {
    let project = project();
    first_round(&project, "HIGH");
    let history = project.read(".extrev/history.json");
    assert!(history.contains("\"disposition\":null"));
    project.write(
        ".extrev/history.json",
        history.replace("\"disposition\":null", "\"disposition\":\"rejected\""),
    );
    project.review("codex", &GATE).exits(1);
}

#[test]
fn calling_a_repeat_a_duplicate_closes_nothing_and_the_last_decision_stands() {
    let project = project();
    let [(first, _), (second, _)] = [(); 2].map(|()| first_round(&project, "BLOCKING"));
    let steps = [
        (&second, "duplicate", 1),
        (&second, "rejected", 0),
        (&first, "accepted", 1),
        (&first, "deferred", 0),
    ];
    for (run, value, exit) in steps {
        project
            .extrev(&["set-disposition", run, "EXT-001", value])
            .exits(0);
        project.extrev(&["verify", "--spec", "spec.md"]).exits(exit);
        project.review("codex", &GATE).exits(exit);
    }
}

#[test]
fn a_blocker_follows_its_content_to_another_name() {
    let project = project();
    project.git(&["switch", "-qc", "v1"]);
    project.write("a", "a\n");
    project.commit("Change");
    finds(&project, [finding("BLOCKING", "Unsafe")]);
    let gate = |scope: &[&str]| review(&project, &[scope, &GATE].concat());
    gate(&["--base"]).exits(1);
    let first = project.last_run_id();
    finds(&project, []);
    gate(&["--commit", "HEAD"]).exits(1).says("[still open]");
    project.git(&["branch", "-m", "v2"]);
    gate(&["--base"]).exits(1);
    let repeat = {
        finds(&project, [finding("BLOCKING", "Unsafe")]);
        gate(&["--base"]).exits(1);
        project.last_run_id()
    };
    project
        .extrev(&["set-disposition", &repeat, "EXT-001", "duplicate"])
        .exits(0);
    finds(&project, []);
    project.git(&["tag", "v2"]);
    project.write("a", "b\n");
    project.commit("Change more");
    gate(&["--base"]).exits(1).says("[still open]");
    gate(&["--commit", "HEAD"]).exits(0);
    project.extrev(&["verify", "--base"]).exits(1);
    project
        .extrev(&["set-disposition", &first, "EXT-001", "rejected"])
        .exits(0);
    project.extrev(&["verify", "--base"]).exits(0);
    gate(&["--base"]).exits(0);
}

#[test]
fn the_findings_block_names_what_is_still_open() {
    let project = project();
    let (first, _) = first_round(&project, "BLOCKING");
    finds(&project, []);
    project.review("codex", &[]).exits(0);
    let line = format!("**Still open**: BLOCKING EXT-001 of run {first}: Short tokens pass");
    project
        .extrev(&["findings-block", &project.last_run_id()])
        .exits(0)
        .says(&line);
}

#[test]
fn a_blocker_outlives_the_arrival_of_correctless() {
    let project = project();
    let (first, _) = first_round(&project, "BLOCKING");
    let seed = ".correctless/meta/external-review-history.json";
    project.write(seed, r#"{"reviews": []}"#);
    finds(&project, []);
    project
        .review("codex", &GATE)
        .exits(1)
        .says(&first)
        .never_says("is not used");
    project.write(seed, r#"{"reviews": [{"run_id": "by-the-script"}]}"#);
    project
        .review("codex", &GATE)
        .exits(1)
        .says("external-review-history.json is a second history");
    std::fs::remove_file(project.repo().join(".extrev/history.json")).unwrap();
    project.extrev(&["verify"]).exits(1).says(&first);
}
