//! The stop hook reviews what the agent changed, committed or not.

use super::*;

fn files_reviewed(project: &Project) -> Value {
    project.last_run()["subject"]["files"].clone()
}

/// A project at which the hook has looked, and whose reviewer reports the blocker.
fn watched() -> Project {
    let project = Project::with_spec();
    finds(&project, [blocker()]);
    assert_eq!(stop(&project, json!({})), Value::Null);
    project
}

#[test]
fn what_the_agent_committed_since_the_hook_last_looked_is_reviewed_once() {
    let project = watched();
    edit(&project, 0);
    project.commit("Retry");
    project.write("second.py", "pass\n");
    project.commit("More");
    project.write("loose.py", "pass\n");
    assert_eq!(stop(&project, json!({}))["decision"], "block");
    assert_eq!(
        files_reviewed(&project),
        json!(["loose.py", "refund.py", "second.py"])
    );

    assert_eq!(stop(&project, json!({})), Value::Null);
    project.commit("The rest");
    assert_eq!(stop(&project, json!({})), Value::Null);
    assert_eq!(project.runs().len(), 1);

    edit(&project, 1);
    project.git(&["commit", "-qa", "--amend", "-m", "Amended"]);
    calls_fixed(&project, &id_of(&project, "Retries never end"));
    assert!(
        stop(&project, json!({}))["systemMessage"]
            .to_string()
            .contains("pass")
    );
}

#[test]
fn commits_that_were_pulled_or_checked_out_are_not_the_agents() {
    let project = watched();
    project.git(&["clone", "-q", ".", "../theirs"]);
    project.write("../theirs/theirs.py", "pass\n");
    project.git(&["-C", "../theirs", "add", "."]);
    project.git(&["-C", "../theirs", "commit", "-qm", "Theirs"]);
    project.git(&["pull", "-q", "../theirs"]);
    assert_eq!(stop(&project, json!({})), Value::Null);

    edit(&project, 0);
    project.commit("Retry");
    project.write("../theirs/more.py", "pass\n");
    project.git(&["-C", "../theirs", "add", "."]);
    project.git(&["-C", "../theirs", "commit", "-qm", "More of theirs"]);
    project.git(&["pull", "-q", "--rebase", "../theirs"]);
    assert_eq!(stop(&project, json!({}))["decision"], "block");
    assert_eq!(files_reviewed(&project), json!(["refund.py"]));
}

#[test]
fn commits_that_could_not_be_reviewed_are_tried_again() {
    let project = watched();
    edit(&project, 0);
    project.commit("Retry");
    project.fake_codex("exit 1");
    assert!(
        stop(&project, json!({}))["systemMessage"]
            .to_string()
            .contains("could not review")
    );
    finds(&project, [blocker()]);
    assert_eq!(stop(&project, json!({}))["decision"], "block");
}

#[test]
fn the_first_stop_reviews_the_commits_of_its_session_and_no_older_ones() {
    let mut project = Project::new();
    project.set_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    project.write("old.py", "pass\n");
    project.commit("By hand, long ago");
    project.unset_env("GIT_COMMITTER_DATE");

    let transcript = project.write_home("transcript.jsonl", "");
    finds(&project, [blocker()]);
    edit(&project, 0);
    project.commit("Retry");
    assert_eq!(
        stop(&project, json!({"transcript_path": transcript}))["decision"],
        "block"
    );
    assert_eq!(files_reviewed(&project), json!(["refund.py"]));
}

#[test]
fn a_repositorys_first_commit_is_reviewed_too() {
    let project = Project::new();
    finds(&project, [blocker()]);
    assert_eq!(stop(&project, json!({})), Value::Null);
    edit(&project, 0);
    project.commit("Start");
    assert_eq!(stop(&project, json!({}))["decision"], "block");
}

/// Commits the blocker on a branch of its own, and goes back.
fn commit_on_a_side_branch(project: &Project) {
    project.git(&["switch", "-qc", "feat"]);
    edit(project, 0);
    project.commit("Retry");
    project.git(&["switch", "-q", "main"]);
}

#[test]
fn commits_that_were_merged_from_a_side_branch_are_reviewed() {
    let project = watched();
    commit_on_a_side_branch(&project);
    project.git(&["merge", "-q", "--no-ff", "--no-edit", "feat"]);
    let reply = stop(&project, json!({}));
    assert_eq!(reply["decision"], "block");
    assert_eq!(files_reviewed(&project), json!(["refund.py"]));
    let said = reply["systemMessage"].to_string();
    assert!(
        said.contains("open (1 problem at BLOCKING or above); see"),
        "{said}"
    );
    assert_eq!(stop(&project, json!({})), Value::Null);
}

#[test]
fn a_merge_of_other_peoples_commits_is_not_the_agents() {
    let project = watched();
    project.git(&["clone", "-q", ".", "../theirs"]);
    project.write("../theirs/theirs.py", "pass\n");
    project.git(&["-C", "../theirs", "add", "."]);
    project.git(&["-C", "../theirs", "commit", "-qm", "Theirs"]);
    project.git(&[
        "pull",
        "-q",
        "--no-rebase",
        "--no-ff",
        "--no-edit",
        "../theirs",
    ]);
    assert_eq!(stop(&project, json!({})), Value::Null);
}

#[test]
fn commits_left_on_another_branch_are_named_once_and_reviewed_when_merged() {
    let project = watched();
    commit_on_a_side_branch(&project);
    let said = stop(&project, json!({}))["systemMessage"].to_string();
    assert!(
        said.contains("not reviewed: 1 commit left on another branch"),
        "{said}"
    );
    assert_eq!(stop(&project, json!({})), Value::Null);

    // The hook's next look must be later than that commit, by git's clock of whole seconds.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    finds(&project, []);
    project.write("other.py", "pass\n");
    project.commit("Other");
    assert!(
        !stop(&project, json!({}))
            .to_string()
            .contains("another branch")
    );

    finds(&project, [blocker()]);
    project.git(&["merge", "-q", "--no-edit", "feat"]);
    assert_eq!(stop(&project, json!({}))["decision"], "block");
    assert_eq!(files_reviewed(&project), json!(["refund.py"]));
}

#[test]
fn an_empty_correctless_folder_hides_no_blocker_from_a_hook_started_elsewhere() {
    let project = at_work();
    block(&project, &["--diff"]);
    std::fs::create_dir(project.repo().join(".correctless")).unwrap();
    edit(&project, 1);
    let payload = project.write_home("payload", json!({"cwd": project.repo()}).to_string());
    let mut hook = project.extrev_command(&["hook", "stop", "--with", "codex"]);
    hook.current_dir(project.root());
    hook.stdin(std::fs::File::open(payload).unwrap());
    let reply = Ran::from(hook.output().unwrap()).exits(0).json();
    assert_eq!(reply["decision"], "block");
}

#[test]
fn an_empty_project_folder_further_down_hides_no_blocker() {
    let project = at_work();
    block(&project, &["--diff"]);
    let sub = project.repo().join("sub");
    let gate_in_sub = || {
        let args = ["review", "--diff", "--with", "codex", "--fail-on", "high"];
        Ran::from(
            project
                .extrev_command(&args)
                .current_dir(&sub)
                .output()
                .unwrap(),
        )
    };
    for mark in [".correctless", ".extrev"] {
        std::fs::create_dir_all(sub.join(mark)).unwrap();
        gate_in_sub().exits(1);
        std::fs::remove_dir(sub.join(mark)).unwrap();
    }
    // With a config, it is a project of its own.
    project.write("sub/.extrev/config.json", "{}");
    gate_in_sub().exits(0);
}
