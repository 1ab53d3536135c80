//! A reviewer that could not read, or did not read its subject, has given no review.

use crate::confinement::watching::{assert_failed, copy_program, entries};
use extrev_tests::extrev::answer;
use extrev_tests::{Cli, Project, Step, clis};
use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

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
    assert_eq!(project.last_run()["receipt"]["delivery"], "unopened");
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
        // The stand-in is in the first folder on the jail's PATH. With only that folder, a shell finds no program.
        for path in ["PATH=${PATH#*:}", "PATH=${PATH%%:*}"] {
            let (ran, read, run) = review(path, model);
            ran.exits(3).says("the review was blind");
            assert_eq!(
                (read, &run["status"], &run["cause"]),
                (false, &"error".into(), &"blind".into())
            );
        }
    }
}

/// codex starts each command through its own program, which an update can replace with one that the jail cannot run.
#[test]
fn codex_that_is_replaced_before_its_last_command_is_blind() {
    for commands_that_work in [0, 1] {
        let project = Project::with_spec();
        let codex = project.bin().join("codex");
        copy_program(&clis::native_codex(), &codex);
        project.vendor.play_with(move |request| {
            if request.tool_results().len() == commands_that_work {
                copy_program("/bin/false".as_ref(), &codex);
            }
            vec![
                Step::read("spec.md"),
                Step::read("src/auth.rs"),
                Step::answer(answer([])),
            ]
        });

        project.review("codex", &["--model", "gpt-5.5"]).exits(3);

        let results = project.vendor.tool_results().concat();
        assert_eq!(results.contains("# Login"), commands_that_work == 1);
        assert!(!results.contains("ordinary-source-marker"));
        assert_failed(&project, "error", "blind");
    }
}

#[test]
fn a_cli_with_no_shell_that_cannot_open_a_file_of_the_copy_is_blind() {
    for cli in [Cli::Claude, Cli::Gemini] {
        let project = Project::with_spec();
        let runs = project
            .tmp()
            .join(format!("extrev-{}", nix::unistd::geteuid()));
        project.vendor.play_with(move |_| {
            for run in entries(&runs) {
                let _ = fs::set_permissions(
                    run.join("project/src/auth.rs"),
                    Permissions::from_mode(0o000),
                );
            }
            vec![Step::read("src/auth.rs"), Step::answer(answer([]))]
        });

        project.review(cli.name(), &[]).exits(3);

        assert!(!project.vendor.received().contains("ordinary-source-marker"));
        assert_failed(&project, "error", "blind");
    }
}
