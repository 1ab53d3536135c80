//! The format of a user's journal: what their extrev wrote to one history. Fields are separated by tabs.
//!
//! ```text
//! HASH SUBJECT CONTENT RUN PART   a link is about to be written
//! +HASH                           it has been (the start of its hash)
//! =DIGEST                         a run with this digest was kept aside
//! !FAULT RUN                      the user accepted this fault
//! ```
//!
//! Each line starts with its newline, so one that a crash cut short cannot spoil the next.

use super::{Fault, Link};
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

#[derive(Default)]
pub struct Journal<'a> {
    pub entries: Vec<Entry<'a>>,
    pub kept: HashSet<&'a str>,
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
            } else if let Some(digest) = line.strip_prefix('=') {
                journal.kept.insert(digest);
            } else if let Some(fault) = line.strip_prefix('!') {
                journal.accepted.extend(fault.split_once('\t'));
            } else {
                let mut fields = line.split('\t');
                let [hash, subject, content, run_id, part] =
                    [(); 5].map(|()| fields.next().unwrap_or_default());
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

    pub(super) fn places(&self) -> HashMap<&'a str, usize> {
        self.entries
            .iter()
            .enumerate()
            .map(|(place, entry)| (entry.hash, place))
            .collect()
    }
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

pub fn keeping(digest: &str) -> String {
    format!("\n={digest}")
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
