//! Answers for programs and spreadsheets, written a record at a time.

use extrev_policy::text;
use serde_json::Value;
use std::io::{self, Write};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns
    Table,
    /// JSON Lines: one object on each line
    Jsonl,
    /// With a header; no cell can be a formula
    Csv,
}

/// A field's name, and how to get it from a `T`.
pub type Field<T> = (&'static str, fn(&T) -> Value);

pub fn json_lines<T>(
    out: &mut dyn Write,
    fields: &[Field<T>],
    items: impl Iterator<Item = T>,
) -> io::Result<()> {
    for item in items {
        let record = Value::from_iter(fields.iter().map(|(name, get)| (*name, get(&item))));
        writeln!(out, "{}", text::json(&record.to_string()))?;
    }
    Ok(())
}

pub fn csv<T>(
    out: &mut dyn Write,
    fields: &[Field<T>],
    items: impl Iterator<Item = T>,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    // The crate's own conversion hides the kind, and a closed pipe is known by it.
    let plain = |fault: csv::Error| match fault.into_kind() {
        csv::ErrorKind::Io(fault) => fault,
        other => io::Error::other(format!("{other:?}")),
    };
    csv.write_record(fields.iter().map(|(name, _)| name))
        .map_err(plain)?;
    for item in items {
        csv.write_record(fields.iter().map(|(_, get)| cell(get(&item))))
            .map_err(plain)?;
    }
    csv.flush()
}

fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => inert(&text),
        other => inert(&other.to_string()),
    }
}

/// One line, with an apostrophe before whatever a spreadsheet could take for the start of a formula. In many locales
/// it splits cells at semicolons, whatever the quotes say, so a cell can start there too.
fn inert(text: &str) -> String {
    let guarded = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        if start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
            format!("'{part}")
        } else {
            part.into()
        }
    };
    text::line(text).split_inclusive(';').map(guarded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_way_of_splitting_a_cell_leaves_a_formula() {
        for formula in ["=1", "+1", "-1", "@A1", "＝1", "\"=1"] {
            assert_eq!(
                inert(&format!("\t\r \u{200b}{formula}")),
                format!("'{formula}")
            );
            assert_eq!(
                inert(&format!("a; {formula};{formula}")),
                format!("a;' {formula};'{formula}")
            );
        }
        assert_eq!(inert("a = b - 1;\nc"), "a = b - 1; c");
    }
}
