use extrev_policy::config::{self, Config};
use extrev_policy::invocation::{Effort, Invocation};
use extrev_policy::jail_plan::limits;
use extrev_policy::reviewer::Reviewer;
use serde_json::{Value, json};
use std::path::Path;

fn with(key: &str, value: Value) -> Config {
    Config::parse(json!({"workflow": {key: value}}).to_string().as_bytes()).unwrap()
}

#[test]
fn the_default_limits_are_the_documented_ones() {
    assert_eq!(Invocation::new(Reviewer::Codex).timeout.as_secs(), 900);
    assert_eq!(
        (Invocation::MAX_TIMEOUT.as_secs(), config::MAX_BYTES),
        (3600, 1_048_576)
    );
}

#[test]
fn only_an_explicit_false_switches_reviews_off() {
    let configs = [json!(false), json!(true), Value::Null]
        .map(|value| with("require_external_review", value));
    assert_eq!(
        configs.map(|config| config.is_switched_off()),
        [true, false, false]
    );
}

#[test]
fn the_configs_patterns_hide_files_and_a_bad_one_is_refused() {
    let patterns = with("external_review_hide", json!(["*.sql"]))
        .hide()
        .unwrap();
    assert!(patterns.matches(b"db/dump.sql") && !patterns.matches(b"db/dump.rs"));
    for bad in [json!("*.sql"), json!(["!.env"]), json!([""]), json!(["["])] {
        assert!(with("external_review_hide", bad).hide().is_err());
    }
}

#[test]
fn a_config_that_drops_a_pattern_hides_less() {
    let [both, one] =
        [json!(["a", "b"]), json!(["b"])].map(|patterns| with("external_review_hide", patterns));
    assert!(both.hides_all_of(&one) && one.hides_all_of(&Config::default()));
    assert!(!one.hides_all_of(&both) && !Config::default().hides_all_of(&one));
}

#[test]
fn effort_is_a_word_and_stdin_a_boolean() {
    let claude = |entry| {
        with("external_models", json!({"claude": entry}))
            .invocation(Reviewer::Claude, Path::new("/"))
    };
    assert_eq!(
        claude(json!({"effort": "high", "stdin": true}))
            .unwrap()
            .effort,
        Some(Effort::High)
    );
    assert_eq!(
        claude(json!({"stdin": 1})).unwrap_err().allowed,
        "true, false"
    );
}

#[test]
fn a_reviewer_is_stopped_at_the_documented_sizes() {
    let sizes = [
        limits::FILE_BYTES,
        limits::WRITTEN_BYTES,
        limits::OUTPUT_BYTES,
    ];
    assert_eq!(sizes.map(|bytes| bytes >> 20), [32, 512, 256]);
}
