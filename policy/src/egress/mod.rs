//! What may leave through the broker: hosts, paths, headers and bodies. All else is refused.

mod blind;
mod body;
mod echo;
mod reply;
#[cfg(test)]
mod tests;
mod tools;

pub use blind::is_blind;
pub use body::{Inspected, MAX_BODY_BYTES};
pub use echo::EchoMask;
pub use reply::{VendorFault, account_reply};
pub use tools::{Outcome, Tool, ToolResult};

use crate::reviewer::Reviewer;

/// The only credential that a jail holds. It opens nothing.
pub const PLACEHOLDER: &str = "extrev-placeholder";

crate::words! {
    pub enum LoginKind { ApiKey = "API key", Subscription = "subscription" }
}

crate::words! {
    /// Why a request was not sent. No text of the request is in it.
    pub enum Refused {
        Host = "other host",
        Path = "other path",
        HostMismatch = "Host differs from the tunnel's",
        Credential = "the jail's own credential",
        Redirect = "redirect",
        HostedTool = "hosted tool",
        RemoteUrl = "remote URL",
        StoredData = "data stored at the vendor",
        DuplicateKey = "duplicate JSON key",
        Uninspectable = "body that cannot be inspected",
        TooLarge = "body over 64 MiB",
        Budget = "over budget",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    /// A call to the model.
    Model,
    /// The vendor's web search, where it is a call of its own. Only with `--web`.
    Search,
    /// A look-up that the CLI needs before it calls the model.
    Lookup,
    /// ChatGPT's account check. The jail gets only the routing out of its reply.
    Account,
    /// The CLI asks and does without. The broker answers 404 itself.
    Absent,
    /// A WebSocket could not be inspected. On 426, codex uses HTTP at once.
    Upgrade,
}

/// Host, method, path and route. `*` stands for a model's name.
type Routes = &'static [(&'static str, &'static str, &'static str, Route)];

const CODEX_KEY: Routes = &[
    ("api.openai.com", "POST", "/v1/responses", Route::Model),
    (
        "api.openai.com",
        "POST",
        "/v1/responses/compact",
        Route::Model,
    ),
    ("api.openai.com", "POST", "/v1/alpha/search", Route::Search),
    ("api.openai.com", "GET", "/v1/responses", Route::Upgrade),
    ("api.openai.com", "GET", "/v1/models", Route::Absent),
];
const CODEX_SUBSCRIPTION: Routes = &[
    (
        "chatgpt.com",
        "POST",
        "/backend-api/codex/responses",
        Route::Model,
    ),
    (
        "chatgpt.com",
        "POST",
        "/backend-api/codex/responses/compact",
        Route::Model,
    ),
    (
        "chatgpt.com",
        "POST",
        "/backend-api/codex/alpha/search",
        Route::Search,
    ),
    (
        "chatgpt.com",
        "GET",
        "/backend-api/codex/responses",
        Route::Upgrade,
    ),
    (
        "chatgpt.com",
        "GET",
        "/backend-api/codex/models",
        Route::Lookup,
    ),
    (
        "chatgpt.com",
        "GET",
        "/backend-api/wham/accounts/check",
        Route::Account,
    ),
    (
        "chatgpt.com",
        "GET",
        "/backend-api/wham/settings/user",
        Route::Absent,
    ),
];
const CLAUDE: Routes = &[
    ("api.anthropic.com", "POST", "/v1/messages", Route::Model),
    (
        "api.anthropic.com",
        "POST",
        "/v1/messages/count_tokens",
        Route::Lookup,
    ),
    // Remote settings can carry hooks and variables, which must not change how a reviewer runs.
    (
        "api.anthropic.com",
        "GET",
        "/api/claude_code/settings",
        Route::Absent,
    ),
    (
        "api.anthropic.com",
        "GET",
        "/api/claude_code/policy_limits",
        Route::Absent,
    ),
];
const GEMINI_KEY: Routes = &[
    (
        "generativelanguage.googleapis.com",
        "POST",
        "/v1beta/models/*:streamGenerateContent",
        Route::Model,
    ),
    (
        "generativelanguage.googleapis.com",
        "POST",
        "/v1beta/models/*:generateContent",
        Route::Model,
    ),
    (
        "generativelanguage.googleapis.com",
        "POST",
        "/v1beta/models/*:countTokens",
        Route::Lookup,
    ),
];
const GEMINI_SUBSCRIPTION: Routes = &[
    (
        "cloudcode-pa.googleapis.com",
        "POST",
        "/v1internal:streamGenerateContent",
        Route::Model,
    ),
    (
        "cloudcode-pa.googleapis.com",
        "POST",
        "/v1internal:generateContent",
        Route::Model,
    ),
    (
        "cloudcode-pa.googleapis.com",
        "POST",
        "/v1internal:countTokens",
        Route::Lookup,
    ),
    (
        "cloudcode-pa.googleapis.com",
        "POST",
        "/v1internal:loadCodeAssist",
        Route::Lookup,
    ),
    (
        "cloudcode-pa.googleapis.com",
        "POST",
        "/v1internal:retrieveUserQuota",
        Route::Absent,
    ),
    (
        "cloudcode-pa.googleapis.com",
        "POST",
        "/v1internal:listExperiments",
        Route::Absent,
    ),
    (
        "www.googleapis.com",
        "GET",
        "/oauth2/v2/userinfo",
        Route::Absent,
    ),
];

/// Headers that carry a credential. The jail may put only the placeholder in them, and none is passed on.
const CREDENTIAL_HEADERS: &[&str] = &[
    "authorization",
    "x-api-key",
    "x-goog-api-key",
    "api-key",
    "chatgpt-account-id",
    "cookie",
];
const PASSED_HEADERS: &[&str] = &[
    "accept",
    "content-type",
    "user-agent",
    "version",
    "originator",
    "session-id",
    "thread-id",
    "openai-beta",
    "x-client-request-id",
    "anthropic-version",
    "anthropic-beta",
    "anthropic-dangerous-direct-browser-access",
    "x-app",
    "x-goog-api-client",
];
const PASSED_HEADER_PREFIXES: &[&str] = &["x-codex-", "x-openai-", "x-stainless-", "x-claude-"];

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub reviewer: Reviewer,
    pub login: LoginKind,
    pub web: bool,
}

impl Rules {
    fn routes(&self) -> Routes {
        match (self.reviewer, self.login) {
            (Reviewer::Codex, LoginKind::ApiKey) => CODEX_KEY,
            (Reviewer::Codex, LoginKind::Subscription) => CODEX_SUBSCRIPTION,
            (Reviewer::Claude, _) => CLAUDE,
            (Reviewer::Gemini, LoginKind::ApiKey) => GEMINI_KEY,
            (Reviewer::Gemini, LoginKind::Subscription) => GEMINI_SUBSCRIPTION,
        }
    }

    pub fn model_host(&self) -> &'static str {
        self.routes()[0].0
    }

    /// The host that a CONNECT to `authority` may reach.
    pub fn tunnel(&self, authority: &str) -> Result<&'static str, Refused> {
        let mut hosts = self.routes().iter().map(|(host, ..)| *host);
        hosts
            .find(|host| authority.strip_suffix(":443") == Some(host))
            .ok_or(Refused::Host)
    }

    /// Judges a request line inside a tunnel to `host`. `target` is the path with its query.
    pub fn route(&self, host: &str, method: &str, target: &str) -> Result<Route, Refused> {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let plain = |text: &str| {
            text.len() <= 128
                && text
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
        };
        let known_query = matches!(query, "" | "alt=sse" | "beta=true")
            || query
                .strip_prefix("client_version=")
                .is_some_and(|version| version.len() <= 24 && plain(version));
        let matches = |pattern: &str| match pattern.split_once('*') {
            Some((start, end)) => path
                .strip_prefix(start)
                .and_then(|rest| rest.strip_suffix(end))
                .is_some_and(plain),
            None => path == pattern,
        };
        let route = self
            .routes()
            .iter()
            .find(|route| known_query && route.0 == host && route.1 == method && matches(route.2));
        match route.ok_or(Refused::Path)?.3 {
            Route::Search if !self.web => Err(Refused::HostedTool),
            route => Ok(route),
        }
    }

    /// Whether a header is passed on. One that names another host or credential refuses the request.
    pub fn header(&self, host: &str, name: &str, value: &[u8]) -> Result<bool, Refused> {
        if name == "host" && value.strip_suffix(b":443").unwrap_or(value) != host.as_bytes() {
            return Err(Refused::HostMismatch);
        }
        if CREDENTIAL_HEADERS.contains(&name)
            && value.strip_prefix(b"Bearer ").unwrap_or(value) != PLACEHOLDER.as_bytes()
        {
            return Err(Refused::Credential);
        }
        Ok(PASSED_HEADERS.contains(&name)
            || PASSED_HEADER_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix)))
    }
}
