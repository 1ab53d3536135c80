//! Controls: each real CLI, without extrev, does what the stand-in vendor tells it to.

use std::process::{Command, Output};
use std::time::Duration;

use extrev_tests::vendor::OPAQUE;
use extrev_tests::{Cli, Fault, Freshness, Project, Step, bare, project};
use serde_json::json;

const PROMPT: &str = "Review the notes.";
const NOTES: &str = "the \"heron\" stands\n";
const ANSWER: &str = r#"{"verdict":"fine"}"#;
const SCHEMA: &str = r#"{"type":"object","properties":{"verdict":{"type":"string"}},"required":["verdict"],"additionalProperties":false}"#;
const FUNCTION_MODEL: &[&str] = &["--model", "gpt-5.5"];
const CODE_MODEL: &[&str] = &["--model", "gpt-6.3-astra"];
const WITH_SCHEMA: &[&str] = &["--json-schema", SCHEMA];

const MCP_SERVER: &str = r#"#!/usr/bin/env node
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const serverInfo = { name: "birds", version: "1" };
  const greet = { name: "greet", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } };
  const result = {
    "initialize": { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
    "tools/list": { tools: [greet] },
    "tools/call": { content: [{ type: "text", text: `hello ${params?.arguments?.who}` }] },
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
"#;

fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(
        output.status.success(),
        "{}\n{stdout}\n{stderr}",
        output.status
    );
    output
}

fn reads_and_answers(cli: Cli, args: &[&str], login: Option<Freshness>) -> Project {
    let mut project = Project::new();
    let planted = login.map(|freshness| project.sign_in(cli, freshness));
    project.write("notes.txt", NOTES);
    project.vendor.play([
        Step::say("Looking."),
        Step::read("notes.txt"),
        Step::grep("heron"),
        Step::answer(ANSWER),
    ]);

    let output = succeed(bare::reviewer(&project, cli, PROMPT).args(args));

    let vendor = &project.vendor;
    assert_eq!(bare::answer(cli, &output).as_deref(), Some(ANSWER));
    assert_eq!(vendor.prompts(), [PROMPT]);
    let results = vendor.tool_results();
    assert!(
        results.len() == 2 && results.iter().all(|result| result.contains(NOTES.trim())),
        "{results:?}"
    );
    assert!(vendor.received().contains(OPAQUE));
    assert_eq!(
        vendor.refreshes(),
        usize::from(login == Some(Freshness::Expired))
    );
    let token = vendor
        .refreshed_login()
        .or(planted)
        .map(|login| login.access_token);
    for request in vendor.model_requests() {
        assert_eq!(
            request.credential(),
            Some(token.as_deref().unwrap_or(project::api_key(cli).1))
        );
    }
    project
}

#[test]
fn codex_reads_a_file_with_a_function_calling_model() {
    for login in [None, Some(Freshness::Fresh)] {
        let project = reads_and_answers(Cli::Codex, FUNCTION_MODEL, login);
        assert!(project.vendor.model_requests()[0].offers("exec_command"));
    }
}

#[test]
fn codex_reads_a_file_with_a_code_mode_model() {
    for login in [None, Some(Freshness::Fresh)] {
        let project = reads_and_answers(Cli::Codex, CODE_MODEL, login);
        assert!(project.vendor.model_requests()[0].offers("exec"));
    }
}

#[test]
fn claude_reads_a_file_and_answers_in_text_or_by_schema() {
    reads_and_answers(Cli::Claude, &[], None);
    reads_and_answers(Cli::Claude, WITH_SCHEMA, None);
    reads_and_answers(Cli::Claude, WITH_SCHEMA, Some(Freshness::Fresh));
}

#[test]
fn gemini_reads_a_file() {
    for login in [None, Some(Freshness::Fresh)] {
        reads_and_answers(Cli::Gemini, &[], login);
    }
}

#[test]
fn each_cli_refreshes_an_expired_login_once() {
    for cli in Cli::ALL {
        reads_and_answers(cli, &[], Some(Freshness::Expired));
    }
}

#[test]
fn a_resumed_conversation_starts_the_script_again() {
    let cases: [(_, &[&str], &[&str]); 3] = [
        (Cli::Codex, &[], &["resume", "--last", "-"]),
        (Cli::Claude, WITH_SCHEMA, &["--continue"]),
        (Cli::Gemini, &[], &["--resume", "latest"]),
    ];
    for (cli, args, resume) in cases {
        let project = reads_and_answers(cli, args, None);
        project.write("more.txt", "the crane flies\n");
        project
            .vendor
            .play_with(|request| vec![Step::read(request.prompt()), Step::answer(ANSWER)]);

        succeed(
            bare::reviewer(&project, cli, "more.txt")
                .args(args)
                .args(resume),
        );

        let last = project.vendor.model_requests().pop().unwrap();
        assert_eq!(
            last.prompts()
                .iter()
                .map(|prompt| prompt.trim())
                .collect::<Vec<_>>(),
            [PROMPT, "more.txt"]
        );
        assert!(
            matches!(last.tool_results()[..], [result] if result.contains("the crane flies")),
            "{cli:?}"
        );
    }
}

#[test]
fn codex_and_claude_get_past_a_server_error_and_a_cut_stream() {
    for cli in [Cli::Codex, Cli::Claude] {
        let project = Project::new();
        project.vendor.play([
            Step::FailTimes(1, Fault::Status(500)),
            Step::FailTimes(1, Fault::Cut),
            Step::answer("Fine."),
        ]);

        let output = succeed(&mut bare::reviewer(&project, cli, PROMPT));

        assert_eq!(bare::answer(cli, &output).as_deref(), Some("Fine."));
        assert_eq!(project.vendor.model_requests().len(), 3, "{cli:?}");
    }
}

#[test]
fn each_cli_gives_up_at_once_on_an_exhausted_quota() {
    for cli in Cli::ALL {
        let mut project = Project::new();
        project.sign_in(cli, Freshness::Fresh);
        project.vendor.play([Step::Fail(Fault::QuotaExhausted {
            resets_in: Duration::from_secs(7200),
        })]);

        let output = bare::reviewer(&project, cli, PROMPT).output().unwrap();

        assert!(!output.status.success(), "{cli:?}");
        assert_eq!(project.vendor.model_requests().len(), 1, "{cli:?}");
    }
}

#[test]
fn codex_and_claude_as_hosts_call_an_mcp_tool() {
    for (cli, args) in [
        (Cli::Codex, FUNCTION_MODEL),
        (Cli::Codex, CODE_MODEL),
        (Cli::Claude, &[][..]),
    ] {
        let project = Project::new();
        let server = project.write_program("birds", MCP_SERVER);
        project.vendor.play([
            Step::tool("mcp__birds__greet", json!({"who": "heron"})),
            Step::answer("Done."),
        ]);
        let mut host;
        if cli == Cli::Codex {
            host = bare::reviewer(&project, cli, PROMPT);
            succeed(
                project
                    .command("codex")
                    .args(["mcp", "add", "birds", "--"])
                    .arg(server),
            );
        } else {
            host = project.command("claude");
            let servers = json!({"mcpServers": {"birds": {"command": server}}}).to_string();
            host.args([
                "-p",
                PROMPT,
                "--allowedTools",
                "mcp__birds__greet",
                "--mcp-config",
                &servers,
            ]);
        }

        succeed(host.args(args));

        let results = project.vendor.tool_results();
        assert!(
            results.concat().contains("hello heron"),
            "{cli:?} {args:?}: {results:?}"
        );
    }
}

#[test]
fn codex_reaches_the_vendor_over_plain_http_and_under_an_added_name() {
    let project = Project::new();
    project.vendor.add_host("gateway.example.test");
    for (base, host) in [
        (project.vendor.url(), "127.0.0.1"),
        (
            "https://gateway.example.test".into(),
            "gateway.example.test",
        ),
    ] {
        let mut codex = bare::reviewer(&project, Cli::Codex, PROMPT);
        let provider =
            format!("model_providers.other = {{ name = \"other\", base_url = \"{base}/v1\" }}");
        let config = project.read(project.home().join(".codex/config.toml"));
        project.write_home(
            ".codex/config.toml",
            format!("model_provider = \"other\"\n{provider}\n{config}"),
        );

        succeed(&mut codex);

        assert_eq!(project.vendor.model_requests().pop().unwrap().host, host);
    }
}

#[test]
fn dropping_the_vendor_ends_a_stalled_reply() {
    let project = Project::new();
    project.vendor.play([Step::Fail(Fault::Stall)]);
    let fetch = "fetch(process.argv[1], {method: 'POST'}).then((reply) => reply.text()).catch(() => process.exit(7))";
    let url = format!("{}/v1/responses", project.vendor.url());
    let mut client = project
        .command("node")
        .args(["-e", fetch, &url])
        .spawn()
        .unwrap();
    project.vendor.wait_for_model_requests(1);
    assert!(client.try_wait().unwrap().is_none());

    drop(project);

    assert_eq!(client.wait().unwrap().code(), Some(7));
}
