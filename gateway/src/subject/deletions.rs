//! Picks the deleted files that are named in place of their lines, so that the rest of a change fits the prompt.

use super::range::{self, Range};
use super::sorting::Sorted;
use super::{diff, project_rules, renames};
use crate::error::Result;
use crate::git::Git;
use extrev_policy::secrets::{KnownValues, Redactor};
use std::cmp::Reverse;
use std::collections::HashSet;

/// What a prompt holds, for all inputs together.
const PROMPT_BYTES: usize = 256 << 10;
/// Kept free for the names of the files that are left out, and for what the user adds.
const RESERVED_BYTES: usize = 32 << 10;

/// The fewest deleted files, largest first, without which the diff fits. All of them, if it does not fit even so.
pub fn too_long_to_show(git: &Git, range: &Range, sorted: &Sorted) -> Result<Vec<Vec<u8>>> {
    if sorted.after.values().all(Option::is_some) {
        return Ok(Vec::new());
    }
    let moves = renames::find(&sorted.before, &sorted.after);
    let moved_away: HashSet<_> = moves.values().collect();
    let is_deleted = |path: &[u8]| sorted.after[path].is_none() && !moved_away.contains(&path);
    if !sorted.after.keys().any(|path| is_deleted(path)) {
        return Ok(Vec::new());
    }

    // The values in env files are not all known yet. The reserve covers what their placeholders add.
    let mut sizes = diff::sizes(sorted, &Redactor::new(KnownValues::default()))?;
    let mut total: usize = sizes.iter().map(|(_, size)| size).sum();
    let room = room_for_the_diff(git, range)?;
    sizes.sort_by_key(|&(_, size)| Reverse(size));
    let mut named = Vec::new();
    for (path, size) in sizes {
        if total > room && is_deleted(path) {
            total -= size;
            named.push(path.to_vec());
        }
    }
    Ok(named)
}

fn room_for_the_diff(git: &Git, range: &Range) -> Result<usize> {
    let mut room = PROMPT_BYTES - RESERVED_BYTES;
    for (_, rules) in range::files_at(git, &range.base, &project_rules::NAMES)? {
        room -= rules.bytes().len().min(project_rules::MAX_BYTES);
    }
    Ok(room)
}
