//! Tells whether a literal could do something. If so it stays, whatever its name: a reviewer must see all code.
//!
//! The rules read no language in full, so what seems to be a string may be the code between two strings, or the end of a
//! comment. The text itself is therefore judged, as if it stood bare.

use std::collections::BTreeSet;

use super::cursor::{Cursor, holds};
use super::literal::{self, Literal, Quotes};
use super::syntax::{Dialect, Syntax};
use crate::secrets::formats::Alphabet;
use crate::secrets::shape::{self, is_listed, is_name_like};

/// How templates and strings in the usual languages enclose an expression.
const INTERPOLATIONS: [(&str, &str); 8] = [
    ("${", "}"),
    ("#{", "}"),
    ("%{", "}"),
    ("{$", "}"),
    ("{{", "}}"),
    ("{%", "%}"),
    ("<%", "%>"),
    ("\\(", ")"),
];
/// These end a comment or change the language.
const EXITS: [&str; 5] = ["*/", "-->", "<?", "?>", "]]>"];

/// Whether removing this literal of `file` could keep code from a reviewer.
pub fn could_run(file: &[u8], literal: &Literal, dialect: Dialect) -> bool {
    let text = literal.text;
    if Alphabet::Base64.run(text) == text.len() && shape::looks_random(text) {
        return false;
    }
    let interpolates = INTERPOLATIONS
        .iter()
        .any(|(open, close)| encloses(text, open, close));
    if interpolates || EXITS.iter().any(|exit| holds(text, exit)) {
        return true;
    }
    // Single quotes protect nothing inside another string.
    let is_nested = literal::is_in_string(Cursor::new(file, literal.range.start.saturating_sub(1)));
    let is_verbatim =
        !is_nested && (literal.quotes == Quotes::Single || dialect.syntax == Syntax::Code);
    // A key that is drawn from the whole keyboard has the marks of code by chance.
    if is_verbatim && dialect.is_code() && is_noise(text) {
        return has_statement(text) && (could_follow_a_string(text) || text.contains(&b'{'));
    }
    encloses(text, "$(", ")")
        || encloses(text, "`", "`")
        || !is_verbatim && has_variable(text, dialect)
        || has_spaced_syntax(text)
        || lies_between_strings(text)
        || is_cut_short(literal)
        || has_statement(text)
}

/// Whether this would go on as code if the quote before it closed a string.
fn could_follow_a_string(text: &[u8]) -> bool {
    let first = identifier(text);
    first.is_empty() || is_listed("and or xor if unless in while until rescue", first)
}

/// Whether this is long, strewn with signs of many kinds, and has next to no blanks or words.
pub fn is_noise(text: &[u8]) -> bool {
    let signs = BTreeSet::from_iter(text.iter().filter(|byte| byte.is_ascii_punctuation()));
    let blanks = memchr::memchr_iter(b' ', text).count();
    let runs = text.split(|byte| !byte.is_ascii_alphanumeric());
    let worded: usize = runs.filter(|run| is_word(run)).map(<[u8]>::len).sum();
    text.len() >= 32
        && text.is_ascii()
        && text.iter().any(u8::is_ascii_digit)
        && signs.len() >= 6
        && blanks * 16 <= text.len()
        && worded * 3 <= text.len()
}

fn encloses(text: &[u8], open: &str, close: &str) -> bool {
    memchr::memmem::find(text, open.as_bytes())
        .is_some_and(|at| holds(&text[at + open.len()..], close))
}

/// `$name`, where the name is one that somebody would give. `Pa$$w0rd` and `x7$Kq2` have none.
fn has_variable(text: &[u8], dialect: Dialect) -> bool {
    let is_script = matches!(dialect.syntax, Syntax::Script | Syntax::Shell);
    for at in memchr::memchr_iter(b'$', text) {
        let name = identifier(&text[at + 1..]);
        // A config file can only take from the environment, whose names are in capitals.
        let may_expand = is_script || at == 0 || !name.iter().any(u8::is_ascii_lowercase);
        if may_expand && !text[..at].ends_with(b"$") && is_word(name) {
            return true;
        }
    }
    false
}

/// A passphrase has blanks between its words. A command has flags, paths or operators there too.
fn has_spaced_syntax(text: &[u8]) -> bool {
    let is_plain = |byte: &u8| {
        !byte.is_ascii() || byte.is_ascii_alphanumeric() || b" ,!?'-:#@_*%^+".contains(byte)
    };
    text.iter()
        .any(|byte| byte.is_ascii_whitespace() || byte.is_ascii_control())
        && (!text.iter().all(is_plain) || holds(text, " -") || text.trim_ascii() != text)
}

/// Whether a bare word stops inside brackets, as `derive(salt,` does.
fn is_cut_short(literal: &Literal) -> bool {
    literal.quotes == Quotes::None
        && !literal.is_assigned
        && literal.text.contains(&b'(')
        && !literal.text.contains(&b')')
}

/// As `+name+` does in `"password="+name+"&"`.
fn lies_between_strings(text: &[u8]) -> bool {
    let continues = |byte: &u8| b"+,;.)]}:?|&%<>=".contains(byte);
    let leads_on = |byte: &u8| b"+,;.([{:|&=<".contains(byte);
    let closes_a_string = |pair: &[u8]| b"\"'".contains(&pair[0]) && continues(&pair[1]);
    text.first().is_some_and(continues) && text.last().is_some_and(leads_on)
        || text.ends_with(b"(")
        || text.windows(2).any(closes_a_string)
}

/// A call, a field of a format string, an assignment, or a command after an operator.
fn has_statement(text: &[u8]) -> bool {
    if ["){", "})", ");", "),", "=>"]
        .iter()
        .filter(|mark| holds(text, mark))
        .count()
        > 1
    {
        return true;
    }
    let last_bracket = memchr::memrchr(b')', text).unwrap_or(0);
    let mut at = 0;
    while at < text.len() {
        let name = identifier(&text[at..]);
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        at += name.len().max(1);
        if name.is_empty() || before.ends_with(b"&") && is_listed("amp lt gt", name) {
            continue;
        }
        let is_command = name.len() >= 2 && name.iter().all(u8::is_ascii_lowercase);
        let does_something = match (before, after) {
            (_, [b'(', b')', ..]) => true,
            // No language has a capital or a digit directly after a call, as `Hazel(7)Moor` has.
            (_, [b'(', _, b')', b'A'..=b'Z' | b'0'..=b'9', ..]) => false,
            (_, [b'(', ..]) => is_word(name) && (name.len() > 3 || at < last_bracket),
            ([.., b'{'], [b'}' | b'.' | b'[', ..]) => is_name_like(name),
            ([.., b';' | b'|' | b'&' | b','], [b'=', ..]) => is_word(name) && name.len() > 3,
            (
                [.., b';' | b'|' | b'&' | b'>'],
                [] | [b' ' | b';' | b'|' | b'&' | b'<' | b'>' | b'/', ..],
            ) => is_command,
            ([.., b';' | b'|' | b'&' | b'>' | b'.', b'/'], _) => is_command,
            _ => false,
        };
        if does_something {
            return true;
        }
    }
    false
}

fn identifier(text: &[u8]) -> &[u8] {
    let len = text
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
        .count();
    &text[..len]
}

fn is_word(name: &[u8]) -> bool {
    name.len() >= 3
        && is_name_like(name)
        && shape::words(name).any(|word| word.len() >= 3 && shape::is_pronounceable(word))
}
