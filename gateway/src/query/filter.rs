//! Which runs and findings a question is about. The command line and the page share it.

use super::row::{FindingRow, Located, Row};
use crate::error::{Error, Result};
use crate::run::one_of;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, FromArgMatches};
use extrev_policy::finding::{Disposition, Severity};
use extrev_policy::outcome::{Kind, Status};
use extrev_policy::reviewer::Reviewer;
use extrev_policy::text;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// Part of the subject: a spec's path or slug, or a branch
    #[arg(long, value_name = "TEXT", value_parser = folded)]
    subject: Option<String>,
    /// One or more, with commas
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of::<Reviewer>(Reviewer::WORDS))]
    reviewer: Vec<Reviewer>,
    /// One or more, with commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    role: Vec<String>,
    /// The run's status; one or more
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<Status>(Status::WORDS))]
    status: Vec<Status>,
    /// What was asked; one or more
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<Kind>(Kind::WORDS))]
    kind: Vec<Kind>,
    /// Findings of this severity or a higher one
    #[arg(long, ignore_case = true, value_parser = one_of::<Severity>(Filter::SEVERITIES))]
    severity: Option<Severity>,
    /// Findings with one of these; `none` is those that await a decision
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = dispositions())]
    disposition: Vec<Option<Disposition>>,
    /// From this day (2026-03-01, UTC), this time (2026-03-01T09:00+01:00), or so long ago (36h, 7d, 2w)
    #[arg(long, value_name = "WHEN", value_parser = |when: &str| moment(when, Time::MIN))]
    since: Option<Timestamp>,
    /// Up to and including this day or time
    #[arg(long, value_name = "WHEN", value_parser = |when: &str| moment(when, Time::MAX))]
    until: Option<Timestamp>,
    /// Text in a finding or, for runs, in the answer, in any case
    #[arg(long, value_parser = folded)]
    text: Option<String>,
    /// Only the run with this id, or the messages of the council with it
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    run: Option<String>,
}

impl Filter {
    pub const SEVERITIES: &[&str] = &["blocking", "high", "medium", "low"];
    pub const UNDECIDED: &str = "none";

    /// Reads the fields of a form, which are named as the flags are. An empty field does not filter.
    pub fn from_fields<'f>(fields: impl IntoIterator<Item = &'f (String, String)>) -> Result<Self> {
        let filled = fields.into_iter().filter(|(_, value)| !value.is_empty());
        let command = Self::augment_args(
            clap::Command::new("filter")
                .no_binary_name(true)
                .disable_help_flag(true),
        );
        let matches =
            command.try_get_matches_from(filled.map(|(name, value)| format!("--{name}={value}")));
        matches
            .and_then(|matches| Self::from_arg_matches(&matches))
            .map_err(|fault| {
                Error::usage(text::line(
                    fault
                        .to_string()
                        .trim_start_matches("error: ")
                        .split("\n\n")
                        .next()
                        .unwrap_or_default(),
                ))
            })
    }

    /// The same, but for findings that await a decision unless it names dispositions itself.
    pub fn undecided_by_default(mut self) -> Self {
        if self.disposition.is_empty() {
            self.disposition.push(None);
        }
        self
    }

    /// The runs that match, newest first. With a filter on findings, those that have such a finding.
    pub fn runs<'r, 'a>(&'r self, rows: &'r [Row<'a>]) -> impl Iterator<Item = &'r Row<'a>> {
        let on_findings = self.severity.is_some() || !self.disposition.is_empty();
        rows.iter().rev().filter(move |run| {
            let own = [
                run.run_id,
                run.subject(),
                run.reason,
                run.prose.summary,
                run.prose.answer,
            ];
            let said = || {
                self.text
                    .as_ref()
                    .is_none_or(|text| own.iter().any(|field| has(&field.get(), text)))
            };
            self.takes_run(run)
                && (!on_findings && said()
                    || run
                        .findings
                        .iter()
                        .any(|finding| self.takes_finding(run, finding)))
        })
    }

    /// The findings that match: the newest run's first, and within a run the most severe.
    pub fn findings<'r, 'a>(
        &'r self,
        rows: &'r [Row<'a>],
    ) -> impl Iterator<Item = Located<'r, 'a>> {
        let all = rows
            .iter()
            .rev()
            .filter(|run| self.takes_run(run))
            .flat_map(Located::all_in);
        all.filter(|located| self.takes_finding(located.run, located.finding))
    }

    /// How many findings match. Quicker than [`Filter::findings`], which sorts them.
    pub fn count_findings(&self, rows: &[Row]) -> usize {
        let in_run = |run: &Row| {
            run.findings
                .iter()
                .filter(|finding| self.takes_finding(run, finding))
                .count()
        };
        rows.iter()
            .filter(|run| self.takes_run(run))
            .map(in_run)
            .sum()
    }

    fn takes_run(&self, run: &Row) -> bool {
        let names = [run.subject.label, run.subject.key, run.spec_slug];
        any_of(&self.reviewer, |reviewer| {
            run.reviewer() == reviewer.as_str()
        }) && any_of(&self.role, |role| run.role.get().eq_ignore_ascii_case(role))
            && any_of(&self.status, |status| run.status() == *status)
            && any_of(&self.kind, |kind| run.kind() == *kind)
            && self
                .run
                .as_ref()
                .is_none_or(|id| run.run_id.get() == **id || run.group.get() == **id)
            && self
                .since
                .is_none_or(|since| run.time().is_some_and(|time| time >= since))
            && self
                .until
                .is_none_or(|until| run.time().is_some_and(|time| time <= until))
            && self
                .subject
                .as_ref()
                .is_none_or(|subject| names.iter().any(|name| has(&name.get(), subject)))
    }

    pub fn takes_finding(&self, run: &Row, finding: &FindingRow) -> bool {
        let FindingRow {
            id,
            title,
            category,
            location,
            file,
            description,
            quote,
            disposition_reason,
            ..
        } = *finding;
        let fields = [
            id,
            title,
            category,
            location,
            file,
            description,
            quote,
            disposition_reason,
        ];
        let decided = |wanted: &Option<Disposition>| match wanted {
            None => run.awaits(finding),
            Some(_) => finding.disposition.parse() == *wanted,
        };
        any_of(&self.disposition, decided)
            && self
                .severity
                .is_none_or(|least| finding.severity() >= least)
            && self
                .text
                .as_ref()
                .is_none_or(|text| fields.iter().any(|field| has(&field.get(), text)))
    }
}

/// An empty list does not filter.
fn any_of<T>(wanted: &[T], matches: impl Fn(&T) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(matches)
}

fn folded(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.to_lowercase())
}

fn has(field: &str, folded: &str) -> bool {
    field.to_lowercase().contains(folded)
}

fn dispositions() -> impl TypedValueParser<Value = Option<Disposition>> {
    PossibleValuesParser::new([Filter::UNDECIDED].iter().chain(Disposition::WORDS))
        .map(|word| word.parse().ok())
}

/// A bare day stands for the time `of_day` on it.
fn moment(when: &str, of_day: Time) -> Result<Timestamp, &'static str> {
    let civil = match when.len() {
        ..=10 => when.parse::<Date>().map(|day| day.to_datetime(of_day)),
        _ => when.parse::<DateTime>(),
    };
    let ago = |_| {
        Offset::UTC
            .to_datetime(Timestamp::now())
            .checked_sub(when.parse::<Span>()?.abs())
    };
    let moment = when
        .parse()
        .or_else(|_| Offset::UTC.to_timestamp(civil.or_else(ago)?));
    moment.map_err(|_| "expected a day such as 2026-03-01, a time such as 2026-03-01T09:00Z, or an age such as 7d")
}
