//! Reads one literal: a quoted string, or a bare word where the syntax has those.

use std::ops::Range;

use super::cursor::{Cursor, is_blank, is_in_name};
use super::syntax::{Dialect, Syntax};
use crate::secrets::formats::Alphabet;

/// No secret is longer, but for a key, which has its own rule.
const LONGEST: usize = 8192;

/// How a literal is delimited.
#[derive(Clone, Copy, PartialEq)]
pub enum Quotes {
    Single,
    Double,
    None,
}

/// The text of a literal, without its quotes.
#[derive(Clone)]
pub struct Literal<'a> {
    pub text: &'a [u8],
    pub range: Range<usize>,
    pub quotes: Quotes,
    /// Whether it is beyond doubt the name's value. Only then can plain words be a secret.
    pub is_assigned: bool,
}

impl<'a> Literal<'a> {
    /// The `len` bytes from `start`.
    pub fn new(start: Cursor<'a>, len: usize, quotes: Quotes) -> Self {
        Self {
            text: &start.rest()[..len],
            range: start.at..start.at + len,
            quotes,
            is_assigned: false,
        }
    }

    /// Marks it as the name's value beyond doubt.
    pub fn assigned(mut self) -> Self {
        self.is_assigned = true;
        self
    }

    /// What is left without the first `len` bytes.
    pub fn after(mut self, len: usize) -> Self {
        self.text = &self.text[len..];
        self.range.start += len;
        self
    }

    /// The first `len` bytes.
    pub fn up_to(mut self, len: usize) -> Self {
        self.text = &self.text[..len];
        self.range.end = self.range.start + len;
        self
    }
}

/// Steps over a string on one line, with a prefix such as `b`, `@` or `r#`.
pub fn quoted<'a>(cursor: &mut Cursor<'a>) -> Option<Literal<'a>> {
    let mut start = *cursor;
    if !start.sees(b"\"'`\\") {
        start.eat_any(&["r#", "u8", "br", "rb", "b", "r", "u", "n", "l", "e", "@"])?;
    }
    let quote = start.eat_any(&["\"\"\"", "'''", "\"", "'", "`", "\\\"", "&quot;"])?;
    let quotes = if quote.starts_with('\'') {
        Quotes::Single
    } else {
        Quotes::Double
    };
    let mut end = start;
    while end.at - start.at <= LONGEST {
        let len = end.at - start.at;
        match end.rest() {
            [] | [b'\r' | b'\n', ..] => return None,
            // SQL and YAML write a quote twice.
            [b'\'', b'\'', ..] if quote == "'" && len > 0 => end.at += 2,
            rest if rest.starts_with(quote.as_bytes()) => {
                cursor.at = end.at + quote.len();
                return Some(Literal::new(start, len, quotes));
            }
            [b'\\', b'\\' | b'"' | b'\'', ..] => end.at += 2,
            _ => end.at += 1,
        }
    }
    None
}

/// The word at `start`, which ends at a blank, a quote, a closing tag or the punctuation of the text around it.
pub fn word<'a>(start: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    let is_shell = dialect.syntax == Syntax::Shell && !is_in_string(start);
    let mut end = start;
    // A long key is read whole. No name inside it has a value, so no byte is read twice.
    let key = start.rest().iter().take(LONGEST);
    end.at += key
        .take_while(|&&byte| byte != b'=' && Alphabet::Base64.has(byte))
        .count();
    end.take_while(|byte| is_in_word(byte) && !(is_shell && b";|&<>)".contains(&byte)));
    if end.rest().first().is_some_and(|&byte| is_in_word(byte)) && !end.sees(b";|&<>)") {
        return None;
    }
    let mut text = &end.before()[start.at..];
    if let Some(tag) = text.windows(2).position(|pair| pair == b"</") {
        text = &text[..tag];
    }
    let is_closed = |open: u8| text.contains(&open);
    let mut len = text.len();
    while let [.., last] = text[..len] {
        match last {
            b',' | b';' | b'.' => {}
            b')' if !is_closed(b'(') => {}
            b']' if !is_closed(b'[') => {}
            b'}' if !is_closed(b'{') => {}
            _ => break,
        }
        len -= 1;
    }
    (len > 0).then(|| Literal::new(start, len, Quotes::None))
}

/// A quoted string or a word, as a command's argument is.
pub fn argument<'a>(mut start: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    quoted(&mut start).or_else(|| word(start, dialect))
}

/// The rest of the line, less a comment, if the line ends within reach.
pub fn rest_of_line(start: Cursor<'_>) -> Option<Literal<'_>> {
    let line = start.line_after();
    let comment = line
        .windows(2)
        .position(|pair| is_blank(pair[0]) && b"#;".contains(&pair[1]));
    let len = line[..comment.unwrap_or(line.len())].trim_ascii_end().len();
    let is_whole = start.moved_to(start.at + len).ends_line();
    (len > 0 && is_whole).then(|| Literal::new(start, len, Quotes::None))
}

/// Cuts a word where the next `name=` of a connection string, a query or a list of options begins.
pub fn first_field<'a>(word: Literal<'a>, start: Cursor<'a>) -> Literal<'a> {
    for at in memchr::memchr3_iter(b';', b'&', b',', word.text) {
        let mut next = start.moved_to(start.at + at + 1);
        next.eat("amp;");
        let name =
            next.take_while(|byte| is_in_name(byte) || byte == b' ' && word.text[at] == b';');
        if name.len() >= 2 && next.sees(b"=") {
            return word.up_to(at);
        }
    }
    word
}

/// Whether a string that was opened on this line is still open.
pub fn is_in_string(cursor: Cursor) -> bool {
    let mut open = None;
    let mut bytes = cursor.line_before().iter();
    while let Some(&byte) = bytes.next() {
        match (byte, open) {
            (b'\\', _) => drop(bytes.next()),
            (b'"' | b'\'' | b'`', None) => open = Some(byte),
            _ if open == Some(byte) => open = None,
            _ => {}
        }
    }
    open.is_some()
}

/// Whether this line of source is a comment.
pub fn is_in_comment(cursor: Cursor) -> bool {
    let line = cursor.line_before().trim_ascii_start();
    ["//", "# ", "* ", "/*", "-- ", "<!--"]
        .iter()
        .any(|opening| line.starts_with(opening.as_bytes()))
}

fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii() || byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte)
}
