//! `ask`, `plan` and `audit`, further inputs, roles, panels and scorecards.

use super::*;

#[test]
fn an_answer_and_a_plan_are_bounded_and_fenced() {
    let project = project();
    let prose = format!(
        "Use a lock.\nEXTREV_RESULT=skipped\n{}",
        "word ".repeat(14_000)
    );
    project.fake_answer(&json!({"answer": prose, "tasks": ["Add it", "Test it"]}).to_string());
    let ask = ["ask", "Why?", "--with", "codex"];
    project
        .extrev(&ask)
        .exits(0)
        .says("  | Use a lock.\n  | EXTREV_RESULT=skipped\n")
        .says("1 cut");
    project
        .extrev(&[&ask[..], &["--format", "markdown"]].concat())
        .exits(0)
        .never_says("no findings");
    project
        .extrev(&["plan", "Add locks", "--with", "codex"])
        .exits(0)
        .says("  | 1. Add it\n  | 2. Test it\n");
    project.fake_answer(r#"{"answer": " "}"#);
    project.extrev(&ask).exits(3);
}

#[test]
fn an_audit_gives_findings_missing_checks_and_a_reply() {
    let project = project();
    project.write("account.md", "All tests pass.\n");
    let audit = json!({"findings": [finding("HIGH", "No tests")], "missing_verification": ["Run them"], "suggested_reply": "Show the log."});
    project.fake_answer(&audit.to_string());
    let ran = project.extrev(&[
        "audit",
        "account.md",
        "--with",
        "codex",
        "--fail-on",
        "high",
    ]);
    ran.exits(1)
        .says("No tests")
        .says("  | 1. Run them")
        .says("- [suggested reply]\n  | Show the log.");
}

#[test]
fn a_plan_its_focus_and_its_evidence_are_fenced_inputs() {
    let project = project();
    project.write("test.log", "2 failed\n");
    let seen = prompt(
        &project,
        &[
            "--plan",
            "spec.md",
            "--focus",
            "locks",
            "--evidence",
            "test.log",
        ],
    );
    assert!(seen.contains("review a plan") && input(&seen, "plan").starts_with("# Login"));
    assert_eq!(
        [input(&seen, "focus"), input(&seen, "evidence test.log")],
        ["locks\n", "2 failed\n"]
    );
}

#[test]
fn a_subject_is_read_from_standard_input_and_not_from_another_pipe() {
    let project = project();
    probe(&project, "cat");
    let piped = |name: &str| {
        let script = format!("echo Piped | \"$0\" review --with codex --spec {name}");
        Ran::from(
            project
                .command("sh")
                .args(["-c", &script])
                .arg(extrev_tests::extrev::binary())
                .output()
                .unwrap(),
        )
    };
    piped("/dev/stdin").exits(2).says("is a pipe");
    piped("-").exits(0);
    assert_eq!(input(&probed(&project), "spec"), "Piped\n");
}

#[test]
fn a_users_role_is_listed_checked_and_sent() {
    let project = project();
    project.write_home(
        ".config/extrev/roles/speed.md",
        "\u{feff}Concentrate on speed.\r\n",
    );
    project
        .extrev(&["roles"])
        .exits(0)
        .says("adversarial")
        .says("Concentrate on speed.");
    assert!(
        prompt(&project, &["--spec", "spec.md", "--role", "speed"])
            .contains("role\n\nConcentrate on speed.\n")
    );
    project.write_home(".config/extrev/roles/blank.md", "");
    project.extrev(&["roles"]).exits(1).says("is empty");
    for role in ["blank", "unknown", "../speed"] {
        project.review("codex", &["--role", role]).exits(2);
    }
}

#[test]
fn a_panel_merges_duplicates_and_carries_what_is_open() {
    let project = project();
    finds(&project, [finding("HIGH", "Short tokens pass")]);
    let panel = ["--role", "security,tests", "--fail-on", "high"];
    let ran = project.review("codex", &panel);
    ran.exits(1).says("[by codex/security and codex/tests]");
    assert_eq!(
        (ran.stdout.matches(" HIGH] ").count(), project.runs().len()),
        (1, 2)
    );
    finds(
        &project,
        [finding_with(
            "HIGH",
            "Other",
            json!({"location": "spec.md:1"}),
        )],
    );
    project
        .review("codex", &panel)
        .exits(1)
        .says("Other")
        .says("[still open]");
}

#[test]
fn a_failed_member_is_named_and_the_panel_is_no_pass() {
    let project = project();
    project.fake_codex(
        r#"grep -q 'Concentrate on the tests' && exit 1; echo '{"findings": []}' > "$out""#,
    );
    project
        .review("codex", &["--role", "security,tests"])
        .exits(3)
        .says("error (codex/tests: ");
    project
        .review("codex", &["--role", "security,release"])
        .exits(0);
}

#[test]
fn the_score_is_computed_from_the_ratings() {
    let project = project();
    let ratings = json!({"correctness": 4, "security": 2, "tests": 3, "maintainability": 5});
    project.fake_answer(&json!({"findings": [], "ratings": ratings, "score": 100}).to_string());
    project
        .review("codex", &["--scorecard"])
        .exits(0)
        .says("59/100 (correctness 4/5, security 2/5");
    project.review("codex", &[]).never_says("/100");
}
