//! What extrev decides: what a reviewer may run, read, send and say, and what a record means.
//!
//! Nothing here does I/O. Everything that parses untrusted bytes is here, so all of it can be fuzzed.
#![forbid(unsafe_code)]

pub mod answer;
pub mod chain;
pub mod config;
pub mod conversation;
pub mod egress;
pub mod events;
pub mod evidence;
pub mod fence;
pub mod finding;
pub mod gate;
pub mod hash;
pub mod history;
pub mod invocation;
pub mod jail_plan;
pub mod json;
pub mod ledger;
pub mod panel;
pub mod quality;
pub mod record;
pub mod refusal;
pub mod reviewer;
pub mod scorecard;
pub mod secrets;
pub mod text;
pub mod user_config;
pub mod visibility;
pub mod words;
