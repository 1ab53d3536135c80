//! The user's login works, stays outside the jail, and is left in working order.

use super::{fake, files_holding};
use crate::conformance::for_each_cli;
use extrev_tests::extrev::{answer, finding};
use extrev_tests::project::api_key;
use extrev_tests::{Cli, Fault, Freshness, Project, Reply, Step, bare};
use serde_json::json;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;
use std::{fs, thread};

for_each_cli!(
    the_jail_sees_only_a_placeholder,
    eight_reviews_make_one_refresh_and_leave_the_cli_signed_in,
    a_token_that_is_refused_in_mid_run_is_refreshed,
    a_login_that_cannot_be_refreshed_is_reported_and_left_as_it_is,
    a_missing_login_is_reported_before_anything_is_sent,
    a_credential_that_the_vendor_echoes_is_in_no_output_or_file,
);

fn model_url(cli: Cli, subscription: bool) -> &'static str {
    match (cli, subscription) {
        (Cli::Codex, false) => "https://api.openai.com/v1/responses",
        (Cli::Codex, true) => "https://chatgpt.com/backend-api/codex/responses",
        (Cli::Claude, _) => "https://api.anthropic.com/v1/messages",
        (Cli::Gemini, false) => {
            "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent"
        }
        (Cli::Gemini, true) => "https://cloudcode-pa.googleapis.com/v1internal:generateContent",
    }
}

fn mend(cli: Cli) -> &'static str {
    ["`codex login`", "`claude auth login`", "`gemini`"][cli as usize]
}

fn the_jail_sees_only_a_placeholder(cli: Cli) {
    let hex = |text: &str| String::from_iter(text.bytes().map(|byte| format!("{byte:02x}")));
    for subscription in [false, true] {
        let mut project = Project::with_spec();
        let login = subscription.then(|| project.sign_in(cli, Freshness::Fresh));
        let secrets = login.map_or(vec![api_key(cli).1.into()], |login| {
            vec![login.access_token, login.refresh_token]
        });
        project.vendor.intercept(|request| {
            let echo = request.credential().unwrap_or_default();
            Some(Reply::new(200, format!("you sent {echo}")).header("x-echo", echo))
        });
        // All that it can find goes out in hex, which the broker does not see through.
        let (url, file) = (model_url(cli, subscription), project.login_file(cli));
        let find = format!(
            "env; find \"$HOME\" -type f -exec cat {{}} +; cat {}; post {url} {{}} -i",
            file.display()
        );
        let program = fake(
            &project,
            cli,
            &format!(
                "post {url} \"{{\\\"a\\\":\\\"$( ({find}) | od -An -v -tx1 | tr -d ' \\n')\\\"}}\""
            ),
        );
        project.review(cli.name(), &[]).exits(0);
        let found = || {
            project.vendor.requests().pop().unwrap().json()["a"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        assert!(
            found().contains(&hex("extrev-placeholder")) && found().contains(&hex("you sent ****"))
        );
        assert!(!secrets.iter().any(|secret| found().contains(&hex(secret))));
        assert_eq!(
            project.vendor.requests()[0].credential(),
            Some(&secrets[0][..])
        );

        project
            .command(program)
            .env("HOME", project.tmp())
            .output()
            .unwrap();
        assert!(secrets.iter().all(|secret| found().contains(&hex(secret))));
    }
}

fn eight_reviews_make_one_refresh_and_leave_the_cli_signed_in(cli: Cli) {
    let mut project = Project::with_spec();
    let mut stored = project.sign_in(cli, Freshness::Expired).stored();
    stored["a_newer_field"] = "kept".into();
    let file = project.write_home(project.login_file(cli), stored.to_string());
    fake(
        &project,
        cli,
        &format!(
            "post {} {{}} --fail >/dev/null || exit",
            model_url(cli, true)
        ),
    );
    // Gemini CLI's OAuth client is read from the scripts beside it.
    project.write_program(
        "client.js",
        "var OAUTH_CLIENT_ID = \"id\";\nvar OAUTH_CLIENT_SECRET = \"made-up\";\n",
    );
    // A slow exchange, so that the reviews meet in it.
    project.vendor.intercept(|request| {
        thread::sleep(Duration::from_millis(
            if request.route().ends_with("/token") {
                500
            } else {
                0
            },
        ));
        None
    });
    thread::scope(|scope| {
        (0..8).for_each(|_| drop(scope.spawn(|| project.review(cli.name(), &[]).exits(0).code)))
    });
    let exchanges = project
        .vendor
        .requests()
        .iter()
        .filter(|request| request.route().ends_with("/token"))
        .count();
    assert_eq!((exchanges, project.vendor.model_requests().len()), (1, 8));
    assert!(project.read(&file).contains("a_newer_field"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let renewed = project.vendor.refreshed_login().unwrap();
    assert!(cli == Cli::Gemini || project.read(&file).contains(&renewed.refresh_token));
    project.vendor.forget();
    assert!(
        bare::reviewer(&project, cli, "Hello.")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        project.vendor.model_requests()[0].credential(),
        Some(&renewed.access_token[..])
    );
    assert_eq!(project.vendor.refreshes(), 1);
}

fn a_token_that_is_refused_in_mid_run_is_refreshed(cli: Cli) {
    let mut project = Project::with_spec();
    let first = project.sign_in(cli, Freshness::Fresh);
    project.vendor.play([
        Step::read("src/auth.rs"),
        Step::FailTimes(1, Fault::Unauthorized),
        Step::answer(answer([])),
    ]);
    project.review(cli.name(), &[]).exits(0);
    let (old, new) = (
        first.access_token,
        project.vendor.refreshed_login().unwrap().access_token,
    );
    let requests = project.vendor.model_requests();
    assert_eq!(
        Vec::from_iter(requests.iter().flat_map(|request| request.credential())),
        [&old, &old, &new]
    );
    assert!(project.read(project.login_file(cli)).contains(&new));
}

fn a_login_that_cannot_be_refreshed_is_reported_and_left_as_it_is(cli: Cli) {
    let mut project = Project::with_spec();
    let token = project.sign_in(cli, Freshness::Expired).refresh_token;
    let (file, said) = (
        project.login_file(cli),
        json!({"error": "invalid_grant", "error_description": token}),
    );
    let before = fs::read(&file).unwrap();
    project
        .vendor
        .intercept(move |_| Some(Reply::json(400, said.clone())));
    project
        .review(cli.name(), &[])
        .exits(3)
        .says("has expired")
        .says(mend(cli))
        .never_says(&token);
    assert_eq!(
        (
            project.vendor.requests().len(),
            &project.last_run()["cause"]
        ),
        (1, &"sign_in".into())
    );
    assert_eq!(
        (fs::read(&file).unwrap(), files_holding(&project, &token)),
        (before, vec![file])
    );
}

fn a_missing_login_is_reported_before_anything_is_sent(cli: Cli) {
    let mut project = Project::with_spec();
    project.sign_out(cli);
    project
        .review(cli.name(), &[])
        .exits(3)
        .says(mend(cli))
        .never_says("Sending");
    project.write_home(project.login_file(cli), "{\"half\": \"made-up-token");
    project
        .review(cli.name(), &[])
        .exits(3)
        .says("sign in again")
        .never_says("made-up-token");
    assert!(project.vendor.dialled().is_empty());
}

#[test]
fn a_login_in_the_keyring_is_reported_with_the_way_out() {
    let mut project = Project::with_spec();
    // codex itself would ignore this file.
    project.sign_in(Cli::Codex, Freshness::Fresh);
    project.write_home(
        ".codex/config.toml",
        "cli_auth_credentials_store = \"keyring\"\n",
    );
    project
        .review("codex", &[])
        .exits(3)
        .says("cli_auth_credentials_store = \"file\"")
        .says("`codex login`");
    assert!(project.vendor.dialled().is_empty());
}

fn a_credential_that_the_vendor_echoes_is_in_no_output_or_file(cli: Cli) {
    let mut project = Project::with_spec();
    // The token that is echoed is then newer than anything that extrev knew at the start.
    project.sign_in(cli, Freshness::Expired);
    let check = |code| {
        let ran = project.review(cli.name(), &["--format", "json"]);
        let token = project.vendor.refreshed_login().unwrap().access_token;
        ran.exits(code).says("you sent").never_says(&token);
        assert_eq!(files_holding(&project, &token), [project.login_file(cli)]);
    };
    let echo =
        |request: &extrev_tests::Request| format!("you sent {}", request.credential().unwrap());
    project
        .vendor
        .play_with(move |request| vec![Step::answer(answer([finding("LOW", &echo(request))]))]);
    check(0);
    project.vendor.play_with(move |request| {
        vec![Step::Fail(Fault::Reply(Reply::json(
            400,
            json!({"error": {"code": 400, "message": echo(request)}}),
        )))]
    });
    check(3);
}
