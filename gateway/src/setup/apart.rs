//! Runs a command of extrev's again with folders of its own, so that its practice runs leave no record.

use crate::error::{Context, Error, Exit, Result};
use crate::{files, interrupt, scratch};
use std::env;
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
    let folder = tempfile::Builder::new()
        .prefix("extrev-")
        .tempdir()
        .step("make a temp folder")?;
    let mut command = Command::new(env::current_exe().step("find extrev's own program")?);
    command.args(env::args_os().skip(1)).arg("--apart");
    for variable in variables {
        let path = folder.path().join(variable.to_lowercase());
        files::create_private_folder(&path)?;
        command.env(variable, path);
    }
    let status = command.status();
    scratch::remove(folder.path());
    let status = status.step("start extrev again")?;
    let mut exits = [Exit::Done, Exit::No, Exit::Usage, Exit::NoReview].into_iter();
    exits
        .find(|&exit| status.code() == Some(exit as i32))
        .ok_or_else(|| Error::no(format!("ended early ({status})")))
}
