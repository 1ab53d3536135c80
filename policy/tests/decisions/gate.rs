use super::{REDACTED, SECRET, redactor};
use extrev_policy::gate::{Gate, Gated, Prose, Unparsable, Untrusted};
use extrev_policy::outcome::Kind;
use serde_json::{Value, json};

fn untrusted(answer: impl ToString) -> Untrusted {
    answer.to_string().into_bytes().into()
}

fn array(answer: impl ToString) -> Result<Gated, Unparsable> {
    Gate::new(&redactor(), "").array(&untrusted(answer))
}

fn finding() -> Value {
    json!({"title": "t", "severity": "LOW", "category": "c", "location": "l", "description": "d",
        "quote": "q\n\tr", "repeats": "f"})
}

#[test]
fn each_field_of_a_finding_arrives() {
    let found = array(json!([finding()])).unwrap().findings.remove(0);
    let fields = [
        found.title,
        found.category,
        found.location,
        found.description,
        found.quote,
        found.repeats,
    ];
    assert_eq!(fields, ["t", "c", "l", "d", "q\n\tr", "f"]);
}

#[test]
fn a_bare_array_is_read_up_to_the_limit_and_refused_past_it() {
    let padded = |size: usize| format!("[]{}", " ".repeat(size - 2));
    assert!(array(padded(4 << 20)).is_ok() && array("\u{feff}[]").is_ok());
    assert_eq!(
        array(padded((4 << 20) + 1)).unwrap_err(),
        Unparsable::TooLarge
    );
}

#[test]
fn up_to_32_broken_objects_after_the_answer_are_passed_over() {
    let review = |false_starts| {
        let answer = format!(r#"{{"findings": []}} {}"#, r#"{"a" "#.repeat(false_starts));
        Gate::new(&redactor(), "")
            .answer(Kind::Review, &untrusted(answer))
            .map(|_| ())
    };
    assert_eq!(
        [review(32), review(33)],
        [Ok(()), Err(Unparsable::Malformed)]
    );
}

#[test]
fn the_kept_answer_differs_only_by_its_secrets_even_escaped_ones() {
    let raw =
        |answer| String::from_utf8(Gate::new(&redactor(), "").raw(&untrusted(answer))).unwrap();
    assert_eq!(
        raw(format!("no JSON, {SECRET}")),
        format!("no JSON, {REDACTED}")
    );
    assert_eq!(
        raw(format!(r#"["\u006d{}"]"#, &SECRET[1..])),
        format!(r#"["{REDACTED}"]"#)
    );
}

#[test]
fn a_remark_is_one_redacted_line_also_behind_an_open_escape_sequence() {
    let remark = |text: String| Gate::new(&redactor(), "/copy/").remark(&text, 80);
    assert_eq!(
        remark(format!("/copy/a.rs:\n{SECRET}")),
        format!("a.rs: {REDACTED}")
    );
    assert!(!remark(format!("\x1b[{SECRET}")).contains(&SECRET[1..]));
}

#[test]
fn prose_shows_each_part_that_it_has() {
    let prose = Prose {
        answer: "a".into(),
        tasks: vec!["x".into(), "y".into()],
        ..Prose::default()
    };
    assert_eq!(
        prose.sections(),
        [
            ("answer", "a".to_owned()),
            ("tasks", "1. x\n2. y\n".to_owned())
        ]
    );
}
