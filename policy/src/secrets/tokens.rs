//! Checks whether a token really stands at an anchor. A check that fails reads a bounded stretch, so time is linear.

use super::formats::{Alphabet, Format, Proof};
use super::shape;
use super::span::{JWT, Span};

/// The dot before the payload, and `{"` in base64. Anchoring here has each part of a JWT read only by its neighbours.
pub const JWT_ANCHOR: &str = ".eyJ";

/// Enough of a token to judge it by.
const SAMPLE: usize = 128;

pub fn token_at(bytes: &[u8], at: usize, format: &Format, prefix: &str) -> Option<Span> {
    let after = bytes[at..].strip_prefix(prefix.as_bytes())?;
    let rest = match format.proof {
        Proof::Label => skip_assignment(after),
        _ if may_start(&bytes[..at], prefix) => after,
        _ => return None,
    };
    let sample = &rest[..format.alphabet.run(&rest[..rest.len().min(SAMPLE)])];
    let fits = if format.exact {
        sample.len() == format.length
    } else {
        sample.len() >= format.length
    };
    // A token that runs on into more letters is a piece of something else, such as base64.
    let runs_on = sample.len() < SAMPLE
        && rest
            .get(sample.len())
            .is_some_and(u8::is_ascii_alphanumeric);
    if !fits || runs_on || is_stand_in(sample) {
        return None;
    }
    // A short prefix turns up by chance in a long blob, such as a vendor's encrypted reasoning.
    if prefix.len() <= 5 && in_base64(&bytes[..at]) {
        return None;
    }
    if format.proof != Proof::Prefix && !shape::could_be_random(sample) {
        return None;
    }
    let body = bytes.len() - rest.len();
    let token = &rest[..format.alphabet.run(rest)];
    let full_stops = token.iter().rev().take_while(|&&byte| byte == b'.').count();
    let start = if format.proof == Proof::Label {
        body
    } else {
        at
    };
    Some(Span::named(
        start..body + token.len() - full_stops,
        format.kind,
    ))
}

pub fn jwt_around(bytes: &[u8], dot: usize) -> Option<Span> {
    if !bytes[dot..].starts_with(JWT_ANCHOR.as_bytes()) {
        return None;
    }
    let run = dot
        - bytes[..dot]
            .iter()
            .rev()
            .take_while(|&&byte| Alphabet::UrlSafe.has(byte))
            .count();
    let start = run + memchr::memmem::find(&bytes[run..dot], b"eyJ")?;
    let payload_end = dot + 1 + Alphabet::UrlSafe.run(&bytes[dot + 1..]);
    // With no signature it opens nothing.
    let signature = Alphabet::UrlSafe.run(bytes[payload_end..].strip_prefix(b".")?);
    (dot - start >= 12 && signature >= 8)
        .then(|| Span::named(start..payload_end + 1 + signature, JWT))
}

/// Whether a token may follow `before`: not in mid-word, unless the "word" is an escape such as `\n` or `%20`.
fn may_start(before: &[u8], prefix: &str) -> bool {
    // Telegram's secret follows the bot's number and a colon.
    if prefix.starts_with(':') {
        return before
            .last_chunk::<8>()
            .is_some_and(|number| number.iter().all(u8::is_ascii_digit));
    }
    // `cache-key-` and a hash is no mail key.
    if prefix == "key-" && matches!(before.last(), Some(b'-' | b'_' | b'/')) {
        return false;
    }
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        // The end of a terminal colour, as `grep --color` puts before a match.
        [.., b'[', b'm' | b'K'] | [.., b'[', _, b'm'] | [.., b'[' | b';', _, _, b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn in_base64(before: &[u8]) -> bool {
    before.last_chunk::<32>().is_some_and(|last| {
        b"+/-_".contains(&last[31])
            && last
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte))
            && shape::is_mixed_case(last)
            && shape::could_be_random(last)
    })
}

/// Skips what stands between a label and its value, such as `": "` or ` = `.
fn skip_assignment(bytes: &[u8]) -> &[u8] {
    // A Discord webhook has its public number first.
    let number = bytes
        .iter()
        .take(32)
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    if number > 0 && bytes.get(number) == Some(&b'/') {
        return &bytes[number + 1..];
    }
    let mut rest = bytes;
    for _ in 0..32 {
        rest = match rest {
            [b'\\', b'n' | b'r' | b't' | b'"' | b'\\', after @ ..] => after,
            [byte, after @ ..] if b" \t\r\n:=>\"'],".contains(byte) => after,
            _ => break,
        };
    }
    rest
}

/// A row of `x` or `0`, as manuals print in place of a token.
fn is_stand_in(body: &[u8]) -> bool {
    body.iter().filter(|byte| b"xX0_-.".contains(byte)).count() * 10 >= body.len() * 9
}
