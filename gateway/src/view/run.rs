//! One run with its receipt, and a council's runs as a transcript.

use super::layout::{Page, Visit};
use super::{finding, lists, query};
use crate::error::{Error, Result};
use crate::history::History;
use crate::query::{Located, Row};
use crate::report::receipt;
use extrev_policy::outcome::Kind;
use extrev_policy::text;
use extrev_record::history::{Document, mentioning};
use extrev_record::run::Run;
use maud::{Markup, html};
use serde_json::value::RawValue;

/// A stored run, read both ways: as the lists read it, and whole.
pub fn read(raw: &RawValue) -> (Row<'_>, Run) {
    (
        serde_json::from_str(raw.get()).unwrap_or_default(),
        Run::from_stored(raw.get()),
    )
}

/// Gives `content` the runs that mention `name` and pass the test. No other run is parsed.
fn with_runs(
    visit: &Visit,
    (noun, name): (&str, &str),
    is_wanted: impl Fn(&Row) -> bool,
    content: impl FnOnce(&[Row], &[Run]) -> Markup,
) -> Result<Markup> {
    let history = History::of(visit.workspace);
    let bytes = history.read()?;
    let document: Document = history.parse(bytes.as_deref())?;
    let candidates = mentioning(&document.runs, name).map(|(_, raw)| read(raw));
    let (rows, runs): (Vec<_>, Vec<_>) = candidates.filter(|(row, _)| is_wanted(row)).unzip();
    if rows.is_empty() {
        return Err(Error::no(format!(
            "the history has no {noun} {}",
            text::line(name)
        )));
    }
    Ok(visit.page(
        &format!("{noun} {}", text::brief(name, 80)),
        content(&rows, &runs),
    ))
}

/// Correctless's script can repeat an id, so this may show several runs.
pub fn page(visit: &Visit) -> Result<Markup> {
    let id = visit.query.get("id");
    with_runs(
        visit,
        ("run", id),
        |row| row.run_id.get() == id,
        |rows, runs| {
            html! {
                @for (row, run) in rows.iter().zip(runs) {
                    h1 { (heading(row)) }
                    @if row.kind() == Kind::Council {
                        @let transcript = query::link(Page::Council, "group", &row.group.get());
                        p { a href=(transcript) { "Read the whole council →" } }
                    }
                    (said(run))
                }
                (finding::cards(visit, rows, rows.iter().flat_map(Located::all_in)))
                @for run in runs { h2 { "Receipt" } (receipt(run)) }
            }
        },
    )
}

pub fn council_page(visit: &Visit) -> Result<Markup> {
    let group = visit.query.get("group");
    with_runs(
        visit,
        ("council", group),
        |row| row.kind() == Kind::Council && row.group.get() == group,
        |rows, runs| {
            html! {
                h1 { "Council: " (rows[0].subject().line()) }
                @for (row, run) in rows.iter().zip(runs) {
                    (message(row, run, &query::link(Page::Run, "id", &run.run_id)))
                }
            }
        },
    )
}

pub fn heading(row: &Row) -> Markup {
    html! {
        (row.subject().or(row.run_id).line()) " " (lists::result_badge(row)) " "
        small.quiet { (row.member()) ", " (row.when()) }
    }
}

/// One turn in a council.
pub fn message(row: &Row, run: &Run, details: &str) -> Markup {
    html! {
        article.card.message.caller[row.is_callers_turn()] {
            header {
                b { (row.member()) }
                span.badge { (row.step.or(row.kind).line()) }
                @match run.prose.agree {
                    Some(true) => span.badge.good { "agrees" },
                    Some(false) => span.badge.medium { "disagrees" },
                    None => {},
                }
                @if row.is_callers_turn() { span.quiet { "reported by the caller" } }
                a href=(details) { (row.when()) }
            }
            (words(run))
        }
    }
}

/// All that a run says besides its findings, or nothing.
pub fn said(run: &Run) -> Markup {
    let words = words(run);
    html! { @if !words.0.is_empty() { div.card.message { (words) } } }
}

fn words(run: &Run) -> Markup {
    let left_out = run.subject.iter().flat_map(|subject| &subject.left_out);
    let carried = run.carried.iter().map(|earlier| {
        let (state, finding) = (earlier.state.as_str().replace('_', " "), &earlier.finding);
        format!(
            "{state}: {} {} ({} of {})\n",
            finding.severity, finding.title, finding.id, earlier.run_id
        )
    });
    let more = [
        ("why it was not completed", run.reason.clone()),
        ("the CLI said", run.diagnostic.clone()),
        (
            "scorecard",
            run.scorecard.iter().map(ToString::to_string).collect(),
        ),
        (
            "lost from the answer",
            run.losses.describe().unwrap_or_default(),
        ),
        (
            "not reviewed",
            left_out
                .map(|(path, why)| format!("{path} ({why})\n"))
                .collect(),
        ),
        ("from earlier rounds", carried.collect()),
    ];
    html! {
        @for (label, words) in run.prose.sections().into_iter().chain(more).filter(|(_, words)| !words.is_empty()) {
            @if label != "answer" { p.label { (label) } }
            p.prose { (text::block(&words)) }
        }
    }
}

pub fn receipt(run: &Run) -> Markup {
    html! {
        dl.card.receipt {
            @for (label, fact) in receipt::rows(run) { dt { (label) } dd { (fact) } }
            @if run.receipt.is_none() { dt { "receipt" } dd { "none was recorded" } }
        }
    }
}
