//! Tells a password worth hiding from a stock one, such as `postgres`, that source holds by chance.

use super::shape::{self, is_listed, is_path, is_url, words};

pub const SHORTEST: usize = 6;

/// Whether someone could have chosen this to keep others out, and source is unlikely to hold it by chance.
pub fn is_plausible(value: &[u8]) -> bool {
    if value.len() < SHORTEST || shape::is_template(value) || is_path(value) || is_url(value) {
        return false;
    }
    if shape::looks_random(value) {
        return true;
    }
    if value
        .iter()
        .all(|byte| byte.is_ascii_digit() || *byte == b'.')
    {
        return value.len() >= 8
            && !b"01234567890".windows(value.len()).any(|row| row == value)
            && !value.ends_with(b"000");
    }
    let stem = [&b"1234"[..], b"123", b"1"]
        .iter()
        .find_map(|digits| value.strip_suffix(*digits))
        .unwrap_or(value);
    if shape::is_stock_word(stem) || is_listed("base64 oauth2 sha256 sha512 ed25519", value) {
        return false;
    }
    if !is_wording(value) {
        return true;
    }
    match words(value).count() {
        _ if value.len() < 8
            || words(value)
                .next()
                .is_some_and(|word| word.eq_ignore_ascii_case(b"your")) =>
        {
            false
        }
        _ if words(value).all(shape::is_stock_word) => false,
        // A dictionary word is short and can be said.
        1 => value.len() > 14 || !shape::is_pronounceable(value),
        // `shop_dev` names the database and its user as well.
        2 => value.len() > 14 || !words(value).any(shape::is_stock_word),
        _ => true,
    }
}

/// Only letters and what joins words.
pub fn is_wording(value: &[u8]) -> bool {
    value
        .iter()
        .all(|byte| byte.is_ascii_alphabetic() || b"-_. ".contains(byte))
}
