//! Runs the current command again as a job, detached from its caller.

use super::worker::VARIABLE;
use super::{Job, State, Store};
use crate::error::{Context, Result};
use crate::report::Format;
use crate::{jail, threads};
use nix::poll::{PollFd, PollFlags, poll};
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{ChildStdout, Command, Stdio};
use std::{env, thread};

/// Past this, the caller gets the id, and learns of wrong input from the job.
const ACCEPT_WITHIN_MS: u16 = 20_000;

pub struct Started {
    pub job: Job,
    /// The job closes it when it has accepted its input, or ends.
    output: Option<ChildStdout>,
}

impl Store {
    /// `input` becomes the job's standard input.
    pub fn start(&self, label: &str, input: impl Read) -> Result<Started> {
        jail::check_sockets()?;
        let input = saved(input).step("save the job's input")?;
        // A pipe that the caller passed down would keep its reader waiting until the job ends.
        jail::close_others_on_exec().step("keep the caller's descriptors from the job")?;
        let (id, log) = self.create(label)?;
        let mut arguments = env::args_os();
        let mut child = Command::new(jail::own_program::RUNNING)
            .arg0(arguments.next().unwrap_or_default())
            .args(arguments)
            .env(VARIABLE, &id)
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .map_err(threads::explained)
            .step("start the job")?;
        let output = child.stdout.take();
        // A caller that lives on, as the MCP server does, would otherwise collect zombies. One is no reason to fail.
        let _ = thread::Builder::new().spawn(move || child.wait());
        Ok(Started {
            job: self.find(&id)?,
            output,
        })
    }
}

impl Started {
    /// Waits for the job to check its input, so that wrong usage is an error at once, as in the foreground.
    pub fn accepted(self, store: &Store) -> Result<Job> {
        if let Some(output) = self.output {
            let _ = poll(
                &mut [PollFd::new(output.as_fd(), PollFlags::POLLIN)],
                ACCEPT_WITHIN_MS,
            );
        }
        let job = store.find(&self.job.id)?;
        if job.state == State::Refused {
            store.result(&job, Format::Text)?;
        }
        Ok(job)
    }
}

/// In a file with no name, since it has not been redacted yet.
fn saved(mut input: impl Read) -> io::Result<Stdio> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut input, &mut file)?;
    file.rewind()?;
    Ok(file.into())
}
