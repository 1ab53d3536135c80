//! The hashes of the links that this user's extrev wrote to one history, kept outside the repository.
//!
//! One line for each link. A hash is written before the history is replaced and gets a `+` after, so a crash between
//! the two is never taken for tampering. The last one is the chain's head.

use crate::error::{Context, Result};
use crate::{files, user};
use extrev_policy::history::mentioning;
use extrev_policy::{chain, hash};
use serde_json::value::RawValue;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Journal {
    pub path: PathBuf,
}

impl Journal {
    pub(super) fn of(history: &Path) -> Self {
        let folder = history.parent().and_then(|folder| folder.canonicalize().ok());
        let real = folder.zip(history.file_name()).map_or(history.into(), |(folder, name)| folder.join(name));
        Self { path: user::state_folder().join("chains").join(&hash::of(real.as_os_str().as_bytes())[..32]) }
    }

    /// Empty if this user has written nothing there.
    pub fn read(&self) -> String {
        fs::read_to_string(&self.path).unwrap_or_default()
    }

    /// The last link that reached the history, whose chain is given.
    pub fn head(&self, links: &[&RawValue]) -> String {
        let journal = self.read();
        let landed = |line: &&str| line.len() == 64 && mentioning(links, line).next_back().is_some();
        journal
            .lines()
            .rev()
            .find_map(|line| line.strip_suffix('+').or(Some(line).filter(landed)))
            .unwrap_or(chain::NONE)
            .into()
    }

    pub(super) fn announce(&self, hash: &str) -> Result<()> {
        files::create_private_folder(self.path.parent().unwrap_or(&self.path))?;
        self.append(&format!("\n{hash}"))?.sync_data().at("sync", &self.path)
    }

    pub(super) fn confirm(&self) -> Result<()> {
        self.append("+").map(drop)
    }

    fn append(&self, text: &str) -> Result<File> {
        let file = File::options().append(true).create(true).open(&self.path);
        file.and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file)).at("write", &self.path)
    }
}
