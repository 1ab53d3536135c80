use super::{REDACTED, SECRET, redactor};
use extrev_policy::egress::{
    Inspected, LoginKind, MAX_BODY_BYTES, Refused, Route, Rules, VendorFault, is_blind,
};
use extrev_policy::outcome::Cause;
use extrev_policy::reviewer::Reviewer::{self, Claude, Codex, Gemini};
use serde_json::{Value, json};

fn rules(reviewer: Reviewer) -> Rules {
    Rules {
        reviewer,
        login: LoginKind::ApiKey,
        web: false,
    }
}

fn inspect(reviewer: Reviewer, body: &Value) -> Result<Inspected, Refused> {
    rules(reviewer).inspect(format!("{body:#}").into_bytes(), None, &redactor())
}

fn sent(reviewer: Reviewer, body: Value) -> Value {
    serde_json::from_slice(&inspect(reviewer, &body).unwrap().body).unwrap()
}

#[test]
fn the_search_endpoint_opens_only_with_web() {
    let search = |rules: Rules| rules.route(rules.model_host(), "POST", "/v1/alpha/search");
    assert_eq!(search(rules(Codex)), Err(Refused::HostedTool));
    assert_eq!(
        search(Rules {
            web: true,
            ..rules(Codex)
        }),
        Ok(Route::Search)
    );
}

#[test]
fn a_query_carries_a_short_plain_version_and_nothing_more() {
    let route = |version| {
        rules(Codex).route(
            "api.openai.com",
            "GET",
            &format!("/v1/models?client_version={version}"),
        )
    };
    assert_eq!(route("1".repeat(24)), Ok(Route::Absent));
    assert_eq!(
        [route("1".repeat(25)), route("1&key=k".into())],
        [Err(Refused::Path); 2]
    );
}

#[test]
fn a_clean_body_goes_byte_for_byte() {
    let body = json!({"contents": [{"role": "user", "parts": [{"text": "a@b"}]}]});
    for &reviewer in Reviewer::ALL {
        assert_eq!(
            inspect(reviewer, &body).unwrap().body,
            format!("{body:#}").as_bytes()
        );
    }
}

#[test]
fn only_geminis_prompt_has_its_at_signs_unescaped() {
    let turn = |role, text| json!({"role": role, "parts": [{"text": text}]});
    let body = |prompt| json!({"contents": [turn("user", prompt), turn("model", r"\@b")]});
    assert_eq!(sent(Gemini, body(r"\@a")), body("@a"));
    assert_eq!(sent(Codex, body(r"\@a")), body(r"\@a"));
}

#[test]
fn a_body_may_inflate_to_the_limit() {
    let mut body = vec![b' '; MAX_BODY_BYTES];
    body[0] = b'!';
    // Refused for what it holds, and so not for its size.
    let inspected = rules(Codex).inspect(
        zstd::encode_all(&body[..], 1).unwrap(),
        Some(b"zstd"),
        &redactor(),
    );
    assert_eq!(inspected.unwrap_err(), Refused::Uninspectable);
}

#[test]
fn a_request_cannot_pose_as_a_tool_to_go_unchecked() {
    let stored = json!({"file_id": "f"});
    assert!(inspect(Claude, &json!({"name": "t", "input": stored})).is_ok());
    for other in [
        json!({"name": "t", "model": "m"}),
        json!({"name": "t", "contents": []}),
        json!({}),
    ] {
        for key in ["input", "parameters", "schema"] {
            let mut body = other.clone();
            body[key] = stored.clone();
            assert_eq!(
                inspect(Claude, &body).unwrap_err(),
                Refused::StoredData,
                "{body}"
            );
        }
    }
}

#[test]
fn an_answers_schema_may_use_any_key() {
    let schema = json!({"properties": {"prompt": {}}});
    assert!(
        inspect(
            Codex,
            &json!({"text": {"format": {"type": "json_schema", "schema": schema}}})
        )
        .is_ok()
    );
    assert!(
        inspect(
            Gemini,
            &json!({"generationConfig": {"responseJsonSchema": schema}})
        )
        .is_ok()
    );
}

#[test]
fn thinking_goes_unchanged_only_in_its_own_signed_block() {
    for (kind, key) in [("thinking", "thinking"), ("redacted_thinking", "data")] {
        assert_eq!(
            sent(Claude, json!({"type": kind, key: SECRET}))[key],
            SECRET
        );
        assert_eq!(
            sent(Claude, json!({"type": "text", key: SECRET}))[key],
            REDACTED
        );
    }
}

#[test]
fn an_empty_server_list_and_a_url_that_is_only_quoted_may_go() {
    assert!(
        inspect(
            Claude,
            &json!({"mcp_servers": [], "citation": {"url": "https://a.test"}})
        )
        .is_ok()
    );
}

#[test]
fn a_bad_key_and_a_failing_vendor_are_told_from_a_bad_request() {
    let fault = |status, body: &str| VendorFault::from_reply(status, &|_| None, body.as_bytes(), 0);
    assert_eq!(
        [fault(400, "API_KEY_INVALID").cause, fault(400, "").cause],
        [Cause::SignIn, Cause::Vendor]
    );
    assert_eq!(fault(503, "").reason, "the vendor failed (HTTP 503)");
}

#[test]
fn claude_is_blind_when_its_tool_fails_and_not_when_a_file_names_a_fault() {
    let results = |is_error| {
        let blocks = json!([{"type": "text"}, {"type": "tool_result", "is_error": is_error, "content": "EACCES"}]);
        inspect(Claude, &json!({"messages": [{"content": blocks}]}))
            .unwrap()
            .tool_results
    };
    assert!(is_blind(&results(true), None) && !is_blind(&results(false), None));
    assert_eq!(
        [results(true)[0].complaint(), results(false)[0].complaint()],
        [Some("EACCES"), None]
    );
}

#[test]
fn codex_is_not_blind_for_a_faults_name_in_output_that_has_no_exit_code() {
    let blind = |output| {
        let call = json!({"type": "function_call", "name": "shell", "call_id": "c"});
        let body = json!({"input": [call, {"type": "function_call_output", "call_id": "c", "output": output}]});
        is_blind(&inspect(Codex, &body).unwrap().tool_results, Some(1))
    };
    assert_eq!(
        ["Script completed EPERM", "Process running EPERM", "EPERM"].map(blind),
        [false, false, true]
    );
}
