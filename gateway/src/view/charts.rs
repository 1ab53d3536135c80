//! Two bar charts as inline SVG. Colours come from the style sheet, and each bar's title gives its numbers.

use crate::query::stats::{Stats, percent};
use crate::query::{Filter, describe};
use extrev_policy::finding::{Disposition, Severity};
use extrev_policy::text;
use extrev_record::timeline::Timeline;
use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::Offset;
use maud::{Markup, html};
use std::cmp::Reverse;

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 126.0;
const DAYS: usize = 30;
const MEMBERS: usize = 6;

pub fn both(timeline: &Timeline, filter: &Filter, members: &[Stats]) -> Markup {
    html! { div.charts { (by_day(timeline, filter)) (by_member(members)) } }
}

fn by_day(timeline: &Timeline, filter: &Filter) -> Markup {
    let date = |run| Some(Offset::UTC.to_datetime(describe::time(run)?).date());
    let Some(last) = filter
        .runs(timeline)
        .iter()
        .find_map(|entry| date(&entry.run))
    else {
        return html! {};
    };
    let day = |column: usize| last.saturating_sub(((DAYS - 1 - column) as i64).days());
    let mut columns = [[0_u64; Severity::ALL.len()]; DAYS];
    let range = day(0)..=last;
    for found in filter.clone().in_any_state().problems(timeline, None) {
        let first_report = found.problem.reports().next().unwrap_or(found.report);
        if let Some(date) = date(&first_report.entry.run).filter(|date| range.contains(date)) {
            let days_before = (last.duration_since(date).as_hours() / 24) as usize;
            columns[DAYS - 1 - days_before][found.problem.severity as usize] += 1;
        }
    }
    let most = columns
        .iter()
        .map(|column| column.iter().sum())
        .fold(1, u64::max);
    let (left, top, floor) = (34.0, 8.0, HEIGHT - 20.0);
    let (step, unit) = ((WIDTH - left) / DAYS as f64, (floor - top) / most as f64);
    let name = |severity: &Severity| severity.as_str().to_lowercase();
    let label = |date: Date| date.strftime("%b %-d").to_string();
    let drawing = html! {
        @for (y, value) in [(top, most), (floor, 0)] {
            line x1=(left) x2=(WIDTH) y1=(y) y2=(y) {}
            text x=(left - 6.0) y=(y + 4.0) text-anchor="end" { (value) }
        }
        @for (at, column) in columns.iter().enumerate() {
            @for (severity, n, before) in stacked(Severity::ALL.iter().zip(column.iter().copied())) {
                rect class=(name(severity)) x=(px(left + at as f64 * step + 2.0)) width=(px(step - 4.0))
                    y=(px(floor - (before + n) as f64 * unit)) height=(px(n as f64 * unit)) {
                    title { (day(at)) ": " (n) " " (name(severity)) }
                }
            }
        }
        text x=(left) y=(HEIGHT - 3.0) { (label(day(0))) }
        text x=(WIDTH) y=(HEIGHT - 3.0) text-anchor="end" { (label(last)) }
    };
    let occurs =
        |severity: &&Severity| columns.iter().any(|column| column[**severity as usize] > 0);
    figure(
        "New problems by day",
        Severity::ALL.iter().rev().filter(occurs).map(name),
        drawing,
    )
}

fn by_member(members: &[Stats]) -> Markup {
    let mut members = Vec::from_iter(members.iter().filter(|member| member.findings > 0));
    members.sort_by_key(|member| Reverse(member.findings));
    let Some(most) = members.first().map(|member| member.findings) else {
        return html! {};
    };
    let (left, right) = (130.0, 96.0);
    let (step, unit) = (
        (HEIGHT / members.len().min(MEMBERS) as f64).min(32.0),
        (WIDTH - left - right) / most as f64,
    );
    let names = ["accepted", "rejected", "other", "undecided"];
    let parts = |of: &Stats| {
        let rejected = of.with(Disposition::Rejected);
        let settled = of.decided() + of.fixed_undecided;
        [
            of.accepted(),
            rejected,
            settled - of.accepted() - rejected,
            of.findings - settled,
        ]
    };
    let drawing = html! {
        @for (at, member) in members.iter().take(MEMBERS).enumerate() {
            @let middle = (at as f64 + 0.5) * step;
            text.name x="0" y=(px(middle + 4.0)) { (text::brief(&member.member(), 20)) }
            @for (name, n, before) in stacked(names.iter().zip(parts(member))) {
                rect class=(name) x=(px(left + before as f64 * unit)) width=(px(n as f64 * unit))
                    y=(px(middle - 7.0)) height="14" {
                    title { (member.member()) ": " (n) " " (name) }
                }
            }
            text x=(WIDTH) y=(px(middle + 4.0)) text-anchor="end" {
                @if member.decided() > 0 { (percent(member.accepted(), member.decided())) " accepted" }
            }
        }
    };
    figure("Decisions by reviewer", names.map(String::from), drawing)
}

/// Each part that is not empty, with its size and the sum of those before it.
fn stacked<T>(parts: impl Iterator<Item = (T, u64)>) -> impl Iterator<Item = (T, u64, u64)> {
    parts.filter(|(_, n)| *n > 0).scan(0, |sum, (part, n)| {
        Some((part, n, std::mem::replace(sum, *sum + n)))
    })
}

fn px(length: f64) -> String {
    format!("{length:.1}")
}

fn figure(title: &str, legend: impl IntoIterator<Item = String>, drawing: Markup) -> Markup {
    html! {
        figure.card.chart {
            figcaption { b { (title) } @for name in legend { span class={ "key " (name) } { (name) } } }
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="group" aria-label=(title) { (drawing) }
        }
    }
}
