//! Running and just ended jobs, in a frame that reloads itself. The page around it stays as it is, with whatever was typed there.

use super::layout::{self, Page};
use super::query::{self, Query};
use crate::error::Result;
use crate::jobs::{self, Job, State};
use crate::query::stats;
use crate::workspace::Workspace;
use extrev_policy::text;
use extrev_record::verdict::VerdictKind;
use jiff::SignedDuration;
use jiff::Timestamp;
use maud::{Markup, html};

/// The height of a job's row in the style sheet, in pixels.
const ROW: usize = 36;

/// How long a job that has ended stays, with its outcome.
const ENDED_STAY: SignedDuration = SignedDuration::from_mins(15);

/// The running ones first, and of the others the latest.
fn shown(workspace: &Workspace) -> Result<Vec<Job>> {
    let mut jobs = jobs::list(workspace)?;
    let is_recent = |ended: Timestamp| Timestamp::now().duration_since(ended) < ENDED_STAY;
    jobs.retain(|job| {
        job.finished
            .as_ref()
            .is_none_or(|ended| ended.parse().is_ok_and(is_recent))
    });
    jobs.reverse();
    jobs.sort_by_key(|job| job.state.is_final());
    Ok(jobs)
}

/// As high as the jobs are now. Without a script it cannot grow, so it scrolls when more start.
pub fn frame(workspace: &Workspace) -> Markup {
    let rows = shown(workspace).map_or(1, |jobs| jobs.len().clamp(1, 6));
    html! { iframe.card title="Jobs" src=(Query::default().link(Page::Jobs)) height=(rows * ROW) {} }
}

pub fn page(workspace: &Workspace) -> Markup {
    let body = html! {
        div.jobs { @match shown(workspace) {
            Err(fault) => p.bad { (fault.message) },
            Ok(jobs) if jobs.is_empty() => p.quiet { "No job is running." },
            Ok(jobs) => { @for job in &jobs { @if job.state.is_final() { (outcome(job)) } @else { (row(job)) } } },
        } }
    };
    layout::document(
        "Jobs",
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

/// Its link loads the whole page anew, and with that the counts.
fn outcome(job: &Job) -> Markup {
    let verdict = job.verdict.filter(|_| job.seeks_findings());
    let words = verdict.map_or(job.state.to_string(), |verdict| {
        verdict.as_str().replace('_', " ")
    });
    let is_pass = verdict == Some(VerdictKind::Pass);
    let is_open = verdict == Some(VerdictKind::Open);
    let has_failed = job.state != State::Completed || verdict == Some(VerdictKind::Incomplete);
    html! {
        p {
            span.badge.good[is_pass].medium[is_open].high[has_failed] { (words) }
            b { (text::line(&job.label)) }
            span.quiet.activity { "ended" }
            @if let Some(run_id) = job.runs.last() {
                a href=(query::link(Page::Run, "id", run_id)) target="_top" { "Result →" }
            }
            code.quiet { (text::line(&job.id)) }
        }
    }
}
