//! The warden starts one confined program, answers its supervised calls, and leaves no process behind.
//!
//! Its standard input is a socket to extrev: the plan comes in, and sockets and the [`Ending`] go out. When extrev
//! closes it, or dies, the jail ends.

use super::confine::Layer;
use super::listener::Listener;
use super::{Ending, TICK, confine, family, readable, sys};
use crate::error::{Context, Error, Result};
use crate::threads;
use extrev_policy::jail_plan::{JailPlan, Profile, limits};
use nix::sys::prctl;
use nix::sys::resource::Resource;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::wait::WaitStatus;
use nix::unistd::{Pid, setsid};
use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, BufRead, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::Instant;

pub const NAME: &str = "extrev-warden";

pub fn main() -> ExitCode {
    let Ok(gateway) = io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .map(UnixStream::from)
    else {
        return ExitCode::FAILURE;
    };
    let ending = guard(&gateway).unwrap_or_else(|fault| Ending::NotConfined(fault.message));
    family::end();
    // As a file, since git's filter, which is in force if git could not be run, allows `write` and not `send`.
    let told = File::from(OwnedFd::from(gateway))
        .write_all(&serde_json::to_vec(&ending).unwrap_or_default());
    if told.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(125)
    }
}

fn guard(gateway: &UnixStream) -> Result<Ending> {
    let mut line = Vec::new();
    io::stdin()
        .lock()
        .read_until(b'\n', &mut line)
        .step("read the jail's plan")?;
    let plan: JailPlan = serde_json::from_slice(&line).step("read the jail's plan")?;
    if plan.profile == Profile::Git {
        match enter(&plan, gateway)? {}
    }
    family::can_be_listed().step("list child processes in /proc")?;
    prctl::set_child_subreaper(true).step("become a subreaper")?;
    let signals = SigSet::from_iter([
        Signal::SIGCHLD,
        Signal::SIGTERM,
        Signal::SIGINT,
        Signal::SIGHUP,
    ]);
    signals.thread_block().step("block signals")?;
    let signals = SignalFd::with_flags(&signals, SfdFlags::SFD_CLOEXEC).step("watch signals")?;
    let (mut ours, mut theirs) = UnixStream::pair().step("make a socket pair")?;
    let Some(child) = sys::fork().map_err(threads::explained).step("fork")? else {
        let Err(fault) = setsid()
            .step("leave the terminal")
            .and_then(|_| enter(&plan, &theirs));
        let _ = theirs.write_all(fault.message.as_bytes());
        std::process::exit(125);
    };
    drop(theirs);
    // The child sends its listener, and then either closes the socket by exec or says what went wrong.
    let mut first = [0];
    let (length, listener) =
        sys::receive(&ours, &mut first).step("receive the seccomp listener")?;
    let mut fault = if listener.is_some() {
        Vec::new()
    } else {
        first[..length].to_vec()
    };
    ours.read_to_end(&mut fault)
        .step("hear from the confined process")?;
    if !fault.is_empty() {
        return Err(Error::usage(String::from_utf8_lossy(&fault)));
    }
    Ok(watch(child, listener.map(Listener::new), &signals, gateway))
}

/// Confines this process and becomes the plan's program.
fn enter(plan: &JailPlan, warden: &UnixStream) -> Result<Infallible> {
    let [program, arguments @ ..] = &plan.argv[..] else {
        return Err(Error::usage("the plan names no program"));
    };
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env_clear()
        .envs(plan.env.iter().cloned())
        .current_dir(&plan.cwd);
    command.stdin(File::open(&plan.stdin).at("open", &plan.stdin)?);
    SigSet::empty().thread_set_mask().step("unblock signals")?;
    if let Some(running) = tasks_on_this_machine() {
        // This stops a fork bomb between two counts. It covers all of the user's tasks, and does not bind root.
        confine::lower(Resource::RLIMIT_NPROC, running + 4 * limits::TASKS as u64)?;
    }
    prctl::set_pdeathsig(Signal::SIGKILL).step("bind the process to its parent")?;
    if let Some(listener) =
        confine::confine(Layer::Outer, plan.profile, plan.landlock_abi, &plan.grants)?
    {
        sys::send(warden, listener.as_fd()).step("send the seccomp listener")?;
    }
    Err(command.exec()).at("run", program)
}

fn tasks_on_this_machine() -> Option<u64> {
    fs::read_to_string("/proc/loadavg")
        .ok()?
        .split(['/', ' '])
        .nth(4)?
        .parse()
        .ok()
}

fn watch(
    child: Pid,
    mut listener: Option<Listener>,
    signals: &SignalFd,
    gateway: &UnixStream,
) -> Ending {
    let mut next_census = Instant::now() + TICK;
    loop {
        let calls = listener
            .as_ref()
            .map(|listener| listener.descriptor.as_fd());
        let [hung_up, signalled, called] =
            readable([Some(gateway.as_fd()), Some(signals.as_fd()), calls], TICK);
        if signalled {
            if !matches!(signals.read_signal(), Ok(Some(signal)) if signal.ssi_signo == Signal::SIGCHLD as u32)
            {
                return Ending::Stopped;
            }
            match family::reap()
                .0
                .into_iter()
                .find(|status| status.pid() == Some(child))
            {
                Some(WaitStatus::Exited(_, code)) => return Ending::Exited(code),
                Some(WaitStatus::Signaled(_, signal, _)) => {
                    return Ending::Signalled(signal as i32);
                }
                // nix does not say which real-time signal it was.
                _ if family::is_reaped(child) => return Ending::Signalled(libc::SIGRTMIN()),
                _ => {}
            }
        }
        if hung_up {
            return Ending::Stopped;
        }
        if let Some(listener) = listener.as_mut().filter(|_| called) {
            listener.serve(gateway);
        }
        if Instant::now() >= next_census {
            if family::census(limits::TASKS).len() >= limits::TASKS {
                return Ending::TooManyTasks;
            }
            next_census = Instant::now() + TICK;
        }
    }
}
