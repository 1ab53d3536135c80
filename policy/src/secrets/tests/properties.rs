use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

const VALUE: &str = "Tulip\"77\né";

/// Secrets and pieces of them, run together in any order.
fn text() -> impl Strategy<Value = String> {
    let small = "\n|\r\n| |+|-|\\|\\n|\"|://|:|@|a|é|.|eyJ|.eyJ|sk-|AKIA|[|]|[REDACTED:jwt]|Private-Lines: 1|AccountKey=";
    let mut pieces: Vec<String> = small.split('|').map(String::from).collect();
    pieces.extend([
        marker("BEGIN", "PRIVATE KEY"),
        marker("END", "PRIVATE KEY"),
        base64(1, 64),
        github_token(),
    ]);
    pieces.extend([
        VALUE.into(),
        random(2, 16, "ABCD2345"),
        random(3, 24, ALPHANUMERIC),
    ]);
    prop::collection::vec(select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

fn redact_knowing_value(text: &str) -> String {
    let mut known = KnownValues::default();
    known.add_credential(VALUE.as_bytes());
    redact_with(known, text)
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn redaction_keeps_lines_removes_the_value_and_is_idempotent(text in text()) {
        let once = redact_knowing_value(&text);
        prop_assert_eq!(once.matches('\n').count(), text.matches('\n').count());
        prop_assert!(!once.contains(VALUE));
        prop_assert_eq!(redact_knowing_value(&once), once);
    }

    #[test]
    fn json_stays_json(text in text()) {
        let json = redact_knowing_value(&serde_json::to_string(&text).unwrap());
        prop_assert!(serde_json::from_str::<String>(&json).is_ok(), "{}", json);
    }

    #[test]
    fn any_bytes_can_be_learned_from_and_redacted(text in text(), bytes: Vec<u8>, quote in "[\"']?") {
        let file = [b"SECRET=", quote.as_bytes(), &bytes, text.as_bytes(), quote.as_bytes()].concat();
        let mut known = KnownValues::default();
        known.add_env_file(&file);
        known.add_variable(&bytes, text.as_bytes());
        known.add_credential(&bytes);
        let redactor = Redactor::new(known);
        redactor.redact(&file, &mut Tally::default());
        redactor.redact_str(&String::from_utf8_lossy(&file), &mut Tally::default());
        super::super::secret_name(&bytes);
    }
}

#[test]
fn hostile_input_takes_linear_time() {
    let (begin, end) = (marker("BEGIN", "PRIVATE KEY"), marker("END", "PRIVATE KEY"));
    let (begun, ended) = (
        format!("{begin}{}", base64(1, 64)),
        format!("{}\n{end}", base64(1, 64)),
    );
    for unit in [
        &begin, &end, &begun, &ended, "://", "://a:", "sk-proj-", "-ghp_", "eyJ-", ".eyJ",
    ] {
        let text = unit.repeat(200_000 / unit.len());
        let start = Instant::now();
        redact(&text);
        // Quadratic time would be minutes, so a busy machine cannot fail this.
        assert!(start.elapsed() < Duration::from_secs(20), "{unit}");
    }
}

#[test]
fn a_redactor_can_be_shared_between_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<Redactor>();
}
