//! Runs a command of extrev's again with folders of its own, so that its practice runs leave no record.

use crate::error::{Context, Error, Exit, Result};
use crate::scratch::Scratch;
use crate::{files, interrupt, jail, threads};
use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// For `demo`, on which no setting of the user's has a bearing.
pub const EVERY_FOLDER: &[&str] = &[
    "HOME",
    "XDG_CONFIG_HOME",
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "TMPDIR",
];
/// For `doctor`, which checks the user's settings, but must neither join their records nor queue behind their reviews.
pub const STATE_FOLDER: &[&str] = &["XDG_STATE_HOME"];

/// Repeats this process's command line with `--apart` added, and a new, empty folder in each of the variables.
pub fn rerun(variables: &[&str]) -> Result<Exit> {
    // Ctrl-C reaches the child too, and this process stays to clear up.
    interrupt::catch();
    let mut arguments = env::args_os();
    let mut command = Command::new(jail::own_program::RUNNING);
    command.arg0(arguments.next().unwrap_or_default());
    command.args(arguments).arg("--apart");
    // An agent's sandbox may have no temp folder to write in. The child stops at this same check, and names it.
    if jail::check_sockets().is_err() {
        return run(command);
    }
    let folder = Scratch::new()?;
    for variable in variables {
        let path = folder.path().join(variable.to_lowercase());
        files::create_private_folder(&path)?;
        command.env(variable, path);
    }
    run(command)
}

fn run(mut command: Command) -> Result<Exit> {
    let status = command.status().map_err(threads::explained);
    let status = status.step("start extrev again")?;
    let mut exits = [Exit::Done, Exit::No, Exit::Usage, Exit::NoReview].into_iter();
    exits
        .find(|&exit| status.code() == Some(exit as i32))
        .ok_or_else(|| Error::no(format!("ended early ({status})")))
}
