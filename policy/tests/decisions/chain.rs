use extrev_policy::chain::{
    self, Anchor, Basis, Commits, Event, Harm, Link, Report, SignOff, StoredLink, StoredRun, journal,
};
use extrev_policy::finding::{Disposition, Severity};
use extrev_policy::history::Document;
use extrev_policy::record::SubjectNote;
use serde_json::{Value, json};
use std::collections::HashSet;

/// A history and the journal of the one who wrote it.
#[derive(Clone, Default)]
struct Written {
    runs: Vec<Value>,
    links: Vec<Link>,
    journal: String,
}

fn subject(content: &str) -> SubjectNote {
    SubjectNote { key: "spec:a".into(), hash: content.into(), ..SubjectNote::default() }
}

impl Written {
    fn link(&mut self, event: Event, content: &str) {
        let head = self.links.last().map_or(chain::NONE, |link| &link.hash);
        let link = Link::new(event, head, head);
        self.journal += &(journal::announcement(&link, Some(&subject(content))) + &journal::confirmation(&link));
        self.links.push(link);
    }

    fn review(mut self, content: &str, status: &str, severity: &str) -> Self {
        let run_id = format!("run-{}", self.runs.len());
        let finding = json!({"id": "EXT-1", "severity": severity, "fingerprint": run_id, "disposition": null});
        let run = json!({"run_id": run_id, "kind": "review", "status": status, "subject": subject(content),
            "findings": [finding]});
        self.link(Event::Run { run_id, subject: subject(content).key, digest: chain::digest(run.clone()) }, content);
        self.runs.push(run);
        self
    }

    fn reject_first(mut self) -> Self {
        let [run_id, finding, reason, at] = ["run-0", "EXT-1", "", "now"].map(String::from);
        self.link(Event::Disposition { run_id, finding, value: Disposition::Rejected, reason, at }, "v1");
        self.runs[0]["findings"][0]["disposition"] = "rejected".into();
        self
    }

    fn verify(&self, basis: Basis) -> Report {
        let links = Vec::from_iter(self.links.iter().map(|link| StoredLink::read(&json!(link).to_string())));
        let runs = Vec::from_iter(self.runs.iter().map(|run| StoredRun::read(&run.to_string())));
        chain::verify(&links, &runs, basis, Vec::new())
    }

    fn objections(&self, content: &str) -> Vec<String> {
        let file = json!({"chain": self.links, "reviews": self.runs}).to_string();
        let document: Document = Document::parse(Some(file.as_bytes())).unwrap();
        let report = self.verify(Basis::Journal(&self.journal));
        SignOff::of(&document, &Anchor::Journal(&self.journal), &report, &subject(content), Severity::High).objections
    }
}

fn blocked() -> Written {
    Written::default().review("v1", "completed", "BLOCKING")
}

#[test]
fn each_kind_of_tampering_is_named_by_the_journal_and_by_the_head() {
    let honest = blocked().review("v2", "completed", "LOW");
    type Tamper = fn(&mut Written);
    let cases: [(Tamper, &[Harm]); 9] = [
        (|_| (), &[]),
        (|history| history.runs[0]["status"] = "error".into(), &[Harm::Edited]),
        (|history| history.runs[0]["findings"][0]["disposition"] = "rejected".into(), &[Harm::Forged]),
        (|history| history.runs.truncate(1), &[Harm::Removed]),
        (|history| *history = blocked(), &[Harm::Removed]),
        (|history| history.runs.swap(0, 1), &[Harm::Reordered]),
        (|history| history.runs.push(history.runs[0].clone()), &[Harm::Duplicated]),
        (|history| history.runs.push(json!({"run_id": "x", "kind": "review"})), &[Harm::Unlinked]),
        (|history| *history = history.clone().reject_first(), &[Harm::Foreign]),
    ];
    for (tamper, expected) in cases {
        let mut history = honest.clone();
        tamper(&mut history);
        for basis in [Basis::Journal(&honest.journal), Basis::Head(&honest.links[1].hash)] {
            assert_eq!(Vec::from_iter(history.verify(basis).faults.iter().map(|fault| fault.harm)), expected);
        }
    }
}

#[test]
fn only_a_completed_review_of_this_content_signs_off() {
    let review = |status| Written::default().review("v1", status, "LOW");
    assert!(review("completed").objections("v1").is_empty());
    assert_eq!(review("completed").objections("v2"), ["no review of exactly this content is under the head"]);
    assert_eq!(review("error").objections("v1"), ["run run-0 on this content did not complete"]);
    let committed_by_another = Written { journal: String::new(), ..review("completed") };
    assert!(committed_by_another.objections("v1")[0].contains("no head"));
}

#[test]
fn a_blocker_stands_until_the_writer_rejects_it() {
    let is_open = |history: Written| history.objections("v1").iter().any(|why| why.contains("EXT-1 of run run-0"));
    assert!(is_open(blocked()) && is_open(blocked().review("v1", "completed", "LOW")));
    assert!(is_open(Written { journal: blocked().journal, ..blocked().reject_first() }));
    assert!(blocked().reject_first().objections("v1").is_empty());
}

#[test]
fn git_accounts_for_a_lost_link_only_in_another_commit_and_for_a_foreign_one_in_any() {
    let (short, long) = (blocked(), blocked().review("v2", "completed", "LOW"));
    let explained = |history: &Written, journal: &str, behind_head: bool, elsewhere: bool| {
        let last = |there: bool| HashSet::from_iter(there.then(|| long.links[1].hash.clone()));
        let mut report = history.verify(Basis::Journal(journal));
        report.explain(&Commits { behind_head: last(behind_head), elsewhere: last(elsewhere) });
        report.faults.is_empty()
    };
    let places = [(false, false), (false, true), (true, false), (true, true)];
    assert_eq!(places.map(|at| explained(&short, &long.journal, at.0, at.1)), [false, true, false, false]);
    assert_eq!(places.map(|at| explained(&long, &short.journal, at.0, at.1)), [false, true, true, true]);
    let committed = format!("{:#}", json!(short.links));
    assert_eq!(Vec::from_iter(Commits::hashes(committed.as_bytes())), [&short.links[0].hash]);
}

#[test]
fn a_fault_names_its_record_and_the_journal_can_accept_it() {
    let journal = blocked().reject_first().journal;
    let fault = blocked().verify(Basis::Journal(&journal)).faults.remove(0);
    assert_eq!(fault.to_string(), "the disposition of EXT-1 in run run-0 was removed");
    let report = blocked().verify(Basis::Journal(&(journal + &journal::acceptance(&fault))));
    assert_eq!((report.faults.len(), report.accepted.len()), (0, 1));
}
