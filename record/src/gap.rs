//! The ways in which a blocker can escape a review, each with the way out.

use extrev_policy::text::{self, count};
use std::fmt;

/// Why a review is incomplete. A `String` names a member, such as `codex/security`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// A member of the panel gave no answer.
    MemberFailed(String),
    /// The panel ended before this member was recorded.
    MemberMissing(String),
    /// An answer did not reach the history, so the next round could forget it.
    NotRecorded,
    /// The earlier rounds are unknown, for this reason.
    HistoryUnreadable(String),
    /// These earlier runs of the user's, or decisions on them, are gone or changed.
    RecordsLost(Vec<String>),
    /// The run differs from what was written.
    RecordAltered,
    /// This user's extrev is not known to have seen the review.
    NotVouchedFor,
    /// The files that were sent and named do not add up to those that git says changed.
    FilesUnaccountedFor,
    /// So many changed files could hold code, and were not sent.
    FilesHeldBack(usize),
    /// In so many files, redaction removed what could be code from new lines.
    CodeRedacted(usize),
    /// The subject did not fit the prompt.
    TooLarge,
    /// Another input did not fit the prompt, and the member did not open all of its parts.
    InputUnopened(String),
    /// Some line of the prompt stood in no request that the vendor took.
    NotSent(String),
    /// Part of the member's answer was dropped, and may have been severe.
    AnswerLost(String),
}

impl Gap {
    /// Whether a command fails for this even where nobody asked for a gate.
    pub fn is_failure(&self) -> bool {
        match self {
            Self::MemberFailed(_)
            | Self::MemberMissing(_)
            | Self::NotRecorded
            | Self::InputUnopened(_) => true,
            Self::HistoryUnreadable(_)
            | Self::RecordsLost(_)
            | Self::RecordAltered
            | Self::NotVouchedFor
            | Self::FilesUnaccountedFor
            | Self::FilesHeldBack(_)
            | Self::CodeRedacted(_)
            | Self::TooLarge
            | Self::NotSent(_)
            | Self::AnswerLost(_) => false,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::MemberFailed(member) => format!("the panel's member {member} did not complete"),
            Self::MemberMissing(member) => {
                format!("the panel ended before its member {member} was recorded")
            }
            Self::NotRecorded => "the answer could not be recorded".into(),
            Self::HistoryUnreadable(why) => format!("the earlier rounds cannot be read: {why}"),
            Self::RecordsLost(runs) => {
                let more = match runs.len() {
                    0 | 1 => String::new(),
                    all => format!(" and of {} more", all - 1),
                };
                format!(
                    "the record of run {}{more} was changed or removed, and may have held an open \
                     problem; restore the history, or run `extrev repair --accept REASON`",
                    runs.first().map_or("", String::as_str)
                )
            }
            Self::RecordAltered => {
                "this run was changed outside extrev; run `extrev verify`".into()
            }
            Self::NotVouchedFor => "your extrev is not known to have seen this review".into(),
            Self::FilesUnaccountedFor => {
                "the files that were sent and named are not all that git says changed; this is a \
                 bug in extrev, so please report it"
                    .into()
            }
            Self::FilesHeldBack(files) => format!(
                "the change keeps {} from its own review; to allow that, first commit a rule under \
                 workflow.external_review_hide",
                count(*files, "file")
            ),
            Self::CodeRedacted(files) => format!(
                "redaction removed what could be code from new lines in {}; take the secret out of \
                 those lines",
                count(*files, "file")
            ),
            Self::TooLarge => {
                "the subject does not fit the prompt's 256 KiB, so not every line is known to have \
                 been read; review less at once, or hide generated files under \
                 workflow.external_review_hide"
                    .into()
            }
            Self::InputUnopened(member) => format!(
                "an input was too large for the prompt, and {member} never opened some of its \
                 parts; review less at once, since a subject of that size cannot pass even if all \
                 are opened"
            ),
            Self::NotSent(member) => format!(
                "{member} answered, but did not send the whole prompt to its vendor; run \
                 `extrev doctor`"
            ),
            Self::AnswerLost(member) => format!(
                "part of what {member} reported was dropped, and may be severe; review again"
            ),
        }
    }
}

/// One safe line. A stored run's names may be anyone's.
impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&text::brief(&self.describe(), 600))
    }
}
