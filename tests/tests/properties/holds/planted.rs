//! Made-up secrets, put in where an input holds a mark. A fuzzer can move a mark, and cannot spoil what it stands for.

use extrev_policy::secrets::{KnownValues, Redactor};
use std::sync::LazyLock;

/// A value that the redactor knows. It comes in halves, so that an input can put a control between them.
const HALVES: [&str; 2] = ["quince-Har", "bour-7741"];
/// Found by its form alone, once it has its prefix.
const TOKEN_BODY: &str = concat!("r8Kd2LmQ7vXa1Bn5", "Tc9Wy3Hf6Js4Ue0PzGiN");

pub static REDACTOR: LazyLock<Redactor> = LazyLock::new(|| {
    let mut known = KnownValues::default();
    known.add_credential(HALVES.concat().as_bytes());
    Redactor::new(known)
});

/// `^~` becomes the known value, `!~` the same with a JSON escape, and `*` a token between spaces.
pub fn plant(input: &[u8]) -> Vec<u8> {
    let mut planted = Vec::with_capacity(input.len());
    for &byte in input {
        match byte {
            b'^' => planted.extend(HALVES[0].bytes()),
            b'!' => planted.extend(r"\u0071".bytes().chain(HALVES[0].bytes().skip(1))),
            b'~' => planted.extend(HALVES[1].bytes()),
            b'*' => planted.extend([" ghp", "_", TOKEN_BODY, " "].concat().bytes()),
            // A fuzzer learns the token from comparisons. Without one of its letters, it cannot spell it bare.
            b'Q' => planted.push(b'q'),
            _ => planted.push(byte),
        }
    }
    planted
}

pub fn assert_no_secret(text: &str) {
    assert!(
        !text.contains(&HALVES.concat()) && !text.contains(TOKEN_BODY),
        "a secret survived in {text:?}"
    );
}
