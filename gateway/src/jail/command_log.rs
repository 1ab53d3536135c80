//! What the stand-in for bubblewrap saw of codex's commands. codex itself reports none that it takes for denied.
//!
//! The log lies in the CLI's home, which commands cannot reach. The CLI can, so its text is untrusted.

use crate::error::{Context, Result};
use crate::files;
use extrev_policy::jail_plan::limits;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Write;
use std::path::Path;

/// One line of the log.
#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    Command(String),
    /// Whether the stand-in's own command worked.
    Probe(bool),
}

impl Entry {
    /// One write, so that commands which start together do not mix their lines.
    pub(super) fn append_to(&self, log: &Path) -> Result<()> {
        let mut line = serde_json::to_vec(self).at("write", log)?;
        line.push(b'\n');
        let file = File::options().append(true).create(true).open(log);
        file.at("open", log)?.write_all(&line).at("write", log)
    }
}

/// The commands of one run.
#[derive(Default)]
pub struct CommandLog {
    /// In the order in which they started.
    pub commands: Vec<String>,
    /// For each command, whether a command of the stand-in's own worked by the same route.
    pub probes: Vec<bool>,
}

impl CommandLog {
    /// A log that cannot be read is no evidence that a command ran, like one that was never written.
    pub fn read(path: &Path) -> Self {
        let mut log = Self::default();
        let Ok(file) = files::open_regular(path) else {
            return log;
        };
        let lines = files::read_up_to(&file, limits::FILE_BYTES).unwrap_or_default();
        for line in lines.split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Entry::Command(command)) => log.commands.push(command),
                Ok(Entry::Probe(worked)) => log.probes.push(worked),
                Err(_) => {}
            }
        }
        log
    }
}
