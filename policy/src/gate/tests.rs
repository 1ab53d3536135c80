use super::*;
use crate::secrets::KnownValues;
use serde_json::json;

const SECRET: &str = "k8Zq-made-up-4471-xyzW";

fn gate(kind: Kind, answer: impl ToString) -> Result<Gated, Unparsable> {
    let mut known = KnownValues::default();
    known.add_credential(SECRET.as_bytes());
    Gate::new(&Redactor::new(known), "/copy/").answer(kind, &answer.to_string().into_bytes().into())
}

fn finding(id: &str, severity: &str) -> Value {
    json!({"id": id, "title": "t", "severity": severity, "category": "c", "location": "l", "description": "d"})
}

fn review(findings: impl IntoIterator<Item = Value>) -> Result<Gated, Unparsable> {
    gate(Kind::Review, json!({"findings": Vec::from_iter(findings)}))
}

#[test]
fn common_severity_spellings_are_mapped() {
    use Severity::*;
    let gated = review(
        [
            "P0", "critical", "p1", "MAJOR", "P2", "Medium", "P3", "minor",
        ]
        .map(|s| finding("", s)),
    );
    let severities: Vec<_> = gated
        .unwrap()
        .findings
        .iter()
        .map(|finding| finding.severity)
        .collect();
    assert_eq!(
        severities,
        [Blocking, Blocking, High, High, Medium, Medium, Low, Low]
    );
}

#[test]
fn one_bad_finding_is_dropped_and_counted_but_all_bad_is_unparsable() {
    let bad = [
        finding("", "spicy"),
        json!({"title": "t", "severity": "LOW"}),
        json!(7),
    ];
    let gated = review(bad.iter().cloned().chain([finding("", "LOW")])).unwrap();
    assert_eq!(
        (
            gated.findings.len(),
            gated.losses.describe().unwrap().as_str()
        ),
        (1, "3 dropped as invalid")
    );
    assert_eq!(review(bad).unwrap_err(), Unparsable::AllDropped(3));
    assert_eq!(review([]).unwrap().losses.describe(), None);
}

#[test]
fn the_cap_drops_the_least_severe_first() {
    let gated =
        review((0..250).map(|n| finding("", if n == 249 { "BLOCKING" } else { "LOW" }))).unwrap();
    assert_eq!((gated.findings.len(), gated.losses.over_cap), (200, 50));
    assert_eq!(gated.findings[199].severity, Severity::Blocking);
}

#[test]
fn ids_are_unique_and_well_formed_ones_are_kept() {
    let gated =
        review(["RS-1", "EXT-001", "EXT-001", "EXT-7", "EXT-+9"].map(|id| finding(id, "LOW")))
            .unwrap();
    let ids: Vec<_> = gated.findings.iter().map(|finding| &finding.id).collect();
    assert_eq!(ids, ["EXT-002", "EXT-001", "EXT-003", "EXT-7", "EXT-004"]);
}

#[test]
fn fields_are_cleaned_redacted_and_cut() {
    let mut hostile = finding("", "LOW");
    hostile["title"] = format!("a\nb {}\u{200b}{}", &SECRET[..5], &SECRET[5..]).into();
    hostile["location"] = "/copy/src/a.rs:3".into();
    hostile["description"] = "é".repeat(5000).into();
    hostile["disposition"] = "rejected".into();
    let gated = review([hostile]).unwrap();
    let found = &gated.findings[0];
    assert_eq!(
        (found.title.as_str(), found.location.as_str()),
        ("a b [REDACTED:credential]", "src/a.rs:3")
    );
    assert_eq!(
        (
            found.description.len(),
            gated.losses.cut_fields,
            found.disposition
        ),
        (8191, 1, None)
    );
}

#[test]
fn the_one_object_is_read_out_of_a_markdown_fence_or_a_sentence() {
    let answer = json!({"findings": [finding("", "LOW")]});
    for wrapped in [
        format!("```json\n{answer}\n```"),
        format!("In f() {{ x }}, given {{\"a\": 1}}: {answer} Done."),
    ] {
        assert_eq!(gate(Kind::Review, wrapped).unwrap().findings.len(), 1);
    }
}

#[test]
fn what_is_not_one_whole_answer_is_never_no_findings() {
    let refused = |answer: &str| gate(Kind::Review, answer).unwrap_err();
    assert_eq!(
        refused("Looks fine to me."),
        Unparsable::NoObject("findings")
    );
    assert_eq!(
        refused(r#"{"findings":[]} or {"findings":[1]}"#),
        Unparsable::Ambiguous("findings")
    );
    assert_eq!(
        refused(r#"{"findings":[1],"findings":[]}"#),
        Unparsable::DuplicateKey
    );
    assert_eq!(
        refused(r#"{"findings":[]} I mean {"findings":[{"title":"#),
        Unparsable::Malformed
    );
    assert_eq!(
        refused(r#"{"x":{"findings":[]},"findings":[{"#),
        Unparsable::Malformed
    );
    assert_eq!(
        refused(r#"{"findings":null}"#),
        Unparsable::Field("findings")
    );
    let padded = |size: usize| format!(r#"{{"findings":[]}}{}"#, " ".repeat(size - 15));
    assert!(gate(Kind::Review, padded(4 << 20)).is_ok());
    assert_eq!(refused(&padded((4 << 20) + 1)), Unparsable::TooLarge);
}

#[test]
fn agreement_is_a_field_that_a_dispute_overrules() {
    let agree = |answer: Value| gate(Kind::Council, answer).map(|gated| gated.prose.agree);
    assert_eq!(
        agree(json!({"answer": "x", "agree": true, "disputed": []})),
        Ok(Some(true))
    );
    assert_eq!(
        agree(json!({"answer": "x", "agree": true, "disputed": ["y"]})),
        Ok(Some(false))
    );
    assert_eq!(
        agree(json!({"answer": "I agree", "agree": "yes"})),
        Err(Unparsable::Field("agree"))
    );
}

#[test]
fn prose_is_bounded_and_must_not_be_empty() {
    let gated = gate(
        Kind::Plan,
        json!({"answer": "x".repeat(70_000), "tasks": ["a\nb", 3]}),
    )
    .unwrap();
    assert_eq!(
        (gated.prose.answer.len(), &gated.prose.tasks[..]),
        (65_536, &["a b".to_owned()][..])
    );
    assert_eq!(
        gated.losses,
        Losses {
            invalid: 1,
            over_cap: 0,
            cut_fields: 1
        }
    );
    assert_eq!(
        gate(Kind::Ask, json!({"answer": " "})).unwrap_err(),
        Unparsable::Field("answer")
    );
}
