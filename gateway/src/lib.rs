//! extrev gets a second opinion from another vendor's AI CLI, confined. This crate acts on what `extrev-policy`
//! decides. Its interface is the command line; the library serves the project's own tests and benchmarks.
#![deny(unsafe_code)]

pub mod broker;
mod cli;
pub mod council;
pub mod error;
mod files;
pub mod git;
pub mod history;
pub mod hook;
mod interrupt;
pub mod jail;
pub mod jobs;
pub mod login;
pub mod mcp;
pub mod prompt;
pub mod query;
mod random;
pub mod report;
pub mod reviewer;
pub mod run;
pub mod scratch;
pub mod setup;
pub mod snapshot;
pub mod status;
pub mod subject;
mod threads;
pub mod user;
pub mod view;
pub mod workspace;

use std::env;
use std::process::ExitCode;

/// The one binary is also the warden and the stand-in for `bwrap`.
pub fn main() -> ExitCode {
    if env::args_os()
        .next()
        .is_some_and(|name| name == jail::warden::NAME)
    {
        jail::warden::main()
    } else if let Some(plan) = env::var_os(jail::bwrap::PLAN_VARIABLE) {
        jail::bwrap::main(plan.as_ref())
    } else {
        threads::explain_shortage();
        cli::main()
    }
}
