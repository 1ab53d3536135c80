//! A certificate authority that lives for one run. Its key never leaves memory, and only the jail trusts it.

use crate::error::{Context, Result};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use std::sync::Arc;

const STEP: &str = "make a certificate";

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Result<Self> {
        let mut params = CertificateParams::default();
        params
            .distinguished_name
            .push(DnType::CommonName, "extrev, for one run");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        // Every run makes one, and this kind of key takes a tenth of the time of the default.
        CertifiedIssuer::self_signed(
            params,
            KeyPair::generate_for(&rcgen::PKCS_ED25519).step(STEP)?,
        )
        .map(Self)
        .step(STEP)
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub(super) fn server_for(&self, host: &str) -> Result<Arc<ServerConfig>> {
        let mut params = CertificateParams::new([host.to_owned()]).step(STEP)?;
        params.distinguished_name.push(DnType::CommonName, host);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate().step(STEP)?;
        let chain = vec![params.signed_by(&key, &self.0).step(STEP)?.der().clone()];
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let builder = ServerConfig::builder_with_provider(super::upstream::cryptography().into());
        let mut config = builder
            .with_safe_default_protocol_versions()
            .step(STEP)?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .step(STEP)?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Arc::new(config))
    }
}
