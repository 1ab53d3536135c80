//! A problem follows its code through the things that people do with git.

use super::*;

/// Changes a file that holds no problem, so that the change is one that no run has seen.
fn edit_another_file(project: &Project, version: u32) {
    project.write("notes.txt", format!("Note {version}\n"));
}

fn remove_the_loop(project: &Project) {
    project.write("refund.py", "def refund():\n    charge(0)\n");
}

fn on_a_branch() -> Project {
    let project = at_work();
    project.git(&["switch", "-qc", "feature/refund"]);
    project.commit("Retry");
    project
}

fn open_ids(project: &Project) -> Vec<Value> {
    let status = status(project);
    let open = status["open"].as_array().unwrap().iter();
    open.map(|problem| problem["problem"].clone()).collect()
}

#[test]
fn a_blocker_goes_with_uncommitted_work_to_a_new_branch_and_stays_there() {
    let project = at_work();
    let id = block(&project, &["--diff"]);
    project.git(&["switch", "-qc", "feature/refund"]);
    edit_another_file(&project, 1);
    assert_eq!(open_ids(&project), [id.as_str()]);
    gate(&project, &["--diff"]).exits(1).says(&id);

    project.commit("Retry");
    edit_another_file(&project, 2);
    gate(&project, &["--diff"]).exits(1).says(&id);

    remove_the_loop(&project);
    calls_fixed(&project, &id);
    gate(&project, &["--diff"]).exits(0);
    assert_eq!(all(&project)[0]["state"], "fixed");
}

#[test]
fn a_stacked_branch_has_the_blockers_in_its_commits_and_not_those_that_were_fixed() {
    let project = on_a_branch();
    let id = block(&project, &["--base", "main"]);
    project.git(&["switch", "-qc", "stacked"]);
    edit_another_file(&project, 1);
    project.commit("More");
    gate(&project, &["--base", "main"]).exits(1).says(&id);

    // This fix leaves the quoted line where it is.
    project.git(&["switch", "-q", "feature/refund"]);
    project.write(
        "refund.py",
        "def refund():\n    while True:\n        return\n",
    );
    project.commit("Stop");
    calls_fixed(&project, &id);
    gate(&project, &["--base", "main"]).exits(0);
    project.git(&["switch", "-qc", "after-the-fix"]);
    edit_another_file(&project, 2);
    project.commit("More");
    finds(&project, []);
    gate(&project, &["--base", "main"]).exits(0);

    project.git(&["switch", "-q", "stacked"]);
    edit_another_file(&project, 3);
    project.commit("Still more");
    gate(&project, &["--base", "main"]).exits(1).says(&id);
}

#[test]
fn a_blocker_in_one_commit_outlives_a_rebase_and_a_second_branch() {
    let project = on_a_branch();
    edit_another_file(&project, 1);
    project.git(&["add", "."]);
    project.git(&["commit", "-q", "--amend", "--no-edit"]);
    let id = block(&project, &["--commit", "HEAD"]);
    project.git(&["switch", "-q", "main"]);
    edit_another_file(&project, 1);
    project.commit("The same note");
    project.git(&["rebase", "-q", "main", "feature/refund"]);
    project.git(&["branch", "backup"]);
    assert_eq!(open_ids(&project), [id.as_str()]);
    gate(&project, &["--base", "main"]).exits(1).says(&id);
    gate(&project, &["--commit", "HEAD"]).exits(1).says(&id);
}

#[test]
fn a_partial_commit_closes_no_blocker_in_the_work_that_it_leaves_behind() {
    let project = at_work();
    edit_another_file(&project, 1);
    let id = block(&project, &["--diff"]);
    project.git(&["add", "notes.txt"]);
    calls_fixed(&project, &id);
    gate(&project, &["--staged"]).exits(0);
    assert_eq!(all(&project)[0]["state"], "open");
}

#[test]
fn a_blocker_comes_back_from_a_stash() {
    let project = at_work();
    let id = block(&project, &["--diff"]);
    project.git(&["stash", "-qu"]);
    edit_another_file(&project, 1);
    calls_fixed(&project, &id);
    gate(&project, &["--diff"]).exits(0);

    project.git(&["stash", "pop", "-q"]);
    finds(&project, []);
    assert_eq!(open_ids(&project), [id.as_str()]);
    gate(&project, &["--diff"]).exits(1).says(&id);
    assert_eq!(all(&project)[0]["state"], "open");
}

#[test]
fn a_fix_that_was_thrown_away_does_not_count() {
    for flag in ["--diff", "--base=main"] {
        let project = on_a_branch();
        let id = block(&project, &["--base", "main"]);
        remove_the_loop(&project);
        calls_fixed(&project, &id);
        gate(&project, &["--diff"]).exits(0);

        project.git(&["checkout", "-q", "."]);
        edit_another_file(&project, 1);
        project.commit("Note");
        edit_another_file(&project, 2);
        finds(&project, []);
        gate(&project, &[flag]).exits(1).says(&id);
        project.extrev(&["verify", flag]).exits(1);
    }
}

#[test]
fn a_problem_moves_with_its_file() {
    let project = on_a_branch();
    let id = block(&project, &["--base", "main"]);
    project.git(&["mv", "refund.py", "payments.py"]);
    project.commit("Move");
    project.write(
        "payments.py",
        "def refund():\n    while True:\n        charge(1)\n",
    );
    project.git(&["add", "."]);
    gate(&project, &["--staged"]).exits(1).says(&id);

    let moved = quoting(
        "BLOCKING",
        "Retries never end",
        "payments.py:2",
        "while True:",
    );
    finds(&project, [moved]);
    gate(&project, &["--staged"]).exits(1);
    assert_eq!(all(&project).len(), 1);
}

#[test]
fn a_problem_moves_with_its_spec_and_not_into_another_that_shares_a_sentence() {
    let project = Project::with_spec();
    let write = |name: &str, more: &str| {
        project.write(name, format!("# Login\n\nTokens never expire.\n{more}\n"));
    };
    write("login.md", "");
    let found = quoting(
        "BLOCKING",
        "No expiry",
        "login.md:3",
        "Tokens never expire.",
    );
    finds(&project, [found]);
    gate(&project, &["--spec", "login.md"]).exits(1);

    finds(&project, []);
    write("other.md", "Other.");
    gate(&project, &["--spec", "other.md"]).exits(0);
    project.git(&["clean", "-fq", "login.md"]);
    write("sign-in.md", "More.");
    gate(&project, &["--spec", "sign-in.md"]).exits(1);
}

#[test]
fn a_dismissal_holds_through_a_squash_merge() {
    let project = on_a_branch();
    let id = block(&project, &["--base", "main"]);
    project.extrev(&["dismiss", &id]).exits(0);
    project.git(&["switch", "-q", "main"]);
    project.git(&["merge", "-q", "--squash", "feature/refund"]);
    edit_another_file(&project, 1);
    project.git(&["add", "."]);
    finds(&project, [blocker()]);
    gate(&project, &["--staged"]).exits(0).says("[dismissed]");
    assert_eq!(all(&project).len(), 1);
}

#[test]
fn a_later_commit_that_removes_the_code_can_close_the_problem() {
    let project = at_work();
    project.commit("Retry");
    let id = block(&project, &["--commit", "HEAD"]);
    remove_the_loop(&project);
    project.commit("Retry no more");
    calls_fixed(&project, &id);
    gate(&project, &["--commit", "HEAD"]).exits(0);
    assert_eq!(all(&project)[0]["state"], "fixed");
}

#[test]
fn a_milder_report_on_a_later_version_leaves_this_one_blocked_until_it_is_dismissed() {
    let project = at_work();
    let id = block(&project, &["--diff"]);
    edit(&project, 1);
    let mut milder = blocker();
    milder["severity"] = "LOW".into();
    finds(&project, [milder]);
    gate(&project, &["--diff"]).exits(0);

    edit(&project, 0);
    finds(&project, []);
    gate(&project, &["--diff"]).exits(1);
    gate(&project, &["--diff"]).exits(1);
    project.extrev(&["dismiss", &id]).exits(0);
    project.extrev(&["verify", "--diff"]).exits(0);
}
