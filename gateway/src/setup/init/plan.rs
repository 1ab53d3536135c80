//! The files that `init` is about to write, and what it will say about them.

use crate::error::{Context, Result, shown};
use crate::files;
use crate::report::terminal::DIM;
use crate::workspace::Workspace;
use extrev_policy::text;
use std::fs;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 4 << 20;

pub struct Plan<'a> {
    pub workspace: &'a Workspace,
    /// Each with its new content, unless it stays as it is, and the mode for a new file.
    files: Vec<(PathBuf, Option<String>, u32)>,
    pub notes: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            files: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// A file's text, or none. A repository's link on the way to it is refused.
    pub fn read(&self, path: &Path) -> Result<String> {
        let bytes =
            files::read(self.workspace.without_links(path)?, MAX_BYTES)?.unwrap_or_default();
        text::decode(&bytes).at("read", path)
    }

    /// Leaves a file that already has this text, whatever its line ends.
    pub fn write(&mut self, path: PathBuf, content: String, mode: u32) -> Result<()> {
        let differs = self.read(&path)? != content;
        self.files.push((path, differs.then_some(content), mode));
        Ok(())
    }

    /// Takes the place of whatever is there, a link included.
    pub fn write_script(&mut self, path: PathBuf, script: String) -> Result<()> {
        self.workspace
            .without_links(path.parent().unwrap_or(&path))?;
        let same = !path.is_symlink()
            && files::read(&path, MAX_BYTES)?.is_some_and(|old| old == script.as_bytes());
        self.files.push((path, (!same).then_some(script), 0o777));
        Ok(())
    }

    pub fn line(&self, verb: &str, path: &Path) -> String {
        format!(
            "  {DIM}{verb:<10}{DIM:#}{}\n",
            shown(path.strip_prefix(&self.workspace.root).unwrap_or(path))
        )
    }

    pub fn carry_out(self) -> Result<String> {
        let mut out = String::new();
        for (path, content, mode) in &self.files {
            // A repository's link is itself replaced. One of the user's, as to a folder of dotfiles, is followed.
            if self.workspace.link_on_the_way(path).is_some() {
                fs::remove_file(path).at("remove the link", path)?;
            }
            content
                .as_ref()
                .map(|content| files::replace(path, content, *mode))
                .transpose()?;
            out.push_str(&self.line(
                if content.is_some() {
                    "wrote"
                } else {
                    "unchanged"
                },
                path,
            ));
        }
        out.extend(self.notes.iter().map(|note| format!("\n{note}\n")));
        Ok(
            out + "\nNext: `extrev doctor` checks the set-up, and `extrev review --diff` reviews your uncommitted work.\n"
        )
    }
}
