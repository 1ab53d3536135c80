//! A run on its way into the history, and one that has been through the writer.

use crate::error::Error;
use extrev_policy::gate::Gated;
use extrev_policy::outcome::{Cause, Status};
use extrev_policy::text;
use extrev_record::run::Run;
use extrev_record::timeline::Entry;
use std::path::PathBuf;

/// Its findings and prose can only have come from the gate.
pub struct NewRun {
    pub(super) run: Run,
    /// The answer as it came, redacted.
    pub(super) raw: Option<Vec<u8>>,
    /// The ids of the problems that the answer calls fixed.
    pub(super) called_fixed: Vec<String>,
}

impl NewRun {
    /// A run with the answer that passed the gate.
    pub fn answered(run: Run, status: Status, gated: Gated) -> Self {
        let Gated {
            findings,
            prose,
            fixed,
            scorecard,
            losses,
            ..
        } = gated;
        let run = Run {
            status,
            findings,
            prose,
            scorecard,
            losses,
            ..run
        };
        Self {
            run,
            raw: None,
            called_fixed: fixed,
        }
    }

    pub fn failed(run: Run, error: &Error) -> Self {
        let cause = error.cause.unwrap_or(Cause::Jail);
        let reason = text::brief(&error.message.replace("\n  ", "; "), 2000);
        let run = Run {
            status: cause.status(),
            cause: Some(cause),
            reason,
            findings: Vec::new(),
            prose: Default::default(),
            ..run
        };
        Self {
            run,
            raw: None,
            called_fixed: Vec::new(),
        }
    }

    pub fn with_raw(self, raw: Option<Vec<u8>>) -> Self {
        Self { raw, ..self }
    }
}

#[derive(Clone, Debug)]
pub enum Place {
    History,
    /// Not in the history. `kept` is where it is instead, if anywhere could be written.
    Aside {
        why: Error,
        kept: Option<PathBuf>,
    },
}

/// What a report takes. Only the history makes one, so nothing is printed without saying whether it is recorded.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub(super) run: Run,
    pub(super) place: Place,
    pub(super) warnings: Vec<String>,
    pub(super) is_foreign: bool,
}

impl Recorded {
    /// For a run that was read from the history.
    pub fn stored(run: Run) -> Self {
        Self {
            run,
            place: Place::History,
            warnings: Vec::new(),
            is_foreign: false,
        }
    }

    /// For a run of a timeline, which knows who wrote it.
    pub fn of_entry(entry: &Entry) -> Self {
        Self {
            is_foreign: !entry.is_own(),
            ..Self::stored(entry.run.clone())
        }
    }

    /// Whether anyone may have written it, so that none of its fields is in extrev's own words.
    pub fn is_foreign(&self) -> bool {
        self.is_foreign
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Where to find the run again.
    pub fn whereabouts(&self) -> String {
        match &self.place {
            Place::History => format!("see `extrev show {}`", self.run.run_id),
            Place::Aside {
                kept: Some(path), ..
            } => format!("it is kept in {}", crate::error::shown(path)),
            Place::Aside { kept: None, .. } => "it could be saved nowhere".into(),
        }
    }

    /// Whether a review took place and is in the history.
    pub fn succeeded(&self) -> bool {
        self.run.status == Status::Completed && matches!(self.place, Place::History)
    }
}
