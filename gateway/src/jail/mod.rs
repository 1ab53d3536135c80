//! Runs a program confined. There is no other way to start one, and no unconfined mode.
//!
//! extrev starts a [`warden`], which confines the program and outlives all that it starts. This file is extrev's side.

pub mod bwrap;
mod command_log;
mod confine;
mod family;
mod listener;
pub mod own_program;
#[allow(unsafe_code, reason = "the one file with raw system calls")]
mod sys;
pub mod syscalls;
pub mod warden;

pub use command_log::CommandLog;
pub(crate) use sys::is_ignored;
pub use sys::{close_others_on_exec, keep_freed_memory};

use crate::error::{Context, Error, Result};
use crate::{interrupt, threads, user};
use extrev_policy::jail_plan::{self, Access, Grant, JailPlan, Profile};
use extrev_policy::outcome::Cause;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// How often a [`Watcher`] is asked whether to go on.
const TICK: Duration = Duration::from_millis(50);
pub const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// The way out of a coding agent's own sandbox.
pub const LEAVE_THE_SANDBOX: &str = "use extrev's MCP server, which an agent starts outside its sandbox \
    (`codex mcp add extrev -- extrev mcp`), or run this in a terminal";

/// The Landlock ABI to use, or a refusal where the promise cannot be kept.
pub fn landlock_abi() -> Result<u8> {
    // The promise is the same at every ABI from 2, so a cap weakens nothing. It shows how an older kernel behaves.
    let cap = user::variable("EXTREV_MAX_LANDLOCK_ABI")
        .and_then(|cap| cap.parse().ok())
        .unwrap_or(u8::MAX);
    let mend = "extrev needs Landlock ABI 2 (Linux 5.19) or later, with `landlock` in the kernel's lsm= list and \
                its system calls allowed in a container, and has no unconfined mode";
    match sys::landlock_abi().map(|abi| abi.min(cap).min(confine::NEWEST_ABI)) {
        Ok(abi @ 2..) => Ok(abi),
        Ok(abi) => Err(Error::failed(
            Cause::Kernel,
            format!("this kernel has Landlock ABI {abi}; {mend}"),
        )),
        Err(fault) => Err(Error::failed(
            Cause::Kernel,
            format!("Landlock is not available ({fault}); {mend}"),
        )),
    }
}

/// Refuses where a reviewer could not be connected to the broker, as inside a coding agent's own sandbox.
pub fn check_sockets() -> Result<()> {
    let Err(error) = listener::tcp_pair(false) else {
        return Ok(());
    };
    if error.kind() != ErrorKind::PermissionDenied {
        let message = format!("cannot connect over loopback, as a review must: {error}");
        return Err(Error::failed(Cause::Jail, message));
    }
    let sandbox = match user::variable("CODEX_SANDBOX_NETWORK_DISABLED") {
        Some(_) => "codex's sandbox",
        None => "a sandbox",
    };
    let message = format!(
        "extrev is running inside {sandbox}, which forbids the network; {LEAVE_THE_SANDBOX}"
    );
    Err(Error::failed(Cause::Jail, message))
}

/// Read grants for the system's programs and for `more`, which reach nothing in `protected`.
pub fn read_grants(more: &[PathBuf], protected: &[PathBuf]) -> Vec<Grant> {
    let system = jail_plan::SYSTEM_FOLDERS
        .iter()
        .chain(jail_plan::SYSTEM_FILES)
        .map(Path::new);
    let mut wanted: Vec<_> = system.flat_map(Path::canonicalize).collect();
    // Some accounts have `/` for a home.
    wanted.retain(|path| {
        !protected
            .iter()
            .any(|kept| kept.parent().is_some() && path.starts_with(kept))
    });
    wanted.extend(more.iter().flat_map(|path| path.canonicalize()));
    wanted.sort();
    wanted.dedup();
    let list = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
            .map(|e| e.path())
            .collect()
    };
    let mut grants = jail_plan::read_around(wanted, protected, &list);
    grants.push(Grant::new(Access::Write, "/dev/null"));
    grants
}

/// How a confined program ended. By then, all that it started has ended too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// Its watcher had seen enough.
    Stopped,
    TooManyTasks,
    /// It was never started, because a layer could not be set up.
    NotConfined(String),
}

/// Receives all that comes out of a jail.
pub trait Watcher {
    fn stdout(&mut self, output: &[u8]);
    fn stderr(&mut self, output: &[u8]);
    /// The far end of a socket that the program asked for. Dropping it hangs up.
    fn socket(&mut self, _socket: TcpStream) {}
    /// Whether the program may go on.
    fn tick(&mut self) -> bool;
}

/// A warden that waits for its plan. It starts up while the plan is being made.
pub struct Warden {
    /// Closing it ends the jail. It stands first, and so is dropped before the wait for the process.
    control: UnixStream,
    process: Awaited,
}

/// A child that is waited for when it is dropped.
struct Awaited(Child);

impl Drop for Awaited {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

impl Warden {
    pub fn start() -> Result<Self> {
        sys::keep_exit_statuses();
        let (control, theirs) = UnixStream::pair().step("make the warden's socket")?;
        // Freshly executed, so the warden's memory never held a credential.
        let process = Command::new(own_program::RUNNING)
            .arg0(warden::NAME)
            .env_clear()
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(threads::explained)
            .step("start the warden")
            .map_err(|error| error.or_cause(Cause::Jail))?;
        Ok(Self {
            control,
            process: Awaited(process),
        })
    }

    pub fn run(mut self, plan: &JailPlan, watcher: &mut dyn Watcher) -> Result<Ending> {
        if plan.profile == Profile::Reviewer {
            check_sockets()?;
        }
        let mut line = serde_json::to_vec(plan).step("write the jail's plan")?;
        line.push(b'\n');
        // As a file, since an agent's sandbox, in which git must still run, allows `write` and not `send`.
        let control = self.control.try_clone().step("send the jail's plan")?;
        File::from(OwnedFd::from(control))
            .write_all(&line)
            .step("send the jail's plan")?;
        let report = relay(&mut self.process.0, &self.control, plan.profile, watcher)?;
        drop(self.control);
        let status = self.process.0.wait().step("wait for the warden")?;
        Ok(match (serde_json::from_slice(&report), status.code()) {
            (Ok(ending), _) => ending,
            // git starts no process, so it needs no warden beside it and has taken the warden's place.
            (_, Some(code)) if plan.profile == Profile::Git => Ending::Exited(code),
            _ if plan.profile == Profile::Git => Ending::Stopped,
            _ => Ending::NotConfined(format!("the warden ended early ({status})")),
        })
    }
}

/// Passes output and sockets to the watcher until the warden is done. Returns the warden's report.
fn relay(
    warden: &mut Child,
    control: &UnixStream,
    profile: Profile,
    watcher: &mut dyn Watcher,
) -> Result<Vec<u8>> {
    let (mut stdout, mut stderr) = (warden.stdout.take(), warden.stderr.take());
    let (mut report, mut buffer) = (Vec::new(), vec![0; 64 << 10]);
    let (mut reporting, mut next_tick) = (true, Instant::now() + TICK);
    while stdout.is_some() || stderr.is_some() || reporting {
        let sources = [
            stdout.as_ref().map(AsFd::as_fd),
            stderr.as_ref().map(AsFd::as_fd),
            reporting.then(|| control.as_fd()),
        ];
        let ready = readable(sources, TICK);
        if ready[0] {
            pump(&mut stdout, &mut buffer, |output| watcher.stdout(output));
        }
        if ready[1] {
            pump(&mut stderr, &mut buffer, |output| watcher.stderr(output));
        }
        if ready[2] {
            match sys::receive(control, &mut buffer).step("hear from the warden")? {
                (_, Some(socket)) => watcher.socket(socket.into()),
                (0, None) => reporting = false,
                (length, None) => report.extend(
                    buffer[..length]
                        .iter()
                        .filter(|&&byte| byte != sys::WITH_DESCRIPTOR),
                ),
            }
        }
        if !reporting && report.is_empty() && profile != Profile::Git {
            break;
        }
        if Instant::now() >= next_tick {
            next_tick = Instant::now() + TICK;
            if !watcher.tick() {
                // A sandbox around extrev may forbid `shutdown`. The jail's program dies with its warden.
                if profile == Profile::Git || control.shutdown(Shutdown::Write).is_err() {
                    let _ = warden.kill();
                }
            }
        }
    }
    Ok(report)
}

/// Waits until one of the sources has something to read or has closed.
fn readable<const N: usize>(
    sources: [Option<std::os::fd::BorrowedFd>; N],
    limit: Duration,
) -> [bool; N] {
    let mut polled: Vec<_> = sources
        .iter()
        .flatten()
        .map(|fd| PollFd::new(*fd, PollFlags::POLLIN))
        .collect();
    // A signal only ends the wait early.
    let _ = poll(
        &mut polled,
        PollTimeout::try_from(limit).unwrap_or(PollTimeout::MAX),
    );
    let mut ready = polled.iter().map(|fd| fd.any().unwrap_or(true));
    sources.map(|source| source.is_some() && ready.next() == Some(true))
}

fn pump(source: &mut Option<impl Read>, buffer: &mut [u8], mut sink: impl FnMut(&[u8])) {
    match source.as_mut().map(|pipe| pipe.read(buffer)) {
        Some(Ok(length @ 1..)) => sink(&buffer[..length]),
        _ => *source = None,
    }
}

/// The last 16 KiB of a stream, which is where a program says why it failed.
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, output: &[u8]) {
        self.0.extend_from_slice(output);
        self.0.drain(..self.0.len().saturating_sub(16 << 10));
    }

    /// Untrusted.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).trim().to_owned()
    }
}

/// Runs a short job with no network. Returns how it ended and its error output, which is untrusted.
pub fn run_briefly(
    plan: &JailPlan,
    limit: Duration,
    stdout: &mut dyn FnMut(&[u8]),
) -> Result<(Ending, String)> {
    struct Brief<'a>(&'a mut dyn FnMut(&[u8]), Tail, Instant);
    impl Watcher for Brief<'_> {
        fn stdout(&mut self, output: &[u8]) {
            (self.0)(output);
        }

        fn stderr(&mut self, output: &[u8]) {
            self.1.push(output);
        }

        fn tick(&mut self) -> bool {
            Instant::now() < self.2 && interrupt::check().is_ok()
        }
    }
    let mut brief = Brief(stdout, Tail::default(), Instant::now() + limit);
    let ending = Warden::start()?.run(plan, &mut brief)?;
    interrupt::check()?;
    Ok((ending, brief.1.text()))
}
