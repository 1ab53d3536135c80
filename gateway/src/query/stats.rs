//! What each reviewer and role has cost and found.

use super::{Filter, Found, describe};
use extrev_policy::finding::{Disposition, Evidence};
use extrev_policy::text;
use extrev_record::problem::{ProblemId, State};
use extrev_record::run::Run;
use extrev_record::timeline::Timeline;
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Default)]
pub struct Stats<'a> {
    pub reviewer: &'a str,
    pub role: &'a str,
    pub runs: u64,
    /// Runs that were not completed, by cause, or by status where none is recorded.
    pub failures: BTreeMap<&'a str, u64>,
    /// Of all runs, failed ones too.
    pub millis: u64,
    /// Of completed runs, since a quick failure says nothing of how long a review takes.
    pub median_millis: Option<u64>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The problems that it reported, each once.
    pub findings: u64,
    /// Those of them that were fixed with no decision.
    pub fixed_undecided: u64,
    /// In the order of [`Disposition::ALL`].
    dispositions: [u64; Disposition::ALL.len()],
    pub quoted: u64,
    pub found: u64,
    times: Vec<u64>,
    counted: HashSet<ProblemId>,
}

/// By reviewer and role. A calling agent's own turns are nobody's reviews, and are left out.
pub fn by_member<'a>(timeline: &'a Timeline, filter: &Filter) -> Vec<Stats<'a>> {
    let problems: HashMap<_, _> = timeline
        .problems()
        .map(|problem| (problem.id, problem))
        .collect();
    let mut members = BTreeMap::<_, Stats>::new();
    for entry in filter.runs(timeline) {
        let run = &entry.run;
        if describe::is_callers_turn(run) {
            continue;
        }
        let stats = members
            .entry((describe::reviewer(run), run.role.as_str()))
            .or_default();
        stats.add_run(run);
        for (index, id) in timeline.problem_ids(entry).enumerate() {
            let found = Found {
                problem: problems[&id],
                report: entry.report(index),
            };
            if filter.takes(&found) && stats.counted.insert(id) {
                stats.add_problem(&found);
            }
        }
    }

    let mut all = Vec::new();
    for ((reviewer, role), mut stats) in members {
        let median_millis = median(&mut stats.times);
        all.push(Stats {
            reviewer,
            role,
            median_millis,
            ..stats
        });
    }
    all
}

/// How long a run took, if it got as far as a reviewer.
pub fn millis(run: &Run) -> Option<u64> {
    Some(run.receipt.as_ref()?.millis)
}

fn median(times: &mut [u64]) -> Option<u64> {
    times.sort_unstable();
    let upper = *times.get(times.len() / 2)?;
    Some(upper.midpoint(times[(times.len() - 1) / 2]))
}

impl Stats<'_> {
    fn add_run(&mut self, run: &Run) {
        self.runs += 1;
        if run.is_completed() {
            self.times.extend(millis(run));
        } else {
            let cause = run
                .cause
                .map_or(run.status.as_str(), |cause| cause.as_str());
            *self.failures.entry(cause).or_default() += 1;
        }
        if let Some(receipt) = &run.receipt {
            let usage = receipt.usage.unwrap_or_default();
            self.millis = self.millis.saturating_add(receipt.millis);
            self.input_tokens = self.input_tokens.saturating_add(usage.input_tokens);
            self.output_tokens = self.output_tokens.saturating_add(usage.output_tokens);
        }
    }

    fn add_problem(&mut self, found: &Found) {
        self.findings += 1;
        match found.disposition() {
            Some(disposition) => self.dispositions[disposition as usize] += 1,
            None => self.fixed_undecided += u64::from(found.problem.state == State::Fixed),
        }
        let evidence = found.finding().evidence;
        self.quoted += u64::from(evidence.is_some());
        self.found += u64::from(evidence == Some(Evidence::Found));
    }

    /// `codex`, or `codex/security` with a role, as a safe line.
    pub fn member(&self) -> String {
        match self.role {
            "" => self.reviewer.to_owned(),
            role => text::line(&format!("{}/{role}", self.reviewer)),
        }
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

    /// Problems that a person took for real: accepted or modified.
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
