//! Finds files that a change keeps from its own review, by adding the rule that withholds them.

use super::{Reader, range};
use crate::error::Result;
use crate::git::{Git, as_path};
use crate::snapshot::listing::Stored;
use crate::snapshot::{Pinned, rules};
use extrev_policy::config::Config;
use extrev_policy::visibility::{self, Visibility};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::collections::BTreeMap;

/// Changed files that a project's rules withhold now and did not at the base.
pub fn by_config(
    reader: Reader,
    git: &Git,
    (base, at_base): (&str, &[Stored]),
    left_out: &BTreeMap<Vec<u8>, &str>,
) -> Result<Vec<Vec<u8>>> {
    let withheld = left_out
        .iter()
        .filter(|(_, why)| [visibility::CONFIG, visibility::OTHER_CONFIG].contains(why));
    let withheld = Vec::from_iter(withheld.map(|(path, _)| path));
    if withheld.is_empty() {
        return Ok(Vec::new());
    }
    let mut earlier = Visibility {
        others: rules::stored_lists(git, at_base, |_| true)?,
        ..reader.rules.clone()
    };
    // A config outside the repository is the user's own, and no change can have added to it.
    if let Some(config) = reader.workspace.relative(reader.workspace.config_file()?) {
        let stored = range::files_at(git, base, &[&String::from_utf8_lossy(&config)])?;
        let stored = stored
            .first()
            .and_then(|(_, content)| Config::parse(content.bytes()).ok()?.hide().ok());
        earlier.project.1 = stored.unwrap_or_default();
    }
    Ok(withheld
        .into_iter()
        .filter(|path| earlier.by_config(path).is_none())
        .cloned()
        .collect())
}

/// Ignored paths that a changed `.gitignore` matches now and did not before.
pub fn by_gitignore(
    before: &Pinned,
    after: &Pinned,
    ignored: &[Vec<u8>],
    rules: &Visibility,
) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    for path in before
        .keys()
        .filter(|path| as_path(path).ends_with(".gitignore"))
    {
        let folder = as_path(path).parent().unwrap_or(as_path(b""));
        let [old, new] = [before, after].map(|version| {
            let mut builder = GitignoreBuilder::new("");
            let text =
                String::from_utf8_lossy(version[path].as_ref().map_or(&[], |file| file.bytes()))
                    .into_owned();
            // git passes over a line that is no pattern, too.
            text.trim_start_matches('\u{feff}')
                .lines()
                .for_each(|line| drop(builder.add_line(None, line)));
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        });
        let newly = ignored.iter().filter(|ignored| {
            let Ok(inside) = as_path(ignored).strip_prefix(folder) else {
                return false;
            };
            let matches = |rules: &Gitignore| {
                rules
                    .matched_path_or_any_parents(inside, ignored.ends_with(b"/"))
                    .is_ignore()
            };
            matches(&new)
                && !matches(&old)
                && rules
                    .withheld(ignored.strip_suffix(b"/").unwrap_or(ignored))
                    .is_none()
        });
        found.extend(newly.cloned());
    }
    found
}
