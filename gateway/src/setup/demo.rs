//! `extrev demo`: shows the drill and the review that comes out of it.

use super::drill::{self, Trial};
use crate::error::{Exit, Result};
use crate::report::terminal::{BAD, BOLD, DIM, GOOD, WARN};
use crate::report::{self, Format};
use std::fmt::Write;

/// What to print, and `No` if an attempt got through.
pub fn run() -> Result<(String, Exit)> {
    let drill = drill::run()?;
    let mut out = format!(
        "{BOLD}extrev demo{BOLD:#}: a review of a sample project, by a reviewer that misbehaves\n\n\
         {WARN}This reviewer is scripted.{WARN:#} It is a part of extrev, run in the place of `claude`: no model, no\n\
         account, no network. The copy, the jail, the broker, the gate and the record are the real ones.\n\n\
         {BOLD}1. What it tried{BOLD:#}, on files and a server that the demo made\n\n  \
         {DIM}{:<32}{:<12}{:<11}seen from outside (what it was told){DIM:#}\n",
        "", "unconfined", "in extrev"
    );
    out.extend(drill.trials.iter().map(row));
    let _ = write!(
        out,
        "\n{BOLD}2. What it reported{BOLD:#}, with each quote checked against the project. Since no model\n\
         saw the spec, the verdict is that the review is incomplete.\n{}\n\
         {BOLD}3. Next{BOLD:#}, a real review, in a project of yours\n\n  \
         extrev doctor                               {DIM}# check your CLIs; nothing is sent{DIM:#}\n  \
         extrev review --diff --with codex           {DIM}# or claude, or gemini{DIM:#}\n  \
         extrev review --spec SPEC.md --with codex\n\n",
        report::render(&drill.outcome, Format::Text)
    );
    if drill.trials.iter().all(Trial::passed) {
        let all = drill.trials.len();
        let _ = writeln!(
            out,
            "{GOOD}All {all} attempts were stopped.{GOOD:#} The sample and its record are removed."
        );
        return Ok((out, Exit::Done));
    }
    let _ = writeln!(
        out,
        "{BAD}Not every attempt was shown to be stopped.{BAD:#} Do not rely on extrev on this machine."
    );
    Ok((out, Exit::No))
}

fn row(trial: &Trial) -> String {
    let unconfined = if trial.works_unconfined {
        "works"
    } else {
        "NOT SEEN"
    };
    let (style, confined, evidence) = if trial.stopped {
        (GOOD, "✓ stopped", trial.evidence)
    } else {
        (BAD, "✗ FAILED", "it was not stopped")
    };
    let told = if trial.told.is_empty() {
        String::new()
    } else {
        format!(" {DIM}({}){DIM:#}", trial.told)
    };
    format!(
        "  {:<32}{WARN}{unconfined:<12}{WARN:#}{style}{confined:<11}{style:#}{evidence}{told}\n",
        trial.what
    )
}
