use crate::written::{Written, subject};
use extrev_record::chain::{
    self, Basis, Commits, Event, Harm, Link, StoredLink, StoredRun, journal,
};
use extrev_record::history::Document;
use serde_json::json;
use std::collections::HashSet;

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
        let file = history.file();
        let document = Document::parse(Some(file.as_bytes())).unwrap();
        chain::overwritten(&document.chain, document.runs[0].get(), "EXT-1")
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
