//! The one redactor: a scan for anchors, a check at each, and a copy with the secrets replaced.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::anchors::Anchors;
use super::formats::{FORMATS, Format};
use super::keys::{self, KeyFinder};
use super::known::KnownValues;
use super::named::{Dialect, NamedFinder};
use super::span::{self, Span};
use super::{dotenv, tokens, urls};

/// How many secrets of each kind were replaced.
#[derive(Default, Clone, Debug, PartialEq, Eq)]
pub struct Tally(pub BTreeMap<&'static str, u64>);

impl Tally {
    pub fn merge(&mut self, other: &Tally) {
        for (kind, count) in &other.0 {
            *self.0.entry(kind).or_default() += count;
        }
    }
}

/// What to look for at an anchor.
#[derive(Clone, Copy)]
enum Sought {
    Known(usize),
    Token(&'static Format, &'static str),
    Jwt,
    Key,
    EncodedKey,
    Url,
}

/// Replaces each secret with `[REDACTED:kind]`. Line numbers are kept, valid UTF-8 stays valid, and redacting the
/// result again changes nothing.
pub struct Redactor {
    known: KnownValues,
    anchors: Anchors<Sought>,
    named: NamedFinder,
}

impl Redactor {
    pub fn new(mut known: KnownValues) -> Self {
        known.drop_repeats();
        let values = known
            .values()
            .iter()
            .enumerate()
            .map(|(i, value)| (&value.text[..], Sought::Known(i)));
        let prefixes = FORMATS.iter().flat_map(|format| {
            format
                .prefixes
                .iter()
                .map(move |&prefix| (prefix, Sought::Token(format, prefix)))
        });
        let fixed = prefixes
            .chain([
                (tokens::JWT_ANCHOR, Sought::Jwt),
                (keys::ENCODED_ANCHOR, Sought::EncodedKey),
            ])
            .chain(keys::ANCHORS.map(|anchor| (anchor, Sought::Key)))
            .chain(urls::ANCHORS.map(|anchor| (anchor, Sought::Url)))
            .map(|(anchor, sought)| (anchor.as_bytes(), sought));
        let anchors = Anchors::new(values.chain(fixed));
        Self {
            known,
            anchors,
            named: NamedFinder::new(),
        }
    }

    /// Borrows the input when it holds no secret.
    pub fn redact<'a>(&self, bytes: &'a [u8], tally: &mut Tally) -> Cow<'a, [u8]> {
        self.redact_with(bytes, tally, |_, _| {})
    }

    /// The lines, counted from 0, from which redaction removes something that could be code. A secret that is known
    /// by its name alone is never one, so the file's path is not needed.
    pub fn lines_losing_code(&self, bytes: &[u8]) -> BTreeSet<usize> {
        let mut lines = BTreeSet::new();
        self.redact_with(bytes, &mut Tally::default(), |text, spans| {
            let breaks = LazyCell::new(|| Vec::from_iter(memchr::memchr_iter(b'\n', text)));
            let line = |at: usize| breaks.partition_point(|&end| end < at);
            for span in spans.iter().filter(|span| span.could_be_code(text)) {
                lines.extend(line(span.range.start)..=line(span.range.end - 1));
            }
        });
        lines
    }

    fn redact_with<'a>(
        &self,
        bytes: &'a [u8],
        tally: &mut Tally,
        mut inspect: impl FnMut(&[u8], &[Span]),
    ) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(bytes);
        // Removing a known value can lay bare a token that was glued to it, so look again until nothing is found.
        // No match includes a placeholder, so each round leaves less to match.
        loop {
            let mut spans = self.find(&text);
            if spans.is_empty() {
                return text;
            }
            inspect(&text, &spans);
            span::join_overlaps(&mut spans);
            text = Cow::Owned(replace(&text, &spans, tally));
        }
    }

    /// As [`Redactor::redact`], for text.
    pub fn redact_str<'a>(&self, text: &'a str, tally: &mut Tally) -> Cow<'a, str> {
        as_text(text, self.redact(text.as_bytes(), tally))
    }

    /// As [`Redactor::redact`], for a whole file, in which secrets are also known by the name that they stand under.
    /// `path` tells its syntax. A file in UTF-16 that holds a secret comes back as UTF-8.
    pub fn redact_file<'a>(
        &self,
        path: &[u8],
        bytes: &'a [u8],
        tally: &mut Tally,
    ) -> Cow<'a, [u8]> {
        if let Some(text) = dotenv::from_utf16(bytes)
            && let Cow::Owned(clean) = self.redact_whole(path, text.as_bytes(), tally)
        {
            return Cow::Owned(clean);
        }
        self.redact_whole(path, bytes, tally)
    }

    /// As [`Redactor::redact_file`], for a spec, a log, a rule file or a question. `name` may be empty.
    pub fn redact_document<'a>(
        &self,
        name: &str,
        text: &'a str,
        tally: &mut Tally,
    ) -> Cow<'a, str> {
        as_text(
            text,
            self.redact_whole(name.as_bytes(), text.as_bytes(), tally),
        )
    }

    /// Forms and known values go first, since their placeholders say more. They also go last, so that plain redaction
    /// finds nothing in the result.
    fn redact_whole<'a>(&self, path: &[u8], bytes: &'a [u8], tally: &mut Tally) -> Cow<'a, [u8]> {
        let mut text = self.redact(bytes, tally);
        loop {
            let mut spans = self.named.find(Dialect::of(path, &text), &text);
            if spans.is_empty() {
                return text;
            }
            span::join_overlaps(&mut spans);
            let replaced = replace(&text, &spans, tally);
            text = Cow::Owned(self.redact(&replaced, tally).into_owned());
        }
    }

    fn find(&self, bytes: &[u8]) -> Vec<Span> {
        let mut spans = Vec::new();
        let mut keys = KeyFinder::default();
        // Prefixes inside a token are skipped, or a long run of them would be measured once for each.
        let mut token_end = 0;
        self.anchors.scan(bytes, |at, sought| match sought {
            Sought::Known(i) => spans.extend(self.known.values()[i].find_at(bytes, at)),
            Sought::Token(..) | Sought::EncodedKey if at < token_end => {}
            Sought::Token(format, prefix) => {
                spans.extend(
                    tokens::token_at(bytes, at, format, prefix)
                        .inspect(|span| token_end = span.range.end),
                );
            }
            Sought::EncodedKey => {
                spans.extend(keys::encoded_at(bytes, at).inspect(|span| token_end = span.range.end))
            }
            Sought::Jwt => spans.extend(tokens::jwt_around(bytes, at)),
            Sought::Key => keys.find_at(bytes, at, &mut spans),
            Sought::Url => spans.extend(urls::password_at(bytes, at)),
        });
        spans
    }
}

/// The result of redacting `text`, as text.
fn as_text<'a>(text: &'a str, redacted: Cow<[u8]>) -> Cow<'a, str> {
    match redacted {
        Cow::Borrowed(_) => Cow::Borrowed(text),
        Cow::Owned(bytes) => {
            Cow::Owned(String::from_utf8(bytes).expect("spans hold whole characters"))
        }
    }
}

fn replace(bytes: &[u8], spans: &[Span], tally: &mut Tally) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for span in spans {
        out.extend_from_slice(&bytes[copied..span.range.start]);
        span.write_replacement(bytes, &mut out);
        copied = span.range.end;
        if let Some(kind) = span.kind {
            *tally.0.entry(kind).or_default() += 1;
        }
    }
    out.extend_from_slice(&bytes[copied..]);
    out
}
