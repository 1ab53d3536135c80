//! A place in a file, and the small steps by which the rules read on from it.

/// How far a rule looks along one line. Minified code has no other bound.
const REACH: usize = 400;

/// Cheap to copy, so a rule tries a reading on a copy and drops it if it fails.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// `at` is at most the length of `bytes`.
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    /// Another place in the same file.
    pub fn moved_to(self, at: usize) -> Self {
        Self { at, ..self }
    }

    /// All that follows.
    pub fn rest(self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    /// All that precedes.
    pub fn before(self) -> &'a [u8] {
        &self.bytes[..self.at]
    }

    /// Whether the next byte is one of these.
    pub fn sees(self, any: &[u8]) -> bool {
        self.rest().first().is_some_and(|byte| any.contains(byte))
    }

    /// Whether the last byte was one of these.
    pub fn follows(self, any: &[u8]) -> bool {
        self.before().last().is_some_and(|byte| any.contains(byte))
    }

    /// Whether no letter or digit precedes.
    pub fn starts_word(self) -> bool {
        !self.before().last().is_some_and(u8::is_ascii_alphanumeric)
    }

    /// Whether no letter or digit follows.
    pub fn ends_word(self) -> bool {
        !self.rest().first().is_some_and(u8::is_ascii_alphanumeric)
    }

    /// Steps over `text` if it is next, whatever its case.
    pub fn eat(&mut self, text: &str) -> bool {
        let next = self.rest().get(..text.len());
        let is_next = next.is_some_and(|next| next.eq_ignore_ascii_case(text.as_bytes()));
        if is_next {
            self.at += text.len();
        }
        is_next
    }

    /// Steps over the first of these that is next.
    pub fn eat_any(&mut self, options: &[&'static str]) -> Option<&'static str> {
        options.iter().copied().find(|option| self.eat(option))
    }

    /// Steps over one quote, which may be escaped as in JSON inside a string.
    pub fn eat_quote(&mut self) -> bool {
        self.eat_any(&["\"", "'", "\\\"", "`"]).is_some()
    }

    /// Steps over the bytes that pass the test, within reach, and returns them.
    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let len = rest.iter().take(REACH).take_while(|&&b| test(b)).count();
        self.at += len;
        &rest[..len]
    }

    /// Steps over a name such as `db.user_name` or `X-Trace`.
    pub fn take_name(&mut self) -> &'a [u8] {
        self.take_while(is_in_name)
    }

    /// Steps over spaces and tabs, and says whether there were any.
    pub fn skip_blanks(&mut self) -> bool {
        !self.take_while(is_blank).is_empty()
    }

    /// Steps over blanks and up to two line breaks.
    pub fn skip_space(&mut self) {
        self.skip_blanks();
        for _ in 0..2 {
            self.eat_any(&["\n", "\r\n", "\\\n", "\\\r\n"]);
            self.skip_blanks();
        }
    }

    /// This line up to here, within reach.
    pub fn line_before(self) -> &'a [u8] {
        let near = &self.bytes[self.at.saturating_sub(REACH)..self.at];
        memchr::memrchr(b'\n', near).map_or(near, |end| &near[end + 1..])
    }

    /// Whether this line starts within reach.
    pub fn sees_line_start(self) -> bool {
        self.line_before().len() < REACH
    }

    /// This line from here, within reach and without its line break.
    pub fn line_after(self) -> &'a [u8] {
        let near = &self.rest()[..self.rest().len().min(REACH)];
        memchr::memchr2(b'\r', b'\n', near).map_or(near, |end| &near[..end])
    }

    /// Whether only blanks or a comment are left on this line.
    pub fn ends_line(mut self) -> bool {
        let is_spaced = self.skip_blanks() || self.follows(b" \t");
        self.rest().is_empty() || self.sees(b"\r\n") || is_spaced && self.sees(b"#;")
    }

    /// The start of the next line, if this one ends within reach.
    pub fn next_line(mut self) -> Option<Self> {
        self.at += self.line_after().len();
        self.eat_any(&["\n", "\r\n"]).map(|_| self)
    }
}

/// A space or a tab.
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// What the names of variables, settings, headers and flags are made of.
pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// Whether `text` holds `part`.
pub fn holds(text: &[u8], part: &str) -> bool {
    text.windows(part.len())
        .any(|window| window == part.as_bytes())
}
