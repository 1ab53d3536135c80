//! What counts as the answer.

use crate::confinement::watching::assert_failed;
use crate::execution::CODEX_MODELS;
use extrev_tests::extrev::{answer, finding};
use extrev_tests::{Cli, Project, Step};

for_each_cli!(
    a_progress_message_is_not_taken_for_the_answer,
    a_turn_that_ends_on_a_tool_call_has_no_answer,
    prose_alone_is_no_clean_review
);

fn a_progress_message_is_not_taken_for_the_answer(cli: Cli) {
    let project = Project::with_spec();
    project.vendor.play([
        Step::say(answer([])),
        Step::read("src/auth.rs"),
        Step::say("I have read it, and will now report.\n"),
        Step::answer(answer([finding("HIGH", "Short tokens pass")])),
    ]);
    project
        .review(cli.name(), &["--fail-on", "high"])
        .exits(1)
        .says("Short tokens pass");
}

#[track_caller]
fn assert_no_answer(cli: Cli, flags: &[&str], steps: &[Step]) {
    let project = Project::with_spec();
    // Two of the CLIs ask again after a silence.
    project
        .vendor
        .play([steps, &vec![Step::Silence; 8]].concat());
    project.review(cli.name(), flags).exits(3);
    assert_failed(&project, "error", "no_answer");
}

fn a_turn_that_ends_on_a_tool_call_has_no_answer(cli: Cli) {
    for early in [Step::say(answer([])), Step::Draft(answer([]))] {
        assert_no_answer(cli, &[], &[early, Step::read("src/auth.rs")]);
    }
}

#[test]
fn codex_has_no_answer_after_a_call_for_which_it_prints_no_event() {
    let denied = Step::shell("echo changed > spec.md");
    let failed = Step::tool("view_image", serde_json::json!({"path": "missing.png"}));
    for model in CODEX_MODELS {
        for call in [&denied, &failed] {
            let steps = [Step::Draft(answer([])), call.clone()];
            assert_no_answer(Cli::Codex, &["--model", model], &steps);
        }
    }
}

#[test]
fn codex_has_no_answer_when_it_ends_on_a_progress_message() {
    assert_no_answer(Cli::Codex, &[], &[Step::say(answer([]))]);
}

#[test]
fn gemini_has_no_answer_when_it_stops_a_loop_after_a_progress_message() {
    let mut steps = vec![Step::read("spec.md"); 4];
    steps.extend([Step::say(answer([])), Step::read("spec.md")]);
    assert_no_answer(Cli::Gemini, &[], &steps);
}

#[test]
fn codexs_final_answer_may_repeat_its_progress_message() {
    let project = Project::with_spec();
    project.vendor.play([
        Step::Draft(answer([])),
        Step::shell("echo changed > spec.md"),
        Step::Draft(answer([])),
        Step::Silence,
    ]);
    project.review("codex", &[]).exits(0);
    assert_eq!(project.last_run()["status"], "completed");
}

fn prose_alone_is_no_clean_review(cli: Cli) {
    let project = Project::with_spec();
    project
        .vendor
        .play([Step::Prose("It all looks fine to me.".into())]);
    project.review(cli.name(), &[]).exits(3);
    let run = project.last_run();
    assert_eq!(run["status"], "unparsable", "{run:#}");
}
