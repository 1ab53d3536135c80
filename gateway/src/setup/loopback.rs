//! A small HTTP server on loopback for practice runs. It holds no credential and connects to nothing.

use crate::error::{Context, Result};
use axum::Router;
use axum::response::Response;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use tokio::sync::oneshot;

/// Stops when dropped.
pub struct Loopback {
    pub port: u16,
    /// The start of every path that it serves. Other users of the machine cannot guess it.
    pub prefix: String,
    _stop: oneshot::Sender<()>,
}

impl Loopback {
    /// `reply` is given each request's body.
    pub fn serve(reply: impl Fn(&str) -> Response + Send + Sync + 'static) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).step("listen on loopback")?;
        let port = listener
            .set_nonblocking(true)
            .and(listener.local_addr())
            .step("listen on loopback")?
            .port();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .step("start a server")?;
        let listener = runtime
            .block_on(async { tokio::net::TcpListener::from_std(listener) })
            .step("start a server")?;
        let (prefix, reply) = (format!("/{}", crate::random::hex::<8>()), Arc::new(reply));
        let handler = axum::routing::post(move |body: String| std::future::ready(reply(&body)));
        let router = Router::new().route(&format!("{prefix}/{{*call}}"), handler);
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            runtime.spawn(axum::serve(listener, router).into_future());
            runtime.block_on(stopped)
        });
        Ok(Self {
            port,
            prefix,
            _stop: stop,
        })
    }

    pub fn url(&self) -> String {
        format!(
            "http://{}:{}{}",
            Ipv4Addr::LOCALHOST,
            self.port,
            self.prefix
        )
    }
}
