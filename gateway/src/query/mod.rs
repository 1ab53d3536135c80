//! Questions about the history. It is read in one pass, and nothing is copied out of it until it is shown.
//! All that it holds is untrusted: anyone can commit a history.

mod filter;
pub mod listing;
mod records;
mod row;
pub mod stats;
mod stored;
mod table;
pub mod triage;

pub use filter::Filter;
pub use records::Format;
pub use row::{FindingRow, Located, Row};
pub use table::Fit;

use crate::error::Result;
use crate::history::History;

/// Gives `answer` the runs, oldest first.
pub fn with_rows<T>(history: History, answer: impl FnOnce(&[Row]) -> T) -> Result<T> {
    let bytes = history.read()?;
    Ok(answer(&history.parse(bytes.as_deref())?.runs))
}
