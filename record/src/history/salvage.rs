//! Recovers the whole records of a history that was cut short or has git's conflict markers. It mends no record, so
//! whatever else was done to one still shows in `verify`.

use super::{Damaged, Document, decide};
use crate::chain::{Event, Link, StoredLink, StoredRun, spelled};
use serde_json::value::RawValue;
use std::collections::{HashMap, HashSet, VecDeque};

/// The file as each side of its conflicts has it. Without a conflict there is one side.
pub struct Sides {
    ours: String,
    theirs: Option<String>,
}

pub struct Salvaged {
    /// A history that parses.
    pub bytes: Vec<u8>,
    /// The hash of each side's last link, if there were two sides.
    pub joins: Vec<String>,
    pub damage: &'static str,
}

impl Sides {
    pub fn of(bytes: &[u8]) -> Result<Self, Damaged> {
        // A crash can leave zeros after the last block that was written, and a cut can split a character.
        let bytes = &bytes[..bytes
            .iter()
            .rposition(|byte| *byte != 0)
            .map_or(0, |at| at + 1)];
        let text = match str::from_utf8(bytes) {
            Err(fault) if fault.error_len().is_some() => return Err(Damaged(fault.to_string())),
            _ => bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()),
        };
        let (mut ours, mut theirs) = (String::new(), String::new());
        // The marker that opened the present section, and its length. A conflict inside a base has longer ones.
        let (mut section, mut size) = (b'>', 0);
        for line in text.split_inclusive('\n') {
            let (first, run) = (
                line.as_bytes()[0],
                line.bytes()
                    .take_while(|b| *b == line.as_bytes()[0])
                    .count(),
            );
            match (section, first) {
                (b'>', b'<') if run >= 7 => (section, size) = (first, run),
                (b'<', b'|' | b'=') | (b'|', b'=') | (b'=', b'>') if run == size => section = first,
                // Each side keeps the file's line numbers, for errors.
                _ => {
                    ours.push_str(if matches!(section, b'>' | b'<') {
                        line
                    } else {
                        "\n"
                    });
                    theirs.push_str(if matches!(section, b'>' | b'=') {
                        line
                    } else {
                        "\n"
                    });
                    continue;
                }
            }
            [&mut ours, &mut theirs]
                .into_iter()
                .for_each(|side| side.push('\n'));
        }
        Ok(Self {
            ours,
            theirs: (size > 0).then_some(theirs),
        })
    }

    /// Fails on damage of any other kind, past which it could only guess.
    pub fn salvage(&self) -> Result<Salvaged, Damaged> {
        let (ours, was_cut) = Scanner::read(&self.ours)?;
        let Some(theirs) = &self.theirs else {
            let damage = if was_cut {
                "the file was cut short"
            } else {
                "the file's punctuation was wrong"
            };
            return Ok(Salvaged {
                bytes: written(&ours),
                joins: Vec::new(),
                damage,
            });
        };
        let (theirs, _) = Scanner::read(theirs)?;
        let joins = [&ours, &theirs].map(|side| Some(Link::read(side.chain.last()?.get())?.hash));
        let joins = joins.into_iter().flatten().collect();
        Ok(Salvaged {
            bytes: merge(ours, &theirs),
            joins,
            damage: "the file had merge conflicts",
        })
    }
}

impl Salvaged {
    /// In a pretty-printed file git can match the lines of two runs, and so move a disposition from one to the other
    /// with no conflict. This merges the two versions that git started from, if they hold the very same records.
    pub fn corrected_by(self, ours: &[u8], theirs: &[u8]) -> Self {
        let records = |bytes: &[u8]| {
            let document: Document = Document::parse(Some(bytes)).ok()?;
            let links = document
                .chain
                .iter()
                .map(|raw| StoredLink::read(raw.get()).computed_hash);
            let mut runs = Vec::from_iter(
                document
                    .runs
                    .iter()
                    .map(|raw| StoredRun::read(raw.get()).digest),
            );
            runs.sort();
            Some((Vec::from_iter(links), runs))
        };
        let (Ok(ours), Ok(theirs)) = (Document::parse(Some(ours)), Document::parse(Some(theirs)))
        else {
            return self;
        };
        let bytes = merge(ours, &theirs);
        if records(&bytes) == records(&self.bytes) {
            Self { bytes, ..self }
        } else {
            self
        }
    }
}

/// All of ours, then what only theirs has.
fn merge<'a>(mut ours: Document<'a>, theirs: &Document<'a>) -> Vec<u8> {
    let keys: HashSet<_> = ours.others.iter().map(|(key, _)| key.clone()).collect();
    ours.others.extend(
        theirs
            .others
            .iter()
            .filter(|(key, _)| !keys.contains(key))
            .cloned(),
    );
    let hash = |raw: &RawValue| StoredLink::read(raw.get()).computed_hash;
    let links: HashSet<_> = ours.chain.iter().map(|raw| hash(raw)).collect();
    ours.chain.extend(
        theirs
            .chain
            .iter()
            .filter(|raw| !links.contains(&hash(raw))),
    );

    let mut decided = HashMap::new();
    for link in ours
        .chain
        .iter()
        .filter_map(|raw| serde_json::from_str::<Link>(raw.get()).ok())
    {
        if let Event::Disposition {
            run_id, finding, ..
        } = &link.event
        {
            decided.insert((run_id.clone(), finding.clone()), spelled(Some(&link)));
        }
    }
    let mut unpaired = HashMap::<_, VecDeque<_>>::new();
    for (at, run) in ours
        .runs
        .iter()
        .map(|raw| StoredRun::read(raw.get()))
        .enumerate()
    {
        unpaired
            .entry(run.digest)
            .or_default()
            .push_back((at, run.decisions));
    }
    let mut combined = Vec::new();
    for raw in &theirs.runs {
        let run = StoredRun::read(raw.get());
        match unpaired.get_mut(&run.digest).and_then(VecDeque::pop_front) {
            None => ours.runs.push(raw),
            Some((_, decisions)) if decisions == run.decisions => {}
            Some((at, decisions)) => {
                let prefer_theirs = |at: usize| {
                    let Some(((id, ours), (_, theirs))) =
                        decisions.get(at).zip(run.decisions.get(at))
                    else {
                        return false;
                    };
                    let last = decided.get(&(run.run_id.clone(), id.clone()));
                    ours != theirs && (last == Some(theirs) || *ours == spelled(None))
                };
                let both = decide::combine(ours.runs[at].get(), raw.get(), prefer_theirs);
                combined.extend(RawValue::from_string(both).map(|both| (at, both)));
            }
        }
    }
    let mut merged: Document = ours;
    combined
        .iter()
        .for_each(|(at, both)| merged.runs[*at] = both);
    written(&merged)
}

fn written(document: &Document) -> Vec<u8> {
    let mut bytes = Vec::new();
    document
        .write(&mut bytes)
        .expect("a vector takes any write");
    bytes
}

/// Walks the two outer levels of a history, lenient only about commas, which a merge can drop or double.
struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

enum Stop {
    Cut,
    Unexpected,
}

impl<'a> Scanner<'a> {
    /// Also says whether the text ended too soon.
    fn read(text: &'a str) -> Result<(Document<'a>, bool), Damaged> {
        let (mut scanner, mut document) = (Self { text, at: 0 }, Document::parse(None)?);
        match scanner.document(&mut document) {
            Ok(()) => Ok((document, false)),
            Err(Stop::Cut) => Ok((document, true)),
            Err(Stop::Unexpected) => {
                let line = text[..scanner.at].matches('\n').count() + 1;
                Err(Damaged(format!(
                    "what starts on line {line} is not what a history holds there"
                )))
            }
        }
    }

    fn document(&mut self, document: &mut Document<'a>) -> Result<(), Stop> {
        self.expect('{')?;
        let mut lists = HashSet::new();
        while !self.take('}')? {
            let key: String =
                serde_json::from_str(self.value()?.get()).map_err(|_| Stop::Unexpected)?;
            self.expect(':')?;
            let records = match key.as_str() {
                "reviews" => &mut document.runs,
                "chain" => &mut document.chain,
                _ => {
                    let value = self.value()?;
                    // A number that ends the text may have lost digits.
                    self.skip()?;
                    document.others.push((key, value));
                    continue;
                }
            };
            if !lists.insert(key) {
                return Err(Stop::Unexpected);
            }
            self.expect('[')?;
            while !self.take(']')? {
                records.push(self.value()?);
            }
        }
        self.skip().map_or(Ok(()), |_| Err(Stop::Unexpected))
    }

    fn skip(&mut self) -> Result<&'a str, Stop> {
        let rest =
            self.text[self.at..].trim_start_matches([' ', '\t', '\r', '\n', ',', '\u{feff}']);
        self.at = self.text.len() - rest.len();
        if rest.is_empty() {
            Err(Stop::Cut)
        } else {
            Ok(rest)
        }
    }

    fn take(&mut self, mark: char) -> Result<bool, Stop> {
        let found = self.skip()?.starts_with(mark);
        self.at += usize::from(found);
        Ok(found)
    }

    fn expect(&mut self, mark: char) -> Result<(), Stop> {
        if self.take(mark)? {
            Ok(())
        } else {
            Err(Stop::Unexpected)
        }
    }

    fn value(&mut self) -> Result<&'a RawValue, Stop> {
        let rest = self.skip()?;
        match serde_json::Deserializer::from_str(rest)
            .into_iter::<&RawValue>()
            .next()
            .ok_or(Stop::Cut)?
        {
            Ok(value) => {
                self.at += value.get().len();
                Ok(value)
            }
            // A cut inside a number or an escape is not always reported as the end of the input.
            Err(fault) if fault.is_eof() || ends_at(rest, &fault) => Err(Stop::Cut),
            Err(_) => Err(Stop::Unexpected),
        }
    }
}

fn ends_at(text: &str, fault: &serde_json::Error) -> bool {
    let text = text.trim_end();
    let mut from_there = text.split('\n').skip(fault.line().saturating_sub(1));
    from_there
        .next()
        .is_none_or(|line| fault.column() >= line.len() && from_there.next().is_none())
}
