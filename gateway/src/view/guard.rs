//! Decides whether a request comes from the person who was given the address.
//!
//! The token is the first part of every path. A cookie would not do: a browser sends it to every port of a host, so
//! any other server on loopback would get it.

use crate::random;
use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, Method};
use extrev_policy::hash;

pub struct Guard {
    token: String,
}

impl Guard {
    pub fn new() -> Self {
        Self {
            token: random::hex::<20>(),
        }
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Returns the path after the token, or why the request is refused.
    pub fn admit<'p>(
        &self,
        method: &Method,
        path: &'p str,
        headers: &HeaderMap,
    ) -> Result<&'p str, &'static str> {
        // A site that points its own name at 127.0.0.1 still sends that name. The port may be a forwarded one.
        let host = headers
            .get(HOST)
            .and_then(|host| host.to_str().ok())
            .unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !matches!(name, "127.0.0.1" | "localhost") || port.parse::<u16>().is_err() {
            return Err("This server answers only as 127.0.0.1 or localhost.");
        }
        let is_own = match headers.get(ORIGIN) {
            Some(origin) => origin.as_bytes() == format!("http://{host}").as_bytes(),
            None => matches!(*method, Method::GET | Method::HEAD),
        };
        if !is_own {
            return Err("This server takes forms only from its own pages.");
        }
        let parts = path.strip_prefix('/').and_then(|path| path.split_once('/'));
        let page = parts
            .filter(|(token, _)| same(token, &self.token))
            .map(|(_, page)| page);
        page.ok_or(
            "Open the whole address that `extrev view` printed. It is a new one at each start.",
        )
    }
}

/// Takes the same time wherever the two differ.
fn same(given: &str, token: &str) -> bool {
    let differences = hash::raw(given)
        .into_iter()
        .zip(hash::raw(token))
        .map(|(a, b)| a ^ b);
    differences.fold(0, |any, difference| std::hint::black_box(any | difference)) == 0
}
