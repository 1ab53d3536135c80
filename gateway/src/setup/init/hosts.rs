//! Registers the stop hook with Claude Code and codex, for this user and this project alone.

use super::plan::Plan;
use super::{own_program, shell_word};
use crate::error::{Context, Error, Result, shown};
use crate::git::Git;
use crate::user;
use extrev_policy::invocation::Invocation;
use extrev_policy::{hash, json};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use toml_edit::{DocumentMut, Item, Table};

/// Personal, and unlike `settings.json` it applies in a subfolder too.
const CLAUDE_SETTINGS: &str = ".claude/settings.local.json";
/// Longer than a review's own limit, so that it is extrev that ends a slow one and says so.
const TIMEOUT_SECONDS: u64 = Invocation::DEFAULT_TIMEOUT.as_secs() + 60;

pub fn plan(plan: &mut Plan) -> Result<()> {
    let program = own_program()?;
    let [claude_home, codex_home] = [user::folder("CLAUDE_CONFIG_DIR", ".claude"), codex_home()];
    let is_used = |name: &str, home: &Path| home.exists() || which::which_global(name).is_ok();
    let mut hosts = Vec::new();
    if is_used("claude", &claude_home) {
        register(
            plan,
            plan.workspace.tree.join(CLAUDE_SETTINGS),
            &program,
            "",
        )?;
        keep_out_of_git(plan)?;
        hosts.push("Claude Code");
    }
    if is_used("codex", &codex_home) {
        // A project's own hooks run only if codex trusts the whole project, which is not extrev's to decide.
        let (file, only) = (
            codex_home.join("hooks.json"),
            format!(" --only {}", shell_word(&plan.workspace.tree)?),
        );
        let (place, handler) = register(plan, file.clone(), &program, &only)?;
        trust(
            plan,
            codex_home.join("config.toml"),
            &format!("{}:stop:{place}", file.display()),
            handler,
        )?;
        hosts.push("codex");
    }
    if hosts.is_empty() {
        return Err(Error::no(
            "neither Claude Code nor codex is installed, so nothing would run a stop hook",
        ));
    }
    let hosts = hosts.join(" or ");
    plan.notes
        .push(format!("From its next session, when {hosts} stops in this project, its work is reviewed, committed or not."));
    Ok(())
}

/// As codex spells it, since the path is the key of a hook's trust.
fn codex_home() -> PathBuf {
    let named = user::variable("CODEX_HOME").map(|_| user::folder("CODEX_HOME", ".codex"));
    let named = named.map(|home| home.canonicalize().unwrap_or(home));
    named.unwrap_or_else(|| {
        std::env::home_dir()
            .unwrap_or_else(user::home)
            .join(".codex")
    })
}

/// Adds the hook to a file, or points the one that is there at `program`. Returns its group and index, and its entry.
fn register(plan: &mut Plan, file: PathBuf, program: &str, flags: &str) -> Result<(String, Value)> {
    let text = plan.read(&file)?;
    let before = if text.trim().is_empty() {
        json!({})
    } else {
        json::strict(text.as_bytes()).at("read", &file)?
    };
    let mut settings = before.clone();
    let groups = stop_groups(&mut settings).ok_or_else(|| {
        Error::usage(format!(
            "{} must be an object whose hooks.Stop is a list",
            shown(&file)
        ))
    })?;
    let existing = groups.iter().enumerate().find_map(|(group, handlers)| {
        handlers["hooks"]
            .as_array()?
            .iter()
            .enumerate()
            .find_map(|(index, handler)| {
                let (runs, own_flags) = handler["command"].as_str()?.split_once(" hook stop")?;
                (runs.contains("extrev") && own_flags.contains(flags))
                    .then(|| (group, index, own_flags.to_owned()))
            })
    });
    let (group, index, own_flags) = existing.unwrap_or_else(|| {
        groups.push(
            json!({"hooks": [{"type": "command", "command": "", "timeout": TIMEOUT_SECONDS}]}),
        );
        (groups.len() - 1, 0, flags.into())
    });
    let handler = &mut groups[group]["hooks"][index];
    handler["command"] = format!("{program} hook stop{own_flags}").into();
    let handler = handler.clone();
    plan.write(
        file,
        if settings == before {
            text
        } else {
            format!("{settings:#}\n")
        },
        0o666,
    )?;
    Ok((format!("{group}:{index}"), handler))
}

fn stop_groups(settings: &mut Value) -> Option<&mut Vec<Value>> {
    let hooks = settings
        .as_object_mut()?
        .entry("hooks")
        .or_insert(json!({}));
    hooks
        .as_object_mut()?
        .entry("Stop")
        .or_insert(json!([]))
        .as_array_mut()
}

/// codex silently skips a hook whose hash is not in the user's config.
fn trust(plan: &mut Plan, file: PathBuf, key: &str, mut handler: Value) -> Result<()> {
    handler["async"] = handler["async"].as_bool().unwrap_or(false).into();
    let digest = format!(
        "sha256:{}",
        hash::of(json::canonical(
            json!({"event_name": "stop", "hooks": [handler]})
        ))
    );
    // The parser's own message quotes a line, which may hold a key.
    let invalid = || {
        Error::usage(format!(
            "{} is not valid TOML with a table for hooks.state; mend it",
            shown(&file)
        ))
    };
    let mut config: DocumentMut = plan.read(&file)?.parse().map_err(|_| invalid())?;
    let mut table = config.as_item_mut();
    for name in ["hooks", "state", key] {
        let mut empty = Table::new();
        empty.set_implicit(true);
        let empty = if table.is_inline_table() {
            toml_edit::value(empty.into_inline_table())
        } else {
            Item::Table(empty)
        };
        table = table
            .as_table_like_mut()
            .ok_or_else(invalid)?
            .entry(name)
            .or_insert(empty);
    }
    let entry = table.as_table_like_mut().ok_or_else(invalid)?;
    if entry.get("trusted_hash").and_then(Item::as_str) != Some(&digest) {
        entry.insert("trusted_hash", toml_edit::value(digest));
    }
    plan.write(file, config.to_string(), 0o600)
}

/// Or the personal settings would be uncommitted work themselves, and might be committed for everyone.
fn keep_out_of_git(plan: &mut Plan) -> Result<()> {
    let git = Git::new(&plan.workspace.tree)?;
    if git
        .ask(&["check-ignore", "--quiet", "--no-index", CLAUDE_SETTINGS])?
        .is_some()
    {
        return Ok(());
    }
    let folder = git
        .line(&["rev-parse", "--git-common-dir"])?
        .unwrap_or_default();
    let file = plan.workspace.tree.join(folder).join("info/exclude");
    let (mut rules, rule) = (plan.read(&file)?, format!("/{CLAUDE_SETTINGS}"));
    if !rules.lines().any(|line| line == rule) {
        rules = format!(
            "{rules}{}{rule}\n",
            if rules.is_empty() || rules.ends_with('\n') {
                ""
            } else {
                "\n"
            }
        );
    }
    plan.write(file, rules, 0o666)
}
