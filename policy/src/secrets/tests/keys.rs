use base64::Engine;

use super::*;

const PLACEHOLDER: &str = "[REDACTED:private-key]";

fn key(label: &str) -> Vec<String> {
    vec![
        marker("BEGIN", label),
        base64(1, 64),
        base64(2, 64),
        base64(3, 10) + "==",
        marker("END", label),
    ]
}

fn rsa() -> Vec<String> {
    key("RSA PRIVATE KEY")
}

#[test]
fn every_kind_of_block_is_removed() {
    for label in [
        "PRIVATE KEY",
        "EC PRIVATE KEY",
        "OPENSSH PRIVATE KEY",
        "ENCRYPTED PRIVATE KEY",
        "PGP PRIVATE KEY BLOCK",
    ] {
        assert_eq!(
            redact(&key(label).join("\n")),
            format!("{PLACEHOLDER}\n\n\n\n")
        );
    }
}

#[test]
fn what_surrounds_the_lines_of_a_key_stays() {
    for (before, after) in [
        ("", "\r\n"),
        ("", r"\n"),
        ("", r"\\n"),
        ("", " "),
        ("+", "\n"),
        ("-", "\n"),
        ("    ", "\n"),
        ("// ", "\n"),
        ("  1234\t", "\n"),
        ("config/deploy.py-1234-", "\n"),
        ("  \"", "\\n\" +\n"),
        ("    b'", "'\n"),
        ("pem.append(\"", "\");\n"),
    ] {
        let dress = |lines: &[&str]| {
            lines
                .iter()
                .map(|line| format!("{before}{line}{after}"))
                .collect::<String>()
        };
        let text = dress(&rsa().iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(redact(&text), dress(&[PLACEHOLDER, "", "", "", ""]));
    }
}

#[test]
fn a_key_in_json_leaves_valid_json() {
    let json = serde_json::json!({ "private_key": rsa().join("\n"), "id": 7 }).to_string();
    let expected =
        serde_json::json!({ "private_key": format!("{PLACEHOLDER}\n\n\n\n"), "id": 7 }).to_string();
    assert_eq!(redact(&json), expected);
    assert_eq!(
        redact(&json.replace('/', r"\/").replace('=', r"\u003d")),
        expected
    );
}

#[test]
fn headers_and_a_checksum_do_not_hide_a_key() {
    let mut lines = key("PGP PRIVATE KEY BLOCK");
    lines.insert(4, "=Ab3d".into());
    lines.insert(1, "Comment: for backups\n".into());
    assert_eq!(
        redact(&lines.join("\n")),
        format!("{PLACEHOLDER}\nComment: for backups\n\n\n\n\n\n")
    );
}

#[test]
fn a_key_cut_off_at_either_end_is_removed_and_the_text_around_it_stays() {
    assert_eq!(
        redact(&format!("{}\nlet done = true;", rsa()[..4].join("\n"))),
        format!("{PLACEHOLDER}\n\n\n\nlet done = true;")
    );
    assert_eq!(
        redact(&format!("@@ -9 +9 @@\n {}", rsa()[2..].join("\n "))),
        format!("@@ -9 +9 @@\n \n \n {PLACEHOLDER}")
    );
}

#[test]
fn a_putty_key_loses_its_private_lines() {
    let text = format!(
        "Private-Lines: {}\n{}\n{}\nPrivate-MAC: 00",
        2,
        base64(1, 64),
        base64(2, 12)
    );
    assert_eq!(redact(&text), format!("{PLACEHOLDER}\n\n\nPrivate-MAC: 00"));
}

#[test]
fn a_key_in_base64_is_removed_and_a_certificate_is_not() {
    let encode =
        |lines: Vec<String>| base64::engine::general_purpose::STANDARD.encode(lines.join("\n"));
    assert_eq!(redact(&encode(rsa())), PLACEHOLDER);
    assert_eq!(
        redact(&encode(key("CERTIFICATE"))),
        encode(key("CERTIFICATE"))
    );
}

#[test]
fn code_that_mentions_the_markers_passes() {
    let (begin, end) = (marker("BEGIN", "PRIVATE KEY"), marker("END", "PRIVATE KEY"));
    for text in [
        format!(
            "if pem.startsWith(\"{begin}\") {{\n  parseUnencryptedPrivateKeyInformation(pem, \"{end}\")\n}}"
        ),
        format!("{begin}\nYOUR_KEY_HERE\n{end}"),
        format!("{begin}\n...\n{end}\n{}", key("CERTIFICATE").join("\n")),
        key("PUBLIC KEY").join("\n"),
    ] {
        assert_eq!(redact(&text), text);
    }
}

#[test]
fn a_line_that_does_not_look_random_is_part_of_its_key() {
    let mut lines = key("OPENSSH PRIVATE KEY");
    lines.insert(2, "Qy".to_owned() + &"A".repeat(60) + "bc");
    assert_eq!(
        redact(&lines.join("\\n\" +\n\"")),
        PLACEHOLDER.to_owned() + &"\\n\" +\n\"".repeat(5)
    );
    lines[2] = "A".repeat(16);
    assert_eq!(
        redact(&lines.join("\n")),
        PLACEHOLDER.to_owned() + &"\n".repeat(5)
    );
    assert_eq!(
        redact(&rsa().join(r"\u000a")),
        PLACEHOLDER.to_owned() + &r"\u000a".repeat(4)
    );
}

#[test]
fn a_marker_takes_no_base64_that_is_far_from_it_or_in_another_block() {
    let (far, [begin, .., end]) = ("let next = 1;\n".repeat(100), &rsa()[..]) else {
        unreachable!()
    };
    let certificate = key("CERTIFICATE").join("\n");
    for text in [
        format!("{begin}\n{far}{}", base64(1, 64)),
        format!("{}\n{far}{end}", base64(1, 64)),
        format!("{certificate}\n{end}"),
        format!("{begin}\n{certificate}"),
    ] {
        assert_eq!(redact(&text), text);
    }
}
