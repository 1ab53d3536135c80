//! One verdict and one state for each problem, wherever they are shown.

use extrev_tests::Project;
use serde_json::Value;

/// Every problem, in any state, as `findings` gives it.
pub fn all(project: &Project) -> Vec<Value> {
    let listed = project.extrev(&[
        "findings",
        "--state",
        "open,fixed,dismissed",
        "--format",
        "jsonl",
    ]);
    let lines = listed.exits(0).stdout.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The id of the newest problem with this title.
#[track_caller]
pub fn id_of(project: &Project, title: &str) -> String {
    let problem = all(project)
        .into_iter()
        .find(|problem| problem["title"] == title);
    problem.expect(title)["problem"]
        .as_str()
        .unwrap()
        .to_owned()
}
