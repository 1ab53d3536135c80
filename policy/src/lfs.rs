//! The pointers that Git LFS stores in git in place of a file's content.

const FIRST_LINE: &str = "version https://git-lfs.github.com/spec/v1\n";

/// Stands for one content.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    /// SHA-256 of the content, in lower-case hex.
    pub oid: String,
    /// The content's length in bytes.
    pub size: u64,
}

impl Pointer {
    /// `None` unless the file is a pointer and nothing else.
    pub fn parse(stored: &[u8]) -> Option<Self> {
        let rest = stored.strip_prefix(FIRST_LINE.as_bytes())?;
        let rest = str::from_utf8(rest).ok()?.strip_prefix("oid sha256:")?;
        let (oid, size) = rest.strip_suffix('\n')?.split_once("\nsize ")?;
        let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        if oid.len() != 64 || !oid.bytes().all(is_hex) {
            return None;
        }
        Some(Self {
            oid: oid.to_owned(),
            size: size.parse().ok()?,
        })
    }

    /// The pointer as git stores it.
    pub fn to_file(&self) -> String {
        format!("{FIRST_LINE}oid sha256:{}\nsize {}\n", self.oid, self.size)
    }

    /// Where the content is kept, relative to git's folder.
    pub fn place(&self) -> String {
        let oid = &self.oid;
        format!("lfs/objects/{}/{}/{oid}", &oid[..2], &oid[2..4])
    }
}
