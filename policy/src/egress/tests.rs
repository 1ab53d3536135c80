use super::*;
use crate::outcome::Cause;
use crate::secrets::{KnownValues, Redactor};
use serde_json::{Value, json};
use std::io::Write;

const SECRET: &str = "k8Zq-made-up-\"4471\"-xyzW";

fn rules(reviewer: Reviewer) -> Rules {
    Rules {
        reviewer,
        login: LoginKind::ApiKey,
        web: false,
    }
}

fn inspect_bytes(
    rules: Rules,
    body: Vec<u8>,
    encoding: Option<&[u8]>,
) -> Result<Inspected, Refused> {
    let mut known = KnownValues::default();
    known.add_credential(SECRET.as_bytes());
    rules.inspect(body, encoding, &Redactor::new(known))
}

fn inspect(reviewer: Reviewer, body: &Value) -> Result<Inspected, Refused> {
    inspect_bytes(rules(reviewer), body.to_string().into_bytes(), None)
}

#[test]
fn only_the_models_host_method_and_path_are_routed() {
    let codex = rules(Reviewer::Codex);
    assert_eq!(codex.tunnel("api.openai.com:443"), Ok("api.openai.com"));
    for other in [
        "api.openai.com:80",
        "api.openai.com",
        "chatgpt.com:443",
        "api.openai.com.evil.test:443",
    ] {
        assert_eq!(codex.tunnel(other), Err(Refused::Host));
    }
    assert_eq!(
        codex.route("api.openai.com", "POST", "/v1/responses"),
        Ok(Route::Model)
    );
    for (method, path) in [
        ("POST", "/v1/files"),
        ("PUT", "/v1/responses"),
        ("POST", "/v1/responses?key=k"),
    ] {
        assert_eq!(
            codex.route("api.openai.com", method, path),
            Err(Refused::Path)
        );
    }
    let gemini =
        |path| rules(Reviewer::Gemini).route("generativelanguage.googleapis.com", "POST", path);
    assert_eq!(
        gemini("/v1beta/models/gemini-3.1:streamGenerateContent?alt=sse"),
        Ok(Route::Model)
    );
    assert_eq!(
        gemini("/v1beta/models/../files/x:generateContent"),
        Err(Refused::Path)
    );
}

#[test]
fn another_host_or_credential_in_a_header_refuses_the_request() {
    let header =
        |name, value: &str| rules(Reviewer::Codex).header("api.openai.com", name, value.as_bytes());
    assert_eq!(header("host", "evil.test"), Err(Refused::HostMismatch));
    assert_eq!(
        header("authorization", "Bearer its-own"),
        Err(Refused::Credential)
    );
    assert_eq!(
        header("authorization", "Bearer extrev-placeholder"),
        Ok(false)
    );
    assert_eq!(
        [
            header("host", "api.openai.com:443"),
            header("openai-organization", "x")
        ],
        [Ok(false), Ok(false)]
    );
    assert_eq!(
        [
            header("anthropic-workspace-id", "x"),
            header("anthropic-beta", "x")
        ],
        [Ok(false), Ok(true)]
    );
    assert_eq!(
        [header("accept", "x"), header("x-codex-window-id", "x")],
        [Ok(true), Ok(true)]
    );
}

#[test]
fn hosted_tools_remote_urls_and_stored_data_are_refused() {
    use {Refused::*, Reviewer::*};
    let nested = json!([{"type": "additional_tools", "tools": [{"type": "namespace", "tools": [{"type": "mcp"}]}]}]);
    let content = |block: Value| json!({"messages": [{"role": "user", "content": [block]}]});
    let cases = [
        (
            Codex,
            json!({"tools": [{"type": "web_search"}]}),
            HostedTool,
        ),
        (
            Codex,
            json!({"tools": [{"type": "tool_search", "execution": "server"}]}),
            HostedTool,
        ),
        (Codex, json!({"input": nested}), HostedTool),
        (Codex, json!({"name": "x", "input": nested}), HostedTool),
        (
            Codex,
            json!({"input": [{"role": "user", "content": [{"image_url": "https://a.test/x"}]}]}),
            RemoteUrl,
        ),
        (
            Codex,
            json!({"input": [{"role": "user", "content": [{"file_id": "f"}]}]}),
            StoredData,
        ),
        (
            Codex,
            json!({"input": [{"type": "item_reference", "id": "m"}]}),
            StoredData,
        ),
        (Codex, json!({"input": [{"id": "m"}]}), StoredData),
        (Codex, json!({"previous_response_id": "r"}), StoredData),
        (Codex, json!({"conversation": {"id": "c"}}), StoredData),
        (Codex, json!({"store": true}), StoredData),
        (
            Claude,
            json!({"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}),
            HostedTool,
        ),
        (
            Claude,
            content(
                json!({"tool": {"type": "tool_definition", "definition": {"type": "web_fetch_1"}}}),
            ),
            HostedTool,
        ),
        (
            Claude,
            json!({"tools": [{"Type": "web_fetch_20250910", "name": "web_fetch"}]}),
            Uninspectable,
        ),
        (
            Claude,
            json!({"toolſ": [{"type": "web_fetch_20250910"}]}),
            HostedTool,
        ),
        (
            Claude,
            json!({"thread": {"type": "continue", "previous_message_id": "m"}}),
            StoredData,
        ),
        (Claude, json!({"mcp_servers": [{"name": "x"}]}), HostedTool),
        (
            Claude,
            content(json!({"type": "image", "source": {"type": "url", "url": "https://a.test"}})),
            RemoteUrl,
        ),
        (
            Gemini,
            json!({"request": {"tools": [{"functionDeclarations": [], "google_search": {}}]}}),
            HostedTool,
        ),
        (Gemini, json!({"tools": {"urlContext": {}}}), HostedTool),
        (
            Gemini,
            json!({"contents": [{"parts": [{"file_data": {"file_uri": "https://a.test"}}]}]}),
            RemoteUrl,
        ),
        (Gemini, json!({"cachedContent": "c"}), StoredData),
    ];
    for (reviewer, body, refused) in cases {
        assert_eq!(inspect(reviewer, &body).unwrap_err(), refused, "{body}");
    }
}

#[test]
fn web_allows_the_vendors_search_and_nothing_else() {
    let allowed = |reviewer, tool: Value| {
        let body = json!({"tools": [tool]}).to_string().into_bytes();
        inspect_bytes(
            Rules {
                web: true,
                ..rules(reviewer)
            },
            body,
            None,
        )
        .is_ok()
    };
    assert!(
        allowed(Reviewer::Codex, json!({"type": "web_search"}))
            && !allowed(Reviewer::Codex, json!({"type": "mcp"}))
    );
    assert!(
        allowed(Reviewer::Gemini, json!({"googleSearch": {}}))
            && !allowed(Reviewer::Gemini, json!({"urlContext": {}}))
    );
}

#[test]
fn a_tools_own_schema_and_arguments_may_use_any_key() {
    let body = json!({"model": "m", "store": false, "previous_response_id": null,
        "tools": [{"name": "t", "input_schema": {"properties": {"file_id": {}, "tools": {}}}}],
        "messages": [{"content": [{"type": "tool_use", "name": "t", "input": {"prompt": "x"}}, {"image_url": "data:,"}]}]});
    assert_eq!(
        inspect(Reviewer::Claude, &body).unwrap().body,
        body.to_string().as_bytes()
    );
}

#[test]
fn secrets_are_redacted_also_when_escaped_and_signed_fields_pass_unchanged() {
    let twice = json!({"output": SECRET}).to_string();
    let body = json!({"input": [{"type": "x", "output": [SECRET, twice]}, {"type": "reasoning", "encrypted_content": SECRET}]});
    let sent: Value =
        serde_json::from_slice(&inspect(Reviewer::Codex, &body).unwrap().body).unwrap();
    assert_eq!(
        sent["input"][0]["output"],
        json!([
            "[REDACTED:credential]",
            r#"{"output":"[REDACTED:credential]"}"#
        ])
    );
    assert_eq!(sent["input"][1], body["input"][1]);
    assert!(inspect(Reviewer::Codex, &json!({SECRET: 1})).is_err());
}

#[test]
fn a_compressed_body_is_decoded_within_a_limit_and_an_unreadable_one_refused() {
    let inspect = |body: &[u8], encoding: &[u8]| {
        inspect_bytes(rules(Reviewer::Codex), body.to_vec(), Some(encoding))
    };
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(b"{}").unwrap();
    assert_eq!(
        inspect(&gzip.finish().unwrap(), b"gzip").unwrap().body,
        b"{}"
    );
    assert_eq!(
        inspect(&zstd::encode_all(&b"{}"[..], 1).unwrap(), b"zstd")
            .unwrap()
            .body,
        b"{}"
    );
    let bomb = zstd::encode_all(&vec![b' '; MAX_BODY_BYTES + 1][..], 1).unwrap();
    assert_eq!(inspect(&bomb, b"zstd").unwrap_err(), Refused::TooLarge);
    for (body, encoding) in [
        ("{}", "br"),
        ("{}", "zstd"),
        ("text", "identity"),
        ("[]", "identity"),
    ] {
        assert_eq!(
            inspect(body.as_bytes(), encoding.as_bytes()).unwrap_err(),
            Refused::Uninspectable
        );
    }
    assert_eq!(
        inspect(br#"{"tools":[1],"tools":[]}"#, b"identity").unwrap_err(),
        Refused::DuplicateKey
    );
}

#[test]
fn quota_rate_limit_and_sign_in_are_different_causes() {
    let fault = |status, body: Value| {
        VendorFault::from_reply(status, &|_| None, body.to_string().as_bytes(), 100)
    };
    let causes = [401, 429, 500, 404].map(|status| fault(status, json!({})).cause);
    assert_eq!(
        causes,
        [
            Cause::SignIn,
            Cause::RateLimit,
            Cause::Vendor,
            Cause::Vendor
        ]
    );
    let openai = fault(
        429,
        json!({"error": {"type": "usage_limit_reached", "resets_at": 900}}),
    );
    let google = fault(
        429,
        json!([{"error": {"details": [{"reason": "QUOTA_EXHAUSTED"}, {"retryDelay": "7.5s"}]}}]),
    );
    assert_eq!(
        (openai.cause, openai.resets_at, google.resets_at),
        (Cause::Quota, Some(900), Some(107))
    );
}

#[test]
fn the_jail_learns_only_the_routing_of_the_account() {
    let reply = json!({"accounts": [{"id": "other"}, {"id": "mine", "name": "Private Ltd",
        "workspace_backend_origin": "https://eu.chatgpt.com", "account_routing_override": "eu"}]});
    let (shown, host) = account_reply(reply.to_string().as_bytes(), b"mine");
    assert!(shown.contains("\"eu\"") && !shown.contains("mine") && !shown.contains("Private"));
    assert_eq!(host.as_deref(), Some("eu.chatgpt.com"));
}

#[test]
fn a_key_spelt_twice_is_a_duplicate() {
    let body = json!({"tools": [{"type": "function", "Type": "web_search"}]});
    assert_eq!(
        inspect(Reviewer::Codex, &body).unwrap_err(),
        Refused::DuplicateKey
    );
}

#[test]
fn an_echoed_credential_is_masked_wherever_the_stream_is_cut() {
    let stream = b"data: my-my-secret-key, my-secret\n\nmy-s";
    for cut in 0..stream.len() {
        let mut mask = EchoMask::new([&b"my-secret-key"[..], b"data"]);
        let passed = [
            mask.piece(&stream[..cut]),
            mask.piece(&stream[cut..]),
            mask.rest(),
        ]
        .concat();
        assert_eq!(passed, b"data: my-*************, my-secret\n\nmy-s");
    }
    assert_eq!(
        EchoMask::new([&b"my-secret-key"[..]]).piece(b"data: my-\n\n"),
        b"data: my-\n\n"
    );
}
