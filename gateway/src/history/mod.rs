//! The sole writer of the history. Every change is locked, atomic, synced and chained.

mod commits;
mod decide;
mod journal;
mod kept;
mod lineage;
mod new_run;
mod repair;
mod sightings;
mod timeline;
mod verify;

pub use decide::{Decided, Ruling, why_undecidable};
pub use journal::Journal;
pub use lineage::{Lineage, Move, reflog};
pub use new_run::{NewRun, Place, Recorded};
pub use repair::Repair;
pub use timeline::{Stamp, find_entry, find_problem};
pub use verify::Verified;

use crate::error::{Context, Error, Result, shown};
use crate::files::{self, Draft};
use crate::random;
use crate::workspace::Workspace;

use extrev_record::chain::{self, Event, Link, StoredRun};
use extrev_record::history::{Damaged, Document};
use extrev_record::run::Run;
use extrev_record::subject::SubjectNote;

use serde_json::value::{RawValue, to_raw_value};
use std::fs::File;
use std::io::{BufWriter, Write};

const MAX_BYTES: u64 = 2 << 30;
/// A result that could not go into the history is kept under this name, followed by its run's id.
pub const KEPT_PREFIX: &str = "external-review-unrecorded-";

#[derive(Clone, Copy)]
pub struct History<'a> {
    pub workspace: &'a Workspace,
}

/// One change to the history.
#[derive(Default)]
struct Edit {
    /// Each with the place of the run that it replaces, or `None` to add it.
    runs: Vec<(Option<usize>, Box<RawValue>)>,
    /// What the chain says of it, and the subject that each event bears on.
    events: Vec<(Event, Option<SubjectNote>)>,
}

impl Edit {
    fn add(&mut self, run: &Run) -> Result<()> {
        let raw = to_raw_value(run).step("encode the run")?;
        let subject = run
            .subject
            .as_ref()
            .map(|subject| subject.key.clone())
            .unwrap_or_default();
        let event = Event::Run {
            run_id: run.run_id.clone(),
            subject,
            digest: StoredRun::read(raw.get()).digest,
        };
        self.runs.push((None, raw));
        self.events.push((event, run.subject.clone()));
        Ok(())
    }
}

impl<'a> History<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self { workspace }
    }

    /// `None` if there is no history yet. A writer replaces the file whole, so a reader needs no lock.
    pub fn read(&self) -> Result<Option<memmap2::MmapMut>> {
        files::read_large(self.workspace.history_file()?, MAX_BYTES)
    }

    pub fn parse<'b>(&self, bytes: Option<&'b [u8]>) -> Result<Document<'b>> {
        let path = shown(self.workspace.history_file()?);
        let damaged = |why: Damaged| {
            Error::usage(format!(
                "the history {path} is damaged ({why}); run `extrev repair`"
            ))
        };
        Document::parse(bytes).map_err(damaged)
    }

    pub fn journal(&self) -> Result<Journal> {
        Ok(Journal::of(self.workspace.history_file()?))
    }

    /// Adds a run that is no round on any subject. See [`History::record_related`].
    pub fn record(&self, new: NewRun) -> Recorded {
        self.record_related(new, &|_, _| ())
    }

    /// Adds a run. If that fails, the result says why and where the run is kept instead.
    ///
    /// `relate` is called once, when the run has its id, with the problems that its answer calls
    /// fixed. Unless the lock cannot be had, nobody else writes between that and the record.
    pub fn record_related(&self, new: NewRun, relate: &dyn Fn(&mut Run, &[String])) -> Recorded {
        let NewRun {
            mut run,
            raw,
            called_fixed,
        } = new;
        let mut is_related = false;
        let given_id = !run.run_id.is_empty();
        let stem = format!(
            "{}-{}",
            run.spec_slug,
            run.timestamp.replace(['-', ':'], "")
        );
        let fresh_id = || format!("{stem}-{}", random::hex::<2>());
        if !given_id {
            run.run_id = fresh_id();
        }
        let written = self.change(|document| {
            while document.find(&run.run_id).is_some() {
                if given_id {
                    return Err(Error::no(format!(
                        "the history already has a run {}",
                        run.run_id
                    )));
                }
                run.run_id = fresh_id();
            }
            relate(&mut run, &called_fixed);
            is_related = true;
            let mut edit = Edit::default();
            edit.add(&run).map(|()| edit)
        });
        if !is_related {
            relate(&mut run, &called_fixed);
        }
        let mut warnings = Vec::from_iter(
            raw.and_then(|raw| self.save_artifacts(&run, &raw).err())
                .map(|fault| fault.message),
        );
        let place = match written {
            Ok(warning) => {
                warnings.extend(warning);
                Place::History
            }
            Err(why) => Place::Aside {
                kept: if given_id {
                    None
                } else {
                    self.keep_aside(&run)
                },
                why,
            },
        };
        Recorded {
            run,
            place,
            warnings,
            is_foreign: false,
        }
    }

    /// The lock that Correctless's script takes too.
    fn lock(&self) -> Result<File> {
        let path = self.workspace.history_file()?;
        self.workspace
            .create_folder(path.parent().unwrap_or(path))?;
        files::lock(&files::beside(path, ".flock"))
    }

    fn change(&self, edit: impl FnOnce(&Document) -> Result<Edit>) -> Result<Option<String>> {
        let _lock = self.lock()?;
        let bytes = self.read()?;
        let document = self.parse(bytes.as_deref())?;
        let edit = edit(&document)?;
        self.commit(document, edit)
    }

    /// Chains the events and replaces the file. The caller holds the lock.
    fn commit(
        &self,
        document: Document,
        Edit { runs, mut events }: Edit,
    ) -> Result<Option<String>> {
        let last = document
            .chain
            .last()
            .and_then(|link| serde_json::from_str::<Link>(link.get()).ok());
        let journal = self.journal()?;
        let (mut prev, mut head) = (
            last.map_or(chain::NONE.into(), |link| link.hash),
            journal.head(&document.chain),
        );
        if let Err(why) = journal.check_writable() {
            without_vouching(&mut events, head != chain::NONE, &why)?;
        }
        let (mut links, mut announcement, mut confirmation) =
            (Vec::new(), String::new(), String::new());
        for (event, subject) in events {
            let link = Link::new(event, &prev, &head);
            announcement += &chain::journal::announcement(&link, subject.as_ref());
            confirmation += &chain::journal::confirmation(&link);
            links.push(to_raw_value(&link).step("encode the link")?);
            (prev, head) = (link.hash.clone(), link.hash);
        }
        let mut document = document;
        document.chain.extend(links.iter().map(Box::as_ref));
        for (at, run) in &runs {
            match at {
                Some(at) => document.runs[*at] = run,
                None => document.runs.push(run),
            }
        }
        let mut draft = Draft::of(self.workspace.history_file()?, 0o666)?;
        draft.fill(|file| document.write(file))?;
        let announced = journal.append_durably(&announcement);
        draft.commit()?;
        let unanchored = |fault| {
            format!(
                "{fault}; this record is not vouched for, so its findings count and its fixes do not"
            )
        };
        Ok(announced
            .and_then(|()| journal.append(&confirmation))
            .err()
            .map(unanchored))
    }

    fn save_artifacts(&self, run: &Run, raw: &[u8]) -> Result<()> {
        let folder = self.workspace.artifacts_folder()?;
        self.workspace.create_folder(folder)?;
        files::create(
            &folder.join(format!("external-review-{}.json", run.run_id)),
            raw,
        )?;
        let path = folder.join(format!("external-review-findings-{}.json", run.run_id));
        let mut file =
            BufWriter::with_capacity(64 << 10, File::create_new(&path).at("write", &path)?);
        serde_json::to_writer(&mut file, &run.findings).at("write", &path)?;
        file.flush().at("write", &path)
    }
}

/// Now, as records spell it.
pub fn timestamp() -> String {
    jiff::Timestamp::now()
        .strftime("%Y-%m-%dT%H:%M:%SZ")
        .to_string()
}

/// The events as they are chained where the journal cannot be written, as in an agent's sandbox.
///
/// A run says of itself that nobody vouches for it, so `verify` does not take it for a forgery. A
/// decision would not count on the user's own problems, and so is refused if they have any record.
fn without_vouching(
    events: &mut [(Event, Option<SubjectNote>)],
    has_records: bool,
    why: &Error,
) -> Result<()> {
    for (event, _) in events {
        match event {
            Event::Run { run_id, digest, .. } => {
                *event = Event::Adopted {
                    run_id: run_id.clone(),
                    digest: digest.clone(),
                };
            }
            Event::Disposition { .. } | Event::Accepted { .. } if has_records => {
                return Err(Error::usage(format!(
                    "{why}; without that the decision would not count as yours, so nothing was changed"
                )));
            }
            _ => {}
        }
    }
    Ok(())
}
