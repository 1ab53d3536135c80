//! Finds private keys: PEM, OpenSSH, PGP, SSH2 and PuTTY.
//!
//! Only the markers and the base64 are removed. What stands between (line breaks and their escapes, quotes, a diff's
//! signs, line numbers) stays, so a diff or a JSON string around the key is still well formed.

use std::ops::Range;

use base64::Engine;

use super::formats::Alphabet;
use super::shape;
use super::span::{OPENING, PRIVATE_KEY, Span};

const PEM: &str = "PRIVATE KEY";
const PUTTY: &str = "Private-Lines: ";
pub const ANCHORS: [&str; 2] = [PEM, PUTTY];
/// The start of a PEM block that was itself put in base64, as Kubernetes files hold them.
pub const ENCODED_ANCHOR: &str = "LS0tLS1CRUdJTi";

const MARKER_STARTS: [&str; 4] = ["-----BEGIN", "-----END", "---- BEGIN", "---- END"];

/// Room for headers (`DEK-Info`, `Comment`) before the first line of a key.
const HEADER_ROOM: usize = 400;
/// Room for indentation, quotes and a search tool's `path:line:` between two lines.
const LINE_ROOM: usize = 200;
/// How far to look back from an END marker that has no BEGIN: more than an 8192-bit key.
const LOOK_BACK: usize = 8192;

#[derive(Default)]
pub struct KeyFinder {
    /// The end of the last marker or key. Nothing before it is read again, which keeps time linear.
    done: usize,
}

struct Marker {
    range: Range<usize>,
    begins: bool,
}

impl KeyFinder {
    pub fn find_at(&mut self, bytes: &[u8], at: usize, spans: &mut Vec<Span>) {
        let Some(Marker { range, begins }) = marker_around(bytes, at).filter(|_| at >= self.done)
        else {
            return;
        };
        let floor = std::mem::replace(&mut self.done, range.end);
        let (mut lines, end) = if begins {
            body_after(bytes, &range)
        } else {
            (
                body_before(bytes, floor.min(range.start), range.start),
                None,
            )
        };
        if lines.is_empty() {
            return;
        }
        lines.extend(end);
        self.done = lines.last().map_or(0, |line| line.end).max(range.end);
        spans.push(Span::named(range, PRIVATE_KEY));
        spans.extend(lines.into_iter().map(Span::blank));
    }
}

pub fn encoded_at(bytes: &[u8], at: usize) -> Option<Span> {
    let head = bytes[at..]
        .first_chunk::<64>()
        .filter(|head| head.starts_with(ENCODED_ANCHOR.as_bytes()))?;
    memchr::memmem::find(
        &base64::engine::general_purpose::STANDARD
            .decode(head)
            .ok()?,
        PEM.as_bytes(),
    )?;
    Some(Span::named(
        at..at + Alphabet::Base64.run(&bytes[at..]),
        PRIVATE_KEY,
    ))
}

fn marker_around(bytes: &[u8], at: usize) -> Option<Marker> {
    if let Some(count) = bytes[at..].strip_prefix(PUTTY.as_bytes()) {
        let digits = count
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        return (digits > 0).then(|| Marker {
            range: at..at + PUTTY.len() + digits,
            begins: true,
        });
    }
    let after = bytes[at..].strip_prefix(PEM.as_bytes())?;
    let after = after.strip_prefix(b" BLOCK").unwrap_or(after);
    let after = after
        .strip_prefix(b"-----")
        .or_else(|| after.strip_prefix(b" ----"))?;
    let label = bytes[..at]
        .iter()
        .rev()
        .take(40)
        .take_while(|&&byte| Alphabet::Upper.has(byte) || byte == b' ')
        .count();
    let (before, label) = bytes[..at].split_at(at - label);
    let dashes = if label.starts_with(b" ") {
        "----"
    } else {
        "-----"
    };
    let start = before.strip_suffix(dashes.as_bytes())?.len();
    let begins = label.trim_ascii_start().starts_with(b"BEGIN ");
    (begins || label.trim_ascii_start().starts_with(b"END ")).then_some(Marker {
        range: start..bytes.len() - after.len(),
        begins,
    })
}

/// The lines of the key that `marker` begins, and its END marker unless it was cut off.
fn body_after(bytes: &[u8], marker: &Range<usize>) -> (Vec<Range<usize>>, Option<Range<usize>>) {
    // Where the marker has something before it on its line, a `+` that starts a line is a diff's.
    let keep_signs = !starts_line(&bytes[..marker.start]);
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut short = Vec::new();
    let mut at = marker.end;
    let end = loop {
        let limit = lines
            .last()
            .map_or(marker.end + HEADER_ROOM, |line| line.end + LINE_ROOM);
        if at >= limit.min(bytes.len())
            || bytes[at..].starts_with(OPENING)
            || bytes[at..].starts_with(b"Private-")
        {
            break None;
        }
        if MARKER_STARTS
            .iter()
            .any(|start| bytes[at..].starts_with(start.as_bytes()))
        {
            let next = (at..bytes.len().min(at + 48)).find_map(|i| marker_around(bytes, i));
            break next.filter(|next| !next.begins && next.range.start == at);
        }
        let Some(run) = step(bytes, &mut at, keep_signs) else {
            continue;
        };
        if is_key_line(bytes, &run, !lines.is_empty()) {
            // A short line between two full ones ends the old key in a diff that replaces it.
            lines.extend(short.drain(..).filter(|run| is_last_line(bytes, run)));
            lines.push(run);
        } else if !lines.is_empty() {
            short.push(run);
        }
    };
    if end.is_none() {
        // Ordinary text follows a key that was cut off. Only its first word can still be part of the key.
        short.retain(|run| bytes[run.clone()].iter().any(u8::is_ascii_alphabetic));
        short.truncate(1);
        short.retain(|run| {
            !bytes[run.start + 1..run.end]
                .iter()
                .all(u8::is_ascii_lowercase)
        });
    }
    lines.extend(short.into_iter().filter(|run| is_last_line(bytes, run)));
    (lines, end.map(|marker| marker.range))
}

/// The lines that lead up to an END marker, as the context of a diff's hunk shows them.
fn body_before(bytes: &[u8], floor: usize, marker: usize) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut last_full = 0;
    let mut at = floor.max(marker.saturating_sub(LOOK_BACK));
    while at < marker {
        if at > last_full + LINE_ROOM
            || bytes[at..].starts_with(OPENING)
            || bytes[at..].starts_with(b"-----END")
        {
            lines.clear();
        }
        let Some(run) = step(bytes, &mut at, true) else {
            continue;
        };
        if run.len() >= 60 && is_key_line(bytes, &run, false) {
            last_full = run.end;
            lines.push(run);
        } else if !lines.is_empty() && is_last_line(bytes, &run) {
            lines.push(run);
        }
    }
    lines
}

/// Moves past one escape, one other byte, or one run of base64, which it returns.
fn step(bytes: &[u8], at: &mut usize, keep_signs: bool) -> Option<Range<usize>> {
    let start = *at;
    if !(keep_signs && bytes[start] == b'+' && starts_line(&bytes[..start])) {
        while let Some(len) = base64_char_len(&bytes[*at..]) {
            *at += len;
        }
    }
    if *at > start {
        return Some(start..*at);
    }
    *at += match bytes[start..] {
        [b'\\', b'n' | b'r' | b't', ..] => 2,
        [b'\\', b'u', b'0', b'0', b'0', _, ..] => 6,
        [b'\\', b'\\', b'n' | b'r' | b't', ..] => 3,
        [b'\\', b'\\', ..] => 2,
        _ => 1,
    };
    None
}

/// JSON writers escape `/` (PHP), `+` (.NET) and `=` (Gson).
fn base64_char_len(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [byte, ..] if Alphabet::Base64.has(*byte) => Some(1),
        [b'\\', b'/', ..] => Some(2),
        [b'\\', b'u', b'0', b'0', b'2', b'b' | b'B', ..]
        | [b'\\', b'u', b'0', b'0', b'3', b'd' | b'D', ..] => Some(6),
        _ => None,
    }
}

fn is_key_line(bytes: &[u8], run: &Range<usize>, in_key: bool) -> bool {
    let text = &bytes[run.clone()];
    if text.len() < 16 || text.iter().all(|byte| b"xX=/+".contains(byte)) {
        return false;
    }
    let is_mixed = shape::is_mixed_case(text);
    let is_alone = starts_line(&bytes[..run.start]) && ends_line(&bytes[run.end..]);
    is_alone
        || is_mixed && (in_key && text.len() >= 60 || text.len() >= 24 && shape::looks_random(text))
}

/// A short run is key material, not a prefix or code, when its line or its string ends with it.
fn is_last_line(bytes: &[u8], run: &Range<usize>) -> bool {
    let after = &bytes[run.end..];
    let is_closed = matches!(
        after,
        [b'"' | b'\'' | b'`' | b'-', ..] | [b' ', b'-', b'-', ..] | [b'\\', b'"', ..]
    );
    // `grep` puts a dash after the path and the number of a line of context.
    let is_number = bytes[run.clone()].iter().all(u8::is_ascii_digit);
    let is_prefix = after.starts_with(b"-") && (is_number || !after.starts_with(b"----"));
    (run.len() >= 4 || run.len() >= 2 && bytes[run.end - 1] == b'=')
        && (ends_line(after) || is_closed && !is_prefix)
}

fn starts_line(before: &[u8]) -> bool {
    matches!(before, [] | [.., b'\n'] | [.., b'\\', b'n'])
}

fn ends_line(after: &[u8]) -> bool {
    matches!(
        after,
        [] | [b'\n' | b'\r', ..]
            | [b'\\', b'n' | b'r' | b'\n', ..]
            | [b'\\', b'\\', b'n' | b'r', ..]
    ) || matches!(
        after,
        [b'\\', b'u', b'0', b'0', b'0', b'a' | b'A' | b'd' | b'D', ..]
    )
}
