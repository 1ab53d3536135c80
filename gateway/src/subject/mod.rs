//! What a reviewer is asked about: a document, a change or a question. Its hash binds the record to that content.

mod binary;
mod change;
mod diff;
mod document;
mod hunks;
mod masked;
mod range;
mod renames;
mod self_hidden;
mod versions;
mod withholding;

pub use change::Change;
pub use document::{Document, Source};
pub use range::Scope;

use crate::error::{Error, Result};
use crate::git::Git;
use crate::snapshot::content::{self, Content};
use crate::snapshot::{Pinned, Version, listing};
use crate::workspace::Workspace;
use extrev_policy::outcome::Kind;
use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use extrev_policy::visibility::Visibility;
use extrev_policy::{hash, text};
use extrev_record::subject::SubjectNote;

/// The most that a reviewer is asked to read as one subject.
pub const MAX_BYTES: usize = 4 << 20;
const RULE_FILES: [&str; 3] = ["REVIEW.md", "AGENTS.md", "CLAUDE.md"];
const MAX_RULE_BYTES: usize = 32 << 10;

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
    /// What the user should know about how the subject was chosen. Each is one safe line.
    pub remarks: Vec<String>,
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
}

impl Subject {
    /// `known` learns the values in any env file that the change touches.
    pub fn read(reader: Reader, choice: &Choice, known: &mut KnownValues) -> Result<Self> {
        let (choice, noun) = (choice.clone(), choice.noun());
        match &choice {
            Choice::Change(scope) => {
                let (change, pinned) = Change::read(reader, scope, known)?;
                let (note, slug, version) = (
                    change.note.clone(),
                    slug(&change.name),
                    change.version.clone(),
                );
                Ok(Self {
                    choice,
                    note,
                    slug,
                    version,
                    pinned,
                    remarks: Vec::new(),
                    body: Body::Change(change.into()),
                })
            }
            Choice::Spec(source)
            | Choice::Plan(source)
            | Choice::Question(source)
            | Choice::Task(source)
            | Choice::Account(source) => {
                let document = Document::read(reader, source, noun)?;
                let hash = hash::of(&document.text);
                let (key, label) = match document.name.as_str() {
                    "" => (format!("{noun}:{hash}"), format!("the {noun}")),
                    name => (format!("{noun}:{name}"), format!("the {noun} {name}")),
                };
                let name = document
                    .name
                    .rsplit('/')
                    .next()
                    .filter(|name| !name.is_empty())
                    .unwrap_or(noun);
                let slug = slug(name.strip_suffix(".md").unwrap_or(name));
                let note = SubjectNote {
                    key,
                    label,
                    hash,
                    file: document.name.clone(),
                    ..SubjectNote::default()
                };
                Ok(Self {
                    choice,
                    note,
                    slug,
                    version: Version::WorkTree,
                    pinned: Pinned::new(),
                    remarks: Vec::new(),
                    body: Body::Document(document),
                })
            }
        }
    }

    /// Why there is nothing to review, if so. That is never a pass.
    pub fn emptiness(&self) -> Option<String> {
        let Body::Change(change) = &self.body else {
            return None;
        };
        (self.note.files_reviewed == 0).then(|| match self.note.left_out.len() {
            0 => format!("nothing changed in {}", change.label),
            n => format!(
                "only {} changed in {}, which extrev leaves out",
                text::count(n, "file"),
                change.label
            ),
        })
    }

    pub fn render(&self, redactor: &Redactor, redacted: &mut Tally) -> Result<Rendered> {
        match &self.body {
            Body::Change(change) => diff::render(change, &self.pinned, redactor, redacted),
            Body::Document(document) => {
                let text = redactor.redact_str(&document.text, redacted).into_owned();
                Ok(Rendered {
                    parts: vec![(document.name.clone(), text.clone())],
                    text,
                })
            }
        }
    }

    /// The commit that the subject belongs to, and the project's rules for reviewers.
    ///
    /// The rules come from the base revision, so a change cannot rewrite those that it is judged by.
    pub fn context(&self, reader: Reader) -> Result<(String, Vec<Document>)> {
        let tree = &reader.workspace.tree;
        let names = RULE_FILES
            .into_iter()
            .filter(|name| reader.rules.withheld(name.as_bytes()).is_none());
        let stored = |git: &Git, commit: &str, names: Vec<&str>| {
            let mut found = range::files_at(git, commit, &names)?;
            if !found.is_empty() {
                let ignored = listing::ignored_since(git, commit)?;
                found.retain(|(name, _)| !ignored.contains(name) || reader.rules.is_shown(name));
            }
            Ok::<_, Error>(found)
        };
        let (commit, found) = match &self.body {
            _ if !reader.workspace.is_repository => {
                let read =
                    |name: &str| Some((name.into(), content::read(tree, name.as_bytes()).ok()??));
                let mut found: Vec<(Vec<u8>, _)> = names.filter_map(read).collect();
                if !found.is_empty() {
                    let listed = listing::in_plain_folder(tree)?.files;
                    found.retain(|(name, _)| listed.contains(name) || reader.rules.is_shown(name));
                }
                (String::new(), found)
            }
            Body::Change(_) => (
                self.note.commit.clone(),
                stored(&Git::new(tree)?, &self.note.base, Vec::from_iter(names))?,
            ),
            Body::Document(_) => {
                let git = Git::new(tree)?;
                let head = git.commit("HEAD")?.unwrap_or_default();
                let found = stored(
                    &git,
                    &head,
                    Vec::from_iter(names.filter(|name| tree.join(name).exists())),
                )?;
                (head, found)
            }
        };
        let rules = found
            .into_iter()
            .filter_map(|(name, content): (Vec<u8>, _)| {
                let Content::File { bytes, .. } = content else {
                    return None;
                };
                let mut text = String::from_utf8_lossy(&bytes)
                    .trim_start_matches('\u{feff}')
                    .replace("\r\n", "\n");
                // At a line's end, so that no half of a secret is left for the redactor to miss.
                if text.len() > MAX_RULE_BYTES {
                    text.truncate(
                        text[..text.floor_char_boundary(MAX_RULE_BYTES)]
                            .rfind('\n')
                            .unwrap_or(0),
                    );
                    text.push_str("\n[the rest is cut]");
                }
                Some(Document {
                    name: text::path(&name),
                    text,
                })
            });
        Ok((commit, rules.collect()))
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
