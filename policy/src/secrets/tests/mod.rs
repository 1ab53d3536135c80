//! Every secret here is made up at run time, so the repository holds nothing for a scanner to flag.

mod keys;
mod known;
mod named;
mod names;
mod properties;
mod tokens;

use super::{KnownValues, Redactor, Tally};

const ALPHANUMERIC: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

fn random(seed: u64, len: usize, alphabet: &str) -> String {
    let mut state = seed;
    let mut next = || {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        char::from(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()])
    };
    (0..len).map(|_| next()).collect()
}

fn base64(seed: u64, len: usize) -> String {
    random(seed, len, &format!("{ALPHANUMERIC}+/"))
}

fn github_token() -> String {
    format!("ghp_{}", random(1, 36, ALPHANUMERIC))
}

fn marker(edge: &str, label: &str) -> String {
    format!("-----{edge} {label}-----")
}

fn url(login: &str, password: &str, host: &str) -> String {
    [login, ":", password, "@", host].concat()
}

fn redact(text: &str) -> String {
    redact_with(KnownValues::default(), text)
}

fn redact_with(known: KnownValues, text: &str) -> String {
    Redactor::new(known)
        .redact_str(text, &mut Tally::default())
        .into_owned()
}
