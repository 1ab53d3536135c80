//! One static page with the newest runs in full. It has no form, no token and no link but to its own parts.

use super::{charts, finding, layout, lists, overview, run};
use crate::error::{Context, Error, Result, shown};
use crate::files;
use crate::history::{self, History};
use crate::query::{Filter, Located, Row, stats};
use crate::workspace::Workspace;
use extrev_policy::outcome::Kind;
use extrev_policy::text::count;
use extrev_record::history::Document;
use maud::{Markup, html};
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::path::{self, Path};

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
    let start = files::open_regular(file).and_then(|existing| files::read_up_to(&existing, 0));
    if start.is_ok_and(|start| !matches!(start[..], [] | [b'<'])) {
        return Err(Error::usage(format!(
            "{} exists and is no HTML page; name another file",
            shown(file)
        )));
    }
    files::replace(file, static_page(workspace, limit)?, 0o666)
}

/// A `limit` of 0 is every run.
pub fn static_page(workspace: &Workspace, limit: usize) -> Result<String> {
    let history = History::of(workspace);
    let bytes = history.read()?;
    let rows = history.parse::<Row>(bytes.as_deref())?.runs;
    let whole: Document = history.parse(bytes.as_deref())?;
    let first = if limit == 0 {
        0
    } else {
        rows.len().saturating_sub(limit)
    };
    let members = stats::by_member(&rows, &Filter::default());
    let content = html! {
        h1.unseen { "Reviews" }
        (overview::tiles(&rows, &members))
        (charts::both(&rows, &Filter::default(), &members))
        h2 #reviewers { "Reviewers" }
        (lists::stats_table(&members))
        h2 #runs { @if first > 0 { "The newest " (limit) " of " } (count(rows.len(), "run")) }
        (runs(&rows[first..], &whole.runs[first..]))
        p.quiet { "Exported at " (history::timestamp()) "." }
    };
    let nav = html! { a href="#reviewers" { "Reviewers" } a href="#runs" { "Runs" } };
    let head = html! { meta http-equiv="Content-Security-Policy" content={ (layout::policy()) "; form-action 'none'" }; };
    let title = format!("{} · extrev", layout::project(workspace));
    Ok(layout::document(&title, head, layout::chrome(workspace, nav, content)).into_string())
}

/// Newest first, but a council's turns stay together and in their order.
fn runs(rows: &[Row], raw: &[&RawValue]) -> Markup {
    let mut councils = HashMap::<_, Vec<usize>>::new();
    for (at, row) in rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.kind() == Kind::Council)
    {
        councils.entry(row.group.get()).or_default().push(at);
    }
    let receipt = |run| html! { details { summary { "Receipt" } (run::receipt(&run)) } };
    html! {
        (lists::run_table(rows.iter().enumerate().rev().map(|(at, row)| (row, format!("#r{at}")))))
        @for (at, row) in rows.iter().enumerate().rev() {
            @if row.kind() != Kind::Council {
                @let (_, run) = run::read(raw[at]);
                section id={ "r" (at) } {
                    h2 { (run::heading(row)) }
                    (run::said(&run))
                    @for located in Located::all_in(row) { (finding::static_card(located)) }
                    (receipt(run))
                }
            } @else if let Some(turns) = councils.remove(&row.group.get()) {
                h2 { "Council: " (row.subject().line()) }
                @for at in turns {
                    @let (row, run) = run::read(raw[at]);
                    section id={ "r" (at) } { (run::message(&row, &run, &format!("#r{at}"))) (receipt(run)) }
                }
            }
        }
    }
}
