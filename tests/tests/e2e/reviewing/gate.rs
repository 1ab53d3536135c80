//! What the gate keeps, drops and cuts, the check of quotes, and `--fail-on`.

use super::*;

fn stored(project: &Project, field: &str) -> Vec<Value> {
    project.last_run()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding[field].clone())
        .collect()
}

#[test]
fn severities_are_mapped_and_ids_are_unique() {
    let project = project();
    let offered = [
        ("critical", "EXT-007"),
        ("P1", "EXT-007"),
        ("MAJOR", "RS-001"),
        ("p2", "EXT-001"),
        ("minor", ""),
    ];
    finds(
        &project,
        offered.map(|(severity, id)| finding_with(severity, severity, json!({"id": id}))),
    );
    project.review("codex", &[]).exits(0);
    assert_eq!(
        stored(&project, "severity"),
        ["BLOCKING", "HIGH", "HIGH", "MEDIUM", "LOW"]
    );
    assert_eq!(
        stored(&project, "id"),
        ["EXT-007", "EXT-002", "EXT-003", "EXT-001", "EXT-004"]
    );
}

#[test]
fn the_caps_keep_a_late_blocker_count_bytes_and_are_reported() {
    let project = project();
    let blocker = finding_with("BLOCKING", "Late", json!({"description": "é".repeat(5000)}));
    finds(
        &project,
        (0..205)
            .map(|n| finding("LOW", &format!("Nit {n}")))
            .chain([blocker]),
    );
    project
        .review("codex", &["--fail-on", "blocking"])
        .exits(1)
        .says("6 dropped over the cap")
        .says("1 cut");
    let descriptions = stored(&project, "description");
    assert_eq!(
        (
            descriptions.len(),
            descriptions[199].as_str().unwrap().len()
        ),
        (200, 8191)
    );
}

#[test]
fn a_bad_finding_is_dropped_and_the_rest_is_kept() {
    let project = project();
    finds(
        &project,
        [finding("LOW", "Kept"), finding("catastrophic", "Lost")],
    );
    project
        .review("codex", &[])
        .exits(0)
        .says("Kept")
        .says("1 dropped as invalid")
        .says("--fail-on cannot pass");
    project.review("codex", &["--fail-on", "high"]).exits(3);
}

#[test]
fn an_answer_that_cannot_be_read_is_never_clean() {
    let project = project();
    let all_bad = answer([finding("catastrophic", "Lost")]);
    for text in [
        "Looks fine.",
        &all_bad,
        r#"{"findings": [1], "findings": []}"#,
        r#"{"findings": []} {"findings": []}"#,
    ] {
        project.fake_answer(text);
        project.review("codex", &[]).exits(3);
        assert_eq!(project.last_run()["status"], "unparsable");
    }
    project.fake_codex(
        r#"{ echo '{"findings": []}'; head -c 4194304 /dev/zero | tr '\0' ' '; } > "$out""#,
    );
    project
        .review("codex", &[])
        .exits(3)
        .says("larger than 4 MiB");
    project.fake_answer(&format!(
        "Here it is:\n```json\n{}\n```",
        answer([finding("LOW", "Wrapped")])
    ));
    project.review("codex", &[]).exits(0).says("Wrapped");
}

#[test]
fn an_unfinished_escape_sequence_does_not_carry_a_secret_past_the_gate() {
    let project = project();
    project.write(".env", "API_TOKEN=zq81vk30dj57wm24xp\n");
    finds(&project, [finding("LOW", "Seen \x1b[zq81vk30dj57wm24xp")]);
    project
        .review("codex", &[])
        .exits(0)
        .says("Seen")
        .never_says("81vk30dj57wm24xp");
}

#[test]
fn a_quote_is_found_at_its_true_line_or_marked_and_kept() {
    let project = project();
    let outside = project.write_home("private", "outside-content\n");
    project.write(".env", "A=b\n");
    let quotes = [
        ("src/auth.rs:40", "token.len() > 3"),
        ("rule 2", "A token expires\nafter one hour."),
        ("src/auth.rs:1", "eval(token)"),
        (outside.to_str().unwrap(), "outside-content"),
        (".env:1", "A=b"),
    ];
    finds(
        &project,
        quotes.map(|(at, quote)| {
            finding_with("HIGH", quote, json!({"location": at, "quote": quote}))
        }),
    );
    project
        .review("codex", &[])
        .says("[quote found at src/auth.rs:2]")
        .says("[quote found at spec.md:4]");
    assert_eq!(
        stored(&project, "evidence"),
        ["found", "found", "not_found", "not_found", "not_found"]
    );
}

#[test]
fn the_threshold_counts_findings_at_or_above_it_even_outside_the_diff() {
    let project = project();
    project.write("other.txt", "new\n");
    finds(&project, [finding("HIGH", "In an unchanged file")]);
    for (level, exit) in [("blocking", 0), ("high", 1), ("low", 1), ("dire", 2)] {
        review(&project, &["--diff", "--fail-on", level]).exits(exit);
    }
}

#[test]
fn the_report_on_an_unparsable_answer_names_the_file_that_holds_it() {
    let project = project();
    project.fake_answer("Paid-for prose.");
    let ran = project.review("codex", &[]);
    let file = format!("external-review-{}.json", project.last_run_id());
    ran.exits(3).says(&file);
    assert!(
        project
            .read(format!(".extrev/artifacts/{file}"))
            .contains("Paid-for prose.")
    );
}
