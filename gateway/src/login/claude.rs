//! Claude Code's logins: a key or token in the environment, or a subscription in `.credentials.json`.

use super::stored::Stored;
use super::subscription::{Scheme, expiry_in_millis};
use super::{Login, leads_elsewhere};
use crate::error::{Context, Error, Result, shown};
use crate::{files, user};
use extrev_policy::egress::LoginKind;
use extrev_policy::outcome::Cause;
use hyper::header::{AUTHORIZATION, HeaderName};
use serde_json::{Value, json};
use std::any::Any;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The public id of Claude Code's OAuth client.
const CLIENT_ID: &str = "9d1c250a-e61b-44d9-88ed-5944d1962f5e";
const PROVIDERS: [&str; 7] = [
    "BEDROCK",
    "VERTEX",
    "FOUNDRY",
    "MANTLE",
    "ANTHROPIC_AWS",
    "ANTHROPIC_GOOGLE_CLOUD",
    "GATEWAY",
];

fn home() -> PathBuf {
    user::folder("CLAUDE_CONFIG_DIR", ".claude")
}

pub fn other_provider() -> Result<Option<String>> {
    let read = |path: &Path| Stored::read(path).map_err(|fault| fault.or_cause(Cause::Config));
    let layers = [
        read("/etc/claude-code/managed-settings.json".as_ref())?,
        read(&home().join("settings.json"))?,
    ];
    let value = |name: &str| {
        let set = layers
            .iter()
            .find_map(|settings| settings.0["env"].get(name));
        set.map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into))
            .or_else(|| user::variable(name))
    };
    if value("ANTHROPIC_BASE_URL")
        .is_some_and(|url| !url.is_empty() && leads_elsewhere(&url, "api.anthropic.com"))
    {
        return Ok(Some("ANTHROPIC_BASE_URL".into()));
    }
    let mut switches = PROVIDERS
        .into_iter()
        .map(|provider| format!("CLAUDE_CODE_USE_{provider}"));
    Ok(switches
        .find(|name| value(name).is_some_and(|on| !matches!(on.as_str(), "" | "0" | "false"))))
}

pub fn find() -> Result<Login> {
    let key_header = || HeaderName::from_static("x-api-key");
    let token = || Login::from_variable("CLAUDE_CODE_OAUTH_TOKEN", AUTHORIZATION);
    // With another provider set, this token is that provider's, and is not Anthropic's to see.
    let bearer = || {
        Login::from_variable("ANTHROPIC_AUTH_TOKEN", AUTHORIZATION)
            .filter(|_| matches!(other_provider(), Ok(None)))
    };
    let set = Login::from_variable("ANTHROPIC_API_KEY", key_header())
        .or_else(bearer)
        .or_else(|| {
            token().map(|login| Login {
                kind: LoginKind::Subscription,
                ..login
            })
        });
    if let Some(login) = set {
        return Ok(login);
    }
    let file = home().join(".credentials.json");
    if let Some(login) = Login::from_subscription(file.clone(), &Stored::read(&file)?, ClaudeAi) {
        return Ok(login);
    }
    // A Console sign-in leaves a key among Claude Code's other state.
    let state = user::folder("CLAUDE_CONFIG_DIR", "").join(".claude.json");
    let login = Stored::read(&state).ok().and_then(|s| {
        Some(Login::from_key(
            shown(&state),
            key_header(),
            s.text("/primaryApiKey")?,
        ))
    });
    login.ok_or_else(|| {
        Error::usage("Claude Code has no login that extrev can read; run `claude auth login`, or set ANTHROPIC_API_KEY")
    })
}

struct ClaudeAi;

impl Scheme for ClaudeAi {
    fn tokens(&self) -> [&'static str; 2] {
        ["/claudeAiOauth/accessToken", "/claudeAiOauth/refreshToken"]
    }

    fn expiry(&self, stored: &Stored) -> Option<i64> {
        Some(stored.0["claudeAiOauth"]["expiresAt"].as_i64()? / 1000)
    }

    fn lock(&self, file: &Path) -> Result<Box<dyn Any>> {
        let folders =
            [".oauth_refresh.lock", ".storage-write.lock"].map(|name| file.with_file_name(name));
        Ok(Box::new(
            folders
                .into_iter()
                .map(FolderLock::take)
                .collect::<Result<Vec<_>>>()?,
        ))
    }

    fn exchange(
        &self,
        stored: &Stored,
        refresh_token: &str,
    ) -> Result<(&'static str, &'static str, String)> {
        let mut body = Stored(
            json!({"grant_type": "refresh_token", "refresh_token": refresh_token, "client_id": CLIENT_ID}),
        );
        if let Some(scopes) = stored.0["claudeAiOauth"]["scopes"].as_array() {
            body.0["scope"] = Vec::from_iter(scopes.iter().filter_map(Value::as_str))
                .join(" ")
                .into();
        }
        Ok((
            "https://platform.claude.com/v1/oauth/token",
            "application/json",
            body.0.to_string(),
        ))
    }

    fn store(&self, stored: &mut Value, reply: &Value, now: i64) {
        stored["claudeAiOauth"]["expiresAt"] = expiry_in_millis(reply, now);
    }

    fn mend(&self) -> &'static str {
        "run `claude auth login`"
    }
}

/// Claude Code locks by making a folder, and takes one that is a minute old for abandoned.
struct FolderLock(PathBuf);

impl FolderLock {
    fn take(path: PathBuf) -> Result<Self> {
        let deadline = Instant::now() + files::LOCK_WAIT;
        loop {
            match fs::create_dir(&path) {
                Err(fault)
                    if fault.kind() == ErrorKind::AlreadyExists && Instant::now() < deadline => {}
                made => return made.at("take the lock", &path).map(|()| Self(path)),
            }
            let age = path
                .metadata()
                .and_then(|lock| lock.modified())
                .ok()
                .and_then(|made| made.elapsed().ok());
            if age.is_some_and(|age| age > Duration::from_secs(60)) {
                let _ = fs::remove_dir(&path);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
