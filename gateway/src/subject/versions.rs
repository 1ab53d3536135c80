//! Finds the paths that a change touches, and reads both versions of each.
//!
//! git is asked only for names and stored objects, so no attribute, filter or diff driver shapes what is reviewed.

use super::binary;
use super::range::{self, Range, Scope};
use crate::error::{Error, Result};
use crate::git::{Git, SUBMODULE_MODE, as_path, fields};
use crate::snapshot::Version;
use crate::snapshot::content::{self, Content, Found, MAX_FILE_BYTES};
use crate::snapshot::listing::{self, Blob};
use extrev_policy::{hash, text, visibility};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Both versions of all changed files are held in memory.
const MAX_TOTAL_BYTES: usize = 512 << 20;
pub const NESTED: &str = "submodule or nested repository";

/// One path that really differs.
pub struct Changed {
    pub path: Vec<u8>,
    pub old: Found,
    pub new: Found,
    pub is_tracked: bool,
}

/// Where the two versions of one path are. An untracked file has no id.
#[derive(Default)]
struct Sides {
    old: Option<Blob>,
    new: Option<Blob>,
}

pub fn changed(git: &Git, scope: &Scope) -> Result<(Range, Vec<Changed>)> {
    let uncommitted = scope.ends_in_work_tree();
    let tracked = || Range::of(git, scope).and_then(|range| Ok((compare(git, &range)?, range)));
    let (tracked, loose) = rayon::join(tracked, || {
        if uncommitted {
            loose(git)
        } else {
            Ok(Vec::new())
        }
    });
    let (mut paths, range) = tracked?;
    for (path, mode) in loose? {
        paths.entry(path).or_default().new = Some(Blob {
            mode,
            id: String::new(),
        });
    }
    let mut changed = differing(git, paths, uncommitted)?;
    // With no other change there is no review to pass, and that case has to be quick.
    if uncommitted && !changed.is_empty() {
        let mut paths = overlooked(git)?;
        changed
            .iter()
            .for_each(|file| drop(paths.remove(&file.path)));
        // Where neither version can be read, nothing says that they differ.
        changed.extend(
            differing(git, paths, true)?
                .into_iter()
                .filter(|file| file.old.is_ok() || file.new.is_ok()),
        );
    }
    Ok((range, changed))
}

/// Files that git was told not to look at, as assume-unchanged or skip-worktree. A sparse checkout lacks some.
fn overlooked(git: &Git) -> Result<BTreeMap<Vec<u8>, Sides>> {
    let index = git.run(&["ls-files", "-z", "-v", "--stage"])?;
    let marked = fields(&index).filter_map(|line| match line {
        [b'h' | b's' | b'S', b' ', entry @ ..] => listing::stored(entry, 1).next(),
        _ => None,
    });
    let present =
        marked.filter(|(path, _)| git.tree().join(as_path(path)).symlink_metadata().is_ok());
    Ok(present
        .map(|(path, blob)| {
            (
                path,
                Sides {
                    old: Some(blob.clone()),
                    new: Some(blob),
                },
            )
        })
        .collect())
}

fn differing(
    git: &Git,
    paths: BTreeMap<Vec<u8>, Sides>,
    from_work_tree: bool,
) -> Result<Vec<Changed>> {
    let mut contents = load(git, &paths, from_work_tree)?;
    if from_work_tree {
        convert_line_ends(git, paths.keys().zip(&mut contents));
    }
    let changed = paths
        .into_iter()
        .zip(contents)
        .filter(|(_, (old, new))| !is_same(old, new));
    let changed = changed.map(|((path, sides), (old, new))| {
        let is_tracked = sides.old.is_some() || sides.new.is_some_and(|blob| !blob.id.is_empty());
        Changed {
            path,
            old,
            new,
            is_tracked,
        }
    });
    Ok(changed.collect())
}

/// Makes CRLF into LF where git would on commit, so that the committed change is the one that was reviewed.
fn convert_line_ends<'a>(
    git: &Git,
    files: impl Iterator<Item = (&'a Vec<u8>, &'a mut (Found, Found))>,
) {
    let has_crlf = |bytes: &[u8]| memchr::memmem::find(bytes, b"\r\n").is_some();
    let candidates = files.filter_map(|(path, contents)| match contents {
        // git leaves a file that it already stores with CRLF.
        (Ok(Some(old)), _) if has_crlf(old.bytes()) => None,
        (_, Ok(Some(Content::File { bytes, .. }))) if has_crlf(bytes) => {
            Some((str::from_utf8(path).ok()?, bytes))
        }
        _ => None,
    });
    for files in Vec::from_iter(candidates).chunks_mut(500) {
        let ask = Vec::from_iter(
            ["hash-object", "--"]
                .into_iter()
                .chain(files.iter().map(|(path, _)| *path)),
        );
        // It fails on a file with a required filter, and the files then stay as they are.
        let ids = git.line(&ask).ok().flatten().unwrap_or_default();
        for ((_, bytes), id) in files.iter_mut().zip(ids.lines()) {
            let lines = bytes.split_inclusive(|&byte| byte == b'\n');
            let converted = Vec::from_iter(lines.flat_map(|line| {
                line.strip_suffix(b"\r\n")
                    .map_or([line, b""], |text| [text, b"\n"])
            }))
            .concat();
            if hash::is_git_blob(id, &converted) {
                **bytes = converted;
            }
        }
    }
}

/// git lists a file whose time stamp alone has changed.
fn is_same(old: &Found, new: &Found) -> bool {
    match (old, new) {
        (Ok(Some(old)), Ok(Some(new))) => old == new || binary::points_to(old.bytes(), new.bytes()),
        (old, new) => old.is_ok() && old == new,
    }
}

/// The paths that differ between the two ends of a range.
fn compare(git: &Git, range: &Range) -> Result<BTreeMap<Vec<u8>, Sides>> {
    let base = match range.base.as_str() {
        "" => git
            .line(&["hash-object", "-t", "tree", "/dev/null"])?
            .unwrap_or_default(),
        base => base.to_owned(),
    };
    let raw = [
        "-r",
        "-z",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--ignore-submodules=dirty",
    ];
    let output = match &range.version {
        Version::Commit(head) => {
            git.run(&[&["diff-tree"], &raw[..], &[&base, head, "--"]].concat())?
        }
        Version::Index => git.run(
            &[
                &["diff-index", "--cached", "--ita-invisible-in-index"],
                &raw[..],
                &[&base, "--"],
            ]
            .concat(),
        )?,
        Version::WorkTree => {
            let args = [&["diff-index"], &raw[..], &[&base, "--"]].concat();
            git.run(&args)
                .or_else(|_| without_filters(git)?.run(&args))?
        }
    };
    let (mut paths, mut fields) = (BTreeMap::new(), fields(&output));
    while let Some((about, path)) = fields.next().zip(fields.next()) {
        let about = String::from_utf8_lossy(&about[1..]);
        let [old_mode, new_mode, old_id, new_id, status] = Vec::from_iter(about.split(' '))[..]
        else {
            continue;
        };
        if status == "U" {
            return Err(Error::usage(format!(
                "{} has a merge conflict; resolve it first",
                text::path(path)
            )));
        }
        let blob = |mode, id: &str| {
            u32::from_str_radix(mode, 8)
                .ok()
                .filter(|&mode| mode != 0)
                .map(|mode| Blob {
                    mode,
                    id: id.into(),
                })
        };
        if listing::is_inside(path) {
            paths.insert(
                path.to_vec(),
                Sides {
                    old: blob(old_mode, old_id),
                    new: blob(new_mode, new_id),
                },
            );
        }
    }
    Ok(paths)
}

/// For a file saved in the same second as the index, git runs its filter, and fails if a required one cannot start.
fn without_filters(git: &Git) -> Result<Git> {
    let required = git
        .line(&[
            "config",
            "--name-only",
            "--get-regexp",
            r"^filter\..*\.required$",
        ])?
        .unwrap_or_default();
    let filters = required
        .lines()
        .filter_map(|key| key.strip_suffix("required"));
    let settings = filters.flat_map(|filter| {
        ["required=false", "clean=", "process="].map(|off| format!("{filter}{off}"))
    });
    Ok(settings.fold(git.clone(), Git::with))
}

/// What `diff-index` does not see: untracked files and repositories, and submodules with edits inside.
fn loose(git: &Git) -> Result<Vec<(Vec<u8>, u32)>> {
    let with_mode = |path: Vec<u8>| match path.strip_suffix(b"/") {
        Some(repository) => (repository.to_vec(), SUBMODULE_MODE),
        None => (path, libc::S_IFREG | 0o644),
    };
    let mut loose: Vec<_> = range::untracked(git, false)?
        .into_iter()
        .map(with_mode)
        .collect();
    if git.tree().join(".gitmodules").exists() {
        for (path, _) in listing::stored_in(git, None)?
            .into_iter()
            .filter(|(_, blob)| blob.mode == SUBMODULE_MODE)
        {
            if listing::is_checked_out(git.tree(), &path)
                && !changed(&git.inside(&path), &Scope::Uncommitted)?
                    .1
                    .is_empty()
            {
                loose.push((path, SUBMODULE_MODE));
            }
        }
    }
    Ok(loose)
}

/// Both versions of each path, the newer one from the work tree or from git.
fn load(
    git: &Git,
    paths: &BTreeMap<Vec<u8>, Sides>,
    from_work_tree: bool,
) -> Result<Vec<(Found, Found)>> {
    let total = AtomicUsize::new(0);
    let fits = |bytes: &[u8]| total.fetch_add(bytes.len(), Ordering::Relaxed) < MAX_TOTAL_BYTES;
    let absent = |blob: Option<&Blob>| match blob {
        Some(blob) if blob.mode == SUBMODULE_MODE => Err(NESTED),
        _ => Ok(None),
    };
    let from_git = |side: fn(&Sides) -> Option<&Blob>| {
        let mut found: Vec<Found> = paths.values().map(|sides| absent(side(sides))).collect();
        let stored = paths
            .values()
            .enumerate()
            .filter_map(|(at, sides)| Some((at, side(sides)?)));
        let stored: Vec<_> = stored.filter(|(at, _)| found[*at].is_ok()).collect();
        git.blobs(
            &Vec::from_iter(stored.iter().map(|(_, blob)| blob.id.as_str())),
            MAX_FILE_BYTES,
            &mut |n, bytes| {
                let (at, blob) = stored[n];
                let content = bytes
                    .filter(|bytes| fits(bytes))
                    .map(|bytes| Content::from_git(blob.mode, bytes));
                found[at] = content.map(Some).ok_or(visibility::TOO_LARGE);
            },
        )?;
        Ok::<_, Error>(found)
    };
    let read = |(path, sides): (&Vec<u8>, &Sides)| {
        absent(sides.new.as_ref())?;
        let Some(blob) = &sides.new else {
            return Ok(None);
        };
        let mut found = content::read(git.tree(), path)?.filter(|content| fits(content.bytes()));
        // Where `core.fileMode` is off, the file system's bit means nothing.
        if let Some(Content::File { executable, .. }) =
            found.as_mut().filter(|_| !blob.id.is_empty())
        {
            *executable = blob.mode & 0o100 != 0;
        }
        Ok(found)
    };
    let new = || {
        if from_work_tree {
            Ok(paths.par_iter().map(read).collect())
        } else {
            from_git(|sides| sides.new.as_ref())
        }
    };
    let (old, new) = rayon::join(|| from_git(|sides| sides.old.as_ref()), new);
    if total.into_inner() >= MAX_TOTAL_BYTES {
        return Err(Error::usage(
            "the changed files exceed 512 MiB; have git ignore generated ones, or review less",
        ));
    }
    Ok(old?.into_iter().zip(new?).collect())
}
