//! What is around every page.

use super::query::Query;
use crate::error::shown;
use crate::workspace::Workspace;
use base64::prelude::{BASE64_STANDARD, Engine};
use extrev_policy::{hash, text, words};
use extrev_record::problem::ProblemId;
use extrev_record::timeline::Timeline;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::collections::BTreeSet;
use std::sync::LazyLock;

const STYLE: &str = include_str!("style.css");

words! {
    /// Each with its path under the token.
    pub enum Page {
        Overview = "",
        Findings = "findings",
        Runs = "runs",
        Reviewers = "reviewers",
        Run = "run",
        Council = "council",
        Jobs = "jobs",
    }
}

impl Page {
    pub fn at(path: &str) -> Option<Self> {
        path.parse().ok()
    }

    pub fn path(self) -> &'static str {
        self.as_str()
    }
}

/// The content security policy, as far as a file can state it too: the one style sheet, and nothing else.
pub fn policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        // A browser hashes the sheet with LF line ends, whatever the checkout had.
        let style = BASE64_STANDARD.encode(hash::raw(STYLE.replace('\r', "")));
        format!("default-src 'none'; style-src 'sha256-{style}'; base-uri 'none'")
    });
    &POLICY
}

pub fn document(title: &str, head: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (head)
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { (body) }
        }
    }
}

/// The folder's name alone, since an export may be published.
pub fn project(workspace: &Workspace) -> String {
    shown(workspace.root.file_name().unwrap_or_default())
}

/// A list cannot show a run that is gone, so every page says that some are.
fn losses(timeline: &Timeline) -> Markup {
    let runs: BTreeSet<_> = timeline.losses().iter().map(|loss| &loss.run_id).collect();
    html! {
        @if !runs.is_empty() {
            p.alarm role="alert" {
                "The record of " (text::count(runs.len(), "run")) " was changed or removed outside extrev, so "
                "problems may be missing here. " code { "extrev verify" } " names what."
            }
        }
    }
}

pub fn chrome(workspace: &Workspace, timeline: &Timeline, nav: Markup, content: Markup) -> Markup {
    html! {
        a.skip href="#content" { "Skip to the content" }
        header.top {
            div { b.brand { "extrev" } span.project { (project(workspace)) } nav aria-label="Main" { (nav) } }
        }
        main #content tabindex="-1" { (losses(timeline)) (content) }
        footer { "Unverified runs are those that your extrev is not known to have written. Times are UTC." }
    }
}

/// One request for a served page.
pub struct Visit<'a> {
    pub workspace: &'a Workspace,
    pub page: Page,
    pub query: Query,
    pub notice: String,
    /// The problem that the reader decided on a moment ago.
    pub just_decided: Option<ProblemId>,
}

impl Visit<'_> {
    pub fn page(&self, timeline: &Timeline, title: &str, content: Markup) -> Markup {
        let tabs = [
            (Page::Overview, "Overview", Query::default()),
            (Page::Findings, "Problems", super::lists::undecided()),
            (Page::Runs, "Runs", Query::default()),
            (Page::Reviewers, "Reviewers", Query::default()),
        ];
        let nav = html! {
            @for (key, (page, label, query)) in (1..).zip(tabs) {
                @let current = (page == self.page).then_some("page");
                a href=(query.link(page)) accesskey=(key) aria-current=[current] { (label) }
            }
        };
        let content = html! { (content) @if !self.notice.is_empty() { p.notice role="status" { (self.notice) } } };
        document(
            &format!("{title} · {} · extrev", project(self.workspace)),
            html! {},
            chrome(self.workspace, timeline, nav, content),
        )
    }
}
