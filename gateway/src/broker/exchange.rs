//! One request: judged, redacted, signed and sent, and its reply streamed back.

use super::{Shared, upstream};
use crate::error::Error;
use bytes::Bytes;
use extrev_policy::egress::{self, Inspected, MAX_BODY_BYTES, Refused, Route, VendorFault};
use extrev_policy::record::Cause;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Request, Response, StatusCode};
use reqwest::Url;
use serde_json::json;
use std::sync::Arc;
use std::time::Instant;

type Reply = Response<BoxBody<Bytes, reqwest::Error>>;

/// Reply headers that stop here: the connection's own, and those that would identify the user to the jail.
const KEPT_BACK: [&str; 7] = [
    "connection",
    "transfer-encoding",
    "content-length",
    "set-cookie",
    "alt-svc",
    "openai-organization",
    "anthropic-organization-id",
];

enum Stop {
    Refused(Refused),
    Failed(Error),
}

impl From<Refused> for Stop {
    fn from(why: Refused) -> Self {
        Self::Refused(why)
    }
}

pub(super) async fn answer(shared: Arc<Shared>, host: &'static str, request: Request<Incoming>) -> Reply {
    let (head, body) = request.into_parts();
    let target = head.uri.path_and_query().map_or("", |target| target.as_str());
    let route = match shared.rules.route(host, head.method.as_str(), target) {
        _ if head.uri.host().is_some_and(|named| named != host) => return refuse(&shared, Refused::HostMismatch),
        Ok(Route::Absent) => return local(StatusCode::NOT_FOUND, "not served by extrev"),
        Ok(Route::Upgrade) => return local(StatusCode::UPGRADE_REQUIRED, "use HTTP"),
        Ok(route) => route,
        Err(why) => return refuse(&shared, why),
    };
    let (fault, reply) = match forward(&shared, host, route, &head, body).await {
        Ok(reply) => return reply,
        Err(Stop::Refused(why)) => {
            (VendorFault::new(Cause::Refused, format!("the broker refused a request: {why}")), refuse(&shared, why))
        }
        Err(Stop::Failed(error)) => {
            let status =
                if error.cause == Some(Cause::SignIn) { StatusCode::UNAUTHORIZED } else { StatusCode::BAD_GATEWAY };
            (
                VendorFault::new(error.cause.unwrap_or(Cause::Network), error.message),
                local(status, "extrev could not reach the vendor"),
            )
        }
    };
    shared.seen().fault = Some(fault);
    reply
}

async fn forward(shared: &Arc<Shared>, host: &str, route: Route, head: &Parts, body: Incoming) -> Result<Reply, Stop> {
    let mut headers = HeaderMap::new();
    for (name, value) in &head.headers {
        if shared.rules.header(host, name.as_str(), value.as_bytes())? {
            let clean = shared.redactor.redact(value.as_bytes(), &mut Tally::default());
            headers.append(name, HeaderValue::from_bytes(&clean).map_err(|_| Refused::Uninspectable)?);
        }
    }
    let _turn = shared.bodies.acquire().await;
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(|_| Refused::TooLarge)?.to_bytes();
    let encoding = head.headers.get(CONTENT_ENCODING).map(HeaderValue::as_bytes);
    let inspected = shared.rules.inspect(body.into(), encoding, &shared.redactor)?;
    // The vendor must read the body as it was read here.
    if !inspected.body.is_empty() {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    }
    let url = address(shared, host, route, head)?;
    let body = admit(shared, route, head, inspected);

    let send = async |signature: &HeaderMap| {
        charge(shared, &url, body.len() as u64)?;
        let client = shared.client().as_ref().map_err(|fault| Stop::Failed(fault.clone()))?;
        let request =
            client.request(head.method.clone(), url.clone()).headers(headers.clone()).headers(signature.clone());
        let host = url.host_str().unwrap_or_default();
        let unreachable =
            |fault| Error::failed(Cause::Network, format!("cannot reach {host}: {}", upstream::describe(fault)));
        request.body(body.clone()).send().await.map_err(|fault| Stop::Failed(unreachable(fault)))
    };
    let mut signature = sign(shared, None).await?;
    let mut reply = send(&signature).await?;
    if reply.status() == StatusCode::UNAUTHORIZED {
        let renewed = sign(shared, Some(signature.clone())).await?;
        if renewed != signature {
            (reply, signature) = (send(&renewed).await?, renewed);
        }
    }
    relay(shared, route, reply, &signature).await
}

/// The vendor's URL, or the same call on the user's endpoint.
fn address(shared: &Shared, host: &str, route: Route, head: &Parts) -> Result<Url, Refused> {
    let path = head.uri.path();
    if shared.redactor.redact_str(path, &mut Tally::default()) != path {
        return Err(Refused::Path);
    }
    let Some(mut url) = shared.login.endpoint.clone() else {
        let regional = shared.seen().regional_host.clone().filter(|_| route == Route::Model);
        let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        return format!("https://{}{path}{query}", regional.as_deref().unwrap_or(host))
            .parse()
            .map_err(|_| Refused::Path);
    };
    // By custom, a base URL for OpenAI's protocol includes the version, and the others' do not.
    let call = if shared.rules.reviewer == Reviewer::Codex { path.trim_start_matches("/v1") } else { path };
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
            let in_path = head.uri.path().split_once("/models/").and_then(|(_, call)| call.split(':').next());
            seen.model = in_path.map_or(inspected.model, Into::into);
        }
        let inherited =
            seen.inherited.get_or_insert_with(|| inspected.tool_results.iter().map(|r| r.id.clone()).collect());
        let own: Vec<_> = inspected.tool_results.into_iter().filter(|result| !inherited.contains(&result.id)).collect();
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
    (seen.requests, seen.bytes_sent, seen.last_activity) =
        (seen.requests + 1, seen.bytes_sent + bytes, Some(Instant::now()));
    Ok(())
}

async fn sign(shared: &Shared, rejected: Option<HeaderMap>) -> Result<HeaderMap, Stop> {
    let login = shared.login.clone();
    let signed = tokio::task::spawn_blocking(move || login.headers(rejected.as_ref())).await;
    signed.unwrap_or_else(|fault| Err(Error::usage(fault))).map_err(Stop::Failed)
}

async fn relay(
    shared: &Arc<Shared>,
    route: Route,
    reply: reqwest::Response,
    signature: &HeaderMap,
) -> Result<Reply, Stop> {
    let (status, mut headers) = (reply.status(), reply.headers().clone());
    if status.is_redirection() {
        return Err(Refused::Redirect.into());
    }
    KEPT_BACK.into_iter().for_each(|name| drop(headers.remove(name)));
    let mut answer = if route == Route::Account && (status.is_success() || status == StatusCode::NOT_FOUND) {
        let account = signature.get("chatgpt-account-id").map(HeaderValue::as_bytes).unwrap_or_default();
        let (shown, regional_host) = egress::account_reply(&upstream::read_short(reply).await, account);
        shared.seen().regional_host = regional_host;
        return Ok(json_reply(StatusCode::OK, shown));
    } else if status.is_success() {
        shared.seen().fault.take_if(|_| route == Route::Model);
        Response::new(stream(shared.clone(), reply))
    } else {
        // A vendor's error may quote the credential, which may be newer than the run's redactor.
        let mut known = KnownValues::default();
        shared.login.teach(&mut known);
        let body = Redactor::new(known).redact(&upstream::read_short(reply).await, &mut Tally::default()).into_owned();
        let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.to_owned());
        let fault = VendorFault::from_reply(status.as_u16(), &header, &body, jiff::Timestamp::now().as_second());
        let mut seen = shared.seen();
        seen.bytes_received += body.len() as u64;
        if route == Route::Model || (seen.fault.is_none() && status != StatusCode::NOT_FOUND) {
            seen.fault = Some(fault);
        }
        json_reply(status, body)
    };
    (*answer.status_mut(), *answer.headers_mut()) = (status, headers);
    Ok(answer)
}

/// Passes each piece on as it comes.
fn stream(shared: Arc<Shared>, reply: reqwest::Response) -> BoxBody<Bytes, reqwest::Error> {
    let on_error = shared.clone();
    let counted = reqwest::Body::from(reply).map_frame(move |frame| {
        let mut seen = shared.seen();
        seen.bytes_received += frame.data_ref().map_or(0, Bytes::len) as u64;
        seen.last_activity = Some(Instant::now());
        frame
    });
    BoxBody::new(counted.map_err(move |fault| {
        on_error.seen().fault = Some(VendorFault::new(Cause::CutStream, "the vendor's reply was cut off"));
        fault
    }))
}

pub(super) fn refuse(shared: &Shared, why: Refused) -> Reply {
    *shared.seen().refused.entry(why).or_default() += 1;
    let mut reply = local(StatusCode::FORBIDDEN, &format!("refused by extrev: {why}"));
    reply.headers_mut().insert("x-should-retry", HeaderValue::from_static("false"));
    reply
}

fn local(status: StatusCode, message: &str) -> Reply {
    json_reply(status, json!({"error": {"type": "extrev", "code": status.as_u16(), "message": message}}).to_string())
}

fn json_reply(status: StatusCode, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()).map_err(|never| match never {}).boxed());
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}
