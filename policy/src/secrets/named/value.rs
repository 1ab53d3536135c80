//! Decides whether a literal is the secret that its name claims, or a reference, a placeholder, a hash or a label.

use super::code;
use super::harmless::{is_notation, is_pattern, stands_for_something};
use super::literal::{Literal, Quotes};
use super::name::{Claim, is_secret_word};
use super::syntax::Dialect;
use crate::secrets::formats::Alphabet;
use crate::secrets::shape::{self, is_listed, is_name_like, words};

/// What settings, schemas, forms and messages have under a secret's name.
const ORDINARY_WORDS: &str = "again allow always an and ask at auto bad bearer blank boolean can cannot characters compat confirm confirmation create files \
    correctly current disabled empty enabled encrypted enter env error false field filtered for forgot from generate \
    generated has hash hashed hidden if include incorrect inherit input invalid is keyring label least login mandatory \
    masked match mismatch missing must name never new nil no nullable of off old omit on optional or other plain please private public \
    prompt random required reset same sensitive short should str text to too true undefined unknown unset unused used \
    valid varchar vault weak when will with wrong yes you account chars key keep leave max min server service set sign use";

/// A passphrase has these as well as a message does.
const SMALL_WORDS: &str = "a an and at for from in me my never of off old on the to with";

/// Whether this literal is a secret under a name with this claim.
pub fn is_secret(literal: &Literal, claim: Claim, dialect: Dialect) -> bool {
    let text = literal.text;
    let shortest = match claim {
        Claim::Nothing => return false,
        Claim::Doubtful => 16,
        Claim::Token => 10,
        Claim::Key => 7,
        Claim::Password => 4,
    };
    if text.len() < shortest || stands_for_something(text) {
        return false;
    }
    let is_whole = literal.is_assigned || literal.quotes != Quotes::None;
    if is_random(text) || is_whole && code::is_noise(text) && !is_pattern(text) {
        return true;
    }
    if claim == Claim::Doubtful
        || dialect.is_translation && may_be_translated(text)
        || is_notation(text)
    {
        return false;
    }
    if claim == Claim::Token {
        let has_syntax = text.iter().any(|byte| b" ,\"'\\(){}[]<>".contains(byte));
        return !has_syntax
            && text
                .split(|byte| b"-_.:/".contains(byte))
                .any(|piece| digit_changes(piece) >= 3)
            && !is_name_like(text);
    }
    if text.contains(&b' ') {
        return literal.is_assigned && is_passphrase(text, claim);
    }
    if text.iter().all(u8::is_ascii_digit) {
        let is_number = literal.quotes == Quotes::None && text.ends_with(b"00");
        return literal.is_assigned && claim == Claim::Password && !is_number && !is_row(text);
    }
    if is_wording(text) {
        return is_chosen_wording(literal, claim, dialect);
    }
    let is_made_up = claim == Claim::Key && is_stand_in(text);
    text.len() >= 6 && text.iter().any(u8::is_ascii_alphabetic) && !is_made_up
}

/// As `test-api-key-123` and `refresh-2` are in a test, which must tell one from another.
fn is_stand_in(text: &[u8]) -> bool {
    let is_plain = text
        .iter()
        .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_.".contains(byte));
    let is_counted = text.len() < 14
        && text
            .split(|byte| b"-.".contains(byte))
            .any(|piece| matches!(piece, [b'0'..=b'9']));
    is_plain && (is_counted || words(text).count() > 1 && words(text).all(is_ordinary))
}

/// In a translation, only a value with a digit among its letters can be anything but a label.
fn may_be_translated(text: &[u8]) -> bool {
    !text.iter().all(u8::is_ascii_graphic) || !text.iter().any(u8::is_ascii_digit)
}

/// Whether a machine drew this, in one of the alphabets that keys are written in.
pub fn is_random(text: &[u8]) -> bool {
    let is_in_key = |&byte: &u8| Alphabet::Base64.has(byte) || b"=-_.~:%|!".contains(&byte);
    let has_digit = text.iter().any(u8::is_ascii_digit);
    text.iter().all(is_in_key)
        && shape::looks_random(text)
        && !is_name_like(text)
        && (has_digit || shape::is_mixed_case(text))
        && !is_row(text)
        && text.split(|byte| b"-_.:/".contains(byte)).any(is_drawn)
}

/// Whether this piece of a value is neither a word, a number nor a word with a number.
pub fn is_drawn(piece: &[u8]) -> bool {
    piece.len() >= 8 && digit_changes(piece) >= 2
        || piece.len() >= 12 && !is_name_like(piece) && !piece.iter().all(u8::is_ascii_digit)
}

/// How often it moves to digits or from them.
fn digit_changes(piece: &[u8]) -> usize {
    let changes = |pair: &&[u8]| pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
    piece.windows(2).filter(changes).count()
}

/// `12345678`, `abcdef…` or `0000`.
fn is_row(text: &[u8]) -> bool {
    let steps = text
        .windows(2)
        .filter(|pair| pair[1] == pair[0] || pair[1] == pair[0].wrapping_add(1));
    steps.count() * 4 >= (text.len() - 1) * 3
}

/// Words and what joins them, in any script, with at most a full stop or the like at the end.
fn is_wording(text: &[u8]) -> bool {
    let is_foreign = !text.is_ascii() && !text.iter().any(u8::is_ascii_digit);
    let end = text
        .iter()
        .rev()
        .take_while(|byte| b":?*=".contains(byte))
        .count();
    is_foreign || is_name_like(&text[..text.len() - end])
}

/// Whether a value of words alone was chosen as a secret, and is no label, field or setting.
fn is_chosen_wording(literal: &Literal, claim: Claim, dialect: Dialect) -> bool {
    let text = literal.text;
    let all = Vec::from_iter(words(text));
    let is_path_like = text
        .iter()
        .any(|byte| !byte.is_ascii() || b"./:?=".contains(byte));
    let is_constant = !text.iter().any(u8::is_ascii_lowercase);
    if is_path_like
        || is_constant
        || shape::has_technical_label(text)
        || all.last().is_none_or(|last| is_secret_word(last))
    {
        return false;
    }
    let ordinary = all.iter().filter(|word| is_ordinary(word)).count();
    let is_variable =
        literal.quotes == Quotes::None && !literal.is_assigned && !dialect.is_config();
    if text.iter().any(u8::is_ascii_digit) && !is_variable && !text.contains(&b'_') {
        return claim == Claim::Password && ordinary < all.len() && text.len() >= 6;
    }
    if !literal.is_assigned || text.len() < 6 {
        return false;
    }
    let telling = all
        .iter()
        .filter(|word| !shape::is_stock_word(word) && is_ordinary(word));
    let is_phrase = all.len() > 2
        && text.contains(&b'-')
        && telling.count() == 0
        && ordinary * 2 <= all.len()
        && !all.iter().any(|word| is_listed("password token key", word));
    match (claim, all.len()) {
        (Claim::Password, _) if is_phrase => true,
        // With a capital it is the word for "password" in some language.
        (Claim::Password, 1) => ordinary == 0 && text[0].is_ascii_lowercase(),
        (Claim::Password, _) if dialect.is_config() => ordinary * 2 <= all.len(),
        (Claim::Password, _) => ordinary == 0 && (all.len() > 2 || !text.contains(&b'_')),
        _ => is_phrase && ordinary <= 1 && text.len() >= 20,
    }
}

/// Several words, none of which a message or a description would have.
fn is_passphrase(text: &[u8], claim: Claim) -> bool {
    let has_digit = text.iter().any(u8::is_ascii_digit);
    let is_sentence = text[0].is_ascii_uppercase() && !has_digit;
    let fewest = match claim {
        Claim::Password if has_digit => 2,
        Claim::Password => 3,
        _ => 4,
    };
    let count = text.split(|&byte| byte == b' ').count();
    let is_telling = |word| is_ordinary(word) && !is_listed(SMALL_WORDS, word);
    text.is_ascii() && count >= fewest && !is_sentence && !words(text).any(is_telling)
}

fn is_ordinary(word: &[u8]) -> bool {
    shape::is_stock_word(word) || is_secret_word(word) || is_listed(ORDINARY_WORDS, word)
}
