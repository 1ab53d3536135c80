//! Gathers the rules that hide files: from the configs of the user and of every project in the tree.

use super::listing::{self, Stored};
use super::{content::Folder, encrypted};
use crate::error::{Context, Error, Result, shown};
use crate::git::{Git, as_path, pointer};
use crate::workspace::{self, Workspace};
use crate::{scratch, user};
use extrev_policy::config::{self, Config};
use extrev_policy::user_config::UserConfig;
use extrev_policy::visibility::{Patterns, Visibility};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// The rules in force: the defaults, what the two configs hide, and what `--show` opens.
pub fn visibility(
    workspace: &Workspace,
    project: &Config,
    user: &UserConfig,
    show: &[PathBuf],
) -> Result<Visibility> {
    let inside = |path: &PathBuf| {
        let real = path.canonicalize().at("show", path)?;
        let outside = || {
            Error::usage(format!(
                "--show {} names nothing inside the project; see --allow-read",
                shown(path)
            ))
        };
        workspace
            .relative(&real)
            .filter(|path| !path.is_empty())
            .ok_or_else(outside)
    };
    let tree = &workspace.tree;
    let encrypted = workspace
        .is_repository
        .then(|| encrypted::in_repository(tree, || Git::new(tree)));
    // CI jobs put the temp folder, the XDG folders and a CLI's home into the checkout.
    let private = user::private_folders()
        .into_iter()
        .chain(scratch::parent().ok());
    let private = private
        .filter_map(|folder| workspace.relative(&folder))
        .filter(|folder| !folder.is_empty());
    let own = prefix(&workspace.relative(&workspace.root).unwrap_or_default());
    let rules = Visibility {
        project: (own.clone(), project.hide()?),
        others: Vec::new(),
        user: Patterns::new("hide in your config", user.hide.iter().map(String::as_str))?,
        records: workspace.records().into_iter().chain(private).collect(),
        encrypted: encrypted.transpose()?.unwrap_or_default(),
        shown: show.iter().map(inside).collect::<Result<_>>()?,
    };
    for_paths(tree, rules, [&own[..]])
}

/// Adds what the projects around `paths` hide, since the whole tree is copied wherever in it extrev is run.
///
/// A linked worktree lacks a config that is not committed, so those of its main checkout count too.
pub fn for_paths<'a>(
    tree: &Path,
    mut rules: Visibility,
    paths: impl IntoIterator<Item = &'a [u8]>,
) -> Result<Visibility> {
    let main = pointer::main_checkout(tree);
    let checkouts = Vec::from_iter([tree].into_iter().chain(main.as_deref()));
    let places = |folder| checkouts.iter().map(move |&checkout| (folder, checkout));
    let is_project = |&(folder, checkout): &(&[u8], &Path)| {
        let has = |name: &&str| {
            Folder::beneath(checkout, &[&prefix(folder), name.as_bytes()].concat()).is_ok()
        };
        workspace::MARKS.iter().any(has)
    };
    let mut projects: Vec<_> = listing::folders(paths)
        .into_par_iter()
        .flat_map_iter(places)
        .filter(is_project)
        .collect();
    projects.sort();
    for (folder, checkout) in projects {
        if (checkout == tree && prefix(folder) == rules.project.0)
            || rules.by_config(folder).is_some()
        {
            continue;
        }
        let root = checkout.join(as_path(folder));
        let hidden = Workspace::around(&root)
            .and_then(|project| Ok(project.config()?.unwrap_or_default().hide()?));
        let unknown = |fault: Error| {
            let advice = "mend its config, or list that folder under workflow.external_review_hide";
            Error {
                message: format!(
                    "cannot tell what the project in {} hides: {fault}; {advice}",
                    shown(&root)
                ),
                ..fault
            }
        };
        rules
            .others
            .push((prefix(folder), hidden.map_err(unknown)?));
    }
    Ok(rules)
}

/// The hide lists in those stored configs that are `wanted`, each with its project's folder.
pub fn stored_lists(
    git: &Git,
    stored: &[Stored],
    wanted: impl Fn(&[u8]) -> bool,
) -> Result<Vec<(Vec<u8>, Patterns)>> {
    let configs = stored.iter().filter_map(|(path, blob)| {
        Some((workspace::project_of(path).filter(|_| wanted(path))?, blob))
    });
    let (folders, ids): (Vec<_>, Vec<_>) = configs
        .map(|(folder, blob)| (folder, blob.id.as_str()))
        .unzip();
    let mut lists = Vec::new();
    git.blobs(&ids, config::MAX_BYTES, &mut |at, bytes| {
        // One that cannot be read has never hidden anything.
        let hidden = bytes.and_then(|bytes| Config::parse(bytes).ok()?.hide().ok());
        lists.extend(hidden.map(|patterns| (folders[at].to_vec(), patterns)));
    })?;
    Ok(lists)
}

/// Whether this is a config that the work tree lacks, as in a sparse checkout or once its project has been moved.
pub fn is_absent_config(tree: &Path, path: &[u8]) -> bool {
    workspace::project_of(path).is_some() && tree.join(as_path(path)).symlink_metadata().is_err()
}

/// A folder as a prefix of the paths in it.
fn prefix(folder: &[u8]) -> Vec<u8> {
    if folder.is_empty() {
        Vec::new()
    } else {
        [folder, b"/"].concat()
    }
}
