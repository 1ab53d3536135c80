//! Finds the files that a filter such as git-crypt keeps encrypted in git and readable in the work tree.

use crate::error::Result;
use crate::git::Git;

/// Words in a filter's name. `crypt` covers git-crypt with each of its keys, transcrypt and git-agecrypt.
const ENCRYPTING: [&str; 3] = ["crypt", "sops", "strongbox"];

/// Those of a repository's paths that have such a filter, by whichever attributes file.
pub fn among<'a>(git: &Git, paths: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<Vec<u8>>> {
    let mut encrypted = Vec::new();
    for (path, filter) in git.filters(&Vec::from_iter(paths))? {
        if is_encrypting(&filter) {
            encrypted.push(path);
        }
    }
    Ok(encrypted)
}

/// Whether a filter's name says that it encrypts.
pub fn is_encrypting(filter: &str) -> bool {
    let filter = filter.to_ascii_lowercase();
    ENCRYPTING.iter().any(|word| filter.contains(word))
}
