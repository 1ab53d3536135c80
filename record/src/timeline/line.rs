//! A line of work: the rounds on one subject, under its present name and under former ones.

use super::{Entry, Timeline};
use crate::chain::journal::tag;
use crate::problem::{Problem, Report, State};
use crate::subject::SubjectNote;
use extrev_policy::finding::Severity;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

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
    /// For each subject of the timeline that is in the line, the position before which it is.
    ends: BTreeMap<usize, usize>,
}

/// The problems of a line.
#[derive(Default)]
pub struct Standing<'a> {
    /// The open ones first, and among those the most severe.
    pub problems: Vec<Problem<'a>>,
    /// Problems of the branch that do not concern the subject's own files.
    pub elsewhere: Vec<Problem<'a>>,
}

/// The runs of a line, or of the whole timeline, that come before a position.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    line: Option<&'a Line>,
    end: usize,
}

impl<'a> Span<'a> {
    pub const ALL: Self = Self {
        line: None,
        end: usize::MAX,
    };

    pub fn of(line: &'a Line) -> Self {
        Self {
            line: Some(line),
            end: usize::MAX,
        }
    }

    fn through(self, entry: &Entry) -> Self {
        Self {
            end: entry.position + 1,
            ..self
        }
    }

    pub fn holds(self, entry: &Entry) -> bool {
        let end_of_line = match self.line {
            Some(line) => entry.subject.and_then(|subject| line.ends.get(&subject)),
            None => Some(&usize::MAX),
        };
        end_of_line.is_some_and(|&end| entry.position < end.min(self.end))
    }
}

impl Timeline {
    /// The line of a subject as it is now. `former_keys` are other names that git knows it by.
    ///
    /// A review of the very same content under any name is in it too, so a change keeps its
    /// problems from the work tree to the index to a commit, and a file through `git mv`.
    pub fn line(&self, subject: &SubjectNote, former_keys: &[String]) -> Line {
        let mut starts = Vec::new();
        let mut contents = BTreeSet::new();
        let mut tags = HashSet::new();
        if subject.needs_a_reviewer() {
            contents.insert(subject.hash.as_str());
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
                if let Some(earlier) = &self.entries[position].run.subject
                    && earlier.needs_a_reviewer()
                {
                    contents.insert(&earlier.hash);
                }
            }
        }
        for content in &contents {
            for entry in self.runs_on(content, subject) {
                starts.extend(entry.subject.map(|known| (known, entry.position + 1)));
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

    /// Adds all that the `starts` follow, and finds what was lost of them or under the `tags`.
    fn line_from(
        &self,
        subject: &SubjectNote,
        mut starts: Vec<(usize, usize)>,
        mut tags: HashSet<String>,
    ) -> Line {
        let mut ends = BTreeMap::new();
        let mut followed = HashSet::new();
        while let Some((known, end)) = starts.pop() {
            let old_end = ends.get(&known).copied().unwrap_or(0);
            if end <= old_end {
                continue;
            }
            ends.insert(known, end);
            let runs = &self.subjects[known].runs;
            let first_new = runs.partition_point(|&position| position < old_end);
            for &position in runs[first_new..].iter().take_while(|&&at| at < end) {
                for run_id in &self.entries[position].follows {
                    followed.insert(run_id.as_str());
                    if let Some(earlier) = self.entry(run_id) {
                        starts.extend(earlier.subject.map(|known| (known, earlier.position + 1)));
                    }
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
            ..Line::default()
        }
    }

    /// The reviews with this content's hash, of the same kind of subject, oldest first.
    pub(super) fn runs_on<'a>(&'a self, content: &str, like: &SubjectNote) -> Vec<&'a Entry> {
        let mut runs = Vec::new();
        for &position in self.runs_by_content.get(content).into_iter().flatten() {
            let entry = &self.entries[position];
            if let Some(subject) = &entry.run.subject
                && noun(&subject.key) == noun(&like.key)
            {
                runs.push(entry);
            }
        }
        runs
    }

    /// The last run of each other name in the line, which a new round is to refer to.
    pub(super) fn last_under_other_names(&self, line: &Line) -> Vec<String> {
        let own = self.subject_by_key.get(&line.subject.key);
        let starts = Vec::from_iter(own.map(|&known| (known, usize::MAX)));
        let reached = self.line_from(&line.subject, starts, HashSet::new()).ends;

        let mut run_ids = Vec::new();
        for (known, &end) in &line.ends {
            let runs = &self.subjects[*known].runs;
            if let Some(&last) = runs.iter().rfind(|&&position| position < end)
                && reached.get(known).is_none_or(|&reached| reached <= last)
            {
                run_ids.push(self.entries[last].run.run_id.clone());
            }
        }
        run_ids
    }

    /// The problems of a line, as they stand for its content.
    ///
    /// What was open when that very content was last reviewed is open in it still: a fix in a later
    /// version does not mend an earlier one.
    pub fn standing(&self, line: &Line) -> Standing<'_> {
        let span = Span::of(line);
        let earlier_visits = self.last_rounds_on_content(line);
        let mut standing = Standing::default();
        for trail in self.trails_in(line) {
            let trail = &self.trails[trail];
            let Some(mut problem) = Problem::after(span, trail, self) else {
                continue;
            };
            for &visit in &earlier_visits {
                if trail.has_changed_since(visit)
                    && let Some(then) = Problem::after(span.through(visit), trail, self)
                    && then.is_open()
                    && (problem.state != State::Open || then.severity > problem.severity)
                {
                    problem = then;
                }
            }
            if line.own_files_only && !concerns(&problem, &line.subject) {
                standing.elsewhere.push(problem);
            } else {
                standing.problems.push(problem);
            }
        }
        standing.problems.sort_by_key(rank);
        standing
    }

    fn trails_in(&self, line: &Line) -> Vec<usize> {
        let mut trails = Vec::new();
        for &known in line.ends.keys() {
            trails.extend(&self.subjects[known].trails);
        }
        trails.sort_unstable();
        trails.dedup();
        trails
    }

    /// The last round on the subject's content, and the last on that content in the same project.
    fn last_rounds_on_content(&self, line: &Line) -> Vec<&Entry> {
        let mut rounds = self.runs_on(&line.subject.hash, &line.subject);
        rounds.retain(|entry| entry.run.is_round() && Span::of(line).holds(entry));
        let last_own = rounds.iter().rfind(|entry| entry.is_own());
        let snapshot = line.snapshot.as_deref();
        let in_same_project = rounds
            .iter()
            .rfind(|entry| snapshot.is_some() && entry.run.snapshot() == snapshot);
        let last_rounds = [rounds.last(), last_own, in_same_project];
        last_rounds.into_iter().flatten().copied().collect()
    }
}

/// Open problems first, and among those the most severe.
fn rank(problem: &Problem) -> (State, Reverse<Severity>) {
    (problem.state, Reverse(problem.severity))
}

/// `spec`, `plan`, `account` or `change`.
fn noun(key: &str) -> &str {
    key.split_once(':').map_or(key, |(noun, _)| noun)
}

/// Whether a problem lies in a file that the change touches, or was caused by a change to one.
fn concerns(problem: &Problem, change: &SubjectNote) -> bool {
    problem
        .reports()
        .any(|report| report_concerns(report, change))
}

fn report_concerns(report: Report, change: &SubjectNote) -> bool {
    let file = &report.finding.file;
    let Some(reviewed) = &report.entry.run.subject else {
        return true;
    };
    if reviewed.hash == change.hash || change.touches(file) {
        return true;
    }
    if reviewed.files.is_empty() {
        // Version 1 of the format did not list the files.
        return file.is_empty() && change.needs_a_reviewer();
    }
    let lies_outside_its_change = !reviewed.files.contains(file);
    lies_outside_its_change && reviewed.files.iter().any(|file| change.touches(file))
}

impl SubjectNote {
    /// The branch of a change, or `commit-…` for a detached HEAD or a single commit.
    pub fn branch(&self) -> Option<&str> {
        self.key.strip_prefix("change:")
    }

    fn touches(&self, file: &String) -> bool {
        self.files.contains(file) || self.left_out.contains_key(file)
    }
}
