//! Finds the lines that differ between two versions, in time that grows with their length and not with its square.
//!
//! Every diff algorithm has inputs that are slow, so a long file is cut into pieces that are compared one by one.
//! Wherever the cuts fall, each changed line is in an edit. A bad cut only puts unchanged lines there too.

use super::deadline::Deadline;
use crate::error::Result;
use imara_diff::{Algorithm, Diff, InternedInput};
use std::collections::HashMap;
use std::ops::Range;

/// The most lines of one version that are compared at once.
const PIECE_LINES: usize = 4000;

/// Lines of the old version, and those of the new one that stand in their place. Counted from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The edits that make `new` of `old`, in order.
pub fn between(old: &[&[u8]], new: &[&[u8]], deadline: Deadline) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for piece in pieces(old, new) {
        deadline.check()?;
        let mut input = InternedInput::default();
        input.update_before(old[piece.old.clone()].iter().copied());
        input.update_after(new[piece.new.clone()].iter().copied());
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_lines(&input);
        for hunk in diff.hunks() {
            edits.push(Edit {
                old: shifted(hunk.before, piece.old.start),
                new: shifted(hunk.after, piece.new.start),
            });
        }
    }
    Ok(edits)
}

fn shifted(lines: Range<u32>, by: usize) -> Range<usize> {
    by + lines.start as usize..by + lines.end as usize
}

/// Short pieces, outside which the versions are the same.
fn pieces(old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    let ends = (old.len(), new.len());
    if old.len().max(new.len()) <= PIECE_LINES {
        return vec![stretch((0, 0), ends)];
    }
    let mut pieces = Vec::new();
    let mut start = (0, 0);
    for landmark in landmarks(old, new).into_iter().chain([ends]) {
        let differing = without_common_ends(old, new, stretch(start, landmark));
        pieces.extend(cut_evenly(differing));
        start = (landmark.0 + 1, landmark.1 + 1);
    }
    pieces
}

fn stretch(start: (usize, usize), end: (usize, usize)) -> Edit {
    Edit {
        old: start.0..end.0,
        new: start.1..end.1,
    }
}

fn without_common_ends(old: &[&[u8]], new: &[&[u8]], mut piece: Edit) -> Edit {
    let has_both = |piece: &Edit| !piece.old.is_empty() && !piece.new.is_empty();
    while has_both(&piece) && old[piece.old.start] == new[piece.new.start] {
        piece.old.start += 1;
        piece.new.start += 1;
    }
    while has_both(&piece) && old[piece.old.end - 1] == new[piece.new.end - 1] {
        piece.old.end -= 1;
        piece.new.end -= 1;
    }
    piece
}

fn cut_evenly(whole: Edit) -> impl Iterator<Item = Edit> {
    let count = whole.old.len().max(whole.new.len()).div_ceil(PIECE_LINES);
    let cut = move |n: usize| {
        (
            whole.old.start + whole.old.len() * n / count,
            whole.new.start + whole.new.len() * n / count,
        )
    };
    (0..count).map(move |n| stretch(cut(n), cut(n + 1)))
}

/// The places of lines that occur once in each version: as many of them as stand in the same order in both.
fn landmarks(old: &[&[u8]], new: &[&[u8]]) -> Vec<(usize, usize)> {
    let (in_old, in_new) = (only_places(old), only_places(new));
    let mut shared = Vec::new();
    for line in old {
        if let (Some(Some(old_place)), Some(Some(new_place))) = (in_old.get(line), in_new.get(line))
        {
            shared.push((*old_place, *new_place));
        }
    }
    longest_rising(&shared)
}

/// Each line with its place, or with `None` if it has several.
fn only_places<'a>(lines: &[&'a [u8]]) -> HashMap<&'a [u8], Option<usize>> {
    let mut places = HashMap::with_capacity(lines.len());
    for (place, &line) in lines.iter().enumerate() {
        let entry = places.entry(line);
        entry.and_modify(|only| *only = None).or_insert(Some(place));
    }
    places
}

/// The longest selection of `pairs` whose second members rise, found by patience sorting.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    // For each length, the pair that ends the best selection of that length so far.
    let mut last_of_length: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (at, pair) in pairs.iter().enumerate() {
        let length = last_of_length.partition_point(|&last| pairs[last].1 < pair.1);
        previous.push(length.checked_sub(1).map(|shorter| last_of_length[shorter]));
        match last_of_length.get_mut(length) {
            Some(last) => *last = at,
            None => last_of_length.push(at),
        }
    }
    let backwards = std::iter::successors(last_of_length.last().copied(), |&at| previous[at]);
    let mut selection: Vec<_> = backwards.map(|at| pairs[at]).collect();
    selection.reverse();
    selection
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    fn edits_of(old: &[String], new: &[String]) -> Vec<Edit> {
        let [old, new] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(String::as_bytes)));
        between(&old, &new, Deadline::default()).unwrap()
    }

    #[test]
    fn the_edits_turn_the_old_lines_into_the_new_however_a_long_file_is_cut() {
        for seed in 0..12 {
            let mut random = StdRng::seed_from_u64(seed);
            let variety = [2, 3000, u32::MAX][seed as usize % 3];
            let lines = |count, random: &mut StdRng| -> Vec<_> {
                let numbers = (0..count).map(|_| random.random_range(0..variety));
                numbers.map(|number| format!("{number}\n")).collect()
            };
            let old = lines(3 * PIECE_LINES, &mut random);
            let mut new = old.clone();
            for longest in [PIECE_LINES * 2, 100, 100, 3, 3, 3] {
                let start = random.random_range(0..=new.len());
                let end = new.len().min(start + random.random_range(0..longest));
                let added = lines(random.random_range(0..longest), &mut random);
                new.splice(start..end, added);
                new.rotate_left(random.random_range(0..2));
            }
            let mut patched = old.clone();
            for edit in edits_of(&old, &new).into_iter().rev() {
                patched.splice(edit.old, new[edit.new].iter().cloned());
            }
            assert!(patched == new, "seed {seed}");
        }
    }

    #[test]
    fn a_long_insertion_into_a_long_file_is_all_that_is_shown() {
        let old: Vec<_> = (0..20_000).map(|n| format!("old {n}\n")).collect();
        let mut new = old.clone();
        new.splice(100..100, (0..9000).map(|n| format!("new {n}\n")));
        new.pop();
        let edits = edits_of(&old, &new);
        let removed: usize = edits.iter().map(|edit| edit.old.len()).sum();
        let added: usize = edits.iter().map(|edit| edit.new.len()).sum();
        assert_eq!((removed, added), (1, 9000));
    }

    #[test]
    fn a_deadline_that_has_passed_ends_the_comparison() {
        let passed = Deadline::after(Some(std::time::Duration::ZERO));
        let error = between(&[b"a\n"], &[b"b\n"], passed).unwrap_err();
        assert!(error.message.contains("raise --timeout"));
    }
}
