//! What counts as a secret: files by their name, and text by its form, its exact value or the name that it stands
//! under. Works on bytes alone.

mod anchors;
mod dotenv;
mod encodings;
mod formats;
mod keys;
mod known;
mod learn;
mod named;
mod names;
mod password;
mod redactor;
mod shape;
mod span;
mod tokens;
mod urls;

#[cfg(test)]
mod tests;

pub use known::KnownValues;
pub use names::{is_env_file, may_hold_code, secret_name};
pub use redactor::{Redactor, Tally};
