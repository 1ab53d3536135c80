//! Tells what a machine drew at random from what a person wrote.

use super::formats::Alphabet;

/// Words that people put where a password belongs when it guards nothing. Source is full of them.
const STOCK_WORDS: &str = "a access admin anonymous api app auth bar baz change changeit changeme client db default \
    demo dev development dummy example fake foo foobar guest here in insecure it jwt key local me mongo my mypass mypassword \
    mysecret mysecretpassword mysql none not null opensesame pass passphrase passwd password placeholder postgres production pw \
    pwd redacted redis replace root sample secret some string test testing the this todo token user username value";

pub fn is_stock_word(word: &[u8]) -> bool {
    is_listed(STOCK_WORDS, word)
}

/// The words of a name, in any convention.
pub fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|byte| !byte.is_ascii_alphabetic())
        .flat_map(|word| word.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
}

/// Whether `word` is in a list that spaces divide, whatever its case.
pub fn is_listed(list: &str, word: &[u8]) -> bool {
    list.as_bytes()
        .split(|&byte| byte == b' ')
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Algorithms, encodings and products, most with a digit that would make them look like a password.
const TECHNICAL_LABELS: &str = "aes aes128 aes192 aes256 argon2 argon2d argon2i argon2id auth0 base32 base58 base64 \
    bcrypt blake2b blake2s blake3 cbc chacha20 ctr curve25519 ec2 ed25519 es256 es384 es512 fido2 gcm hmac hs256 hs384 \
    hs512 i18n int32 int64 k8s md5 oauth1 oauth2 pbkdf2 pkcs1 pkcs8 pkcs11 pkcs12 poly1305 ps256 rs256 rs384 rs512 \
    rsa2048 rsa4096 s3 saml2 scram scrypt secp256k1 secp256r1 sha sha1 sha224 sha256 sha3 sha384 sha512 u2f utf8 utf16 \
    x25519 x509 xchacha20";

/// Whether a piece of this value is an algorithm's name or the like.
pub fn has_technical_label(value: &[u8]) -> bool {
    segments(value).any(|piece| is_listed(TECHNICAL_LABELS, piece))
}

/// Whether this could be the name of a variable, a field or a setting: `user.password2`, `oauth2-token`, `newSecret`.
pub fn is_name_like(text: &[u8]) -> bool {
    let text = match text {
        [stem @ .., b'_', b'0'..=b'9'] => stem,
        _ => text,
    };
    let is_technical = has_technical_label(text);
    let is_name = |piece: &[u8]| {
        let letters = match piece {
            [_, .., b'0'..=b'9'] => &piece[..piece.len() - 1],
            _ => piece,
        };
        is_spelled(letters)
            || is_technical
                && (is_listed(TECHNICAL_LABELS, piece)
                    || piece.len() <= 4 && piece.iter().all(u8::is_ascii_digit))
    };
    !text.is_empty() && text.split(|byte| b"-_./:".contains(byte)).all(is_name)
}

/// Whether these are letters that spell words, in any convention.
fn is_spelled(letters: &[u8]) -> bool {
    if !letters.iter().all(u8::is_ascii_alphabetic) {
        return false;
    }
    if letters.len() < 12 {
        return true;
    }
    if is_mixed_case(letters) {
        let is_syllables =
            |run: &&[u8]| run.len() >= 2 && run.iter().any(|byte| b"aeiouy".contains(byte));
        let runs = letters.split(u8::is_ascii_uppercase).filter(is_syllables);
        let spelled: usize = runs.map(|run| run.len() + 1).sum();
        return spelled * 5 >= letters.len() * 3 && words(letters).count() * 7 <= letters.len() * 2;
    }
    let vowels = letters.iter().filter(|byte| b"aeiouAEIOU".contains(byte));
    is_pronounceable(letters) || vowels.count() * 4 >= letters.len()
}

pub fn is_url(value: &[u8]) -> bool {
    value.windows(3).any(|three| three == b"://")
}

pub fn is_path(value: &[u8]) -> bool {
    // One base64 key in 64 starts with a slash too.
    let is_key = || {
        Alphabet::Base64.run(value) == value.len() && is_mixed_case(value) && looks_random(value)
    };
    let is_plain = || {
        value
            .iter()
            .all(|&byte| Alphabet::Dotted.has(byte) || b"/~:@$ ".contains(&byte))
    };
    let is_rooted = ["/", "./", "../", "~/", "$HOME/"]
        .iter()
        .any(|start| value.starts_with(start.as_bytes()));
    let is_file = || {
        value.contains(&b'/')
            && [".pem", ".key", ".json"]
                .iter()
                .any(|end| value.ends_with(end.as_bytes()))
    };
    (is_rooted || is_file()) && is_plain() && !is_key()
}

/// Whether this stands for a value instead of being one: `${VAR}`, `$VAR`, `<password>`, `%s`, `{}`, `***`.
pub fn is_template(text: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        name.iter()
            .all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !(name.iter().any(u8::is_ascii_digit) && name.iter().any(u8::is_ascii_lowercase))
    };
    match text {
        [b'$' | b'#' | b'%', b'{' | b'(', ..]
        | [b'<', .., b'>']
        | [b'{', .., b'}']
        | [b'[', .., b']'] => true,
        [b'%', name @ .., b'%'] | [b'$', name @ ..] | [b'_', b'_', name @ .., b'_', b'_']
            if is_name(name) =>
        {
            true
        }
        [b'%', _] | [b'%', _, b'$', _] => true,
        _ => text.iter().all(|byte| b"xX*.#?_-".contains(byte)),
    }
}

/// The strict test, for a value with nothing else against it: long, and less than half words and numbers.
pub fn looks_random(text: &[u8]) -> bool {
    if text.len() < 16 || !text.iter().all(u8::is_ascii_graphic) {
        return false;
    }
    let is_hex = text
        .iter()
        .all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    if is_hex {
        return text.iter().any(u8::is_ascii_alphabetic) && text.iter().any(u8::is_ascii_digit);
    }
    // A slash in base64 is a character like any other.
    let is_base64 = is_mixed_case(text) && Alphabet::Base64.run(text) == text.len();
    readable_len(text) * 2 < text.len()
        || segments(text).any(changes_often)
        || is_base64 && changes_often(text)
}

/// The lenient test, for what follows a token's prefix. A miss here leaks, so only plain wording fails it.
pub fn could_be_random(text: &[u8]) -> bool {
    let mixes_digits = |segment: &[u8]| {
        segment.len() >= 16
            && segment.iter().any(u8::is_ascii_digit)
            && segment.iter().any(u8::is_ascii_alphabetic)
    };
    let is_mostly_unreadable = || readable_len(text) * 5 < text.len() * 4;
    segments(text).any(mixes_digits)
        || if is_mixed_case(text) {
            changes_often(text) || is_mostly_unreadable()
        } else {
            // `ssh-ed25519-cert-v01` is all short labels.
            segments(text).any(|segment| segment.len() >= 8) && is_mostly_unreadable()
        }
}

pub fn is_mixed_case(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_uppercase) && text.iter().any(u8::is_ascii_lowercase)
}

/// Whether these letters could be said aloud.
pub fn is_pronounceable(letters: &[u8]) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    letters.iter().filter(|byte| is_vowel(byte)).count() * 5 >= letters.len()
        && letters
            .split(is_vowel)
            .all(|consonants| consonants.len() <= 4)
}

fn segments(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| b"-_./:,=@".contains(byte))
}

/// How many bytes are separators, numbers, short labels (`v2`, `k8s`) or words.
fn readable_len(text: &[u8]) -> usize {
    let unreadable = |segment: &[u8]| {
        if segment.len() <= 4 || segment.iter().all(u8::is_ascii_digit) {
            return 0;
        }
        let same_word = |a: &u8, b: &u8| {
            a.is_ascii_alphabetic() && b.is_ascii_lowercase()
                || a.is_ascii_uppercase() && b.is_ascii_uppercase()
        };
        segment
            .chunk_by(same_word)
            .filter(|chunk| !is_word(chunk))
            .map(<[u8]>::len)
            .sum()
    };
    text.len() - segments(text).map(unreadable).sum::<usize>()
}

fn is_word(letters: &[u8]) -> bool {
    letters.len() >= 3
        && letters[1].is_ascii_lowercase() == letters[letters.len() - 1].is_ascii_lowercase()
        && is_pronounceable(letters)
}

/// Random text moves between digits, small letters and capitals far more often than a name does.
fn changes_often(segment: &[u8]) -> bool {
    let changes = |pair: &&[u8]| {
        pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
            || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()
    };
    // A name in mixed case changes at each word. One in a single case hardly ever does.
    let usual = if is_mixed_case(segment) {
        segment.len() / 4
    } else {
        2
    };
    segment.len() >= 16 && segment.windows(2).filter(changes).count() > usual
}
