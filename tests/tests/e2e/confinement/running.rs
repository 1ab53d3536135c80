//! What goes into a reviewer, and what counts as its answer.

use super::watching::*;
use extrev_tests::Project;
use extrev_tests::extrev::{Ran, answer, finding};
use serde_json::json;
use std::io::Write;
use std::process::Stdio;

#[test]
fn the_reviewer_never_inherits_a_standard_input_that_stays_open() {
    let project = Project::with_spec();
    project.fake_codex(&answers(
        "$(grep -c -e meant-for-the-caller -e 'Tokens never expire')",
    ));
    let mut review = start(project.extrev_command(&REVIEW).stdin(Stdio::piped()));
    let mut input = review.stdin.take().unwrap();
    input
        .write_all(b"meant-for-the-caller\nmeant-for-the-caller\n")
        .unwrap();

    finish(review).exits(0);

    assert_eq!(
        title(&project),
        "1",
        "the spec's line, and none of the caller's"
    );
}

#[test]
fn the_variables_of_a_host_agent_do_not_reach_the_reviewer() {
    let mut project = Project::with_spec();
    project.set_env("CLAUDECODE", "1");
    let report = "${CLAUDECODE-unset} ${LANG-unset}";
    project.fake_codex(&answers(report));
    let control = project
        .command("sh")
        .args(["-c", &format!("echo {report}")])
        .output()
        .unwrap();
    Ran::from(control).says("1 C.UTF-8");

    project.review("codex", &[]).exits(0);

    assert_eq!(title(&project), "unset C.UTF-8");
}

#[test]
fn a_progress_message_that_fits_the_schema_is_not_the_answer() {
    let project = Project::with_spec();
    let progress =
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": answer([])}});
    let progress = format!("cat <<'END'\n{progress}\nEND");

    project.fake_codex(&format!("{progress}\n{}", answers("The real one")));
    project.review("codex", &[]).exits(0);
    assert_eq!(title(&project), "The real one");

    project.fake_codex(&format!("{progress}\n{TURN_ENDS}"));
    project.review("codex", &[]).exits(3);
    assert_failed(&project, "error", "no_answer");
}

#[test]
fn an_answer_in_a_fence_or_after_a_sentence_is_read_and_prose_is_not() {
    let project = Project::with_spec();
    let object = answer([finding("high", "Wrapped")]);
    for wrapped in [
        format!("```json\n{object}\n```"),
        format!("Here is my review.\n\n{object}"),
    ] {
        project.fake_answer(&wrapped);
        project.review("codex", &[]).exits(0);
        assert_eq!(title(&project), "Wrapped");
    }
    for unclear in [
        "I found no problems.".to_owned(),
        format!("{}\nor perhaps\n{object}", answer([])),
    ] {
        project.fake_answer(&unclear);
        project.review("codex", &[]).exits(3);
        assert_failed(&project, "unparsable", "answer");
    }
}

#[test]
fn an_answer_file_that_is_a_link_is_not_followed() {
    let project = Project::with_spec();
    let private = project.write_home(
        "private.json",
        answer([finding("high", "From-the-home-folder")]),
    );
    let link = format!(
        "ln -s {} \"$out\" && [ -L \"$out\" ] || exit 9",
        private.display()
    );
    project.fake_codex(&format!("{link}\n{TURN_ENDS}"));

    project
        .review("codex", &[])
        .exits(3)
        .never_says("From-the-home-folder");
    assert_failed(&project, "error", "no_answer");

    project.fake_answer(&project.read(private));
    project
        .review("codex", &[])
        .exits(0)
        .says("From-the-home-folder");
}

#[test]
fn an_answer_file_that_is_a_fifo_is_not_waited_on() {
    let project = Project::with_spec();
    // The jail cannot make a FIFO, so the test puts one in its temp folder.
    project.fake_codex(&format!(
        "{PAUSES}\nmv \"$TMPDIR/fifo\" \"$out\" && [ -p \"$out\" ] || exit 9\n{TURN_ENDS}"
    ));
    let review = start(&mut project.extrev_command(&REVIEW));
    nix::unistd::mkfifo(
        &ready(&project).with_file_name("fifo"),
        nix::sys::stat::Mode::S_IRWXU,
    )
    .unwrap();

    release(&project);

    wait_for("the run to be recorded", || project.runs().pop());
    finish(review).exits(3);
    assert_failed(&project, "error", "no_answer");
}

#[test]
fn a_cli_that_lacks_a_flag_is_named_with_it_and_not_run_without_it() {
    let project = Project::with_spec();
    let complaint = r#"echo "error: unexpected argument '--sandbox' found" >&2; exit 2"#;
    project.fake_codex(&format!(
        "case \"$*\" in *--sandbox*) {complaint};; esac\n{}",
        answers("Ran without it")
    ));

    project
        .review("codex", &[])
        .exits(3)
        .says("9.9.9")
        .says("lacks --sandbox")
        .never_says("Ran without it");

    assert_failed(&project, "error", "cli");
    assert_eq!(project.runs().len(), 1);
}

#[test]
fn saving_files_during_a_review_changes_neither_what_it_reads_nor_what_it_records() {
    let project = Project::with_spec();
    project.write("notes.txt", "first");
    project.fake_codex(&answers("$(cat notes.txt)"));
    project.review("codex", &[]).exits(0);
    project.fake_codex(&format!("{PAUSES}\n{}", answers("$(cat notes.txt)")));
    let review = start(&mut project.extrev_command(&REVIEW));
    ready(&project);

    // As an editor saves, and as a shell does.
    std::fs::rename(
        project.write("notes.txt~", "second"),
        project.repo().join("notes.txt"),
    )
    .unwrap();
    project.write("spec.md", "# Rewritten\n");
    release(&project);

    finish(review).exits(0);
    assert_eq!(title(&project), "first");
    project.fake_codex(&answers("$(cat notes.txt)"));
    project.review("codex", &[]).exits(0);
    assert_eq!(title(&project), "second");
    let read = |run: &serde_json::Value| {
        [
            run["subject"]["hash"].clone(),
            run["receipt"]["snapshot"].clone(),
        ]
    };
    let [before, during, after] = Vec::from_iter(project.runs().iter().map(read))
        .try_into()
        .unwrap();
    assert!(before == during && during[0] != after[0] && during[1] != after[1]);
}
