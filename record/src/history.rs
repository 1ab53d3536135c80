//! The history file's format. Records stay unparsed until they are needed, and are written back byte for byte.

mod decide;
mod salvage;

pub use decide::{decide, finding_named};
pub use salvage::{Salvaged, Sides};

use crate::run::Run;

use memchr::memmem::Finder;
use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use std::io::{self, Write};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Damaged(String);

/// A history's file, with its records unparsed.
pub struct Document<'a> {
    pub runs: Vec<&'a RawValue>,
    pub chain: Vec<&'a RawValue>,
    others: Vec<(String, &'a RawValue)>,
}

impl<'a> Document<'a> {
    /// `None` is a history that does not exist yet. An empty file is damage: something truncated it.
    pub fn parse(bytes: Option<&'a [u8]>) -> Result<Self, Damaged> {
        let Some(bytes) = bytes else {
            return Ok(Self {
                runs: Vec::new(),
                chain: Vec::new(),
                others: Vec::new(),
            });
        };
        let text = str::from_utf8(bytes).map_err(|fault| Damaged(fault.to_string()))?;
        // serde's message can quote the file, and this one is printed as extrev's own words.
        let damaged = |fault: serde_json::Error| {
            let (line, column) = (fault.line(), fault.column());
            Damaged(format!(
                "it cannot be read past line {line}, column {column}"
            ))
        };
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)
    }

    /// The first run with this id, and its place.
    pub fn find(&self, run_id: &str) -> Option<(usize, Run)> {
        let mut candidates =
            mentioning(&self.runs, run_id).map(|(at, raw)| (at, Run::from_stored(raw.get())));
        candidates.find(|(_, run)| run.run_id == run_id)
    }

    /// The runs that may hold `text` anywhere.
    pub fn runs_mentioning(&self, text: &str) -> Vec<Run> {
        let stored = mentioning(&self.runs, text);
        stored.map(|(_, raw)| Run::from_stored(raw.get())).collect()
    }

    /// Whether a key is repeated outside the records.
    pub fn is_ambiguous(&self) -> bool {
        let mut keys = std::collections::HashSet::new();
        self.others.iter().any(|(key, value)| {
            !keys.insert(key) || extrev_policy::json::strict(value.get().as_bytes()).is_err()
        })
    }

    /// One record on each line. The chain comes first, so that a truncated file still names what it lost.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"{")?;
        for (key, value) in &self.others {
            writeln!(out, "{}: {value},", serde_json::Value::from(key.as_str()))?;
        }
        for (key, records, end) in [
            ("chain", &self.chain, "\n],\n"),
            ("reviews", &self.runs, "\n]}\n"),
        ] {
            write!(out, "\"{key}\": [")?;
            for (at, record) in records.iter().enumerate() {
                out.write_all(if at == 0 { b"\n" } else { b",\n" })?;
                out.write_all(record.get().as_bytes())?;
            }
            out.write_all(end.as_bytes())?;
        }
        Ok(())
    }
}

/// The records that may hold `text` in a string, found without parsing them.
///
/// Programs escape anything but letters and digits in different ways, so the longest plain stretch is looked for.
pub fn mentioning<'a>(
    records: &[&'a RawValue],
    text: &str,
) -> impl DoubleEndedIterator<Item = (usize, &'a RawValue)> {
    let plain = text
        .split(|c: char| !c.is_ascii_alphanumeric() && !"-_.:".contains(c))
        .max_by_key(|part| part.len());
    let finder = Finder::new(plain.unwrap_or_default()).into_owned();
    records
        .iter()
        .copied()
        .enumerate()
        .filter(move |(_, raw)| finder.find(raw.get().as_bytes()).is_some())
}

impl<'a> Deserialize<'a> for Document<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(TopLevel)
    }
}

struct TopLevel;

impl<'a> Visitor<'a> for TopLevel {
    type Value = Document<'a>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object with `reviews`")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut runs, mut chain, mut others) = (None, None, Vec::new());
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "reviews" if runs.is_none() => runs = Some(map.next_value()?),
                "chain" if chain.is_none() => chain = Some(map.next_value()?),
                "reviews" | "chain" => {
                    return Err(de::Error::custom(format!("`{key}` is there twice")));
                }
                _ => others.push((key, map.next_value()?)),
            }
        }
        Ok(Document {
            runs: runs.unwrap_or_default(),
            chain: chain.unwrap_or_default(),
            others,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_records_and_unknown_fields_are_written_back_unchanged() {
        let stored = r#"{"note": {"n": 1.50}, "reviews": [{"run_id": "caf\u00e9", "big": 123456789012345678901234}]}"#;
        let document: Document = Document::parse(Some(stored.as_bytes())).unwrap();
        assert_eq!(document.find("café").unwrap().0, 0);
        assert!(document.find("caf").is_none());
        let mut written = Vec::new();
        document.write(&mut written).unwrap();
        let again: Document = Document::parse(Some(&written)).unwrap();
        assert_eq!(again.runs[0].get(), document.runs[0].get());
        assert_eq!(again.others[0].1.get(), r#"{"n": 1.50}"#);
    }

    #[test]
    fn damage_is_never_read_as_an_empty_history() {
        for damaged in [
            "",
            "[]",
            r#"{"reviews": [{"#,
            r#"{"reviews": {}}"#,
            r#"{"reviews": [], "reviews": []}"#,
        ] {
            assert!(
                Document::parse(Some(damaged.as_bytes())).is_err(),
                "{damaged}"
            );
        }
    }
}
