//! The form above a list. It shows every filter that is in force, so that sending it drops none.

use super::layout::{Page, Visit};
use super::query::Query;
use crate::query::Filter;
use extrev_policy::finding::Disposition;
use extrev_policy::outcome::{Kind, Status};
use extrev_policy::reviewer::Reviewer;
use extrev_policy::text;
use extrev_record::problem::State;
use maud::{Markup, html};

pub fn form(visit: &Visit) -> Markup {
    let dispositions = [&[Filter::UNDECIDED], Disposition::WORDS].concat();
    let of_problems = visit.page == Page::Findings;
    let of_runs = visit.page == Page::Runs;
    // Each with whether this page offers it even when it is not in force.
    let choices = [
        ("reviewer", Reviewer::WORDS, true),
        ("status", Status::WORDS, of_runs),
        ("kind", Kind::WORDS, of_runs),
        ("severity", Filter::SEVERITIES, of_problems),
        ("state", State::WORDS, of_problems),
        ("disposition", &dispositions, of_problems),
    ];
    let query = &visit.query;
    html! {
        form.filters role="search" action=(Query::default().link(visit.page)) {
            (typed(query, "text", "search", ""))
            (typed(query, "subject", "search", ""))
            @for (name, words, is_offered) in choices {
                @if is_offered || !query.all(name).is_empty() { (choice(query, name, words)) }
            }
            (typed(query, "role", "short", ""))
            @if !query.all("run").is_empty() { (typed(query, "run", "search", "")) }
            (typed(query, "since", "short", "7d or a day"))
            (typed(query, "until", "short", "2026-03-01"))
            button { "Filter" }
        }
    }
}

fn typed(query: &Query, name: &str, width: &str, example: &str) -> Markup {
    html! {
        label class=(width) {
            (name) input type="search" name=(name) value=(text::line(&query.all(name))) placeholder=(example);
        }
    }
}

/// An address can ask for what no one option says, such as two statuses.
fn choice(query: &Query, name: &str, words: &[&str]) -> Markup {
    let chosen = text::line(&query.all(name));
    let is_other = !chosen.is_empty() && !words.contains(&chosen.as_str());
    html! {
        label { (name) @if name == "severity" { " at least" }
            select name=(name) {
                option value="" { "any" }
                @if is_other { option selected { (chosen) } }
                @for word in words { option selected[chosen == *word] { (word) } }
            }
        }
    }
}
