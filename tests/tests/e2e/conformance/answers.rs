//! What counts as the answer.

use extrev_tests::extrev::{answer, finding};
use extrev_tests::{Cli, Project, Step};

for_each_cli!(
    a_progress_message_is_not_taken_for_the_answer,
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

fn prose_alone_is_no_clean_review(cli: Cli) {
    let project = Project::with_spec();
    project
        .vendor
        .play([Step::Prose("It all looks fine to me.".into())]);
    project.review(cli.name(), &[]).exits(3);
    let run = project.last_run();
    assert_eq!(run["status"], "unparsable", "{run:#}");
}
