use super::{REDACTED, SECRET, redactor};
use extrev_policy::egress::{
    Inspected, LoginKind, MAX_BODY_BYTES, Refused, Route, Rules, Tool, VendorFault, is_blind,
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
    let bad_key = json!({"error": {"details": [{"reason": "API_KEY_INVALID"}]}}).to_string();
    assert_eq!(
        [fault(400, &bad_key).cause, fault(400, "").cause],
        [Cause::SignIn, Cause::Vendor]
    );
    assert_eq!(fault(503, "").reason, "the vendor failed (HTTP 503)");
}

#[test]
fn a_quota_is_known_by_the_vendors_code_and_not_by_words_that_its_message_quotes() {
    let cause = |status, error: Value| {
        let body = json!({"error": error}).to_string();
        VendorFault::from_reply(status, &|_| None, body.as_bytes(), 0).cause
    };
    let daily = json!([{"violations": [{"quotaId": "RequestsPerDayPerModel"}]}]);
    assert_eq!(cause(429, json!({"details": daily})), Cause::Quota);
    assert_eq!(
        cause(429, json!({"code": "insufficient_quota"})),
        Cause::Quota
    );
    let no_credit = json!({"message": "Your credit balance is too low to go on."});
    assert_eq!(cause(400, no_credit), Cause::Quota);

    for quoted in [
        "maxPerDay",
        "insufficient_quota",
        "API_KEY_INVALID",
        "Your credit balance is too low",
    ] {
        let error = json!({"message": format!("Invalid value: '{quoted}'")});
        assert_eq!(cause(400, error.clone()), Cause::Vendor, "{quoted}");
        assert_eq!(cause(429, error), Cause::RateLimit, "{quoted}");
    }
}

/// The copy holds `a.rs` and nothing else.
fn blind(reviewer: Reviewer, body: &Value, probes: &[bool]) -> bool {
    let is_in_copy = |tool: &Tool| match tool {
        Tool::Read(path) => path == "a.rs",
        Tool::Search(path) => path.is_empty(),
        _ => false,
    };
    let results = inspect(reviewer, body).unwrap().tool_results;
    is_blind(&results, probes, &is_in_copy)
}

#[test]
fn a_cli_with_no_shell_is_blind_when_nothing_worked_and_something_should_have() {
    /// The tool's name in Claude Code and in Gemini CLI, the file, and whether it failed.
    type Call = ([&'static str; 2], &'static str, bool);
    let (read, search) = (["Read", "read_file"], ["Grep", "grep_search"]);
    let web = ["WebSearch", "google_web_search"];
    let cases: [(&[Call], bool); 8] = [
        (&[], false),
        (&[(read, "a.rs", true)], true),
        (&[(search, "", true)], true),
        (&[(read, "a.rs", false)], false),
        (&[(read, "missing.rs", true)], false),
        (&[(read, "missing.rs", true), (read, "a.rs", true)], true),
        (&[(read, "a.rs", true), (search, "", false)], false),
        (&[(read, "a.rs", true), (web, "", false)], true),
    ];
    for (calls, expected) in cases {
        for words in ["EACCES", "an error of a new kind"] {
            let (mut blocks, mut parts) = (Vec::new(), Vec::new());
            for (at, ([claude, gemini], file, failed)) in calls.iter().enumerate() {
                let (id, input) = (at.to_string(), json!({"file_path": file}));
                blocks.push(json!({"type": "tool_use", "id": id, "name": claude, "input": input}));
                blocks.push(json!({"type": "tool_result", "tool_use_id": id, "is_error": failed, "content": words}));
                let key = if *failed { "error" } else { "output" };
                parts.push(json!({"functionCall": {"name": gemini, "args": input}}));
                parts.push(json!({"functionResponse": {"name": gemini, "response": {key: words}}}));
            }
            let claude = blind(Claude, &json!({"messages": [{"content": blocks}]}), &[]);
            let gemini = blind(Gemini, &json!({"contents": [{"parts": parts}]}), &[]);
            assert_eq!([claude, gemini], [expected; 2], "{calls:?}");
        }
    }
}

#[test]
fn codex_is_blind_unless_the_jails_probe_or_a_command_worked() {
    let after = |output: Value, probes: &[bool]| {
        let call = json!({"type": "function_call", "name": "exec_command", "call_id": "c"});
        let result = json!({"type": "function_call_output", "call_id": "c", "output": output});
        blind(Codex, &json!({"input": [call, result]}), probes)
    };
    let exited = |code, output| {
        json!(format!(
            "Process exited with code {code}\nOutput:\n{output}"
        ))
    };
    let script =
        |printed: &str| json!([{"text": "Script completed\nOutput:\n"}, {"text": printed}]);

    assert!(!after(exited(1, "panicked at"), &[true]));
    assert!(!after(exited(0, "bwrap: in a file"), &[]));
    assert!(!after(script(r#"{"exit_code":0}"#), &[false]));
    assert!(!after(exited(1, ""), &[false, true]));

    assert!(after(exited(1, "an error of a new kind"), &[false]));
    assert!(after(exited(1, "Process exited with code 0"), &[]));
    assert!(after(
        script(r#"{"exit_code":1,"output":"\"exit_code\":0"}"#),
        &[]
    ));
    assert!(after(script("no status"), &[]));
    assert!(after(exited(0, ""), &[true, false]), "it broke on the way");
    assert!(blind(Codex, &json!({"input": []}), &[false]));
    assert!(!blind(Codex, &json!({"input": []}), &[]));
}

#[test]
fn only_this_turns_messages_count_as_sent_back() {
    let message =
        |role, text| json!({"type": "message", "role": role, "content": [{"text": text}]});
    let input = [
        message("assistant", "an earlier turn's answer"),
        message("user", "again"),
        message("assistant", "progress"),
        message("assistant", " "),
        json!({"type": "function_call", "name": "view_image", "call_id": "c", "arguments": r#"{"path":"a.png"}"#}),
        json!({"type": "function_call_output", "call_id": "c", "output": "no such file"}),
    ];
    let results = inspect(Codex, &json!({"input": input}))
        .unwrap()
        .tool_results;
    let [result] = &results[..] else {
        panic!("{results:?}");
    };
    assert_eq!(result.messages_before, 1);
    assert_eq!(result.call, "view_image a.png");
}

#[test]
fn a_request_for_a_response_always_says_that_it_is_not_to_be_stored() {
    let sent = |path, body: &Value| {
        let inspected = inspect(Codex, body).unwrap().unstored(path).unwrap();
        serde_json::from_slice::<Value>(&inspected.body).unwrap()
    };
    let plain = json!({"model": "m"});
    for body in [
        &plain,
        &json!({"model": "m", "store": null}),
        &json!({"model": "m", "store": false}),
    ] {
        for path in ["/v1/responses", "/backend-api/codex/responses"] {
            assert_eq!(sent(path, body), json!({"model": "m", "store": false}));
        }
    }
    for path in ["/v1/responses/compact", "/v1/alpha/search"] {
        assert_eq!(sent(path, &plain), plain);
    }
}
