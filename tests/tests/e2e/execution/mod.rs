//! Whether a CLI really gave an answer, in unusual surroundings too.
