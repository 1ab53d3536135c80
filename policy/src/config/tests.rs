use super::*;
use crate::invocation::Call;

fn config(workflow: Value) -> Config {
    Config::parse(json!({"workflow": workflow}).to_string().as_bytes()).unwrap()
}

fn codex(entry: Value) -> Result<Invocation, Refusal> {
    config(json!({"external_models": {"codex": entry}}))
        .invocation(Reviewer::Codex, Path::new("/repo"))
}

fn argv(invocation: &Invocation) -> String {
    let [workdir, schema_file, answer_file] = ["W", "S", "A"].map(Path::new);
    let argv = invocation.argv(&Call {
        workdir,
        schema: "{}",
        schema_file,
        answer_file,
    });
    argv.join(" ".as_ref()).into_string().unwrap()
}

#[test]
fn the_read_only_sandbox_is_always_added_once() {
    let expected = "exec --json --skip-git-repo-check --ephemeral --sandbox read-only --cd W --output-schema S \
                    --output-last-message A --model gpt-5.5 -";
    for args in [
        json!(["--ephemeral"]),
        json!([
            "exec",
            "--sandbox",
            "read-only",
            "--json",
            "--ephemeral",
            "-"
        ]),
    ] {
        assert_eq!(
            argv(&codex(json!({"model": "gpt-5.5", "base_args": args})).unwrap()),
            expected
        );
    }
}

#[test]
fn a_refusal_names_the_key_the_value_and_what_is_allowed() {
    let refusal = codex(json!({"base_args": ["exec", "--json", "--add-dir", "/"]}))
        .unwrap_err()
        .to_string();
    assert!(refusal.starts_with(
        r#"workflow.external_models.codex.base_args[2] is "--add-dir", which is not allowed"#
    ));
    assert!(refusal.contains("allowed: exec, --json"));
}

#[test]
fn nothing_outside_the_allowlist_is_accepted() {
    let refused = [
        "--sandbox danger-full-access",
        "--sandbox=read-only",
        "--sandbox",
        "--output-last-message x",
        "--output-schema x",
        "-c a=b",
        "--cd ..",
        "--cd a/../..",
        "--cd /etc",
        "--cd /repo2",
        "--cd --json",
        "--cd ",
        "resume",
    ];
    for args in refused {
        assert!(
            codex(json!({"base_args": Vec::from_iter(args.split(' '))})).is_err(),
            "{args}"
        );
    }
    for (key, value) in [
        ("model", json!("-x")),
        ("model", json!("a b")),
        ("model", json!("")),
        ("model", json!("a/b")),
    ]
    .into_iter()
    .chain([
        ("timeout", json!(0)),
        ("timeout_seconds", json!(-1)),
        ("stdin", json!("yes")),
        ("bin", json!(1)),
    ])
    .chain([
        ("base_args", json!("exec")),
        ("base_args", json!([1])),
        ("effort", json!("huge")),
    ]) {
        assert!(codex(json!({key: value})).unwrap_err().key.ends_with(key));
    }
    assert!(codex(json!(true)).is_err());
    let claude = config(json!({"external_models": {"claude": {"base_args": ["exec"]}}}));
    assert!(claude.invocation(Reviewer::Claude, Path::new("/")).is_err());
}

#[test]
fn cd_may_name_a_folder_of_the_repository() {
    for folder in ["/repo/a/b", "a/b/"] {
        assert_eq!(
            codex(json!({"base_args": ["--cd", folder]}))
                .unwrap()
                .cd
                .unwrap()
                .as_path(),
            Path::new("a/b")
        );
    }
}

#[test]
fn the_timeout_has_two_spellings_and_is_clamped() {
    let entries = [
        json!({"timeout": 7}),
        json!({"timeout": 7, "timeout_seconds": "9"}),
        json!({"timeout": 999}),
        json!({}),
    ];
    assert_eq!(
        entries.map(|entry| codex(entry).unwrap().timeout.as_secs()),
        [7, 9, 300, 300]
    );
}

#[test]
fn the_switch_wins_and_otherwise_the_intensity_decides() {
    let on = |required: Value, intensity: &str| {
        config(json!({"require_external_review": required, "intensity": intensity}))
            .off()
            .map(|off| off.is_none())
    };
    assert_eq!(
        [on(json!(true), "standard"), on(json!(false), "critical")],
        [Ok(true), Ok(false)]
    );
    assert_eq!(
        ["standard", "high", "critical"].map(|level| on(Value::Null, level)),
        [Ok(false), Ok(true), Ok(true)]
    );
    assert!(on(json!("yes"), "high").is_err());
}

#[test]
fn a_config_with_a_byte_order_mark_and_crlf_reads_like_a_clean_one() {
    let saved = "\u{feff}{\r\n\"workflow\": {\"external_models\": {\"claude\": {}, \"other\": {}}}\r\n}\r\n";
    assert_eq!(
        Config::parse(saved.as_bytes()).unwrap().reviewers(),
        [Reviewer::Claude]
    );
    for malformed in [
        "",
        "[]",
        r#"{"workflow":1}"#,
        r#"{"workflow":{"external_models":[]}}"#,
        r#"{"a":1,"a":2}"#,
    ] {
        assert!(Config::parse(malformed.as_bytes()).is_err(), "{malformed}");
    }
}

#[test]
fn an_edit_keeps_other_keys_in_order_and_accepts_only_what_review_would() {
    let mut config = Config::parse(
        br#"{"z": 1, "workflow": {"require_external_review": true, "b": 2, "a": 3}}"#,
    )
    .unwrap();
    let root = Path::new("/repo");
    config
        .set_model(
            Reviewer::Codex,
            &[("timeout_seconds", "60"), ("base_args", r#"["exec"]"#)],
            root,
        )
        .unwrap();
    config
        .set_model(Reviewer::Codex, &[("timeout", "90"), ("model", "5")], root)
        .unwrap();
    for refused in [
        ("base_args", r#"["--yolo"]"#),
        ("colour", "red"),
        ("timeout", "soon"),
    ] {
        assert!(
            config
                .set_model(Reviewer::Codex, &[("model", "changed"), refused], root)
                .is_err()
        );
    }
    config.set_required(None);
    let expected = r#"{"z":1,"workflow":{"b":2,"a":3,"external_models":{"codex":{"timeout_seconds":90,"base_args":["exec"],"model":"5"}}}}"#;
    assert_eq!(
        config.to_file().split_whitespace().collect::<String>(),
        expected
    );
}
