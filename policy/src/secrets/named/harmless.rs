//! What stands under a secret's name and is none: a reference, a placeholder, a hash, a pattern, a version.

use super::cursor::holds;
use super::name::is_secret_word;
use super::value::is_drawn;
use crate::secrets::shape::{self, is_listed, is_name_like, words};

/// A value with one of these words asks to be replaced.
const PLACEHOLDER_WORDS: &str = "your yours changeme changeit changethis replaceme example placeholder dummy redacted \
    removed todo tbd fixme here xxx xxxx xxxxx sample fake";
const PLACEHOLDER_OPENINGS: &str = "change replace insert enter put set fill add paste";
/// How a hash, a ciphertext, a public key or a pointer into a secret store begins.
const SAFE_OPENINGS: &str = "$1$ $2a$ $2b$ $2y$ $5$ $6$ $7$ $y$ $P$ $H$ $S$ $apr1$ $argon2 $pbkdf2 $scrypt $bcrypt $sha \
    $shiro $ANSIBLE_VAULT pbkdf2_ pbkdf2: argon2$ bcrypt$ bcrypt_ scrypt: sha1$ sha1: sha256: sha256$ sha512: sha256- sha384- \
    sha512- md5: md5$ SCRAM-SHA {SHA {SSHA {MD5 {CRYPT {bcrypt {cipher ENC( ENC[ AgB AgA AgC vault: arn: ssm: env: file: \
    classpath: secretsmanager: projects/ ref+ urn: ssh-rsa ssh-ed25519 ecdsa-sha2 age1 pk_live_ pk_test_ -----";

/// A reference, a placeholder, a hash or an address.
pub fn stands_for_something(text: &[u8]) -> bool {
    let mut openings = SAFE_OPENINGS.split_ascii_whitespace();
    let is_mysql_hash = text.len() == 41 && text[0] == b'*';
    shape::is_template(text)
        || shape::is_url(text)
        || shape::is_path(text)
        || is_mysql_hash
        || is_placeholder(text)
        || is_file_or_host(text)
        || openings.any(|opening| text.starts_with(opening.as_bytes()))
}

/// Whether this asks to be replaced, or has been.
pub fn is_placeholder(text: &[u8]) -> bool {
    let is_blanked = [
        "xxxxx",
        "XXXXX",
        "***",
        "...",
        "…",
        "•",
        "EXAMPLE",
        "0000000000",
    ];
    if is_blanked.iter().any(|blank| holds(text, blank)) {
        return true;
    }
    let opens = words(text)
        .next()
        .is_some_and(|first| is_listed(PLACEHOLDER_OPENINGS, first));
    // A random key spells a short word by chance, but not between its dividers.
    let is_spelled_out = text
        .split(|byte| !byte.is_ascii_alphanumeric())
        .any(|piece| {
            !is_drawn(piece) && words(piece).any(|word| is_listed(PLACEHOLDER_WORDS, word))
        });
    is_spelled_out
        || opens
            && words(text)
                .nth(1)
                .is_some_and(|second| is_listed("me this with in a the it", second))
}

fn is_file_or_host(text: &[u8]) -> bool {
    const ENDINGS: &str = "pem key crt cer der p12 pfx jks pub gpg asc json yml yaml xml txt env conf properties html js ts \
        py rb php png jpg svg pdf csv gz zip com org net io local internal";
    let ending = memchr::memrchr(b'.', text).map(|dot| &text[dot + 1..]);
    ending.is_some_and(|ending| is_listed(ENDINGS, ending)) || text.ends_with(b"@localhost")
}

/// A regular expression.
pub fn is_pattern(text: &[u8]) -> bool {
    let marks = [
        "\\d", "\\w", "\\s", "\\b", "\\.", "a-z", "A-Z", "0-9", "[^", "(?:", "(?=",
    ];
    marks.iter().any(|mark| holds(text, mark)) || text.starts_with(b"^") && text.ends_with(b"$")
}

/// A version, or a range of them. Packages have names such as `auth-token`.
fn is_version(text: &[u8]) -> bool {
    let is_dotted_number = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']);
    text.windows(3)
        .filter(|three| is_dotted_number(three))
        .count()
        >= 2
        || text.windows(3).any(is_dotted_number) && b"^~<>=".contains(&text[0])
}

/// Names with signs between them, as in `account#reset_password`, `mode=strict` and `localhost:22`.
fn is_route(text: &[u8]) -> bool {
    let is_joined = text
        .split(|byte| b"#=|,\\".contains(byte))
        .all(is_name_like);
    let has_other_sign = text.iter().any(|byte| b"=|,\\_".contains(byte));
    let speaks_of_a_secret = words(text).last().is_some_and(is_secret_word);
    is_joined && !is_name_like(text) && (has_other_sign || speaks_of_a_secret)
        || text.starts_with(b"localhost:")
}

/// A pattern, a selector, a format, a rule, a measure or a name with a sign before it.
pub fn is_notation(text: &[u8]) -> bool {
    let marks = [
        "\\x",
        "\\u",
        "\\U",
        "\\n",
        "\\0",
        ".*",
        ".+",
        "/*",
        "%s",
        "%(",
        "{}",
        "{0",
        "::",
        "->",
        "=>",
        "[]",
        "required|",
        "|min:",
    ];
    let without_sign = match text {
        [
            b'$' | b'#' | b'.' | b'@' | b':' | b'*' | b'&' | b'!' | b'%' | b'=' | b'?' | b'<'
            | b'[' | b'{',
            rest @ ..,
        ] => rest.strip_suffix(b"*").unwrap_or(rest),
        _ => b"",
    };
    let digits = text
        .iter()
        .take_while(|byte| byte.is_ascii_digit() || **byte == b'.')
        .count();
    let is_measure =
        digits > 0 && is_listed("ms s m h d px em rem kb mb bit bits days", &text[digits..]);
    let is_colour =
        text.len() == 7 && text[0] == b'#' && text[1..].iter().all(u8::is_ascii_hexdigit);
    let is_bracketed = text.last().is_some_and(|last| b"]>)".contains(last))
        && is_name_like(
            text.split(|byte| b"[<(".contains(byte))
                .next()
                .unwrap_or(text),
        );
    let is_number = text.starts_with(b"0x") && text.len() <= 18;
    marks.iter().any(|mark| holds(text, mark))
        || is_pattern(text)
        || is_version(text)
        || is_route(text)
        || is_name_like(without_sign)
        || text.ends_with(b"%") && text.starts_with(b"%")
        || text.ends_with(b"@") && text.starts_with(b"@")
        || is_measure
        || is_colour
        || is_bracketed
        || is_number
}
