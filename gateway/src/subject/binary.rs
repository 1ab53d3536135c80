//! Tells the files that no model can read from text, and harmless ones from those that may hold code.

use crate::git::as_path;
use extrev_policy::hash;

/// Pictures, fonts, sound, video and office documents.
const MEDIA: [&str; 29] = [
    "png", "jpg", "jpeg", "gif", "webp", "avif", "heic", "bmp", "tif", "tiff", "ico", "icns",
    "psd", "ttf", "otf", "eot", "woff", "woff2", "mp3", "wav", "ogg", "flac", "mp4", "mov", "webm",
    "pdf", "docx", "xlsx", "pptx",
];

/// To git one NUL byte is enough, and so one in a comment would keep a source file from review.
pub fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(8000)];
    match memchr::memchr_iter(0, start).count() {
        0 => false,
        nuls => nuls * 8 > start.len() || str::from_utf8(bytes).is_err(),
    }
}

pub fn is_media(path: &[u8]) -> bool {
    as_path(path)
        .extension()
        .is_some_and(|ending| MEDIA.iter().any(|media| ending.eq_ignore_ascii_case(media)))
}

/// Whether `stored` is git-lfs's pointer to exactly this content.
pub fn points_to(stored: &[u8], content: &[u8]) -> bool {
    stored.starts_with(b"version https://git-lfs.github.com/spec/")
        && memchr::memmem::find(
            stored,
            format!("\noid sha256:{}\n", hash::of(content)).as_bytes(),
        )
        .is_some()
}
