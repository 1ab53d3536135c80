//! What a reviewer is asked about: a document, a change or a question. Its hash binds the record to that content.

mod attributes;
mod change;
mod changed_paths;
mod contents;
mod deadline;
mod diff;
mod document;
mod edits;
mod file_diff;
mod fitting;
mod hunks;
mod lfs;
mod masked;
mod new_rules;
mod project_rules;
mod range;
mod remarks;
mod renames;
mod sorting;
mod texts;
mod withholding;
mod work_tree;

pub use change::Change;
pub use deadline::Deadline;
pub use document::{Document, Source};
pub use range::{Scope, commit_name};
pub use texts::Texts;

use crate::error::{Error, Result};
use crate::git::Git;
use crate::snapshot::{Pinned, Version};
use crate::workspace::Workspace;
use extrev_policy::outcome::Kind;
use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use extrev_policy::visibility::Visibility;
use extrev_policy::{hash, text};
use extrev_record::subject::SubjectNote;

/// The most that a reviewer is asked to read as one subject.
pub const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub enum Choice {
    Spec(Source),
    /// A plan to review.
    Plan(Source),
    Change(Scope),
    Question(Source),
    /// Work to make a plan for.
    Task(Source),
    /// Another agent's account of its work.
    Account(Source),
}

impl Choice {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Spec(_) | Self::Plan(_) | Self::Change(_) => Kind::Review,
            Self::Question(_) => Kind::Ask,
            Self::Task(_) => Kind::Plan,
            Self::Account(_) => Kind::Audit,
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Self::Spec(_) => "spec",
            Self::Plan(_) => "plan",
            Self::Change(_) => "diff",
            Self::Question(_) => "question",
            Self::Task(_) => "task",
            Self::Account(_) => "account",
        }
    }
}

/// What reading a subject needs to know.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub workspace: &'a Workspace,
    pub rules: &'a Visibility,
    /// The caller may be under prompt injection, so a named file must be one that a reviewer could see anyway.
    pub only_visible: bool,
}

pub struct Subject {
    pub choice: Choice,
    pub note: SubjectNote,
    pub slug: String,
    pub version: Version,
    pub pinned: Pinned,
    /// When [`Subject::render`] gives up.
    pub deadline: Deadline,
    body: Body,
}

enum Body {
    Document(Document),
    Change(Box<Change>),
}

/// A subject as it is sent.
#[derive(Default)]
pub struct Rendered {
    pub text: String,
    /// Texts in which a quote may lie, by file name.
    pub parts: Vec<(String, String)>,
    /// For a diff, the files that take the most room in it, with their bytes, largest first.
    pub largest_files: Vec<(String, u64)>,
}

impl Subject {
    /// `known` learns the values in any env file that the change touches.
    pub fn read(reader: Reader, choice: &Choice, known: &mut KnownValues) -> Result<Self> {
        match choice {
            Choice::Change(scope) => {
                Ok(Self::of_change(choice, Change::read(reader, scope, known)?))
            }
            Choice::Spec(source)
            | Choice::Plan(source)
            | Choice::Question(source)
            | Choice::Task(source)
            | Choice::Account(source) => {
                let document = Document::read(reader, source, choice.noun())?;
                Ok(Self::of_document(choice, document))
            }
        }
    }

    fn of_change(choice: &Choice, change: Change) -> Self {
        Self {
            choice: choice.clone(),
            note: change.note.clone(),
            slug: slug(&change.range.name),
            version: change.range.version.clone(),
            pinned: change.files.after.clone(),

            deadline: Deadline::default(),
            body: Body::Change(change.into()),
        }
    }

    fn of_document(choice: &Choice, document: Document) -> Self {
        let noun = choice.noun();
        let hash = hash::of(&document.text);
        let (key, label) = match document.name.as_str() {
            "" => (format!("{noun}:{hash}"), format!("the {noun}")),
            name => (format!("{noun}:{name}"), format!("the {noun} {name}")),
        };
        let file_name = match document.name.rsplit('/').next() {
            Some("") | None => noun,
            Some(name) => name.strip_suffix(".md").unwrap_or(name),
        };
        Self {
            choice: choice.clone(),
            note: SubjectNote {
                key,
                label,
                hash,
                file: document.name.clone(),
                ..SubjectNote::default()
            },
            slug: slug(file_name),
            version: Version::WorkTree,
            pinned: Pinned::new(),

            deadline: Deadline::default(),
            body: Body::Document(document),
        }
    }

    /// Why there is nothing for a model to review, if so.
    pub fn emptiness(&self) -> Option<String> {
        let Body::Change(change) = &self.body else {
            return None;
        };
        (self.note.files_reviewed == 0).then(|| match self.note.left_out.len() {
            0 => format!("nothing changed in {}", change.range.label),
            n => format!(
                "only {} changed in {}, which extrev leaves out",
                text::count(n, "file"),
                change.range.label
            ),
        })
    }

    /// The subject as it is sent. `redacted` counts what was replaced in it.
    pub fn render(&self, redactor: &Redactor, redacted: &mut Tally) -> Result<Rendered> {
        match &self.body {
            Body::Change(change) => diff::render(&change.files, redactor, redacted, self.deadline),
            Body::Document(document) => {
                let text = redactor
                    .redact_document(&document.name, &document.text, redacted)
                    .into_owned();
                Ok(Rendered {
                    parts: vec![(document.name.clone(), text.clone())],
                    text,
                    largest_files: Vec::new(),
                })
            }
        }
    }

    /// The commit that the subject belongs to, and the project's rules for reviewers.
    ///
    /// The rules come from the base revision, so a change cannot rewrite those that it is judged by.
    pub fn context(&self, reader: Reader) -> Result<(String, Vec<Document>)> {
        let tree = &reader.workspace.tree;
        if !reader.workspace.is_repository {
            return Ok((String::new(), project_rules::in_plain_folder(reader)?));
        }
        let mut names = project_rules::NAMES.to_vec();
        if let Body::Change(_) = self.body {
            let rules = project_rules::in_commit(reader, &self.note.base, &names)?;
            return Ok((self.note.commit.clone(), rules));
        }
        let head = Git::new(tree)?.commit("HEAD")?.unwrap_or_default();
        names.retain(|name| tree.join(name).exists());
        let rules = project_rules::in_commit(reader, &head, &names)?;
        Ok((head, rules))
    }
}

fn slug(name: &str) -> String {
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() || "._-".contains(c) {
            c
        } else {
            '-'
        }
    };
    // A run's id starts with it, and is given back as an argument.
    let slug: String = name
        .chars()
        .map(plain)
        .skip_while(|&c| c == '-')
        .take(80)
        .collect();
    if slug.is_empty() {
        "extrev".into()
    } else {
        slug
    }
}

fn too_large(what: &str, advice: &str) -> Error {
    Error::usage(format!(
        "{what} is larger than the limit of 4 MiB; {advice}"
    ))
}
