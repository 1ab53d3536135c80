//! A council of reviewers.
