//! A problem that a question found, with the report of it that is shown.

use extrev_policy::finding::{Disposition, Evidence, Finding};
use extrev_record::problem::{Problem, Report, State};
use extrev_record::run::Run;

/// One row of `findings`, one step of `triage`, one card of the page.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub problem: Problem<'a>,
    /// Its lead, unless the question was about other runs.
    pub report: Report<'a>,
}

impl<'a> Found<'a> {
    pub fn of(problem: Problem<'a>) -> Self {
        Self {
            problem,
            report: problem.lead,
        }
    }

    pub fn run(&self) -> &'a Run {
        &self.report.entry.run
    }

    pub fn finding(&self) -> &'a Finding {
        self.report.finding
    }

    /// The problem's decision, or the mark of a repeat as a duplicate, which decides nothing.
    pub fn disposition(&self) -> Option<Disposition> {
        match self.problem.decision() {
            Some(decision) => Some(decision.disposition),
            None => self
                .problem
                .lead
                .finding
                .disposition
                .filter(|_| !self.problem.awaits_decision()),
        }
    }

    /// Why it was so decided. Untrusted.
    pub fn reason(&self) -> &'a str {
        self.problem
            .decision()
            .map_or("", |decision| &decision.reason)
    }

    /// `open`, `fixed`, or the decision.
    pub fn standing(&self) -> &'static str {
        match self.disposition() {
            Some(disposition) if self.problem.state != State::Fixed => disposition.as_str(),
            _ => self.problem.state.as_str(),
        }
    }

    /// How often it was reported, unless that is once.
    pub fn recurrence(&self) -> Option<String> {
        let reports = self.problem.reports().count();
        (reports > 1).then(|| format!("reported {reports} times"))
    }

    pub fn evidence(&self) -> &'static str {
        match self.finding().evidence {
            Some(Evidence::Found) => "quote found",
            Some(Evidence::NotFound) => "quote not found",
            None if self.finding().quote.is_empty() => "nothing quoted",
            None => "quote not checked",
        }
    }
}
