//! The stop hook.
