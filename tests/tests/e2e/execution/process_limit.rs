//! `ulimit -u` refuses a thread or a process at one step after another.

use crate::confinement::watching::{REVIEW, copy_program};
use extrev_tests::Project;
use extrev_tests::extrev::{Ran, answer, binary};
use std::fs;
use std::os::unix::process::CommandExt;

/// The limit does not bind root, and counts all of a user's tasks. This user has no others.
const IDLE_USER: u32 = 64_123;

fn project_of_an_ordinary_user() -> Project {
    let mut project = Project::with_spec();
    project.fake_answer(&answer([]));
    copy_program(&binary(), &project.bin().join("extrev"));
    let authority = project.write_home("ca.pem", fs::read(project.vendor.ca_file()).unwrap());
    project.set_env("SSL_CERT_FILE", authority);
    if nix::unistd::geteuid().is_root() {
        let mut chown = project.command("chown");
        chown
            .args(["-R", &IDLE_USER.to_string()])
            .arg(project.root());
        assert!(chown.status().unwrap().success());
    }
    project
}

fn run_within(project: &Project, limit: &str, arguments: &[&str]) -> Ran {
    let mut shell = project.command("bash");
    if nix::unistd::geteuid().is_root() {
        shell.uid(IDLE_USER).gid(IDLE_USER);
    }
    let script = r#"ulimit -S -u "$0" && exec extrev "$@""#;
    shell.args(["-c", script, limit]).args(arguments);
    shell.output().unwrap().into()
}

#[test]
fn at_any_limit_on_processes_a_review_ends_with_a_message_and_no_panic() {
    let project = project_of_an_ordinary_user();
    for arguments in [&REVIEW[..], &["doctor"], &["demo"]] {
        let ran = run_within(&project, "2", arguments);
        ran.says("ulimit -u").never_says("panicked");
        assert!(matches!(ran.code, Some(1..=3)), "{ran:?}");
    }

    for limit in 1..=16 {
        let ran = run_within(&project, &limit.to_string(), &REVIEW);
        ran.never_says("panicked");
        if ran.code != Some(0) {
            assert!(matches!(ran.code, Some(2 | 3)), "{limit}: {ran:?}");
            ran.says("ulimit -u");
        }
    }

    run_within(&project, "hard", &REVIEW).exits(0);
}
