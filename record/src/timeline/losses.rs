//! Finds the records that the user's journal lists and the history no longer has as written.

use crate::chain::journal::{self, Journal};
use crate::chain::{Event, Fault, Harm, StoredLink};
use crate::run::Run;
use std::collections::{HashMap, HashSet};

/// A run or a decision of the user's that is gone or changed.
#[derive(Debug)]
pub struct Loss {
    /// The run that it was or was about.
    pub run_id: String,
    /// The journal's tag for the subject's key.
    pub(super) subject: String,
    /// The journal's tag for the subject's content.
    pub(super) content: String,
}

impl Loss {
    /// Whether it was recorded under the subject with this key.
    pub fn is_of(&self, key: &str) -> bool {
        self.subject == journal::tag(key)
    }
}

/// The losses that the user has not accepted. `digests` are those of `runs`.
pub(super) fn find(
    journal: &Journal,
    links: &[StoredLink],
    runs: &[Run],
    digests: &[String],
) -> Vec<Loss> {
    let mut file = File {
        links: HashMap::with_capacity(links.len()),
        digests: digests.iter().map(String::as_str).collect(),
        digests_by_id: HashMap::with_capacity(runs.len()),
    };
    for stored in links {
        if let Some(link) = &stored.link
            && (stored.intact().is_some() || !file.links.contains_key(link.hash.as_str()))
        {
            file.links.insert(&link.hash, stored);
        }
    }
    for (run, digest) in runs.iter().zip(digests) {
        file.digests_by_id.entry(&run.run_id).or_insert(digest);
    }

    let mut losses = Vec::new();
    for written in &journal.entries {
        if let Some(fault) = file.fault_of(written)
            && !journal.accepted.contains_key(fault.id.as_str())
            && !written.run_id.is_empty()
        {
            losses.push(Loss {
                run_id: written.run_id.to_owned(),
                subject: written.subject.to_owned(),
                content: written.content.to_owned(),
            });
        }
    }
    losses
}

/// What the history's file holds.
struct File<'a> {
    /// By the hash that each claims.
    links: HashMap<&'a str, &'a StoredLink>,
    digests: HashSet<&'a str>,
    digests_by_id: HashMap<&'a str, &'a str>,
}

impl File<'_> {
    /// What `verify` says of this record, so that `repair --accept` covers exactly this.
    fn fault_of(&self, written: &journal::Entry) -> Option<Fault> {
        let Some(stored) = self.links.get(written.hash) else {
            // A writer that died before it confirmed the link may never have written it.
            let removed = Fault::of_link(Harm::Removed, written.run_id, written.part, written.hash);
            return written.confirmed.then_some(removed);
        };
        let event = &stored.link.as_ref()?.event;
        if stored.intact().is_none() {
            let state = [stored.computed_hash.as_str()];
            return Some(Fault::new(
                Harm::Edited,
                event.run_id(),
                &event.part(),
                &state,
            ));
        }
        let Event::Run { run_id, digest, .. } = event else {
            return None;
        };
        if self.digests.contains(digest.as_str()) {
            return None;
        }
        Some(match self.digests_by_id.get(run_id.as_str()) {
            Some(found) => Fault::of_changed_run(run_id, found),
            None => Fault::new(Harm::Removed, run_id, "", &[]),
        })
    }
}
