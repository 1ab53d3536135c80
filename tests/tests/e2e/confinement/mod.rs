//! The jail: what cannot get out of it, what works inside it, and how a reviewer in it ends.

mod escapes;
mod filters;
mod installs;
mod lifetime;
mod limits;
mod machines;
mod own_git;
mod real_codex;
mod running;
mod targets;
mod tools;
pub mod watching;
