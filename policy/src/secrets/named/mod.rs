//! Finds secrets by the name that they stand under, in a whole file whose syntax its path tells.
//!
//! A scan stops at each name that may speak of a secret. [`binding`] reads the literals that the name is tied to,
//! [`name`] says what the name claims, and [`value`] decides whether a literal bears that out. Nothing that
//! [`code`] could read as code is ever removed, so these rules leave no gap in a review.

mod bare;
mod binding;
mod code;
mod columns;
mod commands;
mod cursor;
mod harmless;
mod literal;
mod name;
mod nested;
mod records;
mod repeats;
mod syntax;
mod value;

use super::anchors::Anchors;
use super::span::{self, NAMED_SECRET, Span};
use cursor::Cursor;
use literal::Literal;
use name::{Claim, Name};
pub use syntax::Dialect;

/// What a word that the scan stopped at may begin.
#[derive(Clone, Copy)]
enum Lead {
    Name,
    Program,
    Bearer,
    Identified,
    Insert,
    DataSource,
    WebKey,
}

const PHRASES: [(&str, Lead); 6] = [
    ("bearer ", Lead::Bearer),
    ("identified ", Lead::Identified),
    ("insert into ", Lead::Insert),
    ("@tcp(", Lead::DataSource),
    (":thin:", Lead::DataSource),
    ("kty", Lead::WebKey),
];

/// The scan's table, which is the same for every file.
pub struct NamedFinder {
    anchors: Anchors<(&'static str, Lead)>,
}

impl NamedFinder {
    /// Anchors each lead in small letters, in capitals, and with a capital first.
    pub fn new() -> Self {
        let mut leads = Vec::from(PHRASES);
        leads.extend(name::STEMS.map(|stem| (stem, Lead::Name)));
        leads.extend(commands::PROGRAMS.map(|program| (program.name, Lead::Program)));
        let mut spellings = Vec::new();
        for (text, lead) in leads {
            let capitals = text.to_ascii_uppercase();
            let capital_first = [&capitals[..1], &text[1..]].concat();
            for spelling in [text.to_owned(), capital_first, capitals] {
                spellings.push((spelling, (text, lead)));
            }
        }
        spellings.dedup_by(|next, kept| next.0 == kept.0);
        let literals = spellings
            .iter()
            .map(|(spelling, target)| (spelling.as_bytes(), *target));
        Self {
            anchors: Anchors::new(literals),
        }
    }

    /// The secrets of one file. No span touches a placeholder.
    pub fn find(&self, dialect: Dialect, file: &[u8]) -> Vec<Span> {
        let bytes = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        let mut secrets = self.scan(dialect, bytes);
        secrets.extend(records::kubernetes_data(bytes, dialect));
        secrets.extend(columns::in_table(bytes, dialect));
        secrets.extend(repeats::find(bytes, &secrets));

        let mark = file.len() - bytes.len();
        let mut spans = Vec::new();
        for secret in secrets {
            let range = secret.range.start + mark..secret.range.end + mark;
            if !span::touches_placeholder(file, &range) && !code::could_run(bytes, &secret, dialect)
            {
                spans.push(Span::named(range, NAMED_SECRET));
            }
        }
        spans
    }

    fn scan<'a>(&self, dialect: Dialect, bytes: &'a [u8]) -> Vec<Literal<'a>> {
        let mut secrets = Vec::new();
        // A name is read once however many stems it has, and a statement however many it quotes.
        let (mut name_end, mut statement_end) = (0, 0);
        let mut has_web_key = false;
        self.anchors.scan(bytes, |at, (text, lead)| {
            let start = Cursor::new(bytes, at);
            let mut after = start;
            if !after.eat(text) {
                return;
            }
            match lead {
                Lead::Name if at >= name_end => {
                    let name = Name::around(start);
                    name_end = name.end.at;
                    secrets.extend(under_name(&name, dialect));
                }
                Lead::Insert if at >= statement_end => {
                    secrets.extend(columns::in_insert(&mut after, dialect));
                    statement_end = after.at;
                }
                Lead::Name | Lead::Insert => {}
                Lead::Program => secrets.extend(commands::password(text, start, dialect)),
                Lead::Bearer => secrets.extend(commands::bearer_token(after, dialect)),
                Lead::Identified => secrets.extend(commands::identified_by(after, dialect)),
                Lead::DataSource => secrets.extend(commands::data_source(start, dialect)),
                Lead::WebKey => has_web_key |= start.starts_word() && after.ends_word(),
            }
        });
        if has_web_key {
            secrets.extend(records::web_key_members(bytes));
        }
        secrets
    }
}

/// Most names in code are tied to no literal, so that is asked first.
fn under_name<'a>(name: &Name<'a>, dialect: Dialect) -> Vec<Literal<'a>> {
    let mut literals = binding::literals(name, dialect);
    if literals.is_empty() {
        return literals;
    }
    let claim = name.claim();
    if claim == Claim::Nothing {
        return Vec::new();
    }
    literals.retain(|literal| value::is_secret(literal, claim, dialect));
    literals
}
