use extrev_record::history::Document;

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
