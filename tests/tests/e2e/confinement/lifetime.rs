//! However a run ends, it is recorded if it can be, and nothing of it stays behind.

use super::watching::*;
use extrev_tests::Project;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;
use std::process::Child;

/// In a session of its own, deaf to polite signals, and with no parent left.
const DETACHES: &str = r#"(setsid sh -c 'trap "" TERM HUP INT; : > "$TMPDIR/detached"; exec sleep 300' &)
    until [ -e "$TMPDIR/detached" ]; do sleep 0.05; done"#;

fn paused(project: &Project, launcher: &str, arguments: &[&str]) -> Child {
    project.fake_codex(&format!("{DETACHES}\n{PAUSES}\n{}", answers("Done")));
    let review = start(&mut review_through(project, launcher, arguments));
    ready(project);
    // extrev, the warden, the reviewer and its grandchild.
    assert!(processes(project).len() >= 4);
    review
}

fn signal(review: &Child, signal: Signal) {
    kill(Pid::from_raw(review.id() as i32), signal).unwrap();
}

#[test]
fn ctrl_c_and_its_kin_end_the_reviewer_and_record_the_run() {
    for sent in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let project = Project::with_spec();
        let review = paused(&project, "env", &["--default-signal"]);

        signal(&review, sent);

        finish(review).exits(3).says("interrupted");
        assert_failed(&project, "error", "interrupted");
        assert_nothing_is_left(&project);
    }
}

#[test]
fn under_nohup_a_review_outlives_its_terminal() {
    let project = Project::with_spec();
    let review = paused(&project, "nohup", &[]);

    signal(&review, Signal::SIGHUP);
    // Many ticks, at any of which an interruption would be noticed.
    std::thread::sleep(std::time::Duration::from_millis(500));
    release(&project);

    finish(review).exits(0);
    assert_eq!(title(&project), "Done");
}

#[test]
fn killing_extrev_ends_a_detached_grandchild_and_the_next_run_clears_up() {
    let project = Project::with_spec();
    let review = paused(&project, "env", &[]);

    signal(&review, Signal::SIGKILL);

    assert_eq!(finish(review).code, None);
    wait_for("the jail to end", || {
        processes(&project).is_empty().then_some(())
    });
    assert_eq!(run_folders(&project).len(), 1);
    project.fake_codex(&answers("Again"));
    project.review("codex", &[]).exits(0);
    assert_nothing_is_left(&project);
}

#[test]
fn a_run_leaves_the_folder_of_a_living_one_alone() {
    let project = Project::with_spec();
    let first = paused(&project, "env", &[]);
    project.fake_codex(&answers("Second"));

    project.review("codex", &[]).exits(0);
    release(&project);

    finish(first).exits(0);
    assert_eq!(title(&project), "Done");
    assert_nothing_is_left(&project);
}

#[test]
fn a_reviewer_that_answers_and_never_exits_is_ended_and_its_answer_kept() {
    let never_exits = format!("{}\nsleep 300", answers("Kept"));
    let says_nothing = never_exits.replace(TURN_ENDS, "");
    let child_holds_stdout = format!("{DETACHES}\n{}", answers("Kept"));
    for script in [never_exits, says_nothing, child_holds_stdout] {
        let project = Project::with_spec();
        project.fake_codex(&format!("{script}\n"));

        let review = start(&mut project.extrev_command(&REVIEW));

        wait_for("the run to be recorded", || project.runs().pop());
        finish(review).exits(0);
        assert_eq!(title(&project), "Kept");
        assert_nothing_is_left(&project);
    }
}

#[test]
fn two_events_and_then_silence_end_at_the_idle_limit_or_the_total_one() {
    let events =
        r#"echo '{"type":"thread.started","thread_id":"t"}'; echo '{"type":"turn.started"}'"#;
    for (flag, cause) in [("--idle-timeout", "idle"), ("--timeout", "timeout")] {
        let project = Project::with_spec();
        project.fake_codex(&format!("{events}; sleep 300"));

        project.review("codex", &[flag, "1"]).exits(3).says(flag);

        assert_failed(&project, "error", cause);
        assert_nothing_is_left(&project);
    }
}

#[test]
fn a_reviewer_ended_by_a_real_time_signal_is_not_waited_for() {
    let project = Project::with_spec();
    project.fake_codex("sleep 300 & kill -40 $$");

    project
        .review("codex", &["--timeout", "120"])
        .exits(3)
        .says("ended by signal");

    assert_nothing_is_left(&project);
}

#[test]
fn folders_too_deep_to_name_and_closed_to_their_owner_are_removed() {
    let project = Project::with_spec();
    probe_as_codex(&project, &json!({"act": "nest"}));

    let few_descriptors = ["-c", r#"ulimit -n 256; exec "$@""#, "sh"];
    let output = review_through(&project, "sh", &few_descriptors)
        .output()
        .unwrap();

    extrev_tests::extrev::Ran::from(output)
        .exits(3)
        .never_says("panicked");
    assert_nothing_is_left(&project);
}

#[test]
fn clearing_up_follows_no_link_that_the_reviewer_left() {
    let project = Project::with_spec();
    let kept = project.write_home("notes/kept", "mine");
    let link = format!(
        r#"ln -s {} "$TMPDIR/notes" || exit"#,
        kept.parent().unwrap().display()
    );
    project.fake_codex(&format!("{link}\n{}", answers("Linked")));

    project.review("codex", &[]).exits(0);

    assert_eq!(project.read(kept), "mine");
    assert_nothing_is_left(&project);
}
