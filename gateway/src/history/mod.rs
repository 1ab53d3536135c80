//! The sole writer of the history. Every change is locked, atomic, synced and chained.

mod commits;
mod journal;
mod kept;
mod new_run;
mod repair;
mod verify;

pub use journal::Journal;
pub use new_run::{NewRun, Place, Recorded};
pub use repair::Repair;
pub use verify::Verified;

use crate::error::{Context, Error, Result, shown};
use crate::files::{self, Draft};
use crate::random;
use crate::workspace::Workspace;
use extrev_policy::finding::Disposition;
use extrev_policy::text;
use extrev_record::chain::{self, Anchor, Event, Link, StoredRun, Trusted};
use extrev_record::history::{self, Damaged, Document};
use extrev_record::run::Run;
use extrev_record::subject::SubjectNote;
use serde::Deserialize;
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

    pub fn parse<'b, R: Deserialize<'b>>(
        &self,
        bytes: Option<&'b [u8]>,
    ) -> Result<Document<'b, R>> {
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

    /// The run with this id, as stored. Its text is untrusted: anyone can commit a history.
    pub fn find(&self, run_id: &str) -> Result<Run> {
        let bytes = self.read()?;
        self.parse(bytes.as_deref())?
            .find(run_id)
            .map(|(_, run)| run)
            .ok_or_else(|| no_run(run_id))
    }

    /// The earlier runs that this user's extrev wrote on a subject, or on its content under another name.
    pub fn trusted(&self, key: &str, content: Option<&str>) -> Result<Trusted> {
        let journal = self.journal()?.read();
        let is_known = |name| {
            memchr::memmem::find(journal.as_bytes(), chain::journal::tag(name).as_bytes()).is_some()
        };
        let bytes = if is_known(key) || content.is_some_and(is_known) {
            self.read()?
        } else {
            None
        };
        Ok(Trusted::on_subject(
            &self.parse(bytes.as_deref())?,
            &Anchor::Journal(&journal),
            key,
            content,
        ))
    }

    /// Adds a run. If that fails, the result says why and where the run is kept instead.
    pub fn record(&self, new: NewRun) -> Recorded {
        let NewRun { mut run, raw } = new;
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
            let mut edit = Edit::default();
            edit.add(&run).map(|()| edit)
        });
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
        }
    }

    /// Returns a warning if the change was made and the journal could not follow.
    pub fn set_disposition(
        &self,
        run_id: &str,
        finding: &str,
        value: Disposition,
        reason: &str,
    ) -> Result<Option<String>> {
        if self.workspace.history_file()?.symlink_metadata().is_err() {
            return Err(no_run(run_id));
        }
        let reason = text::brief(reason, 2000);
        self.change(|document| {
            let (at, run) = document.find(run_id).ok_or_else(|| no_run(run_id))?;
            let stored = document.runs[at].get();
            let unknown = || {
                Error::no(format!(
                    "run {} has no finding {}",
                    text::line(run_id),
                    text::line(finding)
                ))
            };
            let decided =
                history::decide(stored, finding, value.as_str(), &reason).ok_or_else(unknown)?;
            let overwritten =
                chain::overwritten(&document.chain, stored, finding).map(|event| (event, None));
            let event = Event::Disposition {
                run_id: run_id.into(),
                finding: finding.into(),
                value,
                reason,
                at: timestamp(),
            };
            Ok(Edit {
                runs: vec![(
                    Some(at),
                    RawValue::from_string(decided).step("encode the run")?,
                )],
                events: overwritten
                    .into_iter()
                    .chain([(event, run.subject)])
                    .collect(),
            })
        })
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
    fn commit(&self, document: Document, Edit { runs, events }: Edit) -> Result<Option<String>> {
        let last = document
            .chain
            .last()
            .and_then(|link| serde_json::from_str::<Link>(link.get()).ok());
        let journal = self.journal()?;
        let (mut prev, mut head) = (
            last.map_or(chain::NONE.into(), |link| link.hash),
            journal.head(&document.chain),
        );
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
        // Not on the shared pool, whose threads may all be waiting for this lock.
        let (filled, announced) = std::thread::scope(|scope| {
            let announced = scope.spawn(|| journal.append_durably(&announcement));
            (
                draft.fill(|file| document.write(file)),
                announced
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        filled?;
        draft.commit()?;
        let unanchored =
            |fault| format!("{fault}; `extrev verify` will not know this record for yours");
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

fn no_run(run_id: &str) -> Error {
    Error::no(format!(
        "the history has no run {}; `extrev list` shows the runs",
        text::line(run_id)
    ))
}
