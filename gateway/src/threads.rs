//! Turns a thread that cannot be started into a message.
//!
//! The standard library, rayon, tokio and indicatif all panic then, and the last three offer no other way. So this is
//! handled once, in the panic hook. It leaves what a kill would, and the next run clears that.

use crate::error::Exit;
use std::io::{self, Write};
use std::panic;

/// How the standard library, tokio and rayon word it.
const NO_THREAD: [&str; 3] = [
    "failed to spawn thread",
    "OS can't spawn worker thread",
    "The global thread pool has not been initialized",
];

/// The way out, where a thread or a process cannot be started.
pub const HINT: &str =
    "end some of your processes, or raise the limit on them (`ulimit -u`, or the container's)";

/// From here on, extrev ends with a message and [`Exit::NoReview`] if it cannot start a thread.
pub fn explain_shortage() {
    let report_bug = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        if !NO_THREAD.iter().any(|start| message.starts_with(start)) {
            return report_bug(panic);
        }
        // Held to the end, so that a second thread in the same trouble does not repeat it.
        let mut stderr = io::stderr().lock();
        let _ = writeln!(stderr, "error: cannot start a thread; {HINT}");
        std::process::exit(Exit::NoReview as i32);
    }));
}

/// An error from starting a process or a thread, with the way out if there are too many.
pub fn explained(error: impl Into<io::Error>) -> String {
    let error = error.into();
    if error.kind() == io::ErrorKind::WouldBlock {
        format!("{error}; {HINT}")
    } else {
        error.to_string()
    }
}
