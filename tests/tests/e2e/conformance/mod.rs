//! What every reviewer must do alike, shown on the three real CLIs.

/// Makes a test for each CLI out of each function.
macro_rules! for_each_cli {
    ($($test:ident),+ $(,)?) => {
        mod codex { $(#[test] fn $test() { super::$test(extrev_tests::Cli::Codex) })+ }
        mod claude { $(#[test] fn $test() { super::$test(extrev_tests::Cli::Claude) })+ }
        mod gemini { $(#[test] fn $test() { super::$test(extrev_tests::Cli::Gemini) })+ }
    };
}
pub(crate) use for_each_cli;

mod answers;
mod blind;
mod faults;
mod repository;
mod settings;

use extrev_tests::extrev::{answer, finding};
use extrev_tests::{Cli, Freshness, Project, Step};

fn reads_and_reports(project: &Project, cli: Cli, more: &[&str]) {
    project.vendor.play([
        Step::read("src/auth.rs"),
        Step::grep("token.len"),
        Step::answer(answer([finding("HIGH", "Short tokens pass")])),
    ]);
    project
        .review(cli.name(), more)
        .exits(0)
        .says("- [EXT-001 HIGH] Short tokens pass: It goes wrong. (location: src/auth.rs:1)");
    let results = project.vendor.tool_results();
    assert!(
        results
            .iter()
            .filter(|result| result.contains("ordinary-source-marker"))
            .count()
            >= 2,
        "{results:?}"
    );
    let run = project.last_run();
    assert_eq!(
        (&run["status"], &run["codex_version"]),
        (&"completed".into(), &cli.version().into())
    );
    assert_eq!(run["receipt"]["refused"], serde_json::json!({}));
    assert_eq!(run["receipt"]["tool_calls"], 2);
}

for_each_cli!(
    a_file_reaches_the_vendor_and_the_finding_is_recorded,
    a_subscription_works_with_no_set_up
);

fn a_file_reaches_the_vendor_and_the_finding_is_recorded(cli: Cli) {
    reads_and_reports(&Project::with_spec(), cli, &[]);
}

fn a_subscription_works_with_no_set_up(cli: Cli) {
    let mut project = Project::with_spec();
    project.sign_in(cli, Freshness::Expired);
    reads_and_reports(&project, cli, &[]);
    assert_eq!(project.vendor.refreshes(), 1);
}

#[test]
fn codex_reads_with_a_function_calling_model_too() {
    reads_and_reports(&Project::with_spec(), Cli::Codex, &["--model", "gpt-5.5"]);
}
