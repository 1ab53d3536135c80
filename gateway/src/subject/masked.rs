//! Finds files in which redaction would keep new code from the reviewer.

use super::Reader;
use super::sorting::Sorted;
use crate::error::Result;
use crate::snapshot::{Inventory, Version};
use extrev_policy::file_text::FileText;
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::{KnownValues, Redactor};
use rayon::prelude::*;
use std::collections::HashSet;

/// `known` holds the values of the env files that the change touches.
pub fn find(
    reader: Reader,
    version: &Version,
    files: &Sorted,
    known: &KnownValues,
) -> Result<Vec<Vec<u8>>> {
    if files.after.values().all(Option::is_none) {
        return Ok(Vec::new());
    }
    // An env file that is ignored, or that an earlier commit added, masks code just as well.
    let mut known = known.clone();
    Inventory::take(reader.workspace, version, reader.rules, &mut known)
        .map_err(|error| error.or_cause(Cause::Snapshot))?;
    let redactor = Redactor::new(known);

    let mut suspects: Vec<_> = files
        .after
        .par_iter()
        .filter_map(|(path, file)| {
            let lost = lines_losing_code(&redactor, file.as_ref()?.bytes());
            (!lost.is_empty()).then_some((path, lost))
        })
        .collect();
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    // Of all files, so that a line which only moved is not new.
    let olds = files.before.values().flatten();
    let olds: Vec<_> = olds.map(|file| FileText::of(file.bytes())).collect();
    let old_lines: HashSet<_> = olds.iter().flat_map(|old| lines(&old.bytes)).collect();
    suspects.retain(|(_, lost)| lost.iter().any(|line| !old_lines.contains(&line[..])));
    Ok(suspects.into_iter().map(|(path, _)| path.clone()).collect())
}

fn lines_losing_code(redactor: &Redactor, bytes: &[u8]) -> Vec<Vec<u8>> {
    let text = FileText::of(bytes);
    let numbers = redactor.lines_losing_code(&text.bytes);
    let mut lost = Vec::new();
    for (number, line) in lines(&text.bytes).enumerate() {
        if numbers.contains(&number) {
            lost.push(line.to_vec());
        }
    }
    lost
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii)
}
