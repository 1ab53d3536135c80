//! Decides whether a review really took place, from what the jail and the broker saw.

use super::Seat;
use crate::broker::Seen;
use crate::error::{Error, Result};
use crate::jail::Ending;
use extrev_policy::egress::{self, VendorFault};
use extrev_policy::events::Transcript;
use extrev_policy::gate::Gate;
use extrev_policy::gate::{MAX_ANSWER_BYTES, Unparsable};
use extrev_policy::jail_plan::{JailPlan, limits};
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::Tally;
use extrev_policy::text;
use extrev_record::run::Receipt;

/// All that is known when a jail has ended.
pub struct ExecutionReport {
    pub ending: Ending,
    /// Why extrev stopped it: `Ok` if only because it had finished.
    pub stopped: Option<Result<()>>,
    pub transcript: Transcript,
    pub stderr: String,
    pub seen: Seen,
    /// The CLI's home, as it left it.
    pub home: std::path::PathBuf,
    pub answer: Vec<u8>,
    pub answer_overflowed: bool,
    pub commands_started: Option<u64>,
    pub plan: Option<JailPlan>,
}

impl ExecutionReport {
    /// What the CLI gave as its reason for failing. Untrusted.
    pub fn last_words(&self) -> &str {
        if egress::is_blind(&self.seen.tool_results, self.commands_started) {
            return self.seen.tool_results[0].complaint().unwrap_or_default();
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
}

/// `Ok` if the answer may go to the gate.
pub fn judge(evidence: &ExecutionReport, seat: &Seat, version: &str) -> Result<()> {
    let reviewer = seat.member.reviewer;
    if evidence.answer.len() > MAX_ANSWER_BYTES || evidence.answer_overflowed {
        return Err(Unparsable::TooLarge.into());
    }
    if let Some(Err(fault)) = &evidence.stopped {
        let lately = evidence
            .seen
            .fault
            .as_ref()
            .filter(|_| matches!(fault.cause, Some(Cause::Timeout | Cause::Idle)));
        return Err(Error {
            message: lately.map_or(fault.to_string(), |v| {
                format!("{fault} (before that, {})", v.reason)
            }),
            ..fault.clone()
        });
    }
    let ended = match &evidence.ending {
        Ending::NotConfined(why) => {
            return Err(Error::failed(
                Cause::Jail,
                format!("the jail could not be set up: {why}"),
            ));
        }
        Ending::TooManyTasks => {
            return Err(Error::failed(
                Cause::Limit,
                format!("the reviewer started over {} processes", limits::TASKS),
            ));
        }
        Ending::Stopped if evidence.stopped.is_none() => {
            return Err(Error::failed(Cause::Interrupted, "interrupted"));
        }
        Ending::Exited(0) | Ending::Stopped => {
            (evidence.transcript.ended == Some(false)).then(|| "failed".to_owned())
        }
        Ending::Exited(code) => Some(format!("exited with code {code}")),
        Ending::Signalled(libc::SIGXFSZ) => {
            return Err(Error::failed(
                Cause::Limit,
                "the reviewer wrote a file over 32 MiB",
            ));
        }
        Ending::Signalled(signal) => Some(format!("was ended by signal {signal}")),
    };
    if let Some(ended) = ended {
        return Err(why_it_failed(
            evidence,
            seat,
            format!("{reviewer} {version} {ended}"),
        ));
    }
    if let Some(fault) = evidence
        .seen
        .fault
        .as_ref()
        .filter(|_| evidence.answer.is_empty())
    {
        return Err(vendor(fault, seat));
    }
    if egress::is_blind(&evidence.seen.tool_results, evidence.commands_started) {
        let calls = text::count(evidence.seen.tool_results.len(), "tool call");
        let message = format!(
            "the review was blind: the jail's set-up failed all that {reviewer} tried ({calls}); run `extrev doctor`"
        );
        return Err(Error::failed(Cause::Blind, message));
    }
    Ok(())
}

fn why_it_failed(evidence: &ExecutionReport, seat: &Seat, ended: String) -> Error {
    if let Some(fault) = &evidence.seen.fault {
        return vendor(fault, seat);
    }
    let said = format!("{}\n{}", evidence.transcript.error, evidence.stderr).to_lowercase();
    let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
    let complaint = said.lines().find(|line| {
        ["unexpected argument", "unknown option", "unknown argument"]
            .iter()
            .any(|s| line.contains(s))
    });
    let mut flags = evidence
        .plan
        .iter()
        .flat_map(|plan| &plan.argv)
        .filter_map(|arg| arg.to_str()?.strip_prefix("--"));
    let named = |flag: &&str| {
        complaint.is_some_and(|line| {
            line.split(|c: char| !c.is_alphanumeric() && c != '-')
                .any(|word| word.trim_start_matches('-') == *flag)
        })
    };
    let (cause, more) = if let Some(flag) = flags.find(named) {
        (
            Cause::Cli,
            format!(": it lacks --{flag}, which extrev does not run without; update it"),
        )
    } else if says(&[
        "stream disconnected",
        "stream ended",
        "invalid stream",
        "terminated]",
    ]) {
        (Cause::CutStream, ": the vendor's reply was cut off".into())
    } else if says(&["usage limit", "quota"]) {
        (Cause::Quota, ": it says that the quota is used up".into())
    } else if says(&["not logged in", "401 unauthorized"]) {
        (
            Cause::SignIn,
            format!(": it says that it is not signed in; {}", seat.login.mend()),
        )
    } else if says(&[
        "permission denied",
        "eacces",
        "shared libraries",
        "cannot find module",
    ]) {
        (
            Cause::Cli,
            ": if it needs a file outside its install, add that with --allow-read".into(),
        )
    } else {
        (Cause::Cli, String::new())
    };
    Error::failed(cause, ended + &more)
}

fn vendor(fault: &VendorFault, seat: &Seat) -> Error {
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

pub fn add(receipt: &mut Receipt, redacted: &Tally) {
    redacted
        .0
        .iter()
        .for_each(|(kind, count)| *receipt.redacted.entry(kind.to_string()).or_default() += count);
}

impl ExecutionReport {
    pub fn fill(&self, receipt: &mut Receipt, gate: &mut Gate) {
        let Self {
            seen, transcript, ..
        } = self;
        let landlock = self
            .plan
            .iter()
            .map(|plan| format!("Landlock ABI {}", plan.landlock_abi));
        let inner = self.commands_started.map(|_| "inner layer for commands");
        let others = ["seccomp", "no capabilities", "snapshot", "broker"]
            .into_iter()
            .chain(inner)
            .map(Into::into);
        if !matches!(self.ending, Ending::NotConfined(_)) {
            receipt.layers = landlock.chain(others).collect();
        }
        receipt.hosts = seen.hosts.iter().cloned().collect();
        (receipt.requests, receipt.bytes_sent, receipt.bytes_received) =
            (seen.requests, seen.bytes_sent, seen.bytes_received);
        receipt.refused = seen
            .refused
            .iter()
            .map(|(why, count)| (why.to_string(), *count))
            .collect();
        receipt.usage = transcript.usage;
        receipt.tool_calls = transcript.tool_calls.max(seen.tool_results.len() as u64);
        receipt.used = transcript
            .used
            .iter()
            .map(|used| gate.remark(used, 200))
            .collect();
        add(receipt, &seen.redacted);
    }
}
