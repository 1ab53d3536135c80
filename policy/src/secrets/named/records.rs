//! Records whose kind says that their fields are secret: a Kubernetes Secret, and a private JSON Web Key.

use super::cursor::{Cursor, is_blank};
use super::literal::{self, Literal};
use super::name::{Claim, claim_of};
use super::syntax::Dialect;
use super::{harmless, nested, value};
use crate::secrets::formats::Alphabet;
use crate::secrets::shape::{is_listed, words};

/// A Secret often holds these beside what is secret: settings, certificates and scripts.
const SETTINGS: &str = "user username login host hostname port database db dbname name namespace region bucket email \
    type crt cert id sh py js";

/// The values under `data` and `stringData` in each YAML document, or indented JSON, whose `kind` is `Secret`.
pub fn kubernetes_data(bytes: &[u8], dialect: Dialect) -> Vec<Literal<'_>> {
    let mut secrets = Vec::new();
    let kind = if dialect.is_code() {
        "\"kind\": \"Secret\""
    } else {
        "kind: "
    };
    if memchr::memmem::find(bytes, kind.as_bytes()).is_none() {
        return secrets;
    }
    let mut object = Object::default();
    let mut start = 0;
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b"---") || line.trim_ascii_start().starts_with(b"- apiVersion:") {
            secrets.extend(std::mem::take(&mut object).into_secrets());
        }
        object.read_line(Cursor::new(bytes, start), dialect);
        start += line.len();
    }
    secrets.extend(object.into_secrets());
    secrets
}

/// What has been read of one object. Its `kind` may come before its data or after.
#[derive(Default)]
struct Object<'a> {
    /// The indentation of each `kind: Secret`. A reference to a Secret has one too, further in.
    secret_depths: std::collections::BTreeSet<usize>,
    /// The indentation of the `data` or `stringData` that is open, and whether it is in base64.
    open: Option<(usize, bool)>,
    /// Each value, with the indentation of its `data`.
    values: Vec<(usize, Literal<'a>)>,
}

impl<'a> Object<'a> {
    fn read_line(&mut self, mut line: Cursor<'a>, dialect: Dialect) {
        let depth = line.take_while(is_blank).len();
        if line.ends_line() || line.sees(b"#{") {
            return;
        }
        let start = line;
        line.eat_quote();
        let key = line.take_name();
        line.eat_quote();
        let has_key = line.eat(":");
        line.skip_blanks();
        let scalar = nested::scalar(if has_key { line } else { start }, dialect);
        match self.open {
            Some((data_depth, is_encoded)) if depth > data_depth => {
                let key = if has_key { key } else { b"" };
                let secret =
                    scalar.filter(|scalar| is_secret_entry(key, scalar, is_encoded, dialect));
                self.values
                    .extend(secret.map(|secret| (data_depth, secret)));
            }
            _ if key == b"data" || key == b"stringData" => {
                self.open = Some((depth, key == b"data"))
            }
            _ => {
                self.open = None;
                if key == b"kind" && scalar.is_some_and(|kind| kind.text == b"Secret") {
                    self.secret_depths.insert(depth);
                }
            }
        }
    }

    fn into_secrets(self) -> Vec<Literal<'a>> {
        let mut secrets = Vec::new();
        for (depth, value) in self.values {
            if self.secret_depths.contains(&depth) {
                secrets.push(value);
            }
        }
        secrets
    }
}

fn is_secret_entry(key: &[u8], entry: &Literal, is_encoded: bool, dialect: Dialect) -> bool {
    let is_setting = words(key)
        .last()
        .is_some_and(|last| is_listed(SETTINGS, last));
    if is_setting && claim_of(key) == Claim::Nothing {
        return false;
    }
    let text = entry.text;
    if is_encoded {
        let is_base64 = text.len().is_multiple_of(4) && Alphabet::Base64.run(text) == text.len();
        return is_base64 && text.len() >= 8 && !harmless::is_placeholder(text);
    }
    value::is_secret(entry, Claim::Doubtful, dialect)
}

/// The private members of the keys in a file that has a `kty`.
pub fn web_key_members(bytes: &[u8]) -> Vec<Literal<'_>> {
    let mut secrets = Vec::new();
    for sign in memchr::memchr2_iter(b':', b'=', bytes) {
        let before = &bytes[sign.saturating_sub(8)..sign];
        let gap = before
            .iter()
            .rev()
            .take_while(|byte| b" \"'\\".contains(byte))
            .count();
        let mut names = before[..before.len() - gap]
            .rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        if !is_listed("d p q dp dq qi k", names.next().unwrap_or_default()) {
            continue;
        }
        let mut start = Cursor::new(bytes, sign + 1);
        start.eat(">");
        start.skip_space();
        let member = literal::quoted(&mut start).or_else(|| literal::rest_of_line(start));
        secrets.extend(member.filter(|member| value::is_random(member.text)));
    }
    secrets
}
