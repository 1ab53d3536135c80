//! The hashes of the links that this user's extrev wrote to one history, kept outside the repository.
//!
//! A link is announced before the history is replaced and confirmed after, so a crash between the two is never taken
//! for tampering. The last one is the chain's head. The format is [`chain::journal`]'s.
//!
//! A journal is named after its history's path. A note, named after the history's folder itself, leads to it after a
//! move, and the first write there copies it. The old path keeps its journal, or moving the folder would erase a loss.

use crate::error::{Context, Result};
use crate::{files, user};
use extrev_policy::hash;
use extrev_record::chain;
use extrev_record::history::mentioning;
use serde_json::value::RawValue;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

const TAIL_BYTES: usize = 8 << 10;

pub struct Journal {
    pub path: PathBuf,
    history: PathBuf,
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
            history: real,
        }
    }

    /// The file that names the journal last written for this very folder. A rename keeps a folder's
    /// device, inode and time of birth, and no copy or checkout has them. Inodes alone are reused.
    fn note(&self) -> Option<PathBuf> {
        let folder = self.history.parent()?.metadata().ok()?;
        let born = folder.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let identity = format!("{} {} {}", folder.dev(), folder.ino(), born.as_nanos());
        let name = hash::of_parts([identity.as_bytes(), self.history.file_name()?.as_bytes()]);
        Some(user::state_folder().join("folders").join(&name[..32]))
    }

    /// The journal from before the folder was moved, until there is one for its new path.
    fn before_move(&self) -> Option<PathBuf> {
        if self.path.symlink_metadata().is_ok() {
            return None;
        }
        let name = fs::read_to_string(self.note()?).ok()?;
        Some(self.path.with_file_name(name)).filter(|former| former.is_file())
    }

    /// Without the note, a moved project only has no head.
    fn leave_note(&self) {
        if let (Some(note), Some(name)) = (self.note(), self.path.file_name())
            && fs::read(&note).ok().as_deref() != Some(name.as_bytes())
        {
            let _ = files::create_private_folder(note.parent().unwrap_or(&note))
                .and_then(|()| files::replace(&note, name.as_bytes(), 0o600));
        }
    }

    fn file_to_read(&self) -> PathBuf {
        self.before_move().unwrap_or_else(|| self.path.clone())
    }

    /// Its size in bytes now.
    pub(super) fn length(&self) -> usize {
        self.file_to_read()
            .metadata()
            .map_or(0, |found| found.len() as usize)
    }

    /// Empty if this user has written nothing there, or has no home that they may enter. One that is
    /// there and cannot be read must not look like none.
    pub(super) fn read(&self) -> Result<String> {
        let path = self.file_to_read();
        if path.symlink_metadata().is_err() {
            return Ok(String::new());
        }
        let file = files::open_regular(&path).at("read", &path)?;
        let bytes = files::read_up_to(&file, super::MAX_BYTES).at("read", &path)?;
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
        self.leave_note();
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
        if self.before_move().is_some() {
            files::replace(&self.path, self.read()?, 0o600)?;
        }
        let file = File::options().append(true).create(true).open(&self.path);
        file.and_then(|mut file| file.write_all(lines.as_bytes()).map(|()| file))
            .at("write", &self.path)
    }
}
