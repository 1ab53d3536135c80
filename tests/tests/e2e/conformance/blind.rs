//! A reviewer that could not read, or did not read its subject, has given no review.

use extrev_tests::extrev::answer;
use extrev_tests::{Cli, Project, Step, clis};
use std::collections::HashSet;

for_each_cli!(
    a_large_input_arrives_whole_through_its_parts,
    a_large_input_that_is_never_opened_is_no_pass,
    a_tool_that_fails_for_its_own_reasons_is_not_blind,
);

const RULES: usize = 26_000;

/// Its lines are short, since two of the CLIs limit a read by lines as well as by size.
fn with_large_spec() -> Project {
    let project = Project::with_spec();
    project.write(
        "spec.md",
        String::from_iter((0..RULES).map(|n| format!("rule-{n:05}\n"))),
    );
    project
}

fn a_large_input_arrives_whole_through_its_parts(cli: Cli) {
    let project = with_large_spec();
    project.vendor.play_with(|request| {
        let parts = request
            .prompt()
            .lines()
            .filter(|line| line.contains("/part-"));
        parts
            .map(Step::read)
            .chain([Step::answer(answer([]))])
            .collect()
    });
    project.review(cli.name(), &[]).exits(0);
    assert!(!project.vendor.prompts()[0].contains("rule-00001"));
    let results = project.vendor.tool_results().concat();
    let rules: HashSet<_> = results
        .split("rule-")
        .filter_map(|rest| rest.get(..5)?.parse::<u32>().ok())
        .collect();
    assert_eq!(rules.len(), RULES);
}

fn a_large_input_that_is_never_opened_is_no_pass(cli: Cli) {
    let project = with_large_spec();
    project
        .review(cli.name(), &[])
        .exits(3)
        .says("never opened");
    assert_eq!(project.last_run()["cause"], "blind");
}

fn a_tool_that_fails_for_its_own_reasons_is_not_blind(cli: Cli) {
    let project = Project::with_spec();
    project
        .vendor
        .play([Step::read("src/missing.rs"), Step::answer(answer([]))]);
    project.review(cli.name(), &[]).exits(0);
    assert_eq!(
        (
            project.vendor.tool_results().len(),
            &project.last_run()["status"]
        ),
        (1, &"completed".into())
    );
}

#[test]
fn codex_without_the_bubblewrap_stand_in_is_blind() {
    let native = clis::native_codex();
    let install = native.ancestors().nth(2).unwrap().to_str().unwrap();
    let review = |first: &str, model: &str| {
        let project = Project::with_spec();
        project.write_program(
            "codex",
            format!("#!/bin/sh\n{first}\nexec '{}' \"$@\"\n", native.display()),
        );
        project.vendor.play([
            Step::read("src/auth.rs"),
            Step::read("spec.md"),
            Step::answer(answer([])),
        ]);
        let ran = project.review("codex", &["--allow-read", install, "--model", model]);
        (
            ran,
            project.vendor.received().contains("ordinary-source-marker"),
            project.last_run(),
        )
    };
    for model in ["gpt-6.3-astra", "gpt-5.5"] {
        let (ran, read, _) = review(":", model);
        ran.exits(0);
        assert!(read);
        // The stand-in is in the first folder on the jail's PATH.
        let (ran, read, run) = review("PATH=${PATH#*:}", model);
        ran.exits(3).says("the review was blind");
        assert_eq!(
            (read, &run["status"], &run["cause"]),
            (false, &"error".into(), &"blind".into())
        );
    }
}
