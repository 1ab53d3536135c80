//! What the jail gets back: the vendor's reply without the credential in it, or the broker's own.

use super::{Shared, upstream};
use bytes::Bytes;
use extrev_policy::egress::{self, EchoMask, Refused, Route, VendorFault};
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Frame};
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use hyper::{Response, StatusCode};
use serde_json::json;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

pub(super) type Reply = Response<BoxBody<Bytes, reqwest::Error>>;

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

/// `signature` holds the headers that signed the request.
pub(super) async fn relay(
    shared: &Arc<Shared>,
    route: Route,
    reply: reqwest::Response,
    signature: &HeaderMap,
) -> Result<Reply, Refused> {
    let status = reply.status();
    if status.is_redirection() {
        return Err(Refused::Redirect);
    }
    let secrets = signature.values().map(HeaderValue::as_bytes);
    let mask = EchoMask::new(secrets.map(|value| value.strip_prefix(b"Bearer ").unwrap_or(value)));
    let passed = reply.headers().iter().filter(|(name, value)| {
        !KEPT_BACK.contains(&name.as_str())
            && mask.whole(value.as_bytes().into()) == value.as_bytes()
    });
    let headers: HeaderMap = passed
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    let mut answer =
        if route == Route::Account && (status.is_success() || status == StatusCode::NOT_FOUND) {
            let account = signature
                .get("chatgpt-account-id")
                .map(HeaderValue::as_bytes)
                .unwrap_or_default();
            let (shown, regional_host) =
                egress::account_reply(&upstream::read_short(reply).await, account);
            shared.seen().regional_host = regional_host;
            return Ok(json_reply(StatusCode::OK, shown));
        } else if status.is_success() {
            shared.seen().fault.take_if(|_| route == Route::Model);
            Response::new(BoxBody::new(Stream {
                shared: shared.clone(),
                from: Some(reply.into()),
                mask,
            }))
        } else {
            // An error may also quote an endpoint's URL, or a token that is newer than the run's redactor.
            let mut known = KnownValues::default();
            shared.login.teach(&mut known);
            let body = upstream::read_short(reply).await;
            let body = mask.whole(
                Redactor::new(known)
                    .redact(&body, &mut Tally::default())
                    .into_owned(),
            );
            let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.to_owned());
            let fault = VendorFault::from_reply(
                status.as_u16(),
                &header,
                &body,
                jiff::Timestamp::now().as_second(),
            );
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
struct Stream {
    shared: Arc<Shared>,
    /// `None` once it has ended.
    from: Option<reqwest::Body>,
    mask: EchoMask,
}

impl Body for Stream {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        task: &mut Context,
    ) -> Poll<Option<reqwest::Result<Frame<Bytes>>>> {
        let Self { shared, from, mask } = self.get_mut();
        let Some(body) = from else {
            return Poll::Ready(None);
        };
        let piece = match ready!(Pin::new(body).poll_frame(task)) {
            Some(Ok(frame)) => {
                let (piece, mut seen) = (frame.into_data().unwrap_or_default(), shared.seen());
                seen.bytes_received += piece.len() as u64;
                seen.last_activity = Some(Instant::now());
                Ok(mask.piece(&piece))
            }
            Some(Err(fault)) => {
                shared.seen().fault = Some(VendorFault::new(
                    Cause::CutStream,
                    "the vendor's reply was cut off",
                ));
                Err(fault)
            }
            None => {
                *from = None;
                Ok(mask.rest())
            }
        };
        Poll::Ready(Some(piece.map(|piece| Frame::data(piece.into()))))
    }
}

pub(super) fn refuse(shared: &Shared, why: Refused) -> Reply {
    *shared.seen().refused.entry(why).or_default() += 1;
    let mut reply = local(StatusCode::FORBIDDEN, &format!("refused by extrev: {why}"));
    reply
        .headers_mut()
        .insert("x-should-retry", HeaderValue::from_static("false"));
    reply
}

pub(super) fn local(status: StatusCode, message: &str) -> Reply {
    json_reply(
        status,
        json!({"error": {"type": "extrev", "code": status.as_u16(), "message": message}})
            .to_string(),
    )
}

fn json_reply(status: StatusCode, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(
        Full::new(body.into())
            .map_err(|never| match never {})
            .boxed(),
    );
    *reply.status_mut() = status;
    reply
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}
