//! The problems that a report lists: those that its runs reported or fixed, and all that are open.

use crate::run::Outcome;
use extrev_policy::finding::{Disposition, Evidence, Finding, State};
use extrev_policy::text;
use extrev_record::problem::{self, Problem, ProblemId, Report};
use extrev_record::timeline::Entry;
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;

/// One problem, however many reported it.
#[derive(Serialize, JsonSchema)]
pub(super) struct Item<'a> {
    /// Its id for life, for `extrev dismiss`.
    pub problem: ProblemId,
    /// The run whose words these are.
    pub run_id: &'a str,
    /// The reviewer and its role. Empty for a problem that only an earlier round reported.
    pub by: String,
    pub state: State,
    /// The decision that stands.
    pub decision: Option<Disposition>,
    /// With the problem's severity, which a later report of the same content cannot lower.
    pub finding: Finding,
    /// The other members of the panel who reported it.
    pub also: Vec<Agreement<'a>>,
    /// It is open in this content, and was fixed in a later one.
    #[serde(skip)]
    is_fixed_since: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Agreement<'a> {
    pub run_id: &'a str,
    pub by: String,
    pub finding: &'a Finding,
}

/// The open ones first, most severe first, and of equals this round's in the reviewer's order.
pub(super) fn items<'a>(outcome: &'a Outcome, problems: &[Problem<'a>]) -> Vec<Item<'a>> {
    let mut round = Vec::new();
    for recorded in &outcome.runs {
        round.extend(outcome.timeline.entry(&recorded.run().run_id));
    }
    let mut items: Vec<_> = problems
        .iter()
        .filter_map(|problem| Item::of(problem, &round))
        .collect();
    items.sort_by_key(|item| {
        (
            !item.is_open(),
            Reverse(item.finding.severity),
            item.is_earlier(),
        )
    });
    items
}

impl<'a> Item<'a> {
    /// `None` for a problem that was closed before, and that this round has nothing to say about.
    fn of(problem: &Problem<'a>, round: &[&Entry]) -> Option<Self> {
        let member = |entry: &Entry| round.iter().position(|own| own.position == entry.position);
        let mut own: Vec<Report> = problem.reports().collect();
        let is_new = member(own[0].entry).is_some();
        own.retain(|report| member(report.entry).is_some());
        own.sort_by_key(|report| (Reverse(report.finding.severity), member(report.entry)));

        let is_fixed_here = problem.fixed_by.and_then(member).is_some();
        let state = match problem.state {
            problem::State::Open if is_new => State::New,
            problem::State::Open => State::StillOpen,
            problem::State::Dismissed if !own.is_empty() => State::Dismissed,
            problem::State::Fixed if is_fixed_here || !own.is_empty() => State::Fixed,
            problem::State::Dismissed | problem::State::Fixed => return None,
        };

        let speaker = own.first().copied().unwrap_or(problem.lead);
        let mut also = Vec::new();
        for report in own.iter().skip(1) {
            also.push(Agreement {
                run_id: &report.entry.run.run_id,
                by: report.entry.run.member(),
                finding: report.finding,
            });
        }
        Some(Self {
            problem: problem.id,
            run_id: &speaker.entry.run.run_id,
            by: own
                .first()
                .map_or(String::new(), |report| report.entry.run.member()),
            state,
            decision: problem.decision().map(|decision| decision.disposition),
            finding: Finding {
                severity: problem.severity,
                ..speaker.finding.clone()
            },
            also,
            is_fixed_since: problem.is_open() && problem.now().state == problem::State::Fixed,
        })
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, State::New | State::StillOpen)
    }

    /// Whether only an earlier round reported it.
    pub fn is_earlier(&self) -> bool {
        self.by.is_empty()
    }

    /// The other members who put it in other words. A merge may be wrong, so those are shown too.
    pub fn other_wordings(&self) -> impl Iterator<Item = &Agreement<'a>> {
        self.also
            .iter()
            .filter(|other| other.finding.title != self.finding.title)
    }

    /// What extrev knows about it, as short labels that are safe to print.
    pub fn tags(&self, is_panel: bool) -> Vec<String> {
        let mut tags = Vec::new();
        if self.state != State::New {
            tags.push(self.state.as_str().replace('_', " "));
        }
        if self.is_fixed_since {
            tags.push("fixed in a later version".into());
        }
        if self.is_earlier() {
            tags.push(format!("from run {}", self.run_id));
        }
        if let Some(decision) = self.decision {
            tags.push(decision.to_string());
        }
        match self.finding.evidence {
            Some(Evidence::Found) if self.finding.file.is_empty() => {
                tags.push("quote found in the subject".into());
            }
            Some(Evidence::Found) => tags.push(format!("quote found at {}", self.finding.place())),
            Some(Evidence::NotFound) => tags.push("quote not found".into()),
            None => {}
        }
        if is_panel && !self.is_earlier() {
            let mut members = vec![self.by.as_str()];
            members.extend(self.also.iter().map(|other| other.by.as_str()));
            tags.push(format!("by {}", members.join(" and ")));
        }
        tags.iter().map(|tag| text::line(tag)).collect()
    }
}
