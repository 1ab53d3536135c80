//! Which runs and problems a question is about. The command line and the page share it.

use super::{Found, describe};
use crate::error::{Error, Result};
use crate::run::one_of;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, FromArgMatches};
use extrev_policy::finding::{Disposition, Severity};
use extrev_policy::outcome::{Kind, Status};
use extrev_policy::reviewer::Reviewer;
use extrev_policy::text;
use extrev_record::problem::{Problem, ProblemId, State};
use extrev_record::timeline::{Entry, Timeline};
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use std::cmp::Reverse;
use std::collections::HashSet;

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
    /// Problems of this severity or a higher one
    #[arg(long, ignore_case = true, value_parser = one_of::<Severity>(Filter::SEVERITIES))]
    severity: Option<Severity>,
    /// Problems in one of these states. `findings` leaves out the fixed ones unless you ask
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of::<State>(State::WORDS))]
    state: Vec<State>,
    /// Problems with one of these; `none` is those that await a decision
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
    /// Only the run with this id or this part of one, or the messages of the council with it
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    run: Option<String>,
}

impl Filter {
    pub const SEVERITIES: &[&str] = &["blocking", "high", "medium", "low"];
    pub const UNDECIDED: &str = "none";

    /// The same, with the fixed problems too unless it names states itself.
    pub fn in_any_state(mut self) -> Self {
        if self.state.is_empty() {
            self.state = State::ALL.to_vec();
        }
        self
    }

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

    /// The same, but for problems that await a decision unless it names others itself.
    pub fn undecided_by_default(mut self) -> Self {
        if self.disposition.is_empty() && self.state.is_empty() {
            self.disposition.push(None);
        }
        self
    }

    /// The runs that match, newest first. With a filter on problems, those that reported such a one.
    pub fn runs<'a>(&self, timeline: &'a Timeline) -> Vec<&'a Entry> {
        let is_on_problems =
            self.severity.is_some() || !self.disposition.is_empty() || !self.state.is_empty();
        let mut with_problem = HashSet::new();
        if is_on_problems || self.text.is_some() {
            for problem in timeline.problems() {
                let matching = problem
                    .reports()
                    .filter(|&report| self.takes(&Found { problem, report }));
                with_problem.extend(matching.map(|report| report.entry.position));
            }
        }

        let mut runs = Vec::new();
        for entry in timeline.entries().iter().rev() {
            let run = &entry.run;
            let own_words = [
                &run.run_id,
                describe::label(run),
                &run.reason,
                &run.prose.summary,
                &run.prose.answer,
            ];
            let is_found = with_problem.contains(&entry.position)
                || (!is_on_problems && self.is_said_in(&own_words));
            if is_found && self.takes_run(timeline, entry) {
                runs.push(entry);
            }
        }
        runs
    }

    /// The problems that match, each once: the newest run's first, and within a run the most severe.
    ///
    /// `also` stays in its place whatever was decided on it, so that no other takes that place.
    pub fn problems<'a>(&self, timeline: &'a Timeline, also: Option<ProblemId>) -> Vec<Found<'a>> {
        let mut all = Vec::new();
        for problem in timeline.problems() {
            let Some(found) = self.as_reported(timeline, problem) else {
                continue;
            };
            if also == Some(problem.id) || (self.takes(&found) && !self.passes_over(&problem)) {
                all.push(found);
            }
        }
        all.sort_by_key(|found| Reverse((found.report.entry.position, found.problem.severity)));
        all
    }

    /// How many problems match, and are left out of [`Filter::problems`] only for being fixed.
    pub fn count_passed_over(&self, timeline: &Timeline) -> usize {
        let fixed = timeline
            .problems()
            .filter(|problem| self.passes_over(problem));
        let reported = fixed.filter_map(|problem| self.as_reported(timeline, problem));
        reported.filter(|found| self.takes(found)).count()
    }

    /// Whether a problem passes the filters that are not on runs.
    pub fn takes(&self, found: &Found) -> bool {
        let (problem, finding) = (&found.problem, found.finding());
        let is_so_decided = |wanted: &Option<Disposition>| match wanted {
            None => problem.awaits_decision(),
            Some(_) => found.disposition() == *wanted,
        };
        let words = [
            problem.id.as_str(),
            &finding.id,
            &finding.title,
            &finding.category,
            &finding.location,
            &finding.file,
            &finding.description,
            &finding.quote,
            found.reason(),
        ];
        any_of(&self.disposition, is_so_decided)
            && any_of(&self.state, |state| problem.state == *state)
            && self.severity.is_none_or(|least| problem.severity >= least)
            && self.is_said_in(&words)
    }

    /// A fixed problem is listed only where a filter asks for what is past.
    fn passes_over(&self, problem: &Problem) -> bool {
        let asks_for_past =
            !self.state.is_empty() || !self.disposition.is_empty() || self.run.is_some();
        problem.state == State::Fixed && !asks_for_past
    }

    /// The problem in the words of a run that matches: its lead, or else the latest.
    fn as_reported<'a>(&self, timeline: &Timeline, problem: Problem<'a>) -> Option<Found<'a>> {
        let mut reports = [problem.lead].into_iter().chain(problem.reports().rev());
        let report = reports.find(|report| self.takes_run(timeline, report.entry))?;
        Some(Found { problem, report })
    }

    fn takes_run(&self, timeline: &Timeline, entry: &Entry) -> bool {
        let run = &entry.run;
        let key = run.subject.as_ref().map_or("", |subject| &subject.key);
        let names = [describe::label(run), key, &run.spec_slug];
        let is_named = |name: &String| match timeline.entry(name) {
            Some(_) => run.run_id == *name,
            None => run.group == *name || run.run_id.contains(name),
        };
        any_of(&self.reviewer, |reviewer| {
            describe::reviewer(run) == reviewer.as_str()
        }) && any_of(&self.role, |role| run.role.eq_ignore_ascii_case(role))
            && any_of(&self.status, |status| run.status == *status)
            && any_of(&self.kind, |kind| run.kind == *kind)
            && self.run.as_ref().is_none_or(is_named)
            && self
                .since
                .is_none_or(|since| describe::time(run).is_some_and(|time| time >= since))
            && self
                .until
                .is_none_or(|until| describe::time(run).is_some_and(|time| time <= until))
            && self
                .subject
                .as_ref()
                .is_none_or(|part| names.iter().any(|name| has(name, part)))
    }

    fn is_said_in(&self, fields: &[&str]) -> bool {
        self.text
            .as_ref()
            .is_none_or(|text| fields.iter().any(|field| has(field, text)))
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
