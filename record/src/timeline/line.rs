//! A line of work: the rounds on one subject, under its present name and under former ones.

use super::{Entry, Timeline};
use crate::chain::journal::tag;
use crate::problem::ProblemId;
use crate::subject::SubjectNote;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// Which rounds bear on one content of one subject.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// The content that is asked about.
    pub subject: SubjectNote,
    /// Only problems that concern the subject's own files count, as for one commit of a branch.
    pub own_files_only: bool,
    /// The hash of the reviewer's copy of the project, where there is one.
    pub snapshot: Option<String>,
    /// The runs of the line that are gone or changed.
    pub lost: BTreeSet<String>,
    /// Where the problems' code stands in this content. Empty for a stored run.
    pub sightings: Sightings,
    /// For each subject of the timeline that is in the line, the position before which it is.
    pub(super) ends: BTreeMap<usize, usize>,
    /// The problems that its rounds took up from other lines, each with that round's position.
    pub(super) taken_up: BTreeMap<ProblemId, usize>,
}

/// What was seen when the code that problems quote was looked for in one content.
#[derive(Clone, Debug, Default)]
pub struct Sightings {
    /// The problems, of any line, whose code the subject adds or removes.
    pub touched: BTreeSet<ProblemId>,
    /// The file in which a problem's code stands, or `None` if it is gone.
    pub files: HashMap<ProblemId, Option<String>>,
}

impl Sightings {
    /// The file in which a problem's code was seen.
    pub fn file_of(&self, id: ProblemId) -> Option<&String> {
        self.files.get(&id)?.as_ref()
    }

    /// Whether a problem's code was looked for in vain.
    pub fn is_gone(&self, id: ProblemId) -> bool {
        self.files.get(&id).is_some_and(Option::is_none)
    }
}

impl Timeline {
    /// The line of a subject as it is now. `former_keys` are other names that git knows it by.
    ///
    /// A review of the very same content under any name is in it too, so a change keeps its
    /// problems from the work tree to the index to a commit, and a file through `git mv`.
    pub fn line(&self, subject: &SubjectNote, former_keys: &[String]) -> Line {
        let mut starts = Vec::new();
        // Each content's hash, and whether the user's own records put it in the line.
        let mut contents = BTreeMap::new();
        let mut tags = HashSet::new();
        if subject.needs_a_reviewer() {
            contents.insert(subject.hash.as_str(), true);
        }
        for key in former_keys.iter().chain([&subject.key]) {
            if !self.losses.is_empty() {
                tags.insert(tag(key));
            }
            let Some(&known) = self.subject_by_key.get(key) else {
                continue;
            };
            starts.push((known, usize::MAX));
            for &position in &self.subjects[known].runs {
                let entry = &self.entries[position];
                if let Some(earlier) = &entry.run.subject
                    && earlier.needs_a_reviewer()
                {
                    *contents.entry(earlier.hash.as_str()).or_default() |= entry.is_own();
                }
            }
        }
        for (content, is_own) in contents {
            for entry in self.runs_on(content, subject) {
                starts.extend(self.start_at(entry, is_own));
            }
            if !self.losses.is_empty() {
                tags.insert(tag(content));
            }
        }
        self.line_from(subject, starts, tags)
    }

    /// The line as it was when a stored run and its panel ended. `None` unless it is a review.
    pub fn line_until(&self, entry: &Entry) -> Option<Line> {
        let run = &entry.run;
        let last_member = self.panel_of(entry).map(|member| member.position).max();
        let end = last_member.unwrap_or(0).max(entry.position) + 1;
        let starts = vec![(entry.subject?, end)];
        Some(Line {
            own_files_only: run.own_files_only,
            snapshot: run.snapshot().map(str::to_owned),
            ..self.line_from(run.subject.as_ref()?, starts, HashSet::new())
        })
    }

    /// A run's subject and the position after it, for a line that goes on from that run.
    ///
    /// A run that is not the user's own leads to none that is, or it could bring in a fix that was
    /// made on another branch.
    fn start_at(&self, entry: &Entry, is_reached_by_own: bool) -> Option<(usize, usize)> {
        let known = entry.subject?;
        let mut runs = self.subjects[known].runs.iter();
        let may_lead_there = (is_reached_by_own && entry.is_own())
            || !runs.any(|&position| position <= entry.position && self.entries[position].is_own());
        may_lead_there.then_some((known, entry.position + 1))
    }

    /// Adds all that the `starts` follow, and finds what was lost of them or under the `tags`.
    fn line_from(
        &self,
        subject: &SubjectNote,
        mut starts: Vec<(usize, usize)>,
        mut tags: HashSet<String>,
    ) -> Line {
        let mut ends = BTreeMap::new();
        let mut followed = HashSet::new();
        let mut taken_up = BTreeMap::new();
        while let Some((known, end)) = starts.pop() {
            let old_end = ends.get(&known).copied().unwrap_or(0);
            if end <= old_end {
                continue;
            }
            ends.insert(known, end);
            let runs = &self.subjects[known].runs;
            let first_new = runs.partition_point(|&position| position < old_end);
            for &position in runs[first_new..].iter().take_while(|&&at| at < end) {
                let entry = &self.entries[position];
                for run_id in &entry.follows {
                    followed.insert(run_id.as_str());
                    if let Some(earlier) = self.entry(run_id) {
                        starts.extend(self.start_at(earlier, entry.is_own()));
                    }
                }
                if entry.is_own() {
                    taken_up.extend(entry.run.taken_up.iter().map(|&id| (id, position)));
                }
            }
        }

        let mut lost = BTreeSet::new();
        if !self.losses.is_empty() {
            tags.extend(ends.keys().map(|&known| tag(&self.subjects[known].key)));
        }
        for loss in &self.losses {
            if tags.contains(&loss.subject)
                || tags.contains(&loss.content)
                || followed.contains(loss.run_id.as_str())
            {
                lost.insert(loss.run_id.clone());
            }
        }
        Line {
            subject: subject.clone(),
            lost,
            ends,
            taken_up,
            ..Line::default()
        }
    }

    /// The reviews with this content's hash, of the same kind of subject, oldest first.
    pub(super) fn runs_on<'a>(&'a self, content: &str, like: &SubjectNote) -> Vec<&'a Entry> {
        let mut runs = Vec::new();
        for &position in self.runs_by_content.get(content).into_iter().flatten() {
            let entry = &self.entries[position];
            if let Some(subject) = &entry.run.subject
                && subject.noun() == like.noun()
            {
                runs.push(entry);
            }
        }
        runs
    }

    /// What a new round is to refer to: the last run of each other name in the line, and those that
    /// were lost under other names.
    pub(super) fn last_under_other_names(&self, line: &Line) -> Vec<String> {
        let own = self.subject_by_key.get(&line.subject.key);
        let starts = Vec::from_iter(own.map(|&known| (known, usize::MAX)));
        let reached = self.line_from(&line.subject, starts, HashSet::new());

        let mut run_ids = Vec::from_iter(line.lost.difference(&reached.lost).cloned());
        for (known, &end) in &line.ends {
            let runs = &self.subjects[*known].runs;
            if let Some(&last) = runs.iter().rfind(|&&position| position < end)
                && reached
                    .ends
                    .get(known)
                    .is_none_or(|&reached| reached <= last)
            {
                run_ids.push(self.entries[last].run.run_id.clone());
            }
        }
        run_ids
    }
}
