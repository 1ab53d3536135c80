//! Lists the files of a work tree that git does not ignore, and finds what is there besides.

use super::content::MAX_FILE_BYTES;
use super::{encrypted, entries, split};
use crate::error::{Context, Error, Result};
use crate::files;
use crate::git::{Git, SUBMODULE_MODE, as_path, fields, pointer};
use crate::scratch::Scratch;
use extrev_policy::patterns::Patterns;
use rayon::prelude::*;
use std::collections::HashSet;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// An entry of git's index or of a tree.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Blob {
    pub mode: u32,
    pub id: String,
}

pub type Stored = (Vec<u8>, Blob);

/// The files of a commit or, with none, of the index. Sorted, and each path once.
pub fn stored_in(git: &Git, commit: Option<&str>) -> Result<Vec<Stored>> {
    let mut files = match commit {
        Some(commit) => Vec::from_iter(stored(&git.run(&["ls-tree", "-z", "-r", commit])?, 2)),
        None => Vec::from_iter(stored(&git.run(&["ls-files", "-z", "--stage"])?, 1)),
    };
    files.sort_by(|a, b| a.0.cmp(&b.0));
    files.dedup_by(|a, b| a.0 == b.0);
    Ok(files)
}

/// Parses `ls-files --stage` or `ls-tree`. Objects can be forged, so a path that would leave the tree is dropped.
pub fn stored(output: &[u8], id_field: usize) -> impl Iterator<Item = Stored> {
    fields(output).filter_map(move |line| {
        let (about, path) = line.split_at(memchr::memchr(b'\t', line)?);
        let about: Vec<_> = str::from_utf8(about).ok()?.split(' ').collect();
        let blob = Blob {
            mode: u32::from_str_radix(about[0], 8).ok()?,
            id: about.get(id_field)?.to_string(),
        };
        is_inside(&path[1..]).then(|| (path[1..].to_vec(), blob))
    })
}

pub fn is_inside(path: &[u8]) -> bool {
    path.split(|&byte| byte == b'/')
        .all(|name| !matches!(name, b"" | b"." | b".."))
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<Vec<u8>>,
    /// Those that their repository keeps encrypted.
    pub encrypted: Vec<Vec<u8>>,
    /// Linked worktrees, which agents make inside the checkout. Each is a copy where no anchored pattern matches.
    pub worktrees: Vec<Vec<u8>>,
}

const LIST: [&str; 6] = [
    "ls-files",
    "-z",
    "-t",
    "--stage",
    "--others",
    "--exclude-standard",
];

/// Tracked and untracked files, with those of submodules and nested repositories by their own rules.
pub fn in_repository(git: &Git) -> Result<Listing> {
    let (files, nested) = parse(&git.run(&LIST)?);
    let own = Listing {
        encrypted: encrypted::among(git, files.iter().map(Vec::as_slice))?,
        files,
        worktrees: Vec::new(),
    };
    with_nested(git, own, nested)
}

/// The same for a folder that is no repository. Only git knows all of its rules, so it is lent an empty one.
pub fn in_plain_folder(tree: &Path) -> Result<Listing> {
    let Ok(git) = Git::new(tree) else {
        return Ok(Listing {
            files: by_walking(tree, tree, true)?,
            ..Listing::default()
        });
    };
    let empty = Scratch::new()?;
    for folder in ["objects", "refs"] {
        files::create_private_folder(&empty.path().join(folder))?;
    }
    files::create(&empty.path().join("HEAD"), "ref: refs/heads/main\n")?;
    let lent = format!("--git-dir={}", empty.path().display());
    let (files, nested) = parse(&git.run(&[&[lent.as_str()], &LIST[..]].concat())?);
    let own = Listing {
        files,
        ..Listing::default()
    };
    with_nested(&git, own, nested)
}

/// The files in the output of [`LIST`], and the submodules and nested repositories.
fn parse(output: &[u8]) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let (mut files, mut nested) = (Vec::new(), Vec::new());
    for line in fields(output) {
        match line.split_at_checked(2) {
            Some((b"? ", path)) => match path.strip_suffix(b"/") {
                Some(folder) => nested.push(folder.to_vec()),
                None => files.push(path.to_vec()),
            },
            Some((_, entry)) => stored(entry, 1).for_each(|(path, blob)| {
                if blob.mode == SUBMODULE_MODE {
                    nested.push(path)
                } else {
                    files.push(path)
                }
            }),
            None => {}
        }
    }
    (files, nested)
}

fn with_nested(git: &Git, mut listing: Listing, mut nested: Vec<Vec<u8>>) -> Result<Listing> {
    nested.retain(|folder| is_checked_out(git.tree(), folder));
    listing.worktrees = nested
        .extract_if(.., |folder| {
            pointer::is_linked(&git.tree().join(as_path(folder)))
        })
        .collect();
    let inner = nested
        .par_iter()
        .map(|folder| Ok((folder, in_repository(&git.inside(folder))?)));
    for (folder, inner) in inner.collect::<Result<Vec<_>>>()? {
        let from_the_top = |path: Vec<u8>| [folder, &b"/"[..], &path].concat();
        listing
            .files
            .extend(inner.files.into_iter().map(from_the_top));
        listing
            .encrypted
            .extend(inner.encrypted.into_iter().map(from_the_top));
        listing
            .worktrees
            .extend(inner.worktrees.into_iter().map(from_the_top));
    }
    Ok(listing)
}

/// The files of a commit that git no longer tracks and now ignores.
pub fn ignored_since(git: &Git, commit: &str) -> Result<HashSet<Vec<u8>>> {
    let index = stored_in(git, None)?;
    let mut untracked = Vec::new();
    for (path, _) in stored_in(git, Some(commit))? {
        if index.binary_search_by_key(&&path, |(it, _)| it).is_err() {
            untracked.push(path);
        }
    }
    if untracked.is_empty() {
        return Ok(HashSet::new());
    }
    let with_tree = format!("--with-tree={commit}");
    let args = [
        "ls-files",
        "-z",
        "--cached",
        "--ignored",
        "--exclude-standard",
        &with_tree,
    ];
    let listed = git.without_index().run(&args)?;
    let by_work_tree: HashSet<_> = fields(&listed).collect();
    let absent = absent_ignore_files(git, &index, &untracked)?;
    untracked.retain(|path| {
        let matches = |(folder, patterns): &(Vec<u8>, Patterns)| {
            let inside = path.strip_prefix(&folder[..]);
            inside.is_some_and(|inside| patterns.matches(inside))
        };
        by_work_tree.contains(&path[..]) || absent.iter().any(matches)
    });
    Ok(untracked.into_iter().collect())
}

/// The `.gitignore` files above `paths` that a sparse checkout lacks: each one's folder with a slash, and its patterns.
fn absent_ignore_files(
    git: &Git,
    index: &[Stored],
    paths: &[Vec<u8>],
) -> Result<Vec<(Vec<u8>, Patterns)>> {
    const NAME: &[u8] = b".gitignore";
    let above = folders(paths.iter().map(Vec::as_slice));
    let mut absent = Vec::new();
    for (path, blob) in index {
        let (folder, name) = split(path);
        if name == NAME && above.contains(folder) && !git.tree().join(as_path(path)).exists() {
            absent.push((path[..path.len() - NAME.len()].to_vec(), blob.id.as_str()));
        }
    }
    let ids: Vec<_> = absent.iter().map(|&(_, id)| id).collect();
    let mut found = Vec::new();
    git.blobs(&ids, MAX_FILE_BYTES, &mut |at, bytes| {
        let patterns = bytes.and_then(Patterns::of_gitignore);
        found.push(patterns.map(|patterns| (absent[at].0.clone(), patterns)));
    })?;
    let found: Option<_> = found.into_iter().collect();
    found.ok_or_else(|| Error::usage("a .gitignore in git's index is too long to read"))
}

/// Whether a submodule has a work tree here, and is not a link to one elsewhere.
pub fn is_checked_out(tree: &Path, folder: &[u8]) -> bool {
    super::Folder::beneath(tree, folder).is_ok()
        && pointer::is_checkout(&tree.join(as_path(folder)))
}

/// Files in and beneath `start`. With `ignoring`, git's ignore files apply although git is not installed.
pub fn by_walking(tree: &Path, start: &Path, ignoring: bool) -> Result<Vec<Vec<u8>>> {
    let mut walk = ignore::WalkBuilder::new(start);
    walk.standard_filters(ignoring)
        .hidden(false)
        .ignore(false)
        .parents(false)
        .require_git(false)
        .current_dir(tree);
    let mut files = Vec::new();
    for entry in walk
        .filter_entry(|entry| entry.file_name() != ".git")
        .build()
        .take(super::MAX_FILES * 2)
    {
        // The rest of an ignore file that could not be read would show what it hides.
        if let Some(fault) = entry.as_ref().ok().and_then(|entry| entry.error()) {
            return Err(fault).at("read an ignore file in", start);
        }
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {}
            Ok(entry) => files.push(
                entry
                    .path()
                    .strip_prefix(tree)
                    .at("list", start)?
                    .as_os_str()
                    .as_bytes()
                    .to_vec(),
            ),
            // A folder that cannot be listed shows nothing.
            Err(fault) if fault.io_error().is_some() => {}
            Err(fault) => return Err(fault).at("list", start),
        }
    }
    Ok(files)
}

/// Every folder that holds one of the paths at any depth. The top one is empty.
pub fn folders<'a>(paths: impl IntoIterator<Item = &'a [u8]>) -> HashSet<&'a [u8]> {
    let mut folders = HashSet::from([&[][..]]);
    for path in paths {
        let mut folder = split(path).0;
        while folders.insert(folder) {
            folder = split(folder).0;
        }
    }
    folders
}

/// What lies beside the listed files and worktrees. A folder stands for all in it, and ends in a slash.
pub fn unlisted(tree: &Path, listed: &[Vec<u8>], worktrees: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let folders = folders(listed.iter().chain(worktrees).map(Vec::as_slice));
    let beside = |folder: &&[u8]| {
        let real = super::Folder::beneath(tree, folder).is_ok();
        let found = entries(&tree.join(as_path(folder)))
            .filter(|_| real)
            .filter_map(|entry| {
                let mut path = as_path(folder)
                    .join(entry.file_name())
                    .into_os_string()
                    .into_vec();
                if listed.binary_search(&path).is_ok()
                    || folders.contains(&path[..])
                    || worktrees.contains(&path)
                {
                    return None;
                }
                if entry.file_type().ok()?.is_dir() {
                    entries(&entry.path()).next()?;
                    path.push(b'/');
                }
                Some(path)
            });
        Vec::from_iter(found)
    };
    folders.par_iter().flat_map_iter(beside).collect()
}
