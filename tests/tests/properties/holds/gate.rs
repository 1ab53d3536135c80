//! What passes the gate is bounded, plain and redacted, has unique ids, and accounts for every finding offered.

use super::assert_plain;
use super::planted::{REDACTOR, assert_no_secret, plant};
use extrev_policy::finding::Severity;
use extrev_policy::gate::{Gate, Gated, Untrusted};
use extrev_policy::outcome::Kind;
use serde_json::Value;
use std::collections::HashSet;

const FIELD_BYTES: usize = 8192;
const PROSE_BYTES: usize = 64 << 10;
const ITEMS: usize = 200;

pub fn check(input: &[u8]) -> bool {
    let bytes = enlarge(plant(input));
    let whole: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let answer = Untrusted::from(bytes);
    let mut gate = Gate::new(&REDACTOR, "/snapshot/");
    let mut accepted = false;
    for &kind in Kind::ALL {
        let Ok(gated) = gate.answer(kind, &answer) else {
            continue;
        };
        accepted = true;
        assert_safe(&gated);
        if kind == Kind::Review {
            assert_accounted_for(&gated, &whole["findings"]);
        }
        assert!(gated.prose.agree != Some(true) || gated.prose.disputed.is_empty());
    }
    if let Ok(gated) = gate.array(&answer) {
        accepted = true;
        assert_safe(&gated);
        assert_accounted_for(&gated, &whole);
    }
    assert_no_secret(&String::from_utf8_lossy(&gate.raw(&answer)));
    assert_field(
        &gate.remark(&String::from_utf8_lossy(&plant(input)), 80),
        80,
        "",
    );
    accepted
}

/// Lets a short input reach the limits: `%` becomes half a field, and a closing `+` repeats the items of each list.
fn enlarge(mut bytes: Vec<u8>) -> Vec<u8> {
    if let Some(mut answer) = bytes
        .strip_suffix(b"+")
        .and_then(|json| serde_json::from_slice::<Value>(json).ok())
    {
        for list in answer
            .as_object_mut()
            .into_iter()
            .flatten()
            .filter_map(|(_, value)| value.as_array_mut())
        {
            *list = list
                .iter()
                .cycle()
                .take(ITEMS + list.len())
                .cloned()
                .collect();
        }
        return answer.to_string().into_bytes();
    }
    for _ in 0..18 {
        let Some(at) = bytes.iter().position(|&byte| byte == b'%') else {
            break;
        };
        bytes.splice(at..=at, "filler é".repeat(454).into_bytes());
    }
    bytes
}

fn assert_safe(gated: &Gated) {
    assert!(gated.findings.len() <= ITEMS);
    let mut numbers = HashSet::new();
    for finding in &gated.findings {
        let digits = finding.id.strip_prefix("EXT-").unwrap();
        assert!(
            digits.len() <= 9 && digits.bytes().all(|byte| byte.is_ascii_digit()),
            "{:?}",
            finding.id
        );
        assert!(
            numbers.insert(digits.parse::<u32>().unwrap()),
            "{} is there twice",
            finding.id
        );
        for line in [
            &finding.title,
            &finding.category,
            &finding.location,
            &finding.description,
            &finding.repeats,
        ] {
            assert_field(line, FIELD_BYTES, "");
        }
        assert_field(&finding.quote, FIELD_BYTES, "\n\t");
        assert_ne!(finding.severity, Severity::Unrated);
        // Only extrev or the user may say these.
        assert_eq!(
            (finding.disposition, finding.evidence, finding.state),
            (None, None, None)
        );
        assert_eq!(
            [
                &finding.disposition_reason,
                &finding.file,
                &finding.fingerprint
            ],
            [""; 3]
        );
    }
    let prose = &gated.prose;
    assert_field(&prose.summary, FIELD_BYTES, "\n\t");
    assert_field(&prose.answer, PROSE_BYTES, "\n\t");
    assert_field(&prose.suggested_reply, PROSE_BYTES, "\n\t");
    for list in [
        &prose.tasks,
        &prose.missing_verification,
        &prose.disputed,
        &gated.fixed,
    ] {
        assert!(list.len() <= ITEMS);
        list.iter()
            .for_each(|item| assert_field(item, FIELD_BYTES, ""));
    }
}

fn assert_field(field: &str, limit: usize, allowed_controls: &str) {
    assert!(field.len() <= limit, "{} bytes", field.len());
    assert_plain(field, allowed_controls);
    assert_no_secret(field);
}

/// An answer with findings never reads as clean, and none is lost in silence.
fn assert_accounted_for(gated: &Gated, offered: &Value) {
    let Some(offered) = offered.as_array() else {
        return;
    };
    assert_eq!(gated.findings.is_empty(), offered.is_empty());
    let lost = offered
        .len()
        .checked_sub(gated.findings.len())
        .expect("the gate adds no finding");
    assert!(lost as u64 <= gated.losses.invalid + gated.losses.over_cap);
}
