//! codex's logins: an API key, or a ChatGPT sign-in in `auth.json`.

use super::stored::Stored;
use super::subscription::Scheme;
use super::{Login, leads_elsewhere};
use crate::error::{Error, Result, shown};
use crate::{files, user};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use extrev_policy::outcome::Cause;
use extrev_policy::text;
use hyper::header::AUTHORIZATION;
use jiff::Timestamp;
use serde_json::{Value, json};
use std::any::Any;
use std::path::{Path, PathBuf};

/// The public id of codex's OAuth client.
const CLIENT_ID: &str = "app_EMoamEEZ73f0CkXaXp7hrann";
/// How long codex trusts a token whose expiry it cannot read.
const OPAQUE_TOKEN_SECONDS: i64 = 8 * 24 * 3600;

fn home() -> PathBuf {
    user::folder("CODEX_HOME", ".codex")
}

/// The machine's settings, then the user's, then those that an administrator enforces. Later ones win.
fn settings() -> Result<Value> {
    let mut settings = serde_json::Map::new();
    for path in [
        "/etc/codex/config.toml".into(),
        home().join("config.toml"),
        "/etc/codex/managed_config.toml".into(),
    ] {
        settings.extend(settings_in(path)?);
    }
    Ok(settings.into())
}

fn settings_in(path: PathBuf) -> Result<serde_json::Map<String, Value>> {
    let parsed = text::decode(&files::read(&path, 4 << 20)?.unwrap_or_default())
        .ok()
        .and_then(|text| toml::from_str(&text).ok());
    parsed.ok_or_else(|| {
        Error::failed(
            Cause::Config,
            format!(
                "{} is not valid TOML, so codex's provider is unknown",
                shown(path)
            ),
        )
    })
}

pub fn other_provider() -> Result<Option<String>> {
    let settings = settings()?;
    let profile = &settings["profiles"][settings["profile"].as_str().unwrap_or_default()];
    let setting = |key: &str| profile[key].as_str().or(settings[key].as_str());
    if let Some(provider) = setting("model_provider").filter(|&provider| provider != "openai") {
        return Ok(Some(format!(
            "model_provider = {:?}",
            text::brief(provider, 60)
        )));
    }
    let variable = user::variable("OPENAI_BASE_URL");
    let urls = [
        (
            "openai_base_url",
            setting("openai_base_url"),
            "api.openai.com",
        ),
        (
            "chatgpt_base_url",
            setting("chatgpt_base_url"),
            "chatgpt.com",
        ),
        ("OPENAI_BASE_URL", variable.as_deref(), "api.openai.com"),
    ];
    Ok(urls
        .into_iter()
        .find(|(_, url, host)| url.is_some_and(|url| leads_elsewhere(url, host)))
        .map(|(key, ..)| key.into()))
}

/// In codex's own order. It ignores OPENAI_API_KEY, so that comes last: a subscriber must not be billed by surprise.
pub fn find() -> Result<Login> {
    if let Some(login) = Login::from_variable("CODEX_API_KEY", AUTHORIZATION) {
        return Ok(login);
    }
    let file = home().join("auth.json");
    let store = settings().unwrap_or_default()["cli_auth_credentials_store"].take();
    let stored = if store == "keyring" {
        Stored(Value::Null)
    } else {
        Stored::read(&file)?
    };
    let key = stored.text("/OPENAI_API_KEY").filter(|_| {
        stored
            .text("/auth_mode")
            .is_none_or(|mode| mode == "apikey")
    });
    let login = key.map(|key| Login::from_key(shown(&file), AUTHORIZATION, key));
    let login = login.or_else(|| Login::from_subscription(file, &stored, ChatGpt));
    // With another provider set, that variable is likely to hold the other provider's key.
    let last = || {
        Login::from_variable("OPENAI_API_KEY", AUTHORIZATION)
            .filter(|_| matches!(other_provider(), Ok(None)))
    };
    login.or_else(last).ok_or_else(|| {
        Error::usage(if store == "keyring" || store == "auto" {
            "codex keeps its login in the keyring, which extrev cannot read; set cli_auth_credentials_store = \"file\" \
             in codex's config.toml and run `codex login`"
        } else {
            "codex is not signed in; run `codex login`, or set CODEX_API_KEY"
        })
    })
}

struct ChatGpt;

fn claims(token: Option<&str>) -> Value {
    let payload = token.and_then(|token| {
        BASE64_URL_SAFE_NO_PAD
            .decode(token.split('.').nth(1)?.trim_end_matches('='))
            .ok()
    });
    serde_json::from_slice(&payload.unwrap_or_default()).unwrap_or_default()
}

impl Scheme for ChatGpt {
    fn tokens(&self) -> [&'static str; 2] {
        ["/tokens/access_token", "/tokens/refresh_token"]
    }

    fn expiry(&self, stored: &Stored) -> Option<i64> {
        let by_age = || {
            Some(
                stored
                    .text("/last_refresh")?
                    .parse::<Timestamp>()
                    .ok()?
                    .as_second()
                    + OPAQUE_TOKEN_SECONDS,
            )
        };
        claims(stored.text("/tokens/access_token"))["exp"]
            .as_i64()
            .or_else(by_age)
    }

    fn lock(&self, file: &Path) -> Result<Box<dyn Any>> {
        Ok(Box::new((
            files::lock(&file.with_file_name("auth.lock"))?,
            files::lock(&files::beside(file, ".lock"))?,
        )))
    }

    fn exchange(
        &self,
        _: &Stored,
        refresh_token: &str,
    ) -> Result<(&'static str, &'static str, String)> {
        let body = Stored(
            json!({"client_id": CLIENT_ID, "grant_type": "refresh_token", "refresh_token": refresh_token}),
        );
        Ok((
            "https://auth.openai.com/oauth/token",
            "application/json",
            body.0.to_string(),
        ))
    }

    fn store(&self, stored: &mut Value, reply: &Value, _: i64) {
        if reply["id_token"].is_string() {
            stored["tokens"]["id_token"] = reply["id_token"].clone();
        }
        stored["last_refresh"] = Timestamp::now().to_string().into();
    }

    fn mend(&self) -> &'static str {
        "run `codex login`"
    }

    fn more_headers(&self, stored: &Stored) -> Vec<(&'static str, String)> {
        let account = claims(stored.text("/tokens/id_token"))["https://api.openai.com/auth"].take();
        let id = stored
            .text("/tokens/account_id")
            .or(account["chatgpt_account_id"].as_str());
        let fedramp = (account["chatgpt_account_is_fedramp"] == true)
            .then(|| ("x-openai-fedramp", "true".into()));
        id.map(|id| ("chatgpt-account-id", id.into()))
            .into_iter()
            .chain(fedramp)
            .collect()
    }
}
