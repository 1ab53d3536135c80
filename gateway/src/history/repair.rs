//! Makes a damaged history usable again, takes in kept results, and records a user's choice to go on.

use super::{Edit, History, commits, kept, timestamp};
use crate::error::{Error, Result, shown};
use crate::{files, random};
use extrev_policy::{hash, text};
use extrev_record::chain::journal::{self, Journal};
use extrev_record::chain::{Event, Fault, StoredRun};
use extrev_record::history::{Document, Sides, mentioning};
use std::collections::HashMap;
use std::path::PathBuf;

/// What a repair did. Its text is safe to print.
#[derive(Default)]
pub struct Repair {
    /// What was wrong, how many runs were recovered, and where the original is.
    pub recovered: Option<(&'static str, usize, PathBuf)>,
    /// The kept results that were taken in, and whether each is vouched for.
    pub taken_in: Vec<(String, bool)>,
    pub warnings: Vec<String>,
}

impl History<'_> {
    pub fn repair(&self) -> Result<Repair> {
        let (path, mut repair, mut edit) = (
            self.workspace.history_file()?,
            Repair::default(),
            Edit::default(),
        );
        if !path.exists() && self.kept_files().is_empty() {
            return Ok(repair);
        }
        let _lock = self.lock()?;
        let (bytes, salvaged) = (self.read()?, std::cell::OnceCell::new());
        let document: Document = match (self.parse(bytes.as_deref()), &bytes) {
            (Err(_), Some(original)) => {
                let found = Sides::of(original).and_then(|sides| sides.salvage()).map_err(|why| {
                    let way_out = "mend that in an editor, restore the file, or move it away to start anew";
                    Error::no(format!("{} is neither cut short nor in conflict: {why}; {way_out}", shown(path)))
                })?;
                let found = salvaged.get_or_init(|| match commits::sides(self.workspace) {
                    Some([ours, theirs]) => found.corrected_by(&ours, &theirs),
                    None => found,
                });
                let document: Document = self.parse(Some(&found.bytes))?;
                let copy = files::beside(path, &format!(".damaged-{}", random::hex::<4>()));
                files::replace(&copy, original, 0o600)?;
                let (damage, joins) = (found.damage.into(), found.joins.clone());
                edit.events.push((
                    Event::Repaired {
                        damage,
                        original: hash::of(original),
                        joins,
                        at: timestamp(),
                    },
                    None,
                ));
                repair.recovered = Some((found.damage, document.runs.len(), copy));
                document
            }
            (parsed, _) => parsed?,
        };
        let done_with = self.take_in(&document, &mut edit, &mut repair)?;
        if !edit.events.is_empty() {
            repair.warnings.extend(self.commit(document, edit)?);
        }
        done_with
            .iter()
            .for_each(|path| drop(std::fs::remove_file(path)));
        Ok(repair)
    }

    /// Returns the files whose runs will be in the history after the edit.
    fn take_in(
        &self,
        document: &Document,
        edit: &mut Edit,
        repair: &mut Repair,
    ) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for path in self.kept_files() {
            match kept::read(&path) {
                Ok(kept) => found.push((kept, path)),
                Err(fault) => repair.warnings.push(fault.message),
            }
        }
        let text = self.journal()?.read()?;
        let own = Journal::parse(&text).kept;
        // The user's own go first, so that a planted file cannot take the id of one.
        found.sort_by_cached_key(|(kept, _)| {
            (
                !own.contains(kept.digest.as_str()),
                kept.run.timestamp.clone(),
            )
        });
        let (mut done_with, mut added) = (Vec::new(), HashMap::new());
        for (kept, path) in found {
            let run_id = kept.run.run_id.clone();
            let mut stored =
                mentioning(&document.runs, &run_id).map(|(_, raw)| StoredRun::read(raw.get()));
            match stored
                .find(|run| run.run_id == run_id)
                .map(|run| run.digest)
                .or(added.get(&run_id).cloned())
            {
                Some(digest) if digest == kept.digest => {}
                Some(_) => {
                    repair.warnings.push(format!(
                        "{} is left, since another run has its id",
                        shown(&path)
                    ));
                    continue;
                }
                None => {
                    let is_own = own.contains(kept.digest.as_str());
                    // It would go in as nobody's, and the journal would then miss it.
                    if is_own && let Err(why) = self.journal()?.check_writable() {
                        repair
                            .warnings
                            .push(format!("{why}; so {} is left", shown(&path)));
                        continue;
                    }
                    repair.taken_in.push((text::brief(&run_id, 256), is_own));
                    added.insert(run_id.clone(), kept.digest.clone());
                    kept::add_to(edit, kept, is_own)?;
                }
            }
            done_with.push(path);
        }
        Ok(done_with)
    }

    /// Records that the user goes on in spite of these faults. `verify` still lists them.
    pub fn accept(&self, faults: &[Fault], reason: &str) -> Result<Option<String>> {
        let ids = faults.iter().map(|fault| fault.id.clone()).collect();
        let event = Event::Accepted {
            faults: ids,
            reason: text::brief(reason, 2000),
            at: timestamp(),
        };
        let warning = self.change(|_| {
            Ok(Edit {
                runs: Vec::new(),
                events: vec![(event, None)],
            })
        })?;
        // In the journal too, so that it holds on every branch.
        self.journal()?
            .append_durably(&String::from_iter(faults.iter().map(journal::acceptance)))?;
        Ok(warning)
    }
}
