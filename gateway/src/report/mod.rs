//! Prints an outcome. Stored text is neutralised again on the way out, since anyone can commit a history.

mod fenced;
mod github;
mod json;
mod markdown;
pub mod receipt;
mod sarif;
pub mod terminal;

pub use json::schema as json_schema;
pub use markdown::findings_block;

use crate::history::{Place, Recorded};
use crate::run::Outcome;
use extrev_policy::finding::{Evidence, Finding, State};
use extrev_policy::record::{Run, Status};
use extrev_policy::{panel, text};
use schemars::JsonSchema;
use serde::Serialize;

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
    /// Most severe first, then those of earlier rounds.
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

impl<'a> Report<'a> {
    fn of(outcome: &'a Outcome) -> Self {
        let runs = || outcome.runs.iter().map(Recorded::run);
        let state = |finding: &Finding| match finding.disposition {
            Some(disposition) if disposition.dismisses() => State::Dismissed,
            _ => finding.state.unwrap_or(State::New),
        };
        let merged = panel::merge(runs()).into_iter().map(|mut merged| {
            // One member's dismissed report must not cover another's open one.
            merged.reports.sort_by_key(|(_, finding)| state(finding) == State::Dismissed);
            let mut all = merged.reports.into_iter().map(|(run, finding)| Agreement {
                run_id: &run.run_id,
                by: run.member(),
                finding,
            });
            all.next().map(|Agreement { run_id, by, finding }| Item {
                run_id,
                by,
                state: state(finding),
                finding,
                also: all.collect(),
            })
        });
        let mut items: Vec<_> = merged.flatten().collect();
        let earlier = |run_id, state, finding| Item { run_id, by: String::new(), state, finding, also: Vec::new() };
        for entry in outcome.ledger.open() {
            // The ledger keeps a severity that a later report of the same content talked down.
            match items.iter_mut().find(|item| item.run_id == entry.run_id && item.finding.id == entry.finding.id) {
                Some(item) => item.finding = &entry.finding,
                None if runs().any(|run| run.run_id == entry.run_id) => {}
                None => items.push(earlier(&entry.run_id, State::StillOpen, &entry.finding)),
            }
        }
        for carried in runs().flat_map(|run| &run.carried) {
            let name = &carried.finding.fingerprint;
            if !items.iter().any(|item| item.finding.fingerprint == *name || item.finding.repeats == *name)
                && (carried.state == State::Fixed || outcome.ledger.entries().is_empty())
            {
                items.push(earlier(&carried.run_id, carried.state, &carried.finding));
            }
        }
        Self { outcome, items, notes: notes(outcome) }
    }

    fn runs(&self) -> impl Iterator<Item = &'a Run> + use<'a> {
        self.outcome.runs.iter().map(Recorded::run)
    }

    fn is_panel(&self) -> bool {
        self.outcome.runs.len() > 1
    }

    fn open(&self) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(|item| matches!(item.state, State::New | State::StillOpen))
    }

    /// Why this is no review, or no whole one.
    fn failure(&self) -> Option<String> {
        let failed = self.outcome.runs.iter().filter(|recorded| !recorded.succeeded()).map(|recorded| {
            let run = recorded.run();
            let why = match (recorded.place(), run.status, run.reason.as_str()) {
                (Place::Aside { .. }, Status::Completed, _) => "the answer could not be recorded",
                (_, status, "") => status.as_str(),
                (.., reason) => reason,
            };
            if self.is_panel() { format!("{}: {why}", run.member()) } else { why.to_owned() }
        });
        Some(text::line(&Vec::from_iter(failed).join("; "))).filter(|why| !why.is_empty())
    }

    /// "2 new, 1 still open".
    fn tally(&self) -> String {
        let count = |state: &State| {
            (self.items.iter().filter(|item| item.state == *state).count(), state.as_str().replace('_', " "))
        };
        let parts: Vec<_> =
            State::ALL.iter().map(count).filter(|(n, _)| *n > 0).map(|(n, state)| format!("{n} {state}")).collect();
        if parts.is_empty() { "no findings".into() } else { parts.join(", ") }
    }

    /// What extrev knows about a finding, as short labels.
    fn tags(&self, item: &Item) -> Vec<String> {
        let mut tags = Vec::new();
        tags.extend((item.state != State::New).then(|| item.state.as_str().replace('_', " ")));
        tags.extend(item.by.is_empty().then(|| format!("from run {}", item.run_id)));
        tags.extend(item.finding.disposition.map(|disposition| disposition.to_string()));
        tags.extend(item.finding.evidence.map(|evidence| match evidence {
            Evidence::Found if item.finding.file.is_empty() => "quote found in the subject".into(),
            Evidence::Found => format!("quote found at {}", item.finding.place()),
            Evidence::NotFound => "quote not found".into(),
        }));
        if self.is_panel() && !item.by.is_empty() {
            let others = item.also.iter().map(|other| format!(" and {} ({})", other.by, other.finding.id));
            tags.push(format!("by {}{}", item.by, String::from_iter(others)));
        }
        tags.iter().map(|tag| text::line(tag)).collect()
    }

    /// Each labelled text of each run that is not a finding. Untrusted.
    fn prose(&self) -> Vec<(String, String)> {
        let of_run = |run: &'a Run| {
            let diagnostic = Some(("the CLI said", run.diagnostic.clone())).filter(|(_, said)| !said.is_empty());
            let by = if self.is_panel() { format!(" ({})", run.member()) } else { String::new() };
            run.prose.sections().into_iter().chain(diagnostic).map(move |(label, text)| (format!("{label}{by}"), text))
        };
        self.runs().flat_map(of_run).collect()
    }
}

fn notes(outcome: &Outcome) -> Vec<String> {
    let mut notes = outcome.notes.clone();
    if let Some(subject) = outcome.runs.iter().find_map(|recorded| recorded.run().subject.as_ref()) {
        notes.extend(subject.left_out.iter().map(|(path, why)| format!("not reviewed: {path} ({why})")));
    }
    for recorded in &outcome.runs {
        let (run, member) = (recorded.run(), recorded.run().member());
        notes.extend(run.losses.describe().map(|losses| format!("in the answer of {member}: {losses}")));
        notes.extend(run.scorecard.as_ref().map(|scorecard| format!("scorecard of {member}: {scorecard}")));
        notes.extend(recorded.warnings().iter().cloned());
        if let Place::Aside { why, .. } = recorded.place() {
            notes.push(format!("run {} is NOT recorded: {why}; {}", run.run_id, recorded.whereabouts()));
        }
    }
    notes.iter().map(|note| text::line(note)).collect()
}
