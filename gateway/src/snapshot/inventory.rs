//! Sorts a project's files into visible and hidden, and learns the secret values in the hidden ones.

use super::listing::{self, Blob, Listing};
use super::{content::MAX_FILE_BYTES, entries, rules};
use crate::error::Result;
use crate::files;
use crate::git::{Git, SUBMODULE_MODE, as_path, fields, pointer};
use crate::workspace::Workspace;
use extrev_policy::secrets::{KnownValues, is_env_file};
use extrev_policy::visibility::{self, Visibility};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use zeroize::Zeroizing;

/// Ignored folders are searched for env files this deep, and through this many entries each.
const SEARCH_DEPTH: usize = 3;
const SEARCH_ENTRIES: usize = 500;

/// Which version of the files to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Version {
    #[default]
    WorkTree,
    Index,
    Commit(String),
}

pub(super) struct Entry {
    pub path: Vec<u8>,
    /// `None` for a file of the work tree.
    pub blob: Option<Blob>,
}

pub struct Inventory {
    pub(super) visible: Vec<Entry>,
    /// Paths with the reason. A folder stands for all in it, and ends in a slash.
    pub hidden: Vec<(Vec<u8>, &'static str)>,
    /// What `--show` names. These are copied whatever they hold.
    pub(super) shown: Vec<Vec<u8>>,
}

impl Inventory {
    /// Adds the values in hidden env files and in the environment to `known`.
    pub fn take(
        workspace: &Workspace,
        version: &Version,
        rules: &Visibility,
        known: &mut KnownValues,
    ) -> Result<Self> {
        workspace.refuse_home()?;
        let tree = &workspace.tree;
        let git = workspace
            .is_repository
            .then(|| Git::new(tree))
            .transpose()?;
        let Listing {
            files: mut listed,
            encrypted,
            worktrees,
        } = git
            .as_ref()
            .map_or_else(|| listing::in_plain_folder(tree), listing::in_repository)?;
        let mut rules = rules::for_paths(tree, rules.clone(), listed.iter().map(Vec::as_slice))?;
        rules.encrypted.extend(encrypted);
        let is_absent = |path: &[u8]| rules::is_absent_config(tree, path);
        if let Some(git) = git
            .as_ref()
            .filter(|_| listed.iter().any(|path| is_absent(path)))
        {
            rules.others.extend(rules::stored_lists(
                git,
                &listing::stored_in(git, None)?,
                is_absent,
            )?);
        }
        let rules = &rules;
        let mut shown = Vec::new();
        for path in &rules.shown {
            shown.extend(listing::by_walking(tree, &tree.join(as_path(path)), false)?);
        }
        listed.extend(shown.clone());
        listed.sort_unstable();
        listed.dedup();

        let reason = |path: &[u8]| {
            rules
                .withheld(path.strip_suffix(b"/").unwrap_or(path))
                .unwrap_or(visibility::IGNORED)
        };
        let hidden = listing::unlisted(tree, &listed, &worktrees)
            .into_iter()
            .map(|path| (reason(&path), path));
        let worktrees = worktrees
            .iter()
            .map(|folder| (visibility::WORKTREE, [folder, &b"/"[..]].concat()));
        let hidden = hidden
            .chain(worktrees)
            .map(|(why, path)| (path, why))
            .collect();
        let mut inventory = Self {
            visible: Vec::new(),
            hidden,
            shown: rules.shown.clone(),
        };
        inventory.add(
            listed.into_iter().map(|path| Entry { path, blob: None }),
            rules,
        );
        inventory
            .hidden
            .iter()
            .for_each(|(path, _)| learn(tree, path, known));
        // A new worktree has none of the ignored env files, and all of the source that may repeat their values.
        if let Some(main) = pointer::main_checkout(tree) {
            let untracked =
                Git::new(&main)?
                    .inside(b"")
                    .run(&["ls-files", "-z", "--others", "--directory"])?;
            fields(&untracked).for_each(|path| learn(&main, path, known));
        }
        std::env::vars_os()
            .for_each(|(name, value)| known.add_variable(name.as_bytes(), value.as_bytes()));

        match (git, version) {
            (Some(git), Version::Index) => inventory.with_stored(&git, None, rules, shown, known),
            (Some(git), Version::Commit(id)) => {
                inventory.with_stored(&git, Some(id), rules, shown, known)
            }
            _ => Ok(inventory),
        }
    }

    /// Puts the files of a commit, or of the index, in place of the work tree's. Those that `--show` opens stay.
    fn with_stored(
        mut self,
        git: &Git,
        commit: Option<&str>,
        rules: &Visibility,
        mut shown: Vec<Vec<u8>>,
        known: &mut KnownValues,
    ) -> Result<Self> {
        let mut stored = listing::stored_in(git, commit)?;
        let mut rules = rules::for_paths(
            git.tree(),
            rules.clone(),
            stored.iter().map(|(path, _)| &path[..]),
        )?;
        rules
            .others
            .extend(rules::stored_lists(git, &stored, |path| {
                rules::is_absent_config(git.tree(), path)
            })?);
        let rules = &rules;
        let env_files = stored
            .iter()
            .filter(|(path, _)| is_env_file(path) && rules.withheld(path).is_some());
        let env_files: Vec<_> = env_files.map(|(_, blob)| blob.id.as_str()).collect();
        git.blobs(&env_files, MAX_FILE_BYTES, &mut |_, bytes| {
            known.add_env_file(bytes.unwrap_or_default())
        })?;
        shown.retain(|path| {
            stored
                .binary_search_by(|(stored, _)| stored.cmp(path))
                .is_err()
        });
        if let Some(commit) = commit {
            let ignored = listing::ignored_since(git, commit)?;
            let ignored = stored.extract_if(.., |(path, _)| {
                ignored.contains(path) && !rules.is_shown(path)
            });
            self.hidden
                .extend(ignored.map(|(path, _)| (path, visibility::IGNORED)));
        }
        self.visible.clear();
        self.add(
            shown.into_iter().map(|path| Entry { path, blob: None }),
            rules,
        );
        self.add(
            stored.into_iter().map(|(path, blob)| Entry {
                path,
                blob: Some(blob),
            }),
            rules,
        );
        self.hidden.sort();
        self.hidden.dedup();
        Ok(self)
    }

    fn add(&mut self, entries: impl Iterator<Item = Entry>, rules: &Visibility) {
        for entry in entries {
            let submodule = entry
                .blob
                .as_ref()
                .is_some_and(|blob| blob.mode == SUBMODULE_MODE);
            match rules
                .withheld(&entry.path)
                .or(submodule.then_some(visibility::SUBMODULE))
            {
                Some(why) => self.hidden.push((entry.path, why)),
                None => self.visible.push(entry),
            }
        }
    }

    pub fn is_visible(&self, path: &[u8]) -> bool {
        self.visible.iter().any(|entry| entry.path == path)
    }
}

/// Learns from a hidden env file, or from those near the top of a hidden folder. Nothing read here is sent.
fn learn(tree: &Path, path: &[u8], known: &mut KnownValues) {
    let mut read = |file: &Path| {
        if is_env_file(
            file.strip_prefix(tree)
                .unwrap_or(file)
                .as_os_str()
                .as_bytes(),
        ) && let Ok(Some(bytes)) = files::read(file, MAX_FILE_BYTES)
        {
            known.add_env_file(&Zeroizing::new(bytes));
        }
    };
    let Some(folder) = path.strip_suffix(b"/") else {
        return read(&tree.join(as_path(path)));
    };
    let mut pending = std::collections::VecDeque::from([(tree.join(as_path(folder)), 1)]);
    let mut budget = SEARCH_ENTRIES;
    while let Some((folder, depth)) = pending.pop_front() {
        // Their env files are other people's samples, and they are large.
        if budget == 0
            || [".git", ".extrev", "node_modules"]
                .iter()
                .any(|name| folder.ends_with(name))
        {
            continue;
        }
        for entry in entries(&folder).take(budget) {
            budget -= 1;
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => {
                    pending.extend((depth < SEARCH_DEPTH).then(|| (entry.path(), depth + 1)))
                }
                _ => read(&entry.path()),
            }
        }
    }
}
