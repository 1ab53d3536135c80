//! Says which runs count when a problem's state is worked out.

use super::{Entry, Line};

/// The runs of a line, or of the whole timeline, that come before a position.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    line: Option<&'a Line>,
    /// Before this position, the runs of every line count.
    joined_at: usize,
    end: usize,
}

impl<'a> Span<'a> {
    pub const ALL: Self = Self {
        line: None,
        joined_at: usize::MAX,
        end: usize::MAX,
    };

    pub fn of(line: &'a Line) -> Self {
        Self {
            line: Some(line),
            joined_at: 0,
            end: usize::MAX,
        }
    }

    /// For a problem that came into the line at this position, with all its past.
    pub fn joined_at(self, position: usize) -> Self {
        Self {
            joined_at: position,
            ..self
        }
    }

    pub fn through(self, entry: &Entry) -> Self {
        Self {
            end: entry.position + 1,
            ..self
        }
    }

    pub fn holds(self, entry: &Entry) -> bool {
        let line_and_subject = self.line.zip(entry.subject);
        let end_of_line = line_and_subject.and_then(|(line, subject)| line.ends.get(&subject));
        let is_in_line = end_of_line.is_some_and(|&end| entry.position < end);
        (is_in_line || entry.position < self.joined_at) && entry.position < self.end
    }
}
