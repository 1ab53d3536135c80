//! Pairs added files with the deleted ones that they were, in time that grows with their size and not their number.

use crate::snapshot::Pinned;
use crate::snapshot::content::Content;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

/// A line that more deleted files than this hold says nothing about which of them moved.
const COMMON: usize = 16;

/// From each new name to the old one. A file has moved if at least half of its distinct lines are the same.
pub fn find<'a>(before: &'a Pinned, after: &'a Pinned) -> HashMap<&'a [u8], &'a [u8]> {
    let only_in = |this: &'a Pinned, other: &'a Pinned| {
        let alone = this.iter().filter(|(path, _)| other[*path].is_none());
        Vec::from_iter(alone.filter_map(|(path, content)| match content {
            Some(Content::File { bytes, .. }) => Some((&path[..], &bytes[..])),
            _ => None,
        }))
    };
    let (deleted, added) = (only_in(before, after), only_in(after, before));
    if deleted.is_empty() || added.is_empty() {
        return HashMap::new();
    }
    let mut unchanged: HashMap<_, _> = deleted.iter().map(|&(path, bytes)| (bytes, path)).collect();
    let mut moved: HashMap<_, _> = added
        .iter()
        .filter_map(|(to, bytes)| Some((*to, unchanged.remove(bytes)?)))
        .collect();
    let mut taken: HashSet<_> = moved.values().copied().collect();

    let mut holders: HashMap<&[u8], Vec<(&[u8], usize)>> = HashMap::new();
    for &(from, bytes) in deleted.iter().filter(|(from, _)| !taken.contains(from)) {
        let lines = lines(bytes);
        lines
            .iter()
            .for_each(|line| holders.entry(line).or_default().push((from, lines.len())));
    }
    let mut pairs = Vec::new();
    for &(to, bytes) in added.iter().filter(|(to, _)| !moved.contains_key(to)) {
        let (lines, mut shared) = (lines(bytes), HashMap::new());
        let telling = lines
            .iter()
            .filter_map(|line| holders.get(line))
            .filter(|files| files.len() <= COMMON);
        telling
            .flatten()
            .for_each(|file| *shared.entry(file).or_insert(0) += 1);
        let alike = shared
            .into_iter()
            .map(|(&(from, size), shared)| (shared * 100 / size.max(lines.len()), from));
        pairs.extend(
            alike
                .filter(|(per_cent, _)| *per_cent >= 50)
                .map(|(per_cent, from)| (Reverse(per_cent), to, from)),
        );
    }
    pairs.sort_unstable();
    for (_, to, from) in pairs {
        if !moved.contains_key(to) && taken.insert(from) {
            moved.insert(to, from);
        }
    }
    moved
}

fn lines(bytes: &[u8]) -> HashSet<&[u8]> {
    bytes
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .collect()
}
