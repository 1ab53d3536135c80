//! Values that a column names: in SQL's `INSERT`, and in CSV and TSV files.

use super::cursor::Cursor;
use super::literal::{self, Literal, Quotes};
use super::name::{Claim, claim_of};
use super::syntax::{Dialect, Syntax};
use super::value;

/// Reads `table (columns) VALUES (row), …` after `INSERT INTO`, and leaves `next` where it stopped.
pub fn in_insert<'a>(next: &mut Cursor<'a>, dialect: Dialect) -> Vec<Literal<'a>> {
    let mut secrets = Vec::new();
    next.take_while(|byte| !byte.is_ascii_whitespace() && byte != b'(');
    next.skip_space();
    let mut claims = Vec::new();
    let mut divider = "(";
    while next.eat(divider) {
        next.skip_space();
        claims.push(claim_of(
            next.take_while(|byte| !b",()\r\n".contains(&byte)),
        ));
        next.skip_space();
        divider = ",";
    }
    next.eat(")");
    next.skip_space();
    if !next.eat("values") || claims.iter().all(|&claim| claim == Claim::Nothing) {
        return secrets;
    }
    loop {
        next.skip_space();
        if !next.eat("(") {
            return secrets;
        }
        for &claim in &claims {
            next.skip_space();
            let cell = literal::quoted(next);
            secrets.extend(cell.filter(|cell| value::is_secret(cell, claim, dialect)));
            skip_expression(next);
            if next.eat_any(&[",", ")"]) != Some(",") {
                break;
            }
        }
        next.skip_space();
        next.eat(",");
    }
}

/// Steps to the comma or the bracket that ends a cell.
fn skip_expression(next: &mut Cursor) {
    let mut depth = 0_usize;
    loop {
        match next.rest() {
            [] | [b';', ..] => return,
            [b',' | b')', ..] if depth == 0 => return,
            [b'(', ..] => depth += 1,
            [b')', ..] => depth -= 1,
            [b'\'', ..] => match literal::quoted(next) {
                Some(_) => continue,
                None => return,
            },
            _ => {}
        }
        next.at += 1;
    }
}

/// The cells under a header that speaks of a secret.
pub fn in_table(bytes: &[u8], dialect: Dialect) -> Vec<Literal<'_>> {
    let mut secrets = Vec::new();
    let Syntax::Table(divider) = dialect.syntax else {
        return secrets;
    };
    let mut next = Cursor::new(bytes, 0);
    let header = row(&mut next, divider);
    let claims = Vec::from_iter(header.iter().map(|cell| claim_of(cell.text)));
    if claims.iter().all(|&claim| claim == Claim::Nothing) {
        return secrets;
    }
    while !next.rest().is_empty() {
        for (cell, &claim) in row(&mut next, divider).into_iter().zip(&claims) {
            if value::is_secret(&cell, claim, dialect) {
                secrets.push(cell);
            }
        }
    }
    secrets
}

/// Steps over one line and returns its cells.
fn row<'a>(next: &mut Cursor<'a>, divider: u8) -> Vec<Literal<'a>> {
    let mut cells = Vec::new();
    loop {
        next.take_while(|byte| byte == b' ');
        let string = if next.sees(b"\"") {
            literal::quoted(next)
        } else {
            None
        };
        let rest = next.rest();
        let len = memchr::memchr2(divider, b'\n', rest).unwrap_or(rest.len());
        let bare = Literal::new(*next, rest[..len].trim_ascii_end().len(), Quotes::Single);
        cells.push(string.unwrap_or(bare));
        next.at += rest.len().min(len + 1);
        if rest.get(len) != Some(&divider) {
            return cells;
        }
    }
}
