//! The client that reaches the vendor. It honours the user's proxy and certificates, and follows no redirect.

use crate::error::{Context, Result};
use crate::files;
use reqwest::{Certificate, Client, Response};
use std::error::Error;
use std::time::Duration;

/// The CLIs' own variables for a company's CA. `SSL_CERT_FILE` and `SSL_CERT_DIR` are read by the verifier.
const EXTRA_ROOTS: [&str; 2] = ["CODEX_CA_CERTIFICATE", "NODE_EXTRA_CA_CERTS"];
const MAX_SHORT_REPLY: usize = 1 << 20;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange; the alternative adds to every start-up"
)]
pub(super) fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// `direct` is for a server on this machine, which a proxy could not reach.
pub fn client(direct: bool) -> Result<Client> {
    // It fails only when it is already installed.
    let _ = cryptography().install_default();
    let mut client = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(30));
    let already = std::env::var_os("SSL_CERT_FILE");
    for path in EXTRA_ROOTS
        .into_iter()
        .flat_map(std::env::var_os)
        .filter(|path| Some(path) != already.as_ref())
    {
        let pem = files::read(path.as_ref(), 16 << 20)?.unwrap_or_default();
        client = client.tls_certs_merge(
            Certificate::from_pem_bundle(&pem).at("read certificates from", path)?,
        );
    }
    if direct { client.no_proxy() } else { client }
        .build()
        .map_err(describe)
        .step("set up TLS")
}

/// The innermost cause. The URL is left out, since an endpoint's may hold a key.
pub fn describe(fault: reqwest::Error) -> String {
    let fault = fault.without_url();
    let causes = std::iter::successors(Some(&fault as &dyn Error), |&cause| cause.source());
    extrev_policy::text::brief(
        &causes.last().map(ToString::to_string).unwrap_or_default(),
        200,
    )
}

/// The start of a reply that should be short: an error, or a small JSON object.
pub async fn read_short(mut reply: Response) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < MAX_SHORT_REPLY
        && let Ok(Some(piece)) = reply.chunk().await
    {
        body.extend_from_slice(&piece);
    }
    body
}
