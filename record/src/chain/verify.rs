//! Compares a history with its own chain, and the chain with what one writer is known to have written.

use super::{Anchor, Commits, Event, Fault, Harm, Link, StoredLink, StoredRun, disposition_of};
use extrev_policy::text;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

/// What is known from outside the repository.
#[derive(Clone, Copy)]
pub enum Basis<'a> {
    Journal(&'a str),
    Head(&'a str),
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// The writer's latest link in the file or, if nothing is `anchored`, the file's last.
    pub head: Option<String>,
    /// Whether there was a head to check against. If not, the chain was only checked against itself.
    pub anchored: bool,
    pub runs: usize,
    pub unchained: usize,
    /// Chained runs that the head does not vouch for.
    pub unvouched: usize,
    pub faults: Vec<Fault>,
    /// Differences that a checkout or a pull accounts for.
    pub moved: Vec<Fault>,
    pub accepted: Vec<Fault>,
    /// The repairs and acceptances on record. Safe to print.
    pub notes: Vec<String>,
}

impl Report {
    /// Takes out the faults that git accounts for. Only for a history that git tracks.
    pub fn explain(&mut self, commits: &Commits) {
        self.moved.extend(
            self.faults
                .extract_if(.., |fault| fault.is_explained_by(commits)),
        );
    }
}

/// `others` are faults that the caller found outside the records.
pub fn verify(
    links: &[StoredLink],
    runs: &[StoredRun],
    basis: Basis,
    others: Vec<Fault>,
) -> Report {
    let anchor = Anchor::new(basis, links);
    let journal = &anchor.journal;
    let is_own = |link: &Link| anchor.place_of(link).is_some();
    let mut check = Check {
        faults: others,
        links: Vec::new(),
        places: HashMap::with_capacity(links.len()),
    };
    check.each_link(links);
    let is_there = |hash: &str| check.places.contains_key(hash);
    let (anchored, head) = match basis {
        Basis::Head(head) => (true, is_there(head).then_some(head)),
        Basis::Journal(_) if journal.head(is_there).is_none() => {
            (false, check.links.last().map(|l| l.hash.as_str()))
        }
        Basis::Journal(_) => (
            true,
            journal
                .entries
                .iter()
                .map(|entry| entry.hash)
                .rfind(|hash| is_there(hash)),
        ),
    };
    let lost = journal
        .entries
        .iter()
        .filter(|entry| entry.confirmed && !is_there(entry.hash));
    check.faults.extend(
        lost.map(|entry| Fault::of_link(Harm::Removed, entry.run_id, entry.part, entry.hash)),
    );
    if let (Basis::Head(given), None) = (basis, head) {
        check.faults.push(Fault::new(
            Harm::Removed,
            "",
            &format!("the head {given}"),
            &[],
        ));
    }
    check.order_of_links();

    // What a writer found at its first write is from before its time. A head alone cannot lead back past a gap.
    let starts_afresh = |link: &&Link| match (link.resumes.as_deref(), basis) {
        (Some(head), Basis::Head(_)) => !check.places.contains_key(head),
        (head, _) => head == Some(super::NONE),
    };
    let inherited = check.ancestors(
        check
            .links
            .iter()
            .copied()
            .filter(|link| is_own(link))
            .filter(starts_afresh),
    );
    let is_expected =
        |link: &Link| !anchored || is_own(link) || inherited.contains(link.hash.as_str());
    // An adopted run claims no more than an unchained one, and anyone may add those.
    let claims_nothing = |link: &Link| matches!(link.event, Event::Adopted { .. });
    let foreign = check
        .links
        .iter()
        .filter(|link| head.is_some() && !is_expected(link) && !claims_nothing(link));
    check.faults.extend(
        foreign.map(|l| Fault::of_link(Harm::Foreign, l.event.run_id(), &l.event.part(), &l.hash)),
    );

    let chained = check.runs(runs);
    check.dispositions(runs, &chained);

    let mut excused: HashSet<_> = journal.accepted.keys().copied().collect();
    let mut notes = Vec::new();
    for link in links.iter().filter_map(StoredLink::intact) {
        let note = match &link.event {
            Event::Repaired { damage, at, .. } => format!("repaired at {at}: {damage}"),
            Event::Accepted { faults, reason, at } if is_expected(link) => {
                excused.extend(faults.iter().map(String::as_str));
                format!(
                    "{} accepted at {at}: {reason}",
                    text::count(faults.len(), "fault")
                )
            }
            _ => continue,
        };
        notes.push(text::brief(&note, 400));
    }
    let mut seen = HashSet::new();
    let faults = check
        .faults
        .into_iter()
        .filter(|fault| seen.insert(fault.id.clone()));
    let (accepted, faults) = faults.partition(|fault| excused.contains(fault.id.as_str()));
    let is_vouched = |link: &Link| is_own(link) && matches!(link.event, Event::Run { .. });
    Report {
        head: head.map(|head| text::brief(head, 64)),
        anchored,
        runs: runs.len(),
        unchained: chained.iter().filter(|link| link.is_none()).count(),
        unvouched: chained
            .iter()
            .flatten()
            .filter(|link| !is_vouched(link))
            .count(),
        faults,
        moved: Vec::new(),
        accepted,
        notes,
    }
}

struct Check<'a> {
    faults: Vec<Fault>,
    /// Each link once. An edited one stands for what it claims, so that one edit is one fault.
    links: Vec<&'a Link>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Check<'a> {
    fn each_link(&mut self, links: &'a [StoredLink]) {
        for (at, stored) in links.iter().enumerate() {
            let Some(link) = &stored.link else {
                self.faults.push(Fault::new(
                    Harm::Edited,
                    "",
                    &format!("link {}", at + 1),
                    &[&stored.computed_hash],
                ));
                continue;
            };
            let fault = |harm| {
                Fault::new(
                    harm,
                    link.event.run_id(),
                    &link.event.part(),
                    &[&stored.computed_hash],
                )
            };
            self.faults
                .extend(stored.intact().is_none().then(|| fault(Harm::Edited)));
            if *self.places.entry(&link.hash).or_insert(self.links.len()) == self.links.len() {
                self.links.push(link);
            } else {
                self.faults.push(fault(Harm::Duplicated));
            }
        }
    }

    /// A merge leaves branches, so a link need not follow its parents at once.
    fn order_of_links(&mut self) {
        for (at, link) in self.links.iter().enumerate() {
            let (run_id, part) = (link.event.run_id(), || link.event.part());
            let lost = |hash| {
                let record = Fault::new(Harm::Removed, run_id, &part(), &[]).record;
                Fault::of_link(
                    Harm::Removed,
                    "",
                    &format!("a record before {record}"),
                    hash,
                )
            };
            for parent in parents(link) {
                match self.places.get(parent) {
                    None => self.faults.push(lost(parent)),
                    Some(place) if *place < at => {}
                    Some(_) => self.faults.push(Fault::new(
                        Harm::Reordered,
                        run_id,
                        &part(),
                        &[&link.hash],
                    )),
                }
            }
            let resumed = link
                .resumes
                .as_deref()
                .filter(|head| *head != super::NONE && !self.places.contains_key(head));
            self.faults.extend(resumed.map(|head| Fault {
                hearsay: true,
                ..lost(head)
            }));
        }
    }

    fn ancestors(&self, of: impl Iterator<Item = &'a Link>) -> HashSet<&'a str> {
        let (mut found, mut pending) = (HashSet::new(), Vec::from_iter(of));
        while let Some(link) = pending.pop() {
            let new = parents(link).filter(|parent| found.insert(*parent));
            pending.extend(new.filter_map(|parent| Some(self.links[*self.places.get(parent)?])));
        }
        found
    }

    /// Pairs runs with their links, and returns each run's link.
    fn runs(&mut self, runs: &[StoredRun]) -> Vec<Option<&'a Link>> {
        let mut by_digest = HashMap::<&str, VecDeque<usize>>::with_capacity(runs.len());
        runs.iter()
            .enumerate()
            .for_each(|(at, run)| by_digest.entry(&run.digest).or_default().push_back(at));
        let (mut chained, mut linked_ids) = (vec![None; runs.len()], HashSet::new());
        let (mut unmatched, mut last) = (BTreeMap::<&str, Vec<&Link>>::new(), None);
        for (place, &link) in self.links.iter().enumerate() {
            // The two sides of a merge have no order between them.
            let starts_a_side = self
                .places
                .get(link.prev.as_str())
                .map_or(link.prev == super::NONE, |at| at + 1 < place);
            last = last.filter(|_| !starts_a_side);
            let (Event::Run { run_id, digest, .. } | Event::Adopted { run_id, digest }) =
                &link.event
            else {
                continue;
            };
            linked_ids.insert(run_id);
            let Some(at) = by_digest
                .get_mut(digest.as_str())
                .and_then(VecDeque::pop_front)
            else {
                unmatched.entry(run_id).or_default().push(link);
                continue;
            };
            chained[at] = Some(link);
            if let Some(last) = last.replace(at).filter(|last| *last > at) {
                self.faults.push(Fault::new(
                    Harm::Reordered,
                    run_id,
                    "",
                    &[&runs[last].digest],
                ));
            }
        }
        for (run, link) in runs
            .iter()
            .zip(&mut chained)
            .filter(|(_, link)| link.is_none())
        {
            *link = unmatched.get_mut(run.run_id.as_str()).and_then(Vec::pop);
            let harm = match link {
                _ if run.ambiguous => Harm::Ambiguous,
                Some(_) => Harm::Edited,
                None if linked_ids.contains(&run.run_id) => Harm::Duplicated,
                None if run.by_extrev => Harm::Unlinked,
                None => continue,
            };
            let mut fault = Fault::new(harm, &run.run_id, "", &[&run.digest]);
            if link.is_some() {
                // A timeline knows only that the digest differs, and must find it accepted by this id.
                fault.id = Fault::of_changed_run(&run.run_id, &run.digest).id;
            }
            self.faults.push(fault);
        }
        self.faults.extend(
            unmatched
                .iter()
                .filter(|(_, links)| !links.is_empty())
                .map(|(id, _)| removed(id)),
        );
        chained
    }

    fn dispositions(&mut self, runs: &[StoredRun], chained: &[Option<&Link>]) {
        let mut decided = HashMap::<&str, BTreeMap<&str, &Link>>::new();
        for link in &self.links {
            match &link.event {
                Event::Disposition {
                    run_id, finding, ..
                } => {
                    decided.entry(run_id).or_default().insert(finding, link);
                }
                Event::Overwritten {
                    run_id,
                    finding,
                    fault,
                } => {
                    let forged = Fault::new(Harm::Forged, run_id, &disposition_of(finding), &[]);
                    self.faults.push(Fault {
                        id: text::brief(fault, 32),
                        ..forged
                    });
                }
                _ => {}
            }
        }
        // A disposition goes to the first run with its id.
        for (run, link) in runs.iter().zip(chained) {
            let links = decided.remove(run.run_id.as_str()).unwrap_or_default();
            let with_link = links
                .iter()
                .filter(|_| !run.ambiguous)
                .map(|(finding, link)| (*finding, Some(*link)));
            let without = run.decisions.iter().filter(|(id, found)| {
                link.is_some() && found != &super::spelled(None) && !links.contains_key(id.as_str())
            });
            let findings = with_link.chain(without.map(|(id, _)| (id.as_str(), None)));
            self.faults
                .extend(findings.filter_map(|(finding, last)| run.forged(finding, last)));
        }
        self.faults
            .extend(BTreeMap::from_iter(decided).into_keys().map(removed));
    }
}

fn removed(run_id: &str) -> Fault {
    Fault::new(Harm::Removed, run_id, "", &[])
}

fn parents(link: &Link) -> impl Iterator<Item = &str> {
    let joins = if let Event::Repaired { joins, .. } = &link.event {
        &joins[..]
    } else {
        &[]
    };
    joins
        .iter()
        .chain([&link.prev])
        .map(String::as_str)
        .filter(|hash| *hash != super::NONE)
}
