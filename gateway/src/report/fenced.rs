//! The form that Correctless's `/creview-spec` reads, and that any agent is given.

use super::{Report, notes, receipt};
use crate::history::Place;
use crate::random;
use extrev_policy::fence::Fence;
use extrev_policy::outcome::{Cause, Status};
use extrev_policy::text;
use extrev_record::run::Run;
use std::fmt::Write;
use std::mem;

pub(super) fn render(report: &Report) -> String {
    let skipped = report.runs().all(|run| run.status == Status::Skipped);
    let (mut prose, mut failure) = (report.prose(), report.failure());
    // Such a reason can name files or quote git, and outside the fence that would pass for extrev's own words.
    if let Some(why) = failure
        .as_mut()
        .filter(|_| report.runs().any(|run| run.cause == Some(Cause::Snapshot)))
    {
        prose.push((
            "reason".into(),
            mem::replace(
                why,
                "the project could not be read; the reason is below".into(),
            ),
        ));
    }
    let status = match failure {
        Some(why) => format!("{} ({why})", if skipped { "skipped" } else { "error" }),
        None => format!(
            "ran. {}",
            Vec::from_iter(report.runs().map(cost)).join("; ")
        ),
    };
    let mut out =
        format!("external-review status: {status}. Disable with require_external_review:false.\n");
    for recorded in &report.outcome.runs {
        let run = recorded.run();
        if matches!(recorded.place(), Place::History) {
            let by = if report.is_panel() {
                format!(" ({})", run.member())
            } else {
                String::new()
            };
            let _ = writeln!(
                out,
                "external-review run: {}",
                text::line(&format!("{}{by}", run.run_id))
            );
        }
        out.extend(receipt::line(run).map(|line| format!("external-review receipt: {line}\n")));
    }
    let (files, mut notes) = (
        notes::on_files(report.outcome),
        notes::on_runs(report.outcome),
    );
    if !files.is_empty() {
        notes.insert(
            0,
            format!(
                "not reviewed in full: {}, named below",
                text::count(files.len(), "file")
            ),
        );
        prose.push(("changed files".into(), files.join("\n")));
    }
    out.extend(
        notes
            .iter()
            .map(|note| format!("external-review note: {note}\n")),
    );
    if report.runs().any(|run| run.status == Status::Completed)
        || !prose.is_empty()
        || !report.items.is_empty()
    {
        let mut fence = Fence::open(random::nonce());
        for item in &report.items {
            let (finding, tags) = (
                item.finding,
                String::from_iter(report.tags(item).iter().map(|tag| format!(" [{tag}]"))),
            );
            let also = String::from_iter(
                item.also
                    .iter()
                    .map(|other| format!(" [{} says: {}]", other.by, other.finding.title)),
            );
            let head = format!("[{} {}] {}", finding.id, finding.severity, finding.title);
            fence.item(&format!(
                "{head}: {} (location: {}){tags}{also}",
                finding.description, finding.location
            ));
        }
        prose
            .iter()
            .for_each(|(label, text)| fence.prose(label, text));
        out.push_str(&fence.close());
    }
    out + if skipped {
        "EXTREV_RESULT=skipped\n"
    } else {
        "EXTREV_RESULT=ran\n"
    }
}

fn cost(run: &Run) -> String {
    let Some((receipt, usage)) = run
        .receipt
        .as_ref()
        .and_then(|receipt| Some((receipt, receipt.usage?)))
    else {
        return "external cost unavailable".into();
    };
    let to = if receipt.endpoint.is_empty() {
        run.reviewer().vendor()
    } else {
        &receipt.endpoint
    };
    format!(
        "approx cost: {} input tokens ({}/{})",
        usage.input_tokens,
        run.reviewer(),
        text::line(to)
    )
}
