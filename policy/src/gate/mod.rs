//! The gate between a reviewer's answer and everyone who reads it: bounded, validated, cleaned and redacted.

mod extract;
#[cfg(test)]
mod tests;

use crate::finding::{Finding, Severity};
use crate::json::is_default;
use crate::outcome::Kind;
use crate::scorecard::Scorecard;
use crate::secrets::{Redactor, Tally};
use crate::{answer, text};
use jsonschema::Validator;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::LazyLock;

pub const MAX_ANSWER_BYTES: usize = 4 << 20;
pub const MAX_FINDINGS: usize = 200;
pub const MAX_FIELD_BYTES: usize = 8192;
pub const MAX_PROSE_BYTES: usize = 64 << 10;

/// Bytes that came from a jail or a caller. Only the gate reads them.
pub struct Untrusted(Vec<u8>);

impl From<Vec<u8>> for Untrusted {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unparsable {
    #[error("the answer is larger than 4 MiB")]
    TooLarge,
    #[error("the answer holds no JSON object with `{0}`")]
    NoObject(&'static str),
    #[error("the answer holds more than one JSON object with `{0}`")]
    Ambiguous(&'static str),
    #[error("the answer repeats a JSON key")]
    DuplicateKey,
    #[error("the answer's JSON is cut off or malformed")]
    Malformed,
    #[error("the answer has no valid `{0}`")]
    Field(&'static str),
    #[error("every finding in the answer was invalid ({0} dropped)")]
    AllDropped(u64),
}

/// The parts of an answer that are not findings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Prose {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub answer: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_verification: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub suggested_reply: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agree: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub disputed: Vec<String>,
}

impl Prose {
    /// Each part that is not empty, under its label.
    pub fn sections(&self) -> Vec<(&'static str, String)> {
        let list = |items: &[String]| {
            (1..)
                .zip(items)
                .map(|(n, item)| format!("{n}. {item}\n"))
                .collect()
        };
        let mut sections = vec![
            ("summary", self.summary.clone()),
            ("answer", self.answer.clone()),
            ("tasks", list(&self.tasks)),
            ("missing verification", list(&self.missing_verification)),
            ("suggested reply", self.suggested_reply.clone()),
            ("disputed", list(&self.disputed)),
        ];
        sections.retain(|(_, text)| !text.is_empty());
        sections
    }
}

/// What the gate dropped or cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Losses {
    #[serde(skip_serializing_if = "is_default")]
    pub invalid: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub over_cap: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cut_fields: u64,
}

impl Losses {
    pub fn describe(&self) -> Option<String> {
        let parts = [
            (self.invalid, "dropped as invalid"),
            (
                self.over_cap,
                "dropped over the cap of 200, least severe first",
            ),
            (self.cut_fields, "cut to the size limit"),
        ];
        let parts: Vec<_> = parts
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, what)| format!("{n} {what}"))
            .collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

/// An answer that passed the gate. Only [`Gate`] makes one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Gated {
    pub findings: Vec<Finding>,
    pub prose: Prose,
    /// The ids of the problems that the reviewer calls fixed.
    pub fixed: Vec<String>,
    pub scorecard: Option<Scorecard>,
    pub losses: Losses,
}

/// What the gate requires of a finding. Its id is assigned here if it has no usable one.
#[derive(JsonSchema)]
#[allow(dead_code, reason = "it exists to generate the schema")]
struct RequiredFinding {
    #[schemars(length(min = 1))]
    title: String,
    severity: String,
    category: String,
    location: String,
    description: String,
}

static FINDING: LazyLock<Validator> = LazyLock::new(|| {
    jsonschema::draft7::new(&answer::generate::<RequiredFinding>())
        .expect("the generated schema is valid")
});

/// Compiles the schema, so that a caller can do that while it waits for the reviewer.
pub fn warm_up() {
    LazyLock::force(&FINDING);
}

pub struct Gate<'a> {
    redactor: &'a Redactor,
    /// The snapshot's path with a closing slash, which is removed so that paths read as the user's.
    prefix: &'a str,
    losses: Losses,
    pub redacted: Tally,
}

impl<'a> Gate<'a> {
    pub fn new(redactor: &'a Redactor, prefix: &'a str) -> Self {
        Self {
            redactor,
            prefix,
            losses: Losses::default(),
            redacted: Tally::default(),
        }
    }

    pub fn answer(&mut self, kind: Kind, answer: &Untrusted) -> Result<Gated, Unparsable> {
        let has_findings = matches!(kind, Kind::Review | Kind::Audit);
        let object = extract::object(&answer.0, if has_findings { "findings" } else { "answer" })?;
        let findings = if has_findings {
            self.findings(&object["findings"])?
        } else {
            Vec::new()
        };
        let mut prose = Prose::default();
        if has_findings {
            prose.summary = self.block(&object["summary"], MAX_FIELD_BYTES);
        } else {
            prose.answer = self.block(&object["answer"], MAX_PROSE_BYTES);
            if prose.answer.is_empty() {
                return Err(Unparsable::Field("answer"));
            }
        }
        match kind {
            Kind::Review | Kind::Ask => {}
            Kind::Plan => prose.tasks = self.list(&object["tasks"]),
            Kind::Audit => {
                prose.missing_verification = self.list(&object["missing_verification"]);
                prose.suggested_reply = self.block(&object["suggested_reply"], MAX_PROSE_BYTES);
            }
            Kind::Council => {
                let agree = object["agree"]
                    .as_bool()
                    .ok_or(Unparsable::Field("agree"))?;
                prose.disputed = self.list(&object["disputed"]);
                prose.agree = Some(agree && prose.disputed.is_empty());
            }
        }
        let fixed = self.list(&object["fixed"]);
        let scorecard = Deserialize::deserialize(&object["ratings"])
            .ok()
            .and_then(Scorecard::new);
        Ok(Gated {
            findings,
            prose,
            fixed,
            scorecard,
            losses: std::mem::take(&mut self.losses),
        })
    }

    /// Gates a bare array of findings, as `extrev record` takes.
    pub fn array(&mut self, array: &Untrusted) -> Result<Gated, Unparsable> {
        let findings = self.findings(&extract::whole(&array.0)?)?;
        let losses = std::mem::take(&mut self.losses);
        Ok(Gated {
            findings,
            prose: Prose::default(),
            fixed: Vec::new(),
            scorecard: None,
            losses,
        })
    }

    /// The answer as it came, for the artifacts folder: bounded and redacted, also behind JSON escapes.
    pub fn raw(&self, answer: &Untrusted) -> Vec<u8> {
        let bytes = &answer.0[..answer.0.len().min(MAX_ANSWER_BYTES)];
        let respelled =
            memchr::memmem::find(bytes, br"\u").and_then(|_| extract::whole(bytes).ok());
        let respelled = respelled.map(|value| value.to_string());
        self.redactor
            .redact(
                respelled.as_ref().map_or(bytes, String::as_bytes),
                &mut Tally::default(),
            )
            .into_owned()
    }

    /// Makes any other text from a jail, such as an error message, one safe line.
    pub fn remark(&mut self, remark: &str, limit: usize) -> String {
        text::brief(&self.redact(remark, false), limit)
    }

    fn findings(&mut self, offered: &Value) -> Result<Vec<Finding>, Unparsable> {
        let offered = offered.as_array().ok_or(Unparsable::Field("findings"))?;
        let severity = |finding: &Value| Severity::from_spelling(finding["severity"].as_str()?);
        let valid = offered
            .iter()
            .enumerate()
            .filter(|(_, finding)| FINDING.is_valid(finding));
        let mut kept: Vec<_> = valid
            .filter_map(|(at, finding)| Some((at, severity(finding)?, finding)))
            .collect();
        let invalid = (offered.len() - kept.len()) as u64;
        if kept.is_empty() && invalid > 0 {
            return Err(Unparsable::AllDropped(invalid));
        }
        self.losses.invalid += invalid;
        self.losses.over_cap += kept.len().saturating_sub(MAX_FINDINGS) as u64;
        kept.sort_by_key(|&(at, severity, _)| (Reverse(severity), at));
        kept.truncate(MAX_FINDINGS);
        kept.sort_by_key(|&(at, ..)| at);
        let mut findings: Vec<_> = kept
            .into_iter()
            .map(|(_, severity, found)| self.finding(severity, found))
            .collect();
        assign_ids(&mut findings);
        Ok(findings)
    }

    fn finding(&mut self, severity: Severity, offered: &Value) -> Finding {
        Finding {
            id: offered["id"].as_str().unwrap_or_default().to_owned(),
            title: self.line(&offered["title"]),
            severity,
            category: self.line(&offered["category"]),
            location: self.line(&offered["location"]),
            description: self.block(&offered["description"], MAX_FIELD_BYTES),
            quote: self.block(&offered["quote"], MAX_FIELD_BYTES),
            repeats: self.line(&offered["repeats"]),
            ..Finding::default()
        }
    }

    fn list(&mut self, items: &Value) -> Vec<String> {
        let items = items.as_array().map_or(&[][..], Vec::as_slice);
        let texts: Vec<_> = items.iter().filter(|item| item.is_string()).collect();
        self.losses.invalid += (items.len() - texts.len()) as u64;
        self.losses.over_cap += texts.len().saturating_sub(MAX_FINDINGS) as u64;
        texts
            .into_iter()
            .take(MAX_FINDINGS)
            .map(|item| self.line(item))
            .filter(|item| !item.is_empty())
            .collect()
    }

    fn line(&mut self, field: &Value) -> String {
        let line = text::line(&self.redact(field.as_str().unwrap_or_default(), true));
        self.bounded(line, MAX_FIELD_BYTES)
    }

    fn block(&mut self, field: &Value, limit: usize) -> String {
        let block = text::block(&self.redact(field.as_str().unwrap_or_default(), true));
        self.bounded(block, limit)
    }

    /// Controls go first, or they could split a secret that removing them would then join.
    fn redact(&mut self, field: &str, count: bool) -> String {
        let mut uncounted = Tally::default();
        let tally = if count {
            &mut self.redacted
        } else {
            &mut uncounted
        };
        // Removing an unfinished escape sequence takes the next letter too, which may be a secret's first.
        let field = if field.contains('\x1b') {
            self.redactor.redact_str(field, tally)
        } else {
            field.into()
        };
        let mut plain = text::without_controls(&field, true);
        if !self.prefix.is_empty() && plain.contains(self.prefix) {
            plain = plain.replace(self.prefix, "").into();
        }
        self.redactor.redact_str(&plain, tally).into_owned()
    }

    fn bounded(&mut self, mut field: String, limit: usize) -> String {
        self.losses.cut_fields += u64::from(text::cut(&mut field, limit));
        field
    }
}

/// Keeps the first use of each well-formed id, and gives every other finding the lowest free one.
fn assign_ids(findings: &mut [Finding]) {
    let mut used = HashSet::new();
    let mut unnamed = Vec::new();
    for finding in findings {
        let digits = finding
            .id
            .strip_prefix("EXT-")
            .filter(|n| n.len() <= 9 && n.bytes().all(|b| b.is_ascii_digit()));
        if !digits
            .and_then(|digits| digits.parse::<u32>().ok())
            .is_some_and(|number| used.insert(number))
        {
            unnamed.push(finding);
        }
    }
    for (finding, number) in unnamed
        .into_iter()
        .zip((1..).filter(|number| !used.contains(number)))
    {
        finding.id = format!("EXT-{number:03}");
    }
}
