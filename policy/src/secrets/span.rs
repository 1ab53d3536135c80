//! A stretch of input to remove, and the placeholder that takes its place.

use std::ops::Range;

use super::formats::FORMATS;

pub const CREDENTIAL: &str = "credential";
pub const ENV_VALUE: &str = "env-value";
pub const JWT: &str = "jwt";
pub const NAMED_SECRET: &str = "named-secret";
pub const PRIVATE_KEY: &str = "private-key";
pub const URL_PASSWORD: &str = "url-password";

pub const OPENING: &[u8] = b"[REDACTED:";
const LONGEST_PLACEHOLDER: usize = 48;

pub struct Span {
    pub range: Range<usize>,
    /// `None` for a further line of a secret whose placeholder stands in another span.
    pub kind: Option<&'static str>,
}

impl Span {
    pub fn named(range: Range<usize>, kind: &'static str) -> Self {
        Self {
            range,
            kind: Some(kind),
        }
    }

    pub fn blank(range: Range<usize>) -> Self {
        Self { range, kind: None }
    }

    /// Tokens and keys have fixed alphabets, but a repository can make any text an env value or a URL's password.
    /// The rules that go by a name leave such text in place.
    pub fn could_be_code(&self, bytes: &[u8]) -> bool {
        let secret = &bytes[self.range.clone()];
        let is_syntax =
            |byte: &u8| byte.is_ascii_whitespace() || b";|&`$()<>{}[]\"'".contains(byte);
        // At the end, `=` is base64's padding.
        let assigns = || {
            secret
                .windows(2)
                .any(|pair| pair[0] == b'=' && pair[1] != b'=')
        };
        matches!(self.kind, Some(ENV_VALUE | URL_PASSWORD))
            && (secret.iter().any(is_syntax) || assigns())
    }

    /// Writes the placeholder, then the line breaks that the secret held.
    pub fn write_replacement(&self, bytes: &[u8], out: &mut Vec<u8>) {
        if let Some(kind) = self.kind {
            out.extend_from_slice(OPENING);
            out.extend_from_slice(kind.as_bytes());
            out.push(b']');
        }
        let secret = &bytes[self.range.clone()];
        for at in memchr::memchr_iter(b'\n', secret) {
            out.extend_from_slice(if secret[..at].ends_with(b"\r") {
                b"\r\n"
            } else {
                b"\n"
            });
        }
    }
}

/// Sorts spans and joins those that overlap, so that no part of either is left. The first and longest names the whole.
pub fn join_overlaps(spans: &mut Vec<Span>) {
    let rank = |span: &Span| {
        [None, Some(CREDENTIAL), Some(ENV_VALUE)]
            .iter()
            .take_while(|&&k| k != span.kind)
            .count()
    };
    spans.sort_by_key(|span| {
        (
            span.range.start,
            std::cmp::Reverse(span.range.end),
            rank(span),
        )
    });
    spans.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
}

/// Whether `range` shares a byte with a placeholder. Only real kinds count, so a secret cannot pose as one.
pub fn touches_placeholder(bytes: &[u8], range: &Range<usize>) -> bool {
    let from = range.start.saturating_sub(LONGEST_PLACEHOLDER);
    memchr::memchr_iter(b'[', &bytes[from..range.end]).any(|i| {
        placeholder_len(&bytes[from + i..]).is_some_and(|len| from + i + len > range.start)
    })
}

fn placeholder_len(bytes: &[u8]) -> Option<usize> {
    let rest = bytes.strip_prefix(OPENING)?;
    [
        CREDENTIAL,
        ENV_VALUE,
        JWT,
        NAMED_SECRET,
        PRIVATE_KEY,
        URL_PASSWORD,
    ]
    .into_iter()
    .chain(FORMATS.iter().map(|format| format.kind))
    .find(|kind| {
        rest.strip_prefix(kind.as_bytes())
            .is_some_and(|after| after.starts_with(b"]"))
    })
    .map(|kind| OPENING.len() + kind.len() + 1)
}
