//! A run's receipt: what it read, what left the machine, and what was kept in.

use extrev_policy::text::{self, count};
use extrev_record::run::Run;
use indicatif::BinaryBytes;
use std::collections::BTreeMap;

/// The label of a row that quotes a command or a file name of the reviewer's choosing.
pub const USED: &str = "used";

/// The one line that follows each review.
pub fn line(run: &Run) -> Option<String> {
    let (receipt, subject) = (run.receipt.as_ref()?, run.subject.as_ref()?);
    let sent = match receipt.requests {
        0 => "no vendor request".into(),
        n => format!(
            "{} ({}) to {}",
            count(n, "request"),
            BinaryBytes(receipt.bytes_sent),
            receipt.hosts.join(", ")
        ),
    };
    let used = if receipt.tool_calls == 0 {
        "no tool used".into()
    } else {
        count(receipt.tool_calls, "tool call")
    };
    let [hidden, redacted, refused] = [&receipt.hidden, &receipt.redacted, &receipt.refused]
        .map(|kinds| kinds.values().sum::<u64>());
    let short = |hash: &str| String::from_iter(hash.chars().take(8));
    let commit = if subject.commit.is_empty() {
        String::new()
    } else {
        format!(" at commit {}", short(&subject.commit))
    };
    let version = format!("content {}{commit}", short(&subject.hash));
    Some(text::line(&format!(
        "{sent}; {used}; {hidden} hidden, {redacted} redacted, {refused} refused; {version}"
    )))
}

/// Every fact about a run, as a label and one safe line.
pub fn rows(run: &Run) -> Vec<(&'static str, String)> {
    let status = run.cause.map_or(run.status.to_string(), |cause| {
        format!("{} ({cause})", run.status)
    });
    let mut rows = vec![
        ("run", run.run_id.clone()),
        ("time", run.timestamp.clone()),
        ("status", status),
        (
            "reviewer",
            format!(
                "{} {}, model {}",
                run.member(),
                run.codex_version,
                run.model
            ),
        ),
        (
            "effort",
            run.effort
                .map(|effort| effort.to_string())
                .unwrap_or_default(),
        ),
        ("continues", run.continues.clone()),
        (
            "reported",
            if run.reported_by_caller {
                "by the caller; extrev did not see this review"
            } else {
                ""
            }
            .into(),
        ),
    ];
    if let Some(subject) = &run.subject {
        let facts = [
            ("subject", &subject.label),
            ("subject hash", &subject.hash),
            ("commit", &subject.commit),
            ("base", &subject.base),
        ];
        rows.extend(facts.map(|(label, fact)| (label, fact.clone())));
    }
    if let Some(receipt) = &run.receipt {
        let kinds = |kinds: &BTreeMap<String, u64>| match Vec::from_iter(
            kinds.iter().map(|(kind, n)| format!("{kind}: {n}")),
        ) {
            none if none.is_empty() => "nothing".to_owned(),
            some => some.join(", "),
        };
        let (sent, received) = (
            BinaryBytes(receipt.bytes_sent),
            BinaryBytes(receipt.bytes_received),
        );
        let tokens = receipt
            .usage
            .map(|usage| format!("{} in, {} out", usage.input_tokens, usage.output_tokens));
        rows.extend([
            (
                "snapshot",
                format!(
                    "{}, hash {}",
                    count(receipt.files, "file"),
                    receipt.snapshot
                ),
            ),
            ("layers", receipt.layers.join(", ")),
            ("widened by", receipt.widened.join(", ")),
            (
                "hosts",
                if receipt.hosts.is_empty() {
                    "none: no vendor request".into()
                } else {
                    receipt.hosts.join(", ")
                },
            ),
            (
                "requests",
                format!("{} ({sent} sent, {received} received)", receipt.requests),
            ),
            ("tokens", tokens.unwrap_or_default()),
            ("took", format!("{:.1} s", receipt.millis as f64 / 1000.0)),
            ("hidden", kinds(&receipt.hidden)),
            ("redacted", kinds(&receipt.redacted)),
            ("refused", kinds(&receipt.refused)),
            (
                "tool calls",
                if receipt.tool_calls == 0 {
                    "none: no tool used".into()
                } else {
                    receipt.tool_calls.to_string()
                },
            ),
        ]);
        rows.extend(receipt.used.iter().map(|used| (USED, used.clone())));
    }
    rows.into_iter()
        .filter(|(_, fact)| !fact.is_empty())
        .map(|(label, fact)| (label, text::line(&fact)))
        .collect()
}
