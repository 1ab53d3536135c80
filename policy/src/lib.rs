//! What extrev decides: what a reviewer may run, read, send and say.
//!
//! Nothing here does I/O. Everything that parses untrusted bytes is here, so all of it can be fuzzed.
#![forbid(unsafe_code)]

pub mod answer;
pub mod config;
pub mod conversation;
pub mod delivery;
pub mod egress;
pub mod events;
pub mod evidence;
pub mod fence;
pub mod file_text;
pub mod finding;
pub mod gate;
pub mod hash;
pub mod invocation;
pub mod jail_plan;
pub mod json;
pub mod lfs;
pub mod outcome;
pub mod patterns;
pub mod quality;
pub mod reason;
pub mod refusal;
pub mod reviewer;
pub mod scorecard;
pub mod secrets;
pub mod text;
pub mod user_config;
pub mod visibility;
pub mod words;
