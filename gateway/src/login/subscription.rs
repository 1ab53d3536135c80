//! A subscription login, kept in the CLI's own file.
//!
//! A refresh token works once. So a refresh happens under the CLI's own lock, only after the file has been read
//! again, and its result is saved atomically: the user's CLI stays signed in, whatever runs beside it.

use super::stored::{self, Stored};
use super::{Credential, Login, header};
use crate::broker::upstream;
use crate::error::{Context, Error, Result, shown};
use crate::files::Draft;
use extrev_policy::egress::LoginKind;
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::KnownValues;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap};
use serde_json::Value;
use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use zeroize::Zeroizing;

/// A token is checked before every request, so it need only outlast one.
const MARGIN_SECONDS: i64 = 120;
/// Shorter than the minute after which Claude Code takes a lock for abandoned.
const EXCHANGE_LIMIT: Duration = Duration::from_secs(25);

/// How one CLI stores and renews its login.
pub trait Scheme: Send + Sync {
    /// JSON pointers to the access token and the refresh token.
    fn tokens(&self) -> [&'static str; 2];
    /// In seconds since 1970.
    fn expiry(&self, stored: &Stored) -> Option<i64>;
    /// Takes the lock that the CLI itself takes, until the result is dropped.
    fn lock(&self, file: &Path) -> Result<Box<dyn Any>>;
    /// URL, content type and body.
    fn exchange(
        &self,
        stored: &Stored,
        refresh_token: &str,
    ) -> Result<(&'static str, &'static str, String)>;
    /// Saves what the reply holds besides the two tokens.
    fn store(&self, stored: &mut Value, reply: &Value, now: i64);
    fn mend(&self) -> &'static str;
    fn more_headers(&self, _stored: &Stored) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}

pub struct Subscription {
    file: PathBuf,
    scheme: Box<dyn Scheme>,
    /// A 401 leads to one refresh in a run, not to one for each retry.
    forced: AtomicBool,
}

impl Login {
    /// `None` if the file holds no login.
    pub(super) fn from_subscription(
        file: PathBuf,
        stored: &Stored,
        scheme: impl Scheme + 'static,
    ) -> Option<Self> {
        stored.text(scheme.tokens()[0])?;
        let source = shown(&file);
        let subscription = Subscription {
            file,
            scheme: Box::new(scheme),
            forced: AtomicBool::new(false),
        };
        Some(Self {
            kind: LoginKind::Subscription,
            source,
            endpoint: None,
            credential: Credential::Subscription(subscription),
        })
    }
}

impl Subscription {
    pub fn mend(&self) -> &'static str {
        self.scheme.mend()
    }

    pub fn teach(&self, known: &mut KnownValues) {
        let Ok(stored) = Stored::read(&self.file) else {
            return;
        };
        let tokens = self
            .scheme
            .tokens()
            .into_iter()
            .filter_map(|pointer| stored.text(pointer));
        tokens.for_each(|token| known.add_credential(token.as_bytes()));
    }

    pub fn headers(&self, rejected: Option<&HeaderMap>) -> Result<HeaderMap> {
        let rejected = rejected.filter(|_| !self.forced.swap(true, Ordering::Relaxed));
        let usable = |stored: &Stored| {
            let fresh = self
                .scheme
                .expiry(stored)
                .is_none_or(|expiry| expiry > now() + MARGIN_SECONDS);
            self.sign(stored)
                .ok()
                .filter(|headers| fresh && Some(headers) != rejected)
        };
        if let Some(headers) = Stored::read(&self.file)
            .ok()
            .and_then(|stored| usable(&stored))
        {
            return Ok(headers);
        }
        let _lock = self.scheme.lock(&self.file)?;
        let stored = Stored::read(&self.file)?;
        match usable(&stored) {
            Some(headers) => Ok(headers),
            // codex takes its lock only after its own exchange, so it may have used the token first.
            None => self
                .refresh(stored)
                .or_else(|fault| usable(&Stored::read(&self.file)?).ok_or(fault)),
        }
    }

    fn sign(&self, stored: &Stored) -> Result<HeaderMap> {
        let token = stored
            .text(self.scheme.tokens()[0])
            .ok_or_else(|| self.ended("it is signed out"))?;
        let more = self.scheme.more_headers(stored);
        let more = more
            .iter()
            .map(|(name, value)| header(hyper::header::HeaderName::from_static(name), value));
        more.chain([header(AUTHORIZATION, token)]).collect()
    }

    fn refresh(&self, mut stored: Stored) -> Result<HeaderMap> {
        let [access, refresh] = self.scheme.tokens();
        let refresh_token = stored
            .text(refresh)
            .ok_or_else(|| self.ended("it has no refresh token"))?;
        let (url, kind, body) = self.scheme.exchange(&stored, refresh_token)?;
        // First, so that the token is not spent where its successor could not be saved.
        let mut draft = Draft::of(&self.file, 0o600)?;
        let (status, reply) =
            post(url, kind, body).map_err(|fault| fault.or_cause(Cause::Network))?;
        if status >= 500 || status == 429 {
            return Err(Error::failed(
                Cause::Vendor,
                format!("the vendor could not refresh the login (HTTP {status})"),
            ));
        }
        if reply.text("/access_token").is_none() {
            return Err(self.ended(&format!("the vendor refused to refresh it (HTTP {status})")));
        }
        for (pointer, key) in [(access, "/access_token"), (refresh, "/refresh_token")] {
            if let (Some(old), Some(new)) = (stored.0.pointer_mut(pointer), reply.text(key)) {
                stored::wipe(old);
                *old = new.into();
            }
        }
        self.scheme.store(&mut stored.0, &reply.0, now());
        draft.fill(|file| Ok(serde_json::to_writer_pretty(file.get_mut(), &stored.0)?))?;
        draft.commit()?;
        self.sign(&stored)
    }

    fn ended(&self, why: &str) -> Error {
        Error::failed(
            Cause::SignIn,
            format!(
                "the login in {} has expired: {why}; {}",
                shown(&self.file),
                self.mend()
            ),
        )
    }
}

fn post(url: &str, kind: &str, body: String) -> Result<(u16, Stored)> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .step("start the refresh")?;
    let body = bytes::Bytes::from_owner(Zeroizing::new(body.into_bytes()));
    runtime.block_on(async {
        let request = upstream::client(false)?
            .post(url)
            .header(CONTENT_TYPE, kind)
            .timeout(EXCHANGE_LIMIT)
            .body(body);
        let reply = request
            .send()
            .await
            .map_err(upstream::describe)
            .step("refresh the login")?;
        let status = reply.status().as_u16();
        let bytes = Zeroizing::new(upstream::read_short(reply).await);
        Ok((
            status,
            Stored(serde_json::from_slice(&bytes).unwrap_or_default()),
        ))
    })
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

/// When a refreshed token ends, in milliseconds since 1970.
pub fn expiry_in_millis(reply: &Value, now: i64) -> Value {
    now.saturating_add(reply["expires_in"].as_i64().unwrap_or(3600))
        .saturating_mul(1000)
        .into()
}
