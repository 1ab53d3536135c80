//! One connection from the jail: a CONNECT to an allowed host, TLS, and then requests.

use super::{Shared, exchange, reply};
use extrev_policy::egress::Refused;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use std::convert::Infallible;
use std::future::ready;
use std::sync::{Arc, Mutex};
use tokio_rustls::TlsAcceptor;

/// A connection that breaks is the CLI's to report, so every failure here only ends it.
pub(super) async fn serve(shared: Arc<Shared>, socket: std::net::TcpStream) -> Option<()> {
    socket
        .set_nonblocking(true)
        .and_then(|()| socket.set_nodelay(true))
        .ok()?;
    let socket = TokioIo::new(tokio::net::TcpStream::from_std(socket).ok()?);
    let opened = Mutex::new(None);
    let open = service_fn(|request: Request<Incoming>| {
        let authority = request
            .uri()
            .authority()
            .filter(|_| request.method() == Method::CONNECT);
        ready(Ok::<_, Infallible>(
            match authority
                .ok_or(Refused::Host)
                .and_then(|to| shared.rules.tunnel(to.as_str()))
            {
                Ok(host) => {
                    let _ = opened
                        .lock()
                        .map(|mut opened| *opened = Some((host, hyper::upgrade::on(request))));
                    Response::default()
                }
                Err(why) => reply::refuse(&shared, why),
            },
        ))
    });
    http1::Builder::new()
        .serve_connection(socket, open)
        .with_upgrades()
        .await
        .ok()?;
    let (host, tunnel) = opened.into_inner().ok()??;
    let acceptor = TlsAcceptor::from(shared.authority.server_for(host).ok()?);
    let inside = acceptor
        .accept(TokioIo::new(tunnel.await.ok()?))
        .await
        .ok()?;
    let answer = service_fn(|request| {
        let shared = shared.clone();
        async move { Ok::<_, Infallible>(exchange::answer(shared, host, request).await) }
    });
    http1::Builder::new()
        .serve_connection(TokioIo::new(inside), answer)
        .await
        .ok()
}
