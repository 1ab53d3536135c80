//! The ways in which common JSON, URL and base64 writers spell a value.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use zeroize::Zeroizing;

type Secret = Zeroizing<Vec<u8>>;

/// What a JSON writer escapes beyond what it must: these characters, and whether all that is not ASCII.
const JSON_STYLES: [(&str, bool); 4] = [
    ("", false),    // serde_json, JavaScript
    ("", true),     // Python
    ("/", true),    // PHP
    ("<>&", false), // Go
];

/// What a URL writer leaves alone beside letters and digits, and whether it writes a space as `+`.
const PERCENT_STYLES: [(&str, bool); 6] = [
    ("-._~", false),      // RFC 3986
    ("-._~/", false),     // Python's `quote`
    ("-._~!*'()", false), // `encodeURIComponent`
    ("-._~", true),       // Python's `quote_plus`, Go's `QueryEscape`
    ("-._*", true),       // HTML forms
    ("", false),          // everything
];

/// Leaves at least twelve characters to match, which no data holds by chance.
const SHORTEST_IN_BASE64: usize = 11;

/// The value itself and each distinct spelling of it.
pub fn forms(value: &[u8]) -> Vec<Secret> {
    let mut forms = vec![Zeroizing::new(value.to_vec())];
    let mut add = |form: Secret| {
        if !forms.contains(&form) {
            forms.push(form);
        }
    };
    // As in a Kubernetes secret or a Basic header. What precedes the value decides where its groups of three start.
    for rest in (0..3)
        .filter(|_| value.len() >= SHORTEST_IN_BASE64)
        .map(|skipped| &value[skipped..])
    {
        add(Zeroizing::new(
            BASE64_STANDARD
                .encode(&rest[..rest.len() / 3 * 3])
                .into_bytes(),
        ));
    }
    // Most tokens need no escaping, and start-up time counts.
    if value.iter().all(u8::is_ascii_alphanumeric) {
        return forms;
    }
    if !value
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte))
    {
        for (extra, ascii_only) in JSON_STYLES {
            let once = json(value, extra, ascii_only);
            // A tool call's arguments are JSON inside a JSON string.
            add(json(&once, "", false));
            add(once);
        }
    }
    for (kept, plus) in PERCENT_STYLES {
        add(percent(value, kept, plus, b"0123456789ABCDEF"));
    }
    add(percent(value, "-._~", false, b"0123456789abcdef"));
    forms
}

/// With all the room it will need: a buffer that grows leaves a copy behind that is never zeroized.
fn buffer(capacity: usize) -> Secret {
    Zeroizing::new(Vec::with_capacity(capacity))
}

fn json(value: &[u8], extra: &str, ascii_only: bool) -> Secret {
    let mut out = buffer(value.len() * 6);
    for chunk in value.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '"' | '\\' => out.extend([b'\\', c as u8]),
                '/' if extra.contains(c) => out.extend(br"\/"),
                '\n' => out.extend(br"\n"),
                '\r' => out.extend(br"\r"),
                '\t' => out.extend(br"\t"),
                '\u{8}' => out.extend(br"\b"),
                '\u{c}' => out.extend(br"\f"),
                _ if c < ' ' || extra.contains(c) || ascii_only && !c.is_ascii() => {
                    for unit in c.encode_utf16(&mut [0; 2]) {
                        write!(out, "\\u{unit:04x}").expect("a Vec takes every write");
                    }
                }
                _ => out.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        // What a tool prints for bytes that are not UTF-8.
        if !chunk.invalid().is_empty() {
            out.extend("\u{fffd}".as_bytes());
        }
    }
    out
}

fn percent(value: &[u8], kept: &str, plus: bool, digits: &[u8; 16]) -> Secret {
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte);
    let mut out = buffer(value.len() + 2 * value.iter().filter(|&&byte| !is_kept(byte)).count());
    for &byte in value {
        match byte {
            b' ' if plus => out.push(b'+'),
            _ if is_kept(byte) => out.push(byte),
            _ => out.extend([
                b'%',
                digits[usize::from(byte >> 4)],
                digits[usize::from(byte & 15)],
            ]),
        }
    }
    out
}
