//! A job's log, which is its standard error. The job inherits it locked, so the lock ends when the job does.

use crate::error::{Context, Result};
use crate::{files, history};
use extrev_policy::text;
use serde::Serialize;
use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

const NAME: &str = "log";
const MAX_LINE_BYTES: usize = 1000;
/// A reviewer decides how much it reports, so the log has an end.
pub(super) const MAX_LINES: usize = 4000;

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub time: String,
    /// Safe to print. A model may have chosen its words.
    pub text: String,
}

/// Reads a log as it grows.
pub struct Log {
    file: File,
    read: u64,
}

impl Log {
    pub(super) fn create(folder: &Path) -> Result<File> {
        let path = folder.join(NAME);
        files::hold(
            File::options()
                .append(true)
                .create_new(true)
                .mode(0o600)
                .open(&path)
                .at("create", &path)?,
            &path,
        )
    }

    /// For the job's own process.
    pub(super) fn write(line: &str) {
        let line = format!(
            "{}\t{}\n",
            history::timestamp(),
            text::brief(line, MAX_LINE_BYTES)
        );
        // The answer matters more than the log.
        let _ = io::stderr().write_all(line.as_bytes());
    }

    pub(super) fn open(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            file: files::open_regular(&folder.join(NAME))?,
            read: 0,
        })
    }

    /// Readers ask for a shared lock, so that one is never taken for the job by another.
    pub fn is_alive(&self) -> bool {
        match self.file.try_lock_shared() {
            Ok(()) => false,
            Err(TryLockError::WouldBlock | TryLockError::Error(_)) => true,
        }
    }

    /// The whole lines written since the last call.
    pub fn fresh(&mut self) -> Vec<Line> {
        let mut bytes = vec![0; self.len().saturating_sub(self.read) as usize];
        let read = self.file.read_at(&mut bytes, self.read).unwrap_or(0);
        let whole = memchr::memrchr(b'\n', &bytes[..read]).map_or(0, |at| at + 1);
        self.read += whole as u64;
        let parse = |line: &str| {
            // What else reaches standard error, such as a panic, has no time.
            let (time, said) = line.split_once('\t').unwrap_or(("", line));
            Line {
                time: text::line(time),
                text: text::line(said),
            }
        };
        String::from_utf8_lossy(&bytes[..whole])
            .lines()
            .map(parse)
            .collect()
    }

    pub(super) fn last(mut self) -> Option<Line> {
        self.read = self.len().saturating_sub(8 * MAX_LINE_BYTES as u64);
        self.fresh().pop()
    }

    fn len(&self) -> u64 {
        self.file.metadata().map_or(0, |found| found.len())
    }
}
