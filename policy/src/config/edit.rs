//! Changes to the workflow config. Other keys and their order stay, and nothing is accepted that `review` refuses.

use super::Config;
use crate::refusal::Refusal;
use crate::reviewer::Reviewer;
use serde_json::{Value, json};
use std::path::Path;

const KEYS: &str = "bin, model, effort, timeout_seconds, timeout, stdin, base_args";

impl Config {
    pub fn set_model(
        &mut self,
        reviewer: Reviewer,
        pairs: &[(&str, &str)],
        root: &Path,
    ) -> Result<(), Refusal> {
        let mut changed = self.clone();
        let entry = &mut changed.0["workflow"]["external_models"][reviewer.as_str()];
        if !entry.is_object() {
            *entry = json!({});
        }
        for &(key, text) in pairs {
            let value = match key {
                "bin" | "model" | "effort" => text.into(),
                // Text that is not JSON stays a string, and the check below then names what is allowed.
                "timeout_seconds" | "timeout" | "stdin" | "base_args" => {
                    text.parse().unwrap_or_else(|_| text.into())
                }
                _ => return Err(Refusal::new("the key", format!("{key:?}"), KEYS)),
            };
            // A `timeout` beside an older `timeout_seconds` would have no effect.
            let key = if key == "timeout" && entry.get("timeout_seconds").is_some() {
                "timeout_seconds"
            } else {
                key
            };
            entry[key] = value;
        }
        changed.invocation(reviewer, root)?;
        *self = changed;
        Ok(())
    }

    /// `None` removes the key, which leaves the choice to the intensity.
    pub fn set_required(&mut self, required: Option<bool>) {
        match (
            required,
            self.0.get_mut("workflow").and_then(Value::as_object_mut),
        ) {
            (Some(required), _) => self.0["workflow"]["require_external_review"] = required.into(),
            (None, Some(workflow)) => drop(workflow.shift_remove("require_external_review")),
            (None, None) => {}
        }
    }

    pub fn to_file(&self) -> String {
        format!("{:#}\n", self.0)
    }
}
