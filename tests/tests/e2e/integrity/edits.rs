//! Any single edit to a history that the real writer made is a fault, and no reformatting is.

use super::*;
use extrev_record::chain::{self, Basis, StoredLink, StoredRun};
use extrev_record::history::Document;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

struct Sample {
    text: String,
    history: Value,
    journal: String,
    head: String,
}

impl Sample {
    /// A real review, reported runs, and a disposition that was changed.
    fn new() -> Self {
        let project = chained();
        project.fake_answer(&answer([finding("HIGH", "Expiry")]));
        project.review("codex", &[]).exits(0);
        project
            .extrev(&["set-disposition", "r1", "EXT-001", "accepted"])
            .exits(0);
        let (text, journal) = (text(&project), project.read(journal_file(&project)));
        let sample = Self {
            history: serde_json::from_str(&text).unwrap(),
            text,
            journal,
            head: forget_head(&project),
        };
        assert_eq!(sample.passes(sample.text.as_bytes()), [true; 2]);
        sample
    }

    /// By the journal, and by the head alone.
    fn passes(&self, bytes: &[u8]) -> [bool; 2] {
        let Ok(document): Result<Document, _> = Document::parse(Some(bytes)) else {
            return [false; 2];
        };
        let links = Vec::from_iter(document.chain.iter().map(|raw| StoredLink::read(raw.get())));
        let runs = Vec::from_iter(document.runs.iter().map(|raw| StoredRun::read(raw.get())));
        [Basis::Journal(&self.journal), Basis::Head(&self.head)].map(|basis| {
            chain::verify(&links, &runs, basis, Vec::new())
                .faults
                .is_empty()
        })
    }
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(n, item)| pointers(item, format!("{at}/{n}"), all)),
        Value::Object(members) => members
            .iter()
            .for_each(|(key, item)| pointers(item, format!("{at}/{key}"), all)),
        _ => {}
    }
    all.push(at);
}

/// Each way to change one value by one step.
fn variants(value: &Value) -> Vec<Value> {
    let mut all = vec![json!(null), json!(""), json!("rejected"), json!(7)];
    if let Some(items) = value.as_array() {
        for at in 0..items.len() {
            all.push([&items[..at], &items[at + 1..]].concat().into());
            all.push([&items[..=at], &items[at..]].concat().into());
            all.extend((0..at).map(|other| {
                let mut swapped = items.clone();
                swapped.swap(at, other);
                swapped.into()
            }));
        }
    } else if let Some(members) = value.as_object() {
        for key in
            members
                .keys()
                .map(String::as_str)
                .chain(["added", "resumes", "disposition_reason"])
        {
            let mut changed = members.clone();
            changed
                .remove(key)
                .or_else(|| changed.insert(key.into(), Value::Null));
            all.push(changed.into());
        }
    }
    all.retain(|variant| variant != value);
    all
}

#[test]
fn every_change_to_one_value_member_or_item_is_a_fault() {
    let (sample, mut all, mut tried) = (Sample::new(), Vec::new(), 0);
    ["chain", "reviews"]
        .iter()
        .for_each(|key| pointers(&sample.history[key], format!("/{key}"), &mut all));
    for pointer in all {
        for variant in variants(sample.history.pointer(&pointer).unwrap()) {
            let mut changed = sample.history.clone();
            *changed.pointer_mut(&pointer).unwrap() = variant.clone();
            assert_eq!(
                sample.passes(changed.to_string().as_bytes()),
                [false; 2],
                "{pointer} = {variant}"
            );
            tried += 1;
        }
    }
    assert!(tried > 500, "{tried}");
}

#[test]
fn a_changed_byte_is_a_fault_exactly_when_it_changes_the_meaning() {
    let sample = Sample::new();
    let config = Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    };
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b" \n0a,\"{}[]\\"[..])];
    let property = |(at, removed, inserted): (Index, usize, Option<u8>)| {
        let mut bytes = sample.text.clone().into_bytes();
        let at = at.index(bytes.len());
        bytes.splice(at..at + removed, inserted);
        let same =
            serde_json::from_slice::<Value>(&bytes).is_ok_and(|history| history == sample.history);
        prop_assert_eq!(sample.passes(&bytes), [same; 2]);
        Ok(())
    };
    TestRunner::new(config)
        .run(
            &(any::<Index>(), 0..2usize, prop::option::of(byte)),
            property,
        )
        .unwrap();
}

#[test]
fn a_repeated_key_in_any_record_is_a_fault() {
    let sample = Sample::new();
    let objects = Vec::from_iter(
        sample
            .text
            .match_indices("{\"")
            .skip(1)
            .map(|(at, _)| at + 1),
    );
    assert!(objects.len() > 20);
    for at in objects {
        let (before, rest) = sample.text.split_at(at);
        let key = rest.split_inclusive(':').next().unwrap();
        assert_eq!(
            sample.passes(format!("{before}{key}0,{rest}").as_bytes()),
            [false; 2],
            "{key} at {at}"
        );
    }
}
