//! The columns and fields of `list`, `findings` and `stats`.

use super::describe::{self, Tone};
use super::records::{self, Field};
use super::stats::{self, Stats, duration, percent, rounded, share};
use super::table::{self, Column, Fit};
use super::{Filter, Format, Found};
use crate::report::terminal::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::report::undecided_by_run;
use anstyle::Style;
use extrev_policy::finding::Disposition;
use extrev_policy::outcome::Usage;
use extrev_policy::text::{self, count};
use extrev_record::run::Run;
use extrev_record::timeline::{Entry, Timeline};
use extrev_record::verdict::Rules;
use serde_json::{Value, json};
use std::io::{self, Write};

const PLAIN: Style = Style::new();
const TABLE_ROWS: usize = 30;

#[derive(clap::Args)]
pub struct Listing {
    #[arg(long, default_value = "table")]
    pub format: Format,
    /// At most so many, newest first; 0 for all [default: 30 in a table, otherwise all]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filter: Filter,
}

/// A run in a list.
struct Row<'a> {
    timeline: &'a Timeline,
    entry: &'a Entry,
    run: &'a Run,
    undecided: usize,
}

impl Row<'_> {
    fn usage(&self) -> Option<Usage> {
        self.run.receipt.as_ref()?.usage
    }
}

impl Listing {
    pub fn runs(&self, out: &mut dyn Write, timeline: &Timeline) -> io::Result<()> {
        let columns: [Column<Row>; _] = [
            ("TIME (UTC)", Fit::Spare, |row| {
                (DIM, describe::when(row.run))
            }),
            ("RUN", Fit::Whole, |row| {
                (PLAIN, text::line(&row.run.run_id))
            }),
            ("REVIEWER", Fit::Cut, |row| {
                (PLAIN, describe::member(row.run))
            }),
            ("RESULT", Fit::Whole, result_cell),
            ("SUBJECT", Fit::Spare, |row| {
                (PLAIN, describe::subject(row.run))
            }),
        ];
        let fields: [Field<Row>; _] = [
            ("run_id", |row| given(&row.run.run_id)),
            ("timestamp", |row| given(&row.run.timestamp)),
            ("kind", |row| json!(row.run.kind)),
            ("subject", |row| given(describe::label(row.run))),
            ("reviewer", |row| json!(describe::reviewer(row.run))),
            ("role", |row| given(&row.run.role)),
            ("model", |row| given(&row.run.model)),
            ("group", |row| given(&row.run.group)),
            ("status", |row| json!(row.run.status)),
            ("cause", |row| json!(row.run.cause)),
            ("reported_by_caller", |row| {
                json!(row.run.reported_by_caller)
            }),
            ("findings", |row| json!(row.run.findings.len())),
            ("undecided", |row| json!(row.undecided)),
            ("millis", |row| json!(stats::millis(row.run))),
            ("input_tokens", |row| {
                json!(row.usage().map(|usage| usage.input_tokens))
            }),
            ("output_tokens", |row| {
                json!(row.usage().map(|usage| usage.output_tokens))
            }),
            ("branch", |row| branch(row.run)),
            ("verdict", |row| {
                json!(
                    row.timeline
                        .judge_run(row.entry, Rules::default())
                        .verdict
                        .kind()
                )
            }),
        ];
        let undecided = undecided_by_run(timeline);
        let entries = self.filter.runs(timeline);
        let rows = entries.iter().take(self.limit()).map(|entry| Row {
            timeline,
            entry,
            run: &entry.run,
            undecided: undecided.get(&entry.position).copied().unwrap_or(0),
        });
        let answer = Answer {
            noun: "run",
            columns: &columns,
            fields: &fields,
        };
        answer.write(out, self.format, rows, entries.len())
    }

    pub fn findings(&self, out: &mut dyn Write, timeline: &Timeline) -> io::Result<()> {
        let columns: [Column<Found>; _] = [
            ("SUBJECT", Fit::Group, |found| {
                (PLAIN, describe::subject(found.run()))
            }),
            ("PROBLEM", Fit::Whole, |found| {
                (PLAIN, found.problem.id.to_string())
            }),
            ("SEVERITY", Fit::Whole, |found| {
                let severity = found.problem.severity;
                (terminal::severity(severity), severity.to_string())
            }),
            ("STATE", Fit::Whole, |found| {
                (
                    if found.problem.is_open() { PLAIN } else { DIM },
                    found.standing().into(),
                )
            }),
            ("TITLE", Fit::Cut, |found| {
                let style = if found.problem.awaits_decision() {
                    BOLD
                } else {
                    PLAIN
                };
                (style, text::line(&found.finding().title))
            }),
            ("PLACE", Fit::Spare, |found| {
                (DIM, text::line(&found.finding().place()))
            }),
        ];
        let fields: [Field<Found>; _] = [
            ("run_id", |found| given(&found.run().run_id)),
            ("timestamp", |found| given(&found.run().timestamp)),
            ("subject", |found| given(describe::label(found.run()))),
            ("reviewer", |found| json!(describe::reviewer(found.run()))),
            ("role", |found| given(&found.run().role)),
            ("status", |found| json!(found.run().status)),
            ("id", |found| given(&found.finding().id)),
            ("severity", |found| json!(found.problem.severity)),
            ("title", |found| given(&found.finding().title)),
            ("category", |found| given(&found.finding().category)),
            ("location", |found| given(&found.finding().location)),
            ("file", |found| given(&found.finding().file)),
            ("line", |found| json!(found.finding().line)),
            ("evidence", |found| json!(found.finding().evidence)),
            ("state", |found| json!(found.problem.state)),
            ("disposition", |found| json!(found.disposition())),
            ("disposition_reason", |found| given(found.reason())),
            ("description", |found| given(&found.finding().description)),
            ("quote", |found| given(&found.finding().quote)),
            ("problem", |found| json!(found.problem.id)),
            ("reports", |found| json!(found.problem.reports().count())),
            ("branch", |found| branch(found.run())),
        ];
        let problems = self.filter.problems(timeline, None);
        let answer = Answer {
            noun: "problem",
            columns: &columns,
            fields: &fields,
        };
        answer.write(
            out,
            self.format,
            problems.iter().copied().take(self.limit()),
            problems.len(),
        )?;
        match self.filter.count_passed_over(timeline) {
            fixed @ 1.. if self.format == Format::Table => writeln!(
                out,
                "{DIM}And {fixed} fixed, which --state fixed shows.{DIM:#}"
            ),
            _ => Ok(()),
        }
    }

    fn limit(&self) -> usize {
        let default = (self.format == Format::Table).then_some(TABLE_ROWS);
        self.limit
            .or(default)
            .filter(|limit| *limit > 0)
            .unwrap_or(usize::MAX)
    }
}

pub fn stats(
    out: &mut dyn Write,
    timeline: &Timeline,
    filter: &Filter,
    format: Format,
) -> io::Result<()> {
    let fields: [Field<Stats>; _] = [
        ("reviewer", |of| json!(of.reviewer)),
        ("role", |of| {
            json!(Some(&of.role).filter(|role| !role.is_empty()))
        }),
        ("runs", |of| json!(of.runs)),
        ("failed", |of| json!(of.failed())),
        ("failures", |of| json!(of.failures)),
        ("millis", |of| json!(of.millis)),
        ("median_millis", |of| json!(of.median_millis)),
        ("input_tokens", |of| json!(of.input_tokens)),
        ("output_tokens", |of| json!(of.output_tokens)),
        ("findings", |of| json!(of.findings)),
        ("decided", |of| json!(of.decided())),
        ("accepted", |of| json!(of.with(Disposition::Accepted))),
        ("modified", |of| json!(of.with(Disposition::Modified))),
        ("accepted_share", |of| {
            json!(share(of.accepted(), of.decided()))
        }),
        ("quoted", |of| json!(of.quoted)),
        ("evidence_found", |of| json!(of.found)),
        ("evidence_share", |of| json!(share(of.found, of.quoted))),
    ];
    let members = stats::by_member(timeline, filter);
    let failures = Vec::from_iter(
        members
            .iter()
            .filter_map(Stats::causes)
            .filter(|_| format == Format::Table),
    );
    let (answer, total) = (
        Answer {
            noun: "run",
            columns: &stats_columns(),
            fields: &fields,
        },
        members.len(),
    );
    answer.write(out, format, members.into_iter(), total)?;
    if failures.is_empty() {
        Ok(())
    } else {
        writeln!(out, "\n{}", failures.join("\n"))
    }
}

/// The page shows the same table.
pub fn stats_columns<'a>() -> [Column<Stats<'a>>; 10] {
    [
        ("REVIEWER", Fit::Whole, |of| (BOLD, of.member())),
        ("RUNS", Fit::Number, |of| (PLAIN, of.runs.to_string())),
        ("FAILED", Fit::Number, |of| {
            (
                if of.failed() > 0 { WARN } else { PLAIN },
                of.failed().to_string(),
            )
        }),
        ("TIME", Fit::Number, |of| {
            (
                PLAIN,
                duration(Some(of.millis).filter(|millis| *millis > 0)),
            )
        }),
        ("MEDIAN", Fit::Number, |of| {
            (PLAIN, duration(of.median_millis))
        }),
        ("TOKENS IN", Fit::Number, |of| {
            (PLAIN, rounded(of.input_tokens))
        }),
        ("OUT", Fit::Number, |of| (PLAIN, rounded(of.output_tokens))),
        ("PROBLEMS", Fit::Number, |of| {
            (PLAIN, of.findings.to_string())
        }),
        ("ACCEPTED", Fit::Number, |of| {
            (PLAIN, percent(of.accepted(), of.decided()))
        }),
        ("EVIDENCE", Fit::Number, |of| {
            (PLAIN, percent(of.found, of.quoted))
        }),
    ]
}

struct Answer<'c, T> {
    noun: &'static str,
    columns: &'c [Column<T>],
    fields: &'c [Field<T>],
}

impl<T> Answer<'_, T> {
    fn write(
        &self,
        out: &mut dyn Write,
        format: Format,
        items: impl Iterator<Item = T>,
        total: usize,
    ) -> io::Result<()> {
        let items = match format {
            Format::Jsonl => return records::json_lines(out, self.fields, items),
            Format::Csv => return records::csv(out, self.fields, items),
            Format::Table => Vec::from_iter(items),
        };
        if items.is_empty() {
            return writeln!(out, "No {}s.", self.noun);
        }
        table::write(out, self.columns, &items)?;
        match total {
            all if all == items.len() => Ok(()),
            all => writeln!(
                out,
                "{DIM}The newest {} of {}; --limit 0 shows all.{DIM:#}",
                items.len(),
                count(all, self.noun)
            ),
        }
    }
}

fn result_cell(row: &Row) -> (Style, String) {
    match describe::result(row.timeline, row.entry) {
        (Tone::Clean, words) => (GOOD, words),
        (Tone::Open, words) => (WARN, words),
        (Tone::Failed, words) => (BAD, words),
        (Tone::Neutral, words) => (PLAIN, words),
    }
}

fn given(field: &str) -> Value {
    if field.is_empty() {
        Value::Null
    } else {
        field.into()
    }
}

fn branch(run: &Run) -> Value {
    json!(run.subject.as_ref().and_then(|subject| subject.branch()))
}
