use std::borrow::Cow;

use super::super::formats::{Alphabet, FORMATS, Proof};
use super::super::span::touches_placeholder;
use super::*;

#[test]
fn every_format_is_found_and_named() {
    let redactor = Redactor::new(KnownValues::default());
    for format in FORMATS {
        let alphabet: String = (0..128)
            .filter(|&b| format.alphabet.has(b) && !b".=".contains(&b))
            .map(char::from)
            .collect();
        for (prefix, seed) in format
            .prefixes
            .iter()
            .flat_map(|prefix| (0..100).map(move |seed| (prefix, seed)))
        {
            let lead = if prefix.starts_with(':') {
                "123456789"
            } else {
                ""
            };
            let (label, kept) = match format.proof {
                Proof::Label => (format!("{prefix}="), format!("{prefix}=")),
                _ => (prefix.to_string(), String::new()),
            };
            let text = format!(
                "x = '{lead}{label}{}';",
                random(seed, format.length, &alphabet)
            );
            let expected = format!("x = '{lead}{kept}[REDACTED:{}]';", format.kind);
            assert_eq!(
                redactor.redact_str(&text, &mut Tally::default()),
                expected,
                "{text}"
            );
        }
    }
}

#[test]
fn every_placeholder_is_recognised_and_needs_no_escaping() {
    for format in FORMATS {
        let placeholder = format!("[REDACTED:{}]", format.kind);
        assert!(touches_placeholder(
            placeholder.as_bytes(),
            &(placeholder.len() - 1..placeholder.len())
        ));
        assert_eq!(
            Alphabet::UrlSafe.run(format.kind.as_bytes()),
            format.kind.len()
        );
    }
}

#[test]
fn a_token_is_found_after_an_escape_a_colour_or_a_sign() {
    for before in [
        "",
        r"line\n",
        "Bearer%20",
        r"\u0022",
        "\x1b[31m",
        "\x1b[K",
        "+",
        "-",
        "TOKEN_",
        "é",
    ] {
        assert_eq!(
            redact(&format!("{before}{}.", github_token())),
            format!("{before}[REDACTED:github-token].")
        );
    }
}

#[test]
fn a_jwt_is_removed_whole() {
    let [header, payload, signature] = [1, 2, 3].map(|seed| random(seed, 40, ALPHANUMERIC));
    assert_eq!(
        redact(&format!("-eyJ{header}.eyJ{payload}.{signature}, ok")),
        "-[REDACTED:jwt], ok"
    );
}

#[test]
fn a_webhook_keeps_its_public_part() {
    let discord = "https://discord.com/api/webhooks/123456789012345678/";
    assert_eq!(
        redact(&format!("{discord}{}", random(1, 68, ALPHANUMERIC))),
        format!("{discord}[REDACTED:discord-webhook]")
    );
    let slack = "https://hooks.slack.com/services/";
    let hook = format!("{slack}T024BE7LD/B024BE7LH/{}", random(1, 24, ALPHANUMERIC));
    assert_eq!(redact(&hook), format!("{slack}[REDACTED:slack-webhook]"));
}

#[test]
fn ordinary_code_is_borrowed_unchanged() {
    let redactor = Redactor::new(KnownValues::default());
    for text in [
        "sk-ssh-ed25519-cert-v01@openssh.com sk-ecdsa-sha2-nistp256-cert-v01@openssh.com",
        "<div class='sk-folding-cube-container-large'>",
        "hf_hub_download(npm_config_registry, hf_somePrettyLongIdentifierWithoutAnyDigits)",
        "aws_secret_access_key = os.environ['AWS_SECRET_ACCESS_KEY']",
        &format!("task-{0} cache-key-{0}", random(1, 32, "0123456789abcdef")),
        &format!("ghp_{}", "x".repeat(36)),
    ] {
        assert!(
            matches!(
                redactor.redact_str(text, &mut Tally::default()),
                Cow::Borrowed(_)
            ),
            "{text}"
        );
    }
}

#[test]
fn a_prefix_inside_an_opaque_blob_passes() {
    let blob = format!(
        "{}-sk-{}",
        random(1, 80, ALPHANUMERIC),
        random(2, 80, ALPHANUMERIC)
    );
    assert_eq!(redact(&blob), blob);
}

#[test]
fn a_url_loses_only_its_password() {
    for login in [
        "postgres://app",
        "redis://",
        r"https:\/\/app",
        "smtp://me@corp.io",
        "amqp://${USER}",
    ] {
        for password in [
            "hunter2",
            "sunshine",
            "p@ss:w0rd",
            "a%2Fb%40c",
            "Zx8/k#2Lq",
            "pässwörd",
            "4815162342",
        ] {
            assert_eq!(
                redact(&url(login, password, "db:5432/a")),
                url(login, "[REDACTED:url-password]", "db:5432/a")
            );
        }
    }
}

#[test]
fn a_url_with_a_template_or_no_password_passes() {
    let templates = [
        "${PW}",
        "$DB_PW",
        "$(pw)",
        "<password>",
        "%s",
        "%(pw)s",
        "{}",
        "{{ pw }}",
        "#{pw}",
        "****",
        "pass",
    ];
    let others = [
        "http://localhost:3000/@vite/A1@2",
        "http://h:80?to=A1@b.io",
        "ssh://git@host:22/a",
        "http://[::1]:80/@a",
    ];
    let texts = templates
        .map(|template| url("postgres://app", template, "db"))
        .into_iter()
        .chain(others.map(String::from));
    for text in texts.chain([
        url("docker://alpine", "3.19", "sha256:ab"),
        url("ftp://me", "secret123", "example.com"),
    ]) {
        assert_eq!(redact(&text), text);
    }
}

#[test]
fn tallies_count_each_secret_and_add_up() {
    let mut tally = Tally::default();
    Redactor::new(KnownValues::default())
        .redact_str(&format!("{0} {0}", github_token()), &mut tally);
    tally.merge(&Tally([("github-token", 1), ("jwt", 1)].into()));
    assert_eq!(tally, Tally([("github-token", 3), ("jwt", 1)].into()));
}
