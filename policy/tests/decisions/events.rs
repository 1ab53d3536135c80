use extrev_policy::events::Transcript;
use extrev_policy::reviewer::Reviewer;
use serde_json::{Value, json};

fn read(reviewer: Reviewer, events: &[Value]) -> Transcript {
    let mut transcript = Transcript::new(reviewer);
    events
        .iter()
        .for_each(|event| transcript.feed(format!("{event}\n").as_bytes()));
    transcript
}

#[test]
fn each_cli_names_its_session_and_only_its_real_tools() {
    let tool = |name| json!({"type": "tool_use", "name": name, "input": {"file_path": "a.rs"}});
    let codex = [
        json!({"type": "thread.started", "thread_id": "s"}),
        json!({"type": "item.started", "item": {"type": "command_execution", "command": "cat a.rs"}}),
        json!({"type": "item.started", "item": {"type": "reasoning"}}),
        json!({"type": "item.completed", "item": {"type": "agent_message"}}),
    ];
    let claude = [
        json!({"type": "system", "subtype": "init", "session_id": "s"}),
        json!({"type": "system", "subtype": "status", "session_id": "other"}),
        json!({"type": "assistant", "message": {"content": [tool("Read"), tool("StructuredOutput"), {"type": "text"}]}}),
    ];
    let gemini = [
        json!({"type": "init", "session_id": "s"}),
        json!({"type": "tool_use", "tool_name": "read_file", "parameters": {"file_path": "a.rs"}}),
    ];
    for (reviewer, events) in [
        (Reviewer::Codex, &codex[..]),
        (Reviewer::Claude, &claude),
        (Reviewer::Gemini, &gemini),
    ] {
        let transcript = read(reviewer, events);
        assert_eq!(
            (&transcript.session[..], transcript.tool_calls),
            ("s", 1),
            "{reviewer}"
        );
        assert!(
            matches!(&transcript.used[..], [used] if used.ends_with(" a.rs")),
            "{:?}",
            transcript.used
        );
    }
}

#[test]
fn a_failed_turn_keeps_its_reason_and_is_no_success() {
    let endings = [
        (
            Reviewer::Codex,
            json!({"type": "turn.failed", "error": {"message": "why"}}),
        ),
        (
            Reviewer::Claude,
            json!({"type": "result", "subtype": "success", "is_error": true, "result": "why"}),
        ),
        (
            Reviewer::Gemini,
            json!({"type": "result", "status": "error", "error": {"message": "why"}}),
        ),
    ];
    for (reviewer, ending) in endings {
        let transcript = read(reviewer, &[ending]);
        assert_eq!(
            (transcript.ended, &transcript.error[..]),
            (Some(false), "why"),
            "{reviewer}"
        );
    }
}

#[test]
fn a_line_over_the_limit_is_skipped_and_the_next_is_read() {
    let padded = |bytes: usize| json!({"type": "thread.started", "thread_id": "s", "padding": "x".repeat(bytes)});
    let within = read(Reviewer::Codex, &[padded(8 << 20)]);
    assert_eq!((within.overflowed, &within.session[..]), (false, "s"));
    let over = read(
        Reviewer::Codex,
        &[padded(12 << 20), json!({"type": "turn.completed"})],
    );
    assert_eq!(
        (over.overflowed, &over.session[..], over.ended),
        (true, "", Some(true))
    );
}

#[test]
fn a_message_is_final_only_if_the_turn_ended_on_it() {
    let codex = |phase: Option<&str>| json!({"type": "item.completed", "item": {"type": "agent_message", "phase": phase}});
    let command = json!({"type": "item.started", "item": {"type": "command_execution"}});
    let claude = |kind, name| json!({"type": "assistant", "message": {"content": [{"type": kind, "name": name}]}});
    let (structured, text, reads) = (
        claude("tool_use", "StructuredOutput"),
        claude("text", ""),
        claude("tool_use", "Read"),
    );
    let gemini = json!({"type": "message", "role": "assistant", "content": "{}"});
    let (calls, ends) = (json!({"type": "tool_use"}), json!({"type": "result"}));
    let (plain, progress) = (codex(None), codex(Some("commentary")));

    let cases = [
        (Reviewer::Codex, vec![&plain], 0, true),
        (Reviewer::Codex, vec![&progress, &command, &plain], 1, true),
        (Reviewer::Codex, vec![&progress], 0, false),
        (Reviewer::Codex, vec![&plain, &command], 0, false),
        (Reviewer::Codex, vec![&plain], 1, false),
        (Reviewer::Claude, vec![&reads, &structured, &text], 0, true),
        (Reviewer::Claude, vec![&text, &reads], 0, false),
        (Reviewer::Claude, vec![&structured, &reads, &text], 0, false),
        (Reviewer::Gemini, vec![&calls, &gemini, &ends], 0, true),
        (Reviewer::Gemini, vec![&gemini, &calls, &ends], 0, false),
        (Reviewer::Gemini, vec![&gemini], 0, false),
    ];
    for (reviewer, events, sent_back, is_final) in cases {
        let events = Vec::from_iter(events.into_iter().cloned());
        assert_eq!(
            read(reviewer, &events).last_message_is_final(sent_back),
            is_final,
            "{events:?}, {sent_back} sent back"
        );
    }
}
