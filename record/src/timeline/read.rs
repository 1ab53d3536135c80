//! Makes a timeline of a history's file: pairs each run with its link, and puts all in order.

use super::{Entry, Kept, Timeline, Trust, decisions, kept, losses};
use crate::chain::{Anchor, Basis, Event, Link, StoredLink, StoredRun};
use crate::history::Document;
use crate::run::Run;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

/// Sorts records by when they were written: the place in the journal of the last own link at or
/// before them, and then their link's index in the file.
pub(super) type Moment = (usize, usize);

/// A link that matches its hash.
pub(super) struct Placed<'a> {
    pub link: &'a Link,
    pub is_own: bool,
    pub moment: Moment,
}

impl Timeline {
    /// Reads every run and decision. `basis` says which of them this user's extrev wrote.
    pub fn read(document: &Document, basis: Basis) -> Self {
        Self::read_with_kept(document, basis, Vec::new())
    }

    /// The same, followed by the results that were `found` aside.
    pub fn read_with_kept(document: &Document, basis: Basis, found: Vec<Kept>) -> Self {
        let stored_links: Vec<_> = document
            .chain
            .par_iter()
            .map(|link| StoredLink::read(link.get()))
            .collect();
        let anchor = Anchor::new(basis, &stored_links);
        let links = place(&stored_links, &anchor);
        let is_chained = !links.is_empty();
        let (runs, digests): (Vec<_>, Vec<_>) = document
            .runs
            .par_iter()
            .map(|run| read_run(run.get(), is_chained))
            .unzip();

        let still_aside = anchor.journal.rounds_still_aside(&stored_links);
        let mut losses = losses::find(&anchor.journal, &stored_links, &runs, &digests);
        losses.extend(kept::losses(&anchor.journal, &still_aside, &found));
        let mut entries = pair(runs, &digests, &links);
        let lost: HashSet<_> = losses.iter().map(|loss| loss.run_id.as_str()).collect();
        for (_, entry) in &mut entries {
            if !entry.is_own() && lost.contains(entry.run.run_id.as_str()) {
                entry.trust = Trust::Altered;
            }
        }
        entries.sort_by_key(|(moment, _)| *moment);

        let mut timeline = Self {
            losses,
            ..Self::default()
        };
        let mut moments = Vec::with_capacity(entries.len());
        timeline.entries.reserve(entries.len());
        for (moment, entry) in entries {
            moments.push(moment);
            timeline.push(entry);
        }
        decisions::apply(&mut timeline, &moments, &links);
        kept::add(&mut timeline, &still_aside, found);
        timeline
    }
}

/// A run, and its digest if there is a chain to compare that with.
fn read_run(stored: &str, is_chained: bool) -> (Run, String) {
    let digest = if is_chained {
        StoredRun::read(stored).digest
    } else {
        String::new()
    };
    (Run::from_stored(stored), digest)
}

/// The intact links, each once, oldest first.
fn place<'a>(stored: &'a [StoredLink], anchor: &Anchor) -> Vec<Placed<'a>> {
    let mut placed = Vec::with_capacity(stored.len());
    let mut seen = HashSet::with_capacity(stored.len());
    let mut last_own = 0;
    for (index, link) in stored.iter().filter_map(StoredLink::intact).enumerate() {
        if !seen.insert(link.hash.as_str()) {
            continue;
        }
        let own_place = anchor.place_of(link);
        last_own = own_place.map_or(last_own, |place| place + 1);
        placed.push(Placed {
            link,
            is_own: own_place.is_some(),
            moment: (last_own, index + 1),
        });
    }
    placed.sort_by_key(|placed| placed.moment);
    placed
}

/// Gives each run its trust and its moment. One with no link comes right after the run before it.
fn pair(runs: Vec<Run>, digests: &[String], links: &[Placed]) -> Vec<(Moment, Entry)> {
    let mut by_digest: HashMap<&str, &Placed> = HashMap::with_capacity(runs.len());
    let mut linked_ids = HashSet::with_capacity(runs.len());
    for placed in links {
        if let Event::Run { run_id, digest, .. } | Event::Adopted { run_id, digest } =
            &placed.link.event
        {
            linked_ids.insert(run_id.as_str());
            if placed.is_own || !by_digest.contains_key(digest.as_str()) {
                by_digest.insert(digest, placed);
            }
        }
    }

    let mut entries = Vec::with_capacity(runs.len());
    let mut moment = (0, 0);
    for (stored_at, (run, digest)) in runs.into_iter().zip(digests).enumerate() {
        let trust = match by_digest.remove(digest.as_str()) {
            Some(placed) => {
                moment = placed.moment;
                let vouches = placed.is_own && matches!(placed.link.event, Event::Run { .. });
                if vouches {
                    Trust::Own
                } else {
                    Trust::Unvouched
                }
            }
            None if linked_ids.contains(run.run_id.as_str()) => Trust::Altered,
            None => Trust::Unvouched,
        };
        entries.push((moment, Entry::new(run, trust, Some(stored_at))));
    }
    entries
}
