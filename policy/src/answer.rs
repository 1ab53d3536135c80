//! The JSON Schemas that a model is asked to follow. They ask for more than the gate requires.
//!
//! OpenAI takes a schema as strict: every property required and no others. Field comments here reach the model.
#![allow(
    dead_code,
    reason = "these types exist to generate schemas; the gate reads answers leniently"
)]

use crate::outcome::Kind;
use crate::scorecard::Ratings;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct Finding {
    /// EXT-001, EXT-002 and so on.
    id: String,
    title: String,
    #[schemars(extend("enum" = ["BLOCKING", "HIGH", "MEDIUM", "LOW"]))]
    severity: String,
    category: String,
    /// path:line, with the path relative to the working folder.
    location: String,
    /// What goes wrong, when, and how to mend it.
    description: String,
    /// The lines at that location, copied exactly. Empty if the finding is about something missing.
    quote: String,
    /// The ref of the earlier finding that this repeats, or empty.
    repeats: String,
}

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    findings: Vec<Finding>,
    /// Refs of earlier open findings that you checked and found fixed.
    fixed: Vec<String>,
    /// Two or three sentences: what you checked, and your verdict.
    summary: String,
}

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct RatedReview {
    #[serde(flatten)]
    review: Review,
    ratings: Ratings,
}

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ask {
    answer: String,
}

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct Plan {
    /// The approach, its risks, and what you rejected.
    answer: String,
    /// In order. Each names its files and how to check it.
    tasks: Vec<String>,
}

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct Audit {
    findings: Vec<Finding>,
    /// Refs of earlier open findings that you checked and found fixed.
    fixed: Vec<String>,
    /// Checks that the account needs and does not show.
    missing_verification: Vec<String>,
    /// What the developer could send back to the agent.
    suggested_reply: String,
    summary: String,
}

#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct Council {
    answer: String,
    /// True only if you accept the others' latest position with nothing of substance left to dispute.
    agree: bool,
    /// Each point of substance that you still dispute.
    disputed: Vec<String>,
}

pub fn schema(kind: Kind, rated: bool) -> Value {
    match kind {
        Kind::Review if rated => generate::<RatedReview>(),
        Kind::Review => generate::<Review>(),
        Kind::Ask => generate::<Ask>(),
        Kind::Plan => generate::<Plan>(),
        Kind::Audit => generate::<Audit>(),
        Kind::Council => generate::<Council>(),
    }
}

pub(crate) fn generate<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_strict(schema: &Value) {
        assert!(
            schema.get("format").is_none() && schema.get("$ref").is_none(),
            "{schema}"
        );
        if let Some(properties) = schema["properties"].as_object() {
            assert_eq!(schema["additionalProperties"], false, "{schema}");
            assert_eq!(
                schema["required"].as_array().unwrap().len(),
                properties.len(),
                "{schema}"
            );
            properties.values().for_each(assert_strict);
        }
        schema.get("items").into_iter().for_each(assert_strict);
    }

    #[test]
    fn every_schema_is_strict() {
        for &kind in Kind::ALL {
            assert_eq!(schema(kind, false)["type"], "object");
            assert_strict(&schema(kind, true));
        }
        assert!(schema(Kind::Review, true)["properties"]["ratings"].is_object());
        assert!(schema(Kind::Review, false)["properties"]["ratings"].is_null());
    }
}
