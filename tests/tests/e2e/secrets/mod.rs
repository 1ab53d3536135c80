//! Secrets and credentials stay home.
