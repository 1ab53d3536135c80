//! Reads a file's bytes as text, in such a way that two different files never read alike.

use crate::{reason, visibility};
use std::borrow::Cow;
use std::fmt;

/// How a text file is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// UTF-8, or its part ASCII.
    Utf8,
    /// UTF-8 after a byte-order mark.
    Utf8WithMark,
    /// Little-endian UTF-16 after a byte-order mark.
    Utf16Le,
    /// Big-endian UTF-16 after a byte-order mark.
    Utf16Be,
    /// Latin-1, Shift JIS or another that a file does not announce.
    Unknown,
}

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Utf8 => "UTF-8",
            Self::Utf8WithMark => "UTF-8 with a byte-order mark",
            Self::Utf16Le => "UTF-16LE",
            Self::Utf16Be => "UTF-16BE",
            Self::Unknown => "an encoding other than UTF-8",
        })
    }
}

/// What the lines of a text end in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineEnds {
    /// All in a line feed alone.
    Lf,
    /// All in a carriage return and a line feed.
    CrLf,
    /// Some in each.
    Mixed,
}

impl fmt::Display for LineEnds {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Lf => "LF",
            Self::CrLf => "CRLF",
            Self::Mixed => "a mix of LF and CRLF",
        })
    }
}

/// A text file's content.
pub struct FileText<'a> {
    /// UTF-16 is made UTF-8. The bytes of any other encoding are as they were.
    pub bytes: Cow<'a, [u8]>,
    /// How it was stored.
    pub encoding: Encoding,
}

impl<'a> FileText<'a> {
    /// Decodes a file that is not [binary](is_binary).
    pub fn of(bytes: &'a [u8]) -> Self {
        if let Some((text, encoding)) = from_utf16(bytes) {
            let bytes = text.into_bytes().into();
            return Self { bytes, encoding };
        }
        let encoding = match str::from_utf8(bytes) {
            Ok(text) if text.starts_with('\u{feff}') => Encoding::Utf8WithMark,
            Ok(_) => Encoding::Utf8,
            Err(_) => Encoding::Unknown,
        };
        let bytes = bytes.into();
        Self { bytes, encoding }
    }

    /// `None` if no line has an end.
    pub fn line_ends(&self) -> Option<LineEnds> {
        let all = memchr::memchr_iter(b'\n', &self.bytes).count();
        match memchr::memmem::find_iter(&self.bytes, b"\r\n").count() {
            _ if all == 0 => None,
            0 => Some(LineEnds::Lf),
            with_return if with_return == all => Some(LineEnds::CrLf),
            _ => Some(LineEnds::Mixed),
        }
    }
}

/// Whether no model could read a file.
///
/// To git one NUL byte is enough, and so one in a comment would keep a source file from review.
pub fn is_binary(path: &[u8], bytes: &[u8]) -> bool {
    if visibility::is_archive(bytes) {
        return true;
    }
    if from_utf16(bytes).is_some() {
        return false;
    }
    let start = &bytes[..bytes.len().min(8000)];
    let nuls = memchr::memchr_iter(0, start).count();
    if nuls * 8 > start.len() {
        return true;
    }
    // A PDF can go on for pages before its first NUL.
    (nuls > 0 || reason::is_media(path)) && str::from_utf8(bytes).is_err()
}

/// Text for a model. A byte that is not UTF-8 becomes `\xNN`, and NUL becomes `␀`.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(&chunk.valid().replace('\0', "␀"));
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// The same bytes with each CRLF made LF.
pub fn with_line_feeds(bytes: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for at in memchr::memmem::find_iter(bytes, b"\r\n") {
        converted.extend_from_slice(&bytes[copied..at]);
        copied = at + 1;
    }
    converted.extend_from_slice(&bytes[copied..]);
    converted
}

/// `None` unless all of the file is UTF-16 text after a byte-order mark.
fn from_utf16(bytes: &[u8]) -> Option<(String, Encoding)> {
    let (encoding, rest) = match bytes {
        [0xFF, 0xFE, rest @ ..] => (Encoding::Utf16Le, rest),
        [0xFE, 0xFF, rest @ ..] => (Encoding::Utf16Be, rest),
        _ => return None,
    };
    let (pairs, odd_byte) = rest.as_chunks::<2>();
    // Every space and line end has a zero byte. With none, this is other text behind the mark, and would turn to noise.
    if !odd_byte.is_empty() || (!rest.is_empty() && !rest.contains(&0)) {
        return None;
    }
    let units = pairs.iter().map(|&pair| match encoding {
        Encoding::Utf16Le => u16::from_le_bytes(pair),
        _ => u16::from_be_bytes(pair),
    });
    let text: String = char::decode_utf16(units).collect::<Result<_, _>>().ok()?;
    // UTF-32 starts with the same mark.
    (!text.contains('\0')).then_some((text, encoding))
}
