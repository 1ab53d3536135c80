//! Running jobs, in a frame that reloads itself. The page around it stays as it is, with whatever was typed there.

use super::layout::{self, Page};
use super::query::Query;
use crate::error::Result;
use crate::jobs::{self, Job, State};
use crate::query::stats;
use crate::workspace::Workspace;
use extrev_policy::text;
use jiff::Timestamp;
use maud::{Markup, html};

/// The height of a job's row in the style sheet, in pixels.
const ROW: usize = 36;

fn running(workspace: &Workspace) -> Result<Vec<Job>> {
    Ok(jobs::list(workspace)?
        .into_iter()
        .filter(|job| !job.state.is_final())
        .collect())
}

/// As high as the jobs are now. Without a script it cannot grow, so it scrolls when more start.
pub fn frame(workspace: &Workspace) -> Markup {
    let rows = running(workspace).map_or(1, |jobs| jobs.len().clamp(1, 6));
    html! { iframe.card title="Running jobs" src=(Query::default().link(Page::Jobs)) height=(rows * ROW) {} }
}

pub fn page(workspace: &Workspace) -> Markup {
    let body = html! {
        div.jobs { @match running(workspace) {
            Err(fault) => p.bad { (fault.message) },
            Ok(jobs) if jobs.is_empty() => p.quiet { "No job is running." },
            Ok(jobs) => { @for job in &jobs { (row(job)) } },
        } }
    };
    layout::document(
        "Running jobs",
        html! { meta http-equiv="refresh" content="2"; },
        body,
    )
}

fn row(job: &Job) -> Markup {
    let since = |started| u64::try_from(Timestamp::now().duration_since(started).as_millis()).ok();
    html! {
        p {
            span.badge.low[job.state == State::Running].medium[job.state == State::Stalled] { (job.state) }
            b { (text::line(&job.label)) }
            span.quiet.activity { (text::brief(job.activity.as_deref().unwrap_or_default(), 300)) }
            span { (stats::duration(job.started.parse().ok().and_then(since))) }
            code.quiet { (text::line(&job.id)) }
        }
    }
}
