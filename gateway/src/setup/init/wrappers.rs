//! Small scripts in the place of Correctless's two. Never links: its setup would overwrite a link's target.

use super::plan::Plan;
use crate::error::Result;
use crate::files;
use crate::workspace::Workspace;
use std::path::PathBuf;

pub const SCRIPTS: [&str; 2] = ["external-review-run.sh", "config-update.sh"];
const TEMPLATE: &str = include_str!("../../../assets/wrapper.sh");
const PROGRAM_LINE: &str = "program=extrev";

fn path(workspace: &Workspace, script: &str) -> PathBuf {
    workspace.root.join(".correctless/scripts").join(script)
}

fn for_program(program: &str) -> String {
    TEMPLATE.replace(PROGRAM_LINE, &format!("program={program}"))
}

pub(super) fn plan(plan: &mut Plan) -> Result<()> {
    let program = super::own_program()?;
    for script in SCRIPTS {
        plan.write_script(path(plan.workspace, script), for_program(&program))?;
    }
    let mut note =
        "Correctless now runs extrev. Its setup restores its own scripts: run `extrev init` after it.".to_owned();
    if program != "extrev" {
        note.push_str("\nThis extrev is not the one on PATH, so the wrappers name it by its path on this machine.");
    }
    plan.notes.push(note);
    Ok(())
}

/// Why a script would not run extrev, if so.
pub fn fault(workspace: &Workspace, script: &str) -> Option<&'static str> {
    let path = path(workspace, script);
    if workspace.link_on_the_way(&path).is_some() {
        return Some("is a link, whose target Correctless's setup would overwrite");
    }
    let content = match files::read(&path, 1 << 20) {
        Ok(None) => return Some("is missing"),
        read => String::from_utf8(read.ok().flatten().unwrap_or_default()).unwrap_or_default(),
    };
    let program = content
        .lines()
        .find_map(|line| line.strip_prefix("program="))
        .unwrap_or_default();
    if content != for_program(program) {
        return Some("is not extrev's wrapper, so Correctless does not go through extrev");
    }
    let named = program.trim_matches('\'').replace(r"'\''", "'");
    [&named, "extrev"]
        .iter()
        .all(|name| which::which_global(name).is_err())
        .then_some("cannot find extrev on PATH")
}
