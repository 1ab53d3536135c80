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
    pub objections: Vec<String>,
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
            objections.push("the history is damaged".to_owned());
        } else if !report.faults.is_empty() {
            objections.push("the history has faults".to_owned());
        }
        if let Verdict::NotReviewed(cause) = judged.verdict {
            objections.push(why_not_reviewed(cause, subject, &judged, report));
        }
        objections.extend(judged.verdict.gaps().iter().map(ToString::to_string));
        for file in &subject.note.self_hidden {
            objections.push(format!("the change hides {file} from its own review"));
        }

        let mut open = Vec::new();
        for problem in judged
            .problems
            .iter()
            .filter(|problem| rules.counts(problem))
        {
            let (finding, run) = (problem.lead.finding, &problem.lead.entry.run);
            open.push(problem.id);
            objections.push(format!(
                "{} {} of run {} is open as problem {}: {}",
                problem.severity, finding.id, run.run_id, problem.id, finding.title
            ));
        }
        let answers = judged.round.iter().filter(|entry| entry.run.is_completed());
        Ok(Self {
            verdict: judged.verdict.kind(),
            open,
            runs: answers.map(|entry| text::line(&entry.run.run_id)).collect(),
            objections: objections.iter().map(|why| text::brief(why, 600)).collect(),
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
