//! The form that Correctless's `/creview-spec` reads, and that any agent is given.

use super::{Item, Report, notes, receipt};
use crate::history::{Place, Recorded};
use crate::random;
use extrev_policy::fence::Fence;
use extrev_policy::finding::Finding;
use extrev_policy::outcome::{Cause, Status};
use extrev_policy::text;
use extrev_record::run::Run;
use std::fmt::Write;
use std::mem;

const MAX_QUOTED_LINES: usize = 12;
const MAX_NAMED_FILES: usize = 200;
/// Of an earlier round's description, which the agent has been given before.
const MAX_EARLIER_BYTES: usize = 600;
const NO_COST: &str = "external cost unavailable";

/// `more` is a labelled text to put inside the fence.
pub(super) fn render(report: &Report, more: Option<(String, String)>) -> String {
    let is_foreign = report.outcome.runs.iter().any(Recorded::is_foreign);
    let skipped = report.runs().all(|run| run.status == Status::Skipped);
    let mut prose = report.prose();
    prose.extend(more);
    let mut failure = report.why_unanswered().or(report.failure());
    if let Some(why) = &mut failure
        && let Some(pointer) = in_place_of_reason(report, is_foreign)
    {
        prose.push(("reason".into(), mem::replace(why, pointer.into())));
    }
    let status = match failure {
        Some(why) if skipped => format!("skipped ({why})"),
        Some(why) => format!("error ({why})"),
        None if is_foreign => format!("ran. {NO_COST}"),
        None => format!(
            "ran. {}",
            Vec::from_iter(report.runs().map(cost)).join("; ")
        ),
    };

    let mut out =
        format!("external-review status: {status}. Disable with require_external_review:false.\n");
    if is_foreign {
        out += "external-review note: your extrev is not known to have written this record, so all that it says is below\n";
        prose.push(("record".into(), runs(report)));
    } else {
        out += &runs(report);
    }
    if report.seeks_findings() {
        let _ = writeln!(out, "external-review verdict: {}", report.verdict());
    }
    let mut files = notes::on_files(report.outcome);
    if !files.is_empty() {
        let count = text::count(files.len(), "file");
        let _ = writeln!(
            out,
            "external-review note: not reviewed in full: {count}, named below"
        );
        if files.len() > MAX_NAMED_FILES {
            let more = files.split_off(MAX_NAMED_FILES).len();
            files.push(format!("and {more} more, which `--format json` names"));
        }
        prose.push(("changed files".into(), files.join("\n")));
    }
    let (items, unlisted) = report.shortlist();
    let mut notes = report.notes_on_runs.clone();
    if is_foreign && !notes.is_empty() {
        prose.push(("notes".into(), mem::take(&mut notes).join("\n")));
    }
    for note in notes.iter().chain(&unlisted) {
        let _ = writeln!(out, "external-review note: {note}");
    }

    if report.runs().any(Run::is_completed) || !prose.is_empty() || !items.is_empty() {
        let mut fence = Fence::open(random::nonce());
        for item in items {
            add_item(&mut fence, report, item);
        }
        for (label, text) in &prose {
            fence.prose(label, text);
        }
        out += &fence.close();
    }
    let result = if skipped { "skipped" } else { "ran" };
    out + &format!("EXTREV_RESULT={result}\n")
}

/// What the status line says where the reason itself would pass for extrev's own words.
fn in_place_of_reason(report: &Report, is_foreign: bool) -> Option<&'static str> {
    if is_foreign {
        Some("the reason is below")
    } else if report.runs().any(|run| run.cause == Some(Cause::Snapshot)) {
        // Such a reason can name files or quote git.
        Some("the project could not be read; the reason is below")
    } else {
        None
    }
}

/// Each run's id and receipt.
fn runs(report: &Report) -> String {
    let mut out = String::new();
    for recorded in &report.outcome.runs {
        let run = recorded.run();
        if matches!(recorded.place(), Place::History) {
            let mut name = run.run_id.clone();
            if report.is_panel() {
                name += &format!(" ({})", run.member());
            }
            let _ = writeln!(out, "external-review run: {}", text::line(&name));
        }
        if let Some(line) = receipt::line(run) {
            let _ = writeln!(out, "external-review receipt: {line}");
        }
    }
    out
}

/// One line as Correctless knows it, and under that the rest of the description and the quote.
fn add_item(fence: &mut Fence, report: &Report, item: &Item) {
    let finding = &item.finding;

    // `EXT-n` is unique only within one run.
    let is_named_by_run = !item.is_earlier() && !report.is_panel();
    let id = if is_named_by_run {
        &finding.id
    } else {
        item.problem.as_str()
    };
    let description = if item.is_earlier() {
        text::brief(&finding.description, MAX_EARLIER_BYTES)
    } else {
        text::block(&finding.description)
    };
    let (first_line, rest) = description.split_once('\n').unwrap_or((&description, ""));

    let mut line = format!(
        "[{id} {}] {}: {first_line} (location: {})",
        finding.severity, finding.title, finding.location
    );
    for tag in item.tags(report.is_panel()) {
        let _ = write!(line, " [{tag}]");
    }
    fence.item(&line);
    fence.more(rest);
    for other in item.other_wordings() {
        let Finding {
            title, description, ..
        } = other.finding;
        fence.more(&format!("{} says: {title}: {description}", other.by));
    }
    if !item.is_earlier() {
        fence.quote(&finding.quote, MAX_QUOTED_LINES);
    }
    if is_named_by_run {
        fence.remark(&format!("problem {}", item.problem));
    }
}

fn cost(run: &Run) -> String {
    let Some((receipt, Some(usage))) = run.receipt.as_ref().map(|receipt| (receipt, receipt.usage))
    else {
        return NO_COST.into();
    };
    let to = match receipt.endpoint.as_str() {
        "" => run.reviewer().vendor(),
        endpoint => endpoint,
    };
    let (tokens, reviewer) = (usage.input_tokens, run.reviewer());
    format!(
        "approx cost: {tokens} input tokens ({reviewer}/{})",
        text::line(to)
    )
}
