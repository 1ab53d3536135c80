//! Follow-ups, councils and capacity.

mod capacity;
mod council;
mod follow_ups;
