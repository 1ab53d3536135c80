//! Stands in for bubblewrap, through which codex runs every command and which cannot work under Landlock.
//!
//! It ignores bubblewrap's options and adds the inner layer: no sockets, no access to the CLI's home, and of `/proc`
//! only the command's own entry. Were it bypassed, the outer layer would still hold.
//!
//! It also logs each command, and first runs a probe in its place. A command can fail for its own reasons and print
//! anything, but the probe fails only if the route is broken: this layer, codex's helper, or the shell.

use super::command_log::Entry;
use super::confine::{self, Layer};
use super::own_program;
use crate::error::{Context, Error, Result};
use crate::files;
use extrev_policy::jail_plan::{Access, Grant, Profile};
use serde::{Deserialize, Serialize};
use std::convert::Infallible;
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

/// Names the inner plan, and is set only in codex's jail. codex resolves the link, so no name tells the stand-in apart.
pub const PLAN_VARIABLE: &str = "EXTREV_INNER_PLAN";
/// The option with which the stand-in calls itself for a probe.
const PROBING: &str = "--extrev-probe";
/// It starts a program and reads a file, and depends on nothing that the model chose.
const PROBE: &str = "cat /dev/null";
const MAX_LOGGED_BYTES: usize = 4096;

/// What the stand-in is told.
#[derive(Serialize, Deserialize)]
pub struct InnerPlan {
    pub landlock_abi: u8,
    pub grants: Vec<Grant>,
    /// Where the [`super::CommandLog`] goes.
    pub log: OsString,
}

impl InnerPlan {
    /// Writes this plan to `file`, and makes `program` the `bwrap` in the folder `bin`.
    pub fn install(&self, file: &Path, program: &Path, bin: &Path) -> Result<()> {
        own_program::place(program)?;
        std::os::unix::fs::symlink(program, bin.join("bwrap")).at("link", program)?;
        files::create(file, serde_json::to_vec(self).step("write the inner plan")?)
    }
}

/// Acts as `bwrap OPTIONS -- COMMAND`.
pub fn main(plan: &Path) -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let command = arguments
        .iter()
        .position(|argument| argument == "--")
        .unwrap_or(arguments.len());
    match arguments.split_at(command) {
        // codex asks what this bubblewrap can do, and tries it out, before every command.
        (_, []) => println!("--argv0 --perms --as-pid-1 --ro-bind-fd"),
        (_, [_, trial]) if trial == "/usr/bin/true" || trial == "/bin/true" => {}
        (options, [_, command @ ..]) => {
            let Err(error) = run(plan, options, command);
            eprintln!("extrev jail: {error}");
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
    let mut plan: InnerPlan = serde_json::from_slice(&plan).step("read the inner plan")?;
    if !options.contains(&PROBING.into()) {
        log_and_probe(plan.log.as_ref(), options, command)?;
    }
    plan.grants.push(Grant::new(Access::Read, "/proc/self"));
    confine::confine(
        Layer::Inner,
        Profile::Command,
        plan.landlock_abi,
        &plan.grants,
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

/// codex's `command` is `HELPER OPTIONS -- SHELL -c SCRIPT`. One of another shape is logged whole, and not probed.
fn log_and_probe(log: &Path, options: &[OsString], command: &[OsString]) -> Result<()> {
    match command {
        [route @ .., flag, script] if flag == "-c" || flag == "-lc" => {
            logged(script).append_to(log)?;
            let probe = Command::new(own_program::RUNNING)
                .arg(PROBING)
                .args(options)
                .arg("--")
                .args(route)
                .arg(flag)
                .arg(PROBE)
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status();
            Entry::Probe(probe.is_ok_and(|status| status.success())).append_to(log)
        }
        _ => logged(&command.join(" ".as_ref())).append_to(log),
    }
}

fn logged(command: &OsString) -> Entry {
    let text = command.to_string_lossy();
    Entry::Command(text[..text.floor_char_boundary(MAX_LOGGED_BYTES)].to_owned())
}
