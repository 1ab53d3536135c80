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
