//! Subjects, answers, rounds and reports.
