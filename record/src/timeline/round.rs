//! Finds the runs that make up one round: a single review, or the members of a panel.

use super::{Entry, Line, Span, Timeline};
use crate::run::Delivery;

impl Timeline {
    /// The runs of this run's panel that are in the timeline, itself included. None if it was alone.
    pub fn panel_of<'a>(&'a self, entry: &Entry) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let members = self
            .runs_by_panel
            .get(&entry.run.group)
            .into_iter()
            .flatten();
        members.filter_map(|&position| self.entries.get(position))
    }

    /// The user's own run that speaks for the line's content: the last answer, or else the last
    /// failure. `None` if that content was never put to a reviewer.
    pub fn last_run_on(&self, line: &Line) -> Option<&Entry> {
        let runs = self.own_runs_on(line);
        let last_answer = runs.iter().rfind(|entry| entry.run.is_completed());
        last_answer.or(runs.last()).copied()
    }

    /// The user's own answer to exactly this request, if it was whole and no round on other content
    /// has followed it.
    pub fn reusable(&self, line: &Line, request: &str) -> Option<&Entry> {
        let mut rounds = self.entries.iter().rev();
        let last = rounds.find(|entry| entry.run.is_round() && Span::of(line).holds(entry))?;
        for entry in self.own_runs_on(line).into_iter().rev() {
            let run = &entry.run;
            if let Some(receipt) = &run.receipt
                && receipt.request == request
                && run.is_completed()
            {
                let was_read = matches!(receipt.delivery, Delivery::Whole | Delivery::TooLarge);
                let is_whole = was_read && run.losses.invalid == 0;
                return (is_whole && run.has_content_of(&last.run)).then_some(entry);
            }
        }
        None
    }

    /// A run and, if it answered, the rest of its panel. A member that failed, or whose answer was reused, is
    /// represented by its last answer on the same content, if it gave one.
    pub fn round_of<'a>(&'a self, entry: &'a Entry, line: &Line) -> Vec<&'a Entry> {
        if entry.run.panel.is_empty() || !entry.run.is_completed() {
            return vec![entry];
        }
        let on_content = self.own_runs_on(line);
        let mut round = Vec::new();
        for member in &entry.run.panel {
            let is_member = |other: &&Entry| other.run.member() == *member;
            let mut in_panel = self
                .panel_of(entry)
                .filter(|other| other.trust == entry.trust);
            let own_run = in_panel.find(is_member);
            let mut answers = on_content.iter().copied().filter(is_member);
            let other_answer = answers.rfind(|other| other.run.is_completed());
            round.extend(match own_run {
                Some(own_run) if own_run.run.is_completed() => Some(own_run),
                _ => other_answer.or(own_run),
            });
        }
        round
    }

    fn own_runs_on(&self, line: &Line) -> Vec<&Entry> {
        let mut runs = self.runs_on(&line.subject.hash, &line.subject);
        runs.retain(|entry| entry.is_own() && Span::of(line).holds(entry));
        runs
    }
}
