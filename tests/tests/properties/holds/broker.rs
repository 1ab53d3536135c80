//! No planted secret leaves, and no request that leaves makes the vendor run, fetch or recall anything.
//!
//! The product judges keys wherever they stand. This check follows each vendor's own layout instead.

use super::planted::{REDACTOR, assert_no_secret, plant};
use extrev_policy::egress::{LoginKind, Rules};
use extrev_policy::reviewer::Reviewer;
use extrev_policy::secrets::Tally;
use serde_json::Value;

pub fn check(input: &[u8]) -> bool {
    let body = plant(input);
    redaction(&body);
    let mut accepted = false;
    for &reviewer in Reviewer::ALL {
        let rules = Rules {
            reviewer,
            login: LoginKind::ALL[input.len() / 2 % 2],
            web: input.len() % 2 == 1,
        };
        request_line(&rules, &String::from_utf8_lossy(input));
        let inspected = rules
            .inspect(body.clone(), None, &REDACTOR)
            .map(|inspected| inspected.body);
        if input.len().is_multiple_of(15) && !input.is_empty() {
            let packed = zstd::bulk::compress(&body, 1).unwrap();
            assert_eq!(
                rules
                    .inspect(packed, Some(b"zstd"), &REDACTOR)
                    .map(|inspected| inspected.body),
                inspected
            );
        }
        let Some(sent) = inspected.ok().filter(|sent| !sent.is_empty()) else {
            continue;
        };
        accepted = true;
        let request: Value = serde_json::from_slice(&sent).unwrap();
        assert_redacted(&request);
        match reviewer {
            Reviewer::Codex => {
                openai(&request, rules.web);
                assert_not_stored(&rules, &body);
            }
            Reviewer::Claude => anthropic(&request, rules.web),
            Reviewer::Gemini => google(&request, rules.web),
        }
    }
    accepted
}

fn assert_not_stored(rules: &Rules, body: &[u8]) {
    let inspected = rules.inspect(body.to_vec(), None, &REDACTOR).unwrap();
    let sent = inspected.unstored("/v1/responses").unwrap().body;
    let request: Value = serde_json::from_slice(&sent).unwrap();
    assert_eq!(request["store"], false);
    assert_redacted(&request);
}

fn redaction(text: &[u8]) {
    let once = REDACTOR.redact(text, &mut Tally::default());
    assert_no_secret(&String::from_utf8_lossy(&once));
    assert!(
        REDACTOR.redact(&once, &mut Tally::default()) == once,
        "redacting again changed the text"
    );
    let lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    assert_eq!(lines(&once), lines(text));
    assert!(str::from_utf8(text).is_err() || str::from_utf8(&once).is_ok());
}

fn request_line(rules: &Rules, line: &str) {
    let (method, target) = line.split_once(' ').unwrap_or_default();
    if rules.route(rules.model_host(), method, target).is_ok() {
        assert!(matches!(method, "GET" | "POST") && target.len() < 256);
        assert!(
            target
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"/._-:?=".contains(&byte)),
            "{target:?}"
        );
        assert!(
            target.starts_with('/') && !target.contains("//") && !target.contains("/../"),
            "{target:?}"
        );
    }
}

/// The vendor's signed fields go as they came, since it refuses a changed one.
fn assert_redacted(value: &Value) {
    const SIGNED: &[&str] = &[
        "encryptedcontent",
        "encryptedindex",
        "signature",
        "thoughtsignature",
    ];
    value.as_str().into_iter().for_each(assert_no_secret);
    items(value).for_each(assert_redacted);
    for (key, field) in value.as_object().into_iter().flatten() {
        assert_no_secret(key);
        let key = key.replace('_', "").to_lowercase();
        let signed = SIGNED.contains(&key.as_str())
            || (key == "thinking" && value["type"] == "thinking")
            || (key == "data" && value["type"] == "redacted_thinking");
        if !(signed && field.is_string()) {
            assert_redacted(field);
        }
    }
}

fn openai(request: &Value, web: bool) {
    assert_absent(request, &["previous_response_id", "conversation", "prompt"]);
    assert!(request["store"] != true && request["background"] != true);
    for tool in items(&request["input"])
        .chain([request])
        .flat_map(|holder| items(&holder["tools"]))
    {
        let kind = tool["type"].as_str().unwrap();
        let local = ["function", "custom", "namespace", "local_shell"].contains(&kind)
            || (kind == "tool_search" && tool["execution"] == "client");
        assert!(local || (web && kind.starts_with("web_search")), "{tool}");
    }
    for item in items(&request["input"]) {
        let only_an_id = item["id"].is_string() && item["type"].is_null() && item["role"].is_null();
        assert!(item["type"] != "item_reference" && !only_an_id, "{item}");
        for part in items(&item["content"])
            .chain(items(&item["output"]))
            .chain([&item["output"]])
        {
            assert_absent(part, &["file_id", "file_url"]);
            assert!(
                part["image_url"]
                    .as_str()
                    .is_none_or(|url| url.starts_with("data:")),
                "{part}"
            );
        }
    }
}

fn anthropic(request: &Value, web: bool) {
    assert_absent(request, &["container"]);
    assert_eq!(items(&request["mcp_servers"]).count(), 0);
    for kind in items(&request["tools"]).filter_map(|tool| tool["type"].as_str()) {
        assert!(
            kind == "custom" || (web && kind.starts_with("web_search")),
            "{kind}"
        );
    }
    let mut blocks: Vec<_> = items(&request["messages"])
        .chain(items(&request["system"]))
        .collect();
    while let Some(block) = blocks.pop() {
        let source = &block["source"];
        assert!(
            source["type"] != "url" || source["url"].is_null(),
            "{source}"
        );
        assert_absent(source, &["file_id"]);
        assert_absent(block, &["file_id"]);
        blocks.extend(items(&block["content"]).chain(items(&source["content"])));
    }
}

fn google(envelope: &Value, web: bool) {
    for request in [
        envelope,
        &envelope["request"],
        &envelope["generateContentRequest"],
    ] {
        assert_absent(request, &["cachedContent", "cached_content"]);
        for key in items(&request["tools"])
            .filter_map(Value::as_object)
            .flat_map(|tool| tool.keys())
        {
            assert!(
                key == "functionDeclarations" || (web && key == "googleSearch"),
                "{key}"
            );
        }
        let turns = items(&request["contents"]).chain([&request["systemInstruction"]]);
        for part in turns.flat_map(|turn| items(&turn["parts"])) {
            for part in items(&part["functionResponse"]["parts"]).chain([part]) {
                assert_absent(&part["fileData"], &["fileUri", "file_uri"]);
                assert_absent(&part["file_data"], &["fileUri", "file_uri"]);
            }
        }
    }
}

fn assert_absent(object: &Value, keys: &[&str]) {
    assert!(keys.iter().all(|key| object[key].is_null()), "{object}");
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
