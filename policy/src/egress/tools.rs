//! Reads tool results out of a request, to tell a review that read the code from one that could not.

use crate::reviewer::Reviewer;
use serde_json::Value;
use std::collections::HashSet;

/// What a tool says when its confinement is at fault, and not what it was asked to do.
const SET_UP_FAULTS: &[&str] = &[
    "bwrap: ",
    "bubblewrap",
    "extrev jail: ",
    "panicked at",
    "Function not implemented",
    "EACCES",
    "EPERM",
    "ENOSYS",
];

#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    pub id: String,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Worked,
    /// It failed for a reason of its own, such as a missing file, or did not say how it went.
    Other(String),
    Broken(String),
}

impl ToolResult {
    /// The start of what a tool that did not work said. Untrusted.
    pub fn complaint(&self) -> Option<&str> {
        let (Outcome::Other(said) | Outcome::Broken(said)) = &self.outcome else {
            return None;
        };
        Some(said)
    }
}

/// `commands_started` is how many commands the jail saw start, for a CLI whose tools are commands.
pub fn is_blind(results: &[ToolResult], commands_started: Option<u64>) -> bool {
    let all = |test: fn(&Outcome) -> bool| {
        !results.is_empty() && results.iter().all(|result| test(&result.outcome))
    };
    all(|outcome| matches!(outcome, Outcome::Broken(_)))
        || (commands_started == Some(0) && all(|outcome| *outcome != Outcome::Worked))
}

pub(super) fn results(reviewer: Reviewer, request: &Value) -> Vec<ToolResult> {
    let result = |id: &Value, outcome| ToolResult {
        id: id.as_str().unwrap_or_default().to_owned(),
        outcome,
    };
    match reviewer {
        Reviewer::Codex => {
            let runs_a_command = |call: &&Value| {
                let name = call["name"].as_str().unwrap_or_default();
                let script = call["input"].as_str().unwrap_or_default();
                matches!(name, "exec_command" | "shell" | "shell_command")
                    || script.contains("exec_command")
            };
            let commands = items(&request["input"]).filter(runs_a_command);
            let commands: HashSet<_> = commands
                .filter_map(|call| call["call_id"].as_str())
                .collect();
            let outputs = items(&request["input"]).filter(|item| !item["output"].is_null());
            let outputs = outputs.filter(|item| {
                item["call_id"]
                    .as_str()
                    .is_some_and(|id| commands.contains(id))
            });
            outputs
                .map(|item| result(&item["call_id"], command(&text(&item["output"]))))
                .collect()
        }
        Reviewer::Claude => {
            let blocks = items(&request["messages"]).flat_map(|message| items(&message["content"]));
            let judge = |block: &Value| {
                if block["is_error"] == true {
                    failure(&text(&block["content"]))
                } else {
                    Outcome::Worked
                }
            };
            let results = blocks.filter(|block| block["type"] == "tool_result");
            results
                .map(|block| result(&block["tool_use_id"], judge(block)))
                .collect()
        }
        Reviewer::Gemini => {
            let turns = items(&request.get("request").unwrap_or(request)["contents"]);
            let responses = turns
                .flat_map(|turn| items(&turn["parts"]))
                .filter_map(|part| part.get("functionResponse"));
            let judge = |reply: &Value| {
                reply["response"]["error"]
                    .as_str()
                    .map_or(Outcome::Worked, failure)
            };
            responses
                .map(|reply| result(&reply["id"], judge(reply)))
                .collect()
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The start of a result, which is where its status stands.
fn text(content: &Value) -> String {
    let parts = content.as_str().into_iter().chain(
        items(content)
            .take(4)
            .filter_map(|part| part["text"].as_str()),
    );
    parts
        .map(|part| &part[..part.floor_char_boundary(1024)])
        .collect()
}

fn command(output: &str) -> Outcome {
    let code = ["Process exited with code ", "\"exit_code\":"]
        .iter()
        .find_map(|label| Some(output.split_once(label)?.1));
    match code {
        Some(code) if code.starts_with('0') => Outcome::Worked,
        // A script may print a file and leave the exit code out, and a file may hold any words.
        None if output.starts_with("Script completed") || output.contains("Process running") => {
            Outcome::Other(output.into())
        }
        _ => failure(output),
    }
}

fn failure(message: &str) -> Outcome {
    if SET_UP_FAULTS.iter().any(|sign| message.contains(sign)) {
        Outcome::Broken(message.into())
    } else {
        Outcome::Other(message.into())
    }
}
