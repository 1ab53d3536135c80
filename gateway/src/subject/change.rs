//! The files that a change touches, before and after. Each is either reviewed or named as left out.
//!
//! git is asked only for names and stored objects, so no attribute, filter or diff driver shapes what is reviewed.

use super::range::{self, Range, Scope};
use super::{Reader, self_hidden};
use crate::error::{Error, Result};
use crate::git::{Git, SUBMODULE_MODE, as_path, fields};
use crate::snapshot::content::{self, Content, Found, MAX_FILE_BYTES};
use crate::snapshot::listing::{self, Blob};
use crate::snapshot::{Pinned, Version};
use extrev_policy::record::SubjectNote;
use extrev_policy::secrets::{KnownValues, is_env_file};
use extrev_policy::visibility::{self, is_within};
use extrev_policy::{hash, text};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Both versions of all changed files are held in memory.
const MAX_TOTAL_BYTES: usize = 512 << 20;

pub struct Change {
    pub note: SubjectNote,
    pub(super) name: String,
    pub(super) version: Version,
    /// The reviewed files as they were. What they became is pinned for the snapshot.
    pub(super) before: BTreeMap<Vec<u8>, Option<Content>>,
}

/// Where the two versions of one path are.
#[derive(Default)]
struct Sides {
    old: Option<Blob>,
    new: Option<Blob>,
}

impl Change {
    pub fn read(reader: Reader, scope: &Scope, known: &mut KnownValues) -> Result<(Self, Pinned)> {
        if !reader.workspace.is_repository {
            return Err(Error::usage("this folder is not in a git repository, so it has no changes to review"));
        }
        let git = Git::new(&reader.workspace.tree)?;
        let uncommitted = matches!(scope, Scope::Uncommitted);
        let tracked = || Range::of(&git, scope).and_then(|range| Ok((compare(&git, &range)?, range)));
        let (tracked, loose) = rayon::join(tracked, || if uncommitted { loose(&git) } else { Ok(Vec::new()) });
        let (mut paths, range) = tracked?;
        for (path, mode) in loose? {
            paths.entry(path).or_default().new = Some(Blob { mode, id: String::new() });
        }
        let contents = load(&git, &paths, uncommitted)?;
        // Untracking a file and ignoring it shows as a deletion, whose lines are the very ones to be kept in.
        let lingers =
            |(path, sides): (&Vec<u8>, &Sides)| sides.new.is_none() && git.tree().join(as_path(path)).exists();
        let rules_changed = paths.keys().any(|path| as_path(path).ends_with(".gitignore"));
        let ignored =
            if rules_changed || paths.iter().any(lingers) { range::untracked(&git, true)? } else { Vec::new() };
        let is_ignored =
            |path: &[u8]| ignored.iter().any(|ignored| is_within(path, ignored.strip_suffix(b"/").unwrap_or(ignored)));

        let (mut before, mut after, mut left_out) = (BTreeMap::new(), Pinned::new(), BTreeMap::new());
        for ((path, sides), (old, new)) in paths.into_iter().zip(contents) {
            let withheld = reader
                .rules
                .withheld(&path)
                .or((sides.new.is_none() && is_ignored(&path)).then_some(visibility::IGNORED));
            if withheld.is_some() && is_env_file(&path) {
                [&old, &new].into_iter().flatten().flatten().for_each(|file| known.add_env_file(file.bytes()));
            }
            let binary = |file: &Option<Content>| {
                file.as_ref().is_some_and(|file| file.bytes().iter().take(8000).any(|&b| b == 0))
            };
            let why = match (old, new) {
                // git lists a file whose time stamp alone has changed.
                (Ok(old), Ok(new))
                    if old.as_ref().map(Content::bytes) == new.as_ref().map(Content::bytes) && sides.same_mode() =>
                {
                    continue;
                }
                _ if withheld.is_some() => withheld.unwrap_or_default(),
                (Err(why), _) | (_, Err(why)) => why,
                (Ok(old), Ok(new)) if binary(if new.is_some() { &new } else { &old }) => "binary",
                (Ok(old), Ok(new)) => {
                    before.insert(path.clone(), old);
                    after.insert(path, new);
                    continue;
                }
            };
            // Records change with every run, and are no part of anyone's work.
            if why != visibility::RECORDS {
                left_out.insert(path, why);
            }
        }
        let mut self_hidden = self_hidden::by_config(reader, &git, &range.base, &left_out)?;
        if uncommitted {
            self_hidden.extend(self_hidden::by_gitignore(&before, &after, &ignored, reader.rules));
        }
        left_out.extend(self_hidden.iter().map(|path| (path.clone(), "withheld by a rule that this change adds")));
        let note = SubjectNote {
            key: format!("change:{}", range.name),
            label: format!("{} ({})", range.label, text::count(before.len(), "file")),
            hash: content_hash(&before, &after, &left_out),
            commit: range.head,
            base: range.base,
            files_reviewed: before.len() as u64,
            left_out: left_out.iter().map(|(path, why)| (text::path(path), why.to_string())).collect(),
            self_hidden: self_hidden.iter().map(|path| text::path(path)).collect(),
            file: String::new(),
        };
        Ok((Self { note, name: range.name, version: range.version, before }, after))
    }
}

impl Sides {
    fn same_mode(&self) -> bool {
        self.old.as_ref().map(|blob| blob.mode) == self.new.as_ref().map(|blob| blob.mode)
    }
}

/// The same for one change whether it is uncommitted, staged or committed. No withheld content goes into it.
fn content_hash(before: &Pinned, after: &Pinned, left_out: &BTreeMap<Vec<u8>, &str>) -> String {
    let side = |content: &Option<Content>| match content {
        Some(Content::File { bytes, executable }) => format!("file {executable} {}", hash::of(bytes)),
        Some(Content::Link(to)) => format!("link {}", hash::of(to)),
        None => String::new(),
    };
    let reviewed = before
        .par_iter()
        .map(|(path, old)| hash::of_parts([path, side(old).as_bytes(), side(&after[path]).as_bytes()]));
    hash::of_parts(reviewed.collect::<Vec<_>>().into_iter().chain(left_out.keys().map(hash::of)))
}

/// The paths that differ between the two ends of a range.
fn compare(git: &Git, range: &Range) -> Result<BTreeMap<Vec<u8>, Sides>> {
    let base = match range.base.as_str() {
        "" => git.line(&["hash-object", "-t", "tree", "/dev/null"])?.unwrap_or_default(),
        base => base.to_owned(),
    };
    let raw = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty"];
    let output = match &range.version {
        Version::Commit(head) => git.run(&[&["diff-tree"], &raw[..], &[&base, head, "--"]].concat())?,
        Version::Index => git.run(&[&["diff-index", "--cached"], &raw[..], &[&base, "--"]].concat())?,
        Version::WorkTree => {
            let args = [&["diff-index"], &raw[..], &[&base, "--"]].concat();
            git.run(&args).or_else(|_| without_filters(git)?.run(&args))?
        }
    };
    let (mut paths, mut fields) = (BTreeMap::new(), fields(&output));
    while let Some((about, path)) = fields.next().zip(fields.next()) {
        let about = String::from_utf8_lossy(&about[1..]);
        let [old_mode, new_mode, old_id, new_id, status] = Vec::from_iter(about.split(' '))[..] else { continue };
        if status == "U" {
            return Err(Error::usage(format!("{} has a merge conflict; resolve it first", text::path(path))));
        }
        let blob = |mode, id: &str| {
            u32::from_str_radix(mode, 8).ok().filter(|&mode| mode != 0).map(|mode| Blob { mode, id: id.into() })
        };
        if listing::is_inside(path) {
            paths.insert(path.to_vec(), Sides { old: blob(old_mode, old_id), new: blob(new_mode, new_id) });
        }
    }
    Ok(paths)
}

/// For a file saved in the same second as the index, git runs its filter, and fails if a required one cannot start.
fn without_filters(git: &Git) -> Result<Git> {
    let required = git.line(&["config", "--name-only", "--get-regexp", r"^filter\..*\.required$"])?.unwrap_or_default();
    let filters = required.lines().filter_map(|key| key.strip_suffix("required"));
    let settings =
        filters.flat_map(|filter| ["required=false", "clean=", "process="].map(|off| format!("{filter}{off}")));
    Ok(settings.fold(git.clone(), Git::with))
}

/// What `diff-index` does not see: untracked files and repositories, and submodules with edits inside.
fn loose(git: &Git) -> Result<Vec<(Vec<u8>, u32)>> {
    let with_mode = |path: Vec<u8>| match path.strip_suffix(b"/") {
        Some(repository) => (repository.to_vec(), SUBMODULE_MODE),
        None => (path, libc::S_IFREG | 0o644),
    };
    let mut loose: Vec<_> = range::untracked(git, false)?.into_iter().map(with_mode).collect();
    if git.tree().join(".gitmodules").exists() {
        let index = git.run(&["ls-files", "-z", "--stage"])?;
        for (path, _) in listing::stored(&index, 1).filter(|(_, blob)| blob.mode == SUBMODULE_MODE) {
            if listing::is_checked_out(git.tree(), &path) && is_edited(&git.inside(&path))? {
                loose.push((path, SUBMODULE_MODE));
            }
        }
    }
    Ok(loose)
}

fn is_edited(git: &Git) -> Result<bool> {
    let paths = compare(git, &Range::of(git, &Scope::Uncommitted)?)?;
    Ok(!loose(git)?.is_empty() || load(git, &paths, true)?.iter().any(|(old, new)| old != new || old.is_err()))
}

/// Both versions of each path, the newer one from the work tree or from git.
fn load(git: &Git, paths: &BTreeMap<Vec<u8>, Sides>, from_work_tree: bool) -> Result<Vec<(Found, Found)>> {
    let total = AtomicUsize::new(0);
    let fits = |bytes: &[u8]| total.fetch_add(bytes.len(), Ordering::Relaxed) < MAX_TOTAL_BYTES;
    let absent = |blob: Option<&Blob>| match blob {
        Some(blob) if blob.mode == SUBMODULE_MODE => Err("submodule or nested repository"),
        _ => Ok(None),
    };
    let from_git = |side: fn(&Sides) -> Option<&Blob>| {
        let mut found: Vec<Found> = paths.values().map(|sides| absent(side(sides))).collect();
        let stored = paths.values().enumerate().filter_map(|(at, sides)| Some((at, side(sides)?)));
        let stored: Vec<_> = stored.filter(|(at, _)| found[*at].is_ok()).collect();
        git.blobs(
            &Vec::from_iter(stored.iter().map(|(_, blob)| blob.id.as_str())),
            MAX_FILE_BYTES,
            &mut |n, bytes| {
                let (at, blob) = stored[n];
                let content = bytes.filter(|bytes| fits(bytes)).map(|bytes| Content::from_git(blob.mode, bytes));
                found[at] = content.map(Some).ok_or(visibility::TOO_LARGE);
            },
        )?;
        Ok::<_, Error>(found)
    };
    let read = |(path, sides): (&Vec<u8>, &Sides)| match absent(sides.new.as_ref()) {
        Ok(_) if sides.new.is_some() => Ok(content::read(git.tree(), path)?.filter(|content| fits(content.bytes()))),
        other => other,
    };
    let new =
        || if from_work_tree { Ok(paths.par_iter().map(read).collect()) } else { from_git(|sides| sides.new.as_ref()) };
    let (old, new) = rayon::join(|| from_git(|sides| sides.old.as_ref()), new);
    if total.into_inner() >= MAX_TOTAL_BYTES {
        return Err(Error::usage("the changed files exceed 512 MiB; have git ignore generated ones, or review less"));
    }
    Ok(old?.into_iter().zip(new?).collect())
}
