//! Values that stand apart from their name: in an element, in a `value` field beside it, or in a block below it.

use super::cursor::{Cursor, is_blank};
use super::literal::{self, Literal, Quotes};
use super::name::Name;
use super::syntax::Dialect;
use crate::secrets::shape::{is_listed, words};

const VALUE_FIELDS: &str =
    "value default defaultvalue parametervalue secretvalue secret_string stringvalue content";
/// The fields that may stand between a name and its value.
const OTHER_FIELDS: &str =
    "type description sensitive nullable noecho secure required enabled class id";
const LONGEST_BLOCK: usize = 64;

/// The text of the element whose tag's name ends at `tag`.
pub fn element_text(mut tag: Cursor<'_>) -> Option<Literal<'_>> {
    let mut attributes = tag;
    attributes.skip_blanks();
    if attributes.eat("value=") {
        return literal::quoted(&mut attributes).map(Literal::assigned);
    }
    let attributes = tag.take_while(|byte| !b"<>\r\n".contains(&byte));
    if attributes.ends_with(b"/") || !tag.eat(">") {
        return None;
    }
    tag.skip_space();
    tag.eat("<value>");
    let closing = if tag.eat("<![CDATA[") { "]]>" } else { "</" };
    let line = tag.line_after();
    let len = memchr::memmem::find(line, closing.as_bytes()).unwrap_or(line.len());
    let text = Literal::new(tag, line[..len].trim_ascii_end().len(), Quotes::Single);
    tag.at += len;
    tag.skip_space();
    tag.eat(closing).then(|| text.assigned())
}

/// The value that belongs to a name which is itself a value, as in `name: DB_PASSWORD`, `key="ApiKey"`,
/// `<key>Token</key>` and `variable "password" {`. `after` is past the name's closing quote.
pub fn sibling_value<'a>(
    name: &Name<'a>,
    mut after: Cursor<'a>,
    dialect: Dialect,
) -> Option<Literal<'a>> {
    if !after.sees(b" ,<>\r\n") || !is_introduced(name) {
        return None;
    }
    if after.eat("</") {
        after.take_name();
        after.eat(">");
        after.skip_space();
        after.eat_any(&["<value", "<string", "<param-value"])?;
        return element_text(after);
    }
    let rest_of_tag = after.line_after().split(|&byte| byte == b'>').next()?;
    let is_tag = name.start.line_before().contains(&b'<');
    value_field(after, dialect)
        .or_else(|| element_text(after).filter(|_| is_tag && !rest_of_tag.contains(&b'<')))
}

/// Whether `name`, `key` or the like stands just before, or the name is a call's first argument.
fn is_introduced(name: &Name) -> bool {
    let before = name.start.before();
    if before.ends_with(b"(\"") || before.ends_with(b"('") {
        return true;
    }
    let before = &before[before.len().saturating_sub(48)..];
    let gap = before
        .iter()
        .rev()
        .take_while(|byte| b" \t:=>\"'\\/".contains(byte))
        .count();
    let label = before[..before.len() - gap]
        .rsplit(|byte| !byte.is_ascii_alphabetic())
        .next();
    let last = words(label.unwrap_or_default()).last();
    gap > 0 && last.is_some_and(|word| is_listed("name key variable", word))
}

/// The `value` or `default` among the next few fields of the same object.
pub fn value_field<'a>(mut next: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    for _ in 0..5 {
        next.skip_blanks();
        next.eat_any(&["{", ","]);
        next.skip_space();
        next.eat_quote();
        let field = next.take_name();
        next.eat_quote();
        next.skip_blanks();
        next.eat_any(&["=>", "=", ":"])?;
        next.skip_blanks();
        let string = literal::quoted(&mut next);
        if is_listed(VALUE_FIELDS, field) {
            return match string {
                Some(string) => Some(string.assigned()),
                None if dialect.is_code() => None,
                None => scalar(next, dialect),
            };
        }
        if !is_listed(OTHER_FIELDS, field) {
            return None;
        }
        if string.is_none() {
            next.take_while(|byte| !b",}\r\n".contains(&byte));
        }
    }
    None
}

/// A YAML value on one line, with or without quotes.
pub fn scalar<'a>(mut start: Cursor<'a>, dialect: Dialect) -> Option<Literal<'a>> {
    if let Some(string) = literal::quoted(&mut start) {
        return Some(string.assigned());
    }
    match literal::rest_of_line(start) {
        Some(line) if !line.text.ends_with(b"}") => Some(line.assigned()),
        _ => literal::word(start, dialect),
    }
}

/// Whether a YAML key's value starts on the next line.
pub fn opens_block(mut after_colon: Cursor) -> bool {
    after_colon.eat_any(&["|-", "|+", ">-", ">+", "|", ">"]);
    after_colon.ends_line()
}

/// The lines of a block of text, the items of a list, or the `value` of a mapping.
pub fn yaml_block<'a>(
    name: &Name<'a>,
    after_colon: Cursor<'a>,
    dialect: Dialect,
) -> Vec<Literal<'a>> {
    let is_text = after_colon.sees(b"|>");
    if !is_text && let Some(value) = value_field(after_colon, dialect) {
        return vec![value];
    }
    let depth = name.start.line_before().len();
    let mut found = Vec::new();
    let mut line = after_colon;
    for _ in 0..LONGEST_BLOCK {
        let Some(next) = line.next_line() else { break };
        line = next;
        let indent = line.take_while(is_blank).len();
        let is_item = !is_text && line.eat("- ");
        if indent < depth || indent == depth && !is_item {
            break;
        }
        let mut entry = line;
        let key = entry.take_name();
        if !is_text && entry.eat(":") && entry.sees(b" \r\n") {
            // `passwords:` may list one for each user. Any other mapping has names of its own.
            if is_item || !name.text().ends_with(b"words") || key.is_empty() {
                break;
            }
            entry.skip_blanks();
            line = entry;
        }
        found.extend(scalar(line, dialect).map(|value| Literal {
            is_assigned: is_text,
            ..value
        }));
    }
    // Several lines of words are a text.
    if found.len() > 1 {
        for value in &mut found {
            value.is_assigned = false;
        }
    }
    found
}
