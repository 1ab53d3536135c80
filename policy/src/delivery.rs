//! Checks that a prompt really went to the vendor. A CLI can cut its input, or answer by itself.

use serde_json::Value;
use std::collections::HashSet;

/// The lines of a prompt that have stood in no request yet.
#[derive(Clone, Debug, Default)]
pub struct Unsent(HashSet<String>);

impl Unsent {
    /// All lines of the prompt. White space at a line's ends does not count: CLIs trim it.
    pub fn of(prompt: &str) -> Self {
        Self(lines(prompt).map(str::to_owned).collect())
    }

    /// Whether every line has been sent.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Strikes off the lines that stand in a request's JSON body.
    pub fn strike(&mut self, body: &[u8]) {
        if !self.is_empty()
            && let Ok(request) = serde_json::from_slice(body)
        {
            self.strike_value(&request);
        }
    }

    fn strike_value(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                for line in lines(text) {
                    self.0.remove(line);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.strike_value(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values() {
                    self.strike_value(field);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_sent_once_each_of_its_lines_has_been() {
        let mut unsent = Unsent::of("Review this.\n\n+café\r\n-old \"line\"\n");
        unsent.strike(br#"{"input": [{"text": "Context\nReview this.\n+caf\u00e9"}]}"#);
        assert!(!unsent.is_empty());
        unsent.strike(br#"{"input": "-old \"li"}"#);
        assert!(!unsent.is_empty());
        unsent.strike(br#"{"input": "-old \"line\""}"#);
        assert!(unsent.is_empty());
    }
}
