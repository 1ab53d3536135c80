//! What came of one command: its runs, and the verdict on them.

use crate::error::Exit;
use crate::history::Recorded;
use extrev_record::timeline::{Line, Standing, Timeline};
use extrev_record::verdict::{Rules, Verdict};

/// All that a report shows.
#[derive(Debug)]
pub struct Outcome {
    /// One for each member, in order.
    pub runs: Vec<Recorded>,
    /// The one verdict.
    pub verdict: Verdict,
    /// What the verdict was made by.
    pub rules: Rules,
    /// The history, these runs included.
    pub timeline: Timeline,
    /// The rounds on the subject, where findings were asked for.
    pub line: Option<Line>,
    /// extrev's own remarks.
    pub notes: Vec<String>,
}

impl Outcome {
    /// The run at this position in the timeline, and then the rest of its panel.
    pub fn of_stored(timeline: Timeline, position: usize) -> Self {
        let rules = Rules::default();
        let entry = &timeline.entries()[position];
        let judged = timeline.judge_run(entry, rules);
        let mut runs = vec![Recorded::of_entry(entry)];
        for member in judged.round {
            if member.position != position {
                runs.push(Recorded::of_entry(member));
            }
        }
        Self {
            runs,
            verdict: judged.verdict,
            rules,
            line: timeline.line_until(entry),
            timeline,
            notes: Vec::new(),
        }
    }

    /// The problems that the verdict was made on.
    pub fn standing(&self) -> Standing<'_> {
        if let Some(line) = &self.line {
            return self.timeline.standing(line);
        }
        let mut standing = Standing::default();
        for recorded in &self.runs {
            if let Some(entry) = self.timeline.entry(&recorded.run().run_id) {
                standing.problems.extend(self.timeline.problems_of(entry));
            }
        }
        standing
    }

    /// The verdict as an exit code. Only a gate fails on open problems, and on every gap.
    pub fn exit(&self, is_gate: bool) -> Exit {
        match &self.verdict {
            verdict if verdict.is_failure() => Exit::NoReview,
            Verdict::Incomplete(_) if is_gate => Exit::NoReview,
            Verdict::Open(_) if is_gate => Exit::No,
            _ => Exit::Done,
        }
    }
}
