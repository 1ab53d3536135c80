//! Questions about the history's runs and problems. All of its text is untrusted: anyone can
//! commit a history.

pub mod describe;
mod filter;
mod found;
pub mod listing;
mod records;
pub mod stats;
mod table;
pub mod triage;

pub use filter::Filter;
pub use found::Found;
pub use records::Format;
pub use table::Fit;
