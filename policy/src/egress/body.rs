//! Checks and redacts a request's body. A body that makes the vendor fetch, run or recall anything is refused.

use super::{Refused, Rules, ToolResult, tools};
use crate::json;
use crate::reviewer::Reviewer;
use crate::secrets::{Redactor, Tally};
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Read;

pub const MAX_BODY_BYTES: usize = 64 << 20;

/// A body that may be sent. Only [`Rules::inspect`] makes one.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Inspected {
    /// Never compressed.
    pub body: Vec<u8>,
    pub model: String,
    pub redacted: Tally,
    pub tool_results: Vec<ToolResult>,
    says_store_false: bool,
}

impl Rules {
    pub fn inspect(
        &self,
        body: Vec<u8>,
        encoding: Option<&[u8]>,
        redactor: &Redactor,
    ) -> Result<Inspected, Refused> {
        if body.is_empty() {
            return Ok(Inspected::default());
        }
        let body = match encoding {
            None | Some(b"identity") => body,
            Some(b"zstd") => {
                inflate(zstd::Decoder::new(&body[..]).map_err(|_| Refused::Uninspectable)?)?
            }
            Some(b"gzip") => inflate(flate2::read::MultiGzDecoder::new(&body[..]))?,
            Some(_) => return Err(Refused::Uninspectable),
        };
        let unreadable = |fault: serde_json::Error| {
            if fault.is_data() {
                Refused::DuplicateKey
            } else {
                Refused::Uninspectable
            }
        };
        let mut request = json::strict(&body).map_err(unreadable)?;
        if !request.is_object() {
            return Err(Refused::Uninspectable);
        }
        let unescaped = self.reviewer == Reviewer::Gemini && unescape_prompts(&mut request);
        let mut walk = Walk {
            rules: self,
            redactor,
            redacted: Tally::default(),
        };
        walk.value(&mut request, true)?;
        Ok(Inspected {
            model: request["model"].as_str().unwrap_or_default().to_owned(),
            tool_results: tools::results(self.reviewer, &request),
            says_store_false: request["store"] == false,
            // A clean body goes as it came, since a CLI may have put a checksum in it.
            body: if walk.redacted.0.is_empty() && !unescaped {
                body
            } else {
                request.to_string().into_bytes()
            },
            redacted: walk.redacted,
        })
    }
}

impl Inspected {
    /// OpenAI keeps a response unless the request says `store: false`, so that is added where `path` takes it.
    /// Compaction and search have no such field.
    pub fn unstored(mut self, path: &str) -> Result<Self, Refused> {
        if path.ends_with("/responses") && !self.says_store_false {
            let mut request: Map<String, Value> =
                serde_json::from_slice(&self.body).map_err(|_| Refused::Uninspectable)?;
            request.insert("store".into(), false.into());
            self.body = Value::Object(request).to_string().into_bytes();
        }
        Ok(self)
    }
}

/// Gemini CLI inlines the file that any `@path` names unless the `@` is escaped, and then sends the backslash too.
/// Its adapter escapes every one, and this gives the model the text as it was written. True if anything changed.
fn unescape_prompts(body: &mut Value) -> bool {
    fn items(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
        list.and_then(Value::as_array_mut).into_iter().flatten()
    }
    let turns = if body.get("request").is_some() {
        "/request/contents"
    } else {
        "/contents"
    };
    let from_user = items(body.pointer_mut(turns)).filter(|turn| turn["role"] == "user");
    let mut changed = false;
    for part in from_user.flat_map(|turn| items(turn.get_mut("parts"))) {
        if let Some(Value::String(text)) = part.get_mut("text")
            && text.contains("\\@")
        {
            (*text, changed) = (text.replace("\\@", "@"), true);
        }
    }
    changed
}

fn inflate(decoder: impl Read) -> Result<Vec<u8>, Refused> {
    let mut plain = Vec::new();
    decoder
        .take(MAX_BODY_BYTES as u64 + 1)
        .read_to_end(&mut plain)
        .map_err(|_| Refused::Uninspectable)?;
    if plain.len() > MAX_BODY_BYTES {
        Err(Refused::TooLarge)
    } else {
        Ok(plain)
    }
}

struct Walk<'a> {
    rules: &'a Rules,
    redactor: &'a Redactor,
    redacted: Tally,
}

impl Walk<'_> {
    /// `protocol` is false inside a tool's schema, arguments or result, where keys mean nothing to the vendor.
    fn value(&mut self, value: &mut Value, protocol: bool) -> Result<(), Refused> {
        match value {
            Value::String(text) => {
                if let Cow::Owned(clean) = self.redactor.redact_str(text, &mut self.redacted) {
                    *text = clean;
                }
                Ok(())
            }
            Value::Array(items) => items
                .iter_mut()
                .try_for_each(|item| self.value(item, protocol)),
            Value::Object(object) => self.object(object, protocol),
            _ => Ok(()),
        }
    }

    fn object(&mut self, object: &mut Map<String, Value>, protocol: bool) -> Result<(), Refused> {
        let kind = object
            .get("type")
            .and_then(Value::as_str)
            .unwrap_or_default()
            .to_owned();
        // Only a tool, its call or its result has both a name and none of a request's own keys.
        let of_tool = object.contains_key("name")
            && !object.contains_key("model")
            && !object.contains_key("contents");
        let mut spellings = HashSet::new();
        for (key, value) in object {
            if matches!(
                self.redactor.redact_str(key, &mut Tally::default()),
                Cow::Owned(_)
            ) {
                return Err(Refused::Uninspectable);
            }
            if !protocol {
                self.value(value, false)?;
                continue;
            }
            // Google takes each key in two spellings, and a gateway written in Go takes it in any case, `ſ` for `s` too.
            let (spelt, key) = (key, key.replace('_', "").to_uppercase().to_lowercase());
            if !spellings.insert(key.clone()) {
                return Err(Refused::DuplicateKey);
            }
            if key == "type" && *spelt != key {
                return Err(Refused::Uninspectable);
            }
            self.check(&kind, &key, value)?;
            let signed = match key.as_str() {
                "encryptedcontent" | "encryptedindex" | "signature" | "thoughtsignature" => true,
                "thinking" => kind == "thinking",
                "data" => kind == "redacted_thinking",
                _ => false,
            };
            let free_form = match key.as_str() {
                "parameters" | "inputschema" | "parametersjsonschema" | "args" | "response" => {
                    of_tool
                }
                "input" => of_tool && self.rules.reviewer == Reviewer::Claude,
                "schema" => kind == "json_schema",
                "responsejsonschema" => true,
                _ => false,
            };
            if !(signed && value.is_string()) {
                self.value(value, !free_form)?;
            }
        }
        Ok(())
    }

    fn check(&self, kind: &str, key: &str, value: &Value) -> Result<(), Refused> {
        let inline = |url: &Value| url.as_str().is_some_and(|url| url.starts_with("data:"));
        let items = || value.as_array().into_iter().flatten();
        Err(match key {
            _ if value.is_null() => return Ok(()),
            "previousresponseid" | "conversation" | "prompt" | "fileid" | "fileids"
            | "vectorstoreids" | "container" | "cachedcontent" => Refused::StoredData,
            "thread" if self.rules.reviewer == Reviewer::Claude => Refused::StoredData,
            "store" | "background" if *value != false => Refused::StoredData,
            "type" if *value == "item_reference" => Refused::StoredData,
            // An item with only an id is a reference too.
            "input"
                if items().any(|item| {
                    item.is_object() && item["type"].is_null() && item["role"].is_null()
                }) =>
            {
                Refused::StoredData
            }
            "mcpservers" if *value != Value::Array(Vec::new()) => Refused::HostedTool,
            "tools" if !value.is_array() || !items().all(|tool| self.is_allowed_tool(tool)) => {
                Refused::HostedTool
            }
            // Anthropic also takes a tool that is defined inside a message.
            "definition" if kind == "tool_definition" && !self.is_allowed_tool(value) => {
                Refused::HostedTool
            }
            "imageurl" if !inline(value) && !inline(&value["url"]) => Refused::RemoteUrl,
            "fileurl" | "fileuri" | "serverurl" | "audiourl" | "videourl" => Refused::RemoteUrl,
            "url" if kind == "url" => Refused::RemoteUrl,
            _ => return Ok(()),
        })
    }

    /// Tools that the CLI runs itself, and with `--web` the vendor's search.
    fn is_allowed_tool(&self, tool: &Value) -> bool {
        let Some(fields) = tool.as_object() else {
            return false;
        };
        let web = self.rules.web;
        match (self.rules.reviewer, tool["type"].as_str()) {
            (Reviewer::Gemini, _) => fields
                .keys()
                .all(|key| key == "functionDeclarations" || (web && key == "googleSearch")),
            (Reviewer::Codex, Some("function" | "custom" | "namespace" | "local_shell")) => true,
            (Reviewer::Codex, Some("tool_search")) => tool["execution"] == "client",
            (Reviewer::Claude, Some("custom")) => true,
            (Reviewer::Claude, None) => !fields.contains_key("type"),
            (_, kind) => web && kind.is_some_and(|kind| kind.starts_with("web_search")),
        }
    }
}
