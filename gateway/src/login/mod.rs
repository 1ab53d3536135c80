//! The user's credential for one vendor. It stays in this process: only the broker sends it, and nothing prints it.

mod claude;
mod codex;
mod gemini;
mod stored;
mod subscription;

use crate::error::{Context, Error, Result, shown};
use crate::reviewer::Install;
use crate::user;
use extrev_policy::egress::LoginKind;
use extrev_policy::outcome::Cause;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::secrets::KnownValues;
use extrev_policy::user_config::{Endpoint, ReviewerConfig};
use hyper::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use subscription::Subscription;
use zeroize::Zeroizing;

pub struct Login {
    pub kind: LoginKind,
    /// Where it was found: a variable's name or a file.
    pub source: String,
    /// A server in the vendor's place, from the user's config.
    pub endpoint: Option<Url>,
    credential: Credential,
}

enum Credential {
    None,
    Key(HeaderName, SecretString),
    Subscription(Subscription),
}

impl Login {
    /// Reads files and variables only. Nothing is sent.
    pub fn find(reviewer: Reviewer, config: &ReviewerConfig, install: &Install) -> Result<Self> {
        if let Some(endpoint) = &config.endpoint {
            return Self::for_endpoint(reviewer, endpoint)
                .map_err(|fault| fault.or_cause(Cause::Config));
        }
        let provider = match reviewer {
            _ if config.use_vendor => None,
            Reviewer::Codex => codex::other_provider()?,
            Reviewer::Claude => claude::other_provider()?,
            Reviewer::Gemini => gemini::other_provider()?,
        };
        if let Some(setting) = provider {
            let (vendor, file) = (reviewer.vendor(), shown(user::config_file()));
            let message = format!(
                "your {reviewer} is set to another provider ({setting}), so nothing is sent to {vendor}. In {file}, \
                 name the provider under [{reviewer}.endpoint], or set use_vendor = true under [{reviewer}]"
            );
            return Err(Error::failed(Cause::Config, message));
        }
        match reviewer {
            Reviewer::Codex => codex::find(),
            Reviewer::Claude => claude::find(),
            Reviewer::Gemini => gemini::find(install),
        }
        .map_err(|fault| fault.or_cause(Cause::SignIn))
    }

    /// The vendor's own credential is never sent to another server: only the key that the endpoint names.
    pub fn for_endpoint(reviewer: Reviewer, endpoint: &Endpoint) -> Result<Self> {
        let key = format!("{reviewer}.endpoint");
        let url = Url::parse(&endpoint.url).step(&format!("read {key}.url"))?;
        let private = url.scheme() == "https"
            || (url.scheme() == "http" && (endpoint.key_env.is_none() || is_loopback(&url)));
        if !private || !url.username().is_empty() || url.password().is_some() {
            return Err(Error::usage(format!(
                "{key}.url must be https (http only on loopback or with no key), with no password in it"
            )));
        }
        let mut login = Self {
            kind: LoginKind::ApiKey,
            source: "no key".into(),
            endpoint: None,
            credential: Credential::None,
        };
        if let Some(variable) = &endpoint.key_env {
            let header = endpoint
                .key_header
                .as_deref()
                .unwrap_or(key_header(reviewer));
            let header = header.parse().step(&format!("read {key}.key_header"))?;
            // The value is not shown: a key is easily put there in place of a variable's name.
            let unset = || {
                Error::failed(
                    Cause::SignIn,
                    format!("the variable that {key}.key_env names is not set; export it"),
                )
            };
            login = Self::from_variable(variable, header).ok_or_else(unset)?;
        }
        Ok(Self {
            endpoint: Some(url),
            ..login
        })
    }

    fn from_variable(variable: &str, header: HeaderName) -> Option<Self> {
        Some(Self::from_key(
            variable.into(),
            header,
            &Zeroizing::new(user::variable(variable)?),
        ))
    }

    fn from_key(source: String, header: HeaderName, key: &str) -> Self {
        Self {
            kind: LoginKind::ApiKey,
            source,
            endpoint: None,
            credential: Credential::Key(header, key.trim().into()),
        }
    }

    /// Who receives the requests.
    pub fn destination(&self, reviewer: Reviewer) -> String {
        self.endpoint
            .as_ref()
            .and_then(Url::host_str)
            .unwrap_or(reviewer.vendor())
            .to_owned()
    }

    /// Has the redactor know the credential, should it turn up in a file.
    pub fn teach(&self, known: &mut KnownValues) {
        // Some gateways take their key in the query, under any name.
        for pair in self.endpoint.iter().flat_map(Url::query_pairs) {
            known.add_env_file(Zeroizing::new([pair.0, pair.1].join("=")).as_bytes());
        }
        match &self.credential {
            Credential::None => {}
            Credential::Key(_, key) => known.add_credential(key.expose_secret().as_bytes()),
            Credential::Subscription(subscription) => subscription.teach(known),
        }
    }

    /// The headers that sign a request. An expiring subscription is refreshed first, so this may block.
    ///
    /// `rejected` are headers that the vendor has just answered with 401.
    pub fn headers(&self, rejected: Option<&HeaderMap>) -> Result<HeaderMap> {
        match &self.credential {
            Credential::None => Ok(HeaderMap::new()),
            Credential::Key(name, key) => Ok(HeaderMap::from_iter([header(
                name.clone(),
                key.expose_secret(),
            )?])),
            Credential::Subscription(subscription) => subscription.headers(rejected),
        }
        .map_err(|fault: Error| fault.or_cause(Cause::SignIn))
    }

    /// The command or step that mends a refused sign-in.
    pub fn mend(&self) -> String {
        match &self.credential {
            Credential::Subscription(subscription) => subscription.mend().into(),
            _ => format!("check the key in {}", self.source),
        }
    }
}

fn key_header(reviewer: Reviewer) -> &'static str {
    ["authorization", "x-api-key", "x-goog-api-key"][reviewer as usize]
}

/// The value's memory is wiped when the last copy of the header is dropped.
fn header(name: HeaderName, secret: &str) -> Result<(HeaderName, HeaderValue)> {
    let scheme = if name == AUTHORIZATION { "Bearer " } else { "" };
    let owned = bytes::Bytes::from_owner(Zeroizing::new([scheme, secret].concat().into_bytes()));
    let mut value = HeaderValue::from_maybe_shared(owned).step("use the credential in a header")?;
    value.set_sensitive(true);
    Ok((name, value))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

/// Whether a base URL from a CLI's settings leads anywhere but to `host`.
fn leads_elsewhere(url: &str, host: &str) -> bool {
    !Url::parse(url).is_ok_and(|url| url.host_str() == Some(host))
}
