//! The sole writer of the history. Every change is locked, atomic, synced and chained.

mod journal;
mod new_run;

pub use journal::Journal;
pub use new_run::{NewRun, Place, Recorded};

use crate::error::{Context, Error, Result, shown};
use crate::files::{self, Draft};
use crate::workspace::Workspace;
use crate::{random, user};
use extrev_policy::chain::{self, Anchor, Event, Link, Trusted};
use extrev_policy::finding::Disposition;
use extrev_policy::history::{Damaged, Document};
use extrev_policy::record::Run;
use extrev_policy::text;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use std::fs::File;
use std::path::Path;

const MAX_BYTES: u64 = 2 << 30;
/// A result that could not go into the history is kept under this name, followed by its run's id.
pub const KEPT_PREFIX: &str = "external-review-unrecorded-";

#[derive(Clone, Copy)]
pub struct History<'a> {
    pub workspace: &'a Workspace,
}

/// One change to the runs, and what the chain says of it.
struct Edit {
    /// The run that it replaces, or `None` to add one.
    at: Option<usize>,
    run: Value,
    event: Event,
}

impl<'a> History<'a> {
    pub fn of(workspace: &'a Workspace) -> Self {
        Self { workspace }
    }

    /// `None` if there is no history yet. A writer replaces the file whole, so a reader needs no lock.
    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        files::read(self.workspace.history_file()?, MAX_BYTES)
    }

    pub fn parse<'b, R: Deserialize<'b>>(&self, bytes: Option<&'b [u8]>) -> Result<Document<'b, R>> {
        let path = shown(self.workspace.history_file()?);
        let damaged =
            |why: Damaged| Error::usage(format!("the history {path} is damaged ({why}); run `extrev repair`"));
        Document::parse(bytes).map_err(damaged)
    }

    pub fn journal(&self) -> Result<Journal> {
        Ok(Journal::of(self.workspace.history_file()?))
    }

    /// The run with this id, as stored. Its text is untrusted: anyone can commit a history.
    pub fn find(&self, run_id: &str) -> Result<Run> {
        let bytes = self.read()?;
        self.parse(bytes.as_deref())?.find(run_id).map(|(_, run)| run).ok_or_else(|| no_run(run_id))
    }

    /// The earlier runs on a subject that this user's extrev wrote.
    pub fn trusted(&self, key: &str) -> Result<Trusted> {
        let journal = self.journal()?.read();
        let bytes = if journal.is_empty() { None } else { self.read()? };
        Ok(Trusted::on_subject(&self.parse(bytes.as_deref())?, &Anchor::Journal(&journal), key))
    }

    /// Adds a run. If that fails, the result says why and where the run is kept instead.
    pub fn record(&self, new: NewRun) -> Recorded {
        let NewRun { mut run, raw } = new;
        let given_id = !run.run_id.is_empty();
        let stem = format!("{}-{}", run.spec_slug, run.timestamp.replace(['-', ':'], ""));
        let fresh_id = || format!("{stem}-{}", random::hex::<2>());
        if !given_id {
            run.run_id = fresh_id();
        }
        let written = self.change(|document| {
            while document.find(&run.run_id).is_some() {
                if given_id {
                    return Err(Error::no(format!("the history already has a run {}", run.run_id)));
                }
                run.run_id = fresh_id();
            }
            let (run_id, subject) =
                (run.run_id.clone(), run.subject.as_ref().map(|s| s.key.clone()).unwrap_or_default());
            let run = serde_json::to_value(&run).step("encode the run")?;
            Ok(Edit { at: None, event: Event::Run { run_id, subject, digest: chain::digest(run.clone()) }, run })
        });
        let mut warnings =
            Vec::from_iter(raw.and_then(|raw| self.save_artifacts(&run, &raw).err()).map(|fault| fault.message));
        let place = match written {
            Ok(warning) => {
                warnings.extend(warning);
                Place::History
            }
            Err(why) => Place::Aside { kept: if given_id { None } else { self.keep_aside(&run) }, why },
        };
        Recorded { run, place, warnings }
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
            let (at, _) = document.find(run_id).ok_or_else(|| no_run(run_id))?;
            let mut run: Value = serde_json::from_str(document.runs[at].get()).step("read the run")?;
            let findings = run.get_mut("findings").and_then(Value::as_array_mut).into_iter().flatten();
            // Correctless's script can repeat an id. One decision goes to one finding: the first without any.
            let named =
                findings.filter(|stored| stored["id"] == finding).min_by_key(|stored| !stored["disposition"].is_null());
            let unknown = || Error::no(format!("run {} has no finding {}", text::line(run_id), text::line(finding)));
            let stored = named.and_then(Value::as_object_mut).ok_or_else(unknown)?;
            stored.insert("disposition".into(), value.as_str().into());
            stored.shift_remove("disposition_reason");
            stored.extend((!reason.is_empty()).then(|| ("disposition_reason".into(), reason.clone().into())));
            let event =
                Event::Disposition { run_id: run_id.into(), finding: finding.into(), value, reason, at: timestamp() };
            Ok(Edit { at: Some(at), run, event })
        })
    }

    /// The lock that Correctless's script takes too.
    fn lock(&self) -> Result<File> {
        let path = self.workspace.history_file()?;
        self.workspace.create_folder(path.parent().unwrap_or(path))?;
        files::lock(&files::beside(path, ".flock"))
    }

    fn change(&self, edit: impl FnOnce(&Document) -> Result<Edit>) -> Result<Option<String>> {
        let _lock = self.lock()?;
        let bytes = self.read()?;
        let mut document = self.parse(bytes.as_deref())?;
        let Edit { at, run, event } = edit(&document)?;
        let run = to_raw_value(&run).step("encode the run")?;
        match at {
            Some(at) => document.runs[at] = &run,
            None => document.runs.push(&run),
        }
        self.commit(document, event)
    }

    /// Chains an event and replaces the file. The caller holds the lock.
    fn commit(&self, document: Document, event: Event) -> Result<Option<String>> {
        let last = document.chain.last().and_then(|link| serde_json::from_str::<Link>(link.get()).ok());
        let (journal, prev) = (self.journal()?, last.map_or(chain::NONE.into(), |link| link.hash));
        let link = Link::new(event, &prev, &journal.head(&document.chain));
        let raw: Box<RawValue> = to_raw_value(&link).step("encode the link")?;
        let mut document = document;
        document.chain.push(&raw);
        let mut draft = Draft::of(self.workspace.history_file()?, 0o666)?;
        let (filled, announced) = std::thread::scope(|scope| {
            let announced = scope.spawn(|| journal.announce(&link.hash));
            (
                draft.fill(|file| document.write(file)),
                announced.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        filled?;
        draft.commit()?;
        let unanchored = |fault| format!("{fault}; `extrev verify` will not know this record for yours");
        Ok(announced.and_then(|()| journal.confirm()).err().map(unanchored))
    }

    fn save_artifacts(&self, run: &Run, raw: &[u8]) -> Result<()> {
        let folder = self.workspace.artifacts_folder()?;
        self.workspace.create_folder(folder)?;
        files::create(&folder.join(format!("external-review-{}.json", run.run_id)), raw)?;
        let findings = serde_json::to_vec(&run.findings).step("encode the findings")?;
        files::create(&folder.join(format!("external-review-findings-{}.json", run.run_id)), findings)
    }

    /// Tries three places, since what stopped the history may be a full disk or a read-only checkout.
    fn keep_aside(&self, run: &Run) -> Option<std::path::PathBuf> {
        let bytes = serde_json::to_vec_pretty(run).ok()?;
        let artifacts =
            self.workspace.artifacts_folder().ok().filter(|folder| self.workspace.create_folder(folder).is_ok());
        let mut folders = artifacts
            .map(Path::to_owned)
            .into_iter()
            .chain([user::state_folder().join("unrecorded"), std::env::temp_dir()]);
        folders.find_map(|folder| {
            let path = folder.join(format!("{KEPT_PREFIX}{}.json", run.run_id));
            files::replace(&path, &bytes, 0o600).ok().map(|()| path)
        })
    }
}

/// Now, as records spell it.
pub fn timestamp() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

fn no_run(run_id: &str) -> Error {
    Error::no(format!("the history has no run {}; `extrev list` shows the runs", text::line(run_id)))
}
