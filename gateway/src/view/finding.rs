//! A finding beside the lines that it quotes, with the form for deciding on it.

use super::layout::{Page, Visit};
use super::query::{self, Query};
use crate::query::{Located, Row};
use extrev_policy::finding::{Disposition, Evidence, Finding};
use extrev_policy::text;
use maud::{Markup, html};

/// The findings of a served page. `rows` holds at least every run that has the id of one of theirs.
pub fn cards<'r, 'a: 'r>(
    visit: &Visit,
    rows: &[Row],
    findings: impl IntoIterator<Item = Located<'r, 'a>>,
) -> Markup {
    html! {
        @for (place, located) in findings.into_iter().enumerate() {
            // After a decision the browser comes back to this place, which the next finding may have taken.
            article.card.finding id={ "f" (place) } tabindex="-1" {
                (content(located, visit.page != Page::Run))
                @if located.is_addressable(rows, |_| false) {
                    (form(visit, located, place))
                } @else {
                    p.decide.quiet { "No decision is offered: " (Located::AMBIGUOUS) "." }
                }
            }
        }
    }
}

pub fn static_card(located: Located) -> Markup {
    html! { article.card.finding { (content(located, false)) } }
}

fn content(
    Located {
        run,
        finding: stored,
    }: Located,
    with_origin: bool,
) -> Markup {
    let finding = stored.finding();
    let severity = finding.severity.as_str().to_lowercase();
    let facts = [
        stored.id.line(),
        stored.category.line(),
        stored.recurrence().unwrap_or_default().into(),
    ];
    let is_real = finding.disposition.is_some_and(|value| !value.dismisses());
    let [found, missing] =
        [Evidence::Found, Evidence::NotFound].map(|evidence| finding.evidence == Some(evidence));
    html! {
        div.sides {
            div.claim {
                h3 { span class={ "badge " (severity) } { (severity) } " " (text::line(&finding.title)) }
                p.about {
                    @for fact in facts.iter().filter(|fact| !fact.is_empty()) { span { (fact) } }
                    @if with_origin {
                        span { (run.member()) }
                        @let details = query::link(Page::Run, "id", &run.run_id.get());
                        span { a href=(details) { (run.subject().or(run.run_id).line()) ", " (run.when()) } }
                    }
                }
                p.prose { (text::block(&finding.description)) }
                @if !stored.disposition.is_null() {
                    p.decision {
                        span.badge.good[is_real] { (stored.disposition.line()) }
                        " " (stored.disposition_reason.line())
                    }
                }
            }
            figure.quote {
                figcaption {
                    code { (text::line(&finding.place())) }
                    span.evidence.good[found].bad[missing] { (stored.evidence()) }
                }
                @for (number, line) in numbered(&finding) {
                    div.line { span.number { @if let Some(number) = number { (number) } } code { (line) } }
                }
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

fn form(visit: &Visit, Located { run, finding }: Located, place: usize) -> Markup {
    // Encoded once more, since a browser changes the line ends in a field.
    let target = Query::default()
        .with("run", run.run_id.get())
        .with("finding", finding.id.get())
        .with("place", place);
    html! {
        form.decide method="post" action=(visit.query.link(visit.page))
            aria-label={ "Decide on " (finding.id.line()) } {
            input type="hidden" name="target" value=(target.encode());
            // Enter in a field presses a form's first button, which must not be one that accepts.
            button disabled hidden {}
            input name="reason" maxlength="2000" autocomplete="off" placeholder="Reason (optional)"
                aria-label="Reason (optional)" value=(finding.disposition_reason.line());
            @for &value in Disposition::ALL {
                @let is_current = finding.disposition.parse() == Some(value);
                button name="value" value=(value) aria-current=[is_current.then_some("true")] { (value) }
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
