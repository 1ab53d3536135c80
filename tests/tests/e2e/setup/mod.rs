//! init, doctor, demo and the stop hook.
