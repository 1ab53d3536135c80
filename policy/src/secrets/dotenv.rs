//! Reads dotenv files. Loaders disagree on escapes and comments, so an entry is reported once for each reading.

use zeroize::Zeroizing;

/// Calls `visit` with each name and value. Entries that were commented out count: they are often still valid.
pub fn for_each_entry(contents: &[u8], mut visit: impl FnMut(&[u8], &[u8])) {
    let narrowed = from_utf16(contents);
    let contents = narrowed.as_ref().map_or(contents, |text| text.as_bytes());
    let mut rest = contents
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(contents);
    // Lines inside a quoted value are read as entries too, so a stray quote cannot hide the entries after it.
    while !rest.is_empty() {
        let len = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        if let Some((name, value_start)) = assignment(&rest[..len]) {
            // To a shell, a backslash before a closing single quote escapes nothing.
            if let [b'\'', value @ .., b'\''] = rest[value_start..len].trim_ascii_end()
                && value.ends_with(b"\\")
            {
                visit(name, value);
            }
            match quoted(&rest[value_start..]) {
                Some(value) => visit_quoted(name, value, &mut visit),
                None => visit_bare(name, &rest[value_start..len], &mut visit),
            }
        }
        rest = &rest[rest.len().min(len + 1)..];
    }
}

/// Windows PowerShell writes UTF-16 by default.
pub fn from_utf16(contents: &[u8]) -> Option<Zeroizing<String>> {
    let unit = match contents {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let mut text = Zeroizing::new(String::with_capacity(contents.len() * 2));
    text.extend(
        char::decode_utf16(contents.as_chunks().0.iter().map(|&pair| unit(pair))).flatten(),
    );
    Some(text)
}

/// The name, and where the value starts. The name is the last word before `=`, which skips `export` and `#`.
fn assignment(line: &[u8]) -> Option<(&[u8], usize)> {
    let sign = (0..line.len()).find(|&i| line[i] == b'=' || line[i..].starts_with(b": "))?;
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let name = line[..sign]
        .trim_ascii_end()
        .rsplit(|byte| !is_in_name(byte))
        .next()?;
    (!name.is_empty()).then(|| (name, line.len() - line[sign + 1..].trim_ascii_start().len()))
}

/// What stands between an opening quote and its partner, on this line or a later one.
fn quoted(text: &[u8]) -> Option<&[u8]> {
    let quote = *text.first().filter(|byte| b"\"'`".contains(byte))?;
    let inner = &text[if text.starts_with(&[quote; 3]) { 3 } else { 1 }..];
    let is_escaped = |at: usize| {
        inner[..at]
            .iter()
            .rev()
            .take_while(|&&byte| byte == b'\\')
            .count()
            % 2
            == 1
    };
    memchr::memchr_iter(quote, inner)
        .find(|&at| !is_escaped(at))
        .map(|end| &inner[..end])
}

fn visit_quoted(name: &[u8], value: &[u8], visit: &mut impl FnMut(&[u8], &[u8])) {
    visit(name, value);
    let mut loaded = Zeroizing::new(Vec::with_capacity(value.len()));
    let mut rest = value;
    while let Some(&first) = rest.first() {
        let (byte, len) = match *rest {
            [b'\\', b'n', ..] | [b'\r', b'\n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped @ (b'\\' | b'"' | b'\'' | b'`' | b'$'), ..] => (escaped, 2),
            _ => (first, 1),
        };
        loaded.push(byte);
        rest = &rest[len..];
    }
    if loaded[..] != *value {
        visit(name, &loaded);
    }
}

fn visit_bare(name: &[u8], line: &[u8], visit: &mut impl FnMut(&[u8], &[u8])) {
    if line.starts_with(b"# ") {
        return;
    }
    let comment = line
        .windows(2)
        .position(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'#');
    let value = line[..comment.unwrap_or(line.len())].trim_ascii();
    // A quote that is never closed is a slip, not part of the value.
    let value = value
        .strip_prefix(b"\"")
        .or_else(|| value.strip_prefix(b"'"))
        .unwrap_or(value);
    visit(name, value);
    // Node's loader starts a comment at any `#`.
    if let Some(hash) = memchr::memchr(b'#', value) {
        visit(name, &value[..hash]);
    }
}
