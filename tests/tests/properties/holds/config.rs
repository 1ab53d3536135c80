//! Whatever a repository's config says, the command line is the read-only one and only the model and effort vary.

use super::assert_plain;
use extrev_policy::config::Config;
use extrev_policy::invocation::{Call, Invocation};
use extrev_policy::reviewer::Reviewer;
use std::path::{Component, Path};

const ROOT: &str = "/repo";

pub fn check(input: &[u8]) -> bool {
    let Ok(config) = Config::parse(input) else {
        return false;
    };
    let saved = Config::parse(config.to_file().as_bytes()).expect("a saved config can be read");
    assert_eq!(saved.off().ok(), config.off().ok());
    if let Err(refusal) = config.hide() {
        assert_plain(&refusal.to_string(), "\n");
    }
    let mut accepted = true;
    for &reviewer in Reviewer::ALL {
        let invocation = config.invocation(reviewer, Path::new(ROOT));
        assert_eq!(
            saved.invocation(reviewer, Path::new(ROOT)).ok().as_ref(),
            invocation.as_ref().ok()
        );
        accepted &= invocation.is_ok();
        match invocation {
            Ok(invocation) => assert_confined(&invocation),
            Err(refusal) => assert_plain(&refusal.value, ""),
        }
    }
    accepted
}

fn assert_confined(invocation: &Invocation) {
    assert!(!invocation.web, "only a flag may allow the web");
    assert_eq!(invocation.resume, None);
    assert!((1..=300).contains(&invocation.timeout.as_secs()));
    let mut folders = invocation
        .cd
        .iter()
        .flat_map(|folder| folder.as_path().components());
    assert!(
        folders.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)),
        "{:?}",
        invocation.cd
    );

    let call = Call {
        workdir: Path::new("WORKDIR"),
        schema: "SCHEMA",
        schema_file: Path::new("SCHEMA_FILE"),
        answer_file: Path::new("ANSWER_FILE"),
    };
    let mut argv: Vec<_> = invocation
        .argv(&call)
        .into_iter()
        .map(|arg| arg.into_string().unwrap())
        .collect();
    if let Some(model) = take_option(&mut argv, "--model") {
        assert!(
            (1..=128).contains(&model.len()) && !model.starts_with('-'),
            "{model:?}"
        );
        assert!(
            model
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)),
            "{model:?}"
        );
    }
    if let Some(effort) = take_option(&mut argv, "--effort") {
        assert!(
            ["low", "medium", "high", "xhigh", "max"].contains(&effort.as_str()),
            "{effort:?}"
        );
    }
    argv.retain(|arg| arg != "--ephemeral");
    let fixed = match invocation.reviewer {
        Reviewer::Codex => {
            "exec --json --skip-git-repo-check --sandbox read-only --cd WORKDIR --output-schema SCHEMA_FILE \
             --output-last-message ANSWER_FILE -"
        }
        // Two spaces stand for an empty argument.
        Reviewer::Claude => {
            "--print --verbose --restricted --safe-mode --strict-mcp-config --disable-slash-commands \
             --output-format stream-json --setting-sources  --tools Read,Grep,Glob --permission-mode dontAsk \
             --json-schema SCHEMA"
        }
        Reviewer::Gemini => "--output-format stream-json",
    };
    assert_eq!(argv, Vec::from_iter(fixed.split(' ')));
}

fn take_option(argv: &mut Vec<String>, flag: &str) -> Option<String> {
    let at = argv.iter().position(|arg| arg == flag)?;
    argv.drain(at..at + 2).nth(1)
}
