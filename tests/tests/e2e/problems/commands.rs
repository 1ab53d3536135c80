//! `status`, `dismiss`, `reopen`, `show` and the lists.

use super::*;

fn verdicts(project: &Project) -> Vec<String> {
    let status = status(project);
    let subjects = status["subjects"].as_array().unwrap().iter();
    subjects
        .map(|subject| format!("{} {}", subject["flag"], subject["verdict"]).replace('"', ""))
        .collect()
}

#[test]
fn status_says_what_is_open_and_whether_the_present_content_was_reviewed() {
    let project = at_work();
    project.git(&["switch", "-qc", "feature/refund-retries"]);
    assert_eq!(verdicts(&project), ["--diff not_reviewed"]);
    assert!(!project.repo().join(".extrev").exists());

    let id = block(&project, &["--diff"]);
    assert_eq!(verdicts(&project), ["--diff open"]);
    project.commit("Retry");
    assert_eq!(verdicts(&project), ["--base open"]);
    edit(&project, 1);
    assert_eq!(verdicts(&project), ["--diff not_reviewed", "--base open"]);

    let ran = project.extrev(&["status"]);
    let (own_words, fenced) = ran
        .exits(0)
        .stdout
        .split_once("<UNTRUSTED_EXTERNAL_REVIEW")
        .unwrap();
    assert!(own_words.contains("1 open problem, 1 blocking") && !own_words.contains("Retries"));
    assert!(fenced.contains(&format!(
        "[{id} BLOCKING] Retries never end (location: refund.py:2)"
    )));

    project.git(&["stash", "-q"]);
    project.git(&["switch", "-q", "main"]);
    assert_eq!(status(&project)["open"], json!([]));
    assert_eq!(verdicts(&project), ["--commit not_reviewed"]);
}

#[test]
fn status_shows_a_spec_with_something_open_also_outside_a_repository() {
    let project = Project::with_spec();
    std::fs::remove_dir_all(project.repo().join(".git")).unwrap();
    let id = block(&project, &["--spec", "spec.md"]);
    assert_eq!(verdicts(&project), ["--spec open"]);
    project.write("spec.md", "# Other\n");
    assert_eq!(verdicts(&project), ["--spec not_reviewed"]);
    assert_eq!(status(&project)["open"][0]["problem"], id);
}

#[test]
fn dismiss_and_reopen_decide_and_the_reviewer_is_told_why() {
    let project = at_work();
    let id = block(&project, &["--diff"]);
    project
        .extrev(&["dismiss", &id[..5], "--reason", "The caller times out."])
        .exits(0)
        .says(&id);
    project.vendor.forget();
    gate(&project, &["--diff"]).exits(0);
    let sent = project.vendor.received();
    assert!(
        sent.contains(&format!("ref {id} (dismissed")) && sent.contains("The caller times out.")
    );
    assert_eq!(project.runs()[0]["findings"][0]["disposition"], "rejected");

    project.extrev(&["reopen", &id]).exits(0);
    project.extrev(&["pending"]).says("1 un-adjudicated");
    gate(&project, &["--diff"]).exits(1);

    edit(&project, 1);
    calls_fixed(&project, &id);
    gate(&project, &["--diff"]).exits(0);
    project.extrev(&["reopen", &id]).exits(0);
    project
        .extrev(&["verify", "--diff"])
        .exits(1)
        .says("no faults")
        .says(&id);
}

#[test]
fn an_unknown_id_changes_nothing_and_says_where_to_find_one() {
    let project = at_work();
    project
        .extrev(&["dismiss", "abcd1234"])
        .exits(1)
        .says("extrev status");
    assert!(!project.repo().join(".extrev").exists());
    block(&project, &["--diff"]);
    let before = project.read(".extrev/history.json");
    for (name, said) in [
        ("EXT-001", "only within its run"),
        ("", "no problem"),
        ("iiii", "no problem"),
    ] {
        project.extrev(&["dismiss", name]).exits(1).says(said);
    }
    assert_eq!(project.read(".extrev/history.json"), before);
}

#[test]
fn a_run_is_named_by_a_unique_part_of_its_id_and_show_alone_is_the_last() {
    let project = at_work();
    project
        .extrev(&["show"])
        .exits(1)
        .says("no run is recorded yet");
    let id = block(&project, &["--diff"]);
    let first = project.last_run_id();
    gate(&project, &["--spec", "spec.md"]).exits(0);

    project
        .extrev(&["show"])
        .exits(0)
        .says(&project.last_run_id())
        .never_says(&first);
    for name in [&first[2..], "main-", &id] {
        project.extrev(&["show", name]).exits(0).says(&first);
    }
    project
        .extrev(&["show", "Z-"])
        .exits(1)
        .says("part of the ids of 2 runs");
    project
        .extrev(&["list", "--run", "main-"])
        .says(&first)
        .never_says("spec.md");
    project
        .extrev(&["set-disposition", "main-", "EXT-001", "deferred"])
        .exits(0);
    project
        .extrev(&["findings-block", "main-"])
        .says("**Status**: deferred");
}

/// Three rounds, after which "Retries never end" is open and "A name misleads" is fixed.
pub fn three_rounds() -> Project {
    let project = at_work();
    for version in 0..2 {
        edit(&project, version);
        finds(&project, [blocker(), finding("LOW", "A name misleads")]);
        gate(&project, &["--diff"]).exits(1);
    }
    edit(&project, 2);
    project.fake_answer(
        &json!({"findings": [blocker()], "fixed": [id_of(&project, "A name misleads")]})
            .to_string(),
    );
    gate(&project, &["--diff"]).exits(1);
    project
}

#[test]
fn the_lists_count_problems_and_not_reports() {
    let project = three_rounds();
    let pending = format!("{}\t1 un-adjudicated finding(s)\n", project.last_run_id());
    assert_eq!(project.extrev(&["pending"]).stdout, pending);
    assert_eq!(
        project.extrev(&["findings", "--format", "jsonl"]).json()["reports"],
        3
    );
    project
        .extrev(&["findings"])
        .says("And 1 fixed")
        .never_says("A name misleads");
    project
        .extrev(&["findings", "--state", "fixed"])
        .says("A name misleads")
        .never_says("Retries");
    assert_eq!(
        project.extrev(&["stats", "--format", "jsonl"]).json()["findings"],
        2
    );
}

#[test]
fn set_external_model_takes_the_config_after_its_pairs() {
    let project = Project::new();
    let file = project.write_home("config.json", "{}");
    project
        .extrev(&[
            "set-external-model",
            "codex",
            "model",
            "gpt-5.5",
            "--config",
            file.to_str().unwrap(),
        ])
        .exits(0);
    let config: Value = serde_json::from_str(&project.read(file)).unwrap();
    assert_eq!(
        config["workflow"]["external_models"]["codex"],
        json!({"model": "gpt-5.5"})
    );
    assert!(!project.repo().join(".extrev").exists());
}
