//! Commands that only look: `exposure` and `roles`.

use super::output;
use crate::error::{Exit, Result, shown};

use crate::prompt::Role;
use crate::report::terminal::{BAD, BOLD, DIM, GOOD, WARN};

use crate::run::{Reach, Setting};
use crate::scratch::Scratch;
use crate::snapshot::{Inventory, Pinned, Snapshot, Version};
use crate::workspace::Workspace;
use clap::Args;
use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use extrev_policy::text;
use serde_json::json;
use std::collections::HashMap;
use std::fmt::Write;
use std::path::PathBuf;

#[derive(Args)]
pub struct Exposure {
    /// As if this withheld file or ignored folder were shown
    #[arg(long, value_name = "PATH")]
    show: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Exposure {
    /// Makes the very snapshot that a review would, so the two cannot disagree.
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let setting = Setting::load(
            workspace,
            &Reach {
                show: self.show,
                ..Reach::default()
            },
        )?;
        setting.project.clone()?;
        let (mut known, scratch) = (KnownValues::default(), Scratch::new()?);
        let inventory = Inventory::take(workspace, &Version::WorkTree, &setting.rules, &mut known)?;
        let snapshot = Snapshot::copy(
            workspace,
            inventory,
            &Pinned::new(),
            &Redactor::new(known),
            scratch.path().join("project"),
        )?;
        let redacted: HashMap<_, _> = snapshot
            .redacted
            .iter()
            .map(|(path, Tally(kinds))| (path, kinds))
            .collect();
        if self.json {
            let visible = snapshot
                .files
                .iter()
                .map(|path| json!({"path": text::path(path), "redacted": redacted.get(path)}));
            let hidden = snapshot
                .hidden
                .iter()
                .map(|(path, why)| json!({"path": text::path(path), "reason": why}));
            return output::print(&format!(
                "{:#}\n",
                json!({"visible": Vec::from_iter(visible), "hidden": Vec::from_iter(hidden)})
            ));
        }
        let mut out = String::new();
        for path in snapshot
            .files
            .iter()
            .filter(|path| !redacted.contains_key(path))
        {
            let _ = writeln!(out, "{GOOD}visible{GOOD:#}   {}", text::path(path));
        }
        for (path, Tally(kinds)) in &snapshot.redacted {
            let kinds =
                Vec::from_iter(kinds.iter().map(|(kind, count)| format!("{kind}: {count}")))
                    .join(", ");
            let _ = writeln!(
                out,
                "{WARN}redacted{WARN:#}  {}  {DIM}({kinds}){DIM:#}",
                text::path(path)
            );
        }
        for (path, why) in &snapshot.hidden {
            let _ = writeln!(
                out,
                "{BAD}hidden{BAD:#}    {}  {DIM}({why}){DIM:#}",
                text::path(path)
            );
        }
        out.extend(
            setting
                .reach
                .allow_read
                .iter()
                .map(|path| format!("{WARN}allowed{WARN:#}   {}\n", shown(path))),
        );
        let (files, redacted, hidden) = (
            text::count(snapshot.files.len(), "file"),
            redacted.len(),
            snapshot.hidden.len(),
        );
        let _ = writeln!(
            out,
            "{BOLD}A reviewer could read {files}, {redacted} of them redacted; {hidden} hidden. Nothing was sent.{BOLD:#}"
        );
        output::print(&out)
    }
}

pub fn roles() -> Result<Exit> {
    let (mut out, mut exit) = (String::new(), Exit::Done);
    for name in Role::names() {
        let _ = match Role::named(&name) {
            Ok(role) => {
                let origin = role.file.map_or("built in".into(), shown);
                let gist = text::brief(
                    role.text.split_inclusive(". ").next().unwrap_or_default(),
                    70,
                );
                writeln!(out, "{BOLD}{name:14}{BOLD:#} {gist} {DIM}({origin}){DIM:#}")
            }
            Err(fault) => {
                exit = Exit::No;
                writeln!(out, "{BAD}{:14}{BAD:#} {fault}", text::line(&name))
            }
        };
    }
    let _ = writeln!(
        out,
        "{DIM}Add your own as NAME.md in {}{DIM:#}",
        shown(Role::folder())
    );
    output::print(&out).map(|_| exit)
}
