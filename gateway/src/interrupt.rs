//! Turns Ctrl-C, SIGTERM and SIGHUP into a flag, so that a run can end its reviewer and be recorded.

use crate::error::{Error, Result};
use crate::jail;
use extrev_policy::outcome::Cause;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From here on the first signal sets the flag, and a second Ctrl-C ends extrev at once.
pub fn catch() {
    // Registered twice, the handlers would take the first Ctrl-C for the second.
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Registration fails only for signals that cannot be caught.
        let _ = signal_hook::flag::register_conditional_default(SIGINT, INTERRUPTED.clone());
        // Under `nohup`, a review is meant to outlive its terminal.
        let hang_up = (!jail::is_ignored(SIGHUP)).then_some(SIGHUP);
        for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
            let _ = signal_hook::flag::register(signal, INTERRUPTED.clone());
        }
    });
}

pub fn check() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) {
        Err(Error::failed(Cause::Interrupted, "interrupted"))
    } else {
        Ok(())
    }
}
