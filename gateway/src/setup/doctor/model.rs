//! A scripted model for each CLI's protocol: it asks for one file to be read, and then answers with no findings.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use extrev_policy::reviewer::Reviewer;
use serde_json::{Value, json};

/// A CLI sends the whole conversation each time, so these ids in a request say how far it has got.
const READ_CALL: &str = "extrev_doctor_read";
const ANSWER_CALL: &str = "extrev_doctor_answer";
/// Or codex would report a command on a busy machine as still running.
const PATIENCE_MS: u32 = 30_000;

pub fn reply(reviewer: Reviewer, request: &str, file: &str) -> Response {
    let answer = json!({"findings": [], "fixed": [], "summary": "Checked."});
    let events = match reviewer {
        Reviewer::Codex => openai(request, file, answer),
        Reviewer::Claude => anthropic(request, file, answer),
        Reviewer::Gemini => google(request, file, answer),
    };
    let event = |event: &Value| {
        let name = event["type"]
            .as_str()
            .map(|name| format!("event: {name}\n"))
            .unwrap_or_default();
        format!("{name}data: {event}\n\n")
    };
    (
        [(CONTENT_TYPE, "text/event-stream")],
        String::from_iter(events.iter().map(event)),
    )
        .into_response()
}

fn openai(request: &str, file: &str, answer: Value) -> Vec<Value> {
    let command = json!({"cmd": format!("cat {file}"), "yield_time_ms": PATIENCE_MS});
    let item = if request.contains(READ_CALL) {
        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer.to_string()}]})
    } else if request.contains(r#""name":"exec_command""#) {
        json!({"type": "function_call", "call_id": READ_CALL, "name": "exec_command", "arguments": command.to_string()})
    } else {
        // A code-mode model reaches its tools through a script.
        let script = format!(
            "// @exec: {{\"yield_time_ms\": {PATIENCE_MS}}}\ntext(await tools.exec_command({command}));"
        );
        json!({"type": "custom_tool_call", "call_id": READ_CALL, "name": "exec", "input": script})
    };
    vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": crate::random::hex::<4>()}}),
    ]
}

fn anthropic(request: &str, file: &str, answer: Value) -> Vec<Value> {
    let call = |id, name, input: Value| {
        let block = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
        (
            block,
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        )
    };
    let (block, delta, stop_reason) = if request.contains(ANSWER_CALL) {
        (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": answer.to_string()}),
            "end_turn",
        )
    } else if request.contains(READ_CALL) {
        call(ANSWER_CALL, "StructuredOutput", answer)
    } else {
        call(READ_CALL, "Read", json!({"file_path": file}))
    };
    let usage = json!({"input_tokens": 0, "output_tokens": 0});
    let message = json!({"id": crate::random::hex::<4>(), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn google(request: &str, file: &str, answer: Value) -> Vec<Value> {
    let part = if request.contains("\"functionResponse\"") {
        json!({"text": answer.to_string()})
    } else {
        json!({"functionCall": {"id": READ_CALL, "name": "read_file", "args": {"file_path": file}}})
    };
    vec![
        json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
    ]
}
