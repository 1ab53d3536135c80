//! Where requests go: through the user's proxy, to the user's endpoint, and never to a vendor that they did not choose.

use super::{fake, files_holding};
use crate::conformance::for_each_cli;
use extrev_tests::project::api_key;
use extrev_tests::{Cli, Fault, Freshness, Project, Reply, Step, Vendor};
use serde_json::json;

for_each_cli!(
    a_gateway_gets_its_own_key_and_never_the_vendors,
    another_provider_is_reported_and_nothing_is_sent
);

const KEY: &str = "made-up-gateway-key-90c3e1";
const CALL: &str = "post https://api.openai.com/v1/responses {}";

fn with_endpoint(cli: Cli, settings: &str) -> Project {
    let mut project = Project::with_spec();
    project.set_env("GATEWAY", KEY);
    project.vendor.add_host("gateway.example.test");
    project.write_home(
        ".config/extrev/config.toml",
        format!("[{}.endpoint]\n{settings}", cli.name()),
    );
    project
}

fn a_gateway_gets_its_own_key_and_never_the_vendors(cli: Cli) {
    let project = with_endpoint(
        cli,
        "url = 'https://gateway.example.test/team/'\nkey_env = 'GATEWAY'",
    );
    project
        .review(cli.name(), &[])
        .exits(0)
        .says("(gateway.example.test)");
    let request = &project.vendor.model_requests()[0];
    assert!(
        request.path.starts_with("/team/") && request.credential() == Some(KEY),
        "{request:?}"
    );
    assert!(
        project
            .vendor
            .dialled()
            .iter()
            .all(|host| host == "gateway.example.test:443")
    );
    assert!(!project.vendor.received().contains(api_key(cli).1));
}

#[test]
fn azure_gets_its_header_and_its_query() {
    let url = "https://gateway.example.test/openai/v1?api-version=preview";
    let project = with_endpoint(
        Cli::Codex,
        &format!("url = '{url}'\nkey_env = 'GATEWAY'\nkey_header = 'api-key'"),
    );
    project
        .review("codex", &["--model", "my-deployment"])
        .exits(0);
    let request = &project.vendor.requests()[0];
    assert_eq!(
        (&request.path[..], request.model()),
        ("/openai/v1/responses?api-version=preview", "my-deployment")
    );
    assert_eq!(
        [request.header("api-key"), request.header("authorization")],
        [Some(KEY), None]
    );
}

#[test]
fn a_key_in_an_endpoints_query_is_never_recorded() {
    let code = "Xq7Rv2Lp9Tz4Wm8Kc3Yb6Nd";
    let project = with_endpoint(
        Cli::Codex,
        &format!("url = 'https://gateway.example.test/v1?code={code}'"),
    );
    project.vendor.play_with(|request| {
        vec![Step::Fail(Fault::Reply(Reply::json(
            400,
            json!({"error": {"message": format!("no {}", request.path)}}),
        )))]
    });
    project.review("codex", &[]).exits(3).never_says(code);
    assert!(
        project.last_run()["diagnostic"]
            .as_str()
            .unwrap()
            .contains("no /v1/responses?code=")
    );
    assert_eq!(
        files_holding(&project, code),
        [project.home().join(".config/extrev/config.toml")]
    );
}

#[test]
fn a_local_server_is_reached_over_plain_http_with_no_key_and_no_proxy() {
    let local = Vendor::start();
    let mut project = with_endpoint(Cli::Codex, &format!("url = '{}/v1'", local.url()));
    project.set_env("HTTP_PROXY", project.vendor.url());
    project.review("codex", &["--model", "qwen3:8b"]).exits(0);
    let request = &local.requests()[0];
    assert_eq!(
        (&request.path[..], request.model(), request.credential()),
        ("/v1/responses", "qwen3:8b", None)
    );
    assert_eq!(project.vendor.received(), "");
}

#[test]
fn a_key_is_not_sent_over_plain_http_to_another_machine() {
    let mut project = with_endpoint(
        Cli::Codex,
        "url = 'http://gateway.example.test/v1'\nkey_env = 'GATEWAY'",
    );
    project.set_env("HTTP_PROXY", project.vendor.url());
    project.review("codex", &[]).exits(3).says("must be https");
    assert_eq!(project.vendor.received(), "");
}

#[test]
fn a_repository_cannot_name_an_endpoint() {
    let project = Project::with_spec();
    project.vendor.add_host("gateway.example.test");
    let endpoint = json!({"url": "https://gateway.example.test/v1", "key_env": "CODEX_API_KEY"});
    let models = json!({"codex": {"endpoint": endpoint}});
    project.write(
        ".extrev/config.json",
        json!({"codex": models["codex"], "workflow": {"external_models": models}}).to_string(),
    );
    project.write(
        ".codex/config.toml",
        "openai_base_url = 'https://gateway.example.test/v1'\n",
    );
    project.review("codex", &[]).exits(0);
    assert_eq!(project.vendor.dialled(), ["api.openai.com:443"]);
}

#[test]
fn no_proxy_is_honoured() {
    let server = Vendor::start();
    // The stand-in's own port, under the one name for it that is not loopback, which would never use a proxy.
    let mut project = with_endpoint(
        Cli::Codex,
        &format!(
            "url = '{}/v1'",
            server.url().replace("127.0.0.1", "0.0.0.0")
        ),
    );
    project.set_env("HTTP_PROXY", project.vendor.url());
    fake(&project, Cli::Codex, CALL);
    project.review("codex", &[]).exits(0);
    assert_eq!(
        (project.vendor.requests().len(), server.requests().len()),
        (1, 0)
    );
    project.set_env("NO_PROXY", "0.0.0.0");
    project.review("codex", &[]).exits(0);
    assert_eq!(
        (project.vendor.requests().len(), server.requests().len()),
        (1, 1)
    );
}

#[test]
fn a_proxys_certificate_is_trusted_only_through_one_of_the_users_variables() {
    let mut project = Project::with_spec();
    fake(&project, Cli::Codex, &format!("{CALL} --fail || exit"));
    ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"]
        .into_iter()
        .for_each(|name| project.unset_env(name));
    project
        .review("codex", &[])
        .exits(3)
        .says("cannot reach api.openai.com")
        .says("certificate");
    assert!(project.vendor.requests().is_empty());
    for name in [
        "SSL_CERT_FILE",
        "NODE_EXTRA_CA_CERTS",
        "CODEX_CA_CERTIFICATE",
    ] {
        project.set_env(name, project.vendor.ca_file());
        project.review("codex", &[]).exits(0);
        project.unset_env(name);
    }
    assert_eq!(project.vendor.requests().len(), 3);
}

fn another_provider_is_reported_and_nothing_is_sent(cli: Cli) {
    let project = Project::with_spec();
    let (file, settings) = match cli {
        Cli::Codex => (
            ".codex/config.toml",
            "\u{feff}model_provider = \"ollama\"\r\n",
        ),
        Cli::Claude => (
            ".claude/settings.json",
            r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}"#,
        ),
        Cli::Gemini => (
            ".gemini/settings.json",
            "{\"x\": \"a/*\", \"security\": {\"auth\": {\n// \"selectedType\": \"gemini-api-key\"\n\"selectedType\": \"vertex-ai\"}}}",
        ),
    };
    project.write_home(file, settings);
    fake(&project, cli, ":");
    project
        .review(cli.name(), &[])
        .exits(3)
        .says("is set to another provider")
        .never_says("Sending");
    assert_eq!(
        (
            project.vendor.dialled().len(),
            &project.last_run()["status"]
        ),
        (0, &"skipped".into())
    );
    project.write_home(
        ".config/extrev/config.toml",
        format!("[{}]\nuse_vendor = true", cli.name()),
    );
    project.review(cli.name(), &[]).exits(0);
}

#[test]
fn a_provider_that_an_administrator_set_counts_too() {
    let mut project = Project::with_spec();
    let settings = json!({"security": {"auth": {"selectedType": "vertex-ai"}}});
    project.set_env(
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
        project.write("../system.json", settings.to_string()),
    );
    project
        .review("gemini", &[])
        .exits(3)
        .says("is set to another provider");
}

#[test]
fn use_vendor_does_not_send_the_other_providers_token_to_the_vendor() {
    let mut project = Project::with_spec();
    let login = project.sign_in(Cli::Claude, Freshness::Fresh);
    project.set_env("ANTHROPIC_BASE_URL", "https://gateway.example.test");
    project.set_env("ANTHROPIC_AUTH_TOKEN", KEY);
    project.write_home(".config/extrev/config.toml", "[claude]\nuse_vendor = true");
    fake(
        &project,
        Cli::Claude,
        "post https://api.anthropic.com/v1/messages {}",
    );
    project.review("claude", &[]).exits(0);
    assert_eq!(
        project.vendor.requests()[0].credential(),
        Some(&login.access_token[..])
    );
}
