//! What 0.1.0 stored opens whole. `tests/stored/version-1/README.md` says what the sample holds.

use super::*;
use extrev_policy::hash;
use extrev_tests::{Step, large_history};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("stored/version-1")
        .join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(stored(name)).unwrap()
}

/// The project as it was when 0.1.0 was last run in it.
fn upgraded() -> Project {
    let project = Project::with_spec();
    project.write("spec.md", "# Login\n\nA token expires after one hour.\n");
    project.commit("One rule");
    project.git(&["switch", "-qc", "feature/refund-retries"]);
    project.write(
        "src/refund.rs",
        "pub fn refund() {\n    loop {\n        charge(-1);\n    }\n}\n",
    );
    project.commit("Retry");
    project.write(".extrev/.gitignore", "*\n!config.json\n");
    project.write(".extrev/history.json", read("history.json"));
    project.write_home(large_history::journal_file(&project), read("journal"));
    project
}

#[test]
fn a_history_opens_with_its_problems_and_decisions() {
    let project = upgraded();
    project
        .extrev(&["verify"])
        .exits(0)
        .says("7 runs: 7 under the head");
    let mut problems = Vec::new();
    for problem in all(&project) {
        let fields = ["problem", "title", "state", "disposition", "reports"]
            .map(|key| problem[key].to_string());
        problems.push(fields.join(" ").replace('"', ""));
    }
    problems.sort();
    // The ids are worked out from the runs, and must be these in every later version.
    assert_eq!(
        problems,
        [
            "0npe85zr Short tokens pass dismissed rejected 1",
            "bggnfmhk The amount is fixed open null 2",
            "d2s0e46g No rule for renewal open accepted 1",
            "nsx92qar Retries never end dismissed rejected 3",
            "vpsak5yb Two rules for expiry fixed null 1"
        ]
    );
    project
        .extrev(&["verify", "--spec", "spec.md", "--fail-on", "high"])
        .exits(0);
    project
        .extrev(&["verify", "--spec", "spec.md", "--fail-on", "medium"])
        .exits(1);
    for run in project.runs() {
        project
            .extrev(&["show", run["run_id"].as_str().unwrap()])
            .exits(0);
    }
}

#[test]
fn a_dismissal_that_was_saved_and_ignored_now_counts_and_new_rounds_go_on_from_the_old() {
    let project = upgraded();
    project
        .extrev(&["verify", "--base", "main", "--fail-on", "high"])
        .exits(0);
    let (dismissed, open) = (
        id_of(&project, "Retries never end"),
        id_of(&project, "The amount is fixed"),
    );

    finds(
        &project,
        [quoting(
            "HIGH",
            "Retries never end",
            "src/refund.rs:2",
            "loop {",
        )],
    );
    gate(&project, &["--base", "main"])
        .exits(0)
        .says(&format!("problem {dismissed}"))
        .says(&open);
    assert!(project.vendor.received().contains("The caller times out."));
    project.extrev(&["dismiss", &open]).exits(0);
    project.extrev(&["reopen", &dismissed]).exits(0);
    assert_eq!(status(&project)["open"][0]["problem"], dismissed);
    project.extrev(&["verify"]).exits(0);

    let history = project.read(".extrev/history.json");
    let kept = read("history.json")
        .lines()
        .filter(|line| history.contains(line.trim_end_matches(',')))
        .count();
    // Only the two runs that hold a changed disposition differ.
    assert_eq!(read("history.json").lines().count() - kept, 2);
}

#[test]
fn a_job_and_a_conversation_open() {
    let project = upgraded();
    let root = project.repo();
    let root = root.as_os_str().as_bytes();
    let state = project.home().join(".local/state/extrev");
    let jobs = state.join("jobs").join(&hash::of(root)[..32]);
    fs::create_dir_all(jobs.parent().unwrap()).unwrap();
    assert!(
        project
            .command("cp")
            .arg("-r")
            .arg(stored("jobs"))
            .arg(jobs)
            .status()
            .unwrap()
            .success()
    );
    let job = project.extrev(&["jobs", "--json"]).exits(0).json()["jobs"][0].clone();
    assert_eq!(job["state"], "completed");
    project
        .extrev(&["jobs", "wait", job["id"].as_str().unwrap()])
        .exits(0)
        .says("It loops for ever.");

    let asked = project.last_run();
    let conversation = asked["conversation"]
        .as_str()
        .unwrap()
        .split('/')
        .next()
        .unwrap();
    let name = hash::of_parts([root, conversation.as_bytes()]);
    project.write_home(
        state.join(format!("conversations/codex-{}.jsonl", &name[..32])),
        read("conversation.jsonl"),
    );
    project
        .vendor
        .play([Step::answer(json!({"answer": "Add a limit."}))]);
    project
        .extrev(&["ask", "--continue", "question-", "And the fix?"])
        .exits(0)
        .says("Add a limit.");
    assert!(project.vendor.received().contains("It loops for ever."));
}
