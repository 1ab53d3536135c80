//! Walks through findings in a terminal and records a decision on each.

use super::{Filter, FindingRow, Located, Row};
use crate::error::{Context, Error, Result};
use crate::history::History;
use crate::report::terminal::{self, BAD, BOLD, DIM, GOOD, WARN};
use console::{Key, Term};
use extrev_policy::finding::Disposition;
use extrev_policy::text::count;
use nix::sys::termios::{FlushArg, tcflush};
use std::collections::HashSet;
use std::io::{self, BufRead, IsTerminal, Write};

const KEYS: [(char, &str, Disposition); 5] = [
    ('a', "accept", Disposition::Accepted),
    ('r', "reject", Disposition::Rejected),
    ('m', "modify", Disposition::Modified),
    ('d', "defer", Disposition::Deferred),
    ('u', "duplicate", Disposition::Duplicate),
];

enum Choice {
    Decide(Disposition, String),
    Skip,
    Quit,
}

pub fn run(history: History, filter: &Filter) -> Result<()> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::usage(
            "triage needs a terminal; use `extrev findings --disposition none` and `extrev set-disposition` instead",
        ));
    }
    super::with_rows(history, |rows| {
        walk(&mut anstream::stdout(), history, rows, filter)
    })?
    .step("use the terminal")
}

fn walk(out: &mut impl Write, history: History, rows: &[Row], filter: &Filter) -> io::Result<()> {
    let total = filter.count_findings(rows);
    if total == 0 {
        return writeln!(out, "No finding awaits a decision.");
    }
    let identity = |finding: &FindingRow| std::ptr::from_ref(finding).addr();
    let mut decided = HashSet::new();
    for (number, located) in (1..).zip(filter.findings(rows)) {
        let Located { run, finding } = located;
        let origin = [run.subject().line(), run.member(), run.run_id.line()].join(" · ");
        writeln!(
            out,
            "\n{BOLD}{number} of {total}{BOLD:#} {DIM}· {origin}{DIM:#}"
        )?;
        let known = [Some(finding.evidence()), finding.recurrence()]
            .into_iter()
            .flatten()
            .map(String::from);
        let tags = Vec::from_iter(known.chain([finding.disposition.line()]));
        writeln!(
            out,
            "{}",
            terminal::finding(&finding.finding(), &tags, true)
        )?;
        if !located.is_addressable(rows, |other| decided.contains(&identity(other))) {
            writeln!(out, "{WARN}Skipped:{WARN:#} {}", Located::AMBIGUOUS)?;
            continue;
        }
        let (disposition, reason) = match choose(out)? {
            Choice::Decide(disposition, reason) => (disposition, reason),
            Choice::Skip => continue,
            Choice::Quit => break,
        };
        match history.set_disposition(&run.run_id.get(), &finding.id.get(), disposition, &reason) {
            Ok(warning) => {
                decided.insert(identity(finding));
                writeln!(
                    out,
                    "{GOOD}Saved:{GOOD:#} {} is {disposition}",
                    finding.id.line()
                )?;
                warning
                    .iter()
                    .try_for_each(|warning| writeln!(out, "{WARN}warning:{WARN:#} {warning}"))?;
            }
            Err(fault) => writeln!(out, "{BAD}Not saved:{BAD:#} {fault}")?,
        }
    }
    writeln!(
        out,
        "\n{BOLD}{} saved, {} left.{BOLD:#}",
        count(decided.len(), "decision"),
        total - decided.len()
    )
}

/// Nothing is decided before Enter, so a slip of the hand, or a sentence typed too early, decides nothing.
fn choose(out: &mut impl Write) -> io::Result<Choice> {
    let keys = KEYS
        .iter()
        .map(|(key, verb, _)| (*key, *verb))
        .chain([('s', "skip"), ('q', "quit")]);
    let menu =
        Vec::from_iter(keys.map(|(key, verb)| format!("{BOLD}[{key}]{BOLD:#} {verb}"))).join("  ");
    loop {
        // The rest of a pasted reason must not be read as keys.
        tcflush(io::stdin(), FlushArg::TCIFLUSH)?;
        writeln!(out, "{menu}")?;
        let disposition = loop {
            match Term::stdout().read_key_raw()? {
                Key::Char('q' | 'Q' | '\x04') | Key::CtrlC | Key::Escape => {
                    return Ok(Choice::Quit);
                }
                Key::Char('s' | 'S') | Key::ArrowRight => return Ok(Choice::Skip),
                Key::Char(typed)
                    if let Some(key) =
                        KEYS.iter().find(|key| key.0.eq_ignore_ascii_case(&typed)) =>
                {
                    break key.2;
                }
                _ => {}
            }
        };
        write!(
            out,
            "{BOLD}{disposition}{BOLD:#} {DIM}(a reason is optional; Enter saves, Ctrl-D goes back){DIM:#} > "
        )?;
        out.flush()?;
        let mut reason = Vec::new();
        io::stdin().lock().read_until(b'\n', &mut reason)?;
        if reason.ends_with(b"\n") {
            return Ok(Choice::Decide(
                disposition,
                String::from_utf8_lossy(&reason).into(),
            ));
        }
        writeln!(out)?;
    }
}
