//! `list`, `findings`, `stats`, `triage` and `view`.

use crate::error::{Exit, Result};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _workspace: &Workspace) -> Result<Exit> {
        match self {}
    }
}
