//! The first page: what awaits a decision, what is running, and how the reviewers are doing.

use super::layout::{Page, Visit};
use super::{charts, jobs, lists, problem};
use crate::query::Filter;
use crate::query::stats::{self, Stats, percent};
use extrev_policy::finding::{Disposition, Severity};
use extrev_policy::text::count;
use extrev_record::timeline::Timeline;
use maud::{Markup, html};

const PROBLEMS_SHOWN: usize = 5;

pub fn page(visit: &Visit, timeline: &Timeline) -> Markup {
    let all = Filter::default();
    let members = stats::by_member(timeline, &all);
    let mut next = Filter::default()
        .undecided_by_default()
        .problems(timeline, visit.just_decided);
    let has_more = next.len() > PROBLEMS_SHOWN;
    next.truncate(PROBLEMS_SHOWN);
    let content = html! {
        h1.unseen { "Overview" }
        (tiles(timeline, &members))
        (jobs::frame(visit.workspace))
        @if timeline.entries().is_empty() {
            p.card.empty { "No run is recorded yet. Start with " code { "extrev review" } "." }
        } @else {
            (charts::both(timeline, &all, &members))
            h2 { "Awaiting a decision" }
            @if next.is_empty() { p.card.empty { "No problem awaits a decision." } }
            (problem::cards(visit, timeline, &next))
            @if has_more {
                p.paging { a href=(lists::undecided().link(Page::Findings)) { "All that await a decision →" } }
            }
        }
    };
    visit.page(timeline, "Overview", content)
}

pub fn tiles(timeline: &Timeline, members: &[Stats]) -> Markup {
    let (mut open, mut undecided, mut serious, mut decided, mut accepted) = (0, 0, 0, 0, 0);
    for problem in timeline.problems() {
        if problem.is_open() && problem.lead.entry.run.is_completed() {
            open += 1;
            undecided += u64::from(problem.awaits_decision());
            serious += u64::from(problem.severity >= Severity::High);
        }
        if let Some(decision) = problem.decision() {
            decided += 1;
            accepted += u64::from(!Disposition::dismisses(decision.disposition));
        }
    }
    let (mut failed, mut quoted, mut found) = (0, 0, 0);
    for member in members {
        failed += member.failed();
        quoted += member.quoted;
        found += member.found;
    }
    let tiles = [
        (
            "Open problems",
            u64::to_string(&open),
            format!("{serious} high or blocking, {undecided} undecided"),
        ),
        (
            "Runs",
            timeline.entries().len().to_string(),
            format!("{failed} not completed"),
        ),
        (
            "Accepted",
            percent(accepted, decided),
            format!("of {}", count(decided, "decision")),
        ),
        (
            "Evidence found",
            percent(found, quoted),
            format!("of {}", count(quoted, "quote")),
        ),
    ];
    html! {
        dl.tiles {
            @for (label, figure, remark) in tiles { div.card { dt { (label) } dd { b { (figure) } " " (remark) } } }
        }
    }
}
