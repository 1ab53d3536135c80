//! What someone can do who can write to the history and not to the journal.

use crate::written::{Written, subject};
use extrev_record::chain::{self, Basis, journal};
use extrev_record::history::Document;
use extrev_record::run::Run;
use extrev_record::timeline::{Kept, Timeline};
use serde_json::{Value, json};

fn read(file: &str, journal: &str, kept: Vec<Kept>) -> Timeline {
    let document = Document::parse(Some(file.as_bytes())).expect(file);
    Timeline::read_with_kept(&document, Basis::Journal(journal), kept)
}

fn open(timeline: &Timeline) -> Vec<String> {
    let open = timeline.problems().filter(|problem| problem.is_open());
    open.map(|problem| problem.severity.to_string()).collect()
}

/// A finding of version 1 of the format.
fn finding(severity: &str, fingerprint: &str) -> Value {
    json!({"id": "EXT-1", "severity": severity, "fingerprint": fingerprint, "disposition": null,
        "title": fingerprint, "file": fingerprint, "line": 1, "quote": fingerprint})
}

fn reporting(severity: &str, fingerprint: &str) -> Value {
    json!({"findings": [finding(severity, fingerprint)]})
}

/// Puts an unchained copy of a run at index `at`.
fn plant(written: &mut Written, copy_of: usize, at: usize) -> &mut Value {
    let mut run = written.runs[copy_of].clone();
    run["run_id"] = "planted".into();
    run.as_object_mut().unwrap().remove("kind");
    run["findings"][0]["disposition"] = Value::Null;
    written.runs.insert(at, run);
    &mut written.runs[at]
}

#[test]
fn a_run_reads_the_same_in_every_spelling_that_its_digest_allows() {
    let mut change = subject("v1");
    change.files_reviewed = 1;
    let mut fields = reporting("BLOCKING", "a");
    fields["losses"] = json!({"invalid": 1, "over_cap": 0});
    let written = Written::default().record(change, fields);
    let (file, before) = (written.file(), written.timeline());
    for (plain, respelled) in [
        (r#""files_reviewed":1"#, r#""files_reviewed":1.0"#),
        (r#""invalid":1"#, r#""invalid":10e-1"#),
        (r#""over_cap":0"#, r#""over_cap":-0"#),
        (r#""line":1"#, r#""l\u0069ne":1E0"#),
        ("BLOCKING", r"BL\u004fCKING"),
        (r#""disposition":null"#, r#""disposition":[7]"#),
    ] {
        assert!(file.contains(plain));
        let after = read(&file.replace(plain, respelled), &written.journal, vec![]);
        assert!(after.entries()[0].is_own(), "{respelled}");
        assert_eq!(
            after.entries()[0].run,
            before.entries()[0].run,
            "{respelled}"
        );
    }

    let twice = file.replace(r#""line":1"#, r#""line":1,"line":1"#);
    assert_eq!(read(&twice, &written.journal, vec![]).losses().len(), 1);
}

#[test]
fn a_run_that_carries_a_finding_of_its_own_id_opens() {
    let file = r#"{"reviews":[{"run_id":"x","status":"completed","subject":{"key":"spec:z"},
        "carried":[{"run_id":"x","state":"fixed","finding":{}}]}]}"#;
    assert!(read(file, "", vec![]).entry("x").is_some());
}

#[test]
fn a_planted_report_does_not_widen_a_dismissal() {
    let mut written = Written::default()
        .record(subject("v1"), reporting("LOW", "a"))
        .reject_first()
        .record(subject("v2"), reporting("BLOCKING", "a"));
    plant(&mut written, 0, 1)["findings"][0]["severity"] = "BLOCKING".into();
    assert_eq!(written.problems(), ["open BLOCKING"]);
}

#[test]
fn a_planted_run_does_not_merge_two_problems() {
    let mut in_panel = reporting("BLOCKING", "b");
    in_panel["group"] = "panel".into();
    for second in [reporting("BLOCKING", "b"), in_panel] {
        let mut written = Written::default()
            .record(subject("v1"), reporting("BLOCKING", "a"))
            .reject_first()
            .record(subject("v2"), second);
        plant(&mut written, 1, 1)["findings"][0]["repeats"] = "a".into();
        assert_eq!(written.problems(), ["dismissed BLOCKING", "open BLOCKING"]);
    }
}

#[test]
fn a_planted_run_does_not_let_one_member_fix_what_another_reported() {
    let mut again = reporting("BLOCKING", "a");
    again["group"] = "panel".into();
    let carried = json!({"run_id": "run-0", "state": "fixed", "finding": {"id": "EXT-1"}});
    let mut written = Written::default()
        .record(subject("v1"), reporting("BLOCKING", "a"))
        .record(subject("v2"), again)
        .record(
            subject("v2"),
            json!({"group": "panel", "carried": [carried]}),
        );
    plant(&mut written, 0, 2);
    assert_eq!(written.problems(), ["open BLOCKING"]);
}

#[test]
fn a_run_planted_under_a_lost_id_does_not_redirect_a_fix() {
    let carried = json!({"run_id": "run-1", "state": "fixed", "finding": {"id": "EXT-1"}});
    let mut written = Written::default()
        .record(subject("v1"), reporting("BLOCKING", "a"))
        .record(subject("v2"), reporting("LOW", "b"))
        .record(subject("v3"), json!({"carried": [carried]}));
    written.runs[1]["findings"][0]["repeats"] = "a".into();
    assert_eq!(written.problems(), ["open BLOCKING"]);
}

fn kept(stored: &Value) -> Kept {
    Kept {
        run: Run::from_stored(&stored.to_string()),
        digest: chain::digest(stored.clone()),
    }
}

#[test]
fn no_planted_run_hides_a_blocker_that_was_kept_aside() {
    let written = Written::default().round(subject("v1"), reporting("BLOCKING", "a"), &[]);
    let own = &written.runs[0];
    let journal = journal::keeping(&kept(own).digest, &kept(own).run);

    let mut rejected = own.clone();
    rejected["findings"][0]["disposition"] = "rejected".into();
    let file = json!({"reviews": [rejected]}).to_string();
    assert_eq!(open(&read(&file, &journal, vec![kept(own)])), ["BLOCKING"]);
    assert!(read(&file, &journal, vec![]).losses()[0].is_of("spec:a"));

    let fix = json!({"run_id": "planted", "timestamp": "9999", "status": "completed",
        "subject": subject("v2"), "fixed": [written.first_id()]});
    let timeline = read("{}", &journal, vec![kept(own), kept(&fix)]);
    assert_eq!(open(&timeline), ["BLOCKING"]);
    assert!(timeline.losses().is_empty());
}

#[test]
fn a_kept_result_in_a_journal_of_version_1_is_known_and_never_missed() {
    let digest = "0".repeat(64);
    let text = format!("\n={digest}");
    assert!(
        journal::Journal::parse(&text)
            .kept
            .contains(digest.as_str())
    );
    assert!(read("{}", &text, vec![]).losses().is_empty());
}
