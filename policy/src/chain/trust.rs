//! Picks out the runs and dispositions that one writer vouches for. Anyone can commit a well-formed chain.

use super::{Event, Link, digest};
use crate::finding::Finding;
use crate::history::{Document, mentioning};
use crate::json;
use crate::record::Run;
use std::collections::{HashMap, HashSet};

/// Open findings are carried from run to run, so only dismissals are lost with runs older than this.
const ROUNDS: usize = 100;

/// The links that are vouched for.
pub enum Anchor<'a> {
    /// The user's journal: one line for each link that their extrev wrote.
    Journal(&'a str),
    /// The links that a given head leads back to.
    Links(HashSet<String>),
}

impl Anchor<'_> {
    /// Follows one writer back from `head`, stepping over links that the writer found there.
    pub fn from_head(links: &[Link], head: &str) -> Self {
        let by_hash: HashMap<_, _> = links.iter().map(|link| (link.hash.as_str(), link)).collect();
        let mut own = HashSet::new();
        let mut next = by_hash.get(head);
        while let Some(link) = next.filter(|link| own.insert(link.hash.clone())) {
            next = by_hash.get(link.resumes.as_deref().unwrap_or(&link.prev));
        }
        Self::Links(own)
    }

    pub fn vouches_for(&self, link: &Link) -> bool {
        match self {
            Self::Journal(journal) => memchr::memmem::rfind(journal.as_bytes(), link.hash.as_bytes()).is_some(),
            Self::Links(own) => own.contains(&link.hash),
        }
    }
}

/// The latest runs on one subject, oldest first, with only the dispositions that are vouched for.
#[derive(Default)]
pub struct Trusted {
    pub runs: Vec<Run>,
    /// Runs that the writer recorded and that have since been edited or removed.
    pub altered: Vec<String>,
}

impl Trusted {
    pub fn on_subject(document: &Document, anchor: &Anchor, key: &str) -> Self {
        let links = mentioning(&document.chain, key).rev().filter_map(|(_, raw)| Link::read(raw.get()));
        let mut trusted = Self::default();
        let recorded = links.filter(|link| anchor.vouches_for(link)).filter_map(|link| match link.event {
            Event::Run { run_id, subject, digest } if subject == key => Some((run_id, digest)),
            _ => None,
        });
        for (run_id, expected) in recorded.take(ROUNDS) {
            let intact = |stored: &&str| json::strict(stored.as_bytes()).is_ok_and(|run| digest(run) == expected);
            let candidates = document.runs.iter().rev().map(|raw| raw.get());
            let finder = memchr::memmem::Finder::new(&run_id);
            match candidates.filter(|stored| finder.find(stored.as_bytes()).is_some()).find(intact) {
                Some(stored) => trusted.runs.push(Run::from_stored(stored)),
                None => trusted.altered.push(run_id),
            }
        }
        trusted.runs.reverse();
        if trusted.runs.iter().all(|run| run.findings.is_empty() && run.carried.is_empty()) {
            return trusted;
        }
        let mut decisions = HashMap::new();
        for (_, raw) in mentioning(&document.chain, "disposition") {
            if let Ok(link) = serde_json::from_str::<Link>(raw.get())
                && let Event::Disposition { run_id, finding, .. } = &link.event
            {
                decisions.entry((run_id.clone(), finding.clone())).or_insert_with(Vec::new).push(link);
            }
        }
        let decide = |run_id: &str, finding: &mut Finding| {
            let mut links = decisions.get(&(run_id.to_owned(), finding.id.clone())).into_iter().flatten();
            let last = links.rfind(|link| link.hash == link.computed_hash() && anchor.vouches_for(link));
            (finding.disposition, finding.disposition_reason) = match last.map(|link| &link.event) {
                Some(Event::Disposition { value, reason, .. }) => (Some(*value), reason.clone()),
                _ => (None, String::new()),
            };
        };
        for run in &mut trusted.runs {
            run.findings.iter_mut().for_each(|finding| decide(&run.run_id, finding));
            run.carried.iter_mut().for_each(|carried| decide(&carried.run_id, &mut carried.finding));
        }
        trusted
    }
}
