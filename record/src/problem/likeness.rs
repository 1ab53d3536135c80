//! Says whether two findings report one problem.
//!
//! A wrong yes can put a new fault under an old dismissal, and a wrong no only shows a problem
//! twice. So the test is strictest for a dismissed problem, and mildest within one panel, whose
//! members could not see each other's findings and are all shown.

use extrev_policy::evidence::{named_file, squeeze};
use extrev_policy::finding::{Evidence, Finding};
use extrev_policy::text;
use std::collections::BTreeSet;

/// Members of a panel often point at different lines of one fault.
const NEAR_LINES: u64 = 10;
/// Words that agree in this many letters count as one: "escape", "escaped", "escaping".
const STEM_LETTERS: usize = 5;
const FILLER_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "for", "from", "if", "in", "into",
    "is", "it", "its", "may", "no", "not", "of", "on", "or", "that", "the", "this", "to", "when",
    "with",
];

/// Why two findings are taken for one problem, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// They are at one place, and share this per cent of their wording.
    Reworded(usize),
    /// They have the same file, quote and title.
    Identical,
    /// The reviewer said so.
    Named,
}

/// A finding, prepared for being compared with many others.
pub struct Features<'a> {
    pub finding: &'a Finding,
    file: &'a str,
    /// Without white space. Empty unless it was found in the project.
    quote: String,
    title: BTreeSet<String>,
    all_words: BTreeSet<String>,
}

impl<'a> Features<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        Self::in_file(finding, named_file(finding))
    }

    /// For a finding whose code may have been moved to `file`.
    pub fn in_file(finding: &'a Finding, file: &'a str) -> Self {
        let title = stems(&finding.title);
        let mut all_words = stems(&finding.description);
        all_words.extend(stems(&finding.category));
        all_words.extend(title.iter().cloned());
        let quote = match finding.evidence {
            Some(Evidence::Found) => squeeze(&finding.quote),
            Some(Evidence::NotFound) | None => String::new(),
        };
        Self {
            finding,
            file,
            quote,
            title,
            all_words,
        }
    }

    /// Against an open or fixed problem of an earlier round, which the reviewer did not name.
    pub fn like_earlier(&self, other: &Self) -> Option<Likeness> {
        if !self.is_in_file_of(other) || !self.is_in_scope_of(other) {
            return None;
        }
        if self.is_identical_to(other) {
            return Some(Likeness::Identical);
        }
        let shared = self.shared_wording(other);
        if self.quotes_overlap(other) && shared >= 60 {
            return Some(Likeness::Reworded(shared));
        }
        None
    }

    /// Against a dismissed problem. The same line in another function, or one more copy of it, is
    /// another problem whatever the reviewer says.
    pub fn like_dismissed(&self, other: &Self, is_named: bool) -> Option<Likeness> {
        if !self.is_in_scope_of(other) || self.is_another_copy_of(other) {
            return None;
        }
        let same_file = self.is_in_file_of(other);
        // A file that was moved takes its quote along.
        if is_named && (same_file || self.quotes_overlap(other)) {
            return Some(Likeness::Named);
        }
        if self.is_identical_to(other) {
            return Some(Likeness::Identical);
        }
        let shared = self.shared_title(other);
        if same_file && self.quotes_overlap(other) && shared >= 75 {
            return Some(Likeness::Reworded(shared));
        }
        None
    }

    /// Against what another member of the same panel reported.
    pub fn like_fellow_members(&self, other: &Self) -> Option<Likeness> {
        if !self.is_in_file_of(other) {
            return None;
        }
        let (ours, theirs) = (self.finding, other.finding);
        let both_found = !self.quote.is_empty() && !other.quote.is_empty();
        let is_near = match (ours.line, theirs.line) {
            (Some(one), Some(another)) => one.abs_diff(another) <= NEAR_LINES,
            _ => ours.location == theirs.location,
        };
        if !both_found && self.is_identical_to(other) {
            return Some(Likeness::Identical);
        }
        if !is_near || !self.is_in_or_around_scope_of(other) {
            return None;
        }
        if self.is_identical_to(other) {
            return Some(Likeness::Identical);
        }

        let shared = self.shared_wording(other);
        let is_alike = if self.quotes_overlap(other) {
            shared >= 15 || ours.category.eq_ignore_ascii_case(&theirs.category)
        } else if both_found {
            shared >= 40 && !self.is_sibling_of(other)
        } else {
            self.shared_title(other) >= 60
        };
        is_alike.then_some(Likeness::Reworded(shared))
    }

    /// Whether they are two faults of one kind: each quotes its own call of one function, or names
    /// something in its quote of which the other says nothing.
    fn is_sibling_of(&self, other: &Self) -> bool {
        let is_same_call = match (self.quote.split_once('('), other.quote.split_once('(')) {
            (Some((ours, _)), Some((theirs, _))) => {
                ours.ends_with(theirs) || theirs.ends_with(ours)
            }
            _ => false,
        };
        is_same_call || (self.names_code_unknown_to(other) && other.names_code_unknown_to(self))
    }

    fn names_code_unknown_to(&self, other: &Self) -> bool {
        let (ours, theirs) = (stems(&self.finding.quote), stems(&other.finding.quote));
        let mut named = self.title.intersection(&ours);
        named.any(|word| !theirs.contains(word) && !other.all_words.contains(word))
    }

    fn is_identical_to(&self, other: &Self) -> bool {
        let fingerprint = &self.finding.fingerprint;
        !fingerprint.is_empty() && *fingerprint == other.finding.fingerprint
    }

    fn is_in_file_of(&self, other: &Self) -> bool {
        self.file == other.file
    }

    /// A scope is unknown for a quote that was not found, and in version 1 of the format.
    fn is_in_scope_of(&self, other: &Self) -> bool {
        match (&self.finding.within, &other.finding.within) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => true,
        }
    }

    fn is_in_or_around_scope_of(&self, other: &Self) -> bool {
        match (&self.finding.within, &other.finding.within) {
            (Some(ours), Some(theirs)) => ours.iter().zip(theirs).all(|(a, b)| a == b),
            _ => true,
        }
    }

    fn is_another_copy_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.finding, other.finding);
        let both_placed = ours.within.is_some() && theirs.within.is_some();
        both_placed && self.quotes_overlap(other) && ours.occurrence != theirs.occurrence
    }

    fn quotes_overlap(&self, other: &Self) -> bool {
        if self.quote.is_empty() || other.quote.is_empty() {
            return false;
        }
        self.quote.contains(&other.quote) || other.quote.contains(&self.quote)
    }

    /// The per cent of the two titles' words that both have.
    fn shared_title(&self, other: &Self) -> usize {
        let in_both = self.title.intersection(&other.title).count();
        per_cent(in_both, self.title.union(&other.title).count())
    }

    /// The per cent of each title's words that the other finding uses anywhere.
    fn shared_wording(&self, other: &Self) -> usize {
        let ours = self.title.intersection(&other.all_words).count();
        let theirs = other.title.intersection(&self.all_words).count();
        per_cent(ours + theirs, self.title.len() + other.title.len())
    }
}

fn stems(prose: &str) -> BTreeSet<String> {
    let mut stems = BTreeSet::new();
    for word in text::words(prose) {
        if !FILLER_WORDS.contains(&word.as_str()) {
            stems.insert(word.chars().take(STEM_LETTERS).collect());
        }
    }
    stems
}

fn per_cent(part: usize, whole: usize) -> usize {
    part * 100 / whole.max(1)
}
