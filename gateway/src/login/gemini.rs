//! Gemini CLI's logins: an API key, or a Google login in `oauth_creds.json`.

use super::Login;
use super::stored::Stored;
use super::subscription::{Scheme, expiry_in_millis};
use crate::error::{Context, Error, Result, shown};
use crate::reviewer::Install;
use crate::{files, user};
use hyper::header::HeaderName;
use serde_json::Value;
use std::any::Any;
use std::fs;
use std::path::{Path, PathBuf};
use zeroize::Zeroizing;

fn home() -> PathBuf {
    user::folder("GEMINI_CLI_HOME", "").join(".gemini")
}

/// The kind of login chosen in the CLI, or for it by an administrator.
fn selected() -> Result<Option<String>> {
    let system = user::variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH");
    for path in [
        system
            .as_deref()
            .unwrap_or("/etc/gemini-cli/settings.json")
            .into(),
        home().join("settings.json"),
    ] {
        let settings = without_comments(&files::read(&path, 4 << 20)?.unwrap_or_default());
        if let Some(kind) = string_after(&settings, "\"selectedType\"") {
            return Ok(Some(kind.into()));
        }
    }
    Ok(None)
}

/// The CLI's settings are JSON with comments, and a choice that was commented out is no longer one.
fn without_comments(mut rest: &[u8]) -> Vec<u8> {
    let (mut kept, mut in_string) = (Vec::new(), false);
    while !rest.is_empty() {
        let through =
            |end: &[u8]| memchr::memmem::find(rest, end).map_or(rest.len(), |at| at + end.len());
        let (length, keep) = match rest {
            [b'\\', _, ..] if in_string => (2, true),
            [b'/', b'/', ..] if !in_string => (through(b"\n"), false),
            [b'/', b'*', ..] if !in_string => (through(b"*/"), false),
            _ => (1, true),
        };
        in_string ^= rest[0] == b'"';
        kept.extend_from_slice(if keep { &rest[..length] } else { &[] });
        rest = &rest[length..];
    }
    kept
}

/// The first quoted string after `label`.
fn string_after<'a>(text: &'a [u8], label: &str) -> Option<&'a str> {
    let rest = &text[memchr::memmem::find(text, label.as_bytes())? + label.len()..];
    str::from_utf8(rest.split(|&byte| byte == b'"').nth(1)?).ok()
}

/// A variable, from the environment or from the CLI's own env file.
fn setting(name: &str) -> Option<Zeroizing<String>> {
    user::variable(name).map(Zeroizing::new).or_else(|| {
        let file = Zeroizing::new(fs::read_to_string(home().join(".env")).ok()?);
        let mut lines = file.lines().map(|line| {
            line.trim_start_matches(['\u{feff}', ' '])
                .trim_start_matches("export ")
        });
        let value =
            lines.find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix('='))?;
        Some(Zeroizing::new(
            value
                .split_whitespace()
                .next()?
                .trim_matches(['"', '\''])
                .to_owned(),
        ))
    })
}

pub fn other_provider() -> Result<Option<String>> {
    if selected()?.is_some_and(|kind| !matches!(kind.as_str(), "oauth-personal" | "gemini-api-key"))
    {
        return Ok(Some("security.auth.selectedType".into()));
    }
    let mut names = [
        "GOOGLE_GENAI_USE_VERTEXAI",
        "GOOGLE_GEMINI_BASE_URL",
        "CODE_ASSIST_ENDPOINT",
    ]
    .into_iter();
    Ok(names
        .find(|name| setting(name).is_some_and(|value| *value != "false"))
        .map(Into::into))
}

pub fn find(install: &Install) -> Result<Login> {
    let file = home().join("oauth_creds.json");
    let google = Login::from_subscription(
        file.clone(),
        &Stored::read(&file)?,
        Google {
            program: install.program.clone(),
        },
    );
    let key = setting("GEMINI_API_KEY");
    let key = key.map(|key| {
        Login::from_key(
            "GEMINI_API_KEY".into(),
            HeaderName::from_static("x-goog-api-key"),
            &key,
        )
    });
    let login = match selected()?.as_deref() {
        Some("oauth-personal") => google.or(key),
        Some(_) => key,
        None => key.or(google),
    };
    login.ok_or_else(|| {
        Error::usage(
            "Gemini CLI has no login that extrev can read (a key typed into it stays in the keychain); \
             run `gemini` and sign in with Google, or set GEMINI_API_KEY",
        )
    })
}

struct Google {
    program: PathBuf,
}

impl Google {
    /// Google's installed-app client comes with a secret, which is the CLI's to ship and is read from its bundle.
    fn client(&self) -> Result<[String; 2]> {
        let scripts = fs::read_dir(self.program.parent().unwrap_or(&self.program))
            .into_iter()
            .flatten()
            .flatten();
        let mut scripts = scripts
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|kind| kind == "js"));
        let client = scripts.find_map(|script| {
            let text = files::read(&script, 64 << 20).ok()??;
            let [id, secret] = ["OAUTH_CLIENT_ID =", "OAUTH_CLIENT_SECRET ="]
                .map(|label| string_after(&text, label));
            Some([id?.to_owned(), secret?.to_owned()])
        });
        client.ok_or_else(|| {
            Error::usage(format!(
                "cannot refresh the Google login with {}; {}",
                shown(&self.program),
                self.mend()
            ))
        })
    }
}

impl Scheme for Google {
    fn tokens(&self) -> [&'static str; 2] {
        ["/access_token", "/refresh_token"]
    }

    fn expiry(&self, stored: &Stored) -> Option<i64> {
        Some(stored.0["expiry_date"].as_i64()? / 1000)
    }

    /// The CLI takes no lock, so this one only orders extrev's own runs.
    fn lock(&self, file: &Path) -> Result<Box<dyn Any>> {
        Ok(Box::new(files::lock(&files::beside(file, ".extrev-lock"))?))
    }

    fn exchange(
        &self,
        _: &Stored,
        refresh_token: &str,
    ) -> Result<(&'static str, &'static str, String)> {
        let [id, secret] = self.client()?;
        let form = [
            ("refresh_token", refresh_token),
            ("client_id", &id),
            ("client_secret", &secret),
            ("grant_type", "refresh_token"),
        ];
        let body = serde_urlencoded::to_string(form).step("encode the refresh")?;
        Ok((
            "https://oauth2.googleapis.com/token",
            "application/x-www-form-urlencoded",
            body,
        ))
    }

    fn store(&self, stored: &mut Value, reply: &Value, now: i64) {
        stored["expiry_date"] = expiry_in_millis(reply, now);
    }

    fn mend(&self) -> &'static str {
        "run `gemini` and sign in"
    }
}
