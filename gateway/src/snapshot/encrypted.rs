//! Finds the files that a filter such as git-crypt keeps encrypted in git and readable in the work tree.

use crate::error::Result;
use crate::files;
use crate::git::{Git, fields};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// Words in a filter's name. `crypt` covers git-crypt with each of its keys, transcrypt and git-agecrypt.
const ENCRYPTING: [&str; 3] = ["crypt", "sops", "strongbox"];

/// Paths relative to the repository at `tree`. git is asked only where such a filter is named, which is rare.
pub fn in_repository(tree: &Path, git: impl FnOnce() -> Result<Git>) -> Result<HashSet<Vec<u8>>> {
    let text = |path: &Path| {
        let bytes = files::open_regular(path).and_then(|file| files::read_up_to(&file, 1 << 20));
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
    };
    // A submodule's `.git` names its real folder, and a linked worktree's folder names the shared one.
    let own = tree.join(
        text(&tree.join(".git"))
            .strip_prefix("gitdir:")
            .unwrap_or(".git")
            .trim(),
    );
    let config = text(&own.join(text(&own.join("commondir")).trim()).join("config"));
    let attributes = text(&tree.join(".gitattributes"));
    let named = config
        .split("[filter \"")
        .skip(1)
        .chain(attributes.split("filter=").skip(1));
    let names = named.filter_map(|rest| {
        rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c))
            .next()
    });
    let names = names.filter(|name| ENCRYPTING.iter().any(|word| name.contains(word)));
    let selectors: BTreeSet<_> = names.map(|name| format!(":(attr:filter={name})")).collect();
    if selectors.is_empty() {
        return Ok(HashSet::new());
    }
    let args = ["ls-files", "-z", "-co", "--"]
        .into_iter()
        .chain(selectors.iter().map(String::as_str));
    Ok(fields(&git()?.run(&Vec::from_iter(args))?)
        .map(<[u8]>::to_vec)
        .collect())
}
