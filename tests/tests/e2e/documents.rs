//! What the documents point to is there.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Each file under `folder` with this ending, and its text. What was built or installed is left out.
fn files(folder: &Path, ending: &str) -> Vec<(PathBuf, String)> {
    let mut all = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, kind) = (entry.path(), entry.file_type().unwrap());
        if kind.is_dir()
            && !["target", "node_modules", ".git"]
                .iter()
                .any(|name| path.ends_with(name))
        {
            all.extend(files(&path, ending));
        } else if kind.is_file() && path.extension().is_some_and(|found| found == ending) {
            all.push((path.clone(), fs::read_to_string(path).unwrap()));
        }
    }
    all
}

#[test]
fn every_test_that_an_invariant_names_exists() {
    let source = String::from_iter(files(root(), "rs").into_iter().map(|(_, text)| text));
    let invariants = fs::read_to_string(root().join("spec/invariants.md")).unwrap();
    let lists = invariants
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("Tests:"));
    let names = Vec::from_iter(lists.flat_map(|list| list.split('`').skip(1).step_by(2)));
    assert!(!names.is_empty());
    let missing = Vec::from_iter(
        names
            .into_iter()
            .filter(|name| !source.contains(&format!("fn {name}("))),
    );
    assert_eq!(missing, [""; 0]);
}

/// The anchors that a forge gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page
        .lines()
        .filter(|line| line.starts_with('#'))
        .map(|line| line.trim_start_matches('#').trim());
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    headings
        .map(|heading| {
            String::from_iter(heading.chars().filter(is_kept))
                .to_lowercase()
                .replace(' ', "-")
        })
        .collect()
}

#[test]
fn every_link_between_documents_leads_somewhere() {
    let mut checked = 0;
    for (path, text) in files(root(), "md") {
        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target
                .split_once('#')
                .map_or((target, None), |(file, anchor)| (file, Some(anchor)));
            let file = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let is_there = |anchor: &str| {
                anchors(&fs::read_to_string(&file).unwrap()).contains(&anchor.into())
            };
            assert!(
                file.exists() && anchor.is_none_or(is_there),
                "{} links to {target}",
                path.display()
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}
