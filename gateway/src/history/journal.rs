//! The hashes of the links that this user's extrev wrote to one history, kept outside the repository.
//!
//! A link is announced before the history is replaced and confirmed after, so a crash between the two is never taken
//! for tampering. The last one is the chain's head. The format is [`chain::journal`]'s.

use crate::error::{Context, Result};
use crate::{files, user};
use extrev_policy::hash;
use extrev_record::chain;
use extrev_record::history::mentioning;
use serde_json::value::RawValue;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const TAIL_BYTES: usize = 8 << 10;

pub struct Journal {
    pub path: PathBuf,
}

impl Journal {
    pub(crate) fn of(history: &Path) -> Self {
        let folder = history
            .parent()
            .and_then(|folder| folder.canonicalize().ok());
        let real = folder
            .zip(history.file_name())
            .map_or(history.into(), |(folder, name)| folder.join(name));
        Self {
            path: user::state_folder()
                .join("chains")
                .join(&hash::of(real.as_os_str().as_bytes())[..32]),
        }
    }

    /// Its size in bytes now.
    pub(super) fn length(&self) -> usize {
        self.path.metadata().map_or(0, |found| found.len() as usize)
    }

    /// Empty if this user has written nothing there, or has no home that they may enter. One that is
    /// there and cannot be read must not look like none.
    pub(super) fn read(&self) -> Result<String> {
        if self.path.symlink_metadata().is_err() {
            return Ok(String::new());
        }
        let file = files::open_regular(&self.path).at("read", &self.path)?;
        let bytes = files::read_up_to(&file, super::MAX_BYTES).at("read", &self.path)?;
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|cut| String::from_utf8_lossy(cut.as_bytes()).into_owned()))
    }

    /// The last link that reached the history, whose chain is given.
    pub fn head(&self, links: &[&RawValue]) -> String {
        // A link that goes on from no head vouches for nothing before it, which is safe.
        let text = self.read().unwrap_or_default();
        let is_there = |hash: &str| mentioning(links, hash).next_back().is_some();
        let head = |text| chain::journal::Journal::parse(text).head(is_there);
        // It is nearly always in the last lines.
        let tail = &text[text.floor_char_boundary(text.len().saturating_sub(TAIL_BYTES))..];
        head(&tail[tail.find('\n').unwrap_or(tail.len())..])
            .or_else(|| head(&text))
            .unwrap_or(chain::NONE)
            .into()
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        self.append("")
    }

    pub(super) fn append(&self, lines: &str) -> Result<()> {
        self.write(lines).map(drop)
    }

    pub(super) fn append_durably(&self, lines: &str) -> Result<()> {
        let file = self.write(lines)?;
        file.sync_data().at("sync", &self.path)?;
        let is_new = file
            .metadata()
            .is_ok_and(|found| found.len() == lines.len() as u64);
        if is_new {
            files::sync_folder_of(&self.path)
        } else {
            Ok(())
        }
    }

    fn write(&self, lines: &str) -> Result<File> {
        files::create_private_folder(self.path.parent().unwrap_or(&self.path))?;
        let file = File::options().append(true).create(true).open(&self.path);
        file.and_then(|mut file| file.write_all(lines.as_bytes()).map(|()| file))
            .at("write", &self.path)
    }
}
