//! Decides which values are secret enough to replace wherever they appear. Learning `postgres` would mangle the source.

use zeroize::Zeroizing;

use super::password;
use super::shape::{self, is_listed, is_path, is_url, words};
use super::urls;

type Learn<'a> = &'a mut dyn FnMut(&[u8]);

/// A word of a name that ends so marks a secret: `PGPASSWORD`, `npm_config__authToken`.
const SECRET_ENDINGS: &str = "password passwd passphrase secret secrets token tokens apikey accesskey secretkey \
    privatekey credential credentials";
/// These do only as whole words: `BYPASS`, `MONKEY` and `AUTHOR` are ordinary.
const SECRET_WORDS: &str = "pass pw pwd pat creds sshpass mnemonic";
/// These often name something else, as in `SORT_KEY=created_at`, so a few plain words under them are no secret.
const DOUBTFUL_WORDS: &str = "key keys auth authorization salt pepper cookie";
/// A name that ends in one of these is about a secret and holds none: `TOKEN_URL`, `SSH_AUTH_SOCK`.
pub const ABOUT_A_SECRET: &str = "algorithm alg arn audience backend cmd command dir directory domain email enabled \
    endpoint env expiration expires expiry file format header helper host id in issuer length lifetime method mode \
    model name path prefix prompt provider region scope scopes sock socket store timeout ttl type uri url user username \
    version cipher digest driver encoder encoding engine hasher hashers hashing iterations kdf manager policy rounds \
    scheme source storage strategy strength validator validators";
/// A name with one of these holds an address that is itself a secret.
const SECRET_ADDRESSES: &str = "webhook dsn connection connectionstring headers";

/// A hidden env file exists to hold secrets, so a random value counts under any name.
pub fn from_env_file(name: &[u8], value: &[u8], learn: Learn) {
    let value = value.trim_ascii();
    if is_public_block(value) || is_path(value) {
        return;
    }
    if is_named_secret(name, value) || !is_url(value) && is_random(value) {
        learn(value);
    }
    url_passwords(value, learn);
    parts(value, learn);
}

/// An environment is full of harmless hashes and ids, so there the name must say "secret" too.
pub fn from_variable(name: &[u8], value: &[u8], learn: Learn) {
    if secrecy(name) != Secrecy::None || words(name).any(|word| is_listed(SECRET_ADDRESSES, word)) {
        from_env_file(name, value, learn);
    } else {
        url_passwords(value, learn);
    }
}

fn url_passwords(value: &[u8], learn: Learn) {
    for span in memchr::memchr_iter(b':', value).filter_map(|at| urls::password_at(value, at)) {
        let written = &value[span.range];
        let mut decoded = Zeroizing::new(Vec::with_capacity(written.len()));
        decoded.extend(percent_encoding::percent_decode(written));
        if password::is_plausible(&decoded) {
            learn(written);
            learn(&decoded);
        }
    }
}

/// The secrets inside a longer value: a key's lines, a list, a connection string, a URL's path or query, JSON.
fn parts(value: &[u8], learn: Learn) {
    let mut label: &[u8] = b"";
    for field in value
        .split(|byte| b" \t\r\n;,&?\"'{}".contains(byte))
        .filter(|field| !matches!(field, [] | [b':']))
    {
        let sign = memchr::memchr(b'=', field)
            .filter(|&at| at < 32 && !matches!(field[at + 1..], [] | [b'=']));
        let (name, part) = sign.map_or((label, field), |at| (&field[..at], &field[at + 1..]));
        let is_named = sign.is_some() || value.starts_with(b"{");
        if is_url(part) {
            // A piece with a dot is a host or a file's name, and no secret however random.
            let is_secret = |piece: &&[u8]| !piece.contains(&b'.') && is_random(piece);
            part.split(|byte| b"/:@#".contains(byte))
                .filter(is_secret)
                .for_each(&mut *learn);
        } else if is_named && is_named_secret(name, part) || is_random(part) {
            learn(part);
        }
        label = field;
    }
}

#[derive(PartialEq)]
enum Secrecy {
    None,
    Doubtful,
    Plain,
}

fn is_named_secret(name: &[u8], value: &[u8]) -> bool {
    let is_short_wording =
        value.len() < 20 && password::is_wording(value) && !shape::looks_random(value);
    match secrecy(name) {
        Secrecy::None => false,
        _ if is_setting(name, value) => false,
        Secrecy::Doubtful if is_short_wording => false,
        _ => password::is_plausible(value),
    }
}

/// `argon2id` and `aes-256-gcm` are settings under any name. So is `legacy-pbkdf2` under a name that only mentions
/// a secret, such as `PASSWORD_UPGRADE`.
fn is_setting(name: &[u8], value: &[u8]) -> bool {
    if !shape::is_name_like(value) {
        return false;
    }
    let is_technical =
        |piece: &[u8]| shape::has_technical_label(piece) || piece.iter().all(u8::is_ascii_digit);
    if value.split(|byte| b"-_".contains(byte)).all(is_technical) {
        return shape::has_technical_label(value);
    }
    let only_mentions = words(name)
        .last()
        .is_some_and(|last| secrecy(last) == Secrecy::None);
    only_mentions && shape::has_technical_label(value)
}

fn secrecy(name: &[u8]) -> Secrecy {
    let ends_with = |word: &[u8], ending: &str| {
        word.len() >= ending.len()
            && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
    };
    let is_secret = |word: &[u8]| {
        is_listed(SECRET_WORDS, word)
            || SECRET_ENDINGS
                .split(' ')
                .any(|ending| ends_with(word, ending))
    };
    let secrecy = if words(name).any(is_secret) {
        Secrecy::Plain
    } else if words(name).any(|word| is_listed(DOUBTFUL_WORDS, word)) {
        Secrecy::Doubtful
    } else {
        return Secrecy::None;
    };
    // Git passes the names of its settings as GIT_CONFIG_KEY_0 and so on.
    let is_harmless = name == b"PWD"
        || name.starts_with(b"GIT_CONFIG_KEY_")
        || words(name)
            .last()
            .is_some_and(|last| is_listed(ABOUT_A_SECRET, last));
    if is_harmless { Secrecy::None } else { secrecy }
}

fn is_random(value: &[u8]) -> bool {
    shape::looks_random(value) && !shape::is_template(value) && !is_path(value)
}

fn is_public_block(value: &[u8]) -> bool {
    (value.starts_with(b"-----BEGIN") || value.starts_with(b"ssh-"))
        && memchr::memmem::find(value, b"PRIVATE").is_none()
}
