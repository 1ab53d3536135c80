//! extrev against the script that it replaces, in one Correctless project with an instant fake codex.

use std::fs;
use std::path::Path;

use extrev_tests::Project;
use extrev_tests::extrev::{answer, finding};
use extrev_tests::large_history::{self, Writer};
use serde_json::json;

use crate::timing;

const REVIEW: [&str; 3] = ["review", "--spec", "spec.md"];
const RAN: &str = "external-review status: ran";

pub fn run(script: Option<&Path>) {
    let project = Project::with_spec();
    let codex = project.silent_answer(&answer([finding("HIGH", "One finding")]));
    let entry = json!({"bin": codex, "model": "gpt-5.5", "timeout_seconds": 120, "stdin": true, "base_args": ["exec", "--ephemeral", "--json"]});
    let config =
        json!({"workflow": {"require_external_review": true, "external_models": {"codex": entry}}});
    project.write(
        ".correctless/config/workflow-config.json",
        config.to_string(),
    );
    project.write(
        ".correctless/meta/external-review-history.json",
        r#"{"reviews":[]}"#,
    );

    let compare = |work: &str, rounds, args: &[&str], proof: &str| {
        let start = fs::read(project.history_file()).unwrap();
        let from_start = |command| {
            // With the journal left as it was, the history would look tampered with.
            let _ = fs::remove_dir_all(project.home().join(".local/state/extrev/chains"));
            fs::write(project.history_file(), &start).unwrap();
            fs::File::open(project.history_file())
                .unwrap()
                .sync_all()
                .unwrap();
            timing::command(command, proof)
        };
        let ours = || from_start(project.extrev_command(args));
        match script {
            Some(script) => timing::versus(work, "the script", rounds, &ours, &|| {
                let mut command = project.command("bash");
                // The caller's PATH picks the jq.
                command
                    .arg(script)
                    .args(args)
                    .env("PATH", std::env::var_os("PATH").unwrap());
                from_start(command)
            }),
            None => timing::alone(work, rounds, &ours),
        }
        fs::write(project.history_file(), &start).unwrap();
    };
    compare(
        "`review`, instant fake codex, empty history",
        21,
        &REVIEW,
        RAN,
    );

    let long = |n: usize| {
        let mut long = finding("MEDIUM", &format!("Finding {n}"));
        long["description"] = format!("Step {n} leaves the lock held when the write fails. ")
            .repeat(160)
            .into();
        long
    };
    // A shell takes longer to read a here-document of this size than extrev takes for the whole review.
    let long = answer((0..200).map(long));
    project.silent_codex(&format!(
        "exec tail -c {} \"$0\" > \"$out\"\n{long}",
        long.len() + 1
    ));
    compare("`review`, 200 findings of 8 KB", 7, &REVIEW, RAN);

    project.silent_answer(&answer([finding("HIGH", "One finding")]));
    large_history::write(&project, 10_000, Writer::Script);
    compare("`review`, 10,000 runs in the history", 7, &REVIEW, RAN);
    compare("`pending`, 10,000 runs", 7, &["pending"], "un-adjudicated");
    compare(
        "`set-disposition`, 10,000 runs",
        7,
        &[
            "set-disposition",
            &large_history::run_id(5000),
            "EXT-001",
            "accepted",
        ],
        "",
    );
}
