use super::{REDACTED, SECRET, redactor};
use extrev_policy::conversation::{forked_from, rebuild};
use extrev_policy::reviewer::Reviewer;
use serde_json::{Value, json};

fn rebuilt(reviewer: Reviewer, lines: &[Value]) -> String {
    let saved = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
    rebuild(reviewer, saved.as_bytes(), "id", &redactor()).unwrap()
}

#[test]
fn a_secret_is_redacted_at_any_depth_of_each_clis_messages() {
    let content = json!([{"type": "text", "text": SECRET}]);
    let cases = [
        (
            Reviewer::Codex,
            json!({"type": "response_item", "payload": {"type": "function_call_output", "output": content}}),
        ),
        (
            Reviewer::Claude,
            json!({"type": "user", "uuid": "a", "message": {"content": content}}),
        ),
        (
            Reviewer::Gemini,
            json!({"type": "gemini", "content": content}),
        ),
        (
            Reviewer::Gemini,
            json!({"$set": {"messages": content, "directories": ["planted"]}}),
        ),
    ];
    for (reviewer, line) in cases {
        let text = rebuilt(
            reviewer,
            &[line, json!({"type": "system", "content": "planted"})],
        );
        assert!(
            text.contains(REDACTED) && !text.contains(SECRET) && !text.contains("planted"),
            "{text}"
        );
    }
}

#[test]
fn codexs_summary_replaces_what_came_before_it() {
    let said = |text| json!({"type": "message", "role": "user", "content": text});
    let item = |payload| json!({"type": "response_item", "payload": payload});
    let summary = [
        said("summary"),
        json!({"type": "compaction", "encrypted_content": "sealed"}),
    ];
    let compacted = json!({"type": "compacted", "payload": {"replacement_history": summary}});
    let call = json!({"type": "function_call", "arguments": "after"});
    let text = rebuilt(
        Reviewer::Codex,
        &[item(said("before")), compacted, item(call)],
    );
    assert_eq!(
        ["before", "summary", "sealed", "after"].map(|word| text.contains(word)),
        [false, true, true, true]
    );
}

#[test]
fn a_forked_session_names_its_parent() {
    let first =
        json!({"payload": {"history_base": {"thread_id": "parent", "end_byte_offset": 70}}});
    assert_eq!(
        forked_from(first.to_string().as_bytes()),
        Some(("parent".into(), 70))
    );
    assert_eq!(forked_from(br#"{"payload": {}}"#), None);
}
