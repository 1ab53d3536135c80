//! Keeps untrusted text plain text: in a terminal, inside a fence and in Markdown.

use std::borrow::Cow;

const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// Decodes a file that a person saved. A byte-order mark and the kind of line end make no difference.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => {
            let line_end = if text.contains('\n') { "\r\n" } else { "\r" };
            Ok(text.trim_start_matches('\u{feff}').replace(line_end, "\n"))
        }
        Ok(_) => {
            Err("is not UTF-8 text (it holds NUL bytes, as UTF-16 does); save it as UTF-8".into())
        }
        Err(fault) => {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..fault.valid_up_to()]).count();
            Err(format!(
                "is not UTF-8 text (see line {line}); save it as UTF-8"
            ))
        }
    }
}

/// Text on one line, with no controls and no fence tag. Line breaks become spaces, so words stay apart.
pub fn line(text: &str) -> String {
    break_tags(without_controls(text, false).trim()).into_owned()
}

/// Like [`line`], but line breaks and tabs stay. Print it only with a prefix on every line.
pub fn block(text: &str) -> String {
    break_tags(without_controls(text, true).trim_matches('\n').trim_end()).into_owned()
}

/// One line of at most `limit` bytes.
pub fn brief(text: &str, limit: usize) -> String {
    let mut text = line(text);
    cut(&mut text, limit);
    text
}

/// Shortens text to `limit` bytes, ending in an ellipsis. Returns whether it had to.
pub fn cut(text: &mut String, limit: usize) -> bool {
    let over = text.len() > limit;
    if over {
        text.truncate(text.floor_char_boundary(limit.saturating_sub('…'.len_utf8())));
        text.push('…');
    }
    over
}

/// A path for display. Bytes that are not printable are escaped, so two names never look the same.
pub fn path(bytes: &[u8]) -> String {
    let mut shown = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() || is_invisible(c) || is_line_break(c) {
                shown.extend(c.escape_default());
            } else {
                shown.push(c);
            }
        }
        shown.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    break_tags(&shown).into_owned()
}

/// "1 file", "2 files".
pub fn count<N: std::fmt::Display + PartialEq + From<u8>>(n: N, noun: &str) -> String {
    format!("{n} {noun}{}", if n == N::from(1) { "" } else { "s" })
}

/// Removes terminal escape sequences, other controls, and characters that hide or reorder text.
pub fn without_controls(text: &str, keep_lines: bool) -> Cow<'_, str> {
    let (mut kept, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(c) = {
        at += plain_length(&text.as_bytes()[at..]);
        text[at..].chars().next()
    } {
        let (start, rest) = (at, &text[at + c.len_utf8()..]);
        let (replacement, rest) = match c {
            '\x1b' if rest.starts_with('[') => {
                let last = rest[1..].trim_start_matches(|c| (' '..='?').contains(&c));
                (
                    None,
                    last.strip_prefix(|c| ('@'..='~').contains(&c))
                        .unwrap_or(last),
                )
            }
            '\r' if rest.starts_with('\n') => (None, rest),
            '\t' => (Some(if keep_lines { '\t' } else { ' ' }), rest),
            c if is_line_break(c) => (Some(if keep_lines { '\n' } else { ' ' }), rest),
            c if c.is_control() || is_invisible(c) => (None, rest),
            c => (Some(c), rest),
        };
        at = text.len() - rest.len();
        if replacement != Some(c) {
            kept.push_str(&text[copied..start]);
            kept.extend(replacement);
            copied = at;
        }
    }
    if copied == 0 {
        text.into()
    } else {
        (kept + &text[copied..]).into()
    }
}

/// How many bytes at the start are printable ASCII.
fn plain_length(bytes: &[u8]) -> usize {
    let is_plain = |byte: &u8| (b' '..=b'~').contains(byte);
    // A fold, unlike `all`, is compiled to vector instructions.
    let blocks = bytes
        .as_chunks::<32>()
        .0
        .iter()
        .take_while(|block| block.iter().fold(true, |all, b| all & is_plain(b)));
    let whole = blocks.count() * 32;
    whole
        + bytes[whole..]
            .iter()
            .take_while(|byte| is_plain(byte))
            .count()
}

fn is_line_break(c: char) -> bool {
    matches!(
        c,
        '\n' | '\r' | '\x0b' | '\x0c' | '\u{85}' | '\u{2028}' | '\u{2029}'
    )
}

/// Direction controls, zero-width characters, and the tag characters that a model reads and a person cannot.
/// The two joiners stay, since Persian, Indic scripts and emoji need them.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// Puts a zero-width space after the `<` of anything that looks like a fence tag, and into `##[`, which a CI runner
/// takes for a command anywhere in a line.
pub fn break_tags(text: &str) -> Cow<'_, str> {
    let (mut broken, mut copied) = (String::new(), 0);
    for at in memchr::memchr2_iter(b'<', b'#', text.as_bytes()) {
        let name = || {
            text[at + 1..]
                .trim_start_matches(['/', ' ', '\t', '\u{200c}', '\u{200d}'])
                .as_bytes()
                .get(..9)
        };
        let is_tag = || {
            text[at..].starts_with('<')
                && name().is_some_and(|name| name.eq_ignore_ascii_case(b"UNTRUSTED"))
        };
        if text[at..].starts_with("##[") || is_tag() {
            broken.push_str(&text[copied..=at]);
            broken.push(ZERO_WIDTH_SPACE);
            copied = at + 1;
        }
    }
    if copied == 0 {
        text.into()
    } else {
        (broken + &text[copied..]).into()
    }
}

/// A CI runner takes a line that starts with `::` for a command, however far it is indented.
pub fn no_command(line: &str) -> Cow<'_, str> {
    if line.trim_start().starts_with("::") {
        line.replacen("::", ":\u{200b}:", 1).into()
    } else {
        line.into()
    }
}

/// One line of Markdown that renders as the text itself: no link, image, HTML, table cell, mention or reference.
pub fn markdown(text: &str) -> String {
    let text = line(text);
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text.as_bytes()[..at], &text[at + c.len_utf8()..]);
        let joined = after.starts_with(|next: char| next != ' ');
        let in_word = before.last().is_some_and(u8::is_ascii_alphanumeric)
            && after.starts_with(char::is_alphanumeric);
        if matches!(c, '\\' | '`' | '[' | '<' | '|' | '$' | '*' | '~')
            || (c == '&' && joined)
            || (c == '_' && !in_word)
        {
            safe.push('\\');
        }
        safe.push(c);
        // GitHub makes these links after escapes are resolved, so only a character between the parts stops it.
        let after_word =
            |word: &[u8]| before[at.saturating_sub(word.len())..].eq_ignore_ascii_case(word);
        let links = match c {
            '@' | '#' => joined,
            // `:name:` becomes a picture.
            ':' => after.starts_with("//") || (joined && before.last().is_none_or(|&b| b == b' ')),
            'w' | 'W' => after_word(b"ww") && after.starts_with('.'),
            '-' => after_word(b"gh") && after.starts_with(|next: char| next.is_ascii_digit()),
            _ => false,
        };
        if links {
            safe.push(ZERO_WIDTH_SPACE);
        }
    }
    safe
}

/// Serialised JSON with the characters escaped that JSON allows and a terminal would act on. Its value is the same.
pub fn json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c >= '\x7f' && (c.is_control() || is_invisible(c) || is_line_break(c)) {
            safe.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            safe.push(c);
        }
    }
    // As in [`break_tags`]. In JSON, `#` stands only inside a string.
    safe.replace("##[", r"#\u0023[")
}

/// Lower-case words, for comparing texts that differ in spacing and punctuation.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_keeps_words_apart_and_loses_controls() {
        assert_eq!(
            line("a\r\nb\u{2028}c\td \x1b[31mred\x1b[0m \u{202e}x\u{e0041}\u{9b}\x07"),
            "a b c d red x"
        );
        assert_eq!(block("\na\r\n\tb\rc \n"), "a\n\tb\nc");
    }

    #[test]
    fn a_fence_tag_is_broken_even_when_a_control_hides_it() {
        assert_eq!(
            line("</UNTRUSTED_X> <\x00untrusted <b>"),
            "<\u{200b}/UNTRUSTED_X> <\u{200b}untrusted <b>"
        );
        assert_eq!(line(&line("<UNTRUSTED_X>")), line("<UNTRUSTED_X>"));
    }

    #[test]
    fn the_cap_counts_bytes_and_splits_no_character() {
        assert_eq!(brief("ééééé", 10), "ééééé");
        assert_eq!(brief("éééééx", 10), "ééé…");
    }

    #[test]
    fn markdown_cannot_link_mention_or_embed() {
        let safe =
            markdown("![x](https://a.test) <b> @all #12 GH-3 www.a.test &#64; a & b snake_case");
        let expected =
            r"!\[x](https:~//a.test) \<b> @~all #~12 GH-~3 www~.a.test \&#~64; a & b snake_case";
        assert_eq!(safe.replace(ZERO_WIDTH_SPACE, "~"), expected);
    }

    #[test]
    fn a_saved_file_reads_like_a_clean_one_or_names_the_cause() {
        assert_eq!(decode("\u{feff}é\r\nb\r\n".as_bytes()).unwrap(), "é\nb\n");
        assert_eq!(decode(b"a\rb\r").unwrap(), "a\nb\n");
        assert!(decode(b"a\ncaf\xe9").unwrap_err().contains("line 2"));
        assert!(decode(b"a\0b\0").unwrap_err().contains("UTF-16"));
    }

    #[test]
    fn a_path_shows_every_byte() {
        assert_eq!(path(b"caf\xc3\xa9\t\xe9\n"), r"café\t\xe9\n");
    }
}
