//! Keeps the credential out of replies. A server that repeats it would otherwise hand it to the jail.

use memchr::memmem;
use zeroize::Zeroizing;

/// Anything shorter would match ordinary text.
const SHORTEST: usize = 8;

/// Overwrites exact values with `*` in a stream, however it is cut into pieces.
///
/// The redactor will not do here: a reply holds signed text, which must stay as it is even if it looks like a token.
pub struct EchoMask {
    secrets: Vec<Zeroizing<Vec<u8>>>,
    /// The end of the stream so far, while it could be the start of a secret.
    held: Vec<u8>,
}

impl EchoMask {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let secrets = secrets
            .into_iter()
            .filter(|secret| secret.len() >= SHORTEST);
        Self {
            secrets: secrets
                .map(|secret| Zeroizing::new(secret.to_vec()))
                .collect(),
            held: Vec::new(),
        }
    }

    pub fn whole(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for secret in &self.secrets {
            for at in Vec::from_iter(memmem::find_iter(&bytes, &secret[..])) {
                bytes[at..at + secret.len()].fill(b'*');
            }
        }
        bytes
    }

    /// What may be passed on now. An event ends in a blank line, so none is ever held back.
    pub fn piece(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut bytes = self.whole([&self.held, piece].concat());
        let begun = |secret: &Zeroizing<Vec<u8>>| {
            (bytes.len().saturating_sub(secret.len())..bytes.len())
                .find(|&at| secret.starts_with(&bytes[at..]))
        };
        let from = self
            .secrets
            .iter()
            .filter_map(begun)
            .min()
            .unwrap_or(bytes.len());
        self.held = bytes.split_off(from);
        bytes
    }

    /// What was still held when the stream ended.
    pub fn rest(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}
