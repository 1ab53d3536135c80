//! The jail holds, and a run ends cleanly.
