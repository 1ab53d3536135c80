//! The pages that filter: problems, runs and reviewers.

use super::layout::{Page, Visit};
use super::query::{self, PAGE, Query};
use super::{charts, filters, problem};
use crate::error::Result;
use crate::query::describe::{self, Tone};
use crate::query::stats::{self, Stats};
use crate::query::{Filter, Fit, listing};
use extrev_policy::text::{self, count};
use extrev_record::timeline::{Entry, Timeline};
use maud::{Markup, html};

const PROBLEMS_ON_A_PAGE: usize = 20;
const RUNS_ON_A_PAGE: usize = 50;

pub fn undecided() -> Query {
    Query::default().with("disposition", Filter::UNDECIDED)
}

pub fn problems(visit: &Visit, timeline: &Timeline) -> Result<Markup> {
    let filter = visit.query.filter()?;
    let problems = filter.problems(timeline, visit.just_decided);
    let paging = Paging::new(visit, problems.len(), PROBLEMS_ON_A_PAGE);
    let fixed = filter.count_passed_over(timeline);
    let content = html! {
        h2 { (count(problems.len(), "problem")) }
        (problem::cards(visit, timeline, paging.of(&problems)))
        (paging.links())
        @if fixed > 0 {
            p.paging { a href=(visit.query.clone().with("state", "fixed").link(visit.page)) { "And " (fixed) " fixed →" } }
        }
    };
    Ok(filtered(visit, timeline, "Problems", content))
}

pub fn runs(visit: &Visit, timeline: &Timeline) -> Result<Markup> {
    let runs = visit.query.filter()?.runs(timeline);
    let paging = Paging::new(visit, runs.len(), RUNS_ON_A_PAGE);
    let details = |entry: &Entry| query::link(Page::Run, "id", &entry.run.run_id);
    let content = html! {
        h2 { (count(runs.len(), "run")) }
        @if !runs.is_empty() { (run_table(timeline, paging.of(&runs), details)) }
        (paging.links())
    };
    Ok(filtered(visit, timeline, "Runs", content))
}

pub fn reviewers(visit: &Visit, timeline: &Timeline) -> Result<Markup> {
    let filter = visit.query.filter()?;
    let members = stats::by_member(timeline, &filter);
    let content = html! { (charts::both(timeline, &filter, &members)) (stats_table(&members)) };
    Ok(filtered(visit, timeline, "Reviewers", content))
}

fn filtered(visit: &Visit, timeline: &Timeline, title: &str, content: Markup) -> Markup {
    visit.page(
        timeline,
        title,
        html! { h1 { (title) } (filters::form(visit)) (content) },
    )
}

/// `details` gives the address of a run's own page. On a narrow screen each row folds.
pub fn run_table(
    timeline: &Timeline,
    runs: &[&Entry],
    details: impl Fn(&Entry) -> String,
) -> Markup {
    html! {
        div.card.scroll { table.runs {
            thead { tr { th { "Subject" } th { "Result" } th { "Reviewer" } th { "Time" } th.number { "Took" } th { "Run" } } }
            tbody {
                @for entry in runs {
                    @let run = &entry.run;
                    tr {
                        td.long { a href=(details(entry)) { (text::brief(&describe::subject(run), 200)) } }
                        td { (result_badge(timeline, entry)) }
                        td { (describe::member(run)) }
                        td.quiet { (describe::when(run)) }
                        td.number { (stats::duration(stats::millis(run))) }
                        td.long.quiet { code { (text::brief(&run.run_id, 200)) } }
                    }
                }
            }
        } }
    }
}

pub fn result_badge(timeline: &Timeline, entry: &Entry) -> Markup {
    let (tone, words) = describe::result(timeline, entry);
    html! { span.badge.high[tone == Tone::Failed].good[tone == Tone::Clean].medium[tone == Tone::Open] { (words) } }
}

pub fn stats_table(members: &[Stats]) -> Markup {
    let columns = listing::stats_columns();
    html! {
        div.card.scroll { table {
            thead { tr { @for (heading, fit, _) in &columns { th.number[*fit == Fit::Number] { (heading) } } } }
            tbody { @for member in members {
                tr { @for (_, fit, cell) in &columns { td.number[*fit == Fit::Number] { (cell(member).1) } } }
            } }
        } }
        p { @for causes in members.iter().filter_map(Stats::causes) { (causes) br; } }
        p.quiet {
            "Accepted: of the problems with a decision, those accepted or modified. "
            "Evidence: of the quotes that extrev checked, those that it found."
        }
    }
}

struct Paging<'v> {
    visit: &'v Visit<'v>,
    size: usize,
    page: usize,
    pages: usize,
}

impl<'v> Paging<'v> {
    /// A page past the end is the last one, since deciding on a problem can shorten the list.
    fn new(visit: &'v Visit, total: usize, size: usize) -> Self {
        let pages = total.div_ceil(size).max(1);
        Self {
            visit,
            size,
            pages,
            page: visit.query.get(PAGE).parse().unwrap_or(1).clamp(1, pages),
        }
    }

    /// This page's share of all items.
    fn of<'a, T>(&self, items: &'a [T]) -> &'a [T] {
        items
            .chunks(self.size)
            .nth(self.page - 1)
            .unwrap_or_default()
    }

    fn links(&self) -> Markup {
        let to = |page: usize| {
            self.visit
                .query
                .clone()
                .with(PAGE, page)
                .link(self.visit.page)
        };
        html! {
            @if self.pages > 1 {
                nav.paging aria-label="Pages" {
                    @if self.page > 1 { a href=(to(self.page - 1)) rel="prev" accesskey="p" { "← Newer" } }
                    span.quiet { "Page " (self.page) " of " (self.pages) }
                    @if self.page < self.pages { a href=(to(self.page + 1)) rel="next" accesskey="n" { "Older →" } }
                }
            }
        }
    }
}
