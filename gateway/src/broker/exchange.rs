//! One request: judged, redacted, signed and sent.

use super::reply::{Reply, local, refuse, relay};
use super::{Shared, upstream};
use crate::error::Error;
use bytes::Bytes;
use extrev_policy::egress::{Inspected, MAX_BODY_BYTES, Refused, Route, VendorFault};
use extrev_policy::outcome::Cause;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::secrets::Tally;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use hyper::http::request::Parts;
use hyper::{Request, StatusCode};
use reqwest::Url;
use std::sync::Arc;
use std::time::{Duration, Instant};

const MAX_RETRIES: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

enum Stop {
    Refused(Refused),
    Failed(Error),
}

impl From<Refused> for Stop {
    fn from(why: Refused) -> Self {
        Self::Refused(why)
    }
}

pub(super) async fn answer(
    shared: Arc<Shared>,
    host: &'static str,
    request: Request<Incoming>,
) -> Reply {
    let (head, body) = request.into_parts();
    let target = head
        .uri
        .path_and_query()
        .map_or("", |target| target.as_str());
    let route = match shared.rules.route(host, head.method.as_str(), target) {
        _ if head.uri.host().is_some_and(|named| named != host) => {
            return refuse(&shared, Refused::HostMismatch);
        }
        Ok(Route::Absent) => return local(StatusCode::NOT_FOUND, "not served by extrev"),
        Ok(Route::Upgrade) => return local(StatusCode::UPGRADE_REQUIRED, "use HTTP"),
        Ok(route) => route,
        Err(why) => return refuse(&shared, why),
    };
    let (fault, reply) = match forward(&shared, host, route, &head, body).await {
        Ok(reply) => return reply,
        Err(Stop::Refused(why)) => (
            VendorFault::new(
                Cause::Refused,
                format!("the broker refused a request: {why}"),
            ),
            refuse(&shared, why),
        ),
        Err(Stop::Failed(error)) => {
            let status = if error.cause == Some(Cause::SignIn) {
                StatusCode::UNAUTHORIZED
            } else {
                StatusCode::BAD_GATEWAY
            };
            (
                VendorFault::new(error.cause.unwrap_or(Cause::Network), error.message),
                local(status, "extrev could not reach the vendor"),
            )
        }
    };
    shared.seen().fault = Some(fault);
    reply
}

async fn forward(
    shared: &Arc<Shared>,
    host: &str,
    route: Route,
    head: &Parts,
    body: Incoming,
) -> Result<Reply, Stop> {
    let mut headers = HeaderMap::new();
    for (name, value) in &head.headers {
        if shared.rules.header(host, name.as_str(), value.as_bytes())? {
            let clean = shared
                .redactor
                .redact(value.as_bytes(), &mut Tally::default());
            headers.append(
                name,
                HeaderValue::from_bytes(&clean).map_err(|_| Refused::Uninspectable)?,
            );
        }
    }
    let _turn = shared.bodies.acquire().await;
    let body = Limited::new(body, MAX_BODY_BYTES)
        .collect()
        .await
        .map_err(|_| Refused::TooLarge)?
        .to_bytes();
    let encoding = head
        .headers
        .get(CONTENT_ENCODING)
        .map(HeaderValue::as_bytes);
    let inspected = shared
        .rules
        .inspect(body.into(), encoding, &shared.redactor)?
        .unstored(head.uri.path())?;
    // The vendor must read the body as it was read here.
    if !inspected.body.is_empty() {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    }
    let url = address(shared, host, route, head)?;
    let body = admit(shared, route, head, inspected);

    let send = async |signature: &HeaderMap| {
        charge(shared, &url, body.len() as u64)?;
        let client = shared
            .client()
            .as_ref()
            .map_err(|fault| Stop::Failed(fault.clone()))?;
        let request = client
            .request(head.method.clone(), url.clone())
            .headers(headers.clone())
            .headers(signature.clone());
        let host = url.host_str().unwrap_or_default();
        let unreachable = |fault| {
            Error::failed(
                Cause::Network,
                format!("cannot reach {host}: {}", upstream::describe(fault)),
            )
        };
        request
            .body(body.clone())
            .send()
            .await
            .map_err(|fault| Stop::Failed(unreachable(fault)))
    };
    let mut retries = 0;
    loop {
        let mut signature = sign(shared, None).await?;
        let mut reply = send(&signature).await?;
        if reply.status() == StatusCode::UNAUTHORIZED {
            let renewed = sign(shared, Some(signature.clone())).await?;
            if renewed != signature {
                (reply, signature) = (send(&renewed).await?, renewed);
            }
        }
        if route == Route::Model && reply.status().is_success() {
            shared.seen().unsent.strike(&body);
        }
        let reply = relay(shared, route, reply, &signature).await?;
        let Some(pause) = pause_before_retry(shared, &reply, retries) else {
            return Ok(reply);
        };
        tokio::time::sleep(pause).await;
        retries += 1;
    }
}

/// codex gives up at its first rate limit, which would lose a review that is half paid for. The others retry.
fn pause_before_retry(shared: &Shared, reply: &Reply, retries: u32) -> Option<Duration> {
    let limited = reply.status() == StatusCode::TOO_MANY_REQUESTS
        && shared
            .seen()
            .fault
            .as_ref()
            .is_some_and(|fault| fault.cause == Cause::RateLimit);
    let advised = reply
        .headers()
        .get(RETRY_AFTER)
        .and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    let pause = Duration::from_secs(advised.unwrap_or(2 << retries));
    let worth_it =
        shared.rules.reviewer == Reviewer::Codex && retries < MAX_RETRIES && pause <= LONGEST_PAUSE;
    (limited && worth_it).then_some(pause)
}

/// The vendor's URL, or the same call on the user's endpoint.
fn address(shared: &Shared, host: &str, route: Route, head: &Parts) -> Result<Url, Refused> {
    let path = head.uri.path();
    if shared.redactor.redact_str(path, &mut Tally::default()) != path {
        return Err(Refused::Path);
    }
    let Some(mut url) = shared.login.endpoint.clone() else {
        let regional = shared
            .seen()
            .regional_host
            .clone()
            .filter(|_| matches!(route, Route::Model | Route::Search));
        let query = head
            .uri
            .query()
            .map(|query| format!("?{query}"))
            .unwrap_or_default();
        return format!(
            "https://{}{path}{query}",
            regional.as_deref().unwrap_or(host)
        )
        .parse()
        .map_err(|_| Refused::Path);
    };
    // By custom, a base URL for OpenAI's protocol includes the version, and the others' do not.
    let call = if shared.rules.reviewer == Reviewer::Codex {
        path.trim_start_matches("/v1")
    } else {
        path
    };
    url.set_path(&format!("{}{call}", url.path().trim_end_matches('/')));
    let query = Vec::from_iter(url.query().into_iter().chain(head.uri.query())).join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    Ok(url)
}

/// Notes what a request says about the review, and gives up its body.
fn admit(shared: &Shared, route: Route, head: &Parts, inspected: Inspected) -> Bytes {
    let mut seen = shared.seen();
    for (kind, count) in inspected.redacted.0 {
        let most = seen.redacted.0.entry(kind).or_default();
        *most = count.max(*most);
    }
    if route == Route::Model {
        if seen.model.is_empty() {
            let in_path = head
                .uri
                .path()
                .split_once("/models/")
                .and_then(|(_, call)| call.split(':').next());
            seen.model = in_path.map_or(inspected.model, Into::into);
        }
        let inherited = seen.inherited.get_or_insert_with(|| {
            inspected
                .tool_results
                .iter()
                .map(|r| r.id.clone())
                .collect()
        });
        let own: Vec<_> = inspected
            .tool_results
            .into_iter()
            .filter(|result| !inherited.contains(&result.id))
            .collect();
        // A CLI that compacts its conversation sends fewer, and what it read before still counts.
        if own.len() >= seen.tool_results.len() {
            seen.tool_results = own;
        }
    }
    inspected.body.into()
}

fn charge(shared: &Shared, url: &Url, bytes: u64) -> Result<(), Refused> {
    let mut seen = shared.seen();
    if seen.requests >= shared.budget.requests || seen.bytes_sent + bytes > shared.budget.bytes {
        return Err(Refused::Budget);
    }
    seen.hosts.extend(url.host_str().map(Into::into));
    (seen.requests, seen.bytes_sent, seen.last_activity) = (
        seen.requests + 1,
        seen.bytes_sent + bytes,
        Some(Instant::now()),
    );
    Ok(())
}

async fn sign(shared: &Shared, rejected: Option<HeaderMap>) -> Result<HeaderMap, Stop> {
    let login = shared.login.clone();
    let signed = tokio::task::spawn_blocking(move || login.headers(rejected.as_ref())).await;
    signed
        .unwrap_or_else(|fault| Err(Error::usage(fault)))
        .map_err(Stop::Failed)
}
