//! The tools and all that a call can say. The comments here are what the calling agent reads, so they are short.

use crate::council::MAX_ROUNDS;
use crate::error::{Error, Result};
use extrev_policy::quality::Quality;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::text;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Duration;

/// Every tool that waits for a job takes this argument too.
const WAIT: &str = "wait_seconds";
/// Hosts give up on a call after about a minute.
const MAX_WAIT_SECONDS: u64 = 45;
const NEVER_WAIT: [&str; 4] = ["cancel", "jobs", "pending", "status"];
const READ_ONLY: [&str; 4] = ["result", "jobs", "pending", "status"];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(
    tag = "name",
    content = "arguments",
    rename_all = "snake_case",
    deny_unknown_fields
)]
pub enum Call {
    /// Have another vendor's model review one subject. With none named, the uncommitted work.
    Review {
        /// Path of a spec
        spec: Option<String>,
        /// Text of a plan
        plan: Option<String>,
        /// Path of a plan
        plan_file: Option<String>,
        staged: Option<bool>,
        /// This branch since it left this ref
        base: Option<String>,
        commit: Option<String>,
        /// Where to look hardest
        focus: Option<String>,
        /// Text to weigh, such as test output
        log: Option<String>,
        /// Such as security, correctness, tests
        roles: Option<Vec<String>>,
        with: Option<Vec<Reviewer>>,
        quality: Option<Quality>,
    },
    /// Ask another vendor's model about this project, or for a diagnosis when you are stuck.
    Ask {
        question: String,
        /// Text to weigh, such as test output
        log: Option<String>,
        with: Option<Vec<Reviewer>>,
        quality: Option<Quality>,
    },
    /// Have your account of finished work checked against the project.
    Audit {
        /// What you changed, claim and tested
        handoff: String,
        /// Text to weigh, such as test output
        log: Option<String>,
        with: Option<Vec<Reviewer>>,
        quality: Option<Quality>,
    },
    /// Get an independent plan for a task.
    Plan {
        task: String,
        with: Option<Vec<Reviewer>>,
        quality: Option<Quality>,
    },
    /// Get independent answers from several models.
    CouncilAsk {
        question: String,
        with: Option<Vec<Reviewer>>,
        quality: Option<Quality>,
    },
    /// Have models debate until they agree or the rounds run out.
    CouncilDebate {
        question: String,
        #[schemars(range(max = MAX_ROUNDS))]
        rounds: Option<u8>,
        transcript: Option<bool>,
        with: Option<Vec<Reviewer>>,
        quality: Option<Quality>,
    },
    /// Debate another model yourself. Gives a council id for council_turn.
    CouncilJoin {
        question: String,
        /// Your own answer
        position: String,
        with: Option<Vec<Reviewer>>,
        quality: Option<Quality>,
    },
    /// Reply in a council that you joined.
    CouncilTurn {
        council: String,
        position: String,
        agree: Option<bool>,
    },
    /// Wait for a job and get its answer.
    Result { job: String },
    /// Stop a job.
    Cancel { job: String },
    /// List this project's jobs.
    Jobs {},
    /// List runs with findings that the user has not decided on.
    Pending {},
    /// List open problems, and whether the work as it is now was reviewed. Free.
    Status {},
}

impl Call {
    /// The call, and how long it may wait.
    pub fn parse(name: &str, mut arguments: JsonObject) -> Result<(Self, Duration)> {
        let wait = if NEVER_WAIT.contains(&name) {
            None
        } else {
            arguments.remove(WAIT)
        };
        let wait = wait
            .filter(|wait| !wait.is_null())
            .map_or(Some(MAX_WAIT_SECONDS), |wait| wait.as_u64());
        let wait =
            wait.ok_or_else(|| Error::usage(format!("{WAIT} must be a whole number of seconds")))?;
        let call = serde_json::from_value(json!({"name": name, "arguments": arguments}));
        let call = call.map_err(|fault| {
            Error::usage(format!(
                "wrong arguments: {}",
                text::brief(&fault.to_string(), 500)
            ))
        })?;
        Ok((call, Duration::from_secs(wait.min(MAX_WAIT_SECONDS))))
    }
}

/// Made from [`Call`], so that what is offered is exactly what is accepted.
pub fn list() -> Vec<Tool> {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let calls = settings
        .into_generator()
        .into_root_schema_for::<Call>()
        .to_value();
    calls["oneOf"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(tool)
        .collect()
}

fn tool(call: &Value) -> Option<Tool> {
    let name = call["properties"]["name"]["const"].as_str()?;
    let mut input = call["properties"]["arguments"].as_object()?.clone();
    let properties = input
        .entry("properties")
        .or_insert(json!({}))
        .as_object_mut()?;
    properties.values_mut().for_each(without_null);
    if !NEVER_WAIT.contains(&name) {
        properties.insert(
            WAIT.into(),
            json!({"type": "integer", "minimum": 0, "default": MAX_WAIT_SECONDS}),
        );
    }
    let hints = ToolAnnotations::new()
        .read_only(READ_ONLY.contains(&name))
        .destructive(false);
    Some(
        Tool::new(
            name.to_owned(),
            call["description"].as_str()?.to_owned(),
            input,
        )
        .with_annotations(hints),
    )
}

/// An optional argument is simply left out. Offering null as well costs context, and some hosts refuse such a schema.
fn without_null(property: &mut Value) {
    if let Some(kind) = property["type"].get(0).cloned() {
        property["type"] = kind;
    }
    if let Some(Value::Array(words)) = property.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    property
        .as_object_mut()
        .map(|property| property.remove("format"));
}
