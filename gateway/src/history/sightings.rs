//! Looks in a subject for the code that known problems quote, so that they follow it.
//!
//! Code goes from branch to branch by `git switch -c`, a stash, a rebase or a squash, and from file
//! to file by a move. Git's names do not show that, and the code itself does.

use crate::error::Result;
use crate::snapshot::listing::is_inside;
use crate::subject::{Subject, Texts};
use crate::workspace::Workspace;
use extrev_policy::evidence::Searchable;
use extrev_policy::file_text::{self, FileText};
use extrev_policy::finding::Evidence;
use extrev_record::problem::{Problem, State};
use extrev_record::timeline::{Line, Sightings, Timeline};
use std::cell::OnceCell;
use std::collections::BTreeMap;

type ByFile<'a> = BTreeMap<&'a str, Vec<Problem<'a>>>;

/// `line` is the subject's line, with no sightings yet.
pub fn find(
    workspace: &Workspace,
    timeline: &Timeline,
    subject: &Subject,
    mut line: Line,
) -> Result<Sightings> {
    let search = Search {
        workspace,
        subject,
        texts: subject.texts(),
        new_versions: OnceCell::new(),
    };
    let of_its_kind = timeline.problems().filter(|problem| {
        let reviewed = problem.lead.entry.run.reviewed_subject();
        reviewed.is_some_and(|reviewed| reviewed.noun() == subject.note.noun())
    });
    for (file, problems) in by_file(of_its_kind) {
        let touched = search.touched(file, problems);
        line.sightings
            .touched
            .extend(touched.iter().map(|problem| problem.id));
    }

    let standing = timeline.standing(&line);
    let mut problems = [standing.problems, standing.elsewhere].concat();
    problems.retain(|problem| problem.state != State::Fixed || problem.went_with_its_code());
    search.place(by_file(problems.into_iter()), &mut line.sightings)?;
    Ok(line.sightings)
}

/// The problems whose quote the user's own review found, by file. Any other could name a hidden
/// file, and so learn what it holds.
fn by_file<'a>(problems: impl Iterator<Item = Problem<'a>>) -> ByFile<'a> {
    let mut by_file = ByFile::new();
    for problem in problems {
        let finding = problem.lead.finding;
        if problem.lead.entry.is_own()
            && finding.evidence == Some(Evidence::Found)
            && is_inside(finding.file.as_bytes())
        {
            by_file.entry(&finding.file).or_default().push(problem);
        }
    }
    by_file
}

struct Search<'a> {
    workspace: &'a Workspace,
    subject: &'a Subject,
    texts: BTreeMap<String, Texts<'a>>,
    /// Of every file in the subject. They are made only if some problem's file is gone.
    new_versions: OnceCell<Vec<(String, Searchable)>>,
}

impl Search<'_> {
    /// Those of one file's problems whose code the subject adds or removes.
    fn touched<'a>(&self, file: &str, mut problems: Vec<Problem<'a>>) -> Vec<Problem<'a>> {
        if !self.subject.note.is_change() {
            // Documents share stock sentences, so only one that took another's place counts.
            let was_moved = !self.workspace.tree.join(file).exists();
            problems.retain(|problem| was_moved && self.new_home_of(problem).is_some());
            return problems;
        }
        let Some(texts) = self.texts.get(file) else {
            return Vec::new();
        };
        let old = searchable(file, texts.old.unwrap_or_default());
        let new = searchable(file, texts.new.unwrap_or_default());
        problems.retain(|problem| {
            let finding = problem.lead.finding;
            old.copies_of(finding) != new.copies_of(finding)
        });
        problems
    }

    /// Notes for each problem the file in which its code stands, or that it is gone.
    fn place(&self, mut problems: ByFile, sightings: &mut Sightings) -> Result<()> {
        let files = problems.keys().copied();
        let (changed, unchanged): (Vec<_>, Vec<_>) =
            files.partition(|file| self.texts.contains_key(*file));
        let mut look_in = |file: &str, bytes: &[u8]| {
            let text = searchable(file, bytes);
            for problem in problems.remove(file).unwrap_or_default() {
                let is_there = text.copies_of(problem.lead.finding) > 0;
                sightings
                    .files
                    .insert(problem.id, is_there.then(|| file.to_owned()));
            }
        };
        for file in changed {
            if let Some(bytes) = self.texts[file].new {
                look_in(file, bytes);
            }
        }
        self.subject
            .read_files(self.workspace, &unchanged, &mut look_in)?;

        // Those that are left lay in files that are gone.
        for problem in problems.values().flatten() {
            sightings
                .files
                .insert(problem.id, self.new_home_of(problem));
        }
        Ok(())
    }

    /// The file of the subject that holds a problem's code.
    fn new_home_of(&self, problem: &Problem) -> Option<String> {
        let versions = self.new_versions.get_or_init(|| {
            let mut versions = Vec::new();
            for (file, texts) in &self.texts {
                versions.extend(
                    texts
                        .new
                        .map(|bytes| (file.clone(), searchable(file, bytes))),
                );
            }
            versions
        });
        let mut versions = versions.iter();
        let (file, _) = versions.find(|(_, text)| text.copies_of(problem.lead.finding) > 0)?;
        Some(file.clone())
    }
}

fn searchable(file: &str, bytes: &[u8]) -> Searchable {
    Searchable::new(file, &file_text::escape(&FileText::of(bytes).bytes))
}
