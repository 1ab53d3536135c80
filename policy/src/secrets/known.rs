//! The exact secret values of this user, in each form that they may take in text.

use zeroize::Zeroizing;

use super::span::{self, CREDENTIAL, ENV_VALUE, Span};
use super::{dotenv, encodings, learn, password};

const SHORTEST_CREDENTIAL: usize = 8;

/// Zeroized on drop. `Debug` shows only a count.
#[derive(Clone, Default)]
pub struct KnownValues {
    values: Vec<Value>,
}

#[derive(Clone)]
pub(super) struct Value {
    pub text: Zeroizing<Vec<u8>>,
    kind: &'static str,
}

impl KnownValues {
    /// Learns the secret values of a dotenv file, and leaves its ordinary ones.
    pub fn add_env_file(&mut self, contents: &[u8]) {
        dotenv::for_each_entry(contents, |name, value| {
            learn::from_env_file(name, value, &mut |secret| self.add(secret, ENV_VALUE));
        });
    }

    /// Learns a variable of the user's environment, if its name and shape say that it is secret.
    pub fn add_variable(&mut self, name: &[u8], value: &[u8]) {
        learn::from_variable(name, value, &mut |secret| self.add(secret, ENV_VALUE));
    }

    /// Learns a vendor login, whatever it looks like. Under eight bytes it would match ordinary text, and is ignored.
    pub fn add_credential(&mut self, value: &[u8]) {
        if value.trim_ascii().len() >= SHORTEST_CREDENTIAL {
            self.add(value, CREDENTIAL);
        }
    }

    fn add(&mut self, secret: &[u8], kind: &'static str) {
        let secret = secret.trim_ascii();
        if secret.len() >= password::SHORTEST {
            self.values.extend(
                encodings::forms(secret)
                    .into_iter()
                    .map(|text| Value { text, kind }),
            );
        }
    }

    pub(super) fn drop_repeats(&mut self) {
        self.values.sort_by(|a, b| {
            (&a.text[..], a.kind != CREDENTIAL).cmp(&(&b.text[..], b.kind != CREDENTIAL))
        });
        self.values.dedup_by(|next, kept| next.text == kept.text);
    }

    pub(super) fn values(&self) -> &[Value] {
        &self.values
    }
}

impl std::fmt::Debug for KnownValues {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "KnownValues({} forms)", self.values.len())
    }
}

impl Value {
    pub fn find_at(&self, bytes: &[u8], at: usize) -> Option<Span> {
        if !bytes[at..].starts_with(&self.text) {
            return None;
        }
        // A value that is not UTF-8 can match from the middle of a character, or up to it.
        let continues = |byte: &&u8| **byte & 0xC0 == 0x80;
        let end = at + self.text.len();
        let start = at.saturating_sub(
            bytes[..=at]
                .iter()
                .rev()
                .take(3)
                .take_while(continues)
                .count(),
        );
        let ahead = if bytes[end - 1].is_ascii() {
            0
        } else {
            bytes[end..].iter().take(3).take_while(continues).count()
        };
        let range = start..end + ahead;
        (!span::touches_placeholder(bytes, &range)).then(|| Span::named(range, self.kind))
    }
}
