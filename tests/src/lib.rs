//! The test rig: the real reviewer CLIs, a stand-in for their vendors, and a scratch project to run them in.

pub mod bare;
pub mod clis;
pub mod extrev;
pub mod large_history;
pub mod project;
pub mod vendor;

pub use clis::Cli;
pub use project::Project;
pub use vendor::{Fault, Freshness, Login, Reply, Request, Step, Vendor, Wire};
