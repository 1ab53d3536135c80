//! A history that can be read is written back with the same records, and nothing in it vouches for itself.

use super::assert_plain;
use extrev_policy::chain::{Anchor, Link, Trusted};
use extrev_policy::history::{Document, Pending};
use extrev_policy::record::Run;
use serde_json::Value;
use serde_json::value::RawValue;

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
    let texts = |records: &[&RawValue]| Vec::from_iter(records.iter().map(|record| record.get().to_owned()));
    assert_eq!(texts(&again.runs), texts(&document.runs));
    assert_eq!(texts(&again.chain), texts(&document.chain));
    assert_eq!(write(&again), written);
    if let Ok(Value::Object(before)) = serde_json::from_slice(input) {
        let after: Value = serde_json::from_slice(&written).unwrap();
        before.iter().for_each(|(key, value)| assert_eq!(&after[key], value, "{key}"));
    }
    if let Ok(pending) = Document::<Pending>::parse(Some(input)) {
        assert_eq!(pending.runs.len(), document.runs.len());
    }
    for run in document.runs.iter().take(8).map(|stored| Run::from_stored(stored.get())) {
        assert_eq!(Run::from_stored(&serde_json::to_string(&run).unwrap()), run);
        assert!(document.find(&run.run_id).is_none_or(|(_, found)| found.run_id == run.run_id));
        let key = run.subject.unwrap_or_default().key;
        assert!(Trusted::on_subject(&document, &Anchor::Journal(""), &key).runs.is_empty());
    }
    for link in document.chain.iter().filter_map(|stored| Link::read(stored.get())) {
        assert_eq!(link.hash, link.computed_hash());
    }
    true
}

fn write(document: &Document) -> Vec<u8> {
    let mut written = Vec::new();
    document.write(&mut written).unwrap();
    written
}
