//! Decides whether a review really took place, from what the jail and the broker saw.
//!
//! What a CLI or a tool printed may add a hint to a message. It never sets a cause.

use super::Seat;
use crate::broker::Seen;
use crate::error::{Error, Result};
use crate::jail::{CommandLog, Ending};
use crate::reviewer::hints;
use extrev_policy::egress::{self, Outcome, Tool, VendorFault};
use extrev_policy::events::{MAX_USED, Transcript};
use extrev_policy::gate::{Gate, MAX_ANSWER_BYTES, Unparsable};
use extrev_policy::jail_plan::{JailPlan, limits};
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::Tally;
use extrev_policy::text;
use extrev_record::run::Receipt;
use std::path::{Path, PathBuf};

/// All that is known when a jail has ended.
pub struct ExecutionReport {
    pub ending: Ending,
    /// Why extrev stopped it: `Ok` if only because it had finished.
    pub stopped: Option<Result<()>>,
    pub transcript: Transcript,
    pub stderr: String,
    pub seen: Seen,
    /// The CLI's home, as it left it.
    pub home: PathBuf,
    pub answer: Vec<u8>,
    pub answer_overflowed: bool,
    /// `None` for a CLI that runs no commands.
    pub commands_started: Option<u64>,
    pub command_log: CommandLog,
    /// An update put another file in the place of the CLI's program, and the jail lets nobody run that one.
    pub cli_was_replaced: bool,
    pub plan: Option<JailPlan>,
}

/// `Ok` if the answer may go to the gate.
pub fn judge(report: &ExecutionReport, seat: &Seat, version: &str) -> Result<()> {
    let reviewer = seat.member.reviewer;
    if report.answer.len() > MAX_ANSWER_BYTES || report.answer_overflowed {
        return Err(Unparsable::TooLarge.into());
    }
    if let Some(Err(error)) = &report.stopped {
        return Err(report.why_it_was_stopped(error));
    }
    let failure = report.failure()?;
    let is_final = report.answer_is_final();
    if let Some(fault) = &report.seen.fault
        && (failure.is_some() || report.answer.is_empty() || !is_final)
    {
        return Err(vendor_error(fault, seat));
    }
    if let Some(failure) = failure {
        let mut message = format!("{reviewer} {version} {failure}");
        if let Some(hint) = report.hint(seat) {
            message += &format!(": {hint}");
        }
        return Err(Error::failed(Cause::Cli, message));
    }
    if report.lost_its_program() {
        let message = format!(
            "the review was blind: {reviewer} was replaced while it ran, and its tools stopped working; review again"
        );
        return Err(Error::failed(Cause::Blind, message));
    }
    if report.is_blind() {
        let calls = text::count(report.tool_calls() as usize, "tool call");
        let message = format!(
            "the review was blind: {reviewer}'s tools could not read the project ({calls}); run `extrev doctor`"
        );
        return Err(Error::failed(Cause::Blind, message));
    }
    if !is_final && !report.answer.is_empty() {
        let message = format!("{reviewer} gave no answer: it ended on a progress message");
        return Err(Error::failed(Cause::NoAnswer, message));
    }
    Ok(())
}

fn vendor_error(fault: &VendorFault, seat: &Seat) -> Error {
    let reset = fault
        .resets_at
        .and_then(|at| jiff::Timestamp::from_second(at).ok());
    let more = match (fault.cause, reset) {
        (Cause::SignIn, _) if !fault.reason.contains(';') => format!("; {}", seat.login.mend()),
        (_, Some(reset)) => format!("; it resets at {reset}"),
        _ => String::new(),
    };
    Error::failed(fault.cause, format!("{}{more}", fault.reason))
}

impl ExecutionReport {
    fn why_it_was_stopped(&self, error: &Error) -> Error {
        let mut error = error.clone();
        if let (Some(Cause::Timeout | Cause::Idle), Some(fault)) = (error.cause, &self.seen.fault) {
            error.message += &format!(" (before that, {})", fault.reason);
        }
        error
    }

    /// How the CLI failed, if it did. An `Err` is an ending that the jail itself explains.
    fn failure(&self) -> Result<Option<String>> {
        match &self.ending {
            Ending::NotConfined(why) => Err(Error::failed(
                Cause::Jail,
                format!("the jail could not be set up: {why}"),
            )),
            Ending::TooManyTasks => Err(Error::failed(
                Cause::Limit,
                format!("the reviewer started over {} processes", limits::TASKS),
            )),
            Ending::Signalled(libc::SIGXFSZ) => Err(Error::failed(
                Cause::Limit,
                "the reviewer wrote a file over 32 MiB",
            )),
            Ending::Stopped if self.stopped.is_none() => {
                Err(Error::failed(Cause::Interrupted, "interrupted"))
            }
            Ending::Exited(0) | Ending::Stopped => match self.transcript.ended {
                Some(false) => Ok(Some("failed".into())),
                _ => Ok(None),
            },
            Ending::Exited(code) => Ok(Some(format!("exited with code {code}"))),
            Ending::Signalled(signal) => Ok(Some(format!("was ended by signal {signal}"))),
        }
    }

    fn hint(&self, seat: &Seat) -> Option<String> {
        let said = format!("{}\n{}", self.transcript.error, self.stderr);
        hints::for_failure(&said, &self.plan.as_ref()?.argv, &seat.login.mend())
    }

    fn answer_is_final(&self) -> bool {
        let results = self.seen.tool_results.iter();
        let sent_back = results.map(|result| result.messages_before).sum();
        self.transcript.last_message_is_final(sent_back)
    }

    /// codex starts each command through its own program, so without that no command reaches the jail's probe.
    fn lost_its_program(&self) -> bool {
        let mut results = self.seen.tool_results.iter();
        let last = results.rfind(|result| result.tool != Tool::Other);
        self.cli_was_replaced && last.is_some_and(|result| result.outcome != Outcome::Worked)
    }

    fn is_blind(&self) -> bool {
        let is_in_copy = |tool: &Tool| match &self.plan {
            Some(plan) => holds(plan.cwd.as_ref(), tool),
            None => true,
        };
        let probes = &self.command_log.probes;
        egress::is_blind(&self.seen.tool_results, probes, &is_in_copy)
    }

    /// What the CLI gave as its reason for failing. Untrusted.
    pub fn last_words(&self) -> &str {
        if self.is_blind()
            && let Some(result) = self.seen.tool_results.last()
        {
            return &result.complaint;
        }
        let said = if self.transcript.error.is_empty() {
            &self.stderr
        } else {
            &self.transcript.error
        };
        // From a line's start, so that no secret is cut in two before it is redacted.
        let from = said.ceil_char_boundary(said.len().saturating_sub(1800));
        &said[said[..from].rfind('\n').map_or(0, |at| at + 1)..]
    }

    /// Writes what the jail and the broker saw into the receipt.
    pub fn fill(&self, receipt: &mut Receipt, gate: &mut Gate) {
        let seen = &self.seen;
        if !matches!(self.ending, Ending::NotConfined(_)) {
            receipt.layers = self.layers();
        }
        receipt.hosts = seen.hosts.iter().cloned().collect();
        receipt.requests = seen.requests;
        receipt.bytes_sent = seen.bytes_sent;
        receipt.bytes_received = seen.bytes_received;
        for (why, count) in &seen.refused {
            receipt.refused.insert(why.to_string(), *count);
        }
        receipt.usage = self.transcript.usage;
        receipt.tool_calls = self.tool_calls();
        for used in self.used().into_iter().take(MAX_USED) {
            receipt.used.push(gate.remark(used, 200));
        }
        add(receipt, &seen.redacted);
    }

    fn layers(&self) -> Vec<String> {
        let mut layers = Vec::new();
        if let Some(plan) = &self.plan {
            layers.push(format!("Landlock ABI {}", plan.landlock_abi));
        }
        layers.extend(["seccomp", "no capabilities", "snapshot", "broker"].map(String::from));
        if self.commands_started.is_some() {
            layers.push("inner layer for commands".into());
        }
        layers
    }

    fn tool_calls(&self) -> u64 {
        let seen_outside = self.seen.tool_results.len().max(self.used().len());
        self.transcript.tool_calls.max(seen_outside as u64)
    }

    /// The commands and files that the reviewer used, or tried to.
    fn used(&self) -> Vec<&String> {
        let (commands, results) = (&self.command_log.commands, &self.seen.tool_results);
        if self.commands_started.is_none() || (commands.is_empty() && results.is_empty()) {
            return self.transcript.used.iter().collect();
        }
        // codex prints no event for a command that was denied, nor for a call that it rejected itself.
        let mut used = Vec::from_iter(commands);
        for result in results {
            let reached_the_jail = result.tool == Tool::Command
                && result.outcome != Outcome::Rejected
                && !commands.is_empty();
            if !reached_the_jail {
                used.push(&result.call);
            }
        }
        used.extend(&self.transcript.searches);
        used
    }
}

/// Whether the reviewer's working folder holds what a call asked for.
fn holds(folder: &Path, tool: &Tool) -> bool {
    let (Tool::Read(path) | Tool::Search(path)) = tool else {
        return false;
    };
    match folder.join(path).canonicalize() {
        Ok(real) if real.starts_with(folder) => real.is_file() || matches!(tool, Tool::Search(_)),
        _ => false,
    }
}

/// Adds these redactions to the receipt's counts.
pub fn add(receipt: &mut Receipt, redacted: &Tally) {
    for (kind, count) in &redacted.0 {
        *receipt.redacted.entry(kind.to_string()).or_default() += count;
    }
}
