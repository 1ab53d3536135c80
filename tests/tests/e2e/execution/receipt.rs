//! The receipt lists what the reviewer tried, whether or not it was allowed.

use super::CODEX_MODELS;
use crate::conformance::for_each_cli;
use extrev_tests::extrev::answer;
use extrev_tests::{Cli, Project, Step};
use serde_json::json;

for_each_cli!(a_read_that_was_denied_is_listed);

fn a_read_that_was_denied_is_listed(cli: Cli) {
    let project = Project::with_spec();
    let outside = project.write_home("notes.txt", "kept-at-home");
    project
        .vendor
        .play([Step::read(outside.display()), Step::answer(answer([]))]);

    project.review(cli.name(), &[]).exits(0);

    assert!(!project.vendor.received().contains("kept-at-home"));
    project
        .extrev(&["show", &project.last_run_id()])
        .says("home/notes.txt");
}

#[test]
fn codexs_denied_commands_are_listed_in_order_and_so_are_the_calls_that_it_rejected_itself() {
    let commands = ["cat spec.md", "echo changed > spec.md", "ls src"];
    let patch = "*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch";
    for model in CODEX_MODELS {
        let project = Project::with_spec();
        let mut steps = Vec::from(commands.map(Step::shell));
        steps.push(Step::tool("apply_patch", json!(patch)));
        steps.push(Step::shell("rm -rf src"));
        steps.push(Step::answer(answer([])));
        project.vendor.play(steps);

        project.review("codex", &["--model", model]).exits(0);

        assert!(project.vendor.tool_results()[1].contains("Permission denied"));
        let receipt = &project.last_run()["receipt"];
        let used: Vec<String> = serde_json::from_value(receipt["used"].clone()).unwrap();
        assert_eq!(
            (used.len(), &receipt["tool_calls"]),
            (5, &json!(5)),
            "{used:?}"
        );
        assert_eq!(used[..3], commands);
        for tried in ["Add File: new.txt", "rm -rf src"] {
            assert!(used.iter().any(|call| call.contains(tried)), "{used:?}");
        }
    }
}
