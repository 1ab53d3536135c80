//! Secrets stay home, the user's login works, and each run says what left.

mod broker;
mod endpoints;
mod hiding;
mod logins;
mod planted;
mod redaction;

use extrev_tests::extrev::answer;
use extrev_tests::{Cli, Project, Step};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Of a well-known form, and made from pieces so that no scanner takes it for real.
fn github_token() -> String {
    ["gh", "p_", "Zk3Vq8Lm2Xw7Rt5Yb9Nc", "4Hd6Jf1Gs0PaEuKo"].concat()
}

/// Puts a shell script in a CLI's place, which then finds nothing. In it, `post URL BODY [FLAG...]` calls curl.
fn fake(project: &Project, cli: Cli, body: &str) -> PathBuf {
    let post = r#"post() { url=$1 body=$2; shift 2; curl -sS --data-binary "$body" "$@" "$url"; }"#;
    let clean = answer([]);
    let ending = match cli {
        Cli::Codex => {
            return project.silent_codex(&format!(
                "{post}\n{body}\n[ -z \"$out\" ] || echo '{clean}' >\"$out\""
            ));
        }
        Cli::Claude => {
            json!({"type": "result", "subtype": "success", "is_error": false, "result": clean})
                .to_string()
        }
        Cli::Gemini => {
            let message = json!({"type": "message", "role": "assistant", "content": clean});
            format!(
                "{message}\n{}",
                json!({"type": "result", "status": "success"})
            )
        }
    };
    let start = "#!/bin/sh\n[ \"$1\" = --version ] && { echo 9.9.9; exit; }";
    project.write_program(
        cli.name(),
        format!("{start}\n{post}\n{body}\ncat <<'END'\n\n{ending}\nEND\n"),
    )
}

/// What the real codex gets from one command, as the vendor receives it.
fn output_of(project: &Project, command: &str, flags: &[&str]) -> String {
    project.vendor.forget();
    project
        .vendor
        .play([Step::shell(command), Step::answer(answer([]))]);
    project.review("codex", flags).exits(0);
    project.vendor.tool_results().concat()
}

/// Each path that `extrev exposure` lists, with `visible` or the reason why it is hidden.
fn exposure(project: &Project, folder: &Path, flags: &[&str]) -> Value {
    let mut command = project.extrev_command(&[&["exposure", "--json"], flags].concat());
    let ran = extrev_tests::extrev::Ran::from(
        command
            .current_dir(project.repo().join(folder))
            .output()
            .unwrap(),
    );
    let listed = ran.exits(0).json();
    let entries = ["visible", "hidden"]
        .into_iter()
        .flat_map(|list| listed[list].as_array().unwrap());
    entries
        .map(|entry| {
            (
                entry["path"].as_str().unwrap(),
                entry["reason"].as_str().unwrap_or("visible"),
            )
        })
        .collect()
}

/// The files of this user that hold `text`: records, artifacts, state, caches and temp files.
fn files_holding(project: &Project, text: &str) -> Vec<PathBuf> {
    let found = project
        .command("grep")
        .args(["-rlF", "-D", "skip", "-e", text])
        .arg(project.root())
        .output()
        .unwrap();
    String::from_utf8(found.stdout)
        .unwrap()
        .lines()
        .map(Into::into)
        .collect()
}
