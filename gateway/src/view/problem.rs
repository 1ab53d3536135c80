//! A problem beside the lines that it quotes, with the form for deciding on it.

use super::layout::{Page, Visit};
use super::query;
use crate::history::why_undecidable;
use crate::query::{Found, describe};
use extrev_policy::finding::{Disposition, Evidence, Finding};
use extrev_policy::text;
use extrev_record::problem::State;
use extrev_record::timeline::{Entry, Timeline, Trust};
use maud::{Markup, html};

/// The value of the button that takes a decision back.
pub const REOPEN: &str = "reopen";

/// The problems of a served page.
pub fn cards(visit: &Visit, timeline: &Timeline, problems: &[Found]) -> Markup {
    html! {
        @for found in problems {
            // After a decision the browser comes back to this very problem.
            article.card.finding id={ "p" (found.problem.id) } tabindex="-1" {
                (content(found, visit.page != Page::Run))
                @match why_undecidable(timeline, &found.problem) {
                    None => (form(visit, found)),
                    Some(why) => p.decide.quiet { "No decision is offered: " (why) "." },
                }
            }
        }
    }
}

pub fn static_card(found: &Found) -> Markup {
    html! { article.card.finding id={ "p" (found.problem.id) } { (content(found, false)) } }
}

/// Says so where a run is not as this user's extrev wrote it.
pub fn trust_marks(entry: &Entry) -> Markup {
    html! {
        @if entry.trust == Trust::Altered { span.badge.high { "changed outside extrev" } }
        @if entry.has_foreign_decision { span.badge.medium { "holds a decision that is not yours" } }
    }
}

fn content(found: &Found, with_origin: bool) -> Markup {
    let (problem, finding, run) = (&found.problem, found.finding(), found.run());
    let severity = problem.severity.as_str().to_lowercase();
    let mut facts = vec![text::line(&finding.category)];
    facts.extend(found.recurrence());
    let is_real = problem.state == State::Fixed
        || found.disposition().is_some_and(|value| !value.dismisses());
    html! {
        div.sides {
            div.claim {
                h3 { span class={ "badge " (severity) } { (severity) } " " (text::line(&finding.title)) }
                p.about {
                    span { code { (problem.id) } }
                    @for fact in facts.iter().filter(|fact| !fact.is_empty()) { span { (fact) } }
                    @if with_origin {
                        span { (describe::member(run)) }
                        @let details = query::link(Page::Run, "id", &run.run_id);
                        span { a href=(details) { (describe::subject(run)) ", " (describe::when(run)) } }
                    }
                }
                (trust_marks(found.report.entry))
                p.prose { (text::block(&finding.description)) }
                (other_members(found))
                @if !problem.awaits_decision() {
                    p.decision { span.badge.good[is_real] { (found.standing()) } " " (text::line(found.reason())) }
                }
            }
            (quote(found))
        }
    }
}

fn other_members(found: &Found) -> Markup {
    let mut panel = found.problem.agreeing();
    panel.push(found.problem.lead);
    let shown = found.report.entry;
    panel.retain(|other| {
        other.entry.position != shown.position && other.entry.run.is_in_panel_with(&shown.run)
    });
    html! {
        @for other in panel {
            p.label { (describe::member(&other.entry.run)) " says" }
            p.prose { (text::line(&other.finding.title)) ": " (text::block(&other.finding.description)) }
        }
    }
}

fn quote(found: &Found) -> Markup {
    let finding = found.finding();
    let is_found = finding.evidence == Some(Evidence::Found);
    let is_missing = finding.evidence == Some(Evidence::NotFound);
    html! {
        figure.quote {
            figcaption {
                code { (text::line(&finding.place())) }
                span.evidence.good[is_found].bad[is_missing] { (found.evidence()) }
            }
            @for (number, line) in numbered(finding) {
                div.line { span.number { @if let Some(number) = number { (number) } } code { (line) } }
            }
        }
    }
}

/// The quote's lines, counted from where extrev found the first. A quote that was not found gets no numbers, and
/// neither do the removed lines of a quoted diff.
fn numbered(finding: &Finding) -> Vec<(Option<u64>, String)> {
    let quote = text::block(&finding.quote);
    let is_diff = ['+', '-']
        .iter()
        .all(|&margin| quote.lines().any(|line| line.starts_with(margin)));
    let mut next = finding
        .line
        .filter(|_| finding.evidence == Some(Evidence::Found));
    let number = |line: &str| {
        let number = next.filter(|_| !(is_diff && line.starts_with('-')));
        next = number.map_or(next, |number| number.checked_add(1));
        (number, line.to_owned())
    };
    quote
        .lines()
        .skip_while(|line| line.trim().is_empty())
        .map(number)
        .collect()
}

/// It names the revision that the reader saw, so a stale tab cannot overwrite a newer decision.
fn form(visit: &Visit, found: &Found) -> Markup {
    let problem = &found.problem;
    let is_settling = visit.just_decided.is_some();
    html! {
        form.decide.settling[is_settling] method="post" action=(visit.query.link(visit.page))
            aria-label={ "Decide on " (problem.id) } {
            input type="hidden" name="problem" value=(problem.id);
            input type="hidden" name="seen" value=(problem.revision());
            // Enter in a field presses a form's first button, which must not be one that accepts.
            button disabled hidden {}
            input name="reason" maxlength="2000" autocomplete="off" placeholder="Reason (optional)"
                aria-label="Reason (optional)" value=(text::line(found.reason()));
            @for &value in Disposition::ALL {
                @let is_current = found.disposition() == Some(value);
                button name="value" value=(value) aria-current=[is_current.then_some("true")] { (value) }
            }
            // It is always there, so that a decision moves no button to where another was.
            button name="value" value=(REOPEN) disabled[problem.awaits_decision()] {
                @if problem.state == State::Fixed { "reopen" } @else { "undo" }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(quote: &str, evidence: Evidence) -> Vec<Option<u64>> {
        let finding = Finding {
            quote: quote.into(),
            line: Some(7),
            evidence: Some(evidence),
            ..Finding::default()
        };
        numbered(&finding)
            .into_iter()
            .map(|(number, _)| number)
            .collect()
    }

    #[test]
    fn only_lines_that_are_in_the_file_get_a_number() {
        assert_eq!(
            numbers(" \r\na\r\n\r\nb", Evidence::Found),
            [Some(7), Some(8), Some(9)]
        );
        assert_eq!(
            numbers("-old\n+new\n same", Evidence::Found),
            [None, Some(7), Some(8)]
        );
        assert_eq!(
            numbers("- a list\n- of two", Evidence::Found),
            [Some(7), Some(8)]
        );
        assert_eq!(numbers("a\nb", Evidence::NotFound), [None, None]);
    }
}
