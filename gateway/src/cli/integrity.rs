//! `verify` and `repair`.

use super::asking::{self, SubjectFlags};
use super::output;
use super::sign_off::{Objection, SignOff};
use crate::error::{Context, Error, Exit, Result, shown};
use crate::history::{History, Verified};
use crate::random;
use crate::report::Format;
use crate::report::terminal::{BAD, DIM, GOOD, WARN};
use crate::run::{Reach, Setting};
use crate::subject::Subject;
use crate::workspace::Workspace;
use extrev_policy::fence::Fence;
use extrev_policy::finding::Severity;
use extrev_policy::secrets::KnownValues;
use extrev_policy::text::{self, count};
use extrev_record::chain::{Fault, Harm, Report};
use extrev_record::verdict::VerdictKind;
use std::path::PathBuf;

/// Of each kind, in the text form.
const MAX_LISTED: usize = 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check that the history is as extrev wrote it, or that a subject was reviewed and has no open blocker
    Verify(Verify),
    /// Recover a history that was cut short or has merge conflicts, and take in results that were kept aside
    Repair {
        /// Go on in spite of the faults that `verify` finds now. They and the reason stay on record
        #[arg(long, value_name = "REASON", value_parser = reason)]
        accept: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Verify {
    /// Check against this head, as `verify` printed it on the machine that wrote the history
    #[arg(long, value_name = "HASH", value_parser = head)]
    head: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    subject: SubjectFlags,
    /// Exit 1 on an open finding at or above this: blocking, high, medium or low [default: blocking]
    #[arg(long, value_name = "SEVERITY", value_parser = asking::severity, requires = "subject")]
    fail_on: Option<Severity>,
    /// As it was given to `review`, where it added a file to the subject
    #[arg(long, value_name = "PATH", requires = "subject")]
    show: Vec<PathBuf>,
}

fn head(word: &str) -> Result<String, &'static str> {
    let is_hash =
        word.trim().len() == 64 && word.trim().bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash
        .then(|| word.trim().to_ascii_lowercase())
        .ok_or("expected the 64 hex digits that `extrev verify` prints")
}

fn reason(words: &str) -> Result<String, &'static str> {
    Some(text::line(words))
        .filter(|words| !words.trim().is_empty())
        .ok_or("say why, for whoever reads the history")
}

impl Command {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        match self {
            Self::Verify(verify) => verify.run(workspace),
            Self::Repair { accept } => repair(History::of(workspace), accept.as_deref()),
        }
    }
}

impl Verify {
    fn run(self, workspace: &Workspace) -> Result<Exit> {
        let subject = self.read_subject(workspace)?;
        let Verified { report, timeline } =
            History::of(workspace).verify(self.head.as_deref(), subject.is_some())?;
        let threshold = self.fail_on.unwrap_or(Severity::Blocking);
        let sign_off = match &subject {
            Some(subject) => Some(SignOff::of(
                workspace,
                subject,
                &report,
                timeline.as_ref(),
                threshold,
            )?),
            None => None,
        };
        let ok = report.faults.is_empty()
            && sign_off
                .iter()
                .all(|sign_off| sign_off.verdict == VerdictKind::Pass);

        let mut lines = summary(&report);
        if self.json {
            let mut json = serde_json::to_value(&report).step("encode the result")?;
            json["ok"] = ok.into();
            json["subject"] = serde_json::to_value(&sign_off).step("encode the result")?;
            lines = vec![text::json(&json.to_string())];
        } else if let Some((sign_off, subject)) = sign_off.zip(subject) {
            let label = text::line(&subject.note.label);
            let closed = format!("nothing {threshold} or above is open");
            lines.extend(objection_lines(&sign_off.objections));
            lines.push(match sign_off.runs.last() {
                _ if !ok => format!("{BAD}not passed:{BAD:#} {label}"),
                Some(run) => format!("{GOOD}passed:{GOOD:#} run {run} reviewed {label}; {closed}"),
                None => format!("{GOOD}passed:{GOOD:#} {label} needs no reviewer; {closed}"),
            });
        }
        output::print(&(lines.join("\n") + "\n"))?;
        Ok(if ok { Exit::Done } else { Exit::No })
    }

    fn read_subject(&self, workspace: &Workspace) -> Result<Option<Subject>> {
        let Some(choice) = self.subject.choice() else {
            return Ok(None);
        };
        let reach = Reach {
            show: self.show.clone(),
            ..Reach::default()
        };
        let setting = Setting::load(workspace, &reach)?;
        setting.project.clone()?;
        Subject::read(setting.reader(), &choice, &mut KnownValues::default()).map(Some)
    }
}

/// On a pipe, the words that are not extrev's own stand in a fence.
fn objection_lines(objections: &[Objection]) -> Vec<String> {
    let is_pipe = output::default_format() == Format::Fenced;
    let (mut plain, mut quoted) = (Vec::new(), Vec::new());
    for objection in objections {
        match &objection.outside_fence {
            Some(own_words) if is_pipe => {
                plain.push(own_words);
                quoted.push(&objection.text);
            }
            _ => plain.push(&objection.text),
        }
    }
    let mut lines = listed(&format!("{BAD}no:{BAD:#}"), &plain);
    if !quoted.is_empty() {
        let mut fence = Fence::open(random::nonce());
        for text in quoted.iter().take(MAX_LISTED) {
            fence.item(text);
        }
        lines.push(fence.close().trim_end().to_owned());
    }
    lines
}

fn summary(report: &Report) -> Vec<String> {
    let Report {
        runs,
        unchained,
        unvouched,
        faults,
        ..
    } = report;
    let mut lines = Vec::from_iter(report.head.iter().map(|head| format!("head {head}")));
    let is_damaged = faults.iter().any(|fault| fault.harm == Harm::Damaged);
    if !is_damaged {
        let own = runs - unchained - unvouched;
        lines.push(format!(
            "{}: {own} under the head, {unvouched} not vouched for, {unchained} unchained",
            count(*runs, "run")
        ));
    }
    let (note, moved) = (
        format!("{DIM}note:{DIM:#}"),
        format!("{WARN}moved by git:{WARN:#}"),
    );
    if !report.anchored && report.head.is_some() {
        let way_out = "so the chain was only checked against itself; --head HASH supplies one";
        lines.push(format!(
            "{note} there is no head on this machine, {way_out}"
        ));
    }
    let by_git = |fault: &Fault| match fault.harm {
        Harm::Foreign => format!(
            "{} came with a commit, and is not vouched for",
            fault.record
        ),
        _ => format!(
            "{} is in another commit, not in this checkout",
            fault.record
        ),
    };
    lines.extend(listed(&note, &report.notes));
    lines.extend(listed(
        &moved,
        &Vec::from_iter(report.moved.iter().map(by_git)),
    ));
    lines.extend(listed(
        &format!("{WARN}accepted:{WARN:#}"),
        &report.accepted,
    ));
    lines.extend(listed(&format!("{BAD}fault:{BAD:#}"), faults));
    lines.push(match faults.len() {
        0 => format!("{GOOD}no faults{GOOD:#}"),
        _ if is_damaged => "run `extrev repair`".into(),
        n => format!(
            "{}; restore the file, or go on with `extrev repair --accept REASON`",
            count(n, "fault")
        ),
    });
    lines
}

fn listed(label: &str, items: &[impl std::fmt::Display]) -> Vec<String> {
    let more = items.len().saturating_sub(MAX_LISTED);
    let more =
        (more > 0).then(|| format!("{label} and {more} more; `extrev verify --json` lists all"));
    items
        .iter()
        .take(MAX_LISTED)
        .map(|item| format!("{label} {item}"))
        .chain(more)
        .collect()
}

fn repair(history: History, accept: Option<&str>) -> Result<Exit> {
    let repair = history.repair()?;
    repair
        .warnings
        .iter()
        .for_each(|warning| output::warn(warning));
    let mut lines = Vec::from_iter(repair.recovered.iter().map(|(damage, runs, original)| {
        format!(
            "{damage}; recovered {}, and kept the original as {}",
            count(*runs, "run"),
            shown(original)
        )
    }));
    lines.extend(repair.taken_in.iter().map(|(run_id, is_own)| {
        format!(
            "took in run {run_id}{}",
            if *is_own {
                ""
            } else {
                ", which your extrev is not known to have written"
            }
        )
    }));
    let mut report = history.verify(None, false)?.report;
    if let Some(reason) = accept {
        // A record that git moved away stops `verify --spec`, so it can be accepted too.
        let away = report
            .moved
            .into_iter()
            .filter(|fault| fault.harm == Harm::Removed);
        let faults = Vec::from_iter(report.faults.into_iter().chain(away));
        if faults.is_empty() && lines.is_empty() {
            return Err(Error::no("there is no fault to accept"));
        } else if !faults.is_empty() {
            history
                .accept(&faults, reason)?
                .inspect(|warning| output::warn(warning));
        }
        report = history.verify(None, false)?.report;
    } else if lines.is_empty() {
        lines.push("nothing to repair".into());
    }
    lines.extend(summary(&report));
    output::print(&(lines.join("\n") + "\n"))
}
