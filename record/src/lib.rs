//! What extrev's record means: the stored format, the chain over it, the problems in it, and the
//! one verdict.
//!
//! Nothing here does I/O.

#![forbid(unsafe_code)]

pub mod chain;
pub mod gap;
pub mod history;
pub mod problem;
pub mod run;
pub mod subject;
pub mod timeline;
pub mod verdict;
