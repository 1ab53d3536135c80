//! One run with its verdict and receipt, and a council's runs as a transcript.

use super::layout::{Page, Visit};
use super::{lists, problem, query};
use crate::error::{Error, Result};
use crate::history::find_entry;
use crate::query::{Found, describe};
use crate::report::{receipt, wording};
use extrev_policy::finding::Severity;
use extrev_policy::outcome::Kind;
use extrev_policy::text;
use extrev_record::run::Run;
use extrev_record::timeline::{Entry, Timeline};
use extrev_record::verdict::Rules;
use maud::{Markup, html};
use std::cmp::Reverse;

/// Of the problems that a run left open and did not report itself.
const MAX_EARLIER: usize = 20;

/// Correctless's script can repeat an id, so this may show several runs.
pub fn page(visit: &Visit, timeline: &Timeline) -> Result<Markup> {
    let run_id = &find_entry(timeline, visit.query.get("id"))?.run.run_id;
    let entries = timeline.entries().iter();
    let content = html! {
        @for entry in entries.filter(|entry| entry.run.run_id == *run_id) {
            h1 { (heading(timeline, entry)) }
            @if entry.run.kind == Kind::Council {
                @let transcript = query::link(Page::Council, "group", &entry.run.group);
                p { a href=(transcript) { "Read the whole council →" } }
            }
            (said(timeline, entry))
            (problem::cards(visit, timeline, &reported_in(timeline, entry)))
            h2 { "Receipt" }
            (receipt(&entry.run))
        }
    };
    Ok(visit.page(
        timeline,
        &format!("run {}", text::brief(run_id, 80)),
        content,
    ))
}

pub fn council_page(visit: &Visit, timeline: &Timeline) -> Result<Markup> {
    let group = visit.query.get("group");
    let mut turns: Vec<&Entry> = timeline.entries().iter().collect();
    turns.retain(|entry| entry.run.kind == Kind::Council && entry.run.group == group);
    let Some(first) = turns.first() else {
        return Err(Error::no(format!(
            "the history has no council {}",
            text::line(group)
        )));
    };
    let content = html! {
        h1 { "Council: " (describe::subject(&first.run)) }
        @for entry in &turns { (message(entry, &query::link(Page::Run, "id", &entry.run.run_id))) }
    };
    Ok(visit.page(
        timeline,
        &format!("council {}", text::brief(group, 80)),
        content,
    ))
}

/// The problems that a run reported, in its own words, most severe first.
pub fn reported_in<'a>(timeline: &'a Timeline, entry: &'a Entry) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    for (index, problem) in timeline.problems_of(entry).enumerate() {
        found.push(Found {
            problem,
            report: entry.report(index),
        });
    }
    found.sort_by_key(|found| Reverse(found.problem.severity));
    found
}

pub fn heading(timeline: &Timeline, entry: &Entry) -> Markup {
    let run = &entry.run;
    html! {
        (describe::subject(run)) " " (lists::result_badge(timeline, entry)) " "
        small.quiet { (describe::member(run)) ", " (describe::when(run)) }
    }
}

/// One turn in a council.
pub fn message(entry: &Entry, details: &str) -> Markup {
    let run = &entry.run;
    let step = if run.step.is_empty() {
        run.kind.as_str()
    } else {
        &run.step
    };
    html! {
        article.card.message.caller[describe::is_callers_turn(run)] {
            header {
                b { (describe::member(run)) }
                span.badge { (text::line(step)) }
                @match run.prose.agree {
                    Some(true) => span.badge.good { "agrees" },
                    Some(false) => span.badge.medium { "disagrees" },
                    None => {},
                }
                (problem::trust_marks(entry))
                @if describe::is_callers_turn(run) { span.quiet { "reported by the caller" } }
                a href=(details) { (describe::when(run)) }
            }
            (sections(words(run)))
        }
    }
}

/// The verdict on a run and all that it says besides its findings, or nothing.
pub fn said(timeline: &Timeline, entry: &Entry) -> Markup {
    let mut all = verdict(timeline, entry);
    all.extend(words(&entry.run));
    let sections = sections(all);
    html! { @if !sections.0.is_empty() { div.card.message { (sections) } } }
}

fn verdict(timeline: &Timeline, entry: &Entry) -> Vec<(&'static str, String)> {
    if !entry.run.kind.seeks_findings() {
        return Vec::new();
    }
    let judged = timeline.judge_run(entry, Rules::default());
    let mut verdict = wording::verdict(&judged.verdict, Severity::default());
    for gap in judged.verdict.gaps() {
        verdict += &format!("\n{gap}");
    }

    let mut earlier = Vec::new();
    for problem in &judged.problems {
        let is_reported_here = problem
            .reports()
            .any(|report| report.entry.position == entry.position);
        let is_fixed_here = problem
            .fixed_by
            .is_some_and(|by| by.position == entry.position);
        if is_fixed_here || (problem.is_open() && !is_reported_here) {
            let (state, title) = (problem.state, text::line(&problem.lead.finding.title));
            earlier.push(format!(
                "{state}: {} {title} ({})",
                problem.severity, problem.id
            ));
        }
    }
    if earlier.len() > MAX_EARLIER {
        let more = earlier.split_off(MAX_EARLIER).len();
        earlier.push(format!("and {more} more"));
    }
    vec![
        ("verdict", verdict),
        ("from other runs", earlier.join("\n")),
    ]
}

fn words(run: &Run) -> Vec<(&'static str, String)> {
    let mut left_out = String::new();
    for (path, why) in run.subject.iter().flat_map(|subject| &subject.left_out) {
        left_out += &format!("{path} ({why})\n");
    }
    let mut words = run.prose.sections();
    words.extend([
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
        ("not reviewed", left_out),
    ]);
    words
}

fn sections(sections: Vec<(&str, String)>) -> Markup {
    html! {
        @for (label, words) in sections.iter().filter(|(_, words)| !words.is_empty()) {
            @if *label != "answer" { p.label { (label) } }
            p.prose { (text::block(words)) }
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
