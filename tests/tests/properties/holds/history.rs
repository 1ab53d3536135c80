//! A history that can be read is written back with the same records, and nothing in it vouches for itself.

use super::assert_plain;
use extrev_policy::json;
use extrev_record::chain::{self, Basis, StoredLink, StoredRun};
use extrev_record::history::Document;
use extrev_record::run::Run;
use extrev_record::timeline::Timeline;
use extrev_record::verdict::{Rules, Verdict};
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::HashSet;

pub fn check(input: &[u8]) -> bool {
    let document: Document = match Document::parse(Some(input)) {
        Ok(document) => document,
        Err(damage) => {
            assert_plain(&damage.to_string(), "");
            return false;
        }
    };
    let written = write(&document);
    let again: Document = Document::parse(Some(&written)).expect("what was written can be read");
    let texts = |records: &[&RawValue]| {
        Vec::from_iter(records.iter().map(|record| record.get().to_owned()))
    };
    assert_eq!(texts(&again.runs), texts(&document.runs));
    assert_eq!(texts(&again.chain), texts(&document.chain));
    assert_eq!(write(&again), written);
    if let Ok(Value::Object(before)) = serde_json::from_slice(input) {
        let after: Value = serde_json::from_slice(&written).unwrap();
        before
            .iter()
            .for_each(|(key, value)| assert_eq!(&after[key], value, "{key}"));
    }
    nothing_vouches_for_itself(&document);
    for run in document
        .runs
        .iter()
        .take(8)
        .map(|stored| Run::from_stored(stored.get()))
    {
        assert_eq!(Run::from_stored(&serde_json::to_string(&run).unwrap()), run);
        assert!(
            document
                .find(&run.run_id)
                .is_none_or(|(_, found)| found.run_id == run.run_id)
        );
    }
    document
        .runs
        .iter()
        .for_each(|stored| canonical_form(stored.get()));
    verification(&document);
    true
}

/// With no journal no run is the user's own, so none passes, and every finding is in one problem.
fn nothing_vouches_for_itself(document: &Document) {
    let timeline = Timeline::read(document, Basis::Journal(""));
    assert_eq!(timeline.entries().len(), document.runs.len());
    let mut findings = 0;
    for entry in timeline.entries() {
        assert!(!entry.is_own());
        findings += entry.run.findings.len();
        let verdict = timeline.judge_run(entry, Rules::default()).verdict;
        assert!(
            matches!(verdict, Verdict::Incomplete(_) | Verdict::NotReviewed(_)),
            "{verdict:?}"
        );
        for gap in verdict.gaps() {
            assert_plain(&gap.to_string(), "");
        }
    }
    let mut ids = HashSet::new();
    let mut reports = 0;
    for problem in timeline.problems() {
        assert!(ids.insert(problem.id));
        assert!(problem.decision().is_none_or(|decision| !decision.is_own));
        reports += problem.reports().count();
    }
    assert_eq!(reports, findings);
}

fn write(document: &Document) -> Vec<u8> {
    let mut written = Vec::new();
    document.write(&mut written).unwrap();
    written
}

/// The one-pass writer agrees with a sorted tree, so two records that differ never share a hash.
fn canonical_form(stored: &str) {
    let (canonical, tree) = (
        json::canonical_with(stored, &mut |_| ()),
        json::strict(stored.as_bytes()),
    );
    assert_eq!(canonical.is_ok(), tree.is_ok());
    if let (Ok(canonical), Ok(mut tree)) = (canonical, tree)
        && !has_float(&tree)
    {
        tree.sort_all_objects();
        assert_eq!(String::from_utf8(canonical).unwrap(), tree.to_string());
    }
}

fn has_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_float),
        Value::Object(fields) => fields.values().any(has_float),
        scalar => scalar.is_f64(),
    }
}

fn verification(document: &Document) {
    let links = Vec::from_iter(
        document
            .chain
            .iter()
            .map(|stored| StoredLink::read(stored.get())),
    );
    let runs = Vec::from_iter(
        document
            .runs
            .iter()
            .map(|stored| StoredRun::read(stored.get())),
    );
    let head = links
        .last()
        .and_then(StoredLink::intact)
        .map_or("0", |link| &link.hash);
    for basis in [Basis::Journal(""), Basis::Head(head)] {
        let report = chain::verify(&links, &runs, basis, Vec::new());
        let faults = Vec::from_iter(
            report
                .faults
                .iter()
                .chain(&report.accepted)
                .map(ToString::to_string),
        );
        faults
            .iter()
            .chain(&report.notes)
            .chain(&report.head)
            .for_each(|line| assert_plain(line, ""));
        assert!(
            !faults.is_empty() || links.iter().all(|link| link.intact().is_some()),
            "an edited link passed"
        );
        assert!(report.anchored || report.unvouched + report.unchained == runs.len());
    }
}
