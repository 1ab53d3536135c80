//! Tells a reviewer what earlier rounds found, and what the developer decided.

use extrev_policy::finding::Finding;
use extrev_policy::text;
use extrev_record::problem::{Problem, State};
use extrev_record::timeline::Standing;

/// Any problems beyond these stay as they are, unseen.
const MAX_PROBLEMS: usize = 100;

/// The open problems, most severe first, and then the dismissed ones. Empty if there are none.
pub fn describe(standing: &Standing) -> String {
    let mut problems: Vec<&Problem> = standing
        .problems
        .iter()
        .chain(&standing.elsewhere)
        .collect();
    problems.retain(|problem| match problem.state {
        State::Open => true,
        // A dismissal tells the reviewer to keep quiet, so one that came with a commit is not shown.
        State::Dismissed => problem.decision().is_some_and(|decision| decision.is_own),
        State::Fixed => false,
    });
    problems.sort_by_key(|problem| problem.state);
    problems.into_iter().take(MAX_PROBLEMS).map(item).collect()
}

fn item(problem: &Problem) -> String {
    let finding = problem.lead.finding;
    let mut item = format!(
        "- ref {} ({}, {}) at {}: {}\n  {}\n",
        problem.id,
        problem.state,
        problem.severity,
        place(finding),
        text::brief(&finding.title, 200),
        text::brief(&finding.description, 600),
    );
    // It is fixed only when it is gone from each of these places.
    for other in problem.agreeing() {
        if other.finding.line != finding.line {
            let title = text::brief(&other.finding.title, 200);
            item += &format!("  Also at {}: {title}\n", place(other.finding));
        }
    }
    if let Some(decision) = problem.decision().filter(|decision| decision.is_own) {
        let (disposition, reason) = (decision.disposition, &decision.reason);
        item += &format!("  The developer's decision: {disposition}. {reason}\n");
    }
    item
}

fn place(finding: &Finding) -> String {
    let mut place = text::brief(&finding.place(), 200);
    if let Some(innermost) = finding.within.iter().flatten().last() {
        place += &format!(", in {}", text::brief(innermost, 80));
    }
    place
}
