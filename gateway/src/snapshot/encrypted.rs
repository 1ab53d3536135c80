//! Finds the files that a filter such as git-crypt keeps encrypted in git and readable in the work tree.

use crate::error::Result;
use crate::git::Git;

/// Words in a filter's name. `crypt` covers git-crypt with each of its keys, transcrypt and git-agecrypt.
const ENCRYPTING: [&str; 3] = ["crypt", "sops", "strongbox"];

/// Those of a repository's paths that have such a filter, by whichever attributes file.
pub fn among<'a>(git: &Git, paths: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<Vec<u8>>> {
    let mut encrypted = Vec::new();
    for (path, filter) in git.filters(&Vec::from_iter(paths))? {
        let filter = filter.to_ascii_lowercase();
        if ENCRYPTING.iter().any(|word| filter.contains(word)) {
            encrypted.push(path);
        }
    }
    Ok(encrypted)
}
