//! Reads a reviewer's tool calls out of a request. How a call went is taken from its status, never from its output.

use crate::reviewer::Reviewer;
use serde_json::Value;
use std::collections::HashMap;

/// How much of a call or of its result is kept.
const KEPT_BYTES: usize = 4096;
/// The arguments that say what a call is about, the most telling first.
const TARGETS: [&str; 4] = ["cmd", "command", "path", "chars"];

/// A tool call, and the result that went back to the model. All of its text is untrusted.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    pub id: String,
    pub tool: Tool,
    pub outcome: Outcome,
    /// The start of the result, if the call did not work. It is for a message, and decides nothing.
    pub complaint: String,
    /// The call as a receipt lists it. Only for codex, whose events leave some calls out.
    pub call: String,
    /// How many messages the model sent between the previous result and this one. Only for codex.
    pub messages_before: u64,
}

/// What a call asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Tool {
    /// A command, or a script that runs commands.
    Command,
    /// The file at this path.
    Read(String),
    /// A search or a listing under this path. An empty one is the working folder.
    Search(String),
    /// Nothing that shows whether the project can be read.
    Other,
}

/// How a call went.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Worked,
    Failed,
    /// The command is still running, or the script left its exit code out.
    Unknown,
    /// The CLI did not start the command, or the script threw an error.
    Rejected,
}

impl ToolResult {
    fn new(id: &Value, tool: Tool, outcome: Outcome, result: &Value) -> Self {
        let mut complaint = String::new();
        if outcome != Outcome::Worked {
            complaint.extend(texts(result).take(4).map(start_of));
        }
        Self {
            id: string(id).to_owned(),
            tool,
            outcome,
            complaint,
            call: String::new(),
            messages_before: 0,
        }
    }
}

pub(super) fn results(reviewer: Reviewer, request: &Value) -> Vec<ToolResult> {
    match reviewer {
        Reviewer::Codex => of_codex(request),
        Reviewer::Claude => of_claude(request),
        Reviewer::Gemini => of_gemini(request.get("request").unwrap_or(request)),
    }
}

fn of_codex(request: &Value) -> Vec<ToolResult> {
    let mut results = Vec::new();
    let mut calls = HashMap::new();
    let mut messages = 0;
    for item in items(&request["input"]) {
        let id = &item["call_id"];
        if item["role"] == "user" {
            messages = 0;
        } else if item["role"] == "assistant" {
            if texts(&item["content"]).any(|text| !text.trim().is_empty()) {
                messages += 1;
            }
        } else if !string(&item["type"]).ends_with("_output") {
            calls.insert(string(id), item);
        } else if let Some(call) = calls.remove(string(id)) {
            let output = &item["output"];
            results.push(ToolResult {
                call: describe(call),
                messages_before: std::mem::take(&mut messages),
                ..ToolResult::new(id, codex_tool(call), command_outcome(output), output)
            });
        }
    }
    results
}

fn codex_tool(call: &Value) -> Tool {
    match string(&call["name"]) {
        "exec_command" | "shell" | "shell_command" => Tool::Command,
        // Newer models reach every tool through a script.
        "exec" if string(&call["input"]).contains("exec_command") => Tool::Command,
        _ => Tool::Other,
    }
}

fn describe(call: &Value) -> String {
    let name = call["name"].as_str().unwrap_or(string(&call["type"]));
    let arguments: Value = serde_json::from_str(string(&call["arguments"])).unwrap_or_default();
    let mut target = string(&call["input"]);
    if target.starts_with("// @exec:") {
        target = target.split_once('\n').unwrap_or_default().1;
    }
    if let Some(named) = TARGETS.iter().find_map(|key| arguments[key].as_str()) {
        target = named;
    }
    format!("{} {}", start_of(name), start_of(target))
}

/// codex puts a status in the lines before `Output:`. A script prints a command's result as one JSON object.
fn command_outcome(output: &Value) -> Outcome {
    let first = texts(output).next().unwrap_or_default();
    for line in first.lines().take_while(|line| *line != "Output:") {
        if let Some(code) = line.strip_prefix("Process exited with code ") {
            return worked_if(code == "0");
        }
        if line.starts_with("Process running") || line.starts_with("Script running") {
            return Outcome::Unknown;
        }
        if line == "Script completed" {
            return script_outcome(output);
        }
    }
    Outcome::Rejected
}

fn script_outcome(output: &Value) -> Outcome {
    let mut outcome = Outcome::Unknown;
    for printed in texts(output) {
        let result: Value = serde_json::from_str(printed).unwrap_or_default();
        match result["exit_code"].as_i64() {
            Some(0) => return Outcome::Worked,
            Some(_) => outcome = Outcome::Failed,
            None => {}
        }
    }
    outcome
}

fn of_claude(request: &Value) -> Vec<ToolResult> {
    let mut results = Vec::new();
    let mut calls = HashMap::new();
    for block in items(&request["messages"]).flat_map(|message| items(&message["content"])) {
        if block["type"] == "tool_use" {
            calls.insert(string(&block["id"]), block);
        } else if block["type"] == "tool_result" {
            let id = &block["tool_use_id"];
            let call = calls.remove(string(id)).unwrap_or(&Value::Null);
            let tool = match string(&call["name"]) {
                // This is how it answers.
                "StructuredOutput" => continue,
                "Read" => Tool::Read(path(&call["input"]["file_path"])),
                "Grep" | "Glob" => Tool::Search(path(&call["input"]["path"])),
                _ => Tool::Other,
            };
            let outcome = worked_if(block["is_error"] != true);
            results.push(ToolResult::new(id, tool, outcome, &block["content"]));
        }
    }
    results
}

fn of_gemini(request: &Value) -> Vec<ToolResult> {
    let mut results = Vec::new();
    // Results come in the order of their calls, which need have no id.
    let mut calls = std::collections::VecDeque::new();
    for part in items(&request["contents"]).flat_map(|turn| items(&turn["parts"])) {
        if let Some(call) = part.get("functionCall") {
            calls.push_back(&call["args"]);
        } else if let Some(reply) = part.get("functionResponse") {
            let arguments = calls.pop_front().unwrap_or(&Value::Null);
            let tool = match string(&reply["name"]) {
                "read_file" => Tool::Read(path(&arguments["file_path"])),
                "grep_search" | "glob" | "list_directory" => {
                    Tool::Search(path(&arguments["dir_path"]))
                }
                _ => Tool::Other,
            };
            let error = &reply["response"]["error"];
            let outcome = worked_if(error.is_null());
            results.push(ToolResult::new(&reply["id"], tool, outcome, error));
        }
    }
    results
}

fn worked_if(worked: bool) -> Outcome {
    if worked {
        Outcome::Worked
    } else {
        Outcome::Failed
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A string, or the text of each block in a list.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = items(content).filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks)
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn path(value: &Value) -> String {
    start_of(string(value)).to_owned()
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(KEPT_BYTES)]
}
