//! What extrev's record means: the stored format, the chain over it, the problems in it, and the
//! one verdict.
//!
//! Nothing here does I/O.

#![forbid(unsafe_code)]

pub mod chain;
pub mod history;
pub mod ledger;
pub mod panel;
pub mod run;
pub mod subject;
