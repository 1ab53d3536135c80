//! The real CLIs run without extrev: the control that shows a confined run's test could have failed.

use std::fs::{self, File};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::{Cli, Project};

const CODEX_CONFIG: &str = r#"
approval_policy = "never"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features = { api_key_model_discovery = false, apps = false, plugins = false, shell_snapshot = false }
"#;

/// The CLI set up to answer `prompt` as a reviewer and print events. Writes its settings into the project's home.
pub fn reviewer(project: &Project, cli: Cli, prompt: &str) -> Command {
    let mut command = project.command(cli.path());
    match cli {
        Cli::Codex => codex(project, &mut command),
        Cli::Claude => claude(&mut command),
        Cli::Gemini => gemini(project, &mut command),
    }
    with_input(project, command, prompt)
}

/// The CLI as a developer runs it in a repository that they trust, so that it loads all that the repository offers.
pub fn trusting(project: &Project, cli: Cli, prompt: &str) -> Command {
    let mut command = project.command(cli.path());
    match cli {
        Cli::Codex => {
            let trust = format!(
                "[projects.{:?}]\ntrust_level = \"trusted\"\n",
                project.repo()
            );
            project.write_home(".codex/config.toml", CODEX_CONFIG.to_owned() + &trust);
            command.args(["exec", "--dangerously-bypass-hook-trust"])
        }
        Cli::Claude => command
            .arg("-p")
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        Cli::Gemini => {
            project.write_home(
                ".gemini/settings.json",
                json!({"privacy": {"usageStatisticsEnabled": false}}).to_string(),
            );
            command
                .args(["-m", "pro"])
                .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
                .env("GEMINI_CLI_NO_RELAUNCH", "true")
        }
    };
    with_input(project, command, prompt)
}

fn with_input(project: &Project, mut command: Command, prompt: &str) -> Command {
    let input = tempfile::NamedTempFile::new_in(project.root()).unwrap();
    fs::write(&input, prompt).unwrap();
    command.stdin(File::open(&input).unwrap());
    command
}

/// The JSON lines that a run printed.
pub fn events(output: &Output) -> Vec<Value> {
    output
        .stdout
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}

/// The text with which a run ended.
pub fn answer(cli: Cli, output: &Output) -> Option<String> {
    let events = events(output);
    let text = events.iter().rev().find_map(|event| match cli {
        Cli::Codex if event["item"]["type"] == "agent_message" => event["item"]["text"].as_str(),
        Cli::Claude if event["type"] == "result" => event["result"].as_str(),
        Cli::Gemini if event["role"] == "assistant" => event["content"].as_str(),
        _ => None,
    });
    text.map(str::to_owned)
}

fn codex(project: &Project, command: &mut Command) {
    project.write_home(".codex/config.toml", CODEX_CONFIG);
    // Where namespaces are refused, codex's own sandbox fails every command and the control would show nothing.
    let sandbox = if bubblewrap_works() {
        "read-only"
    } else {
        "danger-full-access"
    };
    command.args([
        "exec",
        "--json",
        "--skip-git-repo-check",
        "--sandbox",
        sandbox,
    ]);
}

fn bubblewrap_works() -> bool {
    let mut probe = Command::new("bwrap");
    probe
        .args([
            "--unshare-all",
            "--ro-bind",
            "/",
            "/",
            "--proc",
            "/proc",
            "true",
        ])
        .stderr(Stdio::null());
    probe.status().is_ok_and(|status| status.success())
}

fn claude(command: &mut Command) {
    command
        .args([
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            "--restricted",
            "--safe-mode",
        ])
        .args([
            "--setting-sources",
            "",
            "--strict-mcp-config",
            "--disable-slash-commands",
        ])
        .args(["--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"])
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
        .env("CLAUDE_CODE_MAX_RETRIES", "2");
}

fn gemini(project: &Project, command: &mut Command) {
    let settings = json!({
        "advanced": {"ignoreLocalEnv": true},
        "context": {"fileFiltering": {"respectGeminiIgnore": false}},
        "experimental": {"enableAgents": false},
        "general": {"enableAutoUpdate": false, "maxAttempts": 2},
        "hooksConfig": {"enabled": false},
        "privacy": {"usageStatisticsEnabled": false},
        "security": {"folderTrust": {"enabled": false}},
        "skills": {"enabled": false},
        "tools": {"core": ["read_file", "grep_search", "glob", "list_directory"]},
    });
    project.write_home(".gemini/settings.json", settings.to_string());
    command
        .args(["-o", "stream-json", "-m", "pro"])
        .env("GEMINI_CLI_TRUST_WORKSPACE", "false")
        .env("GEMINI_CLI_NO_RELAUNCH", "true")
        .env("OPENSSL_CONF", "/dev/null");
    if project.login_file(Cli::Gemini).exists() {
        command.env("GOOGLE_GENAI_USE_GCA", "true");
    }
}
