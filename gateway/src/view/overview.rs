//! The first page: what awaits a decision, what is running, and how the reviewers are doing.

use super::layout::{Page, Visit};
use super::{charts, finding, jobs, lists};
use crate::error::Result;
use crate::history::History;
use crate::query::stats::{self, Stats, percent};
use crate::query::{Filter, Row, with_rows};
use extrev_policy::finding::Severity;
use extrev_policy::text::count;
use maud::{Markup, html};

const FINDINGS_SHOWN: usize = 5;

pub fn page(visit: &Visit) -> Result<Markup> {
    let (all, undecided) = (Filter::default(), Filter::default().undecided_by_default());
    let content = with_rows(History::of(visit.workspace), |rows| {
        let members = stats::by_member(rows, &all);
        let next = Vec::from_iter(undecided.findings(rows).take(FINDINGS_SHOWN + 1));
        html! {
            h1.unseen { "Overview" }
            (tiles(rows, &members))
            (jobs::frame(visit.workspace))
            @if rows.is_empty() {
                p.card.empty { "No run is recorded yet. Start with " code { "extrev review" } "." }
            } @else {
                (charts::both(rows, &all, &members))
                h2 { "Awaiting a decision" }
                @if next.is_empty() { p.card.empty { "Every finding has a decision." } }
                (finding::cards(visit, rows, next.iter().copied().take(FINDINGS_SHOWN)))
                @if next.len() > FINDINGS_SHOWN {
                    p.paging { a href=(lists::undecided().link(Page::Findings)) { "All that await a decision →" } }
                }
            }
        }
    })?;
    Ok(visit.page("Overview", content))
}

pub fn tiles(rows: &[Row], members: &[Stats]) -> Markup {
    let sum = |figure: &dyn Fn(&Stats) -> u64| members.iter().map(figure).sum::<u64>();
    let undecided = rows
        .iter()
        .flat_map(|run| run.findings.iter().filter(|finding| run.awaits(finding)));
    let (undecided, serious) = undecided.fold((0, 0), |(all, serious), finding| {
        (
            all + 1,
            serious + u64::from(finding.severity() >= Severity::High),
        )
    });
    let (decided, quoted) = (sum(&|of| of.decided()), sum(&|of| of.quoted));
    let tiles = [
        (
            "Awaiting a decision",
            u64::to_string(&undecided),
            format!("{serious} high or blocking"),
        ),
        (
            "Runs",
            rows.len().to_string(),
            format!("{} not completed", sum(&|of| of.failed())),
        ),
        (
            "Accepted",
            percent(sum(&|of| of.accepted()), decided),
            format!("of {}", count(decided, "decision")),
        ),
        (
            "Evidence found",
            percent(sum(&|of| of.found), quoted),
            format!("of {}", count(quoted, "quote")),
        ),
    ];
    html! {
        dl.tiles {
            @for (label, figure, remark) in tiles { div.card { dt { (label) } dd { b { (figure) } " " (remark) } } }
        }
    }
}
