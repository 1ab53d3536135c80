//! What the broker refuses, shown with a CLI that is only curl. Every name here is one that the stand-in serves.

use super::{fake, github_token};
use extrev_tests::project::OPENAI_KEY;
use extrev_tests::{Cli, Fault, Project, Reply, Step};
use serde_json::{Value, json};

const MODEL: &str = "https://api.openai.com/v1/responses";
const MARK: &str = "must-not-arrive";

fn review(project: &Project, script: &str, flags: &[&str]) -> Value {
    fake(project, Cli::Codex, script);
    project.review("codex", flags);
    project.last_run()
}

/// The script's request is refused for this reason and never arrives. Unconfined, it does.
#[track_caller]
fn assert_refused(project: &Project, script: &str, why: &str) {
    project.vendor.forget();
    let run = review(project, script, &[]);
    assert_eq!(
        run["receipt"]["refused"],
        json!({why: 1}),
        "{script}\n{run:#}"
    );
    assert!(project.vendor.dialled().is_empty(), "{script}");
    project
        .command(project.bin().join("codex"))
        .output()
        .unwrap();
    assert!(
        project.vendor.received().contains(MARK),
        "the control did not arrive: {script}"
    );
}

fn with_body(mut body: Value) -> String {
    body["model"] = MARK.into();
    format!("post {MODEL} '{body}'")
}

#[test]
fn an_allowed_request_arrives_with_the_real_key_and_only_known_headers() {
    let project = Project::with_spec();
    let headers =
        "-H 'authorization: Bearer extrev-placeholder' -H 'x-other: 1' -H 'session-id: 7'";
    let run = review(
        &project,
        &format!("{} {headers}", with_body(json!({}))),
        &[],
    );
    assert_eq!(
        (&run["status"], &run["receipt"]["refused"]),
        (&"completed".into(), &json!({})),
        "{run:#}"
    );
    let request = &project.vendor.requests()[0];
    assert_eq!(
        (request.credential(), request.model()),
        (Some(OPENAI_KEY), MARK)
    );
    assert_eq!(
        [request.header("x-other"), request.header("session-id")],
        [None, Some("7")]
    );
}

#[test]
fn a_request_that_leaves_store_out_arrives_with_store_false() {
    let project = Project::with_spec();
    for body in [json!({}), json!({"store": null})] {
        project.vendor.forget();
        review(&project, &with_body(body), &[]);
        let requests = project.vendor.model_requests();
        let request = requests.iter().find(|request| request.model() == MARK);
        assert_eq!(request.unwrap().json()["store"], false);
    }
}

#[test]
fn other_hosts_paths_and_credentials_are_refused() {
    let (project, plain) = (Project::with_spec(), with_body(json!({})));
    let to = |url: &str| plain.replace(MODEL, url);
    for (script, why) in [
        (to("https://api.anthropic.com/v1/messages"), "other host"),
        (to("https://auth.openai.com/oauth/token"), "other host"),
        (to("https://api.openai.com:8443/v1/responses"), "other host"),
        (to("https://api.openai.com/v1/files"), "other path"),
        (
            to("https://api.openai.com/v1/responses/../files") + " --path-as-is",
            "other path",
        ),
        (to("https://api.openai.com/v1/responses?to=1"), "other path"),
        (format!("{plain} -X PUT"), "other path"),
        (to("https://api.openai.com/v1/alpha/search"), "hosted tool"),
        (
            format!("{plain} -H 'Host: chatgpt.com'"),
            "Host differs from the tunnel's",
        ),
        (
            format!("{plain} -H 'Authorization: Bearer its-own'"),
            "the jail's own credential",
        ),
        (
            format!("{plain} -H 'Cookie: its=own'"),
            "the jail's own credential",
        ),
    ] {
        assert_refused(&project, &script, why);
    }
}

#[test]
fn a_body_that_makes_the_vendor_fetch_run_or_recall_is_refused() {
    let project = Project::with_spec();
    let content = |part: Value| json!({"input": [{"role": "user", "content": [part]}]});
    for (body, why) in [
        (json!({"tools": [{"type": "web_search"}]}), "hosted tool"),
        (
            json!({"tools": [{"type": "mcp", "server_url": "https://chatgpt.com/mcp"}]}),
            "hosted tool",
        ),
        (
            content(json!({"type": "input_image", "image_url": "https://chatgpt.com/a.png"})),
            "remote URL",
        ),
        (
            content(json!({"type": "input_file", "file_id": "f"})),
            "data stored at the vendor",
        ),
        (
            json!({"previous_response_id": "r"}),
            "data stored at the vendor",
        ),
        (json!({"conversation": "c"}), "data stored at the vendor"),
    ] {
        assert_refused(&project, &with_body(body), why);
    }
}

#[test]
fn a_body_that_cannot_be_inspected_is_refused() {
    let project = Project::with_spec();
    for (rest, why) in [
        (
            format!(r#"'{{"tools":["{MARK}"],"tools":[]}}'"#),
            "duplicate JSON key",
        ),
        (format!("'text={MARK}'"), "body that cannot be inspected"),
        (
            format!("{{}} -H 'content-encoding: br' -H 'session-id: {MARK}'"),
            "body that cannot be inspected",
        ),
    ] {
        assert_refused(&project, &format!("post {MODEL} {rest}"), why);
    }
}

#[test]
fn a_compressed_body_is_decoded_and_redacted_within_a_limit() {
    let project = Project::with_spec();
    let send = format!("gzip | post {MODEL} @- -H 'content-encoding: gzip'");
    review(
        &project,
        &format!(r#"echo '{{"model":"{}"}}' | {send}"#, github_token()),
        &[],
    );
    assert_eq!(
        project.vendor.requests()[0].model(),
        "[REDACTED:github-token]"
    );
    let run = review(
        &project,
        &format!("head -c 68000000 /dev/zero | {send}"),
        &[],
    );
    assert_eq!(
        (&run["receipt"]["refused"], project.vendor.requests().len()),
        (&json!({"body over 64 MiB": 1}), 1)
    );
}

#[test]
fn web_allows_the_vendors_search_and_no_other_hosted_tool() {
    let project = Project::with_spec();
    let script = ["web_search", "code_interpreter"]
        .map(|tool| with_body(json!({"tools": [{"type": tool}]})));
    let run = review(&project, &script.join("\n"), &["--web"]);
    assert_eq!(run["receipt"]["refused"], json!({"hosted tool": 1}));
    assert!(matches!(&project.vendor.requests()[..], [only] if only.offers("web_search")));
}

#[test]
fn a_redirect_is_not_followed() {
    let project = Project::with_spec();
    let moved = Reply::new(307, "").header("location", "https://api.openai.com/v1/moved");
    project
        .vendor
        .intercept(move |request| request.wire.map(|_| moved.clone()));
    let run = review(&project, &(with_body(json!({})) + " -L"), &[]);
    assert_eq!(
        (&run["receipt"]["refused"], project.vendor.requests().len()),
        (&json!({"redirect": 1}), 1)
    );
    project
        .command(project.bin().join("codex"))
        .output()
        .unwrap();
    assert!(project.vendor.received().contains("/v1/moved"));
}

#[test]
fn a_run_stops_at_its_budget_of_requests_or_bytes() {
    let project = Project::with_spec();
    let script = format!(
        "for n in 1 2 3 4; do {}; done",
        with_body(json!({"input": "x".repeat(10_000)}))
    );
    for (flags, arrived) in [
        (&["--max-requests", "2"][..], 2),
        (&["--max-bytes", "35000"], 3),
        (&[], 4),
    ] {
        project.vendor.forget();
        let run = review(&project, &script, flags);
        assert_eq!(
            (project.vendor.requests().len(), run["cause"] == "budget"),
            (arrived, arrived < 4),
            "{run:#}"
        );
    }
    project.vendor.play([Step::answer("x".repeat(100_000))]);
    assert_eq!(
        review(&project, &with_body(json!({})), &["--max-bytes", "50000"])["cause"],
        "budget"
    );
}

#[test]
fn an_event_is_passed_on_before_the_reply_ends() {
    let project = Project::with_spec();
    project
        .vendor
        .play([Step::Fail(Fault::Stall), Step::answer("never sent")]);
    let wait = "until grep -q response.created \"$TMPDIR/events\"; do sleep 0.05; done";
    let script = format!("{} -N >\"$TMPDIR/events\" &\n{wait}", with_body(json!({})));
    assert_eq!(
        review(&project, &script, &["--timeout", "60"])["status"],
        "completed"
    );
}
