//! Sorts a project's files into visible and hidden, and learns the secret values in the hidden ones.

use super::content::MAX_FILE_BYTES;
use super::listing::{self, Blob, Listing};
use super::{encrypted, env_files, rules};
use crate::error::Result;
use crate::git::{Git, Object, SUBMODULE_MODE, as_path, pointer, superproject};
use crate::workspace::Workspace;
use extrev_policy::reason::Reason;
use extrev_policy::secrets::{KnownValues, is_env_file};
use extrev_policy::visibility::Visibility;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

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
    pub hidden: Vec<(Vec<u8>, Reason)>,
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
        let git = match workspace.is_repository {
            true => Some(Git::new(tree)?),
            false => None,
        };
        let mut listing = match &git {
            Some(git) => listing::in_repository(git)?,
            None => listing::in_plain_folder(tree)?,
        };
        let mut shown = Vec::new();
        for path in &rules.shown {
            shown.extend(listing::by_walking(tree, &tree.join(as_path(path)), false)?);
        }
        let rules = rules_for(tree, git.as_ref(), rules, &listing, &shown)?;
        listing.files.extend(shown.clone());

        let inventory = Self::of_work_tree(tree, listing, &rules);
        inventory.learn_secrets(tree, known)?;
        match (git, version) {
            (Some(git), Version::Index) => inventory.with_stored(&git, None, rules, shown, known),
            (Some(git), Version::Commit(id)) => {
                inventory.with_stored(&git, Some(id), rules, shown, known)
            }
            _ => Ok(inventory),
        }
    }

    fn of_work_tree(tree: &Path, listing: Listing, rules: &Visibility) -> Self {
        let mut listed = listing.files;
        listed.sort_unstable();
        listed.dedup();
        let mut inventory = Self {
            visible: Vec::new(),
            hidden: Vec::new(),
            shown: rules.shown.clone(),
        };
        for path in listing::unlisted(tree, &listed, &listing.worktrees) {
            let reason = rules.withheld(&path).unwrap_or(Reason::Ignored);
            inventory.hidden.push((path, reason));
        }
        for folder in listing.worktrees {
            let folder = [&folder, &b"/"[..]].concat();
            inventory.hidden.push((folder, Reason::Worktree));
        }
        for path in listed {
            inventory.add(path, None, rules);
        }
        inventory.hidden.sort();
        inventory.hidden.dedup();
        inventory
    }

    fn learn_secrets(&self, tree: &Path, known: &mut KnownValues) -> Result<()> {
        for (path, _) in &self.hidden {
            env_files::learn(tree, path, known)?;
        }
        // A new worktree or a submodule has none of these env files, and source that may repeat their values.
        let main = pointer::main_checkout(tree);
        for checkout in superproject::all_above(tree)?.iter().chain(&main) {
            env_files::learn_from_checkout(checkout, known)?;
        }
        for (name, value) in std::env::vars_os() {
            known.add_variable(name.as_bytes(), value.as_bytes());
        }
        Ok(())
    }

    /// Puts the files of a commit, or of the index, in place of the work tree's. Those that `--show` opens stay.
    fn with_stored(
        mut self,
        git: &Git,
        commit: Option<&str>,
        rules: Visibility,
        shown: Vec<Vec<u8>>,
        known: &mut KnownValues,
    ) -> Result<Self> {
        let stored = listing::stored_in(git, commit)?;
        let paths = stored.iter().map(|(path, _)| &path[..]);
        let mut rules = rules::for_paths(git.tree(), rules, paths)?;
        rules.others.extend(rules::absent_lists(git, &stored)?);

        let mut env_files = Vec::new();
        for (path, blob) in &stored {
            if is_env_file(path) && rules.withheld(path).is_some() {
                env_files.push(blob.id.as_str());
            }
        }
        git.objects(&env_files, MAX_FILE_BYTES, &mut |_, object| {
            if let Object::Content(bytes) = object {
                known.add_env_file(bytes);
            }
        })?;

        self.visible.clear();
        for path in shown {
            if stored.binary_search_by_key(&&path, |(it, _)| it).is_err() {
                self.add(path, None, &rules);
            }
        }
        let ignored = match commit {
            Some(commit) => listing::ignored_since(git, commit)?,
            None => Default::default(),
        };
        for (path, blob) in stored {
            if ignored.contains(&path) && !rules.is_shown(&path) {
                self.hidden.push((path, Reason::Ignored));
            } else {
                self.add(path, Some(blob), &rules);
            }
        }
        self.hidden.sort();
        self.hidden.dedup();
        Ok(self)
    }

    fn add(&mut self, path: Vec<u8>, blob: Option<Blob>, rules: &Visibility) {
        if let Some(folder) = rules.git_folder_around(&path).filter(|it| *it != path) {
            self.hidden
                .push(([folder, b"/"].concat(), Reason::GitFolder));
        } else if let Some(reason) = rules.withheld(&path) {
            self.hidden.push((path, reason));
        } else if blob.as_ref().is_some_and(|it| it.mode == SUBMODULE_MODE) {
            self.hidden.push((path, Reason::Submodule));
        } else {
            self.visible.push(Entry { path, blob });
        }
    }

    /// Whether a reviewer could read this file, as far as its path decides.
    pub fn is_visible(&self, path: &[u8]) -> bool {
        self.visible.iter().any(|entry| entry.path == path)
    }
}

/// Adds to `rules` what depends on the files that a work tree has, and those that `--show` adds.
fn rules_for(
    tree: &Path,
    git: Option<&Git>,
    rules: &Visibility,
    listing: &Listing,
    shown: &[Vec<u8>],
) -> Result<Visibility> {
    let shown = shown.iter().map(Vec::as_slice);
    let listed = listing.files.iter().map(Vec::as_slice);
    let mut rules = rules::for_paths(tree, rules.clone(), listed.clone().chain(shown.clone()))?;
    rules.encrypted.extend(listing.encrypted.iter().cloned());
    let Some(git) = git else {
        return Ok(rules);
    };
    rules.encrypted.extend(encrypted::among(git, shown)?);
    if listed
        .into_iter()
        .any(|path| rules::is_absent_config(tree, path))
    {
        let stored = listing::stored_in(git, None)?;
        rules.others.extend(rules::absent_lists(git, &stored)?);
    }
    Ok(rules)
}
