//! The pages that filter: findings, runs and reviewers.

use super::layout::{Page, Visit};
use super::query::{self, PAGE, Query};
use super::{charts, finding};
use crate::error::Result;
use crate::history::History;
use crate::query::listing::{self, Tone};
use crate::query::stats::{self, Stats};
use crate::query::{Filter, Fit, Row, with_rows};
use extrev_policy::finding::Disposition;
use extrev_policy::outcome::{Kind, Status};
use extrev_policy::reviewer::Reviewer;
use extrev_policy::text::{self, count};
use maud::{Markup, html};

const FINDINGS_ON_A_PAGE: usize = 20;
const RUNS_ON_A_PAGE: usize = 50;

pub fn undecided() -> Query {
    Query::default().with("disposition", Filter::UNDECIDED)
}

pub fn findings(visit: &Visit) -> Result<Markup> {
    filtered(visit, "Findings", |rows, filter| {
        let paging = Paging::new(visit, filter.count_findings(rows), FINDINGS_ON_A_PAGE);
        let cards = finding::cards(visit, rows, paging.take(filter.findings(rows)));
        html! { h2 { (count(paging.total, "finding")) } (cards) (paging.links()) }
    })
}

pub fn runs(visit: &Visit) -> Result<Markup> {
    filtered(visit, "Runs", |rows, filter| {
        let paging = Paging::new(visit, filter.runs(rows).count(), RUNS_ON_A_PAGE);
        let runs = paging
            .take(filter.runs(rows))
            .map(|run| (run, query::link(Page::Run, "id", &run.run_id.get())));
        html! { h2 { (count(paging.total, "run")) } @if paging.total > 0 { (run_table(runs)) } (paging.links()) }
    })
}

pub fn reviewers(visit: &Visit) -> Result<Markup> {
    filtered(visit, "Reviewers", |rows, filter| {
        let members = stats::by_member(rows, filter);
        html! { (charts::both(rows, filter, &members)) (stats_table(&members)) }
    })
}

fn filtered(
    visit: &Visit,
    title: &str,
    content: impl FnOnce(&[Row], &Filter) -> Markup,
) -> Result<Markup> {
    let filter = visit.query.filter()?;
    let content = with_rows(History::of(visit.workspace), |rows| content(rows, &filter))?;
    Ok(visit.page(
        title,
        html! { h1 { (title) } (filter_form(visit)) (content) },
    ))
}

fn filter_form(visit: &Visit) -> Markup {
    let dispositions = [&[Filter::UNDECIDED], Disposition::WORDS].concat();
    let (of_findings, of_runs) = (visit.page == Page::Findings, visit.page == Page::Runs);
    let choices = [
        ("reviewer", Reviewer::WORDS, true),
        ("status", Status::WORDS, of_runs),
        ("kind", Kind::WORDS, of_runs),
        ("severity", Filter::SEVERITIES, of_findings),
        ("disposition", &dispositions, of_findings),
    ];
    let typed = |name: &str, kind: &str| {
        html! { label class=(kind) { (name) input type=(kind) name=(name) value=(text::line(visit.query.get(name))); } }
    };
    html! {
        form.filters role="search" action=(Query::default().link(visit.page)) {
            (typed("text", "search"))
            (typed("subject", "search"))
            @for (name, words, _) in choices.iter().filter(|(.., offered)| *offered) {
                label {
                    (name) @if *name == "severity" { " at least" }
                    select name=(name) {
                        option value="" { "any" }
                        @for word in *words { option selected[visit.query.get(name) == *word] { (word) } }
                    }
                }
            }
            (typed("since", "date"))
            (typed("until", "date"))
            button { "Filter" }
        }
    }
}

/// Each run with the address of its details.
pub fn run_table<'r, 'a: 'r>(runs: impl Iterator<Item = (&'r Row<'a>, String)>) -> Markup {
    html! {
        div.card.scroll { table {
            thead { tr {
                th { "Time" } th { "Subject" } th { "Reviewer" } th { "Result" } th.number { "Took" } th { "Run" }
            } }
            tbody { @for (run, details) in runs { tr {
                td.quiet { (run.when()) }
                td.long { (text::brief(&run.subject().get(), 200)) }
                td { (run.member()) }
                td { (result_badge(run)) }
                td.number { (stats::duration(run.receipt.millis.parse())) }
                td { a href=(details) { code { (text::brief(&run.run_id.get(), 200)) } } }
            } } }
        } }
    }
}

pub fn result_badge(run: &Row) -> Markup {
    let (tone, words) = listing::result(run);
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
            "Accepted: of the findings with a decision, those accepted or modified. "
            "Evidence: of the quotes that extrev checked, those that it found."
        }
    }
}

struct Paging<'v> {
    visit: &'v Visit<'v>,
    total: usize,
    size: usize,
    page: usize,
    pages: usize,
}

impl<'v> Paging<'v> {
    /// A page past the end is the last one, since deciding on a finding can shorten the list.
    fn new(visit: &'v Visit, total: usize, size: usize) -> Self {
        let pages = total.div_ceil(size).max(1);
        Self {
            visit,
            total,
            size,
            pages,
            page: visit.query.get(PAGE).parse().unwrap_or(1).clamp(1, pages),
        }
    }

    fn take<I: Iterator>(&self, items: I) -> impl Iterator<Item = I::Item> + use<I> {
        items.skip((self.page - 1) * self.size).take(self.size)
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
