use super::*;
use std::collections::HashSet;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

pub fn start_review(project: &Project) -> Child {
    let mut command = project.extrev_command(&[
        "review", "--spec", "spec.md", "--with", "codex", "--format", "json",
    ]);
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn old_records_and_unknown_fields_survive_byte_for_byte() {
    let project = Project::with_spec();
    let kept = [
        r#"{"n": 1.50}"#,
        r#""big": 123456789012345678901234"#,
        r#"[1.0e2, "\u00e9"]"#,
        r#"{ "run_id": 7 }"#,
    ];
    let [note, big, extra, odd] = kept;
    let run = format!(
        r#"{{"run_id": "old", {big}, "findings": [{{"id": "A", "x": {extra}}}, {{"id": "A"}}]}}"#
    );
    put(
        &project,
        format!(r#"{{"note": {note}, "reviews": [{run}, {odd}]}}"#),
    );
    record(&project, "r1");
    project
        .extrev(&["set-disposition", "old", "A", "rejected"])
        .exits(0);
    kept.iter().for_each(|part| {
        assert!(
            text(&project).contains(part),
            "{part} in {}",
            text(&project)
        )
    });
    assert_eq!(
        [0, 1].map(|at| project.runs()[0]["findings"][at]["disposition"].is_null()),
        [false, true]
    );
    verify(&project).exits(0);
}

#[test]
fn the_writer_waits_for_the_lock_that_the_script_takes() {
    let project = moved_by_git::tracked();
    let lock = fs::File::create(
        project
            .repo()
            .join(".correctless/meta/external-review-history.json.flock"),
    )
    .unwrap();
    lock.lock().unwrap();
    let writer = project
        .extrev_command(&["set-disposition", "r1", "EXT-001", "rejected"])
        .spawn()
        .unwrap();
    let pid = format!(" {} ", writer.id());
    let waits = |line: &str| line.contains("-> FLOCK") && line.contains(&pid);
    eventually("it waits", || {
        fs::read_to_string("/proc/locks")
            .unwrap()
            .lines()
            .any(waits)
    });
    edit(&project, |history| {
        list(history, "reviews").push(json!({"run_id": "by-the-script"}))
    });
    lock.unlock().unwrap();
    Ran::from(writer.wait_with_output().unwrap()).exits(0);
    assert_eq!(run_ids(&project), ["r1", "by-the-script"]);
    assert_eq!(project.runs()[0]["findings"][0]["disposition"], "rejected");
}

#[test]
fn sixty_four_reviews_at_once_all_land_and_verify_passes_meanwhile() {
    let project = finding_these(&["LOW"]);
    let mut reviews = Vec::from_iter((0..64).map(|_| start_review(&project)));
    while reviews
        .iter_mut()
        .any(|review| review.try_wait().unwrap().is_none())
    {
        verify(&project).exits(0);
    }
    for review in reviews {
        Ran::from(review.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(HashSet::<String>::from_iter(run_ids(&project)).len(), 64);
    verify(&project).exits(0).says("64 under the head");
}

#[test]
fn a_writer_that_died_between_two_steps_raises_no_alarm() {
    for landed in [false, true] {
        let project = chained();
        let before = text(&project);
        record(&project, "r4");
        let journal = project.read(journal_file(&project));
        project.write_home(
            journal_file(&project),
            &journal[..journal.rfind("\n+").unwrap()],
        );
        if !landed {
            put(&project, before);
        }
        verify(&project).exits(0);
        record(&project, "r5");
        verify(&project).exits(0).says("0 not vouched for");
        let head = forget_head(&project);
        project
            .extrev(&["verify", "--head", &head])
            .exits(0)
            .says("0 not vouched for");
    }
}
