//! A lock file is shown like any other file, until the diff does not fit the prompt.

use super::*;
use extrev_tests::Step;
use extrev_tests::extrev::answer;
use serde_json::json;

const TOO_LONG: &str = "a lock file, and too long to show";

#[test]
fn the_largest_lock_file_is_named_before_any_deletion_and_stays_readable() {
    let project = Project::with_spec();
    project.write("old.py", numbered(9000, "old"));
    project.commit("Before");
    project.git(&["rm", "-q", "old.py"]);
    project.write("go.sum", "small 1\n");
    project.write("api/uv.lock", numbered(100, "pinned"));
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("+pinned 100\n");

    project.write("api/uv.lock", numbered(14_000, "pinned"));
    let steps = [Step::shell("tail -1 api/uv.lock"), Step::answer(answer([]))];
    project.vendor.play(steps);
    let review = Review::of(&project, &["--diff"]);
    review
        .exits(0)
        .counts(3)
        .sends("+small 1\n")
        .sends("-old 9000\n");
    assert_eq!(review.subject["left_out"], json!({"api/uv.lock": TOO_LONG}));
    assert!(
        project
            .vendor
            .tool_results()
            .concat()
            .contains("pinned 14000")
    );

    project.extrev(&["verify", "--diff"]).exits(0);
    project.write("api/uv.lock", numbered(14_001, "pinned"));
    assert_ne!(project.extrev(&["verify", "--diff"]).code, Some(0));
}

#[test]
fn a_large_deletion_does_not_take_a_small_edit_of_a_lock_file_with_it() {
    let project = Project::with_spec();
    project.write("dump.sql", numbered(40_000, "row"));
    project.commit("Before");
    project.git(&["rm", "-q", "dump.sql"]);
    project.write("Cargo.lock", "pinned 1\n");
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("+pinned 1\n");
}

#[test]
fn a_moved_lock_file_is_named_under_both_names() {
    let project = Project::with_spec();
    project.write("yarn.lock", numbered(60_000, "pinned"));
    project.commit("Before");
    project.git(&["rm", "-q", "yarn.lock"]);
    project.write("web/yarn.lock", numbered(80_000, "pinned"));
    Review::of(&project, &["--diff"])
        .exits(0)
        .leaves_out("yarn.lock", TOO_LONG)
        .leaves_out("web/yarn.lock", TOO_LONG);
}

#[test]
fn a_diff_that_is_too_large_without_its_lock_files_names_the_largest_files() {
    let project = Project::with_spec();
    project.write("uv.lock", numbered(40_000, "pinned"));
    project.write("my-uv.lock", numbered(30_000, "code"));
    let review = Review::of(&project, &["--diff"]);
    review.exits(3).leaves_out("uv.lock", TOO_LONG);
    review.ran.says("a diff that does not fit: my-uv.lock (");
    review.ran.says("cannot pass even if all are opened");
}

#[test]
fn a_lock_file_that_only_just_fits_is_shown() {
    let project = Project::with_spec();
    project.write("uv.lock", numbered(18_500, "pinned"));
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("+pinned 18500\n");
}
