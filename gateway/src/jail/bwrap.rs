//! Stands in for bubblewrap, through which codex runs every command and which cannot work under Landlock.
//!
//! It ignores bubblewrap's options and adds the inner layer: no sockets, no access to the CLI's home, and of `/proc`
//! only the command's own entry. Were it bypassed, the outer layer would still hold.

use super::confine::{self, Layer};
use crate::error::{Context, Error, Result};
use crate::files;
use extrev_policy::jail_plan::{Access, Grant, Profile};
use serde::{Deserialize, Serialize};
use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Names the inner plan, and is set only in codex's jail. codex resolves the link, so no name tells the stand-in apart.
pub const PLAN_VARIABLE: &str = "EXTREV_INNER_PLAN";

#[derive(Serialize, Deserialize)]
struct Inner {
    landlock_abi: u8,
    grants: Vec<Grant>,
    /// Grows by a byte for each command, so that extrev can tell that commands started.
    tally: OsString,
}

/// Puts the stand-in into `bin`, and its plan at `plan`. Returns the program that the outer layer must be able to run.
pub fn install(
    bin: &Path,
    plan: &Path,
    landlock_abi: u8,
    grants: Vec<Grant>,
    tally: &Path,
) -> Result<PathBuf> {
    let program = std::env::current_exe().step("find extrev's own program")?;
    std::os::unix::fs::symlink(&program, bin.join("bwrap")).at("link", &program)?;
    let inner = Inner {
        landlock_abi,
        grants,
        tally: tally.into(),
    };
    files::create(
        plan,
        serde_json::to_vec(&inner).step("write the inner plan")?,
    )?;
    Ok(program)
}

pub fn main(plan: &Path) -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    let command = arguments
        .iter()
        .position(|argument| argument == "--")
        .unwrap_or(arguments.len());
    match arguments.split_at(command) {
        // codex asks what this bubblewrap can do, and tries it out, before every command.
        (_, []) => println!("--argv0 --perms --as-pid-1 --ro-bind-fd"),
        (_, [_, probe]) if probe == "/usr/bin/true" || probe == "/bin/true" => {}
        (options, [_, command @ ..]) => {
            let Err(fault) = run(plan, options, command);
            eprintln!("extrev jail: {fault}");
            return ExitCode::from(125);
        }
    }
    ExitCode::SUCCESS
}

fn run(plan: &Path, options: &[OsString], command: &[OsString]) -> Result<Infallible> {
    let [program, arguments @ ..] = command else {
        return Err(Error::usage("no command was given"));
    };
    let plan = fs::read(plan).at("read", plan)?;
    let mut inner: Inner = serde_json::from_slice(&plan).step("read the inner plan")?;
    let tally = File::options().append(true).create(true).open(&inner.tally);
    tally
        .and_then(|mut tally| tally.write_all(b"."))
        .at("write", &inner.tally)?;
    inner.grants.push(Grant::new(Access::Read, "/proc/self"));
    confine::confine(
        Layer::Inner,
        Profile::Command,
        inner.landlock_abi,
        &inner.grants,
    )?;
    let name = options
        .windows(2)
        .find(|pair| pair[0] == "--argv0")
        .map_or(program, |pair| &pair[1]);
    let mut command = Command::new(program);
    // codex's filter makes a first-level bash take itself for a remote login, and complain that /etc is closed.
    command
        .arg0(name)
        .args(arguments)
        .env_remove(PLAN_VARIABLE)
        .env("SHLVL", "1");
    Err(command.exec()).at("run", program)
}
