//! Watches a running reviewer, and stops it at a limit or once it has answered.

use super::execution::ExecutionReport;
use super::{Phase, Reach, Seat};
use crate::broker::Broker;
use crate::error::{Error, Result};
use crate::interrupt;
use crate::jail::own_program::{self, FileId};
use crate::jail::{Ending, Tail, Watcher};
use crate::reviewer::{self, Room};
use extrev_policy::egress::Refused;
use extrev_policy::events::Transcript;
use extrev_policy::gate::MAX_ANSWER_BYTES;
use extrev_policy::jail_plan::limits;
use extrev_policy::outcome::Cause;
use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

/// Longer than the five minutes after which the CLIs retry a silent stream themselves.
const IDLE_LIMIT: Duration = Duration::from_secs(6 * 60);
/// How long a CLI that has ended its turn may take to exit.
const GRACE: Duration = Duration::from_secs(2);
/// The same for one that has written its answer and said nothing.
const SILENT_GRACE: Duration = Duration::from_secs(5);

pub struct Reports<'a> {
    pub activity: &'a dyn Fn(&str),
    pub phase: &'a dyn Fn(Phase),
}

pub struct Watch<'a> {
    seat: &'a Seat,
    reach: &'a Reach,
    room: &'a Room,
    answer_file: Option<&'a Path>,
    /// The CLI's program as it was at the start.
    cli: Option<FileId>,
    reports: Reports<'a>,
    stalled: bool,
    broker: Broker,
    transcript: Transcript,
    stderr: Tail,
    output_bytes: u64,
    started: Instant,
    last_output: Instant,
    turn_ended: Option<Instant>,
    answer_seen: Option<(u64, Instant)>,
    ticks: u64,
    /// `Ok` when it was stopped because it had finished.
    stopped: Option<Result<()>>,
}

impl<'a> Watch<'a> {
    pub fn new(
        seat: &'a Seat,
        reach: &'a Reach,
        broker: Broker,
        room: &'a Room,
        answer_file: Option<&'a Path>,
        reports: Reports<'a>,
    ) -> Self {
        Self {
            seat,
            reach,
            room,
            answer_file,
            cli: FileId::of(&seat.install.program),
            reports,
            stalled: false,
            broker,
            transcript: Transcript::new(seat.member.reviewer),
            stderr: Tail::default(),
            output_bytes: 0,
            started: Instant::now(),
            last_output: Instant::now(),
            turn_ended: None,
            answer_seen: None,
            ticks: 0,
            stopped: None,
        }
    }

    pub fn finish(mut self, ending: Ending) -> ExecutionReport {
        self.transcript.feed(&[]);
        let stopped = self.stopped.take().filter(|_| ending == Ending::Stopped);
        let stopped = match self.check_afterwards() {
            Ok(()) => stopped,
            Err(error) => Some(Err(error)),
        };
        // A panel's rooms last until its slowest member has answered, and this may be a large copy.
        let _ = fs::remove_file(&self.room.program);
        let command_log = reviewer::adapter(self.seat.member.reviewer).command_log(self.room);
        let answer = std::mem::take(&mut self.transcript.answer);
        ExecutionReport {
            stopped,
            ending,
            answer_overflowed: self.answer_file.is_none()
                && self.transcript.overflowed
                && self.transcript.ended.is_none(),
            transcript: self.transcript,
            stderr: self.stderr.text(),
            seen: self.broker.finish(),
            home: self.room.home.clone(),
            answer,
            commands_started: None,
            command_log: command_log.unwrap_or_default(),
            cli_was_replaced: FileId::of(&self.seat.install.program) != self.cli,
            plan: None,
        }
    }

    fn check_afterwards(&self) -> Result<()> {
        // A CLI can end on a refusal before the next tick sees it.
        self.check_budget()?;
        own_program::check(&self.room.program)
    }

    /// Whether the reviewer has finished and only fails to exit.
    fn is_done(&mut self, silence: Duration) -> bool {
        let size = self
            .answer_file
            .and_then(|file| file.symlink_metadata().ok())
            .map_or(0, |file| file.len());
        if size > 0 && self.answer_seen.is_none_or(|(seen, _)| seen != size) {
            self.answer_seen = Some((size, Instant::now()));
        }
        size > MAX_ANSWER_BYTES as u64
            || self.turn_ended.is_some_and(|ended| ended.elapsed() > GRACE)
            || self
                .answer_seen
                .is_some_and(|(_, since)| since.elapsed().min(silence) > SILENT_GRACE)
    }

    fn check_budget(&self) -> Result<()> {
        let (
            seen,
            Reach {
                max_requests,
                max_bytes,
                ..
            },
        ) = (self.broker.seen(), self.reach);
        if seen.refused.contains_key(&Refused::Budget) || seen.bytes_received > *max_bytes {
            let budget = format!("{max_requests} requests or {max_bytes} bytes");
            return Err(Error::failed(
                Cause::Budget,
                format!("over the budget of {budget}; raise --max-requests or --max-bytes"),
            ));
        }
        Ok(())
    }

    fn check_limits(&self, silence: Duration) -> Result<()> {
        interrupt::check()?;
        self.check_budget()?;
        let (timeout, idle) = (
            self.seat.invocation.timeout,
            self.reach.idle_timeout.unwrap_or(IDLE_LIMIT),
        );
        let (cause, message) = if self.started.elapsed() > timeout {
            (
                Cause::Timeout,
                format!("timed out after {timeout:?}; raise --timeout"),
            )
        } else if silence > idle {
            (
                Cause::Idle,
                format!(
                    "stalled: nothing from the reviewer or the vendor for {idle:?}; see --idle-timeout"
                ),
            )
        } else if self.output_bytes > limits::OUTPUT_BYTES {
            (Cause::Limit, "the reviewer flooded its output".into())
        } else if self.ticks.is_multiple_of(4) && has_written_too_much(self.room) {
            (Cause::Limit, "the reviewer filled its temp folder".into())
        } else {
            return Ok(());
        };
        Err(Error::failed(cause, message))
    }
}

impl Watcher for Watch<'_> {
    fn stdout(&mut self, output: &[u8]) {
        (self.output_bytes, self.last_output) =
            (self.output_bytes + output.len() as u64, Instant::now());
        let calls = self.transcript.tool_calls;
        self.transcript.feed(output);
        if self.transcript.tool_calls > calls {
            (self.reports.activity)(&self.transcript.latest_use);
        }
        self.turn_ended = self
            .turn_ended
            .or(self.transcript.ended.map(|_| Instant::now()));
    }

    fn stderr(&mut self, output: &[u8]) {
        self.output_bytes += output.len() as u64;
        self.stderr.push(output);
    }

    fn socket(&mut self, socket: TcpStream) {
        self.broker.serve(socket);
    }

    fn tick(&mut self) -> bool {
        self.ticks += 1;
        let _ = self.broker.start();
        let silence = self
            .broker
            .seen()
            .last_activity
            .map_or(self.last_output, |at| at.max(self.last_output))
            .elapsed();
        let stalled = silence > self.reach.idle_timeout.unwrap_or(IDLE_LIMIT) / 3;
        if stalled != std::mem::replace(&mut self.stalled, stalled) {
            (self.reports.phase)(if stalled {
                Phase::Stalled
            } else {
                Phase::Running
            });
        }
        if self.stopped.is_none() {
            self.stopped = match self.check_limits(silence) {
                // An answer that is paid for is kept, whatever then ends the wait.
                Err(fault)
                    if self.transcript.ended != Some(true) || fault.cause == Some(Cause::Limit) =>
                {
                    Some(Err(fault))
                }
                Err(_) => Some(Ok(())),
                Ok(()) => self.is_done(silence).then_some(Ok(())),
            };
        }
        self.stopped.is_none()
    }
}

fn has_written_too_much(room: &Room) -> bool {
    let (mut pending, mut bytes, mut files) = (vec![room.home.clone(), room.temp.clone()], 0, 0);
    while let Some(folder) = pending.pop() {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(fault) if fault.kind() == std::io::ErrorKind::NotFound => continue,
            // A folder made unreadable, or too deep to name, could hide anything.
            Err(_) => return true,
        };
        for (path, found) in entries
            .flatten()
            .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
        {
            (bytes, files) = (bytes + found.blocks() * 512, files + 1);
            if bytes > limits::WRITTEN_BYTES || files > limits::WRITTEN_FILES {
                return true;
            }
            pending.extend(found.is_dir().then_some(path));
        }
    }
    false
}
