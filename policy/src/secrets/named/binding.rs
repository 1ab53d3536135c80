//! The ways in which a name is tied to a literal: an assignment, a call, a pair, a directive, a default.

use super::bare::{self, SCHEMES};
use super::cursor::{Cursor, holds};
use super::literal::{self, Literal};
use super::name::Name;
use super::nested;
use super::syntax::{Dialect, Syntax};
use crate::secrets::shape::{self, is_listed, words};

/// Longer ones first. A comparison counts, since that is how a hard-coded login is checked.
const OPERATORS: &[&str] = &[
    "===", "!==", "||=", "??=", "==", "!=", "=>", ":=", "?=", "<-", "->", "||", "??", "?:", "or ",
    "=", ":",
];
/// A call that ends in one of these only converts its argument, where `getenv` looks it up.
const CONVERSIONS: &str = "array arrayof byte bytes decode encode from fromhex key list listof new of password secret \
    securestring sensitive some spec str string text unhexlify";
const LONGEST_LIST: usize = 64;

/// The literals that may be this name's value.
pub fn literals<'a>(name: &Name<'a>, dialect: Dialect) -> Vec<Literal<'a>> {
    let mut found = tied_to(name, dialect);
    for literal in &mut found {
        // Gradle writes a Java string inside one of its own.
        if let [b'\\', b'"', inner @ .., b'\\', b'"'] = literal.text {
            *literal = literal.clone().after(2).up_to(inner.len());
        } else if let [b'"', inner @ .., b'"'] = literal.text {
            *literal = literal.clone().after(1).up_to(inner.len());
        }
        let mut text = Cursor::new(literal.text, 0);
        if text.eat_any(SCHEMES).is_some() {
            *literal = literal.clone().after(text.at);
        }
    }
    found
}

fn tied_to<'a>(name: &Name<'a>, dialect: Dialect) -> Vec<Literal<'a>> {
    if name.start.follows(b"<") && name.end.sees(b"> ") && !dialect.is_config() {
        return Vec::from_iter(nested::element_text(name.end));
    }
    if name.start.before().ends_with(b"${") && name.end.sees(b":") {
        return Vec::from_iter(default_of_variable(name.end));
    }
    let mut after = name.end;
    // Bold, in Markdown.
    after.eat("**");
    let is_quoted = after.eat_quote();
    if is_quoted && is_branch(name) {
        return Vec::new();
    }
    if !is_quoted && !name.may_be_a_verb() && after.eat("(") {
        return arguments(name, after);
    }
    if after.rest().starts_with(b"::") {
        return Vec::new();
    }
    let closed = after;
    after.take_while(|byte| b"])".contains(&byte));
    skip_type(&mut after);
    let is_spaced = after.skip_blanks();
    if let Some(operator) = after.eat_any(OPERATORS) {
        return assigned(name, operator, after, dialect);
    }
    let is_symbol = name.start.follows(b":{") && !name.start.before().ends_with(b"::");
    if (is_quoted || is_symbol) && !name.may_be_a_verb() && after.eat(",") {
        after.skip_space();
        let mut probe = after;
        if let Some(second) = literal::quoted(&mut probe).filter(|_| !probe.sees(b":")) {
            let is_value = is_pair(name, probe)
                || shape::looks_random(second.text) && !shape::is_name_like(second.text);
            return Vec::from_iter(is_value.then_some(second));
        }
    }
    let mut found = Vec::from_iter(nested::sibling_value(name, closed, dialect));
    if found.is_empty() && (is_spaced || after.sees(b"{")) && !name.may_be_a_verb() {
        found.extend(bare::after_blank(name, after, dialect));
    }
    found
}

/// `shown ? "password" : "text"` assigns nothing.
fn is_branch(name: &Name) -> bool {
    let before = name.start.before();
    let before = &before[before.len().saturating_sub(4)..before.len().saturating_sub(1)];
    before.trim_ascii_end().ends_with(b"?")
}

/// `put("password", "…")` and `"--password", "…"` are pairs. In a list of names, the next is one more name.
fn is_pair(name: &Name, mut after_second: Cursor) -> bool {
    after_second.skip_space();
    let before = name.start.line_before();
    let before = before[..before.len().saturating_sub(1)].trim_ascii_end();
    name.start.sees(b"-")
        || before.ends_with(b"(")
        || after_second.sees(b")}")
        || before.starts_with(b"set")
}

/// Steps over `: &str`, ` string`, ` As String`, `[32]` or ` { get; set; }`, if an `=` follows.
fn skip_type(cursor: &mut Cursor) {
    if !cursor.sees(b": [") {
        return;
    }
    let mut after = *cursor;
    let written = after
        .take_while(|byte| byte.is_ascii_alphanumeric() || b" :_&'<>[]?|.(){};".contains(&byte));
    if !after.sees(b"=") || written.len() > 40 {
        return;
    }
    let is_type_word = |word| {
        let types = "str string secret bytes byte u char varchar nvarchar text final optional option as static null \
            none undefined const constant get set init private";
        is_listed(types, word)
    };
    let is_size = written.starts_with(b"[") && written.trim_ascii_end().ends_with(b"]");
    if is_size || words(written).next().is_some() && words(written).all(is_type_word) {
        *cursor = after;
    }
}

/// `${PASSWORD:-…}` in a shell, and `${db.password:…}` in Spring.
fn default_of_variable(mut after: Cursor<'_>) -> Option<Literal<'_>> {
    after.eat_any(&[":-", ":=", ":"]);
    if after.sees(b"\"'") {
        return literal::quoted(&mut after);
    }
    let start = after;
    let text = after.take_while(|byte| byte != b'}' && !byte.is_ascii_whitespace());
    let is_default = after.sees(b"}") && !start.sees(b"?+");
    is_default.then(|| Literal::new(start, text.len(), literal::Quotes::None))
}

/// `setPassword("…")` has one, and `login("ann", "…")` has it after the user.
fn arguments<'a>(name: &Name<'a>, mut inside: Cursor<'a>) -> Vec<Literal<'a>> {
    inside.skip_space();
    if !inside.sees(b"\"'`bB") && !holds(name.text(), "onnect") {
        return Vec::new();
    }
    if name.takes_a_login() {
        return Vec::from_iter(after_user(name, inside));
    }
    Vec::from_iter(literal::quoted(&mut inside))
}

fn after_user<'a>(name: &Name<'a>, mut inside: Cursor<'a>) -> Option<Literal<'a>> {
    // A connection is given an address first.
    let skipped = if holds(name.text(), "onnect") { 2 } else { 1 };
    for _ in 0..skipped {
        if literal::quoted(&mut inside).is_none() {
            inside.eat("$");
            inside.take_name();
        }
        if !inside.eat(",") {
            return None;
        }
        inside.skip_space();
    }
    literal::quoted(&mut inside)
}

/// What follows an operator.
fn assigned<'a>(
    name: &Name<'a>,
    operator: &str,
    mut after: Cursor<'a>,
    dialect: Dialect,
) -> Vec<Literal<'a>> {
    let assigns = ["=", ":", ":=", "?=", "=>"].contains(&operator);
    after.eat("** ");
    let is_spaced = after.skip_blanks();
    if dialect.syntax == Syntax::Yaml {
        skip_yaml_properties(&mut after);
    }
    if operator == ":" && !dialect.is_code() && nested::opens_block(after) {
        return nested::yaml_block(name, after, dialect);
    }
    let mut next = after;
    if dialect.is_code() || dialect.syntax == Syntax::Text {
        next.skip_space();
    }
    if let Some(first) = literal::quoted(&mut next) {
        // Each cookie in a header has a name of its own.
        let is_cookie = name.text().ends_with(b"ookie");
        if is_cookie && first.text.contains(&b'=') {
            return Vec::new();
        }
        return concatenated(first, next, assigns);
    }
    let enclosed = enclosed(name, next, dialect);
    if !enclosed.is_empty() || !assigns || next.at != after.at {
        return enclosed;
    }
    Vec::from_iter(bare::after_operator(name, is_spaced, after, dialect))
}

/// An anchor or a tag that leaves the value a literal.
fn skip_yaml_properties(cursor: &mut Cursor) {
    let mut after = *cursor;
    if after.eat_any(&["&", "!!", "!unsafe"]).is_some() {
        after.take_name();
        if after.skip_blanks() {
            *cursor = after;
        }
    }
}

/// A string and those that continue it. One that a variable completes is no whole value.
fn concatenated<'a>(first: Literal<'a>, mut after: Cursor<'a>, assigns: bool) -> Vec<Literal<'a>> {
    after.skip_blanks();
    if !after.sees(b"+\\%") && !after.rest().starts_with(b". ") {
        return vec![if assigns { first.assigned() } else { first }];
    }
    let mut parts = vec![first];
    while parts.len() < LONGEST_LIST {
        after.eat_any(&["+", "."]);
        after.skip_space();
        match literal::quoted(&mut after) {
            Some(part) => parts.push(part),
            None => break,
        }
        after.skip_space();
    }
    parts
}

/// The strings in a list or a conversion, or the `value` or `default` of an object.
fn enclosed<'a>(name: &Name<'a>, start: Cursor<'a>, dialect: Dialect) -> Vec<Literal<'a>> {
    let mut inside = start;
    // As in `Some(String::from("…"))` and `[]string{"…"}`.
    for _ in 0..3 {
        inside.eat_any(&["new ", "&[", "[]", "vec!"]);
        let callee =
            inside.take_while(|byte| byte.is_ascii_alphanumeric() || b"_.:-".contains(&byte));
        let is_cmdlet = callee.ends_with(b"-SecureString") && inside.skip_blanks();
        inside.eat("-String ");
        if !is_cmdlet && inside.eat_any(&["(", "[", "{"]).is_none() {
            break;
        }
        let is_index = !callee.is_empty() && inside.follows(b"[");
        if is_index
            || words(callee)
                .last()
                .is_some_and(|last| !is_listed(CONVERSIONS, last))
        {
            break;
        }
        inside.skip_space();
        if name.takes_a_login() && start.sees(b"([") {
            return Vec::from_iter(after_user(name, inside));
        }
        let strings = list(inside);
        if !strings.is_empty() {
            return strings;
        }
    }
    if start.sees(b"{") {
        return Vec::from_iter(nested::value_field(start, dialect));
    }
    Vec::new()
}

fn list(mut inside: Cursor<'_>) -> Vec<Literal<'_>> {
    let mut strings = Vec::new();
    while let Some(string) = literal::quoted(&mut inside) {
        inside.skip_blanks();
        if inside.sees(b":=") || strings.len() == LONGEST_LIST {
            break;
        }
        strings.push(string);
        inside.eat(",");
        inside.skip_space();
    }
    strings
}
