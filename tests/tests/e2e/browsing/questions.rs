//! `list`, `findings` and `stats`.

use super::{sample, with_runs, with_titles};
use extrev_tests::Project;
use extrev_tests::extrev::{Ran, answer, finding};
use serde_json::{Value, json};
use std::process::Stdio;

fn records(project: &Project, command: &str) -> Vec<Value> {
    let ran = project.extrev(&Vec::from_iter(
        command.split(' ').chain(["--format", "jsonl"]),
    ));
    ran.exits(0)
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn column(project: &Project, command: &str, field: &str) -> String {
    Vec::from_iter(
        records(project, command)
            .iter()
            .map(|record| record[field].as_str().unwrap().to_owned()),
    )
    .join(", ")
}

#[test]
fn a_review_that_was_just_made_is_listed_with_its_evidence_and_tokens() {
    let project = Project::with_spec();
    let mut quoted = finding("HIGH", "Short tokens pass");
    quoted["quote"] = "token.len() > 3".into();
    project.fake_answer(&answer([quoted]));
    project.review("codex", &[]).exits(0);
    project
        .extrev(&["list", "--since", "1d"])
        .exits(0)
        .says(&project.last_run_id())
        .says("1 open");
    project
        .extrev(&["findings"])
        .exits(0)
        .says("Short tokens pass  src/auth.rs:2")
        .never_says("\x1b");
    let stats = &records(&project, "stats")[0];
    assert_eq!(
        (&stats["input_tokens"], &stats["evidence_share"]),
        (&json!(1234), &json!(1.0))
    );
}

#[test]
fn each_filter_picks_its_runs() {
    let project = sample();
    for (filter, expected) in [
        ("", "clean, failed, first, old"),
        (" --subject LOGIN", "failed, first"),
        (" --subject bill", "old"),
        (" --reviewer codex,gemini", "old"),
        (" --role security --status completed", "clean, first"),
        (" --kind ask", ""),
        (" --severity high", "first"),
        (" --disposition none", "first, old"),
        (" --severity blocking --disposition rejected", ""),
        (" --since 2026-03-03", "clean, failed"),
        (" --until 2026-03-01", "old"),
        (
            " --since 2026-03-02T09:00+01:00 --until 2026-03-02T08:00",
            "first",
        ),
        (" --text well", "clean"),
        (" --text café", "first"),
        (" --run old", "old"),
        (" -n 1", "clean"),
    ] {
        assert_eq!(
            column(&project, &format!("list{filter}"), "run_id"),
            expected,
            "{filter}"
        );
    }
    project
        .extrev(&["list", "--since", "soon"])
        .exits(2)
        .says("such as 7d");
}

#[test]
fn each_filter_picks_its_findings_most_severe_first() {
    let project = sample();
    for (filter, expected) in [
        (
            "",
            "Tokens never expire, Invented call, Weak hash, Rounding drifts",
        ),
        (" --severity HIGH", "Tokens never expire, Invented call"),
        (
            " --disposition none,accepted --reviewer claude",
            "Tokens never expire, Weak hash",
        ),
        (" --text ISSUE(ttl)", "Tokens never expire"),
        (" --until 2026-03-01", "Rounding drifts"),
    ] {
        assert_eq!(
            column(&project, &format!("findings{filter}"), "title"),
            expected,
            "{filter}"
        );
    }
}

#[test]
fn a_run_that_failed_or_left_a_finding_open_is_never_shown_as_clean() {
    sample()
        .extrev(&["list", "--run", "failed"])
        .exits(0)
        .says("error: quota")
        .never_says("no findings");
    let project = Project::with_spec();
    for findings in [vec![finding("HIGH", "Short tokens pass")], vec![]] {
        project.fake_answer(&answer(findings));
        project.review("codex", &[]).exits(0);
    }
    project
        .extrev(&["list", "-n1"])
        .says("1 open")
        .never_says("no findings");
}

#[test]
fn stats_count_by_reviewer_and_role() {
    let stats = records(&sample(), "stats");
    let expected = json!({"reviewer": "claude", "role": "security", "runs": 3, "failed": 1, "failures": {"quota": 1},
        "millis": 40_500, "median_millis": 20_000, "input_tokens": 3000, "output_tokens": 150, "findings": 3,
        "decided": 2, "accepted": 1, "modified": 0, "accepted_share": 0.5, "quoted": 3, "evidence_found": 2,
        "evidence_share": 2.0 / 3.0});
    assert_eq!(stats[0], expected);
    assert_eq!(
        (
            stats.len(),
            &stats[1]["reviewer"],
            &stats[1]["accepted_share"]
        ),
        (2, &json!("codex"), &Value::Null)
    );
}

#[test]
fn a_table_says_what_it_left_out_and_the_other_formats_leave_out_nothing() {
    let project = with_titles(vec!["Again"; 35]);
    project
        .extrev(&["findings"])
        .exits(0)
        .says("The newest 30 of 35 problems");
    assert_eq!(
        project
            .extrev(&["findings", "--limit", "0"])
            .stdout
            .lines()
            .count(),
        36
    );
    assert_eq!(records(&project, "findings").len(), 35);
}

#[test]
fn no_csv_cell_is_a_formula_and_json_keeps_the_text() {
    let project = with_titles(["=1+1", "\t@SUM(A1)", "a;-2,\"b\"\n+3"]);
    let csv = project.extrev(&["findings", "--format", "csv"]);
    csv.exits(0)
        .says(",'=1+1,")
        .says(",'@SUM(A1),")
        .says(r#","a;'-2,""b"" +3","#);
    assert_eq!(csv.stdout.lines().count(), 4);
    assert_eq!(records(&project, "findings")[1]["title"], "\t@SUM(A1)");
}

#[test]
fn stored_text_cannot_drive_a_terminal() {
    let text = "a\x1b]0;b\x07\u{9b}2J\u{202e}\nc";
    let finding = json!({"id": text, "title": text, "location": text, "disposition": text});
    let project = with_runs([
        json!({"run_id": text, "spec_slug": text, "timestamp": text, "reviewer": text,
        "role": text, "cause": text, "findings": [finding]}),
    ]);
    for command in ["list", "findings", "stats"] {
        for (format, lines) in [
            ("table", if command == "stats" { 4 } else { 2 }),
            ("csv", 2),
            ("jsonl", 1),
        ] {
            let mut coloured = project.extrev_command(&[command, "--format", format]);
            let ran = Ran::from(coloured.env("CLICOLOR_FORCE", "1").output().unwrap());
            ran.exits(0)
                .never_says("\x1b]")
                .never_says("\x07")
                .never_says("\u{9b}")
                .never_says("\u{202e}");
            assert_eq!(ran.stdout.lines().count(), lines, "{}", ran.stdout);
        }
    }
}

#[test]
fn records_with_fields_of_any_type_are_shown() {
    let project = Project::new();
    let huge = r#""receipt": {"millis": 18446744073709551615, "usage": {"input_tokens": 18446744073709551615}}"#;
    let runs = [
        r#"{"run_id": 7, "model": null, "status": "completed", "findings": ["x", {"id": 1, "title": ["t"], "severity": "p1"}]}"#,
        r#"{"run_id": "twice", "run_id": "caf\u00e9", "findings": {"a": 1}, "subject": "s", "receipt": [1], "\ud800": 2}"#,
        &format!(
            r#"{{"run_id": "\ud800", "status": "completed", {huge}}}, {{"status": "completed", {huge}}}"#
        ),
        "null",
    ];
    project.write(
        ".extrev/history.json",
        format!("\u{feff}{{\"reviews\": [\r\n{}]}}", runs.join(",\r\n")),
    );
    project
        .extrev(&["list"])
        .exits(0)
        .says("café")
        .says("2 open, unverified");
    assert_eq!(
        column(&project, "findings --severity high", "title"),
        r#"["t"]"#
    );
    project
        .extrev(&["stats"])
        .exits(0)
        .says("Failures of codex: error 2");
    project.extrev(&["view", "--export", "out.html"]).exits(0);
}

#[test]
fn no_history_is_an_empty_answer_and_a_damaged_one_is_an_error() {
    let project = Project::new();
    project.extrev(&["list"]).exits(0).says("No runs.");
    assert!(records(&project, "findings").is_empty());
    project.write(".extrev/history.json", r#"{"reviews": [{"run_id""#);
    project.extrev(&["list"]).exits(2).says("extrev repair");
}

#[test]
fn a_reader_that_stops_early_is_no_error() {
    let project = with_titles(vec!["x".repeat(1000); 300]);
    for format in ["csv", "jsonl", "table"] {
        let mut command = project.extrev_command(&["findings", "-n0", "--format", format]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        assert!(child.wait().unwrap().success(), "{format}");
    }
}

#[test]
fn a_repeat_of_a_dismissed_finding_awaits_no_decision() {
    use extrev_tests::extrev::{answer, finding};
    let project = extrev_tests::Project::with_spec();
    project.fake_answer(&answer([finding("HIGH", "Short tokens pass")]));
    project.review("codex", &[]).exits(0);
    project.extrev(&["pending"]).says("1 un-adjudicated");
    project
        .extrev(&[
            "set-disposition",
            &project.last_run_id(),
            "EXT-001",
            "rejected",
        ])
        .exits(0);
    project.review("codex", &[]).exits(0);
    assert_eq!(super::dispositions(&project), ["rejected", "-"]);

    assert_eq!(project.extrev(&["pending"]).exits(0).stdout, "");
    project
        .extrev(&["findings", "--disposition", "none"])
        .exits(0)
        .never_says("Short tokens");
    project.extrev(&["findings"]).says("rejected");
    project
        .extrev(&["findings-block", &project.last_run_id()])
        .says("**Status**: dismissed");
    project.extrev(&["view", "--export", "page.html"]).exits(0);
    let page = project.read("page.html");
    assert!(
        page.contains("codex: 1 rejected") && !page.contains("1 undecided"),
        "{page}"
    );
}
