//! What a reviewer was asked, how its run ended, and what it cost.

use crate::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

words! {
    /// Filters in the wild depend on exactly these four.
    #[derive(Default)]
    pub enum Status {
        Completed = "completed",
        Skipped = "skipped",
        #[default]
        Error = "error",
        Unparsable = "unparsable",
    }
}

words! {
    /// Why a run is not `completed`.
    pub enum Cause {
        Off = "off",
        Config = "config",
        NotInstalled = "not_installed",
        NothingToReview = "nothing_to_review",
        /// Only in a verdict: there is no run on this content.
        NeverAsked = "never_asked",
        CapacityBlocked = "capacity_blocked",
        Kernel = "kernel",
        Snapshot = "snapshot",
        SignIn = "sign_in",
        Quota = "quota",
        RateLimit = "rate_limit",
        Vendor = "vendor",
        Network = "network",
        CutStream = "cut_stream",
        Refused = "refused",
        Budget = "budget",
        Timeout = "timeout",
        Idle = "idle",
        Interrupted = "interrupted",
        Limit = "limit",
        Jail = "jail",
        Cli = "cli",
        Blind = "blind",
        NoAnswer = "no_answer",
        Answer = "answer",
    }
}

impl Cause {
    pub fn status(self) -> Status {
        use Cause::*;
        match self {
            Off | Config | NotInstalled | NothingToReview | NeverAsked | CapacityBlocked
            | Kernel => Status::Skipped,
            Answer => Status::Unparsable,
            _ => Status::Error,
        }
    }
}

words! {
    /// What was asked.
    #[derive(Default)]
    pub enum Kind {
        #[default]
        Review = "review",
        Ask = "ask",
        Plan = "plan",
        Audit = "audit",
        Council = "council",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Kind {
    /// Whether findings are asked for, and not an answer or a plan.
    pub fn seeks_findings(self) -> bool {
        matches!(self, Self::Review | Self::Audit)
    }
}
