//! The columns and fields of `list`, `findings` and `stats`.

use super::records::{self, Field};
use super::stats::{self, Stats, duration, percent, rounded, share};
use super::stored::Text;
use super::table::{self, Column, Fit};
use super::{Filter, Format, Located, Row};
use crate::report::terminal::{self, BAD, BOLD, DIM, GOOD, WARN};
use anstyle::Style;
use extrev_policy::finding::Disposition;
use extrev_policy::outcome::{Kind, Status};
use extrev_policy::text::{self, count};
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

impl Listing {
    pub fn runs(&self, out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
        let columns: [Column<&Row>; _] = [
            ("TIME (UTC)", Fit::Spare, |run| (DIM, run.when())),
            ("RUN", Fit::Whole, |run| (PLAIN, run.run_id.line())),
            ("REVIEWER", Fit::Cut, |run| (PLAIN, run.member())),
            ("RESULT", Fit::Whole, |run| result_cell(run)),
            ("SUBJECT", Fit::Spare, |run| (PLAIN, run.subject().line())),
        ];
        let fields: [Field<&Row>; _] = [
            ("run_id", |run| given(run.run_id)),
            ("timestamp", |run| given(run.timestamp)),
            ("kind", |run| json!(run.kind())),
            ("subject", |run| given(run.subject())),
            ("reviewer", |run| json!(run.reviewer())),
            ("role", |run| given(run.role)),
            ("model", |run| given(run.model)),
            ("group", |run| given(run.group)),
            ("status", |run| json!(run.status())),
            ("cause", |run| given(run.cause)),
            ("reported_by_caller", |run| {
                json!(run.reported_by_caller.parse() == Some(true))
            }),
            ("findings", |run| json!(run.findings.len())),
            ("undecided", |run| json!(run.undecided())),
            ("millis", |run| number(run.receipt.millis)),
            ("input_tokens", |run| number(run.receipt.usage.input_tokens)),
            ("output_tokens", |run| {
                number(run.receipt.usage.output_tokens)
            }),
        ];
        let answer = Answer {
            noun: "run",
            columns: &columns,
            fields: &fields,
        };
        answer.write(
            out,
            self.format,
            self.filter.runs(rows).take(self.limit()),
            || self.filter.runs(rows).count(),
        )
    }

    pub fn findings(&self, out: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
        let columns: [Column<Located>; _] = [
            ("RUN", Fit::Group, |at| (PLAIN, at.run.run_id.line())),
            ("ID", Fit::Whole, |at| (DIM, at.finding.id.line())),
            ("SEVERITY", Fit::Whole, |at| {
                (
                    terminal::severity(at.finding.severity()),
                    at.finding.severity().to_string(),
                )
            }),
            ("DECISION", Fit::Cut, |at| {
                match at.finding.disposition.line() {
                    _ if at.finding.is_dismissed_repeat() => (DIM, "dismissed".into()),
                    none if none.is_empty() => (DIM, "-".into()),
                    decision => (PLAIN, decision),
                }
            }),
            ("TITLE", Fit::Cut, |at| {
                (
                    if at.run.awaits(at.finding) {
                        BOLD
                    } else {
                        PLAIN
                    },
                    at.finding.title.line(),
                )
            }),
            ("PLACE", Fit::Spare, |at| {
                (DIM, text::line(&at.finding.finding().place()))
            }),
        ];
        let fields: [Field<Located>; _] = [
            ("run_id", |at| given(at.run.run_id)),
            ("timestamp", |at| given(at.run.timestamp)),
            ("subject", |at| given(at.run.subject())),
            ("reviewer", |at| json!(at.run.reviewer())),
            ("role", |at| given(at.run.role)),
            ("status", |at| json!(at.run.status())),
            ("id", |at| given(at.finding.id)),
            ("severity", |at| json!(at.finding.severity())),
            ("title", |at| given(at.finding.title)),
            ("category", |at| given(at.finding.category)),
            ("location", |at| given(at.finding.location)),
            ("file", |at| given(at.finding.file)),
            ("line", |at| number(at.finding.line)),
            ("evidence", |at| given(at.finding.evidence)),
            ("state", |at| given(at.finding.state)),
            ("disposition", |at| given(at.finding.disposition)),
            ("disposition_reason", |at| {
                given(at.finding.disposition_reason)
            }),
            ("description", |at| given(at.finding.description)),
            ("quote", |at| given(at.finding.quote)),
        ];
        let answer = Answer {
            noun: "finding",
            columns: &columns,
            fields: &fields,
        };
        answer.write(
            out,
            self.format,
            self.filter.findings(rows).take(self.limit()),
            || self.filter.count_findings(rows),
        )
    }

    fn limit(&self) -> usize {
        let default = (self.format == Format::Table).then_some(TABLE_ROWS);
        self.limit
            .or(default)
            .filter(|limit| *limit > 0)
            .unwrap_or(usize::MAX)
    }
}

pub fn stats(out: &mut dyn Write, rows: &[Row], filter: &Filter, format: Format) -> io::Result<()> {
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
    let members = stats::by_member(rows, filter);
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
    answer.write(out, format, members.into_iter(), || total)?;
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
        ("FINDINGS", Fit::Number, |of| {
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
        total: impl FnOnce() -> usize,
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
        match total() {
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

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Clean,
    Open,
    Failed,
    Neutral,
}

/// What came of a run, as a safe line. Only a completed review that leaves nothing open is ever called clean.
pub fn result(run: &Row) -> (Tone, String) {
    match (run.status(), run.findings.len(), run.undecided()) {
        (Status::Error | Status::Unparsable, ..) => (Tone::Failed, run.outcome()),
        (Status::Skipped, ..) => (Tone::Neutral, run.outcome()),
        (_, 0, _) if run.still_open() > 0 => {
            (Tone::Open, format!("none new, {} open", run.still_open()))
        }
        (_, 0, _) => match run.kind() {
            Kind::Review | Kind::Audit => (Tone::Clean, "no findings".into()),
            Kind::Ask => (Tone::Neutral, "answered".into()),
            Kind::Plan => (Tone::Neutral, "planned".into()),
            Kind::Council => (
                Tone::Neutral,
                text::brief(&format!("council {}", run.step.get()), 40),
            ),
        },
        (_, all, 0) => (Tone::Neutral, count(all, "finding")),
        (_, all, undecided) => (Tone::Open, format!("{undecided} of {all} undecided")),
    }
}

fn result_cell(run: &Row) -> (Style, String) {
    match result(run) {
        (Tone::Clean, words) => (GOOD, words),
        (Tone::Open, words) => (WARN, words),
        (Tone::Failed, words) => (BAD, words),
        (Tone::Neutral, words) => (PLAIN, words),
    }
}

fn given(field: Text) -> Value {
    if field.is_null() {
        Value::Null
    } else {
        field.get().into()
    }
}

fn number(field: Text) -> Value {
    field.parse::<u64>().into()
}
