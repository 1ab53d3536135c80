//! The history is whole, or says that it is not.
