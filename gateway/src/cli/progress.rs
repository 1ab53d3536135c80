//! Tells the user what is about to be sent and, on a terminal, what the reviewers are doing.

use super::output;
use crate::report::Format;
use crate::run::Observer;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::Duration;

pub struct Progress {
    format: Format,
    spinner: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(format: Format) -> Self {
        Self { format, spinner: OnceLock::new() }
    }
}

impl Observer for Progress {
    fn sending(&self, line: &str) {
        // The other formats must be all that standard output holds. A closed output is reported with the result.
        let _ = match self.format {
            Format::Fenced | Format::Text => output::write(&format!("{line}\n")),
            _ => writeln!(io::stderr(), "{line}"),
        };
        if io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg:.dim}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner =
                self.spinner.get_or_init(|| ProgressBar::new_spinner().with_style(style).with_message("thinking"));
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
    }

    fn activity(&self, member: &str, activity: &str) {
        self.spinner.get().inspect(|spinner| spinner.set_message(format!("{member}: {activity}")));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.get().inspect(|spinner| spinner.finish_and_clear());
    }
}
