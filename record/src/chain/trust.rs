//! Picks out the runs and dispositions that one writer vouches for. Anyone can commit a well-formed chain.

use super::journal::{self, Journal};
use super::{Event, Link, StoredRun};
use crate::history::{Document, mentioning};
use crate::run::Run;
use extrev_policy::finding::Finding;
use serde_json::value::RawValue;
use std::collections::{BTreeMap, HashMap, HashSet};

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
        let by_hash: HashMap<_, _> = links
            .iter()
            .map(|link| (link.hash.as_str(), link))
            .collect();
        let mut own = HashSet::new();
        let mut next = by_hash.get(head);
        while let Some(link) = next.filter(|link| own.insert(link.hash.clone())) {
            next = by_hash.get(link.resumes.as_deref().unwrap_or(&link.prev));
        }
        Self::Links(own)
    }

    pub fn vouches_for(&self, link: &Link) -> bool {
        self.own().contains_key(link.hash.as_str())
    }

    /// Each link's place in the journal, which nobody can reorder from the repository. Without one, all are equal.
    pub(super) fn own(&self) -> HashMap<&str, usize> {
        match self {
            Self::Journal(journal) => Journal::parse(journal).places(),
            Self::Links(own) => own.iter().map(|hash| (hash.as_str(), 0)).collect(),
        }
    }
}

/// The latest runs on one subject, oldest first, with only the dispositions that are vouched for.
#[derive(Default)]
pub struct Trusted {
    pub runs: Vec<Run>,
    /// Runs that the writer recorded and that have since been edited or removed, or have lost a disposition.
    pub altered: Vec<String>,
}

impl Trusted {
    /// Given its `content`, runs under other names count too where they are on that content or on one that the
    /// subject had before. So renaming a branch or a file loses no finding and no decision.
    pub fn on_subject(
        document: &Document,
        anchor: &Anchor,
        key: &str,
        content: Option<&str>,
    ) -> Self {
        let (journal, own) = match anchor {
            Anchor::Journal(text) => {
                let journal = Journal::parse(text);
                let own = journal.places();
                (journal, own)
            }
            Anchor::Links(_) => (Journal::default(), anchor.own()),
        };
        let mut found = HashSet::new();
        let mut admit = |stored: &str| {
            let link = Link::read(stored)?;
            let (&hash, &place) = own.get_key_value(link.hash.as_str())?;
            found.insert(hash).then_some((place, link.event))
        };
        let mut run_link =
            |(at, raw): (usize, &RawValue), fits: &dyn Fn(&str) -> bool| match admit(raw.get())? {
                (
                    place,
                    Event::Run {
                        run_id,
                        subject,
                        digest,
                    },
                ) if fits(&subject) => Some((place, at, run_id, digest)),
                _ => None,
            };
        let subject = journal::tag(key);
        let runs = || {
            journal
                .entries
                .iter()
                .rev()
                .filter(|entry| entry.part.is_empty())
        };
        let earlier = runs()
            .filter(|entry| entry.subject == subject)
            .take(ROUNDS)
            .map(|entry| entry.content);
        let now = content.map(journal::tag);
        let contents: HashSet<_> = earlier
            .filter(|_| now.is_some())
            .chain(now.as_deref())
            .collect();
        let renamed =
            runs().filter(|entry| entry.subject != subject && contents.contains(entry.content));
        let renamed = renamed.take(ROUNDS / 4).flat_map(|entry| {
            mentioning(&document.chain, entry.hash)
                .rfind(|(_, raw)| Link::read(raw.get()).is_some_and(|link| link.hash == entry.hash))
        });
        let is_alike = |other: &str| other.split(':').next() == key.split(':').next();
        let mut recorded = Vec::from_iter(renamed.filter_map(|link| run_link(link, &is_alike)));
        let named = mentioning(&document.chain, key)
            .rev()
            .filter_map(|link| run_link(link, &|other| other == key));
        recorded.extend(named.take(ROUNDS));
        recorded.sort();

        let mut trusted = Self::default();
        // Runs lie in the order of their links, so each search goes on from the last.
        let mut from = document.runs.len();
        for (_, _, run_id, digest) in recorded.iter().rev() {
            let intact =
                |(_, raw): &(usize, &RawValue)| StoredRun::read(raw.get()).digest == *digest;
            let among = |runs| mentioning(runs, run_id).rfind(intact);
            match among(&document.runs[..from]).or_else(|| among(&document.runs)) {
                Some((at, raw)) => {
                    from = at;
                    trusted.runs.push(Run::from_stored(raw.get()));
                }
                None => trusted.altered.push(run_id.clone()),
            }
        }
        trusted.runs.reverse();

        let loaded: HashSet<_> = trusted.runs.iter().map(|run| run.run_id.clone()).collect();
        let carried = trusted
            .runs
            .iter()
            .flat_map(|run| &run.carried)
            .map(|carried| carried.run_id.clone());
        let older: HashSet<_> = carried.filter(|run_id| !loaded.contains(run_id)).collect();
        let first = recorded
            .iter()
            .map(|(_, at, ..)| *at)
            .min()
            .unwrap_or(document.chain.len());
        let mut decisions = BTreeMap::new();
        for (at, raw) in mentioning(
            &document.chain[if older.is_empty() { first } else { 0 }..],
            "disposition",
        ) {
            let wanted = |link: Link| {
                [&loaded, &older]
                    .iter()
                    .any(|ids| ids.contains(link.event.run_id()))
            };
            if serde_json::from_str(raw.get()).is_ok_and(wanted)
                && let Some((
                    place,
                    Event::Disposition {
                        run_id,
                        finding,
                        value,
                        reason,
                        ..
                    },
                )) = admit(raw.get())
            {
                decisions.insert((place, at), ((run_id, finding), (Some(value), reason)));
            }
        }
        let numbered = decisions.into_values().enumerate();
        let latest = HashMap::<_, _>::from_iter(
            numbered.map(|(order, (on, (value, why)))| (on, (value, why, order))),
        );
        let decide = |run_id: &str, finding: &mut Finding| {
            let decision = latest.get(&(run_id.to_owned(), finding.id.clone()));
            (
                finding.disposition,
                finding.disposition_reason,
                finding.disposition_order,
            ) = decision.cloned().unwrap_or_default();
        };
        for run in &mut trusted.runs {
            run.findings
                .iter_mut()
                .for_each(|finding| decide(&run.run_id, finding));
            run.carried
                .iter_mut()
                .for_each(|carried| decide(&carried.run_id, &mut carried.finding));
        }

        // A run that was removed together with its link is known only to the journal.
        let entries = || {
            journal
                .entries
                .iter()
                .rev()
                .filter(|entry| entry.subject == subject && entry.confirmed)
        };
        // Fewer than were loaded, since a merge can leave the file in another order than the journal.
        let runs = entries()
            .filter(|entry| entry.part.is_empty())
            .take(ROUNDS / 2);
        let dispositions =
            entries().filter(|entry| !entry.part.is_empty() && loaded.contains(entry.run_id));
        let lost = runs
            .chain(dispositions)
            .filter(|entry| !found.contains(entry.hash));
        trusted
            .altered
            .extend(lost.map(|entry| entry.run_id.to_owned()));
        let mut said: HashSet<_> = journal
            .accepted
            .values()
            .map(|run_id| run_id.to_string())
            .collect();
        trusted.altered.retain(|run_id| said.insert(run_id.clone()));
        trusted
    }
}
