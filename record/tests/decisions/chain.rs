use extrev_policy::finding::{Disposition, Severity};
use extrev_record::chain::{
    self, Anchor, Basis, Commits, Event, Harm, Link, Report, SignOff, StoredLink, StoredRun,
    Trusted, journal,
};
use extrev_record::history::Document;
use extrev_record::subject::SubjectNote;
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
    SubjectNote {
        key: "spec:a".into(),
        hash: content.into(),
        ..SubjectNote::default()
    }
}

impl Written {
    fn link(&mut self, event: Event, subject: &SubjectNote) {
        let head = self.links.last().map_or(chain::NONE, |link| &link.hash);
        let link = Link::new(event, head, head);
        self.journal +=
            &(journal::announcement(&link, Some(subject)) + &journal::confirmation(&link));
        self.links.push(link);
    }

    fn review(self, content: &str, status: &str, severity: &str) -> Self {
        let fingerprint = format!("run-{}", self.runs.len());
        let finding = json!({"id": "EXT-1", "severity": severity, "fingerprint": fingerprint, "disposition": null});
        self.record(
            subject(content),
            json!({"status": status, "findings": [finding]}),
        )
    }

    /// A clean review, but for `fields`.
    fn record(mut self, subject: SubjectNote, fields: Value) -> Self {
        let run_id = format!("run-{}", self.runs.len());
        let mut run =
            json!({"run_id": run_id, "kind": "review", "status": "completed", "subject": subject});
        run.as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        self.link(
            Event::Run {
                run_id,
                subject: subject.key.clone(),
                digest: chain::digest(run.clone()),
            },
            &subject,
        );
        self.runs.push(run);
        self
    }

    fn reject_first(mut self) -> Self {
        let [run_id, finding, reason, at] = ["run-0", "EXT-1", "", "now"].map(String::from);
        self.link(
            Event::Disposition {
                run_id,
                finding,
                value: Disposition::Rejected,
                reason,
                at,
            },
            &subject("v1"),
        );
        self.runs[0]["findings"][0]["disposition"] = "rejected".into();
        self
    }

    fn verify(&self, basis: Basis) -> Report {
        let links = Vec::from_iter(
            self.links
                .iter()
                .map(|link| StoredLink::read(&json!(link).to_string())),
        );
        let runs = Vec::from_iter(
            self.runs
                .iter()
                .map(|run| StoredRun::read(&run.to_string())),
        );
        chain::verify(&links, &runs, basis, Vec::new())
    }

    fn harms(&self) -> Vec<Harm> {
        self.verify(Basis::Journal(&self.journal))
            .faults
            .iter()
            .map(|fault| fault.harm)
            .collect()
    }

    fn read<T>(&self, read: impl FnOnce(&Document, &Anchor) -> T) -> T {
        let file = json!({"chain": self.links, "reviews": self.runs}).to_string();
        read(
            &Document::parse(Some(file.as_bytes())).unwrap(),
            &Anchor::Journal(&self.journal),
        )
    }

    fn objections(&self, content: &str) -> Vec<String> {
        let report = self.verify(Basis::Journal(&self.journal));
        self.read(|document, anchor| {
            SignOff::of(document, anchor, &report, &subject(content), Severity::High).objections
        })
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
        (
            |history| history.runs[0]["status"] = "error".into(),
            &[Harm::Edited],
        ),
        (
            |history| history.runs[0]["findings"][0]["disposition"] = "rejected".into(),
            &[Harm::Forged],
        ),
        (|history| history.runs.truncate(1), &[Harm::Removed]),
        (|history| *history = blocked(), &[Harm::Removed]),
        (|history| history.runs.swap(0, 1), &[Harm::Reordered]),
        (
            |history| history.runs.push(history.runs[0].clone()),
            &[Harm::Duplicated],
        ),
        (
            |history| history.runs.push(json!({"run_id": "x", "kind": "review"})),
            &[Harm::Unlinked],
        ),
        (
            |history| *history = history.clone().reject_first(),
            &[Harm::Foreign],
        ),
    ];
    for (tamper, expected) in cases {
        let mut history = honest.clone();
        tamper(&mut history);
        for basis in [
            Basis::Journal(&honest.journal),
            Basis::Head(&honest.links[1].hash),
        ] {
            assert_eq!(
                Vec::from_iter(history.verify(basis).faults.iter().map(|fault| fault.harm)),
                expected
            );
        }
    }
}

#[test]
fn only_a_completed_review_of_this_content_signs_off() {
    let review = |status| Written::default().review("v1", status, "LOW");
    assert!(review("completed").objections("v1").is_empty());
    assert_eq!(
        review("completed").objections("v2"),
        ["no review of exactly this content is under the head"]
    );
    assert_eq!(
        review("error").objections("v1"),
        ["run run-0 on this content did not complete"]
    );
    let committed_by_another = Written {
        journal: String::new(),
        ..review("completed")
    };
    assert!(committed_by_another.objections("v1")[0].contains("no head"));
}

#[test]
fn a_blocker_stands_until_the_writer_rejects_it() {
    let is_open = |history: Written| {
        history
            .objections("v1")
            .iter()
            .any(|why| why.contains("EXT-1 of run run-0"))
    };
    assert!(is_open(blocked()) && is_open(blocked().review("v1", "completed", "LOW")));
    assert!(is_open(Written {
        journal: blocked().journal,
        ..blocked().reject_first()
    }));
    assert!(blocked().reject_first().objections("v1").is_empty());
}

#[test]
fn git_accounts_for_a_lost_link_only_in_another_commit_and_for_a_foreign_one_in_any() {
    let (short, long) = (blocked(), blocked().review("v2", "completed", "LOW"));
    let explained = |history: &Written, journal: &str, behind_head: bool, elsewhere: bool| {
        let last = |there: bool| HashSet::from_iter(there.then(|| long.links[1].hash.clone()));
        let mut report = history.verify(Basis::Journal(journal));
        report.explain(&Commits {
            behind_head: last(behind_head),
            elsewhere: last(elsewhere),
        });
        report.faults.is_empty()
    };
    let places = [(false, false), (false, true), (true, false), (true, true)];
    assert_eq!(
        places.map(|at| explained(&short, &long.journal, at.0, at.1)),
        [false, true, false, false]
    );
    assert_eq!(
        places.map(|at| explained(&long, &short.journal, at.0, at.1)),
        [false, true, true, true]
    );
    let committed = format!("{:#}", json!(short.links));
    assert_eq!(
        Vec::from_iter(Commits::hashes(committed.as_bytes())),
        [&short.links[0].hash]
    );
}

#[test]
fn a_fault_names_its_record_and_the_journal_can_accept_it() {
    let journal = blocked().reject_first().journal;
    let fault = blocked().verify(Basis::Journal(&journal)).faults.remove(0);
    assert_eq!(
        fault.to_string(),
        "the disposition of EXT-1 in run run-0 was removed"
    );
    let report = blocked().verify(Basis::Journal(&(journal + &journal::acceptance(&fault))));
    assert_eq!((report.faults.len(), report.accepted.len()), (0, 1));
}

#[test]
fn the_chain_shows_a_gap_or_a_swap_without_any_journal() {
    let alone = || Written {
        journal: String::new(),
        ..blocked().review("v2", "completed", "LOW")
    };
    let (mut cut, mut swapped) = (alone(), alone());
    _ = (cut.links.remove(0), cut.runs.remove(0));
    swapped.links.swap(0, 1);
    swapped.runs.swap(0, 1);
    assert_eq!(
        [alone().harms(), cut.harms(), swapped.harms()],
        [vec![], vec![Harm::Removed], vec![Harm::Reordered]]
    );
}

#[test]
fn what_was_there_before_the_writer_or_comes_from_the_script_is_no_fault() {
    let mut history = Written {
        journal: String::new(),
        ..blocked().review("v2", "completed", "LOW")
    };
    let note = Event::Accepted {
        faults: Vec::new(),
        reason: String::new(),
        at: "now".into(),
    };
    let first_of_mine = Link::new(note, &history.links[1].hash, chain::NONE);
    history.journal =
        journal::announcement(&first_of_mine, None) + &journal::confirmation(&first_of_mine);
    assert_eq!(
        [&first_of_mine, &history.links[0]]
            .map(|link| Anchor::Journal(&history.journal).vouches_for(link)),
        [true, false]
    );
    history.links.push(first_of_mine);
    history.runs.push(
        json!({"run_id": "script", "findings": [{"id": "EXT-1", "disposition": "rejected"}]}),
    );
    let report = history.verify(Basis::Journal(&history.journal));
    assert_eq!(
        (report.faults.len(), report.unvouched, report.unchained),
        (0, 2, 1)
    );
}

#[test]
fn only_the_writers_own_link_accepts_a_fault() {
    let mut history = blocked();
    history.runs[0]["status"] = "error".into();
    let journal = history.journal.clone();
    let faults = vec![history.verify(Basis::Journal(&journal)).faults.remove(0).id];
    history.link(
        Event::Accepted {
            faults,
            reason: "Mine".into(),
            at: "now".into(),
        },
        &subject("v1"),
    );
    assert_eq!(history.harms(), []);
    assert_eq!(
        Written { journal, ..history }.harms(),
        [Harm::Foreign, Harm::Edited]
    );
}

#[test]
fn a_forged_disposition_is_still_a_fault_once_it_has_been_replaced() {
    let overwritten = |history: &Written| {
        history.read(|document, _| {
            chain::overwritten(&document.chain, document.runs[0].get(), "EXT-1")
        })
    };
    assert_eq!(
        [
            overwritten(&blocked()),
            overwritten(&blocked().reject_first())
        ],
        [None, None]
    );
    let mut forged = blocked();
    forged.runs[0]["findings"][0]["disposition"] = "deferred".into();
    let fault = |history: &Written| {
        history
            .verify(Basis::Journal(&history.journal))
            .faults
            .remove(0)
            .id
    };
    let (before, mut replaced) = (fault(&forged), forged.clone());
    replaced.link(overwritten(&forged).unwrap(), &subject("v1"));
    assert_eq!(fault(&replaced.reject_first()), before);

    let mut with_a_reason = blocked().reject_first();
    with_a_reason.runs[0]["findings"][0]["disposition_reason"] = "Added later".into();
    assert_eq!(with_a_reason.harms(), [Harm::Forged]);
}

#[test]
fn a_run_that_two_parsers_would_read_differently_is_named() {
    let history = blocked();
    let twice = history.runs[0]
        .to_string()
        .replacen('{', r#"{"status":"error","#, 1);
    let links = [StoredLink::read(&json!(history.links[0]).to_string())];
    let report = chain::verify(
        &links,
        &[StoredRun::read(&twice)],
        Basis::Journal(&history.journal),
        Vec::new(),
    );
    assert_eq!(
        Vec::from_iter(report.faults.iter().map(|fault| fault.harm)),
        [Harm::Ambiguous]
    );
}

#[test]
fn rounds_are_those_of_one_name_and_of_its_contents_under_another() {
    let named = |key: &str, content| SubjectNote {
        key: key.into(),
        ..subject(content)
    };
    let subjects = [
        ("spec:ab", "v9"),
        ("spec:old", "v1"),
        ("plan:a", "v1"),
        ("spec:a", "v1"),
        ("spec:new", "v2"),
    ];
    let record = |history: Written, (key, content)| history.record(named(key, content), json!({}));
    let history = subjects.into_iter().fold(Written::default(), record);
    let trusted = |history: &Written, content| {
        let Trusted { runs, altered } = history
            .read(|document, anchor| Trusted::on_subject(document, anchor, "spec:a", content));
        [
            Vec::from_iter(runs.into_iter().map(|run| run.run_id)).join(" "),
            altered.join(" "),
        ]
    };
    assert_eq!(trusted(&history, None), ["run-3", ""]);
    assert_eq!(trusted(&history, Some("v2")), ["run-1 run-3 run-4", ""]);

    let decided = blocked().reject_first();
    assert_eq!(trusted(&decided, None), ["run-0", ""]);
    assert_eq!(
        trusted(
            &Written {
                journal: decided.journal.clone(),
                ..blocked()
            },
            None
        ),
        ["run-0", "run-0"]
    );
    assert_eq!(
        trusted(
            &Written {
                journal: blocked().journal,
                ..Written::default()
            },
            None
        ),
        ["", "run-0"]
    );
}

#[test]
fn a_review_with_a_hole_in_it_does_not_sign_off() {
    let record = |history: Written, fields| history.record(subject("v1"), fields);
    let of = |runs: &[Value]| {
        runs.iter()
            .cloned()
            .fold(Written::default(), record)
            .objections("v1")
            .join("; ")
    };
    assert!(of(&[json!({"losses": {"invalid": 1}})]).contains("dropped as invalid"));

    let member = |group, reviewer, status| json!({"group": group, "panel": ["codex", "claude"], "reviewer": reviewer, "status": status});
    let half = [
        member("g", "codex", "completed"),
        member("g", "claude", "error"),
    ];
    assert_eq!(
        of(&half[..1]),
        "the panel ended before its member claude was recorded"
    );
    assert_eq!(
        of(&half),
        "the panel's member claude did not complete in run run-1"
    );
    let other_half = [
        member("h", "codex", "error"),
        member("h", "claude", "completed"),
    ];
    assert_eq!(
        [
            of(&[&half[..], &other_half].concat()),
            of(&[&half[..], &[json!({})]].concat())
        ],
        ["", ""]
    );
}

#[test]
fn what_a_later_version_fixed_is_open_in_the_earlier_one() {
    let fixed = json!({"run_id": "run-0", "state": "fixed", "finding": {"fingerprint": "run-0"}});
    let history = blocked().record(subject("v2"), json!({"carried": [fixed]}));
    assert_eq!(
        (
            history.objections("v1").len(),
            history.objections("v2").len()
        ),
        (1, 0)
    );
}

#[test]
fn a_record_that_a_checkout_took_away_is_an_objection() {
    let whole = Written::default().review("v1", "completed", "LOW");
    let history = Written {
        journal: whole.clone().review("v1", "completed", "BLOCKING").journal,
        ..whole
    };
    let mut report = history.verify(Basis::Journal(&history.journal));
    report.moved = std::mem::take(&mut report.faults);
    let sign_off = history.read(|document, anchor| {
        SignOff::of(document, anchor, &report, &subject("v1"), Severity::High)
    });
    assert_eq!(
        sign_off.objections,
        ["a record of run run-1 on this content is only in another commit"]
    );
}
