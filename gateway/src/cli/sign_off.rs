//! The verdict on a subject as `verify` prints it: the runs behind it, and each reason for a no.

use crate::error::Result;
use crate::history::Lineage;
use crate::subject::Subject;
use crate::workspace::Workspace;
use extrev_policy::finding::Severity;
use extrev_policy::outcome::Cause;
use extrev_policy::text;
use extrev_record::chain::Report;
use extrev_record::problem::ProblemId;
use extrev_record::timeline::Timeline;
use extrev_record::verdict::{Judged, Rules, Verdict, VerdictKind};
use serde::Serialize;

/// All its text is safe to print.
#[derive(Serialize)]
pub struct SignOff {
    pub verdict: VerdictKind,
    /// The problems that are open at or above the threshold.
    pub open: Vec<ProblemId>,
    /// The completed runs on this content that the verdict rests on.
    pub runs: Vec<String>,
    /// Why the answer is no. If there is none, it is yes.
    pub objections: Vec<Objection>,
}

/// One reason for a no, as one safe line.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Objection {
    /// The whole of it.
    pub text: String,
    /// Where `text` holds a model's or the repository's words: the same in extrev's alone.
    #[serde(skip)]
    pub outside_fence: Option<String>,
}

impl Objection {
    fn plain(text: &str) -> Self {
        Self {
            text: text::brief(text, 600),
            outside_fence: None,
        }
    }

    fn quoting(text: &str, outside_fence: String) -> Self {
        Self {
            outside_fence: Some(outside_fence),
            ..Self::plain(text)
        }
    }
}

impl SignOff {
    /// There is no timeline of a damaged history.
    pub fn of(
        workspace: &Workspace,
        subject: &Subject,
        report: &Report,
        timeline: Option<&Timeline>,
        threshold: Severity,
    ) -> Result<Self> {
        let empty = Timeline::default();
        let known = timeline.unwrap_or(&empty);
        let line = Lineage::line_of(workspace, known, subject)?;
        let rules = Rules {
            threshold,
            ..Rules::default()
        };
        let judged = known.judge_content(&line, rules);

        let mut objections = Vec::new();
        if timeline.is_none() {
            objections.push(Objection::plain("the history is damaged"));
        } else if !report.faults.is_empty() {
            objections.push(Objection::plain("the history has faults"));
        }
        if let Verdict::NotReviewed(cause) = judged.verdict {
            objections.push(Objection::plain(&why_not_reviewed(
                cause, subject, &judged, report,
            )));
        }
        for gap in judged.verdict.gaps() {
            objections.push(Objection::plain(&gap.to_string()));
        }
        for file in &subject.note.self_hidden {
            objections.push(Objection::quoting(
                &format!("the change hides {file} from its own review"),
                "the change hides a file from its own review".into(),
            ));
        }

        let mut open = Vec::new();
        for problem in judged
            .problems
            .iter()
            .filter(|problem| rules.counts(problem))
        {
            let (finding, run) = (problem.lead.finding, &problem.lead.entry.run);
            open.push(problem.id);
            let whole = format!(
                "{} {} of run {} is open as problem {}: {}",
                problem.severity, finding.id, run.run_id, problem.id, finding.title
            );
            let short = format!("{} problem {} is open", problem.severity, problem.id);
            objections.push(Objection::quoting(&whole, short));
        }
        let answers = judged.round.iter().filter(|entry| entry.run.is_completed());
        Ok(Self {
            verdict: judged.verdict.kind(),
            open,
            runs: answers.map(|entry| text::line(&entry.run.run_id)).collect(),
            objections,
        })
    }
}

fn why_not_reviewed(cause: Cause, subject: &Subject, judged: &Judged, report: &Report) -> String {
    if let Some(why) = subject
        .emptiness()
        .filter(|_| cause == Cause::NothingToReview)
    {
        return why;
    }
    match judged.round.last() {
        Some(entry) => format!("run {} on this content did not complete", entry.run.run_id),
        None if report.anchored => "no review of exactly this content is under the head".into(),
        None => "there is no head on this machine, so no record counts; pass --head".into(),
    }
}
