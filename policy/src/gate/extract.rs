//! Finds the one JSON object in an answer, which models may wrap in a Markdown fence or a sentence.

use super::{MAX_ANSWER_BYTES, Unparsable};
use crate::json::{self, Strict};
use serde_json::Value;

/// Each false start costs a parse, so their number is bounded.
const MAX_FALSE_STARTS: usize = 32;

pub fn whole(bytes: &[u8]) -> Result<Value, Unparsable> {
    if bytes.len() > MAX_ANSWER_BYTES {
        return Err(Unparsable::TooLarge);
    }
    json::strict(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
        .map_err(|fault| classify(&fault))
}

/// The only top-level object that has `key`.
pub fn object(bytes: &[u8], key: &'static str) -> Result<Value, Unparsable> {
    if bytes.len() > MAX_ANSWER_BYTES {
        return Err(Unparsable::TooLarge);
    }
    // The strict check is several times faster than the lossy one.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    let quoted_key = format!("\"{key}\"");
    let (mut rest, mut found, mut false_starts) = (&*text, None, 0);
    while let Some(start) = rest.find('{') {
        rest = &rest[start..];
        if !rest[1..].trim_start().starts_with('"') {
            rest = &rest[1..];
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        match values.next() {
            Some(Ok(Strict(value))) => {
                if value.get(key).is_some() && found.replace(value).is_some() {
                    return Err(Unparsable::Ambiguous(key));
                }
                rest = &rest[values.byte_offset()..];
            }
            // A broken object may be the real answer, and a whole one inside or beside it only an example.
            Some(Err(fault)) if rest.contains(&quoted_key) || false_starts == MAX_FALSE_STARTS => {
                return Err(classify(&fault));
            }
            _ => (rest, false_starts) = (&rest[1..], false_starts + 1),
        }
    }
    found.ok_or(Unparsable::NoObject(key))
}

fn classify(fault: &serde_json::Error) -> Unparsable {
    if fault.is_data() {
        Unparsable::DuplicateKey
    } else {
        Unparsable::Malformed
    }
}
