//! A history that git tracks, in a Correctless project.

use super::*;

/// Has `r1`, committed on `main`.
pub fn tracked() -> Project {
    let project = finding_these(&["BLOCKING"]);
    project.write(
        ".correctless/.gitignore",
        "*.flock\n*.damaged-*\nartifacts\n",
    );
    record(&project, "r1");
    project.commit("Record r1");
    project
}

#[test]
fn a_checkout_is_told_apart_from_tampering() {
    let project = tracked();
    project.git(&["checkout", "-qb", "side"]);
    record(&project, "r2");
    project.commit("Record r2");
    project.git(&["checkout", "-q", "main"]);
    verify(&project)
        .exits(0)
        .says("moved by git: run r2 is in another commit");
    record(&project, "r3");
    project.commit("Record r3");
    verify(&project).exits(0).says("moved by git: run r2");
    project.git(&["checkout", "-q", "main~2"]);
    assert!(!project.history_file().exists());
    project.write(".correctless/config/workflow-config.json", "{}");
    verify(&project).exits(0).says("moved by git: run r1");

    project.git(&["checkout", "-q", "main"]);
    edit(&project, |history| {
        history["reviews"][0]["model"] = "other".into()
    });
    verify(&project).exits(1).says("run r1 was edited");
}

#[test]
fn removing_a_record_is_tampering_whether_or_not_either_is_committed() {
    for (record_is_committed, removal_is_committed) in [(false, false), (true, false), (true, true)]
    {
        let project = tracked();
        record(&project, "r2");
        if record_is_committed {
            project.commit("Record r2");
            project.git(&["branch", "also-here"]);
        }
        edit(&project, drop_last_run);
        if removal_is_committed {
            project.commit("Tidy");
        }
        verify(&project)
            .exits(1)
            .says("run r2 was removed")
            .never_says("moved by git");
    }
}

#[test]
fn a_colleagues_records_are_no_fault_once_they_come_by_git() {
    let (project, mut colleague) = (tracked(), Project::with_spec());
    colleague.set_env("CORRECTLESS_HISTORY", project.history_file());
    record(&colleague, "theirs");
    verify(&project)
        .exits(1)
        .says("run theirs has a link that the head does not vouch for");
    project.commit("Record theirs");
    verify(&project)
        .exits(0)
        .says("run theirs came with a commit")
        .says("1 under the head, 1 not vouched for");
}

#[test]
fn git_is_no_way_to_close_a_blocker() {
    let project = tracked();
    project.review("codex", &[]).exits(0);
    edit(&project, forge_rejection);
    project.commit("Forge a rejection");
    project
        .extrev(&["verify", "--spec", "spec.md"])
        .exits(1)
        .says("came with a commit")
        .says("BLOCKING EXT-001");

    project.git(&["reset", "-q", "--hard", "HEAD~"]);
    project.fake_answer(&answer([]));
    project
        .review("codex", &[])
        .exits(0)
        .says("changed or removed");
    project
        .extrev(&["verify", "--spec", "spec.md"])
        .exits(1)
        .says("in another commit")
        .says("no: the record of run");
    project
        .extrev(&["repair", "--accept", "That branch is gone"])
        .exits(0);
    project.extrev(&["verify", "--spec", "spec.md"]).exits(0);
    project
        .review("codex", &[])
        .exits(0)
        .never_says("changed or removed");
}
