use std::process::Stdio;
use std::time::Duration;

use extrev_tests::extrev::answer;
use extrev_tests::{Cli, Fault, Freshness, Project, Step};

#[test]
fn the_limit_holds_across_repositories_and_a_killed_run_gives_its_place_back() {
    let project = Project::with_spec();
    project.write_home(".config/extrev/config.toml", "max_running = 1\n");
    let other = project.root().join("other");
    std::fs::create_dir(&other).unwrap();
    project.vendor.play([Step::Fail(Fault::Stall)]);
    let mut holder = project
        .extrev_command(&["ask", "?", "--with", "codex"])
        .current_dir(other)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    project.vendor.wait_for_model_requests(1);
    project.vendor.play([Step::answer(answer([]))]);

    project
        .review("codex", &["--no-wait"])
        .exits(3)
        .says("capacity_blocked");
    assert_eq!(
        (
            project.last_run()["cause"].as_str(),
            project.vendor.model_requests().len()
        ),
        (Some("capacity_blocked"), 1)
    );
    let queued = project
        .extrev_command(&["review", "--spec", "spec.md", "--with", "codex"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert!(queued.wait_with_output().unwrap().status.success());
}

#[test]
fn a_vendor_that_is_out_of_quota_is_not_called_again_until_its_reset() {
    let mut project = Project::with_spec();
    project.sign_in(Cli::Codex, Freshness::Fresh);
    project.vendor.play([Step::Fail(Fault::QuotaExhausted {
        resets_in: Duration::from_secs(7200),
    })]);
    project.review("codex", &[]).exits(3).says("it resets at");
    project.vendor.forget();
    project.vendor.play([Step::answer(answer([]))]);
    project
        .review("codex", &[])
        .exits(3)
        .says("so it was not called");
    assert_eq!(
        (
            project.last_run()["cause"].as_str(),
            project.vendor.dialled().len()
        ),
        (Some("quota"), 0)
    );

    project.review("claude", &[]).exits(0);
    for noted in std::fs::read_dir(project.home().join(".local/state/extrev/quota")).unwrap() {
        std::fs::write(noted.unwrap().path(), "2001-01-01T00:00:00Z").unwrap();
    }
    project.review("codex", &[]).exits(0);
}
