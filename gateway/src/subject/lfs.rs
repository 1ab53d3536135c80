//! Git LFS keeps a pointer in git and the content elsewhere. Its filter cannot run here, so this does its two jobs.

use crate::error::{Context, Result};
use crate::git::{as_path, pointer};
use crate::snapshot::content::{self, Content, MAX_FILE_BYTES, Opened};
use crate::{files, interrupt};
use extrev_policy::hash;
use extrev_policy::lfs::Pointer;
use extrev_policy::reason::Reason;
use sha2::{Digest, Sha256};
use std::io::Read;
use std::path::Path;

/// The pointer to what a file of the work tree holds. `None` if it holds a pointer itself, or is no regular file.
pub fn pointer_to(tree: &Path, path: &[u8]) -> Result<Option<Pointer>> {
    let Opened::File(mut file, _) = content::open(tree, path) else {
        return Ok(None);
    };
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 20];
    let mut size = 0;
    loop {
        interrupt::check()?;
        let length = file.read(&mut buffer).at("read", as_path(path))?;
        if length == 0 {
            break;
        }
        if size == 0 && Pointer::parse(&buffer[..length]).is_some() {
            return Ok(None);
        }
        hasher.update(&buffer[..length]);
        size += length as u64;
    }
    let oid = hex::encode(hasher.finalize());
    Ok(Some(Pointer { oid, size }))
}

/// The content that a pointer at `path` stands for, from the clone's store or from the work tree.
pub fn content_of(tree: &Path, path: &[u8], wanted: &Pointer) -> Result<Vec<u8>, Reason> {
    if wanted.size > MAX_FILE_BYTES {
        return Err(Reason::TooLarge);
    }
    if let Some(folder) = pointer::common_folder(tree)
        && let Ok(Some(bytes)) = files::read(&folder.join(wanted.place()), MAX_FILE_BYTES)
        && hash::of(&bytes) == wanted.oid
    {
        return Ok(bytes);
    }
    match content::read(tree, path) {
        Ok(Some(Content::File { bytes, .. })) if hash::of(&bytes) == wanted.oid => Ok(bytes),
        _ => Err(Reason::InLfs),
    }
}
