//! The verdict in words, the same wherever it is shown. All of them are extrev's own.

use extrev_policy::finding::Severity;
use extrev_policy::outcome::Cause;
use extrev_policy::text::count;
use extrev_record::verdict::Verdict;

/// It starts with the verdict's word. `threshold` is the one that it was made by.
pub fn verdict(verdict: &Verdict, threshold: Severity) -> String {
    let at_threshold = match threshold {
        Severity::Unrated => String::new(),
        threshold => format!(" at {threshold} or above"),
    };
    match verdict {
        Verdict::Pass => format!("pass (nothing is open{at_threshold})"),
        Verdict::Open(ids) => format!("open ({}{at_threshold})", count(ids.len(), "problem")),
        Verdict::Incomplete(gaps) => format!("incomplete ({})", count(gaps.len(), "gap")),
        Verdict::NotReviewed(Cause::NeverAsked) => "not reviewed".into(),
        Verdict::NotReviewed(cause) => format!("not reviewed ({cause})"),
    }
}
