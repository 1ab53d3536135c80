use super::*;

const HIDDEN: &str = "[REDACTED:env-value]";

fn env_file(contents: impl AsRef<[u8]>) -> KnownValues {
    let mut known = KnownValues::default();
    known.add_env_file(contents.as_ref());
    known
}

fn variable(name: &str, value: &str) -> KnownValues {
    let mut known = KnownValues::default();
    known.add_variable(name.as_bytes(), value.as_bytes());
    known
}

fn credentials(values: &[&[u8]]) -> KnownValues {
    let mut known = KnownValues::default();
    values.iter().for_each(|value| known.add_credential(value));
    known
}

#[test]
fn an_env_file_is_read_as_users_save_it() {
    for file in [
        "DB_PASSWORD=VALUE",
        "\u{feff}DB_PASSWORD=VALUE\r\nA=1\r\n",
        "export DB_PASSWORD = 'VALUE' # ours\n",
        "DB_PASSWORD=VALUE # ours\n",
        "DB_PASSWORD=VALUE#ours\n",
        "# DB_PASSWORD=\"VALUE\"\n",
        "NOTE=\"never closed\nDB_PASSWORD=\"VALUE\"\n",
        "DB_PASSWORD=\"VALUE\n",
        "dbPassword: VALUE\n",
        "DB=Server=db;Password=VALUE;Pooling=true",
        "DB={\"user\": \"app\", \"password\": \"VALUE\"}",
    ] {
        assert_eq!(
            redact_with(env_file(file.replace("VALUE", "Tulip77!")), "Tulip77!"),
            HIDDEN,
            "{file}"
        );
    }
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<u8> = "\u{feff}DB_PASSWORD=Tulip77!\r\n"
            .encode_utf16()
            .flat_map(order)
            .collect();
        assert_eq!(redact_with(env_file(utf16), "Tulip77!"), HIDDEN);
    }
    assert_eq!(
        redact_with(env_file(r#"DB_PASSWORD="Tulip\t77!""#), "Tulip\t77!"),
        HIDDEN
    );
    assert_eq!(
        redact_with(env_file(r"DB_PASSWORD='Tulip77\'"), r"Tulip77\"),
        HIDDEN
    );
}

#[test]
fn ordinary_values_are_not_learned() {
    let file = "DEBUG=true HOST=localhost NODE_ENV=production PORT=3000 REGION=us-east-1 URL=http://localhost:3000 \
        APP=AcmeBillingServiceWorker DB_PASSWORD=postgres DB_PASSWORD=password DB_PASSWORD=sunshine DB_PASS=shop_dev \
        API_KEY=your-api-key-here JWT_SECRET=changeme SECRET=${OTHER_SECRET} SORT_KEY=created_at MAX_TOKENS=128000 \
        TOKEN_URL=https://id.acme.io/oauth2/token MODEL=claude-3-5-sonnet-20241022 TARGET=x86_64-unknown-linux-gnu \
        TLS_KEY=certs/server.key BUCKET=acme-prod-uploads-eu-west-2 MAIL=no-reply@mail.acme.io PASSWORD=12345678 \
        AUTH_ENABLED=false SETTINGS=config.settings.production IMAGE=ghcr.io/acme/api:v1.12.3";
    assert_eq!(redact_with(env_file(file.replace(' ', "\n")), file), file);
}

#[test]
fn a_random_value_in_an_env_file_is_learned_under_any_name() {
    let hex = random(1, 32, "0123456789abcdef");
    for value in [
        &hex,
        &random(2, 24, ALPHANUMERIC),
        &format!("/{}", base64(3, 39)),
    ] {
        assert_eq!(
            redact_with(env_file(format!("THING={value}")), value),
            HIDDEN
        );
    }
    for holder in [
        "https://rpc.acme.io/v3/VALUE",
        "https://acme.io/?k=VALUE&a=1",
        "Bearer VALUE",
        "a,VALUE",
    ] {
        assert_eq!(
            redact_with(
                env_file(format!("THING={}", holder.replace("VALUE", &hex))),
                &hex
            ),
            HIDDEN
        );
    }
}

#[test]
fn a_plausible_password_is_learned_only_under_a_secret_name() {
    for value in [
        "hunter2",
        "Summer2024!",
        "correct horse battery staple",
        "supersecret123",
        "kqzvxmwt",
    ] {
        assert_eq!(
            redact_with(env_file(format!("PGPASSWORD={value}")), value),
            HIDDEN
        );
        assert_eq!(redact_with(variable("SMTP_PASS", value), value), HIDDEN);
        assert_eq!(
            redact_with(env_file(format!("TITLE={value}")), value),
            value
        );
    }
}

#[test]
fn the_environment_gives_only_what_is_named_as_secret() {
    let hex = random(1, 40, "0123456789abcdef");
    for name in [
        "GITHUB_SHA",
        "INVOCATION_ID",
        "LS_COLORS",
        "PWD",
        "OLDPWD",
        "GIT_AUTHOR_NAME",
        "SSH_AUTH_SOCK",
    ] {
        assert_eq!(redact_with(variable(name, &hex), &hex), hex);
    }
    for name in [
        "GH_TOKEN",
        "DD_API_KEY",
        "npm_config__authToken",
        "SECRET_KEY_BASE",
    ] {
        assert_eq!(redact_with(variable(name, &hex), &hex), HIDDEN);
    }
    let path = format!("/run/{hex}/key.json");
    assert_eq!(
        redact_with(variable("GOOGLE_APPLICATION_CREDENTIALS", &path), &path),
        path
    );
}

#[test]
fn a_password_inside_a_url_is_learned_as_written_and_decoded() {
    let known = variable("HTTPS_PROXY", &url("http://me", "Tulip%4077", "proxy:8080"));
    assert_eq!(
        redact_with(known, "Tulip@77 Tulip%4077 proxy:8080"),
        format!("{HIDDEN} {HIDDEN} proxy:8080")
    );
}

#[test]
fn a_value_is_found_escaped_and_percent_encoded() {
    for form in [
        r#"a"b\c/é 9"#,
        r#"a\"b\\c/é 9"#,
        r#"a\"b\\c\/\u00e9 9"#,
        r#"a\\\"b\\\\c/é 9"#,
        "a%22b%5Cc%2F%C3%A9%209",
        "a%22b%5Cc%2F%C3%A9+9",
    ] {
        assert_eq!(
            redact_with(env_file(r#"SECRET="a\"b\\c/é 9""#), form),
            HIDDEN,
            "{form}"
        );
    }
}

#[test]
fn a_value_is_found_as_each_json_writer_and_base64_spell_it() {
    let value = "Tu\"l\t\r\n\u{8}\u{c}\u{1}ip<77";
    let once = serde_json::to_string(value).unwrap();
    let once = once.trim_matches('"');
    for form in [once, &once.replace('<', r"\u003c")] {
        assert_eq!(
            redact_with(credentials(&[value.as_bytes()]), form),
            "[REDACTED:credential]",
            "{form}"
        );
    }
    let value = random(4, 30, ALPHANUMERIC);
    for before in ["", "a", "ab"] {
        let encoded = ::base64::Engine::encode(
            &::base64::prelude::BASE64_STANDARD,
            format!("{before}{value}"),
        );
        let left = redact_with(credentials(&[value.as_bytes()]), &encoded)
            .replace("[REDACTED:credential]", "");
        assert!(left.len() <= 8, "{left}");
    }
}

#[test]
fn a_multi_line_value_keeps_its_line_breaks_and_is_found_line_by_line() {
    let (first, second) = (base64(1, 40), base64(2, 40));
    let file = format!("SIGNING_SECRET=\"{first}\r\n{second}\"\r\n");
    assert_eq!(
        redact_with(env_file(&file), &format!("{first}\n{second}!")),
        format!("{HIDDEN}\n!")
    );
    assert_eq!(
        redact_with(env_file(&file), &format!("+{second}")),
        format!("+{HIDDEN}")
    );
}

#[test]
fn overlapping_secrets_leave_no_part_behind() {
    let known = credentials(&[b"first-shared", b"shared-second"]);
    assert_eq!(
        redact_with(known, "(first-shared-second)"),
        "([REDACTED:credential])"
    );
    let token = github_token();
    let known = credentials(&[format!("{} and more", &token[30..]).as_bytes()]);
    assert_eq!(
        redact_with(known, &format!("{token} and more.")),
        "[REDACTED:github-token]."
    );
    let known = credentials(&[b"gluedvalue"]);
    assert_eq!(
        redact_with(known, &format!("gluedvalue{token}")),
        "[REDACTED:credential][REDACTED:github-token]"
    );
}

#[test]
fn a_value_that_is_part_of_a_placeholder_leaves_placeholders_alone() {
    let known = credentials(&[b"REDACTED", b"credential"]);
    assert_eq!(
        redact_with(known, "[REDACTED:jwt] credential"),
        "[REDACTED:jwt] [REDACTED:credential]"
    );
}

#[test]
fn a_value_that_is_not_utf8_takes_whole_characters() {
    assert_eq!(
        redact_with(credentials(&[b"\xA9middle\xC3"]), "(émiddleé)"),
        "([REDACTED:credential])"
    );
}

#[test]
fn a_short_credential_is_ignored_and_debug_shows_no_value() {
    assert_eq!(redact_with(credentials(&[b"ollama"]), "ollama"), "ollama");
    assert_eq!(
        format!("{:?}", credentials(&[b"longenough"])),
        "KnownValues(1 forms)"
    );
}

#[test]
fn a_password_counts_from_six_bytes_and_a_pin_from_eight() {
    let is_learned =
        |value: &&str| redact_with(env_file(format!("DB_PASSWORD={value}")), value) == HIDDEN;
    let hidden = [
        "Tu7p!x",
        "80417235",
        "lighthousekeeper",
        "shop_warehouse_admin",
        "amber-falcon",
    ];
    let ordinary = [
        "Tu7p!",
        "8041723",
        "80417000",
        "marigold",
        "your_own_harbour",
    ];
    assert_eq!(
        Vec::from_iter(hidden.into_iter().chain(ordinary).filter(is_learned)),
        hidden
    );
}

#[test]
fn a_public_key_in_an_env_file_is_no_secret() {
    let line = base64(1, 68);
    assert_eq!(
        redact_with(env_file(format!("DEPLOY_KEY=ssh-ed25519 {line}")), &line),
        line
    );
    assert_eq!(
        redact_with(env_file(format!("DEPLOY_KEY=other {line}")), &line),
        HIDDEN
    );
}

#[test]
fn a_file_in_utf16_is_redacted_and_otherwise_left_as_it_is() {
    let wide = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    let redact = |file: &[u8]| {
        Redactor::new(KnownValues::default())
            .redact_file(b"a.txt", file, &mut Tally::default())
            .to_vec()
    };
    assert_eq!(
        redact(&wide(&github_token())),
        "\u{feff}[REDACTED:github-token]".as_bytes()
    );
    assert_eq!(redact(&wide("plain")), wide("plain"));
}

#[test]
fn only_lines_that_lose_what_could_be_code_are_named() {
    let redactor = Redactor::new(env_file(
        "API_SECRET='open(Xq7z);run()'\nDB_PASSWORD=Tulip77==\nAPP_SECRET=admin=Xq7z1",
    ));
    let file = "Tulip77==\n\nopen(Xq7z);run()\nplain\nadmin=Xq7z1";
    assert_eq!(
        Vec::from_iter(redactor.lines_losing_code(file.as_bytes())),
        [2, 4]
    );
}

#[test]
fn a_setting_whose_name_mentions_a_secret_is_not_learned() {
    for (name, value) in [
        ("PASSWORD_HASHER", "argon2id"),
        ("PASSWORD_HASH", "pbkdf2_sha256"),
        ("PASSWORD_UPGRADE", "legacy-pbkdf2"),
        ("TOKEN_SIGNING", "ES256-ed25519"),
        ("SECRET_CIPHER_SUITE", "aes-256-gcm"),
        ("SECRETS_MANAGER", "hashicorp-vault-agent"),
        ("TOKEN_STORAGE", "memcached2"),
    ] {
        assert_eq!(
            redact_with(env_file(format!("{name}={value}")), value),
            value
        );
        assert_eq!(redact_with(variable(name, value), value), value);
    }
    for (name, value) in [
        ("PASSWORD_ALICE", "amber-falcon"),
        ("DB_PASSWORD", "argon2id-Tulip77"),
    ] {
        assert_eq!(
            redact_with(env_file(format!("{name}={value}")), value),
            HIDDEN
        );
    }
}
