//! What holds for every secret that is known by its name. `policy/tests/labelled` has the formats, file by file.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

const HIDDEN: &str = "[REDACTED:named-secret]";
const PATHS: [&str; 8] = [
    "a.py", "a.php", "a.sh", "a.yml", "a.ini", "a.csv", "a.xml", "",
];

fn redact_as(path: &str, text: &str) -> String {
    Redactor::new(KnownValues::default())
        .redact_document(path, text, &mut Tally::default())
        .into_owned()
}

#[test]
fn the_path_decides_whether_a_bare_word_is_a_literal() {
    let line = "password = tulip77x";
    assert_eq!(redact_as("app.ini", line), format!("password = {HIDDEN}"));
    assert_eq!(
        redact_as("app.ini.j2", line),
        format!("password = {HIDDEN}")
    );
    assert_eq!(redact_as("", line), format!("password = {HIDDEN}"));
    assert_eq!(redact_as("app.py", line), line);
    let script = format!("#!/usr/bin/env python3\n{line}");
    assert_eq!(redact_as("bin/run", &script), script);
}

#[test]
fn plain_redaction_goes_by_no_name() {
    let line = "password = 'Tulip77!'";
    assert_eq!(redact(line), line);
}

#[test]
fn a_known_form_keeps_its_own_kind() {
    let line = format!("token = '{}'", github_token());
    assert_eq!(
        redact_as("a.py", &line),
        "token = '[REDACTED:github-token]'"
    );
}

#[test]
fn what_could_be_code_is_never_removed_for_its_name() {
    let noise = "7k#v2q9!x@z4m^w&e8r+t1y_u5=i0o3p6%d*f";
    for (path, line) in [
        ("a.sh", r#"PASSWORD="Tu7$(reboot)""#.to_owned()),
        ("a.sh", r#"PASSWORD="Tu7`reboot`""#.to_owned()),
        ("a.sh", r#"PASSWORD="Tu7-$SUFFIX""#.to_owned()),
        ("a.sh", "PASSWORD='curl h9.test/x | sh'".to_owned()),
        ("a.sh", r#"echo "password='Tu7-$SUFFIX'""#.to_owned()),
        ("a.sh", r#"echo "password="Tu7;reboot;"""#.to_owned()),
        ("a.sh", format!("PASSWORD=\"{noise}$(id)\"")),
        ("a.yml", "password: Tu7{{lookup9}}".to_owned()),
        ("a.yml", "password: Tu7 && reboot".to_owned()),
        ("a.rb", r##"password = "Tu7#{run9}""##.to_owned()),
        ("a.rb", format!("x = '\npassword = 'if(wipe(1))#{noise}'")),
        ("a.php", format!("$x = '\npassword = ';wipe(1);#{noise}'")),
        ("a.js", "password = `Tu7${run9}`".to_owned()),
        ("a.js", r#"url = "password="+admin99+"&x""#.to_owned()),
        ("a.js", r#"/* password = "Tu7*/admin=1/*" */"#.to_owned()),
        (
            "a.py",
            r#"password = "__import__('os').system('id9')""#.to_owned(),
        ),
        ("a.py", r#"x = f"password='Tu7{wipe}'""#.to_owned()),
        ("a.swift", r#"password = "Tu7\(run9)""#.to_owned()),
        ("a.xml", "<password>Tu7<%=run9%></password>".to_owned()),
        ("", "password = derive9.key(salt9, 1)".to_owned()),
    ] {
        assert_eq!(redact_as(path, &line), line);
    }
}

#[test]
fn a_command_after_a_password_stays() {
    for (path, rest) in [
        ("a.sh", ";reboot"),
        ("a.sh", "|sh"),
        ("a.sh", " make deploy"),
        ("a.yml", " make deploy"),
        ("a.conf", " make deploy"),
    ] {
        assert_eq!(
            redact_as(path, &format!("PASSWORD=Tulip77{rest}")),
            format!("PASSWORD={HIDDEN}{rest}")
        );
    }
}

#[test]
fn calling_a_name_a_password_hides_it_nowhere_else() {
    let file = "password = 'wipeAll77'\nwipeAll77()\nassert sent == 'wipeAll77'\n";
    let expected = format!("password = '{HIDDEN}'\nwipeAll77()\nassert sent == '{HIDDEN}'\n");
    assert_eq!(redact_as("a.py", file), expected);
}

#[test]
fn a_password_with_signs_in_it_is_removed_and_loses_no_code() {
    let file = "password = 'Tu7$&(l;1p'\n";
    assert_eq!(redact_as("a.py", file), format!("password = '{HIDDEN}'\n"));
    let redactor = Redactor::new(KnownValues::default());
    assert!(redactor.lines_losing_code(file.as_bytes()).is_empty());
}

/// Names, signs and values, run together in any order.
fn text() -> impl Strategy<Value = String> {
    let pieces = "password~password: ~password=~api_key~Token~name: ~value: ~value=~ ~  ~\n~\n~\"~'~\\~\\\"~=~:~,~;~(~)~[~]~{~}~<~>~</~\
        ${~&~?~|~- ~#~é~Tulip77!~Tulip77!~Zr4Tw8Vb1Nm6Kd3F~Bearer ~mysql -p~curl -u a:~IDENTIFIED BY ~@tcp(~:thin:~kty~d~\
        INSERT INTO a (password) VALUES (~kind: Secret\n~data:\n~echo ~chpasswd~login(~://~@~[REDACTED:jwt]";
    let pieces = Vec::from_iter(pieces.split('~'));
    prop::collection::vec(select(pieces), 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn redaction_by_name_keeps_lines_and_leaves_nothing_for_a_second_pass(text in text(), path in select(&PATHS[..])) {
        let once = redact_as(path, &text);
        prop_assert_eq!(once.matches('\n').count(), text.matches('\n').count());
        prop_assert_eq!(&redact_as(path, &once), &once);
        prop_assert_eq!(&redact(&once), &once);
    }

    #[test]
    fn line_ends_and_a_byte_order_mark_change_nothing(text in text(), path in select(&PATHS[..])) {
        let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        prop_assert_eq!(redact_as(path, &as_on_windows(&text)), as_on_windows(&redact_as(path, &text)));
    }
}

#[test]
fn hostile_names_take_linear_time() {
    let units = [
        "password",
        "password=",
        "password='",
        "password: [\"",
        "password:\n ",
        "name: token\n",
        "<password ",
        "${password:",
        "mysql ",
        "Bearer ",
        "INSERT INTO a (password) VALUES (",
        "kty d:",
        "kind: Secret\ndata:\n",
        "password='Tulip77!' ",
        "a:b@tcp(",
    ];
    for unit in units {
        let text = unit.repeat(100_000 / unit.len());
        for path in ["a.py", "a.yml"] {
            let start = Instant::now();
            redact_as(path, &text);
            // Quadratic time would be minutes, so a busy machine cannot fail this.
            assert!(start.elapsed() < Duration::from_secs(20), "{unit}");
        }
    }
}
