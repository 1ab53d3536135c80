//! A history and the journal of the one who wrote it, made without any file.

use extrev_policy::finding::{Disposition, Severity};
use extrev_record::chain::{
    self, Basis, Event, Harm, Link, Report, StoredLink, StoredRun, journal,
};
use extrev_record::history::Document;
use extrev_record::run::Run;
use extrev_record::subject::SubjectNote;
use extrev_record::timeline::Timeline;
use extrev_record::verdict::{Rules, Verdict};
use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Written {
    pub runs: Vec<Value>,
    pub links: Vec<Link>,
    pub journal: String,
}

pub fn subject(content: &str) -> SubjectNote {
    named("spec:a", content)
}

pub fn named(key: &str, content: &str) -> SubjectNote {
    SubjectNote {
        key: key.into(),
        hash: content.into(),
        ..SubjectNote::default()
    }
}

impl Written {
    pub fn link(&mut self, event: Event, subject: &SubjectNote) {
        let head = self.links.last().map_or(chain::NONE, |link| &link.hash);
        let link = Link::new(event, head, head);
        self.journal += &journal::announcement(&link, Some(subject));
        self.journal += &journal::confirmation(&link);
        self.links.push(link);
    }

    /// A review with one finding, which no other run reports.
    pub fn review(self, content: &str, status: &str, severity: &str) -> Self {
        let fingerprint = format!("run-{}", self.runs.len());
        let finding = json!({"id": "EXT-1", "severity": severity, "fingerprint": fingerprint, "disposition": null});
        self.record(
            subject(content),
            json!({"status": status, "findings": [finding]}),
        )
    }

    /// A clean review, but for `fields`, stored as it is.
    pub fn record(self, subject: SubjectNote, fields: Value) -> Self {
        let run = self.next_run(&subject, fields);
        self.store(run, &subject)
    }

    /// The same, but tied to the known problems first, as extrev records it.
    pub fn round(self, subject: SubjectNote, fields: Value, called_fixed: &[String]) -> Self {
        let mut run: Run = serde_json::from_value(self.next_run(&subject, fields)).unwrap();
        let timeline = self.timeline();
        let mut line = timeline.line(&subject, &[]);
        line.snapshot = run.snapshot().map(str::to_owned);
        timeline.relate(&line, &mut run, called_fixed);
        self.store(json!(run), &subject)
    }

    fn next_run(&self, subject: &SubjectNote, fields: Value) -> Value {
        let mut run = json!({"run_id": format!("run-{}", self.runs.len()), "kind": "review",
            "status": "completed", "subject": subject, "receipt": {"delivery": "whole"}});
        for (key, value) in fields.as_object().unwrap() {
            run[key] = value.clone();
        }
        run
    }

    fn store(mut self, run: Value, subject: &SubjectNote) -> Self {
        let event = Event::Run {
            run_id: run["run_id"].as_str().unwrap().into(),
            subject: subject.key.clone(),
            digest: chain::digest(run.clone()),
        };
        self.link(event, subject);
        self.runs.push(run);
        self
    }

    pub fn reject_first(self) -> Self {
        self.decide(0, Disposition::Rejected)
    }

    /// Sets the disposition of a run's first finding.
    pub fn decide(mut self, run: usize, value: Disposition) -> Self {
        let event = Event::Disposition {
            run_id: format!("run-{run}"),
            finding: self.runs[run]["findings"][0]["id"].as_str().unwrap().into(),
            value: Some(value),
            reason: String::new(),
            at: "now".into(),
            problem: None,
        };
        let subject = serde_json::from_value(self.runs[run]["subject"].clone()).unwrap();
        self.link(event, &subject);
        self.runs[run]["findings"][0]["disposition"] = json!(value);
        self
    }

    /// The same file, with the journal of someone who wrote only what `own` holds.
    pub fn with_journal_of(self, own: &Self) -> Self {
        Self {
            journal: own.journal.clone(),
            ..self
        }
    }

    pub fn verify(&self, basis: Basis) -> Report {
        let links: Vec<_> = self
            .links
            .iter()
            .map(|link| StoredLink::read(&json!(link).to_string()))
            .collect();
        let runs: Vec<_> = self
            .runs
            .iter()
            .map(|run| StoredRun::read(&run.to_string()))
            .collect();
        chain::verify(&links, &runs, basis, Vec::new())
    }

    pub fn harms(&self) -> Vec<Harm> {
        let faults = self.verify(Basis::Journal(&self.journal)).faults;
        faults.iter().map(|fault| fault.harm).collect()
    }

    pub fn file(&self) -> String {
        json!({"chain": self.links, "reviews": self.runs}).to_string()
    }

    pub fn timeline(&self) -> Timeline {
        let file = self.file();
        Timeline::read(
            &Document::parse(Some(file.as_bytes())).unwrap(),
            Basis::Journal(&self.journal),
        )
    }

    /// With `--fail-on high`.
    pub fn verdict_on(&self, subject: &SubjectNote) -> Verdict {
        let timeline = self.timeline();
        let rules = Rules {
            threshold: Severity::High,
            ..Rules::default()
        };
        timeline
            .judge_content(&timeline.line(subject, &[]), rules)
            .verdict
    }

    pub fn verdict(&self, content: &str) -> Verdict {
        self.verdict_on(&subject(content))
    }

    /// Each problem's state and severity, in the order of their first reports.
    pub fn problems(&self) -> Vec<String> {
        let timeline = self.timeline();
        timeline
            .problems()
            .map(|problem| format!("{} {}", problem.state, problem.severity))
            .collect()
    }

    /// The id of the problem that was reported first.
    pub fn first_id(&self) -> String {
        self.timeline().problems().next().unwrap().id.into()
    }
}
