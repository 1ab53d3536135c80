//! Records a person's decisions: on a problem, or on one report of it as Correctless names it.

use super::timeline::{find_problem, find_stored, no_run};
use super::{Edit, History, timestamp};
use crate::error::{Context, Error, Result};
use extrev_policy::finding::{Disposition, Severity};
use extrev_policy::text;
use extrev_record::chain::{self, Basis, DecidedProblem, Event};
use extrev_record::history::{self, Document};
use extrev_record::problem::{Problem, ProblemId, Report};
use extrev_record::run::Run;
use extrev_record::timeline::Timeline;
use serde_json::value::RawValue;

const MAX_REASON_BYTES: usize = 2000;

/// What a person says of a problem.
#[derive(Clone, Copy)]
pub struct Ruling<'a> {
    /// `None` opens the problem again, with no decision.
    pub value: Option<Disposition>,
    /// Why. The next review of the same subject is shown it.
    pub reason: &'a str,
    /// The problem's revision when they read it. If it has another now, nothing is recorded.
    pub seen: Option<usize>,
    /// How severe it is in the content before them, where a later version made it milder.
    pub at_least: Severity,
}

/// A decision that is on record.
pub struct Decided {
    /// The problem's whole id.
    pub id: ProblemId,
    /// Present if the journal could not follow.
    pub warning: Option<String>,
}

impl History<'_> {
    /// Decides on the problem that `name` is the id of, or the start of the id of.
    pub fn decide(&self, name: &str, ruling: Ruling) -> Result<Decided> {
        // Or a mistyped id would leave a folder of records in a project that has none.
        let has_history = self.workspace.history_file()?.symlink_metadata().is_ok();
        let _lock = if has_history {
            Some(self.lock()?)
        } else {
            None
        };
        let bytes = self.read()?;
        let document = self.parse(bytes.as_deref())?;
        let timeline = self.timeline_of(&document, Basis::Journal(&self.journal()?.read()?));
        let problem = find_problem(&timeline, name)?;
        let id = problem.id;

        let reason = text::brief(ruling.reason, MAX_REASON_BYTES);
        let severity = problem.severity.max(ruling.at_least);
        if severity == problem.severity && stands_already(&problem, ruling.value, &reason) {
            return Ok(Decided { id, warning: None });
        }
        if ruling.seen.is_some_and(|seen| seen != problem.revision()) {
            return Err(Error::usage(format!(
                "problem {id} has been reported or decided again since you read it, so nothing \
                 was saved; read it again"
            )));
        }
        if let Some(why) = why_undecidable(&timeline, &problem) {
            return Err(Error::no(format!("problem {id} cannot be decided: {why}")));
        }

        let mut edit = Edit::default();
        for report in reports_to_mark(&timeline, &problem, ruling.value) {
            let mark = Mark {
                stored_at: report
                    .entry
                    .stored_at
                    .ok_or_else(|| no_run(&report.entry.run.run_id))?,
                run: &report.entry.run,
                index: report.index,
                value: ruling.value,
                reason: &reason,
                problem: Some(DecidedProblem { id, severity }),
            };
            mark.add_to(&mut edit, &document)?;
        }
        let warning = self.commit(document, edit)?;
        Ok(Decided { id, warning })
    }

    /// Decides on one finding of one run. Returns a warning if the journal could not follow.
    pub fn set_disposition(
        &self,
        run_name: &str,
        finding: &str,
        value: Disposition,
        reason: &str,
    ) -> Result<Option<String>> {
        if self.workspace.history_file()?.symlink_metadata().is_err() {
            return Err(no_run(run_name));
        }
        self.change(|document| {
            let (stored_at, run) = find_stored(document, run_name)?;
            let mark = Mark {
                stored_at,
                run: &run,
                index: history::finding_named(&run, finding)
                    .ok_or_else(|| no_finding(&run, finding))?,
                value: Some(value),
                reason: &text::brief(reason, MAX_REASON_BYTES),
                problem: None,
            };
            let mut edit = Edit::default();
            mark.add_to(&mut edit, document)?;
            Ok(edit)
        })
    }
}

/// Why no decision on this problem could be stored, if none could.
pub fn why_undecidable(timeline: &Timeline, problem: &Problem) -> Option<&'static str> {
    why_unmarkable(timeline, problem.lead)
}

fn why_unmarkable(timeline: &Timeline, report: Report) -> Option<&'static str> {
    let first_with_id = timeline.entry(&report.entry.run.run_id);
    if report.entry.stored_at.is_none() {
        Some("its run is kept aside, until `extrev repair` takes it in")
    } else if first_with_id.is_some_and(|first| first.position != report.entry.position) {
        // Correctless's script can repeat a run's id, and a link names a run by its id alone.
        Some("an earlier run has the same id, and a decision would go to that one")
    } else {
        None
    }
}

/// A second click, or a command run twice, adds nothing to the record.
fn stands_already(problem: &Problem, value: Option<Disposition>, reason: &str) -> bool {
    match (problem.decision(), value) {
        (Some(made), Some(value)) => {
            let is_yours = made.is_own || !problem.lead.entry.is_own();
            is_yours && made.disposition == value && made.reason == reason
        }
        (None, None) => problem.awaits_decision(),
        _ => false,
    }
}

/// The lead report. To reopen a problem, also each other report that holds a disposition.
fn reports_to_mark<'a>(
    timeline: &Timeline,
    problem: &Problem<'a>,
    value: Option<Disposition>,
) -> Vec<Report<'a>> {
    let mut reports = vec![problem.lead];
    if value.is_none() {
        for report in problem.reports() {
            if report.finding.disposition.is_some()
                && report.entry.position != problem.lead.entry.position
                && why_unmarkable(timeline, report).is_none()
            {
                reports.push(report);
            }
        }
    }
    reports
}

/// A disposition for one finding in the file, and the link that stands for it.
struct Mark<'a> {
    stored_at: usize,
    run: &'a Run,
    index: usize,
    value: Option<Disposition>,
    reason: &'a str,
    problem: Option<DecidedProblem>,
}

impl Mark<'_> {
    fn add_to(self, edit: &mut Edit, document: &Document) -> Result<()> {
        let stored = document.runs[self.stored_at].get();
        let finding = &self.run.findings[self.index].id;
        let decided = history::decide(stored, self.index, self.value, self.reason);
        let decided = decided.ok_or_else(|| no_finding(self.run, finding))?;
        let decided = RawValue::from_string(decided).step("encode the run")?;
        edit.runs.push((Some(self.stored_at), decided));

        if let Some(overwritten) = chain::overwritten(&document.chain, stored, finding) {
            edit.events.push((overwritten, None));
        }
        let event = Event::Disposition {
            run_id: self.run.run_id.clone(),
            finding: finding.clone(),
            value: self.value,
            reason: self.reason.to_owned(),
            at: timestamp(),
            problem: self.problem,
        };
        edit.events.push((event, self.run.subject.clone()));
        Ok(())
    }
}

fn no_finding(run: &Run, finding: &str) -> Error {
    Error::no(format!(
        "run {} has no finding {}",
        text::line(&run.run_id),
        text::line(finding)
    ))
}
