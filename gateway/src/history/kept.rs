//! Results that could not go into the history, kept until `repair` takes them in.

use super::{Edit, History, KEPT_PREFIX};
use crate::error::{Context, Error, Result, shown};
use crate::{files, scratch, user};
use extrev_record::chain::journal::Journal;
use extrev_record::chain::{self, Event, Fault, StoredLink, StoredRun};
use extrev_record::run::Run;
use extrev_record::timeline::Kept;
use serde_json::value::to_raw_value;
use std::path::{Path, PathBuf};
use std::{env, fs};

const MAX_BYTES: u64 = 64 << 20;

impl History<'_> {
    /// Tries three places, since what stopped the history may be a full disk or a read-only checkout.
    pub(super) fn keep_aside(&self, run: &Run) -> Option<PathBuf> {
        let text = serde_json::to_string_pretty(run).ok()?;
        let kept = self.kept_folders(true).find_map(|folder| {
            let path = folder.join(format!("{KEPT_PREFIX}{}.json", run.run_id));
            (!path.is_symlink() && files::replace(&path, &text, 0o600).is_ok()).then_some(path)
        })?;
        // Without this line it is still kept, and only not vouched for.
        let line = chain::journal::keeping(&StoredRun::read(&text).digest, run);
        let _ = self
            .journal()
            .and_then(|journal| journal.append_durably(&line));
        Some(kept)
    }

    /// Anyone can put a file there. `repair` names one that is no run.
    pub(super) fn kept_results(&self) -> Vec<Kept> {
        let files = self.kept_files();
        files.iter().filter_map(|file| read(file).ok()).collect()
    }

    /// A fault for each round that the journal says was kept aside, and that is gone or changed.
    pub(super) fn lost_results(&self, journal: &str, links: &[StoredLink]) -> Vec<Fault> {
        let found = self.kept_results();
        let mut faults = Vec::new();
        for round in Journal::parse(journal).rounds_still_aside(links) {
            if !found.iter().any(|kept| kept.is(round)) {
                faults.push(round.fault());
            }
        }
        faults
    }

    pub(super) fn kept_files(&self) -> Vec<PathBuf> {
        let entries = self
            .kept_folders(false)
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let is_kept = |name: &str| name.starts_with(KEPT_PREFIX) && name.ends_with(".json");
        entries
            .filter(|entry| entry.file_name().to_str().is_some_and(is_kept))
            .map(|entry| entry.path())
            .collect()
    }

    /// Outside the project each history has a folder of its own, so that none takes in another's results.
    fn kept_folders(&self, create: bool) -> impl Iterator<Item = PathBuf> {
        let workspace = self.workspace;
        let artifacts = workspace
            .artifacts_folder()
            .ok()
            .filter(|f| !create || workspace.create_folder(f).is_ok());
        let name = self
            .journal()
            .ok()
            .and_then(|journal| journal.path.file_name().map(PathBuf::from));
        let in_temp = std::iter::once_with(move || {
            let folder =
                env::temp_dir().join(format!("extrev-unrecorded-{}", nix::unistd::geteuid()));
            (create || folder.exists())
                .then(|| scratch::own_folder(folder).ok())
                .flatten()
        });
        let outside = [user::state_folder().join("unrecorded")]
            .into_iter()
            .chain(in_temp.flatten());
        let outside =
            outside.map(move |folder| folder.join(name.as_deref().unwrap_or("unknown".as_ref())));
        artifacts.map(Path::to_owned).into_iter().chain(outside)
    }
}

pub(super) fn read(path: &Path) -> Result<Kept> {
    let bytes = files::open_regular(path)
        .and_then(|file| files::read_up_to(&file, MAX_BYTES))
        .at("read", path)?;
    // serde's message can quote the file.
    let run = serde_json::from_slice(&bytes)
        .ok()
        .filter(|run: &Run| !run.run_id.is_empty());
    let mut run =
        run.ok_or_else(|| Error::usage(format!("{} is not a run that extrev kept", shown(path))))?;
    // A digest does not cover these, and a run has none when it is kept.
    for finding in &mut run.findings {
        (finding.disposition, finding.disposition_reason) = Default::default();
    }
    Ok(Kept {
        digest: StoredRun::read(&serde_json::to_string(&run).step("encode the run")?).digest,
        run,
    })
}

pub(super) fn add_to(edit: &mut Edit, kept: Kept, is_own: bool) -> Result<()> {
    if is_own {
        return edit.add(&kept.run);
    }
    edit.runs
        .push((None, to_raw_value(&kept.run).step("encode the run")?));
    let adopted = Event::Adopted {
        run_id: kept.run.run_id,
        digest: kept.digest,
    };
    edit.events.push((adopted, None));
    Ok(())
}
