//! Follow-ups, councils and capacity.
