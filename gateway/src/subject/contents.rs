//! Reads both versions of changed files. What is not text is not kept, only the reason why it cannot be shown.

use super::changed_paths::Sides;
use super::lfs;
use super::range::Range;
use crate::error::{Error, Result};
use crate::git::{self, Git, Object, SUBMODULE_MODE};
use crate::snapshot::Version;
use crate::snapshot::content::{self, Content, Found, MAX_FILE_BYTES};
use crate::snapshot::listing::Blob;
use extrev_policy::file_text::{self, FileText};
use extrev_policy::hash;
use extrev_policy::lfs::Pointer;
use extrev_policy::reason::Reason;
use extrev_policy::visibility::{self, Visibility};

/// Both versions of all changed text files are held in memory.
const MAX_TOTAL_BYTES: usize = 512 << 20;

/// One changed file, before and after.
pub struct Versions {
    pub old: Found,
    pub new: Found,
}

/// Reads the versions of each file, in their order.
pub fn read(
    git: &Git,
    range: &Range,
    rules: &Visibility,
    files: &[(&[u8], &Sides)],
) -> Result<Vec<Versions>> {
    let mut loader = Loader {
        git,
        rules,
        total: 0,
    };
    let olds = files.iter().map(|(path, sides)| (*path, &sides.old));
    let news = files.iter().map(|(path, sides)| (*path, &sides.new));
    let olds = loader.read_stored(&Vec::from_iter(olds))?;
    let news = if range.version == Version::WorkTree {
        let with_olds = news.zip(&olds);
        let news = with_olds.map(|((path, blob), old)| loader.read_work_file(path, blob, old));
        news.collect()
    } else {
        loader.read_stored(&Vec::from_iter(news))?
    };
    if loader.total > MAX_TOTAL_BYTES {
        return Err(Error::usage(
            "the changed files exceed 512 MiB; have git ignore generated ones, or review less",
        ));
    }
    let versions = olds.into_iter().zip(news);
    Ok(versions.map(|(old, new)| Versions { old, new }).collect())
}

/// The error for a change whose own content a partial clone lacks.
pub fn not_fetched(git: &Git, range: &Range) -> Result<Error> {
    let base = range.base_or_empty_tree(git)?;
    let ends = match &range.version {
        Version::WorkTree => base,
        Version::Index => format!("--cached {base}"),
        Version::Commit(head) => format!("{base} {head}"),
    };
    Ok(git::not_fetched(
        "the content of a changed file",
        &format!("git diff --no-renames {ends}"),
    ))
}

struct Loader<'a> {
    git: &'a Git,
    rules: &'a Visibility,
    total: usize,
}

impl Loader<'_> {
    fn read_stored(&mut self, files: &[(&[u8], &Option<Blob>)]) -> Result<Vec<Found>> {
        let mut found: Vec<Found> = vec![Ok(None); files.len()];
        let mut wanted = Vec::new();
        for (at, (path, blob)) in files.iter().enumerate() {
            match blob {
                Some(blob) if blob.mode == SUBMODULE_MODE => {
                    found[at] = Err(Reason::NestedRepository);
                }
                Some(blob) => wanted.push((at, *path, blob)),
                None => {}
            }
        }
        let ids: Vec<_> = wanted.iter().map(|(.., blob)| blob.id.as_str()).collect();
        self.git.objects(&ids, MAX_FILE_BYTES, &mut |n, object| {
            let (at, path, blob) = wanted[n];
            found[at] = match object {
                Object::Content(bytes) => self.as_text(path, Content::from_git(blob.mode, bytes)),
                Object::TooLarge => Err(Reason::TooLarge),
                Object::Missing => Err(Reason::NotFetched),
            };
        })?;
        Ok(found)
    }

    fn read_work_file(&mut self, path: &[u8], blob: &Option<Blob>, old: &Found) -> Found {
        let Some(blob) = blob else {
            return Ok(None);
        };
        if blob.mode == SUBMODULE_MODE {
            return Err(Reason::NestedRepository);
        }
        // It was there when git listed it.
        let mut content = content::read(self.git.tree(), path)?.ok_or(Reason::Unreadable)?;
        if let Content::File { bytes, executable } = &mut content {
            // Where `core.fileMode` is off, the file system's bit means nothing.
            *executable = blob.mode & 0o100 != 0;
            if let Some(converted) = as_git_would_store(bytes, &blob.id, old) {
                *bytes = converted;
            }
        }
        self.as_text(path, content)
    }

    fn as_text(&mut self, path: &[u8], mut content: Content) -> Found {
        if let Content::File { bytes, .. } = &mut content {
            if let Some(pointer) = Pointer::parse(bytes) {
                *bytes = lfs::content_of(self.git.tree(), path, &pointer)?;
            }
            if file_text::is_binary(path, bytes) {
                return Err(Reason::Binary);
            }
            if visibility::is_exported_page(bytes) && !self.rules.is_shown_by_name(path) {
                return Err(Reason::ExportedPage);
            }
        }
        self.total += content.bytes().len();
        if self.total > MAX_TOTAL_BYTES {
            return Err(Reason::TooLarge);
        }
        Ok(Some(content))
    }
}

/// A work file with the line ends and encoding that git gives it under `id`, if they differ from its own.
///
/// So the change that is committed is the one that was reviewed.
fn as_git_would_store(bytes: &[u8], id: &str, old: &Found) -> Option<Vec<u8>> {
    if hash::is_git_blob(id, bytes) {
        return None;
    }
    let decoded = FileText::of(bytes).bytes;
    if hash::is_git_blob(id, &decoded) {
        return Some(decoded.into_owned());
    }
    // Git leaves the line ends of a file that it already stores with CRLF.
    if let Ok(Some(old)) = old
        && memchr::memmem::find(old.bytes(), b"\r\n").is_some()
    {
        return None;
    }
    let converted = file_text::with_line_feeds(&decoded);
    hash::is_git_blob(id, &converted).then_some(converted)
}
