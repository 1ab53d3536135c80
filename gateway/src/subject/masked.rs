//! Finds files in which redaction would keep new code from the reviewer.

use super::Reader;
use crate::error::Result;
use crate::snapshot::{Inventory, Pinned, Version};
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::{KnownValues, Redactor};
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::LazyLock;

/// `known` holds the values of the env files that the change touches.
pub fn find(
    reader: Reader,
    version: &Version,
    before: &Pinned,
    after: &Pinned,
    known: &KnownValues,
) -> Result<Vec<Vec<u8>>> {
    if after.is_empty() {
        return Ok(Vec::new());
    }
    // An env file that is ignored, or that an earlier commit added, masks code just as well.
    let mut known = known.clone();
    Inventory::take(reader.workspace, version, reader.rules, &mut known)
        .map_err(|fault| fault.or_cause(Cause::Snapshot))?;
    let redactor = Redactor::new(known);
    // Of all files, so that a line which only moved is not new.
    let old = LazyLock::new(|| {
        HashSet::<_>::from_iter(
            before
                .values()
                .flatten()
                .flat_map(|file| lines(file.bytes())),
        )
    });
    let masked = after.par_iter().filter_map(|(path, file)| {
        let bytes = file.as_ref()?.bytes();
        let losing = Some(redactor.lines_losing_code(bytes)).filter(|losing| !losing.is_empty())?;
        lines(bytes)
            .enumerate()
            .any(|(at, line)| losing.contains(&at) && !old.contains(line))
            .then(|| path.clone())
    });
    Ok(masked.collect())
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii)
}
