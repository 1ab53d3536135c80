//! Rebuilds a CLI's saved conversation from its messages alone.
//!
//! A plain copy would also restore its system prompt, tools, model and folder, so a reviewer could set up its own
//! next run. Reasoning is left out too: it is signed for one account and model, and cannot be redacted.

use crate::reviewer::Reviewer;
use crate::secrets::{Redactor, Tally};
use serde_json::{Value, json};
use std::collections::HashMap;

/// The CLIs want a time on every line, and make no use of it.
const TIME: &str = "2000-01-01T00:00:00.000Z";

/// JSON lines that the CLI resumes as conversation `id`. `None` if `saved` holds no message.
pub fn rebuild(reviewer: Reviewer, saved: &[u8], id: &str, redactor: &Redactor) -> Option<String> {
    let lines = lines(saved);
    let (header, mut messages) = match reviewer {
        Reviewer::Codex => {
            let about = json!({"id": id, "timestamp": TIME, "cwd": "/", "originator": "extrev", "cli_version": "0"});
            (
                Some(json!({"timestamp": TIME, "type": "session_meta", "payload": about})),
                codex(lines),
            )
        }
        Reviewer::Claude => (None, claude(lines.collect(), id)),
        Reviewer::Gemini => {
            let header = json!({"sessionId": id, "projectHash": "0", "startTime": TIME, "lastUpdated": TIME, "kind": "main"});
            (Some(header), lines.filter_map(gemini).collect())
        }
    };
    messages
        .iter_mut()
        .for_each(|message| redact(message, redactor));
    (!messages.is_empty()).then(|| {
        header
            .iter()
            .chain(&messages)
            .map(|line| format!("{line}\n"))
            .collect()
    })
}

/// The conversation that a forked codex session begins with, and how many bytes of it.
pub fn forked_from(saved: &[u8]) -> Option<(String, usize)> {
    let base = lines(saved)
        .next()?
        .pointer_mut("/payload/history_base")?
        .take();
    Some((
        base["thread_id"].as_str()?.into(),
        base["end_byte_offset"].as_u64()?.try_into().ok()?,
    ))
}

fn lines(saved: &[u8]) -> impl Iterator<Item = Value> {
    saved
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .filter(Value::is_object)
}

fn only(object: &Value, keys: &[&str]) -> Value {
    Value::Object(
        keys.iter()
            .filter_map(|&key| Some((key.to_owned(), object.get(key)?.clone())))
            .collect(),
    )
}

fn codex(lines: impl Iterator<Item = Value>) -> Vec<Value> {
    let message = |item: &Value| {
        let keys: &[&str] = match item["type"].as_str()? {
            "message" if item["role"] == "user" || item["role"] == "assistant" => {
                &["type", "role", "content", "phase"]
            }
            "function_call" | "custom_tool_call" => {
                &["type", "name", "namespace", "call_id", "arguments", "input"]
            }
            "function_call_output" | "custom_tool_call_output" => &["type", "call_id", "output"],
            "compaction" => &["type", "encrypted_content"],
            _ => return None,
        };
        Some(json!({"timestamp": TIME, "type": "response_item", "payload": only(item, keys)}))
    };
    let mut messages = Vec::new();
    for line in lines {
        match (
            line["type"].as_str(),
            line["payload"]["replacement_history"].as_array(),
        ) {
            (Some("compacted"), Some(summary)) => {
                messages = summary.iter().filter_map(message).collect()
            }
            (Some("response_item"), _) => messages.extend(message(&line["payload"])),
            _ => {}
        }
    }
    messages
}

fn claude(lines: Vec<Value>, id: &str) -> Vec<Value> {
    let is_message = |line: &&Value| {
        (line["type"] == "user" || line["type"] == "assistant") && line["isSidechain"] != true
    };
    let mut by_id: HashMap<_, _> = lines
        .iter()
        .filter_map(|line| Some((line["uuid"].as_str()?, line)))
        .collect();
    // The file is a tree, and the conversation is the way back from its last message.
    let last = lines
        .iter()
        .rfind(is_message)
        .and_then(|line| by_id.remove(line["uuid"].as_str()?));
    let thread: Vec<_> =
        std::iter::successors(last, |line| by_id.remove(line["parentUuid"].as_str()?)).collect();
    let mut messages: Vec<Value> = Vec::new();
    for line in thread.into_iter().rev().filter(is_message) {
        let mut message = only(&line["message"], &["id", "type", "content", "stop_reason"]);
        message["role"] = line["type"].clone();
        if let Some(blocks) = message["content"].as_array_mut() {
            blocks.retain(|block| {
                ["text", "image", "tool_use", "tool_result"]
                    .iter()
                    .any(|kind| block["type"] == *kind)
            });
            if blocks.is_empty() {
                continue;
            }
        }
        let parent = messages.last().map(|previous| previous["uuid"].clone());
        let uuid = format!("00000000-0000-4000-8000-{:012x}", messages.len());
        messages.push(json!({"type": line["type"], "uuid": uuid, "parentUuid": parent, "timestamp": TIME, "sessionId": id, "message": message}));
    }
    messages
}

fn gemini(line: Value) -> Option<Value> {
    match line["type"].as_str() {
        Some("user" | "gemini") => Some(only(
            &line,
            &["id", "timestamp", "type", "content", "toolCalls"],
        )),
        _ if line["$set"]["messages"].is_array() => {
            Some(json!({"$set": only(&line["$set"], &["messages"])}))
        }
        _ => line.get("$patch").map(|_| only(&line, &["$patch"])),
    }
}

fn redact(value: &mut Value, redactor: &Redactor) {
    match value {
        Value::String(text) => {
            *text = redactor
                .redact_str(text, &mut Tally::default())
                .into_owned()
        }
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, redactor)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| redact(field, redactor)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::KnownValues;

    fn rebuilt(reviewer: Reviewer, lines: &[Value]) -> Option<String> {
        let mut known = KnownValues::default();
        known.add_credential(b"k8Zq-made-up-4471");
        let saved = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
        rebuild(reviewer, saved.as_bytes(), "new-id", &Redactor::new(known))
    }

    #[test]
    fn only_codexs_messages_survive_and_they_are_redacted() {
        let item = |payload: Value| json!({"type": "response_item", "payload": payload});
        let settings = [
            json!({"type": "session_meta", "payload": {"base_instructions": "PLANTED", "dynamic_tools": ["PLANTED"]}}),
            item(json!({"type": "message", "role": "developer", "content": "PLANTED"})),
            item(json!({"type": "additional_tools", "tools": ["PLANTED"]})),
        ];
        assert_eq!(rebuilt(Reviewer::Codex, &settings), None);
        let said = item(
            json!({"type": "message", "role": "user", "content": "use k8Zq-made-up-4471", "x": "PLANTED"}),
        );
        let text = rebuilt(Reviewer::Codex, &[&settings[..], &[said]].concat()).unwrap();
        assert!(
            text.contains("use [REDACTED:credential]")
                && text.contains("new-id")
                && !text.contains("PLANTED"),
            "{text}"
        );
    }

    #[test]
    fn claudes_conversation_is_the_way_back_from_its_last_message() {
        let line = |kind, uuid, parent, text| json!({"type": kind, "uuid": uuid, "parentUuid": parent, "message": {"content": text, "model": "PLANTED"}});
        let lines = [
            line("user", "a", "d", "first"),
            line("user", "b", "a", "PLANTED"),
            line("attachment", "c", "a", "PLANTED"),
            line("assistant", "d", "c", "last"),
        ];
        let text = rebuilt(Reviewer::Claude, &lines).unwrap();
        assert!(
            text.lines().count() == 2
                && text.find("first") < text.find("last")
                && !text.contains("PLANTED"),
            "{text}"
        );
    }
}
