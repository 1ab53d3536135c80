//! The snapshot: a private copy of the visible files, with known secrets replaced. It is all that a reviewer sees.

pub mod content;
pub mod encrypted;
mod env_files;
mod git_history;
mod inventory;
pub mod listing;
pub mod rules;

pub use inventory::{Inventory, Version};

use crate::error::{Context, Error, Result};
use crate::git::{Git, Object, as_path};
use crate::workspace::Workspace;
use crate::{files, interrupt};
use content::{Content, Folder, MAX_FILE_BYTES};
use extrev_policy::file_text::FileText;
use extrev_policy::reason::Reason;
use extrev_policy::secrets::{Redactor, Tally};
use extrev_policy::{hash, text, visibility};
use inventory::Entry;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

const MAX_FILES: usize = 500_000;
const MAX_TOTAL_BYTES: u64 = 4 << 30;
const NARROW: &str =
    "have git ignore large folders, or list them under workflow.external_review_hide";

/// Files as the subject read them, or `None` where it found none, so that the snapshot shows the same version.
pub type Pinned = BTreeMap<Vec<u8>, Option<Content>>;

#[non_exhaustive]
pub struct Snapshot {
    pub root: PathBuf,
    /// SHA-256 over every file's name and redacted content.
    pub hash: String,
    /// The files that it holds, sorted.
    pub files: Vec<Vec<u8>>,
    pub hidden: Vec<(Vec<u8>, Reason)>,
    /// The files in which something was replaced.
    pub redacted: Vec<(Vec<u8>, Tally)>,
    /// git's object store, when `--history` opens it.
    pub objects: Option<PathBuf>,
}

/// What became of one file.
enum Copied {
    File {
        hash: [u8; 32],
        redacted: Tally,
    },
    /// Links are made last, so that nothing is ever written through one.
    Link {
        to: Vec<u8>,
        redacted: Tally,
    },
    LeftOut(Reason),
    Gone,
}

struct Copier<'a> {
    redactor: &'a Redactor,
    shown: Vec<Vec<u8>>,
    total: AtomicU64,
}

impl Snapshot {
    pub fn copy(
        workspace: &Workspace,
        inventory: Inventory,
        pinned: &Pinned,
        redactor: &Redactor,
        root: PathBuf,
    ) -> Result<Self> {
        let Inventory {
            mut visible,
            mut hidden,
            shown,
        } = inventory;
        visible.retain(|entry| !pinned.contains_key(&entry.path));
        let present = pinned.iter().filter(|(_, content)| content.is_some());
        visible.extend(present.map(|(path, _)| Entry {
            path: path.clone(),
            blob: None,
        }));
        if visible.len() > MAX_FILES {
            return Err(Error::usage(format!(
                "the project has more than {MAX_FILES} visible files; {NARROW}"
            )));
        }
        visible.sort_by(|a, b| split(&a.path).cmp(&split(&b.path)));
        let folders: BTreeSet<_> = visible
            .iter()
            .map(|entry| split(&entry.path).0)
            .chain([&[][..]])
            .collect();
        folders
            .par_iter()
            .try_for_each(|folder| files::create_private_folder(&root.join(as_path(folder))))?;

        let copier = Copier {
            redactor,
            shown,
            total: AtomicU64::new(0),
        };
        let (mut copies, mut stored) = (Vec::new(), Vec::new());
        for (entry, copied) in
            visible
                .iter()
                .zip(copier.copy_from_tree(&workspace.tree, &root, &visible, pinned)?)
        {
            match copied {
                Some(copied) => copies.push((&entry.path, copied)),
                None => stored.push(entry),
            }
        }
        let from_git = copier.copy_from_git(&workspace.tree, &root, &stored)?;
        copies.extend(stored.iter().map(|entry| &entry.path).zip(from_git));
        copies.sort_by_key(|(path, _)| *path);

        let (mut files, mut hashes, mut redacted_files) = (Vec::new(), Vec::new(), Vec::new());
        for (path, copied) in copies {
            let (hash, redacted) = match copied {
                Copied::File { hash, redacted } => (hash, redacted),
                Copied::Link { to, redacted }
                    if symlink(as_path(&to), root.join(as_path(path))).is_ok() =>
                {
                    (hash::raw([b"link to ", &to[..]].concat()), redacted)
                }
                Copied::Link { .. } | Copied::Gone => continue,
                Copied::LeftOut(why) => {
                    hidden.push((path.clone(), why));
                    continue;
                }
            };
            hashes.push(hash);
            redacted_files.extend((!redacted.0.is_empty()).then(|| (path.clone(), redacted)));
            files.push(path.clone());
        }
        hidden.sort();
        let hash = hash::of_parts(
            files
                .iter()
                .zip(&hashes)
                .flat_map(|(path, hash)| [&path[..], &hash[..]]),
        );
        Ok(Self {
            root,
            hash,
            files,
            hidden,
            redacted: redacted_files,
            objects: None,
        })
    }

    /// The file that a reviewer's path names: that very path, or the only one that ends in it. Links are not followed.
    pub fn read(&self, path: &str) -> Option<(String, String)> {
        let exact = self
            .files
            .binary_search_by(|file| file[..].cmp(path.as_bytes()))
            .ok()
            .map(|at| &self.files[at]);
        let file = exact.or_else(|| {
            let ending = format!("/{path}");
            let mut alike = self
                .files
                .iter()
                .filter(|file| file.ends_with(ending.as_bytes()));
            alike.next().filter(|_| alike.next().is_none())
        })?;
        match content::read(&self.root, file) {
            Ok(Some(Content::File { bytes, .. })) => {
                let text = String::from_utf8_lossy(&FileText::of(&bytes).bytes).into_owned();
                Some((text::path(file), text))
            }
            _ => None,
        }
    }
}

/// A path's folder and name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    memchr::memrchr(b'/', path).map_or((&[][..], path), |at| (&path[..at], &path[at + 1..]))
}

impl Copier<'_> {
    /// `None` for a stored file that the work tree does not hold as it is. Most it does, and git is slow to unpack them.
    fn copy_from_tree(
        &self,
        tree: &Path,
        root: &Path,
        entries: &[Entry],
        pinned: &Pinned,
    ) -> Result<Vec<Option<Copied>>> {
        // One job for each folder: the kernel makes files in one folder one at a time.
        let by_folder = entries
            .par_chunk_by(|a, b| split(&a.path).0 == split(&b.path).0)
            .map(|entries| {
                let folder = split(&entries[0].path).0;
                let (source, target) = (
                    Folder::beneath(tree, folder),
                    Folder::beneath(root, folder).at("open", root)?,
                );
                let copy = |entry: &Entry| {
                    let write =
                        |content: &Content| self.write(&target, &entry.path, content).map(Some);
                    if let Some(Some(content)) = pinned.get(&entry.path) {
                        return write(content);
                    }
                    match (
                        &entry.blob,
                        source
                            .as_ref()
                            .map_or(Ok(None), |source| source.read(split(&entry.path).1)),
                    ) {
                        (Some(blob), Ok(Some(found)))
                            if hash::is_git_blob(&blob.id, found.bytes()) =>
                        {
                            write(&Content::from_git(blob.mode, found.bytes()))
                        }
                        (Some(_), _) => Ok(None),
                        (None, Ok(Some(content))) => write(&content),
                        (None, Ok(None)) => Ok(Some(Copied::Gone)),
                        (None, Err(why)) => Ok(Some(Copied::LeftOut(why))),
                    }
                };
                entries.iter().map(copy).collect::<Result<Vec<_>>>()
            });
        Ok(by_folder
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    }

    fn copy_from_git(&self, tree: &Path, root: &Path, entries: &[&Entry]) -> Result<Vec<Copied>> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let git = Git::new(tree)?;
        let share = entries
            .len()
            .div_ceil(rayon::current_num_threads())
            .max(500);
        let shares = entries.par_chunks(share).map(|entries| {
            let blobs: Vec<_> = entries.iter().flat_map(|entry| &entry.blob).collect();
            let mut copies = Vec::new();
            let ids: Vec<_> = blobs.iter().map(|blob| blob.id.as_str()).collect();
            git.objects(&ids, MAX_FILE_BYTES, &mut |at, object| {
                copies.push(match object {
                    Object::Content(bytes) => {
                        let content = Content::from_git(blobs[at].mode, bytes);
                        self.write_beneath(root, &entries[at].path, &content)
                    }
                    Object::TooLarge => Ok(Copied::LeftOut(Reason::TooLarge)),
                    Object::Missing => Ok(Copied::LeftOut(Reason::NotFetched)),
                });
            })?;
            copies.into_iter().collect::<Result<Vec<_>>>()
        });
        Ok(shares
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    }

    fn write_beneath(&self, root: &Path, path: &[u8], content: &Content) -> Result<Copied> {
        let target = Folder::beneath(root, split(path).0).at("open", root)?;
        self.write(&target, path, content)
    }

    fn write(&self, target: &Folder, path: &[u8], content: &Content) -> Result<Copied> {
        interrupt::check()?;
        let is_shown = self.shown.iter().any(|shown| shown == path);
        if visibility::steers_a_cli(path) && !is_shown {
            return Ok(Copied::LeftOut(Reason::Steering));
        }
        let mut redacted = Tally::default();
        let (bytes, executable) = match content {
            Content::File { bytes, executable } => (bytes, *executable),
            Content::Link(to) => {
                let to = self.redactor.redact(to, &mut redacted).into_owned();
                return Ok(Copied::Link { to, redacted });
            }
        };
        if visibility::is_archive(bytes) && !is_shown {
            return Ok(Copied::LeftOut(Reason::Archive));
        }
        if visibility::is_exported_page(bytes) && !is_shown {
            return Ok(Copied::LeftOut(Reason::ExportedPage));
        }
        if self.total.fetch_add(bytes.len() as u64, Ordering::Relaxed) > MAX_TOTAL_BYTES {
            return Err(Error::usage(format!(
                "the project's visible files exceed 4 GiB; {NARROW}"
            )));
        }
        let clean = self.redactor.redact_file(path, bytes, &mut redacted);
        match target.create(split(path).1, &clean, executable) {
            // git's index can still name a file where a folder now stands.
            Err(fault) if fault.kind() == std::io::ErrorKind::AlreadyExists => {
                return Ok(Copied::Gone);
            }
            written => written.at("write the snapshot's copy of", as_path(path))?,
        }
        Ok(Copied::File {
            hash: hash::raw(&clean),
            redacted,
        })
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
