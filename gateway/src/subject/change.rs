//! The files that a change touches, before and after. Each is either reviewed or named as left out.

use super::range::{self, Scope};
use super::versions::{self, Changed};
use super::withholding::Withholding;
use super::{Reader, binary, masked, self_hidden};
use crate::error::{Error, Result};
use crate::git::{Git, as_path};
use crate::snapshot::content::Content;
use crate::snapshot::{Pinned, Version};
use extrev_policy::secrets::{KnownValues, is_env_file, may_hold_code};
use extrev_policy::visibility::{self, Visibility, is_within};
use extrev_policy::{hash, text};
use extrev_record::subject::SubjectNote;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

pub struct Change {
    pub note: SubjectNote,
    pub(super) name: String,
    pub(super) label: String,
    pub(super) version: Version,
    /// The reviewed files as they were. What they became is pinned for the snapshot.
    pub(super) before: Pinned,
}

impl Change {
    pub fn read(reader: Reader, scope: &Scope, known: &mut KnownValues) -> Result<(Self, Pinned)> {
        if !reader.workspace.is_repository {
            return Err(Error::usage(
                "this folder is not in a git repository, so it has no changes to review",
            ));
        }
        let git = Git::new(&reader.workspace.tree)?;
        if let (true, Scope::Commit(revision) | Scope::Base(Some(revision))) =
            (reader.only_visible, scope)
        {
            range::refuse_unreachable(&git, revision)?;
        }
        let (range, files) = versions::changed(&git, scope)?;
        let touches = |name| files.iter().any(|file| as_path(&file.path).ends_with(name));
        let attributes_changed = touches(".gitattributes");
        let ignores_changed = touches(".gitignore");
        let ignored = if ignores_changed {
            range::untracked(&git, true)?
        } else {
            Vec::new()
        };
        let withholding = Withholding::of(reader, &git, &range, &files)?;
        let reader = Reader {
            rules: &withholding.rules,
            ..reader
        };

        let (mut before, mut after, mut left_out) = (Pinned::new(), Pinned::new(), BTreeMap::new());
        let mut self_hidden = Vec::new();
        for Changed {
            path,
            old,
            new,
            is_tracked,
        } in files
        {
            let deleted = new == Ok(None);
            let withheld = withholding.reason(&path);
            if withheld.is_some() && is_env_file(&path) {
                [&old, &new]
                    .into_iter()
                    .flatten()
                    .flatten()
                    .for_each(|file| known.add_env_file(file.bytes()));
            }
            let why = match (withheld, old, new) {
                // Records change with every run, and are no part of anyone's work.
                (Some(visibility::RECORDS), ..) if is_a_record(&path, is_tracked, reader.rules) => {
                    continue;
                }
                (Some(why), ..) | (_, Err(why), _) | (.., Err(why)) => why,
                (_, Ok(old), Ok(new))
                    if new
                        .iter()
                        .chain(&old)
                        .take(1)
                        .any(|f| binary::is_binary(f.bytes())) =>
                {
                    "binary"
                }
                (_, Ok(old), Ok(new)) => {
                    before.insert(path.clone(), old);
                    after.insert(path, new);
                    continue;
                }
            };
            // Each of these could be code that the change keeps from its review, unless a config asks for that.
            let evades = match withheld {
                Some(why) => {
                    [visibility::RECORDS, visibility::IGNORED].contains(&why)
                        || may_hold_code(&path)
                }
                None => why != versions::NESTED && !binary::is_media(&path),
            };
            let allowed = reader.rules.by_config(&path).filter(|_| evades);
            self_hidden.extend((evades && !deleted && allowed.is_none()).then(|| path.clone()));
            left_out.insert(path, allowed.unwrap_or(why));
        }
        let mut by_new_rule =
            self_hidden::by_config(reader, &git, (&range.base, &withholding.at_base), &left_out)?;
        let may_be_new = |why| {
            (attributes_changed && why == visibility::ENCRYPTED)
                || (ignores_changed && why == visibility::IGNORED)
        };
        by_new_rule.extend(
            left_out
                .iter()
                .filter(|(_, why)| may_be_new(**why))
                .map(|(path, _)| path.clone()),
        );
        if scope.ends_in_work_tree() {
            by_new_rule.extend(self_hidden::by_gitignore(
                &before,
                &after,
                &ignored,
                reader.rules,
            ));
        }
        left_out.extend(
            by_new_rule
                .iter()
                .map(|path| (path.clone(), "withheld by a rule that this change adds")),
        );
        self_hidden.extend(masked::find(
            reader,
            &range.version,
            &before,
            &after,
            known,
        )?);
        let note = SubjectNote {
            key: format!("change:{}", range.name),
            label: format!("{} ({})", range.label, text::count(before.len(), "file")),
            hash: content_hash(&before, &after, &left_out),
            commit: range.head,
            base: range.base,
            files_reviewed: before.len() as u64,
            files_changed: None,
            files: before.keys().map(|path| text::path(path)).collect(),
            left_out: left_out
                .iter()
                .map(|(path, why)| (text::path(path), why.to_string()))
                .collect(),
            self_hidden: BTreeSet::from_iter(self_hidden.iter().chain(&by_new_rule))
                .into_iter()
                .map(|path| text::path(path))
                .collect(),
            file: String::new(),
        };
        Ok((
            Self {
                note,
                name: range.name,
                label: range.label,
                version: range.version,
                before,
            },
            after,
        ))
    }
}

/// Whether extrev wrote a file that lies among its records, as far as the name tells.
fn is_a_record(path: &[u8], is_tracked: bool, rules: &Visibility) -> bool {
    let (stem, ending) =
        memchr::memrchr(b'.', path).map_or((path, &[][..]), |dot| path.split_at(dot));
    let is_companion = matches!(ending, b".flock" | b".lock" | b".extrev-draft")
        || ending.starts_with(b".damaged-");
    let path = if is_companion { stem } else { path };
    let (file, name) = (
        as_path(path),
        as_path(path)
            .file_name()
            .unwrap_or_default()
            .as_encoded_bytes(),
    );
    // The temp folder and the like hold files of any name, where a CI job has put them in the checkout.
    let is_loose = !is_tracked && !file.iter().any(|folder| folder == ".extrev");
    [".extrev/history.json", ".extrev/.gitignore"]
        .iter()
        .any(|record| file.ends_with(record))
        || (name.starts_with(b"external-review-") && name.ends_with(b".json"))
        || rules
            .records
            .iter()
            .any(|records| path == records || (is_loose && is_within(path, records)))
}

/// The same for one change whether it is uncommitted, staged or committed. No withheld content goes into it.
fn content_hash(before: &Pinned, after: &Pinned, left_out: &BTreeMap<Vec<u8>, &str>) -> String {
    let side = |content: &Option<Content>| match content {
        Some(Content::File { bytes, executable }) => {
            format!("file {executable} {}", hash::of(bytes))
        }
        Some(Content::Link(to)) => format!("link {}", hash::of(to)),
        None => String::new(),
    };
    let reviewed = before.par_iter().map(|(path, old)| {
        hash::of_parts([path, side(old).as_bytes(), side(&after[path]).as_bytes()])
    });
    hash::of_parts(
        reviewed
            .collect::<Vec<_>>()
            .into_iter()
            .chain(left_out.keys().map(hash::of)),
    )
}
