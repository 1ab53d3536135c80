//! First steps: `init`, `doctor` and `demo`.
