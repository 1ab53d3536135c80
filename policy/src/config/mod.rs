//! The project's workflow config. It comes from the repository, so it is untrusted and can widen nothing.

mod edit;
#[cfg(test)]
mod tests;

use crate::invocation::{Invocation, Model, Subfolder};
use crate::patterns::Patterns;
use crate::refusal::Refusal;
use crate::reviewer::Reviewer;
use crate::{json, text};
use serde_json::{Value, json};
use std::path::Path;
use std::time::Duration;

pub const MAX_BYTES: u64 = 1 << 20;
pub const MAX_TIMEOUT_SECONDS: u64 = 300;
const ALLOWED_ARGS: &str =
    "exec, --json, --ephemeral, --sandbox read-only, --cd DIR (inside the repository), -";

#[derive(Clone, Debug)]
pub struct Config(Value);

impl Default for Config {
    fn default() -> Self {
        Self(json!({}))
    }
}

impl Config {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let value = json::strict(text::decode(bytes)?.as_bytes())
            .map_err(|fault| format!("is not valid JSON: {fault}"))?;
        let object_or_absent = |value: &Value| value.is_object() || value.is_null();
        let workflow = &value["workflow"];
        if value.is_object()
            && object_or_absent(workflow)
            && object_or_absent(&workflow["external_models"])
        {
            Ok(Self(value))
        } else {
            Err(
                "must be a JSON object, as must its `workflow` and `workflow.external_models`"
                    .into(),
            )
        }
    }

    /// Why the config leaves reviews off, if it does.
    pub fn off(&self) -> Result<Option<&'static str>, Refusal> {
        let workflow = &self.0["workflow"];
        let intensity = workflow["intensity"]
            .as_str()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase();
        match &workflow["require_external_review"] {
            Value::Bool(true) => Ok(None),
            Value::Bool(false) => Ok(Some("require_external_review is false")),
            Value::Null if intensity == "high" || intensity == "critical" => Ok(None),
            Value::Null => Ok(Some(
                "intensity is not high or critical, and require_external_review is not true",
            )),
            other => Err(Refusal::new(
                "workflow.require_external_review",
                other,
                "true, false, null",
            )),
        }
    }

    pub fn is_switched_off(&self) -> bool {
        self.0["workflow"]["require_external_review"] == false
    }

    /// The reviewers that have an entry. Entries for other models belong to Correctless and are left alone.
    pub fn reviewers(&self) -> Vec<Reviewer> {
        Reviewer::ALL
            .iter()
            .copied()
            .filter(|&reviewer| !self.entry(reviewer).is_null())
            .collect()
    }

    fn entry(&self, reviewer: Reviewer) -> &Value {
        &self.0["workflow"]["external_models"][reviewer.as_str()]
    }

    /// What the project hides from reviewers, beyond the defaults.
    pub fn hide(&self) -> Result<Patterns, Refusal> {
        const KEY: &str = "workflow.external_review_hide";
        Patterns::new(
            KEY,
            strings(KEY, &self.0["workflow"]["external_review_hide"])?,
        )
    }

    /// Whether every pattern by which `other` hides files is here too.
    pub fn hides_all_of(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|config| config.0["workflow"]["external_review_hide"].as_array());
        others
            .into_iter()
            .flatten()
            .all(|pattern| own.is_some_and(|own| own.contains(pattern)))
    }

    /// Validates a reviewer's entry. `root` is the repository, which `--cd` must stay inside.
    pub fn invocation(&self, reviewer: Reviewer, root: &Path) -> Result<Invocation, Refusal> {
        let mut invocation = Invocation::new(reviewer);
        invocation.timeout = Duration::from_secs(MAX_TIMEOUT_SECONDS);
        let prefix = format!("workflow.external_models.{reviewer}");
        let entry = self.entry(reviewer);
        if !entry.is_object() && !entry.is_null() {
            return Err(Refusal::new(prefix, entry, "an object"));
        }
        // In this order, so that `timeout_seconds` wins over the `timeout` of Correctless's docs.
        for name in [
            "bin",
            "model",
            "effort",
            "timeout",
            "timeout_seconds",
            "stdin",
            "base_args",
        ] {
            let (key, value) = (format!("{prefix}.{name}"), &entry[name]);
            let refuse = |allowed: &str| Refusal::new(&key, value, allowed);
            let string = |allowed| {
                value
                    .as_str()
                    .filter(|text| !text.contains('\0'))
                    .ok_or_else(|| refuse(allowed))
            };
            match name {
                _ if value.is_null() => {}
                "bin" => invocation.bin = Some(string("a path, or a name on PATH")?.to_owned()),
                "model" => {
                    invocation.model = Some(Model::from_project(&key, string("a model's name")?)?)
                }
                "effort" => {
                    invocation.effort = Some(
                        string("a word")?
                            .parse()
                            .map_err(|why: String| refuse(&why))?,
                    )
                }
                "stdin" if value.is_boolean() => {}
                "stdin" => return Err(refuse("true, false")),
                "base_args" => base_args(&mut invocation, &key, &strings(&key, value)?, root)?,
                _ => {
                    let seconds = value.as_f64().or_else(|| value.as_str()?.parse().ok());
                    let seconds = seconds
                        .filter(|n| *n >= 1.0 && n.fract() == 0.0)
                        .map(|n| n as u64);
                    let seconds =
                        seconds.ok_or_else(|| refuse("a whole number of seconds, from 1"))?;
                    invocation.timeout = Duration::from_secs(seconds.min(MAX_TIMEOUT_SECONDS));
                }
            }
        }
        Ok(invocation)
    }
}

fn strings<'a>(key: &str, list: &'a Value) -> Result<Vec<&'a str>, Refusal> {
    let items = if list.is_null() {
        Some(&[][..])
    } else {
        list.as_array().map(Vec::as_slice)
    };
    let strings = items.and_then(|items| items.iter().map(Value::as_str).collect());
    strings.ok_or_else(|| Refusal::new(key, list, "an array of strings"))
}

/// The closed allowlist. An argument sets a typed field or nothing; none is copied to the command line.
fn base_args(
    invocation: &mut Invocation,
    key: &str,
    args: &[&str],
    root: &Path,
) -> Result<(), Refusal> {
    let codex = invocation.reviewer == Reviewer::Codex;
    let allowed = if codex {
        ALLOWED_ARGS
    } else {
        "no arguments; extrev sets them all"
    };
    let refuse =
        |at: usize| Refusal::new(format!("{key}[{at}]"), format!("{:?}", args[at]), allowed);
    let mut args = args.iter().copied().enumerate();
    while let Some((at, arg)) = args.next() {
        match arg {
            _ if !codex => return Err(refuse(at)),
            "exec" | "--json" | "-" => {}
            "--ephemeral" => invocation.ephemeral = true,
            "--sandbox" | "--cd" => match (arg, args.next().ok_or_else(|| refuse(at))?) {
                ("--sandbox", (_, "read-only")) => {}
                ("--cd", (at, folder)) if !folder.starts_with('-') => {
                    invocation.cd = Some(Subfolder::new(folder, root).ok_or_else(|| refuse(at))?);
                }
                (_, (at, _)) => return Err(refuse(at)),
            },
            _ => return Err(refuse(at)),
        }
    }
    Ok(())
}
