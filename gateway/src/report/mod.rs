//! Prints an outcome. Stored text is neutralised again on the way out, since anyone can commit a history.

mod fenced;
mod github;
mod json;
mod markdown;
mod notes;
pub mod receipt;
mod sarif;
pub mod terminal;

pub use json::schema as json_schema;
pub use markdown::findings_block;
pub use notes::gaps;

use crate::history::{Place, Recorded};
use crate::run::Outcome;
use extrev_policy::finding::{Disposition, Evidence, Finding, Severity, State};
use extrev_policy::outcome::{Kind, Status};
use extrev_policy::text;
use extrev_record::panel;
use extrev_record::run::Run;
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// For an agent: the answer inside a nonce fence
    Fenced,
    /// For a person
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// For a pull request's comment or a job's summary
    Markdown,
    /// Annotations for GitHub Actions
    Github,
}

pub fn render(outcome: &Outcome, format: Format) -> String {
    let report = Report::of(outcome);
    match format {
        Format::Fenced => fenced::render(&report),
        Format::Text => terminal::render(&report),
        Format::Json => json::render(&report),
        Format::Sarif => sarif::render(&report),
        Format::Markdown => markdown::render(&report),
        Format::Github => github::render(&report),
    }
}

/// What every format shows.
struct Report<'a> {
    outcome: &'a Outcome,
    /// The open ones first, most severe first.
    items: Vec<Item<'a>>,
    /// extrev's own remarks, each one safe line.
    notes: Vec<String>,
}

/// One problem, with duplicates merged.
#[derive(Serialize, JsonSchema)]
struct Item<'a> {
    run_id: &'a str,
    /// The reviewer and its role. Empty for a finding carried from an earlier round.
    by: String,
    state: State,
    finding: &'a Finding,
    /// The other members of the panel who reported it.
    also: Vec<Agreement<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Agreement<'a> {
    run_id: &'a str,
    by: String,
    finding: &'a Finding,
}

impl Item<'_> {
    fn is_open(&self) -> bool {
        matches!(self.state, State::New | State::StillOpen)
    }

    fn rank(&self) -> Reverse<(bool, Severity)> {
        Reverse((self.is_open(), self.finding.severity))
    }
}

impl<'a> Report<'a> {
    fn of(outcome: &'a Outcome) -> Self {
        let runs = || outcome.runs.iter().map(Recorded::run);
        // What is shown as open must be what `--fail-on` counts, so the ledger has the last word.
        let judged = |(run, finding): (&'a Run, &'a Finding)| {
            let entry = outcome.ledger.entry(&run.run_id, finding);
            let state = match (entry, finding.state.unwrap_or(State::New)) {
                (Some(entry), _) if !entry.is_open() => State::Dismissed,
                (Some(_), State::Dismissed) => State::StillOpen,
                (None, _) if finding.disposition.is_some_and(Disposition::dismisses) => {
                    State::Dismissed
                }
                (_, state) => state,
            };
            // It keeps a severity that a later report of the same content talked down.
            let own =
                entry.filter(|entry| entry.run_id == run.run_id && entry.finding.id == finding.id);
            let finding = own.map_or(finding, |entry| &entry.finding);
            Item {
                run_id: &run.run_id,
                by: run.member(),
                state,
                finding,
                also: Vec::new(),
            }
        };
        let merged = panel::merge(runs()).into_iter().filter_map(|merged| {
            let mut all: Vec<_> = merged.reports.into_iter().map(judged).collect();
            // One member's dismissed report must not cover another's open one.
            all.sort_by_key(Item::rank);
            let mut all = all.into_iter();
            let first = all.next()?;
            let also = all.map(
                |Item {
                     run_id,
                     by,
                     finding,
                     ..
                 }| Agreement {
                    run_id,
                    by,
                    finding,
                },
            );
            Some(Item {
                also: also.collect(),
                ..first
            })
        });
        let mut items: Vec<_> = merged.collect();
        let earlier = |run_id, state, finding| Item {
            run_id,
            by: String::new(),
            state,
            finding,
            also: Vec::new(),
        };
        let passed_over = outcome
            .ledger
            .open()
            .filter(|entry| runs().all(|run| run.run_id != entry.run_id));
        items.extend(
            passed_over.map(|entry| earlier(&entry.run_id, State::StillOpen, &entry.finding)),
        );
        for carried in runs().flat_map(|run| &run.carried) {
            let name = &carried.finding.fingerprint;
            if !items
                .iter()
                .any(|item| item.finding.fingerprint == *name || item.finding.repeats == *name)
                && (carried.state == State::Fixed || outcome.ledger.entries().is_empty())
            {
                items.push(earlier(&carried.run_id, carried.state, &carried.finding));
            }
        }
        items.sort_by_key(Item::rank);
        Self {
            outcome,
            items,
            notes: [notes::on_files(outcome), notes::on_runs(outcome)].concat(),
        }
    }

    fn runs(&self) -> impl Iterator<Item = &'a Run> + use<'a> {
        self.outcome.runs.iter().map(Recorded::run)
    }

    fn is_panel(&self) -> bool {
        self.outcome.runs.len() > 1
    }

    fn open(&self) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(|item| item.is_open())
    }

    /// Why this is no review, or no whole one.
    fn failure(&self) -> Option<String> {
        let failed = self
            .outcome
            .runs
            .iter()
            .filter(|recorded| !recorded.succeeded())
            .map(|recorded| {
                let run = recorded.run();
                let why = match (recorded.place(), run.status, run.reason.as_str()) {
                    (Place::Aside { .. }, Status::Completed, _) => {
                        "the answer could not be recorded"
                    }
                    (_, status, "") => status.as_str(),
                    (.., reason) => reason,
                };
                if self.is_panel() {
                    format!("{}: {why}", run.member())
                } else {
                    why.to_owned()
                }
            });
        Some(text::line(&Vec::from_iter(failed).join("; "))).filter(|why| !why.is_empty())
    }

    /// Whether findings were asked for, and not an answer or a plan.
    fn seeks_findings(&self) -> bool {
        self.runs()
            .any(|run| matches!(run.kind, Kind::Review | Kind::Audit))
    }

    /// "2 new, 1 still open".
    fn tally(&self) -> String {
        if !self.seeks_findings() {
            return "answered".into();
        }
        let count = |state: &State| {
            (
                self.items
                    .iter()
                    .filter(|item| item.state == *state)
                    .count(),
                state.as_str().replace('_', " "),
            )
        };
        let parts: Vec<_> = State::ALL
            .iter()
            .map(count)
            .filter(|(n, _)| *n > 0)
            .map(|(n, state)| format!("{n} {state}"))
            .collect();
        let tally = if parts.is_empty() {
            "no findings".into()
        } else {
            parts.join(", ")
        };
        if gaps(self.outcome).is_empty() {
            tally
        } else {
            tally + ", but the review has gaps"
        }
    }

    /// What extrev knows about a finding, as short labels.
    fn tags(&self, item: &Item) -> Vec<String> {
        let mut tags = Vec::new();
        tags.extend((item.state != State::New).then(|| item.state.as_str().replace('_', " ")));
        tags.extend(
            item.by
                .is_empty()
                .then(|| format!("from run {}", item.run_id)),
        );
        tags.extend(
            item.finding
                .disposition
                .map(|disposition| disposition.to_string()),
        );
        tags.extend(item.finding.evidence.map(|evidence| match evidence {
            Evidence::Found if item.finding.file.is_empty() => "quote found in the subject".into(),
            Evidence::Found => format!("quote found at {}", item.finding.place()),
            Evidence::NotFound => "quote not found".into(),
        }));
        if self.is_panel() && !item.by.is_empty() {
            let others = item
                .also
                .iter()
                .map(|other| format!(" and {} ({})", other.by, other.finding.id));
            tags.push(format!("by {}{}", item.by, String::from_iter(others)));
        }
        tags.iter().map(|tag| text::line(tag)).collect()
    }

    /// Each labelled text of each run that is not a finding. Untrusted.
    fn prose(&self) -> Vec<(String, String)> {
        let of_run = |run: &'a Run| {
            let diagnostic =
                Some(("the CLI said", run.diagnostic.clone())).filter(|(_, said)| !said.is_empty());
            let by = if self.is_panel() {
                format!(" ({})", run.member())
            } else {
                String::new()
            };
            run.prose
                .sections()
                .into_iter()
                .chain(diagnostic)
                .map(move |(label, text)| (format!("{label}{by}"), text))
        };
        self.runs().flat_map(of_run).collect()
    }
}
