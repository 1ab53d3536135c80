//! Finds a secret again where the same file quotes it under no name, as a test's assertion does.

use std::collections::HashSet;

use super::cursor::Cursor;
use super::literal::{Literal, Quotes};
use crate::secrets::shape;

const SHORTEST: usize = 8;

/// The strings that equal one of `secrets`. Only a whole string counts, and none that reads as a name, so that
/// calling something a password cannot hide it elsewhere.
pub fn find<'a>(bytes: &'a [u8], secrets: &[Literal<'a>]) -> Vec<Literal<'a>> {
    let mut sought = HashSet::new();
    for secret in secrets {
        if secret.text.len() >= SHORTEST && !shape::is_name_like(secret.text) {
            sought.insert(secret.text);
        }
    }
    let mut repeats = Vec::new();
    if sought.is_empty() {
        return repeats;
    }
    for (quote, quotes) in [(b'"', Quotes::Double), (b'\'', Quotes::Single)] {
        let mut start = None;
        for end in memchr::memchr_iter(quote, bytes) {
            if let Some(start) = start
                && sought.contains(&bytes[start..end])
            {
                repeats.push(Literal::new(Cursor::new(bytes, start), end - start, quotes));
            }
            start = Some(end + 1);
        }
    }
    repeats
}
