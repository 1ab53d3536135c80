//! Changes in checkouts that are not the plain kind, and ranges that may not be what the user means.

use super::*;

/// A clone in `partial`, on a branch that edits `top`. It has no content of `far/`, and none of `main`'s `top`.
fn partial_clone(project: &Project) {
    project.write("far/.gitignore", "*.log\n");
    project.write("far/.gitattributes", "*.txt text\n");
    project.write("far/.env", "NOTE=far\n");
    project.write("far/away.txt", "far away\n");
    project.write("top", "old\n");
    project.write("removed", "removed\n");
    project.commit("Before");
    project.git(&["switch", "-qc", "topic"]);
    project.write("top", "new\n");
    project.git(&["rm", "-q", "removed"]);
    project.commit("After");
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    let origin = format!("file://{}", project.repo().display());
    let clone = ["clone", "-q", "--filter=blob:none", "--sparse"];
    project.git(&[&clone[..], &[&origin, "../partial"]].concat());
}

/// Runs the command that an error names between backticks.
fn follow_the_advice(project: &Project, review: &Review) {
    let said = review.ran.stdout.clone() + &review.ran.stderr;
    let command = said.split('`').nth(1).expect(&said);
    let mut shell = project.command("sh");
    shell.args(["-c", command]);
    let status = shell.current_dir(project.root().join("partial")).status();
    assert!(status.unwrap().success(), "{command}");
}

#[test]
fn a_partial_clone_is_reviewed_without_its_absent_files() {
    let project = Project::with_spec();
    partial_clone(&project);
    project.write("../partial/top", "staged\n");
    project.git(&["-C", "../partial", "add", "top"]);
    for scope in ["--staged", "--diff"] {
        Review::in_folder(&project, "partial", &[scope])
            .exits(0)
            .counts(1)
            .sends("-new\n+staged\n");
    }
}

#[test]
fn a_partial_clone_that_lacks_the_change_names_a_command_that_fetches_it() {
    let project = Project::with_spec();
    partial_clone(&project);
    let base = ["--base", "origin/main"];
    let lacking = Review::in_folder(&project, "partial", &base);
    lacking.exits(3).ran.says("run `git diff");
    follow_the_advice(&project, &lacking);
    Review::in_folder(&project, "partial", &base)
        .exits(0)
        .sends("-old\n+new\n");
}

#[test]
fn a_partial_clone_that_lacks_its_hide_list_sends_nothing_until_it_is_fetched() {
    let project = Project::with_spec();
    let hide = r#"{"workflow": {"external_review_hide": ["/rows"]}}"#;
    project.write(".extrev/config.json", hide);
    project.write("rows", "old rows\n");
    partial_clone(&project);
    project.write("../partial/rows", "private rows\n");
    project.write("../partial/top", "edited\n");
    let lacking = Review::in_folder(&project, "partial", &["--diff"]);
    lacking.exits(3).never_sends("edited");
    follow_the_advice(&project, &lacking);
    Review::in_folder(&project, "partial", &["--diff"])
        .exits(0)
        .sends("+edited")
        .never_sends("private rows");
}

#[test]
fn a_sparse_checkout_keeps_in_what_an_absent_ignore_file_matches() {
    let project = Project::with_spec();
    project.write("far/local.cfg", "kept-in\n");
    project.commit("Add");
    project.git(&["rm", "-q", "far/local.cfg"]);
    project.write("far/.gitignore", "*.cfg\n");
    project.commit("Ignore");
    project.git(&["sparse-checkout", "set", "src"]);
    Review::of(&project, &["--commit", "HEAD"])
        .exits(0)
        .leaves_out("far/local.cfg", "ignored by git")
        .never_sends("kept-in");
}

#[test]
fn a_jj_workspace_inside_the_checkout_is_refused_by_name() {
    let project = Project::with_spec();
    project.write(".gitignore", "agents/\n");
    project.commit("Ignore");
    project.write("a", "the checkout's edit\n");
    project.write("agents/one/.jj/repo", "../../../.jj/repo");
    project.write("agents/one/src/auth.rs", "the workspace's edit\n");
    let review = Review::in_folder(&project, "repo/agents/one/src", &["--diff"]);
    review.exits(2).never_sends("edit");
    review.ran.says("is a jj workspace");

    // Where jj shares the checkout with git, git knows what changed.
    project.write(".jj/.gitignore", "/*\n");
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("+the checkout's edit");
}

#[test]
fn an_empty_git_folder_makes_no_repository() {
    let project = Project::with_spec();
    fs::create_dir(project.repo().join("src/.git")).unwrap();
    project.write("src/auth.rs", "edited\n");
    Review::in_folder(&project, "repo/src", &["--diff"])
        .exits(0)
        .sends("+++ b/src/auth.rs");

    fs::create_dir(project.root().join(".git")).unwrap();
    project.write("../plain/spec.md", "A spec in no repository.\n");
    Review::in_folder(&project, "plain", &["--spec", "spec.md"])
        .exits(0)
        .sends("A spec in no repository.");
}

#[test]
fn the_top_of_a_bare_layout_has_no_uncommitted_work() {
    let project = Project::with_spec();
    project.git(&["clone", "-q", "--bare", ".", "../layout/.bare"]);
    project.write("../layout/.git", "gitdir: ./.bare\n");
    project.git(&["-C", "../layout", "worktree", "add", "-q", "main"]);
    project.write("../layout/main/a", "added\n");
    let at_the_top = Review::in_folder(&project, "layout", &["--diff"]);
    at_the_top.exits(2).ran.says("bare repository");
    Review::in_folder(&project, "layout/main", &["--diff"])
        .exits(0)
        .sends("+added");
}

#[test]
fn a_base_that_is_behind_its_upstream_is_said() {
    let project = Project::with_spec();
    project.git(&["clone", "-q", ".", "../clone"]);
    project.git(&["-C", "../clone", "switch", "-qc", "topic"]);
    project.write("../clone/mine", "mine\n");
    project.git(&["-C", "../clone", "add", "mine"]);
    project.git(&["-C", "../clone", "commit", "-qm", "Mine"]);
    let level = Review::in_folder(&project, "clone", &["--base", "main"]);
    level.exits(0).ran.never_says("behind");

    project.commit("Theirs");
    project.git(&["-C", "../clone", "fetch", "-q"]);
    let behind = Review::in_folder(&project, "clone", &["--base", "main"]);
    behind
        .exits(0)
        .ran
        .says("main is 1 commit behind origin/main");
}

#[test]
fn uncommitted_work_that_a_review_of_the_branch_leaves_out_is_said() {
    let project = Project::with_spec();
    project.git(&["switch", "-qc", "topic"]);
    let file = project.write("a", "committed\n");
    project.commit("Work");
    touch(&file);
    let clean = Review::of(&project, &["--base", "main"]);
    clean.exits(0).ran.never_says("uncommitted");

    project.write("a", "edited\n");
    project.write("b", "untracked\n");
    let dirty = Review::of(&project, &["--base", "main"]);
    dirty.exits(0).never_sends("+edited");
    dirty
        .ran
        .says("uncommitted changes to 2 files are not part");
}

/// What the vendor is sent when an agent stops.
fn prompt_at_a_stop(project: &Project) -> String {
    project.vendor.forget();
    let payload = serde_json::json!({"session_id": "one", "cwd": project.repo()});
    let payload = File::open(project.write_home("payload", payload.to_string())).unwrap();
    let mut hook = project.extrev_command(&["hook", "stop", "--with", "codex"]);
    Ran::from(hook.stdin(payload).output().unwrap()).exits(0);
    project.vendor.prompts().concat()
}

#[test]
fn the_work_tree_against_an_earlier_commit_is_read_as_uncommitted_work_is() {
    let project = Project::with_spec();
    let large = project.write("data.csv", vec![b'x'; 9 << 20]);
    project.write("restored", "as it was\n");
    project.commit("Before");
    assert_eq!(prompt_at_a_stop(&project), "");

    project.write("committed", "one\n");
    project.write("restored", "for a while\n");
    project.commit("Work");
    project.write("restored", "as it was\n");
    project.write("untracked", "two\n");
    project.git(&["update-index", "--assume-unchanged", "spec.md"]);
    project.write("spec.md", "three\n");
    touch(&large);
    let prompt = prompt_at_a_stop(&project);
    assert!(
        ["+one\n", "+two\n", "+three\n"]
            .iter()
            .all(|line| prompt.contains(line))
    );
    let subject = &project.last_run()["subject"];
    assert_eq!(subject["files_changed"], 3);

    project.git(&["reset", "-q", "--soft", "HEAD^"]);
    let uncommitted = Review::of(&project, &["--diff"]);
    assert_eq!(uncommitted.subject["hash"], subject["hash"]);
}
