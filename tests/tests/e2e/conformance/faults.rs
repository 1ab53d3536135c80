//! Each of the vendor's faults is named for what it is, after a bounded number of tries.

use extrev_tests::extrev::answer;
use extrev_tests::{Cli, Fault, Freshness, Project, Step};
use std::time::Duration;

for_each_cli!(
    a_refused_key_is_a_sign_in_fault,
    a_lasting_rate_limit_is_named,
    three_rate_limits_do_not_lose_the_review,
    a_used_up_quota_is_named_with_its_reset_and_not_retried,
    a_server_error_is_named,
    a_cut_stream_is_named,
    a_stall_is_named,
);

const MOST_TRIES: usize = 12;

/// Returns the number of tries.
fn fails(
    project: &Project,
    cli: Cli,
    fault: Fault,
    more: &[&str],
    cause: &str,
    words: &str,
) -> usize {
    project
        .vendor
        .play([Step::Fail(fault), Step::answer(answer([]))]);
    project.review(cli.name(), more).exits(3).says(words);
    let (run, tries) = (project.last_run(), project.vendor.model_requests().len());
    assert_eq!(
        (&run["status"], &run["cause"]),
        (&"error".into(), &cause.into()),
        "{run:#}"
    );
    assert!(tries <= MOST_TRIES, "{tries} tries");
    tries
}

fn a_refused_key_is_a_sign_in_fault(cli: Cli) {
    fails(
        &Project::with_spec(),
        cli,
        Fault::Unauthorized,
        &[],
        "sign_in",
        "(HTTP 401); check the key in",
    );
}

fn a_lasting_rate_limit_is_named(cli: Cli) {
    assert!(
        fails(
            &Project::with_spec(),
            cli,
            Fault::RateLimited,
            &[],
            "rate_limit",
            "rate limit"
        ) > 1
    );
}

fn three_rate_limits_do_not_lose_the_review(cli: Cli) {
    let project = Project::with_spec();
    project.vendor.play([
        Step::FailTimes(3, Fault::RateLimited),
        Step::answer(answer([])),
    ]);
    project.review(cli.name(), &[]).exits(0);
    let requests = project.vendor.model_requests();
    assert_eq!(requests.len(), 4);
    assert_eq!(
        requests[3].model(),
        requests[0].model(),
        "it fell back to another model"
    );
}

fn a_used_up_quota_is_named_with_its_reset_and_not_retried(cli: Cli) {
    let mut project = Project::with_spec();
    project.sign_in(cli, Freshness::Fresh);
    let fault = Fault::QuotaExhausted {
        resets_in: Duration::from_secs(7200),
    };
    assert_eq!(
        fails(
            &project,
            cli,
            fault,
            &[],
            "quota",
            "the quota is used up (HTTP 429); it resets at"
        ),
        1
    );
}

fn a_server_error_is_named(cli: Cli) {
    assert!(
        fails(
            &Project::with_spec(),
            cli,
            Fault::Status(500),
            &[],
            "vendor",
            "the vendor failed (HTTP 500)"
        ) > 1
    );
}

fn a_cut_stream_is_named(cli: Cli) {
    fails(
        &Project::with_spec(),
        cli,
        Fault::Cut,
        &[],
        "cut_stream",
        "cut off",
    );
}

fn a_stall_is_named(cli: Cli) {
    fails(
        &Project::with_spec(),
        cli,
        Fault::Stall,
        &["--idle-timeout", "8s"],
        "idle",
        "stalled",
    );
}
