//! Runs the current command again as a job, detached from its caller.

use super::worker::VARIABLE;
use super::{Job, State, Store};
use crate::error::{Context, Result};
use crate::report::Format;
use crate::subject::MAX_BYTES;
use crate::workspace::Workspace;
use nix::poll::{PollFd, PollFlags, poll};
use std::env;
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// Past this, the caller gets the id, and learns of wrong input from the job.
const ACCEPT_WITHIN_MS: u16 = 20_000;

/// Returns once the job has accepted its input, so that wrong usage is an error here as in the foreground.
pub fn start(workspace: &Workspace, label: &str, reads_stdin: bool) -> Result<Job> {
    let input = if reads_stdin { saved_stdin().step("save standard input")? } else { Stdio::null() };
    let store = Store::of(workspace);
    let (id, log) = store.create(label)?;
    let mut arguments = env::args_os();
    let mut child = Command::new("/proc/self/exe")
        .arg0(arguments.next().unwrap_or_default())
        .args(arguments)
        .env(VARIABLE, &id)
        .stdin(input)
        .stdout(Stdio::piped())
        .stderr(log)
        .spawn()
        .step("start the job")?;
    if let Some(accepted) = child.stdout.take() {
        // The job closes its output when it accepts or ends.
        let _ = poll(&mut [PollFd::new(accepted.as_fd(), PollFlags::POLLIN)], ACCEPT_WITHIN_MS);
    }
    let job = store.find(&id)?;
    if job.state == State::Refused {
        store.result(&job, Format::Text)?;
    }
    Ok(job)
}

/// In a file with no name, since it has not been redacted yet. The job itself refuses input past the limit.
fn saved_stdin() -> io::Result<Stdio> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut io::stdin().take(MAX_BYTES as u64 + 1), &mut file)?;
    file.rewind()?;
    Ok(file.into())
}
