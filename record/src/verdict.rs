//! The one verdict. The exit code, `verify`, `status`, the hook, MCP, jobs, every format and the
//! page only show what [`judge`] returns.
//!
//! A pass is built from evidence that a review took place. What is missing or unforeseen is a gap.

use crate::gap::Gap;
use crate::problem::{Problem, ProblemId};
use crate::run::{Delivery, Run};
use crate::subject::SubjectNote;
use crate::timeline::{Entry, Line, Timeline, Trust};
use extrev_policy::finding::Severity;
use extrev_policy::outcome::Cause;
use extrev_policy::words;

/// What a review comes to.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// All of it was reviewed or named, and nothing at or above the threshold is open.
    Pass,
    /// All of it was reviewed, and these problems are open at or above the threshold.
    Open(Vec<ProblemId>),
    /// A blocker could have escaped. What was found is kept and shown all the same.
    Incomplete(Vec<Gap>),
    /// No reviewer gave an answer.
    NotReviewed(Cause),
}

words! {
    /// A verdict as one word.
    pub enum VerdictKind {
        Pass = "pass",
        Open = "open",
        Incomplete = "incomplete",
        NotReviewed = "not_reviewed",
    }
}

impl Verdict {
    /// The verdict as one word.
    pub fn kind(&self) -> VerdictKind {
        match self {
            Self::Pass => VerdictKind::Pass,
            Self::Open(_) => VerdictKind::Open,
            Self::Incomplete(_) => VerdictKind::Incomplete,
            Self::NotReviewed(_) => VerdictKind::NotReviewed,
        }
    }

    /// Empty unless the review is incomplete.
    pub fn gaps(&self) -> &[Gap] {
        match self {
            Self::Incomplete(gaps) => gaps,
            Self::Pass | Self::Open(_) | Self::NotReviewed(_) => &[],
        }
    }

    /// Whether the command failed to do what it was asked, gate or no gate.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::NotReviewed(_)) || self.gaps().iter().any(Gap::is_failure)
    }
}

/// What it takes to pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// Open problems below this do not count. By default all do.
    pub threshold: Severity,
    /// A change of nothing passes, as when a commit is only reworded.
    pub allow_empty: bool,
}

impl Rules {
    /// Whether this problem stands in the way of a pass.
    pub fn counts(&self, problem: &Problem) -> bool {
        problem.is_open() && problem.severity >= self.threshold
    }
}

/// All that a verdict rests on.
#[derive(Default)]
pub struct Evidence<'a> {
    /// `None` if it could not be read, or extrev did not see the review.
    pub subject: Option<&'a SubjectNote>,
    /// The run of each member of the round.
    pub runs: Vec<&'a Run>,
    /// The members that must each have a run there.
    pub panel: &'a [String],
    /// The problems that bear on the subject.
    pub problems: &'a [Problem<'a>],
    /// What is wrong with the record itself.
    pub record_gaps: Vec<Gap>,
}

/// Makes the verdict.
pub fn judge(evidence: &Evidence, rules: Rules) -> Verdict {
    let mut gaps = Vec::new();
    match evidence.subject {
        Some(subject) if subject.is_empty_change() && !rules.allow_empty => {
            return Verdict::NotReviewed(Cause::NothingToReview);
        }
        Some(subject) if !subject.needs_a_reviewer() => {}
        _ if !evidence.runs.iter().any(|run| run.is_completed()) => {
            return Verdict::NotReviewed(why_not_reviewed(&evidence.runs));
        }
        _ => gaps.extend(gaps_in_round(evidence, rules)),
    }
    if let Some(subject) = evidence.subject {
        gaps.extend(gaps_in_subject(subject));
    }
    gaps.extend(evidence.record_gaps.iter().cloned());
    gaps.sort();
    gaps.dedup();
    if !gaps.is_empty() {
        return Verdict::Incomplete(gaps);
    }

    let mut open = Vec::new();
    for problem in evidence.problems {
        if rules.counts(problem) {
            open.push(problem.id);
        }
    }
    if open.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Open(open)
    }
}

fn why_not_reviewed(runs: &[&Run]) -> Cause {
    match runs.first() {
        Some(run) => run.cause.unwrap_or(Cause::NoAnswer),
        None => Cause::NeverAsked,
    }
}

/// Each member answered, on all of the subject, and lost nothing of the answer.
fn gaps_in_round(evidence: &Evidence, rules: Rules) -> Vec<Gap> {
    let runs = &evidence.runs;
    let mut gaps = Vec::new();
    for run in runs {
        if run.is_completed() {
            gaps.extend(gaps_in_answer(run, rules));
        } else {
            gaps.push(Gap::MemberFailed(run.member()));
        }
    }
    for member in evidence.panel {
        if runs.iter().all(|run| run.member() != *member) {
            gaps.push(Gap::MemberMissing(member.clone()));
        }
    }
    gaps
}

fn gaps_in_answer(run: &Run, rules: Rules) -> Vec<Gap> {
    let mut gaps = Vec::new();
    let (Some(subject), Some(receipt)) = (&run.subject, &run.receipt) else {
        return vec![Gap::NotVouchedFor];
    };
    gaps.extend(gaps_in_subject(subject));
    match receipt.delivery {
        Delivery::Whole | Delivery::NotChecked => {}
        Delivery::TooLarge => gaps.push(Gap::TooLarge),
        Delivery::Unopened => gaps.push(Gap::InputUnopened(run.member())),
        Delivery::NotSent => gaps.push(Gap::NotSent(run.member())),
    }

    // Findings over the cap were no more severe than the mildest that was kept.
    let mildest_kept = run.findings.iter().map(|finding| finding.severity).min();
    let cap_cost_some = run.losses.over_cap > 0 && mildest_kept >= Some(rules.threshold);
    if run.kind.seeks_findings() && (run.losses.invalid > 0 || cap_cost_some) {
        gaps.push(Gap::AnswerLost(run.member()));
    }
    gaps
}

/// Each changed file was sent whole, or left out for a reason that hides no code.
fn gaps_in_subject(subject: &SubjectNote) -> Vec<Gap> {
    let mut gaps = Vec::new();
    if !subject.is_accounted_for() {
        gaps.push(Gap::FilesUnaccountedFor);
    }
    if subject.files_held_back() > 0 {
        gaps.push(Gap::FilesHeldBack(subject.files_held_back()));
    }
    if subject.files_partly_sent() > 0 {
        gaps.push(Gap::CodeRedacted(subject.files_partly_sent()));
    }
    gaps
}

/// A verdict, with the runs and problems behind it.
pub struct Judged<'a> {
    /// The verdict.
    pub verdict: Verdict,
    /// The runs that it rests on.
    pub round: Vec<&'a Entry>,
    /// The problems that bear on the subject, the open ones first.
    pub problems: Vec<Problem<'a>>,
}

impl Line {
    /// The earlier rounds must have been read, all of them.
    pub fn gaps(&self) -> Vec<Gap> {
        if self.lost.is_empty() {
            Vec::new()
        } else {
            vec![Gap::RecordsLost(self.lost.iter().cloned().collect())]
        }
    }
}

impl Timeline {
    /// The verdict on a subject's present content, from the record alone.
    pub fn judge_content(&self, line: &Line, rules: Rules) -> Judged<'_> {
        let last = self.last_run_on(line);
        let round = last.map_or(Vec::new(), |last| self.round_of(last, line));
        let problems = self.standing(line).problems;
        let evidence = Evidence {
            subject: Some(&line.subject),
            runs: round.iter().map(|entry| &entry.run).collect(),
            panel: last.map_or(&[], |last| &last.run.panel),
            problems: &problems,
            record_gaps: line.gaps(),
        };
        Judged {
            verdict: judge(&evidence, rules),
            round,
            problems,
        }
    }

    /// The verdict on a stored run, with the decisions that have been made since.
    pub fn judge_run<'a>(&'a self, entry: &'a Entry, rules: Rules) -> Judged<'a> {
        let mut round = vec![entry];
        let mut record_gaps = Vec::new();
        let problems = match self.line_until(entry) {
            Some(line) => {
                round = self.round_of(entry, &line);
                record_gaps = line.gaps();
                self.standing(&line).problems
            }
            None => self.problems_of(entry).collect(),
        };
        match entry.trust {
            Trust::Own => {}
            Trust::Unvouched if entry.stored_at.is_none() => record_gaps.push(Gap::NotRecorded),
            Trust::Unvouched => record_gaps.push(Gap::NotVouchedFor),
            Trust::Altered => record_gaps.push(Gap::RecordAltered),
        }

        let evidence = Evidence {
            subject: entry.run.subject.as_ref(),
            runs: round.iter().map(|entry| &entry.run).collect(),
            panel: &entry.run.panel,
            problems: &problems,
            record_gaps,
        };
        Judged {
            verdict: judge(&evidence, rules),
            round,
            problems,
        }
    }
}
