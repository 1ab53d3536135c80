//! The history as web pages: served on loopback, or written as one file. There is no script, and nothing is loaded.
//!
//! maud escapes all that is put into a page. Stored text also goes through `text::line` or `text::block`, which drop
//! what hides or reorders text. No path in a record is ever opened.

mod charts;
mod export;
mod filters;
mod guard;
mod jobs;
mod layout;
mod lists;
mod overview;
mod problem;
mod query;
mod run;
mod server;

pub use export::{export, static_page};
pub use server::Server;
