//! What each reviewer and role has cost and found.

use super::row::{self, FindingRow};
use super::{Filter, Row};
use extrev_policy::finding::{Disposition, Evidence};
use extrev_policy::outcome::Status;
use extrev_policy::text;
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Stats<'a> {
    pub reviewer: Cow<'a, str>,
    pub role: Cow<'a, str>,
    pub runs: u64,
    /// Runs that were not completed, by cause, or by status where none is recorded.
    pub failures: BTreeMap<Cow<'a, str>, u64>,
    /// Of all runs, failed ones too.
    pub millis: u64,
    /// Of completed runs, since a quick failure says nothing of how long a review takes.
    pub median_millis: Option<u64>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub findings: u64,
    pub dismissed_repeats: u64,
    /// In the order of [`Disposition::ALL`].
    dispositions: [u64; Disposition::ALL.len()],
    pub quoted: u64,
    pub found: u64,
}

/// By reviewer and role. A calling agent's own turns are nobody's reviews, and are left out.
pub fn by_member<'a>(rows: &[Row<'a>], filter: &Filter) -> Vec<Stats<'a>> {
    let mut members = BTreeMap::<_, (Stats, Vec<u64>)>::new();
    for run in filter.runs(rows).filter(|run| !run.is_callers_turn()) {
        let (stats, times) = members.entry((run.reviewer(), run.role.get())).or_default();
        let (millis, usage) = (run.receipt.millis.parse(), &run.receipt.usage);
        stats.runs += 1;
        match run.status() {
            Status::Completed => times.extend(millis),
            status if run.cause.is_null() => {
                *stats.failures.entry(status.as_str().into()).or_default() += 1
            }
            _ => *stats.failures.entry(run.cause.get()).or_default() += 1,
        }
        stats.millis = stats.millis.saturating_add(millis.unwrap_or(0));
        stats.input_tokens = stats
            .input_tokens
            .saturating_add(usage.input_tokens.parse().unwrap_or(0));
        stats.output_tokens = stats
            .output_tokens
            .saturating_add(usage.output_tokens.parse().unwrap_or(0));
        run.findings
            .iter()
            .filter(|finding| filter.takes_finding(run, finding))
            .for_each(|finding| stats.count(finding));
    }
    let finished = |((reviewer, role), (stats, mut times)): (_, (Stats<'a>, Vec<u64>))| {
        times.sort_unstable();
        let median_millis = (!times.is_empty())
            .then(|| times[(times.len() - 1) / 2].midpoint(times[times.len() / 2]));
        Stats {
            reviewer,
            role,
            median_millis,
            ..stats
        }
    };
    members.into_iter().map(finished).collect()
}

impl Stats<'_> {
    fn count(&mut self, finding: &FindingRow) {
        self.findings += 1;
        self.dismissed_repeats += u64::from(finding.is_dismissed_repeat());
        if let Some(disposition) = finding.disposition.parse::<Disposition>() {
            self.dispositions[disposition as usize] += 1;
        }
        let evidence = finding.evidence.parse::<Evidence>();
        self.quoted += u64::from(evidence.is_some());
        self.found += u64::from(evidence == Some(Evidence::Found));
    }

    pub fn member(&self) -> String {
        row::member(&self.reviewer, &self.role)
    }

    pub fn failed(&self) -> u64 {
        self.failures.values().sum()
    }

    pub fn with(&self, disposition: Disposition) -> u64 {
        self.dispositions[disposition as usize]
    }

    pub fn decided(&self) -> u64 {
        self.dispositions.iter().sum()
    }

    /// Findings that a person took for real problems: accepted or modified.
    pub fn accepted(&self) -> u64 {
        Disposition::ALL
            .iter()
            .filter(|disposition| !disposition.dismisses())
            .map(|real| self.with(*real))
            .sum()
    }

    /// "Failures of codex: quota 2, timeout 1", as a safe line.
    pub fn causes(&self) -> Option<String> {
        let causes = Vec::from_iter(
            self.failures
                .iter()
                .map(|(cause, n)| format!("{cause} {n}")),
        );
        (!causes.is_empty()).then(|| {
            format!(
                "Failures of {}: {}",
                self.member(),
                text::line(&causes.join(", "))
            )
        })
    }
}

/// `None` where there is nothing to take a share of.
pub fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

pub fn percent(part: u64, whole: u64) -> String {
    share(part, whole).map_or("-".into(), |share| format!("{:.0}%", share * 100.0))
}

/// "48s", "3m 05s", "2h 10m".
pub fn duration(millis: Option<u64>) -> String {
    match millis.map(|millis| millis.saturating_add(500) / 1000) {
        None => "-".into(),
        Some(seconds @ ..60) => format!("{seconds}s"),
        Some(seconds @ ..3600) => format!("{}m {:02}s", seconds / 60, seconds % 60),
        Some(seconds) => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// "950", "12.3k", "4.1M".
pub fn rounded(n: u64) -> String {
    match n {
        ..1000 => n.to_string(),
        1000..999_950 => format!("{:.1}k", n as f64 / 1e3),
        _ => format!("{:.1}M", n as f64 / 1e6),
    }
}
