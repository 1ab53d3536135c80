//! The links that one writer vouches for. Anyone can commit a well-formed chain.

use super::journal::Journal;
use super::{Basis, Link, StoredLink};
use std::collections::HashMap;

/// What is known of a chain from outside the repository.
pub struct Anchor<'a> {
    /// Empty where a head stands in for the user's journal.
    pub journal: Journal<'a>,
    /// Each own link's place in the journal, which nobody can reorder from the repository.
    /// Without a journal all places are equal.
    places: HashMap<&'a str, usize>,
}

impl<'a> Anchor<'a> {
    /// Reads the journal, or follows the head back through `links`.
    pub fn new(basis: Basis<'a>, links: &'a [StoredLink]) -> Self {
        match basis {
            Basis::Journal(text) => {
                let journal = Journal::parse(text);
                let places = journal.places();
                Self { journal, places }
            }
            Basis::Head(head) => Self {
                journal: Journal::default(),
                places: follow_back(links, head),
            },
        }
    }

    /// Where the link stands among the writer's own. `None` if it is someone else's.
    pub fn place_of(&self, link: &Link) -> Option<usize> {
        self.places.get(link.hash.as_str()).copied()
    }
}

/// Follows one writer back from `head`, stepping over links that the writer found there.
fn follow_back<'a>(links: &'a [StoredLink], head: &str) -> HashMap<&'a str, usize> {
    let mut unvisited = HashMap::new();
    for link in links.iter().filter_map(StoredLink::intact) {
        unvisited.insert(link.hash.as_str(), link);
    }
    let mut own = HashMap::new();
    let mut next = head;
    while let Some(link) = unvisited.remove(next) {
        own.insert(link.hash.as_str(), 0);
        next = link.resumes.as_deref().unwrap_or(&link.prev);
    }
    own
}
