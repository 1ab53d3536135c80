//! Gathers the rules that hide files: from the configs of the user and of every project in the tree.

use super::content::Folder;
use super::listing::{self, Stored};
use crate::error::{Context, Error, Result, shown};
use crate::git::{Git, as_path, pointer, superproject};
use crate::workspace::{self, Workspace};
use crate::{scratch, user};
use extrev_policy::config::{self, Config};
use extrev_policy::patterns::Patterns;
use extrev_policy::user_config::UserConfig;
use extrev_policy::visibility::Visibility;
use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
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
        above: lists_of_superprojects(tree)?,
        user: Patterns::new("hide in your config", user.hide.iter().map(String::as_str))?,
        records: workspace.records().into_iter().chain(private).collect(),
        git_folders: pointer::own_folder_inside(tree).into_iter().collect(),
        encrypted: HashSet::new(),
        shown: show.iter().map(inside).collect::<Result<_>>()?,
    };
    for_paths(tree, rules, [&own[..]])
}

/// Adds the git folders around `paths`, and what the projects around them hide: the whole tree is copied, wherever in
/// it extrev is run.
///
/// A linked worktree lacks a config that is not committed, so those of its main checkout count too.
pub fn for_paths<'a>(
    tree: &Path,
    mut rules: Visibility,
    paths: impl IntoIterator<Item = &'a [u8]>,
) -> Result<Visibility> {
    let mut folders = Vec::from_iter(listing::folders(paths));
    // A folder comes before those in it, so a project in a hidden folder is never read.
    folders.sort_unstable();
    let main = pointer::main_checkout(tree);
    for folder in folders {
        if !folder.is_empty() && pointer::is_git_folder(&tree.join(as_path(folder))) {
            rules.git_folders.insert(folder.to_vec());
        }
        let folder = prefix(folder);
        for checkout in [tree].into_iter().chain(main.as_deref()) {
            let is_own = checkout == tree && folder == rules.project.0;
            if !is_own && is_project(checkout, &folder) && rules.by_config(&folder).is_none() {
                let list = list_of(&checkout.join(as_path(&folder)))?;
                rules.others.push((folder.clone(), list));
            }
        }
    }
    Ok(rules)
}

fn is_project(checkout: &Path, folder: &[u8]) -> bool {
    let mut marks = workspace::MARKS.iter();
    marks.any(|mark| Folder::beneath(checkout, &[folder, mark.as_bytes()].concat()).is_ok())
}

/// The hide list of the project in a folder.
fn list_of(root: &Path) -> Result<Patterns> {
    let list = Workspace::rooted_at(root)
        .and_then(|project| Ok(project.config()?.unwrap_or_default().hide()?));
    list.map_err(|error| Error {
        message: format!(
            "cannot tell what the project in {} hides: {error}; \
             mend its config, or list that folder under workflow.external_review_hide",
            shown(root)
        ),
        ..error
    })
}

/// The hide lists that would apply to a submodule if extrev were run in a superproject, each with the way down to it.
fn lists_of_superprojects(tree: &Path) -> Result<Vec<(Vec<u8>, Patterns)>> {
    let mut lists = Vec::new();
    for checkout in superproject::all_above(tree)? {
        let way = tree.strip_prefix(&checkout).at("find", tree)?;
        let way = prefix(way.as_os_str().as_bytes());
        let git = Git::of_another_checkout(&checkout)?;
        let mut stored = listing::stored_in(&git, None)?;
        stored
            .retain(|(path, _)| workspace::project_of(path).is_some_and(|it| way.starts_with(it)));
        let mut found = absent_lists(&git, &stored)?;
        for folder in listing::folders([&way[..way.len() - 1]]) {
            if is_project(&checkout, &prefix(folder)) {
                found.push((prefix(folder), list_of(&checkout.join(as_path(folder)))?));
            }
        }
        for (folder, list) in found {
            lists.push((way[folder.len()..].to_vec(), list));
        }
    }
    Ok(lists)
}

/// The hide lists of the configs among stored files, each with its project's folder.
pub fn stored_lists<'a>(
    git: &Git,
    stored: impl IntoIterator<Item = &'a Stored>,
) -> Result<Vec<(Vec<u8>, Patterns)>> {
    let (mut folders, mut ids) = (Vec::new(), Vec::new());
    for (path, blob) in stored {
        if let Some(folder) = workspace::project_of(path) {
            folders.push(folder);
            ids.push(blob.id.as_str());
        }
    }
    let mut lists = Vec::new();
    git.blobs(&ids, config::MAX_BYTES, &mut |at, bytes| {
        // One that cannot be parsed has never hidden anything.
        let hidden = bytes.and_then(|bytes| Config::parse(bytes).ok()?.hide().ok());
        lists.extend(hidden.map(|patterns| (folders[at].to_vec(), patterns)));
    })?;
    Ok(lists)
}

/// Those of the [`stored_lists`] whose configs the work tree lacks.
pub fn absent_lists(git: &Git, stored: &[Stored]) -> Result<Vec<(Vec<u8>, Patterns)>> {
    let absent = stored.iter();
    stored_lists(
        git,
        absent.filter(|(path, _)| is_absent_config(git.tree(), path)),
    )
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
