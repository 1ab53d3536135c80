//! Questions about the history.
