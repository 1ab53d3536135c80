//! Secrets that are known by the name that they stand under.
