//! What the questions need of a run and of its findings.

use super::stored::{List, Text, object};
use extrev_policy::finding::{Evidence, Finding, Severity, State};
use extrev_policy::outcome::{Kind, Status};
use extrev_policy::text;
use std::borrow::Cow;
use std::cmp::Reverse;

object! {
    Row {
        run_id, spec_slug, model, timestamp, status, kind, reviewer, role, group, step, cause, reason,
        reported_by_caller;
        findings: List<FindingRow<'a>>, carried: List<Carried<'a>>, subject: Subject<'a>, prose: Prose<'a>,
        receipt: Receipt<'a>
    }
}
object! {
    FindingRow {
        id, title, severity, category, location, description, disposition, disposition_reason, quote, evidence, file,
        line, state
    }
}
object! { Carried { state } }
object! { Subject { key, label } }
object! { Prose { summary, answer } }
object! { Receipt { millis; usage: Usage<'a> } }
object! { Usage { input_tokens, output_tokens } }

impl<'a> Row<'a> {
    pub fn status(&self) -> Status {
        self.status.parse().unwrap_or_default()
    }

    pub fn kind(&self) -> Kind {
        self.kind.parse().unwrap_or_default()
    }

    /// The status, and the cause if there is one, as a safe line.
    pub fn outcome(&self) -> String {
        if self.cause.is_null() {
            self.status().to_string()
        } else {
            format!("{}: {}", self.status(), self.cause.line())
        }
    }

    /// Whether this is the calling agent's own turn in a council.
    pub fn is_callers_turn(&self) -> bool {
        self.reported_by_caller.parse() == Some(true) && self.kind() == Kind::Council
    }

    /// Correctless's script names no reviewer, and knows only codex.
    pub fn reviewer(&self) -> Cow<'a, str> {
        match () {
            () if self.is_callers_turn() => "caller".into(),
            () if self.reviewer.is_null() => "codex".into(),
            () => self.reviewer.get(),
        }
    }

    pub fn member(&self) -> String {
        member(&self.reviewer(), &self.role.get())
    }

    pub fn subject(&self) -> Text<'a> {
        self.subject.label.or(self.spec_slug)
    }

    pub fn time(&self) -> Option<jiff::Timestamp> {
        self.timestamp.parse()
    }

    /// To the minute, in UTC, as a safe line.
    pub fn when(&self) -> String {
        self.time().map_or_else(
            || text::brief(&self.timestamp.get(), 20),
            |time| time.strftime("%F %R").to_string(),
        )
    }

    /// Whether `extrev pending` counts this finding.
    pub fn awaits(&self, finding: &FindingRow) -> bool {
        finding.disposition.is_null()
            && !finding.is_dismissed_repeat()
            && self.status() == Status::Completed
    }

    /// How many findings of earlier rounds were still open after this run, which did not repeat them.
    pub fn still_open(&self) -> usize {
        self.carried
            .iter()
            .filter(|earlier| earlier.state.parse() == Some(State::StillOpen))
            .count()
    }

    pub fn undecided(&self) -> usize {
        self.findings
            .iter()
            .filter(|finding| self.awaits(finding))
            .count()
    }
}

/// `codex`, or `codex/security` with a role, as a safe line.
pub fn member(reviewer: &str, role: &str) -> String {
    text::line(&if role.is_empty() {
        reviewer.into()
    } else {
        format!("{reviewer}/{role}")
    })
}

impl FindingRow<'_> {
    pub fn severity(&self) -> Severity {
        self.severity
            .parse()
            .or_else(|| Severity::from_spelling(&self.severity.get()))
            .unwrap_or_default()
    }

    /// Whether an earlier round's dismissal stands in for a disposition of its own.
    pub fn is_dismissed_repeat(&self) -> bool {
        self.disposition.is_null() && self.state.parse() == Some(State::Dismissed)
    }

    /// An owned copy, for showing.
    pub fn finding(&self) -> Finding {
        Finding {
            id: self.id.get().into(),
            title: self.title.get().into(),
            severity: self.severity(),
            category: self.category.get().into(),
            location: self.location.get().into(),
            description: self.description.get().into(),
            disposition: self.disposition.parse(),
            disposition_reason: self.disposition_reason.get().into(),
            quote: self.quote.get().into(),
            evidence: self.evidence.parse(),
            file: self.file.get().into(),
            line: self.line.parse(),
            state: self.state.parse(),
            ..Finding::default()
        }
    }

    /// How the finding relates to earlier rounds, unless it is new.
    pub fn recurrence(&self) -> Option<&'static str> {
        match self.state.parse()? {
            State::StillOpen => Some("reported before"),
            State::Dismissed => Some("dismissed before"),
            State::New | State::Fixed => None,
        }
    }

    pub fn evidence(&self) -> &'static str {
        match self.evidence.parse() {
            Some(Evidence::Found) => "quote found",
            Some(Evidence::NotFound) => "quote not found",
            None if self.quote.get().is_empty() => "nothing quoted",
            None => "quote not checked",
        }
    }
}

/// A finding and the run that it is in.
#[derive(Clone, Copy)]
pub struct Located<'r, 'a> {
    pub run: &'r Row<'a>,
    pub finding: &'r FindingRow<'a>,
}

impl<'r, 'a> Located<'r, 'a> {
    /// Why no buttons or keys are offered where [`Located::is_addressable`] is false.
    pub const AMBIGUOUS: &'static str =
        "an earlier finding has the same run and id, and a decision would go to that one";

    /// A run's findings, most severe first.
    pub fn all_in(run: &'r Row<'a>) -> Vec<Self> {
        let mut all = Vec::from_iter(run.findings.iter().map(|finding| Self { run, finding }));
        all.sort_by_key(|located| Reverse(located.finding.severity()));
        all
    }

    /// Whether a decision on this run id and finding id goes to this very finding. Correctless's script can repeat
    /// both; the writer then takes the first such run, and in it the first finding that has no disposition.
    pub fn is_addressable(
        &self,
        rows: &[Row],
        decided_since: impl Fn(&FindingRow) -> bool,
    ) -> bool {
        let (run_id, id) = (self.run.run_id.get(), self.finding.id.get());
        let run = rows.iter().find(|run| run.run_id.get() == run_id);
        let named = run
            .iter()
            .flat_map(|run| run.findings.iter())
            .filter(|finding| finding.id.get() == id);
        let taken =
            named.min_by_key(|finding| !finding.disposition.is_null() || decided_since(finding));
        taken.is_some_and(|taken| std::ptr::addr_eq(taken, self.finding))
    }
}
