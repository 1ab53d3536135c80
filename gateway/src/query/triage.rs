//! Walks through problems in a terminal and records a decision on each.

use super::{Filter, Found, describe};
use crate::error::{Context, Error, Result};
use crate::history::{History, Ruling, why_undecidable};
use crate::report::terminal::{self, BAD, BOLD, DIM, GOOD, WARN};
use console::{Key, Term};
use extrev_policy::finding::Disposition;
use extrev_policy::finding::Finding;
use extrev_policy::text::count;
use extrev_record::timeline::Timeline;
use nix::sys::termios::{FlushArg, tcflush};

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
            "triage needs a terminal; use `extrev findings --disposition none` and `extrev dismiss` instead",
        ));
    }
    walk(
        &mut anstream::stdout(),
        history,
        &history.timeline()?,
        filter,
    )
    .step("use the terminal")
}

fn walk(
    out: &mut impl Write,
    history: History,
    timeline: &Timeline,
    filter: &Filter,
) -> io::Result<()> {
    let problems = filter.problems(timeline, None);
    let total = problems.len();
    if total == 0 {
        return writeln!(out, "No problem awaits a decision.");
    }
    let mut saved = 0;
    for (number, found) in (1..).zip(&problems) {
        let run = found.run();
        let origin = [
            describe::subject(run),
            describe::member(run),
            describe::when(run),
        ]
        .join(" · ");
        writeln!(
            out,
            "\n{BOLD}{number} of {total}{BOLD:#} {DIM}· {origin}{DIM:#}"
        )?;
        writeln!(out, "{}", in_full(found))?;
        if let Some(why) = why_undecidable(timeline, &found.problem) {
            writeln!(out, "{WARN}Skipped:{WARN:#} {why}")?;
            continue;
        }
        let (disposition, reason) = match choose(out)? {
            Choice::Decide(disposition, reason) => (disposition, reason),
            Choice::Skip => continue,
            Choice::Quit => break,
        };
        let ruling = Ruling {
            value: Some(disposition),
            reason: &reason,
            seen: Some(found.problem.revision()),
            at_least: found.problem.severity,
        };
        match history.decide(found.problem.id.as_str(), ruling) {
            Ok(decided) => {
                saved += 1;
                writeln!(out, "{GOOD}Saved:{GOOD:#} {} is {disposition}", decided.id)?;
                if let Some(warning) = decided.warning {
                    writeln!(out, "{WARN}warning:{WARN:#} {warning}")?;
                }
            }
            Err(error) => writeln!(out, "{BAD}Not saved:{BAD:#} {error}")?,
        }
    }
    writeln!(
        out,
        "\n{BOLD}{} saved, {} left.{BOLD:#}",
        count(saved, "decision"),
        total - saved
    )
}

fn in_full(found: &Found) -> String {
    let mut tags = vec![found.evidence().to_owned()];
    tags.extend(found.recurrence());
    if !found.problem.awaits_decision() {
        tags.push(found.standing().into());
    }
    let finding = Finding {
        severity: found.problem.severity,
        ..found.finding().clone()
    };
    let mut out = terminal::finding(found.problem.id, &finding, &tags, true);
    for other in found.problem.agreeing() {
        out += &terminal::other_wording(&other.entry.run.member(), other.finding);
    }
    out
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
