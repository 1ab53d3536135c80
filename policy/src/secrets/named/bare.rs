//! Values that no quotes or no operator mark, so that the syntax and the rest of the line must say where they are.

use super::cursor::{Cursor, holds, is_blank};
use super::literal::{self, Literal, Quotes};
use super::name::Name;
use super::syntax::{Dialect, Syntax};

/// These stand before a secret and are no part of it.
pub const SCHEMES: &[&str] = &[
    "bearer ", "basic ", "token ", "apikey ", "api-key ", "bot ", "ssws ", "key=", "pass:",
];

/// The value without quotes at `start`. `is_spaced` says whether a blank follows the operator.
pub fn after_operator<'a>(
    name: &Name<'a>,
    is_spaced: bool,
    mut start: Cursor<'a>,
    dialect: Dialect,
) -> Option<Literal<'a>> {
    if !may_be_literal(name, is_spaced, start, dialect) {
        return None;
    }
    // A batch file quotes the name and the value together.
    if name
        .start
        .line_before()
        .trim_ascii_start()
        .eq_ignore_ascii_case(b"set \"")
    {
        let len = memchr::memchr(b'"', start.line_after())?;
        return Some(Literal::new(start, len, Quotes::Double).assigned());
    }
    let has_scheme = start.eat_any(SCHEMES).is_some();
    if !has_scheme && let Some(line) = whole_line(name, is_spaced, start, dialect) {
        return Some(line.assigned());
    }
    let word = literal::word(start, dialect)?;
    if name.is_in_query() {
        let end = word.text.iter().position(|byte| b"&#)>".contains(byte));
        let len = end.unwrap_or(word.text.len());
        return Some(word.up_to(len));
    }
    // Each cookie in a header has a name of its own.
    if name.text().ends_with(b"ookie") {
        return None;
    }
    let word = literal::first_field(word, start);
    // A comment goes on to describe the name.
    let goes_on = is_spaced && !has_scheme && !start.moved_to(word.range.end).ends_line();
    if goes_on && dialect.is_code() && !literal::is_in_string(start) {
        return None;
    }
    // Only a shell or an env file starts a line with `NAME=value`, whatever the file is called.
    let is_variable = starts_line(name) && !name.text().iter().any(u8::is_ascii_lowercase);
    let is_setting = dialect.is_config() || is_variable || name.start.follows(b";");
    let is_set = is_setting && !is_spaced && start.follows(b"=");
    Some(if is_set { word.assigned() } else { word })
}

/// In source, a bare word is a literal only inside a string or a comment.
fn may_be_literal(name: &Name, is_spaced: bool, start: Cursor, dialect: Dialect) -> bool {
    if !dialect.is_code() {
        // `PASSWORD= run` sets nothing.
        return !(is_spaced && dialect.syntax == Syntax::Shell && name.end.sees(b"="));
    }
    // In minified code there is no telling where strings are, but a query's sign shows one.
    let can_tell = start.sees_line_start() || name.start.follows(b"?&\"'");
    can_tell && (literal::is_in_string(start) || literal::is_in_comment(start))
}

/// The rest of the line, where the syntax makes all of it the value.
fn whole_line<'a>(
    name: &Name,
    is_spaced: bool,
    start: Cursor<'a>,
    dialect: Dialect,
) -> Option<Literal<'a>> {
    let takes_line = match dialect.syntax {
        // A shell may read the file, and would run what follows `PASSWORD=x `.
        Syntax::Settings => {
            is_spaced || name.text().contains(&b'.') || !start.line_after().contains(&b' ')
        }
        Syntax::Yaml => is_spaced,
        _ => false,
    };
    if !takes_line || !starts_line(name) {
        return None;
    }
    literal::rest_of_line(start)
        .filter(|line| !line.text.ends_with(b";") && !line.text.ends_with(b","))
}

/// Whether only indentation, a list's dash or a comment's sign precedes the name.
fn starts_line(name: &Name) -> bool {
    let before = name.start.line_before();
    before
        .iter()
        .all(|&byte| is_blank(byte) || b"-#;\"'".contains(&byte))
}

/// `password "…"`, `--password …`, `ENV PASSWORD …`, `requirepass …`, and "the password is …".
pub fn after_blank<'a>(
    name: &Name<'a>,
    mut start: Cursor<'a>,
    dialect: Dialect,
) -> Option<Literal<'a>> {
    let is_told = start.eat_any(&["is: ", "is ", "was ", "to "]).is_some();
    // A C++ initializer, a Ruby block, or the next cell of a table in Markdown.
    let is_cell = dialect.syntax == Syntax::Text
        && name.start.line_before().starts_with(b"|")
        && start.eat("|");
    if is_cell || start.eat("{") {
        start.skip_blanks();
    }
    let mut after = start;
    if let Some(string) = literal::quoted(&mut after) {
        let is_statement = name.text() == b"PASSWORD" && !is_told;
        return Some(if is_statement {
            string.assigned()
        } else {
            string
        });
    }
    let is_flag = name.start.sees(b"-");
    if dialect.is_code()
        && !((is_flag || is_told) && literal::is_in_string(start)
            || is_told && literal::is_in_comment(start))
    {
        return None;
    }
    let word = literal::word(start, dialect).filter(|_| !start.sees(b"-"))?;
    let mut end = start.moved_to(word.range.end);
    end.eat(";");
    let is_directive = end.ends_line() && (dialect.is_config() || starts_line(name));
    let is_netrc = holds(name.start.line_before(), "login ");
    (is_flag || is_told || is_cell || is_directive || is_netrc).then_some(word)
}
