//! The format of a user's journal: what their extrev wrote to one history. Fields are separated by tabs.
//!
//! ```text
//! HASH SUBJECT CONTENT RUN PART   a link is about to be written
//! +HASH                           it has been (the start of its hash)
//! =DIGEST SUBJECT CONTENT RUN     a run with this digest was kept aside
//! !FAULT RUN                      the user accepted this fault
//! ```
//!
//! Only a round has more than its digest there, and none has in version 1.
//!
//! Each line starts with its newline, so one that a crash cut short cannot spoil the next.

use super::{Fault, Harm, Link, StoredLink};
use crate::run::Run;
use crate::subject::SubjectNote;
use extrev_policy::{hash, text};
use std::collections::{HashMap, HashSet};

const SHORT: usize = 16;

pub struct Entry<'a> {
    pub hash: &'a str,
    /// The [`tag`]s of the subject's key and of its content's hash.
    pub subject: &'a str,
    pub content: &'a str,
    pub run_id: &'a str,
    /// See [`super::Event::part`].
    pub part: &'a str,
    /// If not, the writer may have died first, and the link need not be in the history.
    pub confirmed: bool,
}

/// A completed review that was kept aside.
pub struct KeptRound<'a> {
    pub digest: &'a str,
    /// As in an [`Entry`].
    pub subject: &'a str,
    pub content: &'a str,
    pub run_id: &'a str,
}

impl KeptRound<'_> {
    /// What `verify` says of it once it is gone or changed.
    pub fn fault(&self) -> Fault {
        Fault::new(
            Harm::Removed,
            self.run_id,
            "the kept result",
            &[self.digest],
        )
    }
}

#[derive(Default)]
pub struct Journal<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The digests of all runs that were kept aside.
    pub kept: HashSet<&'a str>,
    kept_rounds: Vec<KeptRound<'a>>,
    /// The run of each accepted fault, by the fault's id.
    pub accepted: HashMap<&'a str, &'a str>,
}

impl<'a> Journal<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut journal = Self::default();
        for line in text.split('\n') {
            if let Some(start) = line.strip_prefix('+').filter(|start| start.len() == SHORT) {
                let entry = journal
                    .entries
                    .iter_mut()
                    .rfind(|entry| entry.hash.starts_with(start));
                entry.into_iter().for_each(|entry| entry.confirmed = true);
            } else if let Some(kept) = line.strip_prefix('=') {
                let [digest, subject, content, run_id] = fields(kept);
                journal.kept.insert(digest);
                if !run_id.is_empty() {
                    journal.kept_rounds.push(KeptRound {
                        digest,
                        subject,
                        content,
                        run_id,
                    });
                }
            } else if let Some(fault) = line.strip_prefix('!') {
                journal.accepted.extend(fault.split_once('\t'));
            } else {
                let [hash, subject, content, run_id, part] = fields(line);
                let entry = Entry {
                    hash,
                    subject,
                    content,
                    run_id,
                    part,
                    confirmed: false,
                };
                journal.entries.extend((hash.len() == 64).then_some(entry));
            }
        }
        journal
    }

    /// The last link that reached the history, if any did.
    pub fn head(&self, is_there: impl Fn(&str) -> bool) -> Option<&'a str> {
        self.entries
            .iter()
            .rfind(|entry| entry.confirmed || is_there(entry.hash))
            .map(|entry| entry.hash)
    }

    /// The rounds that were kept aside, and that this user's `repair` has not taken in.
    pub fn rounds_still_aside(&self, links: &[StoredLink]) -> Vec<&KeptRound<'a>> {
        let was_written = |entry: &Entry| {
            let mut intact = links.iter().filter_map(StoredLink::intact);
            entry.confirmed || intact.any(|link| link.hash == entry.hash)
        };
        let mut rounds = Vec::new();
        for round in &self.kept_rounds {
            // The link of an adopted run has no subject, so an edited copy does not stand for it.
            let is_taken_in = self.entries.iter().any(|entry| {
                entry.run_id == round.run_id
                    && entry.subject == round.subject
                    && entry.part.is_empty()
                    && was_written(entry)
            });
            if !is_taken_in {
                rounds.push(round);
            }
        }
        rounds
    }

    pub(super) fn places(&self) -> HashMap<&'a str, usize> {
        self.entries
            .iter()
            .enumerate()
            .map(|(place, entry)| (entry.hash, place))
            .collect()
    }
}

/// Those that a line lacks are empty.
fn fields<const N: usize>(line: &str) -> [&str; N] {
    let mut fields = line.split('\t');
    [(); N].map(|()| fields.next().unwrap_or_default())
}

pub fn tag(name: &str) -> String {
    hash::of(name)[..SHORT].into()
}

pub fn announcement(link: &Link, subject: Option<&SubjectNote>) -> String {
    let (key, content) = subject
        .map(|subject| (tag(&subject.key), tag(&subject.hash)))
        .unwrap_or_default();
    format!(
        "\n{}\t{key}\t{content}\t{}\t{}",
        link.hash,
        field(link.event.run_id()),
        field(&link.event.part())
    )
}

pub fn confirmation(link: &Link) -> String {
    format!("\n+{}", &link.hash[..SHORT])
}

pub fn keeping(digest: &str, run: &Run) -> String {
    match &run.subject {
        Some(subject) if run.is_round() => {
            let (key, content) = (tag(&subject.key), tag(&subject.hash));
            format!("\n={digest}\t{key}\t{content}\t{}", field(&run.run_id))
        }
        _ => format!("\n={digest}"),
    }
}

pub fn acceptance(fault: &Fault) -> String {
    format!("\n!{}\t{}", fault.id, field(&fault.run_id))
}

/// The journal for a history that was read between two readings of it: a link that was confirmed meanwhile may be
/// in that history, and need not be.
pub fn between(before: usize, mut after: String) -> String {
    let meanwhile = after.split_off(after.floor_char_boundary(before));
    after + &meanwhile.replace("\n+", "\n")
}

/// An id may come from a committed history, and must not add a line.
fn field(untrusted: &str) -> String {
    text::brief(untrusted, 256).replace('\t', " ")
}
