//! The recipe in docs/ci.md that needs no model call.

use extrev_tests::Project;
use extrev_tests::extrev::answer;

#[test]
fn a_committed_history_passes_on_another_machine_and_a_missing_one_is_named() {
    let (developer, runner) = (Project::with_spec(), Project::with_spec());
    developer.fake_answer(&answer([]));
    developer.review("codex", &[]).exits(0);
    let verified = developer.extrev(&["verify", "--json"]).json();
    let check = [
        "verify",
        "--spec",
        "spec.md",
        "--head",
        verified["head"].as_str().unwrap(),
    ];
    runner
        .extrev(&check)
        .exits(1)
        .says("there is no history at")
        .says("git add -f");

    developer.git(&["add", "-f", ".extrev/history.json"]);
    developer.commit("Record the review");
    runner.git(&["fetch", "-q", developer.repo().to_str().unwrap(), "HEAD"]);
    runner.git(&["checkout", "-q", "FETCH_HEAD"]);
    runner
        .extrev(&check)
        .exits(0)
        .never_says("there is no history");
}
