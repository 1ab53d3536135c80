//! A reviewer that takes too much is stopped. Every loop here is bounded, in case it is not.

use super::watching::*;
use extrev_tests::Project;
use extrev_tests::extrev::{Ran, built};
use serde_json::json;

const HUNDRED_MB: &str = "head -c 100000000 /dev/zero";

fn assert_stopped(project: &Project, saying: &str) {
    project
        .review("codex", &["--timeout", "250"])
        .exits(3)
        .says(saying);
    assert_failed(project, "error", "limit");
    assert_nothing_is_left(project);
}

#[test]
fn a_reviewer_that_forks_without_end_is_stopped() {
    let project = Project::with_spec();
    probe_as_codex(&project, &json!({"act": "fork"}));
    assert_stopped(&project, "processes");
}

#[test]
fn a_reviewer_that_fills_its_temp_folder_is_stopped() {
    let bytes = "for n in $(seq 18); do head -c 32000000 /dev/zero > $n; done";
    let files = "n=0; while [ $n -lt 21000 ]; do n=$((n + 1)); : > $n; done";
    for filling in [bytes, files] {
        let project = Project::with_spec();
        project.fake_codex(&format!("cd \"$TMPDIR\"; {filling}; sleep 300"));
        assert_stopped(&project, "filled its temp folder");
    }
}

#[test]
fn a_reviewer_that_floods_its_output_is_stopped() {
    let project = Project::with_spec();
    project.fake_codex("head -c 300000000 /dev/zero >&2; sleep 300");
    assert_stopped(&project, "flooded its output");
}

/// The run, and the peak memory of its largest process in KiB.
fn measured(project: &Project, script: &str) -> (Ran, u64) {
    project.fake_codex(script);
    let ran = Ran::from(
        review_through(project, built("probe"), &["measure"])
            .output()
            .unwrap(),
    );
    let peak = ran.stderr.lines().last().unwrap().parse().unwrap();
    (ran, peak)
}

#[test]
fn a_hundred_megabytes_of_answer_or_output_cost_neither_memory_nor_lasting_disk() {
    let project = Project::with_spec();
    let (_, ordinary) = measured(&project, &answers("Small"));
    let cases = [
        (
            format!("{HUNDRED_MB} > \"$out\"; {TURN_ENDS}"),
            "unparsable",
        ),
        (
            format!("{HUNDRED_MB}; echo; {}", answers("After one line")),
            "completed",
        ),
        (format!("{HUNDRED_MB} >&2; exit 1"), "error"),
    ];
    for (script, status) in cases {
        let (ran, peak) = measured(&project, &script);

        assert_eq!(project.last_run()["status"], status, "{ran:?}");
        assert!(
            peak < ordinary + 40_000,
            "{peak} KiB against {ordinary} KiB: {script}"
        );
        assert!(ran.stdout.len() + ran.stderr.len() < 100_000);
        assert_nothing_is_left(&project);
    }
    let usage = project
        .command("du")
        .args(["-sk", "--apparent-size"])
        .arg(project.root())
        .output()
        .unwrap();
    let kib: u64 = Ran::from(usage)
        .stdout
        .split('\t')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(kib < 6000, "{kib} KiB stay on disk");
}
