//! A record that is lost, or that could not be vouched for, never helps a pass.

use super::*;
use std::fs;

#[test]
fn a_lost_blocker_leaves_its_subject_incomplete_until_the_user_accepts_the_loss() {
    let cleaned: fn(&Project) = |project| drop(project.git(&["clean", "-fdXq"]));
    let edited: fn(&Project) = |project| {
        let history = project.read(".extrev/history.json");
        project.write(".extrev/history.json", history.replace("BLOCKING", "LOW"));
    };
    for lose in [cleaned, edited] {
        let project = at_work();
        block(&project, &["--diff"]);
        lose(&project);
        edit(&project, 1);
        for _ in 0..2 {
            gate(&project, &["--diff"]).exits(3).says("repair --accept");
        }
        assert_eq!(status(&project)["subjects"][0]["verdict"], "incomplete");
        gate(&project, &["--spec", "spec.md"]).exits(0);

        project
            .extrev(&["repair", "--accept", "I cleaned up"])
            .exits(0);
        gate(&project, &["--diff"]).exits(0);
    }
}

#[test]
fn a_damaged_history_is_no_empty_one() {
    let project = at_work();
    block(&project, &["--diff"]);
    project.write(".extrev/history.json", "{\"reviews\": [");
    gate(&project, &["--diff"])
        .exits(3)
        .says("the earlier rounds cannot be read");
    project.extrev(&["status"]).exits(2).says("extrev repair");
}

#[test]
fn a_blocker_that_was_only_kept_aside_still_counts() {
    let project = at_work();
    // Nobody can take a lock that is a link.
    fs::create_dir(project.repo().join(".extrev")).unwrap();
    let lock = project.repo().join(".extrev/history.json.flock");
    std::os::unix::fs::symlink("nowhere", &lock).unwrap();
    finds(&project, [blocker()]);
    gate(&project, &["--diff"])
        .exits(3)
        .says("NOT recorded")
        .says("Retries never end");

    fs::remove_file(lock).unwrap();
    finds(&project, []);
    gate(&project, &["--diff"]).exits(1);
    let id = id_of(&project, "Retries never end");
    project
        .extrev(&["dismiss", &id])
        .exits(1)
        .says("extrev repair");
    project.extrev(&["repair"]).exits(0);
    project.extrev(&["dismiss", &id]).exits(0);
    gate(&project, &["--diff"]).exits(0);
}

/// Runs extrev as an agent's sandbox would: it may read the home folder and not write to it.
fn sandboxed(project: &Project, args: &[&str]) -> Ran {
    let mut command = project.command("bwrap");
    command
        .args(["--dev-bind", "/", "/", "--ro-bind"])
        .args([project.home(), project.home()]);
    command.arg(extrev_tests::extrev::binary()).args(args);
    command.output().unwrap().into()
}

#[test]
fn with_a_read_only_state_folder_a_blocker_stays_open_and_nobody_is_accused() {
    let project = at_work();
    finds(&project, []);
    gate(&project, &["--spec", "spec.md"]).exits(0);
    let review = ["review", "--diff", "--with", "codex", "--fail-on", "high"];

    finds(&project, [blocker()]);
    sandboxed(&project, &review)
        .exits(1)
        .says("not vouched for");
    finds(&project, []);
    edit(&project, 1);
    sandboxed(&project, &review).exits(1).says("[still open]");
    project
        .extrev(&["verify"])
        .exits(0)
        .says("1 under the head, 2 not vouched for");

    let id = id_of(&project, "Retries never end");
    sandboxed(&project, &["dismiss", &id])
        .exits(2)
        .says("nothing was changed");
    gate(&project, &["--diff"]).exits(1);
    project.extrev(&["dismiss", &id]).exits(0);
    gate(&project, &["--diff"]).exits(0);
    project.extrev(&["verify", "--diff"]).exits(0);
}

#[test]
fn a_round_that_was_lost_under_a_branchs_former_name_is_a_gap_in_the_stored_run_too() {
    let project = at_work();
    block(&project, &["--diff"]);
    project.git(&["branch", "-m", "feature/refund"]);
    project.git(&["clean", "-fdXq"]);
    edit(&project, 1);
    gate(&project, &["--diff"]).exits(3);
    let shown = || project.extrev(&["show", "--format", "json"]).json();
    assert_eq!(shown()["verdict"], "incomplete");

    project.extrev(&["repair", "--accept", "Cleaned"]);
    assert_eq!(shown()["verdict"], "pass");
}
