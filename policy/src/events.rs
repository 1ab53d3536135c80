//! Reads the JSON lines that each CLI prints, in bounded memory. All that it keeps is untrusted.

use crate::gate::MAX_ANSWER_BYTES;
use crate::outcome::Usage;
use crate::reviewer::Reviewer;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// How many commands and files a receipt lists.
pub const MAX_USED: usize = 100;
const MAX_REMARK_BYTES: usize = 16 << 10;
/// More than any run uses. A larger count is not believed.
const MAX_TOKENS: u64 = 1_000_000_000_000;
/// Claude Code's last line holds the answer twice, once of them escaped.
const MAX_LINE_BYTES: usize = 3 * MAX_ANSWER_BYTES;

/// What a CLI has printed so far.
#[derive(Debug)]
pub struct Transcript {
    reviewer: Reviewer,
    line: Vec<u8>,
    skipping: bool,
    /// A line was too long to read, so an answer in it was too large.
    pub overflowed: bool,
    pub session: String,
    pub usage: Option<Usage>,
    pub tool_calls: u64,
    /// The first commands and files that the reviewer used.
    pub used: Vec<String>,
    /// Those of them that are codex's web searches, which only its events show.
    pub searches: Vec<String>,
    pub latest_use: String,
    /// How many messages could have been the answer.
    messages: u64,
    /// The latest of them was marked as progress, or a tool call or an interruption followed it.
    went_on: bool,
    /// Claude Code has given a structured answer, which it prefers to any later text.
    has_structured: bool,
    /// Whether the turn ended well, once the CLI has said. Errors on the way do not count.
    pub ended: Option<bool>,
    pub error: String,
    /// The answer, from a CLI that prints it. codex's is a file.
    pub answer: Vec<u8>,
}

impl Transcript {
    pub fn new(reviewer: Reviewer) -> Self {
        Self {
            reviewer,
            line: Vec::new(),
            skipping: false,
            overflowed: false,
            session: String::new(),
            usage: None,
            tool_calls: 0,
            used: Vec::new(),
            searches: Vec::new(),
            latest_use: String::new(),
            messages: 0,
            went_on: false,
            has_structured: false,
            ended: None,
            error: String::new(),
            answer: Vec::new(),
        }
    }

    /// Takes output in pieces of any size. An empty piece is the end.
    pub fn feed(&mut self, output: &[u8]) {
        for piece in output
            .split_inclusive(|&byte| byte == b'\n')
            .chain(output.is_empty().then_some(&b"\n"[..]))
        {
            self.skipping |= self.line.len() + piece.len() > MAX_LINE_BYTES;
            self.overflowed |= self.skipping;
            if !self.skipping {
                self.line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                let mut line = std::mem::take(&mut self.line);
                if !std::mem::take(&mut self.skipping) && line.starts_with(b"{") {
                    self.event(&line);
                }
                line.clear();
                self.line = line;
            }
        }
    }

    /// Whether the model's last message ended its turn. A CLI hands that message over as the answer either way.
    ///
    /// `sent_back` is how many messages the broker saw return to the vendor with a tool's result. It shows the calls
    /// for which codex prints no event.
    pub fn last_message_is_final(&self, sent_back: u64) -> bool {
        let was_sent_back = sent_back > 0 && sent_back >= self.messages;
        // Gemini CLI prints a message as it comes, so only the end of the turn shows that it is whole.
        let is_cut_short = self.reviewer == Reviewer::Gemini && self.ended.is_none();
        !(self.went_on || was_sent_back || is_cut_short)
    }

    fn event(&mut self, line: &[u8]) {
        let Ok(event) = serde_json::from_slice::<Value>(line) else {
            return;
        };
        let kind = event["type"].as_str().unwrap_or_default();
        match self.reviewer {
            Reviewer::Codex => self.codex(kind, &event),
            Reviewer::Claude => self.claude(kind, &event, line),
            Reviewer::Gemini => self.gemini(kind, &event),
        }
    }

    fn codex(&mut self, kind: &str, event: &Value) {
        let item = &event["item"];
        match kind {
            "thread.started" => self.session = remark(&event["thread_id"]),
            "item.started" if item["type"] == "command_execution" => {
                self.note_use(remark(&item["command"]))
            }
            "item.completed" if item["type"] == "web_search" => {
                self.note_use(format!("web {}", remark(&item["query"])));
                if self.searches.len() < MAX_USED {
                    self.searches.push(self.latest_use.clone());
                }
            }
            "item.completed" if item["type"] == "agent_message" => {
                self.note_message();
                self.went_on = item["phase"] == "commentary";
            }
            "turn.completed" => self.end(true, &event["usage"], &["input_tokens"], &Value::Null),
            "turn.failed" => self.end(false, &Value::Null, &[], &event["error"]["message"]),
            "error" => self.error = remark(&event["message"]),
            _ => {}
        }
    }

    fn claude(&mut self, kind: &str, event: &Value, line: &[u8]) {
        /// The answer as the CLI spelled it, so that the gate sees a repeated key.
        #[derive(Deserialize)]
        struct Ending<'a> {
            #[serde(borrow)]
            structured_output: Option<&'a RawValue>,
        }
        match kind {
            "system" if event["subtype"] == "init" => self.session = remark(&event["session_id"]),
            "assistant" => {
                for block in event["message"]["content"].as_array().into_iter().flatten() {
                    self.claude_block(block);
                }
            }
            "result" => {
                // An API failure also says `subtype: "success"`.
                let well = event["is_error"] == false;
                let inputs = [
                    "input_tokens",
                    "cache_creation_input_tokens",
                    "cache_read_input_tokens",
                ];
                let said = [&event["result"], &event["errors"][0], &event["subtype"]]
                    .into_iter()
                    .find(|v| v.is_string());
                self.end(
                    well,
                    &event["usage"],
                    &inputs,
                    said.filter(|_| !well).unwrap_or(&Value::Null),
                );
                let structured = serde_json::from_slice::<Ending>(line)
                    .ok()
                    .and_then(|end| end.structured_output);
                self.answer = structured
                    .map(RawValue::get)
                    .or(event["result"].as_str())
                    .unwrap_or_default()
                    .into();
            }
            _ => {}
        }
    }

    fn claude_block(&mut self, block: &Value) {
        match block["type"].as_str() {
            Some("tool_use") if block["name"] == "StructuredOutput" => {
                self.has_structured = true;
                self.note_message();
            }
            Some("tool_use") => self.note_tool(&block["name"], &block["input"]),
            Some("text") if !self.has_structured => self.note_message(),
            _ => {}
        }
    }

    fn gemini(&mut self, kind: &str, event: &Value) {
        match kind {
            "init" => self.session = remark(&event["session_id"]),
            "tool_use" => self.note_tool(&event["tool_name"], &event["parameters"]),
            // What came before a tool's result was a progress message.
            "tool_result" => self.answer.clear(),
            "message" if event["role"] == "assistant" && self.answer.len() <= MAX_ANSWER_BYTES => {
                self.note_message();
                self.answer
                    .extend_from_slice(event["content"].as_str().unwrap_or_default().as_bytes());
            }
            // When it takes a tool call for part of a loop, it drops the call, warns, and still ends with success.
            "error" => {
                self.error = remark(&event["message"]);
                self.went_on = true;
            }
            "result" => {
                self.end(
                    event["status"] == "success",
                    &event["stats"],
                    &["input_tokens"],
                    &event["error"]["message"],
                );
            }
            _ => {}
        }
    }

    fn end(&mut self, well: bool, usage: &Value, inputs: &[&str], error: &Value) {
        self.ended = Some(well);
        if well || error.is_string() {
            self.error = remark(error);
        }
        let count = |key: &str| usage[key].as_u64().filter(|&count| count < MAX_TOKENS);
        self.usage = count("input_tokens").map(|_| Usage {
            input_tokens: inputs.iter().filter_map(|key| count(key)).sum(),
            output_tokens: count("output_tokens").unwrap_or(0),
        });
    }

    fn note_tool(&mut self, name: &Value, input: &Value) {
        let keys = ["file_path", "pattern", "dir_path", "path", "query"];
        let target = keys
            .into_iter()
            .map(|key| &input[key])
            .find(|value| value.is_string());
        self.note_use(format!(
            "{} {}",
            remark(name),
            target.map(remark).unwrap_or_default()
        ));
    }

    fn note_message(&mut self) {
        self.messages += 1;
        self.went_on = false;
    }

    fn note_use(&mut self, used: String) {
        self.went_on = self.messages > 0;
        self.tool_calls += 1;
        if self.used.len() < MAX_USED {
            self.used.push(used.clone());
        }
        self.latest_use = used;
    }
}

fn remark(value: &Value) -> String {
    let text = value.as_str().unwrap_or_default();
    text[..text.floor_char_boundary(MAX_REMARK_BYTES)].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn read(reviewer: Reviewer, events: &[Value]) -> Transcript {
        let output = Vec::from_iter(events.iter().map(Value::to_string)).join("\nnot json\n");
        let mut transcript = Transcript::new(reviewer);
        output
            .as_bytes()
            .chunks(7)
            .chain([&[][..]])
            .for_each(|piece| transcript.feed(piece));
        transcript
    }

    #[test]
    fn codex_is_judged_by_the_end_of_its_turn() {
        let events = [
            json!({"type": "error", "message": "Reconnecting"}),
            json!({"type": "item.started", "item": {"type": "command_execution", "command": "cat a"}}),
            json!({"type": "turn.completed", "usage": {"input_tokens": 12, "output_tokens": 3}}),
        ];
        let read = read(Reviewer::Codex, &events);
        assert_eq!(
            (read.ended, read.error.as_str(), &read.used[..]),
            (Some(true), "", &["cat a".to_owned()][..])
        );
        assert_eq!(
            read.usage,
            Some(Usage {
                input_tokens: 12,
                output_tokens: 3
            })
        );
    }

    #[test]
    fn a_claude_failure_that_says_success_is_a_failure() {
        let read = read(
            Reviewer::Claude,
            &[json!({"type": "result", "subtype": "success", "is_error": true, "result": "401"})],
        );
        assert_eq!((read.ended, read.error.as_str()), (Some(false), "401"));
    }

    #[test]
    fn geminis_answer_is_what_follows_its_last_tool_result() {
        let say = |text| json!({"type": "message", "role": "assistant", "content": text});
        let prompt = json!({"type": "message", "role": "user", "content": "?"});
        let events = [
            say("early"),
            json!({"type": "tool_result"}),
            prompt,
            say("a"),
            say("b"),
        ];
        assert_eq!(read(Reviewer::Gemini, &events).answer, b"ab");
    }

    #[test]
    fn an_endless_line_is_skipped_and_the_next_one_read() {
        let mut transcript = Transcript::new(Reviewer::Codex);
        (0..400).for_each(|_| transcript.feed(&[b'{'; 1 << 16]));
        assert!(transcript.overflowed && transcript.line.len() <= MAX_LINE_BYTES);
        transcript.feed(b"\n{\"type\":\"turn.completed\",\"usage\":{\"input_tokens\":1e30}}\n");
        assert_eq!((transcript.ended, transcript.usage), (Some(true), None));
    }
}
