//! Finds the password in a URL's authority.

use super::span::{Span, URL_PASSWORD};
use super::{password, shape};

/// The second is how some JSON writers spell the first.
pub const ANCHORS: [&str; 2] = ["://", r":\/\/"];

/// The password of the URL whose scheme ends at `at`. Reading stops at the next URL, so time is linear.
pub fn password_at(bytes: &[u8], at: usize) -> Option<Span> {
    let rest = ANCHORS
        .iter()
        .find_map(|anchor| bytes[at..].strip_prefix(anchor.as_bytes()))?;
    let user = rest
        .iter()
        .take_while(|&&byte| may_be_in_user(byte))
        .count();
    if rest[user..].starts_with(b"://") {
        return None;
    }
    let rest = rest[user..].strip_prefix(b":")?;
    let len = (0..rest.len())
        .take_while(|&i| may_be_in_password(rest[i]) && !rest[i..].starts_with(b"://"))
        .count();
    let password = &rest[..password_len(&rest[..len])?];
    let host = &rest[password.len() + 1..];
    // An image is pinned as `name:tag@sha256:digest`.
    let has_host = host
        .first()
        .is_some_and(|&byte| byte.is_ascii_alphanumeric() || b"[${%</(".contains(&byte))
        && !host.starts_with(b"sha256:");
    let start = bytes.len() - rest.len();
    // A manual's host does not make a strong password harmless, but it settles a weak one.
    let is_manual = host.starts_with(b"example.") && !password::is_plausible(password);
    (has_host && !is_manual && !is_example(password))
        .then(|| Span::named(start..start + password.len(), URL_PASSWORD))
}

/// A user may be a template or a mail address while the password is real.
fn may_be_in_user(byte: u8) -> bool {
    !byte.is_ascii() || byte.is_ascii_graphic() && !b":/?#[]\\\"'`,".contains(&byte)
}

/// Brackets are left out, which keeps templates and placeholders from matching.
fn may_be_in_password(byte: u8) -> bool {
    !byte.is_ascii() || byte.is_ascii_graphic() && !b"<>{}[]\\\"'`".contains(&byte)
}

fn password_len(text: &[u8]) -> Option<usize> {
    let authority = text.split(|byte| b"/?#".contains(byte)).next()?;
    let is_port = |text: &[u8]| {
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && text.get(digits).is_none_or(|byte| b",;)".contains(byte))
    };
    // People leave `@` unescaped in passwords, and parsers take the last.
    if let Some(len) = memchr::memrchr(b'@', authority) {
        return (!is_port(authority)).then_some(len);
    }
    // They leave `/`, `?` and `#` too. That reads like a port and a path, so it takes more to convince.
    let password = &text[..memchr::memchr(b'@', text)?];
    let is_mixed =
        password.iter().any(u8::is_ascii_digit) && password.iter().any(u8::is_ascii_uppercase);
    (is_mixed && !is_port(authority) && !shape::is_template(authority) && !password.ends_with(b"/"))
        .then_some(password.len())
}

/// A template, or what a manual writes: `pass`, `YOUR_PASSWORD`, a letter or two.
fn is_example(password: &[u8]) -> bool {
    let is_stock = |word: &[u8]| shape::is_stock_word(word) || word.eq_ignore_ascii_case(b"your");
    password.len() < 3
        || shape::is_template(password)
        || password.split(|byte| b"-_:".contains(byte)).all(is_stock)
}
