use extrev_record::history::{Document, Pending};
use serde_json::json;

#[test]
fn a_key_that_is_there_twice_is_damage_or_an_ambiguity() {
    let is_ambiguous = |file: &str| {
        Document::parse(Some(file.as_bytes()))
            .ok()
            .map(|found: Document| found.is_ambiguous())
    };
    let files = [
        r#"{"a": 1, "b": {"a": 1}}"#,
        r#"{"a": 1, "a": 2}"#,
        r#"{"b": {"a": 1, "a": 2}}"#,
        r#"{"chain": [], "chain": []}"#,
    ];
    assert_eq!(
        files.map(is_ambiguous),
        [Some(false), Some(true), Some(true), None]
    );
}

#[test]
fn only_undecided_findings_of_a_completed_run_are_pending() {
    let findings =
        json!([{}, {"state": "new"}, {"state": "dismissed"}, {"disposition": "accepted"}]);
    let runs = ["completed", "error"].map(|status| json!({"status": status, "findings": findings}));
    let file = json!({"reviews": runs}).to_string();
    let document = Document::<Pending>::parse(Some(file.as_bytes())).unwrap();
    assert_eq!(
        Vec::from_iter(document.runs.iter().map(Pending::undecided)),
        [2, 0]
    );
}
