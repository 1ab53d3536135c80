//! Reads which files a commit's own `.gitattributes` put under an encrypting filter.
//!
//! Git cannot be asked: even `check-attr --source` obeys `.git/info/attributes`, which is in no commit.

use crate::error::Result;
use crate::git::{Git, LINK_MODE, Object};
use crate::snapshot::content::MAX_FILE_BYTES;
use crate::snapshot::encrypted::is_encrypting;
use crate::snapshot::listing::Stored;
use extrev_policy::patterns::Patterns;
use std::collections::{BTreeMap, HashMap};

/// The lines that set or unset a filter, each after those that it overrides.
#[derive(Default)]
pub struct CommittedFilters(Vec<Rule>);

struct Rule {
    /// Empty, or with a closing slash.
    folder: Vec<u8>,
    pattern: Patterns,
    encrypts: bool,
}

/// The macros that set or unset a filter, and whether it then encrypts.
type Macros<'a> = HashMap<&'a str, bool>;

impl CommittedFilters {
    /// `stored` is all files of a commit.
    pub fn read(git: &Git, stored: &[Stored]) -> Result<Self> {
        let files = attributes_files(git, stored)?;
        let macros = match files.get(&b""[..]) {
            Some(top) => macros_in(top),
            None => Macros::new(),
        };
        let mut rules = Vec::new();
        for (folder, text) in &files {
            for (pattern, attributes) in text.lines().filter_map(split_line) {
                if pattern.starts_with("[attr]") {
                    continue;
                }
                if let Some(encrypts) = filter_in(attributes, &macros) {
                    rules.push(Rule {
                        folder: folder.to_vec(),
                        pattern: Patterns::of_gitignore(pattern.as_bytes()).unwrap_or_default(),
                        encrypts,
                    });
                }
            }
        }
        Ok(Self(rules))
    }

    /// Whether the commit gives this path an encrypting filter. The path need not be in it.
    pub fn encrypts(&self, path: &[u8]) -> bool {
        for rule in self.0.iter().rev() {
            if let Some(inside) = path.strip_prefix(&rule.folder[..])
                && rule.pattern.matches_file(inside)
            {
                return rule.encrypts;
            }
        }
        false
    }
}

/// The text of each `.gitattributes` by its folder, so that a folder comes before those in it.
fn attributes_files<'a>(git: &Git, stored: &'a [Stored]) -> Result<BTreeMap<&'a [u8], String>> {
    let (mut folders, mut ids) = (Vec::new(), Vec::new());
    for (path, blob) in stored {
        if let Some(folder @ ([] | [.., b'/'])) = path.strip_suffix(b".gitattributes")
            && blob.mode != LINK_MODE
        {
            folders.push(folder);
            ids.push(blob.id.as_str());
        }
    }
    let mut files = BTreeMap::new();
    git.objects(&ids, MAX_FILE_BYTES, &mut |at, object| {
        if let Object::Content(bytes) = object {
            files.insert(folders[at], String::from_utf8_lossy(bytes).into_owned());
        }
    })?;
    Ok(files)
}

fn macros_in(text: &str) -> Macros<'_> {
    let mut macros = Macros::new();
    for (pattern, attributes) in text.lines().filter_map(split_line) {
        if let Some(name) = pattern.strip_prefix("[attr]")
            && let Some(encrypts) = filter_in(attributes, &macros)
        {
            macros.insert(name, encrypts);
        }
    }
    macros
}

/// A line's pattern and its attributes.
fn split_line(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches('\u{feff}').trim_start();
    match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"'),
        None if line.starts_with('#') => None,
        None => line.split_once([' ', '\t']),
    }
}

/// Whether the filter that these attributes set encrypts. `None` if they leave the filter as it is.
fn filter_in(attributes: &str, macros: &Macros) -> Option<bool> {
    for attribute in attributes.split_ascii_whitespace().rev() {
        if let Some(filter) = attribute.strip_prefix("filter=") {
            return Some(is_encrypting(filter));
        }
        if matches!(attribute, "filter" | "-filter" | "!filter") {
            return Some(false);
        }
        if let Some(&encrypts) = macros.get(attribute) {
            return Some(encrypts);
        }
    }
    None
}
