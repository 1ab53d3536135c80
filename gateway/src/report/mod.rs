//! Prints an outcome. Stored text is neutralised again on the way out, since anyone can commit a history.

mod correctless;
mod fenced;
mod github;
mod item;
mod json;
mod markdown;
mod notes;
pub mod receipt;
mod sarif;
pub mod status;
pub mod terminal;
pub mod wording;

pub use correctless::{findings_block, pending, undecided_by_run};
pub use json::schema as json_schema;

use crate::history::{Place, Recorded};
use crate::run::Outcome;
use extrev_policy::finding::State;
use extrev_policy::outcome::Status;
use extrev_policy::text;
use extrev_record::run::Run;
use extrev_record::verdict::Verdict;
use item::Item;

/// So many problems of earlier rounds are listed for a reader, however many rounds there were.
const MAX_EARLIER: usize = 20;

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
        Format::Fenced => fenced::render(&report, None),
        Format::Text => terminal::render(&report),
        Format::Json => json::render(&report),
        Format::Sarif => sarif::render(&report),
        Format::Markdown => markdown::render(&report),
        Format::Github => github::render(&report),
    }
}

/// The fenced form, with one more labelled text inside its fence.
pub fn fenced_with(outcome: &Outcome, label: &str, text: String) -> String {
    fenced::render(&Report::of(outcome), Some((label.to_owned(), text)))
}

/// What every format shows.
struct Report<'a> {
    outcome: &'a Outcome,
    /// The open ones first, most severe first.
    items: Vec<Item<'a>>,
    /// extrev's own remarks that name no file of the repository, each one safe line.
    notes_on_runs: Vec<String>,
}

impl<'a> Report<'a> {
    fn of(outcome: &'a Outcome) -> Self {
        let standing = outcome.standing();
        Self {
            outcome,
            items: item::items(outcome, &standing.problems),
            notes_on_runs: notes::on_runs(outcome, &standing),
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

    /// All of this round's items and the first of the earlier ones, and a note on the rest.
    fn shortlist(&self) -> (Vec<&Item<'a>>, Option<String>) {
        let mut listed = Vec::new();
        let mut earlier = 0;
        for item in &self.items {
            earlier += usize::from(item.is_earlier());
            if !item.is_earlier() || earlier <= MAX_EARLIER {
                listed.push(item);
            }
        }
        let unlisted = text::count(self.items.len() - listed.len(), "more problem");
        let note = format!("{unlisted} of earlier rounds, none more severe; see `extrev status`");
        (listed, (earlier > MAX_EARLIER).then_some(note))
    }

    /// All of extrev's own remarks, each one safe line.
    fn notes(&self) -> Vec<String> {
        [notes::on_files(self.outcome), self.notes_on_runs.clone()].concat()
    }

    fn verdict(&self) -> String {
        wording::verdict(&self.outcome.verdict, self.outcome.rules.threshold)
    }

    /// Why some member has no answer in the history, if one has none.
    fn why_unanswered(&self) -> Option<String> {
        let mut reasons = Vec::new();
        for recorded in self
            .outcome
            .runs
            .iter()
            .filter(|recorded| !recorded.succeeded())
        {
            let run = recorded.run();
            let why = match (recorded.place(), run.status, run.reason.as_str()) {
                (Place::Aside { .. }, Status::Completed, _) => "the answer could not be recorded",
                (_, status, "") => status.as_str(),
                (_, _, reason) => reason,
            };
            reasons.push(if self.is_panel() {
                format!("{}: {why}", run.member())
            } else {
                why.to_owned()
            });
        }
        (!reasons.is_empty()).then(|| text::line(&reasons.join("; ")))
    }

    /// Why the command failed, if the verdict says that it did.
    fn failure(&self) -> Option<String> {
        if self.outcome.verdict.is_failure() {
            self.why_no_pass()
        } else {
            None
        }
    }

    /// Why this is no review, or no whole one, if the verdict says so.
    fn why_no_pass(&self) -> Option<String> {
        match &self.outcome.verdict {
            Verdict::Pass | Verdict::Open(_) => None,
            verdict if verdict.is_failure() && self.why_unanswered().is_some() => {
                self.why_unanswered()
            }
            Verdict::NotReviewed(_) => Some(self.verdict()),
            Verdict::Incomplete(gaps) => {
                Some(Vec::from_iter(gaps.iter().map(ToString::to_string)).join("; "))
            }
        }
    }

    /// Whether findings were asked for, and not an answer or a plan.
    fn seeks_findings(&self) -> bool {
        self.runs().any(|run| run.kind.seeks_findings())
    }

    /// "2 new, 1 still open".
    fn tally(&self) -> String {
        if !self.seeks_findings() {
            return "answered".into();
        }
        let mut parts = Vec::new();
        if !self.runs().any(Run::is_completed) {
            parts.extend(self.runs().next().map(|run| text::line(&run.reason)));
        }
        for state in State::ALL {
            let count = self
                .items
                .iter()
                .filter(|item| item.state == *state)
                .count();
            if count > 0 {
                parts.push(format!("{count} {}", state.as_str().replace('_', " ")));
            }
        }
        let tally = if parts.is_empty() {
            "no findings".into()
        } else {
            parts.join(", ")
        };
        match self.outcome.verdict {
            Verdict::Incomplete(_) => tally + ", but the review has gaps",
            _ => tally,
        }
    }

    /// Each labelled text of each run that is not a finding. Untrusted.
    fn prose(&self) -> Vec<(String, String)> {
        let mut prose = Vec::new();
        for run in self.runs() {
            let mut sections = run.prose.sections();
            if !run.diagnostic.is_empty() {
                sections.push(("the CLI said", run.diagnostic.clone()));
            }
            for (label, text) in sections {
                let label = if self.is_panel() {
                    format!("{label} ({})", run.member())
                } else {
                    label.to_owned()
                };
                prose.push((label, text));
            }
        }
        prose
    }
}
