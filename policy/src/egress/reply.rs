//! Reads the few vendor replies that extrev must understand. All others are streamed unread.

use super::PLACEHOLDER;
use crate::outcome::Cause;
use serde_json::{Value, json};

/// Why a call to the model failed. The CLIs report this unevenly, so the broker judges it.
#[derive(Clone, Debug, PartialEq)]
pub struct VendorFault {
    pub cause: Cause,
    pub reason: String,
    /// When a used-up quota returns, in seconds since 1970, if the vendor said.
    pub resets_at: Option<i64>,
}

impl VendorFault {
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self {
            cause,
            reason: reason.into(),
            resets_at: None,
        }
    }

    pub fn from_reply(
        status: u16,
        header: &dyn Fn(&str) -> Option<String>,
        body: &[u8],
        now: i64,
    ) -> Self {
        let reply: Value = serde_json::from_slice(body).unwrap_or_default();
        let error = &reply.get(0).unwrap_or(&reply)["error"];
        let used_up = is_out_of_quota(error)
            || header("anthropic-ratelimit-unified-status").as_deref() == Some("rejected");
        let (cause, what) = match status {
            400..=429 if used_up => (Cause::Quota, "the quota is used up"),
            401 | 403 => (Cause::SignIn, "the vendor refused the sign-in"),
            400 if codes(error).contains(&"API_KEY_INVALID") => {
                (Cause::SignIn, "the vendor refused the sign-in")
            }
            429 => (Cause::RateLimit, "the vendor's rate limit was reached"),
            500.. => (Cause::Vendor, "the vendor failed"),
            _ => (Cause::Vendor, "the vendor refused the request"),
        };
        let delay = |detail: &Value| {
            detail["retryDelay"]
                .as_str()?
                .trim_end_matches('s')
                .parse::<f64>()
                .ok()
        };
        let delay = error["details"]
            .as_array()
            .into_iter()
            .flatten()
            .find_map(delay)
            .map(|seconds| seconds as i64);
        let wait = error["resets_in_seconds"]
            .as_i64()
            .or(delay)
            .or_else(|| header("retry-after")?.parse().ok());
        let resets_at = error["resets_at"]
            .as_i64()
            .or_else(|| header("anthropic-ratelimit-unified-reset")?.parse().ok());
        let resets_at = resets_at
            .or(wait.map(|wait| now.saturating_add(wait)))
            .filter(|_| cause == Cause::Quota);
        Self {
            cause,
            reason: format!("{what} (HTTP {status})"),
            resets_at,
        }
    }
}

/// The fields in which the vendors name an error. Its message is left out, since that can quote the request.
fn codes(error: &Value) -> Vec<&str> {
    let mut codes = vec![&error["type"], &error["code"]];
    for detail in error["details"].as_array().into_iter().flatten() {
        codes.push(&detail["reason"]);
        for violation in detail["violations"].as_array().into_iter().flatten() {
            codes.push(&violation["quotaId"]);
        }
    }
    codes.into_iter().filter_map(Value::as_str).collect()
}

fn is_out_of_quota(error: &Value) -> bool {
    const CODES: [&str; 3] = [
        "insufficient_quota",
        "usage_limit_reached",
        "QUOTA_EXHAUSTED",
    ];
    // Anthropic has no code for it.
    let message = error["message"].as_str().unwrap_or_default();
    message.starts_with("Your credit balance is too low")
        || codes(error)
            .iter()
            .any(|code| CODES.contains(code) || code.contains("PerDay"))
}

/// ChatGPT's account check as the jail may see it, and the regional host that the workspace is bound to, if any.
pub fn account_reply(reply: &[u8], account_id: &[u8]) -> (String, Option<String>) {
    let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
    let mut accounts = reply["accounts"].as_array().into_iter().flatten();
    let account = accounts.find(|account| {
        account["id"]
            .as_str()
            .is_some_and(|id| id.as_bytes() == account_id)
    });
    let field = |key| account.and_then(|account| account[key].as_str());
    let host = field("workspace_backend_origin").and_then(|origin| origin.strip_prefix("https://"));
    let plain = |host: &&str| {
        host.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
    };
    let shown = json!({"accounts": [{
        "id": PLACEHOLDER,
        "workspace_backend_origin": "https://chatgpt.com",
        "account_routing_override": field("account_routing_override").unwrap_or("NO_CONSTRAINT"),
    }]});
    (
        shown.to_string(),
        host.map(|host| host.trim_end_matches('/'))
            .filter(plain)
            .map(str::to_owned),
    )
}
