//! Labelled files, each set packed into one. Every secret in them is made up, and the labels are model-labelled.

mod score;

use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use score::{Labelled, Score, score};

/// Written with the rules, to show each form that they know.
const OWN: &str = include_str!("own.json");
/// These four were written without sight of the rules.
const FIRST: &str = include_str!("first.json");
const SECOND: &str = include_str!("second.json");
const THIRD: &str = include_str!("third.json");
const FOURTH: &str = include_str!("fourth.json");

/// Each of these reads like a shell command, so it stays for the reviewer to see.
const KNOWN_MISSES: [&str; 4] = [
    "firmware/greenhouse/greenhouse.ino:4",
    "hosts/media/configuration.nix:4",
    "server/db.js:6",
    "main/include/board_config.h:3",
];

fn files() -> Vec<Labelled> {
    let mut files = Vec::new();
    for set in [OWN, FIRST, SECOND, THIRD, FOURTH] {
        files.extend(serde_json::from_str::<Vec<Labelled>>(set).unwrap());
    }
    files
}

fn redact(path: &str, bytes: &[u8]) -> Vec<u8> {
    Redactor::new(KnownValues::default())
        .redact_file(path.as_bytes(), bytes, &mut Tally::default())
        .into_owned()
}

#[test]
fn every_labelled_secret_but_the_known_misses_is_redacted_and_nothing_else() {
    let Score {
        secrets,
        lines,
        missed,
        mangled,
    } = score(&files());
    assert_eq!(missed, KNOWN_MISSES);
    assert_eq!(mangled, [""; 0]);
    assert!(secrets > 470 && lines > 2800, "{secrets} in {lines}");
}

#[test]
fn the_score_counts_a_secret_that_is_left_and_a_line_that_is_changed() {
    let wrongly_labelled = Labelled {
        path: "a.py".to_owned(),
        secrets: vec!["Marigold42".to_owned()],
        text: "title = 'Marigold42'\npassword = 'Tulip77!'\n".to_owned(),
    };
    let score = score(&[wrongly_labelled]);
    assert_eq!(score.missed, ["a.py:1"]);
    assert_eq!(score.mangled, ["a.py:2"]);
}

#[test]
fn a_redacted_file_keeps_its_lines_and_no_further_pass_changes_it() {
    let redactor = Redactor::new(KnownValues::default());
    for Labelled { path, text, .. } in files() {
        let once = redact(&path, text.as_bytes());
        let lines = once.split(|&byte| byte == b'\n');
        assert_eq!(lines.count(), text.split('\n').count(), "{path}");
        assert_eq!(redact(&path, &once), once, "{path}");
        assert_eq!(
            redactor.redact(&once, &mut Tally::default()),
            once,
            "{path}"
        );
    }
}

#[test]
fn crlf_a_byte_order_mark_and_utf16_give_the_same_result() {
    let as_on_windows = |text: &str| {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
    };
    for Labelled { path, text, .. } in files() {
        let plain = String::from_utf8(redact(&path, text.as_bytes())).unwrap();
        let (windows, expected) = (as_on_windows(&text), as_on_windows(&plain));
        assert_eq!(
            redact(&path, windows.as_bytes()),
            expected.as_bytes(),
            "{path}"
        );
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let wide = Vec::from_iter(windows.encode_utf16().flat_map(order));
            let expected = if plain == text {
                &wide
            } else {
                expected.as_bytes()
            };
            assert_eq!(redact(&path, &wide), expected, "{path}");
        }
    }
}
