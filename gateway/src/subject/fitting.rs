//! Picks the lock files and deleted files that are named in place of their lines, so that the rest fits the prompt.

use super::range::{self, Range};
use super::sorting::Sorted;
use super::{diff, project_rules, renames};
use crate::error::Result;
use crate::git::Git;
use crate::prompt::INLINE_BYTES;
use extrev_policy::reason::{Reason, is_lock_file};
use extrev_policy::secrets::{KnownValues, Redactor};
use std::cmp::Reverse;

/// Kept free, once files must be left out, for their names and for what the user adds.
const RESERVED_BYTES: usize = 32 << 10;
/// For the placeholders of values in env files, which are not all known yet.
const MARGIN_BYTES: usize = 4 << 10;
/// What the prompt takes to name a file that is left out, besides its path.
const NAMING_BYTES: usize = 80;

/// A file, and how many bytes it takes in the diff.
type Share<'a> = (&'a [u8], usize);

/// The files without which the diff fits: lock files, then deleted ones. All of both, if it does not fit even so.
pub fn too_long_to_show(
    git: &Git,
    range: &Range,
    sorted: &Sorted,
) -> Result<Vec<(Vec<u8>, Reason)>> {
    let moves = renames::find(&sorted.before, &sorted.after);
    let absent = sorted.after.values().filter(|content| content.is_none());
    let deletes_a_file = absent.count() > moves.len();
    if !deletes_a_file && !sorted.after.keys().any(|path| is_lock_file(path)) {
        return Ok(Vec::new());
    }
    let mut shares = diff::sizes(sorted, &Redactor::new(KnownValues::default()))?;
    let mut total: usize = shares.iter().map(|(_, size)| size).sum();
    let room = room_for_the_diff(git, range)?;
    let names: usize = sorted
        .left_out
        .keys()
        .map(|path| path.len() + NAMING_BYTES)
        .sum();
    if total + names + MARGIN_BYTES <= room {
        return Ok(Vec::new());
    }

    let room = room - RESERVED_BYTES;
    shares.sort_by_key(|&(_, size)| Reverse(size));
    let (mut locks, mut deletions) = (Vec::new(), Vec::new());
    for (path, size) in shares {
        let old_path = moves.get(path).copied().unwrap_or(path);
        if sorted.after[path].is_none() {
            deletions.push((path, size));
        } else if is_lock_file(path) && is_lock_file(old_path) {
            locks.push((path, size));
        }
    }
    let mut locks = take_until_it_fits(locks, &mut total, room);
    let deletions = take_until_it_fits(deletions, &mut total, room);
    // A large deletion that had to go anyway may have made room for a small edit to a lock file.
    while let Some((_, size)) = locks.pop_if(|(_, size)| total + *size <= room) {
        total += size;
    }

    let mut named = Vec::new();
    for (path, _) in locks {
        named.push((path.to_vec(), Reason::LargeLockFile));
        if let Some(old_path) = moves.get(path) {
            named.push((old_path.to_vec(), Reason::LargeLockFile));
        }
    }
    for (path, _) in deletions {
        named.push((path.to_vec(), Reason::LargeDeletion));
    }
    Ok(named)
}

/// The first of `shares` that must go, whose sizes it takes off `total`.
fn take_until_it_fits<'a>(
    shares: Vec<Share<'a>>,
    total: &mut usize,
    room: usize,
) -> Vec<Share<'a>> {
    let mut taken = Vec::new();
    for (path, size) in shares {
        if *total > room {
            *total -= size;
            taken.push((path, size));
        }
    }
    taken
}

fn room_for_the_diff(git: &Git, range: &Range) -> Result<usize> {
    let mut room = INLINE_BYTES;
    for (_, rules) in range::files_at(git, &range.base, &project_rules::NAMES)? {
        room -= rules.bytes().len().min(project_rules::MAX_BYTES);
    }
    Ok(room)
}
