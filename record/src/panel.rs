//! Merges the findings of a panel's members into one list that shows who agreed.

use crate::run::Run;
use extrev_policy::evidence::squeeze;
use extrev_policy::finding::{Evidence, Finding};
use extrev_policy::text;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// One problem. The most severe report of it comes first.
pub struct Merged<'a> {
    pub reports: Vec<(&'a Run, &'a Finding)>,
}

struct Likeness<'a> {
    finding: &'a Finding,
    quote: String,
    words: BTreeSet<String>,
}

impl Likeness<'_> {
    /// Errs towards two entries: a wrong merge would tuck a finding under another's title.
    fn same_problem(&self, other: &Self) -> bool {
        let (a, b) = (self.finding, other.finding);
        let shared = self.words.intersection(&other.words).count();
        let in_common = |per_cent: usize| {
            shared * 100 >= self.words.union(&other.words).count().max(1) * per_cent
        };
        let both_found = a.evidence == Some(Evidence::Found) && b.evidence == a.evidence;
        let near = a.line.zip(b.line).is_some_and(|(a, b)| a.abs_diff(b) <= 3);
        let same_lines = both_found
            && near
            && (self.quote.contains(&other.quote) || other.quote.contains(&self.quote));
        let same_place = near || a.location == b.location;
        a.file == b.file
            && ((same_lines && (a.category.eq_ignore_ascii_case(&b.category) || in_common(25)))
                || (same_place && in_common(50))
                || (!a.repeats.is_empty() && a.repeats == b.repeats))
    }
}

/// Most severe first. Findings of one run are never merged with each other.
pub fn merge<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Merged<'a>> {
    let mut reports: Vec<_> = runs
        .into_iter()
        .flat_map(|run| run.findings.iter().map(move |f| (run, f)))
        .collect();
    reports.sort_by_key(|(_, finding)| Reverse(finding.severity));
    let mut groups: Vec<(Likeness, Merged)> = Vec::new();
    for (run, finding) in reports {
        let likeness = Likeness {
            finding,
            quote: squeeze(&finding.quote),
            words: text::words(&finding.title).collect(),
        };
        let group = groups.iter_mut().find(|(first, merged)| {
            merged
                .reports
                .iter()
                .all(|(other, _)| !std::ptr::eq(*other, run))
                && first.same_problem(&likeness)
        });
        match group {
            Some((_, merged)) => merged.reports.push((run, finding)),
            None => groups.push((
                likeness,
                Merged {
                    reports: vec![(run, finding)],
                },
            )),
        }
    }
    groups.into_iter().map(|(_, merged)| merged).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use extrev_policy::finding::Severity;

    fn at(line: u64, title: &str, category: &str, severity: Severity) -> Finding {
        Finding {
            title: title.into(),
            category: category.into(),
            severity,
            file: "a.rs".into(),
            line: Some(line),
            location: format!("a.rs:{line}"),
            quote: "query(x)".into(),
            evidence: Some(Evidence::Found),
            ..Finding::default()
        }
    }

    #[test]
    fn one_problem_in_other_words_is_merged_and_two_problems_are_not() {
        let run = |findings| Run {
            findings,
            ..Run::default()
        };
        let runs = [
            run(vec![
                at(5, "SQL injection", "security", Severity::High),
                at(5, "Slow", "speed", Severity::Low),
            ]),
            run(vec![
                at(6, "Unescaped input", "Security", Severity::Blocking),
                at(90, "Slow", "speed", Severity::Low),
            ]),
        ];
        let titles = |merged: &Merged| {
            Vec::from_iter(merged.reports.iter().map(|(_, f)| f.title.clone())).join("+")
        };
        assert_eq!(
            Vec::from_iter(merge(&runs).iter().map(titles)),
            ["Unescaped input+SQL injection", "Slow", "Slow"]
        );
    }
}
