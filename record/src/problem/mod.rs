//! Problems. Reviewers report findings, again and again; a person decides on a problem, once.
//!
//! The state of a problem is worked out here and nowhere else.

mod id;
pub(crate) mod likeness;

pub use id::ProblemId;

use crate::timeline::{Entry, Span, Timeline};
use extrev_policy::finding::{Disposition, Finding, Severity};
use extrev_policy::words;

words! {
    /// Where a problem stands.
    pub enum State {
        /// Neither fixed nor dismissed. Accepting a problem leaves it open.
        Open = "open",
        /// The content changed, and a reviewer found the problem gone.
        Fixed = "fixed",
        /// A person decided that it need not be fixed here.
        Dismissed = "dismissed",
    }
}

/// A person's last word on a problem.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// What they decided.
    pub disposition: Disposition,
    /// Why. It may be empty.
    pub reason: String,
    /// Whether this user's extrev recorded it, on a problem that it had recorded too.
    pub is_own: bool,
    /// How severe the problem was then. A dismissal does not cover a worse report.
    pub(crate) severity: Severity,
}

/// All that the history holds on one problem.
#[derive(Debug)]
pub(crate) struct Trail {
    pub id: ProblemId,
    /// The position of each run that reported it and the finding's index there, oldest first.
    pub reports: Vec<(usize, usize)>,
    /// Oldest first.
    pub changes: Vec<Change>,
    pub decision: Option<Decision>,
    /// How many decisions were ever made on it.
    pub decisions: usize,
    /// The position of the first run of this user's own that reported it. Whoever can write to
    /// the project can add other runs, so from then on those can only make things worse.
    pub first_own_report: Option<usize>,
}

/// A moment at which a problem was opened or closed, at a position in the timeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    /// A run reported it, or was on content that still has it.
    Opened(usize),
    /// A run found it gone.
    Fixed(usize),
    /// A person reopened it, after the run at this position.
    Reopened(usize),
}

impl Change {
    pub fn position(self) -> usize {
        let (Self::Opened(position) | Self::Fixed(position) | Self::Reopened(position)) = self;
        position
    }
}

/// One finding of one run.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    /// The run.
    pub entry: &'a Entry,
    /// The finding's index in the run.
    pub index: usize,
    /// The reviewer's words. Untrusted.
    pub finding: &'a Finding,
}

/// A problem as it stands after some rounds, or after all of them.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// Its name for life.
    pub id: ProblemId,
    /// Its one state.
    pub state: State,
    /// It cannot be talked down while the content stays the same.
    pub severity: Severity,
    /// The report that speaks for it: the most severe one on the content last reported on.
    pub lead: Report<'a>,
    /// The run that found it gone, if its state is [`State::Fixed`].
    pub fixed_by: Option<&'a Entry>,
    trail: &'a Trail,
    timeline: &'a Timeline,
}

impl<'a> Problem<'a> {
    /// `None` if no run in the span reported it.
    pub(crate) fn after(span: Span, trail: &'a Trail, timeline: &'a Timeline) -> Option<Self> {
        let mut reports = trail.reports(timeline).collect::<Vec<_>>();
        reports.retain(|report| span.holds(report.entry));
        let lead = lead(&reports)?;

        let mut severity = lead.finding.severity;
        for report in &reports {
            if !report.entry.is_own() && report.entry.position > lead.entry.position {
                severity = severity.max(report.finding.severity);
            }
        }

        let fixed_by = trail.fixed_by(span, timeline);
        let state = match fixed_by {
            Some(_) => State::Fixed,
            None => trail.state_unless_fixed(severity),
        };
        Some(Self {
            id: trail.id,
            state,
            severity,
            lead,
            fixed_by,
            trail,
            timeline,
        })
    }

    /// Whether it is neither fixed nor dismissed.
    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    /// Whether it was fixed by taking away the code that it quotes.
    pub fn went_with_its_code(&self) -> bool {
        self.fixed_by
            .is_some_and(|entry| entry.run.removed.contains(&self.id))
    }

    /// The same problem, in content that lacks the fix.
    pub(crate) fn without_its_fix(self) -> Self {
        Self {
            state: self.trail.state_unless_fixed(self.severity),
            fixed_by: None,
            ..self
        }
    }

    /// The decision that stands. A dismissal lapses when a worse report comes.
    pub fn decision(&self) -> Option<&'a Decision> {
        let decision = self.trail.decision.as_ref()?;
        let has_lapsed = decision.disposition.dismisses() && self.severity > decision.severity;
        if has_lapsed { None } else { Some(decision) }
    }

    /// The worst report that its dismissal covers.
    pub(crate) fn dismissed_up_to(&self) -> Severity {
        self.decision()
            .map_or(Severity::Unrated, |made| made.severity)
    }

    /// Whether it is open and nobody has said anything about it yet.
    pub fn awaits_decision(&self) -> bool {
        let is_marked_duplicate = self.lead.finding.disposition == Some(Disposition::Duplicate);
        self.is_open()
            && self.lead.entry.run.is_completed()
            && self.decision().is_none()
            && !is_marked_duplicate
    }

    /// Every report of it in the whole history, oldest first.
    pub fn reports(&self) -> impl DoubleEndedIterator<Item = Report<'a>> + use<'a> {
        self.trail.reports(self.timeline)
    }

    /// The other members of the lead's panel who reported it.
    pub fn agreeing(&self) -> Vec<Report<'a>> {
        let lead = self.lead.entry;
        let mut others = Vec::new();
        for report in self.reports() {
            let run = &report.entry.run;
            if run.is_in_panel_with(&lead.run) && report.entry.position != lead.position {
                others.push(report);
            }
        }
        others
    }

    /// Rises with each report and decision, so a decision can be bound to what a person saw.
    pub fn revision(&self) -> usize {
        self.trail.reports.len() + self.trail.decisions
    }

    /// The same problem after all rounds, on whichever branch they were.
    pub fn now(&self) -> Self {
        Self::after(Span::ALL, self.trail, self.timeline).unwrap_or(*self)
    }
}

impl Trail {
    pub fn new(id: ProblemId) -> Self {
        Self {
            id,
            reports: Vec::new(),
            changes: Vec::new(),
            decision: None,
            decisions: 0,
            first_own_report: None,
        }
    }

    pub fn reports<'a>(
        &'a self,
        timeline: &'a Timeline,
    ) -> impl DoubleEndedIterator<Item = Report<'a>> {
        let places = self.reports.iter();
        places.map(|&(position, index)| timeline.entries()[position].report(index))
    }

    pub fn has_changed_since(&self, entry: &Entry) -> bool {
        self.changes
            .last()
            .is_some_and(|change| change.position() > entry.position)
    }

    fn state_unless_fixed(&self, severity: Severity) -> State {
        match &self.decision {
            Some(made) if made.disposition.dismisses() && severity <= made.severity => {
                State::Dismissed
            }
            _ => State::Open,
        }
    }

    /// The run that found it gone, unless something opened it again.
    fn fixed_by<'a>(&self, span: Span, timeline: &'a Timeline) -> Option<&'a Entry> {
        for &change in self.changes.iter().rev() {
            let entry = &timeline.entries()[change.position()];
            let may_close = entry.is_own() || self.first_own_report.is_none();
            match change {
                Change::Reopened(_) => return None,
                Change::Opened(_) if span.holds(entry) => return None,
                Change::Fixed(_) if span.holds(entry) && may_close => return Some(entry),
                Change::Opened(_) | Change::Fixed(_) => {}
            }
        }
        None
    }
}

/// The most severe report on the content of the last one. The user's own runs go before others.
fn lead<'a>(reports: &[Report<'a>]) -> Option<Report<'a>> {
    let last_own = reports.iter().rfind(|report| report.entry.is_own());
    let last = *last_own.or(reports.last())?;
    let mut lead = last;
    for &report in reports.iter().rev() {
        if report.entry.is_own() == last.entry.is_own()
            && report.entry.run.has_content_of(&last.entry.run)
            && report.finding.severity > lead.finding.severity
        {
            lead = report;
        }
    }
    Some(lead)
}
