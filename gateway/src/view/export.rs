//! One static page with the newest runs in full. It has no form, no token and no link but to its own parts.

use super::{charts, layout, lists, overview, problem, run};
use crate::error::{Context, Error, Result, shown};
use crate::files;
use crate::history::{self, History};
use crate::query::{Filter, Found, describe, stats};
use crate::workspace::Workspace;
use extrev_policy::outcome::Kind;
use extrev_policy::text::{self, count};
use extrev_policy::visibility::is_exported_page;
use extrev_record::timeline::{Entry, Timeline};
use maud::{Markup, html};
use std::collections::HashMap;
use std::path::{self, Path};

/// Enough of a file to tell whether extrev wrote it.
const HEAD_BYTES: u64 = 4096;

pub fn export(workspace: &Workspace, file: &Path, limit: usize) -> Result<()> {
    // In CI the repository may be a stranger's, with a link where the artifact goes.
    let file = path::absolute(file).at("resolve", file)?;
    let file = workspace.without_links(&file)?;
    if file.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(Error::usage(format!(
            "{} is not a regular file; name one, such as reviews.html",
            shown(file)
        )));
    }
    if file.exists() {
        let start = files::open_regular(file)
            .and_then(|existing| files::read_up_to(&existing, HEAD_BYTES))
            .at("read", file)?;
        if !start.is_empty() && !is_exported_page(&start) {
            return Err(Error::usage(format!(
                "{} exists and is no page that extrev wrote; name another file",
                shown(file)
            )));
        }
    }
    files::replace(file, static_page(workspace, limit)?, 0o666)
}

/// A `limit` of 0 is every run.
pub fn static_page(workspace: &Workspace, limit: usize) -> Result<String> {
    let timeline = History::of(workspace).timeline()?;
    let all = timeline.entries();
    let first = if limit == 0 {
        0
    } else {
        all.len().saturating_sub(limit)
    };
    let members = stats::by_member(&timeline, &Filter::default());
    let content = html! {
        h1.unseen { "Reviews" }
        (overview::tiles(&timeline, &members))
        (charts::both(&timeline, &Filter::default(), &members))
        h2 #reviewers { "Reviewers" }
        (lists::stats_table(&members))
        h2 #runs { @if first > 0 { "The newest " (limit) " of " } (count(all.len(), "run")) }
        (runs(&timeline, &all[first..]))
        p.quiet { "Exported at " (history::timestamp()) "." }
    };
    let nav = html! { a href="#reviewers" { "Reviewers" } a href="#runs" { "Runs" } };
    let head = html! { meta http-equiv="Content-Security-Policy" content={ (layout::policy()) "; form-action 'none'" }; };
    let title = format!("{} · extrev", layout::project(workspace));
    Ok(layout::document(
        &title,
        head,
        layout::chrome(workspace, &timeline, nav, content),
    )
    .into_string())
}

/// Newest first, but a council's turns stay together and in their order.
fn runs(timeline: &Timeline, entries: &[Entry]) -> Markup {
    let mut councils = HashMap::<_, Vec<&Entry>>::new();
    for entry in entries
        .iter()
        .filter(|entry| entry.run.kind == Kind::Council)
    {
        councils.entry(&entry.run.group).or_default().push(entry);
    }
    let newest_first: Vec<&Entry> = entries.iter().rev().collect();
    let receipt =
        |entry: &Entry| html! { details { summary { "Receipt" } (run::receipt(&entry.run)) } };
    let anchor = |entry: &Entry| format!("#r{}", entry.position);
    html! {
        (lists::run_table(timeline, &newest_first, anchor))
        @for entry in newest_first {
            @if entry.run.kind != Kind::Council {
                section id={ "r" (entry.position) } {
                    h2 { (run::heading(timeline, entry)) }
                    (run::said(timeline, entry))
                    @for found in run::reported_in(timeline, entry) { (card_or_link(&found, entries[0].position)) }
                    (receipt(entry))
                }
            } @else if let Some(turns) = councils.remove(&entry.run.group) {
                h2 { "Council: " (describe::subject(&entry.run)) }
                @for turn in turns {
                    section id={ "r" (turn.position) } { (run::message(turn, &anchor(turn))) (receipt(turn)) }
                }
            }
        }
    }
}

/// A problem has one card: under its lead, or under its last report if the lead is too old to be here.
fn card_or_link(found: &Found, first_shown: usize) -> Markup {
    let problem = &found.problem;
    let last = problem.reports().next_back().unwrap_or(problem.lead);
    let home = if problem.lead.entry.position >= first_shown {
        problem.lead
    } else {
        last
    };
    html! {
        @if home.entry.position == found.report.entry.position {
            (problem::static_card(found))
        } @else {
            p { "Also reported here: " a href={ "#p" (problem.id) } { (text::line(&found.finding().title)) } }
        }
    }
}
