//! What a killed run leaves, the next one clears.

use crate::confinement::watching::*;
use extrev_tests::extrev::answer;
use extrev_tests::{Fault, Project, Step};
use std::path::Path;

/// Every file under `folder`.
fn files_in(project: &Project, folder: &Path) -> String {
    let mut find = project.command("find");
    let found = find.arg(folder).args(["!", "-type", "d"]).output().unwrap();
    String::from_utf8(found.stdout).unwrap()
}

#[test]
fn the_next_review_clears_the_temp_files_of_a_killed_one() {
    let project = Project::with_spec();
    project
        .vendor
        .play([Step::read("spec.md"), Step::Fail(Fault::Stall)]);
    let mut review = start(&mut project.extrev_command(&REVIEW));
    project.vendor.wait_for_model_requests(2);
    review.kill().unwrap();
    finish(review);
    wait_for("the jail to end", || {
        processes(&project).is_empty().then_some(())
    });
    assert_ne!(files_in(&project, &project.tmp()), "");

    project.vendor.play([Step::answer(answer([]))]);
    project.review("codex", &[]).exits(0);

    assert_eq!(files_in(&project, &project.tmp()), "");
}

#[test]
fn the_next_review_clears_the_temp_files_of_a_killed_doctor() {
    use nix::sys::signal::{Signal, killpg};
    use std::os::unix::process::CommandExt;
    let project = Project::with_spec();
    project.fake_codex(PAUSES);
    let doctor = start(project.extrev_command(&["doctor"]).process_group(0));
    ready(&project);
    killpg(
        nix::unistd::Pid::from_raw(doctor.id() as i32),
        Signal::SIGKILL,
    )
    .unwrap();
    finish(doctor);
    wait_for("the jails to end", || {
        processes(&project).is_empty().then_some(())
    });

    project.fake_answer(&answer([]));
    project.review("codex", &[]).exits(0);

    assert_eq!(
        (entries(project.tmp()).len(), run_folders(&project).len()),
        (1, 0)
    );
}

#[test]
fn the_next_saved_conversation_clears_the_draft_of_a_killed_run() {
    let project = Project::with_spec();
    let state = project.home().join(".local/state/extrev");
    project.write_home(state.join("drafts/run-killed/conversation"), "half of it");

    project.review("codex", &[]).exits(0);

    assert_eq!(files_in(&project, &state.join("drafts")), "");
    assert_eq!(entries(state.join("conversations")).len(), 2);
}
