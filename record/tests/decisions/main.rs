//! Single decisions of the public API, at their edges.

mod chain;
mod history;
mod problems;
mod tampering;
mod verdict;
mod written;
