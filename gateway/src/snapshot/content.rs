//! Reads and writes files beneath a root without ever following a link.

use crate::files;
use crate::git::{LINK_MODE, as_path};
use extrev_policy::visibility::{TOO_LARGE, UNREADABLE};
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat, openat2, readlinkat};
use nix::sys::stat::Mode;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub const MAX_FILE_BYTES: u64 = 8 << 20;

#[derive(Clone, PartialEq)]
pub enum Content {
    File {
        bytes: Vec<u8>,
        executable: bool,
    },
    /// The text of a link.
    Link(Vec<u8>),
}

impl Content {
    pub fn from_git(mode: u32, bytes: &[u8]) -> Self {
        let bytes = bytes.to_vec();
        if mode == LINK_MODE {
            Self::Link(bytes)
        } else {
            Self::File {
                bytes,
                executable: mode & 0o100 != 0,
            }
        }
    }

    pub fn bytes(&self) -> &[u8] {
        let (Self::File { bytes, .. } | Self::Link(bytes)) = self;
        bytes
    }
}

/// `None` if nothing is there, and the reason if what is there cannot be copied.
pub type Found = Result<Option<Content>, &'static str>;

pub fn read(root: &Path, path: &[u8]) -> Found {
    let (folder, name) = super::split(path);
    Folder::beneath(root, folder).map_or(Ok(None), |folder| folder.read(name))
}

pub struct Folder(OwnedFd);

impl Folder {
    /// `root` is canonical, so any link on the way is the repository's.
    pub fn beneath(root: &Path, folder: &[u8]) -> nix::Result<Self> {
        let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC);
        openat2(
            AT_FDCWD,
            &root.join(as_path(folder)),
            how.resolve(ResolveFlag::RESOLVE_NO_SYMLINKS),
        )
        .map(Self)
    }

    pub fn read(&self, name: &[u8]) -> Found {
        let flags = OFlag::O_RDONLY
            | OFlag::O_NOFOLLOW
            | OFlag::O_NONBLOCK
            | OFlag::O_NOCTTY
            | OFlag::O_CLOEXEC;
        let file = match openat(&self.0, name, flags, Mode::empty()) {
            Ok(file) => File::from(file),
            Err(Errno::ELOOP) => {
                return Ok(readlinkat(&self.0, name)
                    .ok()
                    .map(|to| Content::Link(to.into_vec())));
            }
            Err(Errno::ENOENT) => return Ok(None),
            Err(_) => return Err(UNREADABLE),
        };
        match file.metadata() {
            Ok(found) if found.is_dir() => Ok(None),
            Ok(found) if found.len() > MAX_FILE_BYTES => Err(TOO_LARGE),
            Ok(found) if found.is_file() => {
                let bytes = files::read_up_to(&file, MAX_FILE_BYTES).map_err(|_| UNREADABLE)?;
                Ok(Some(Content::File {
                    bytes,
                    executable: found.mode() & 0o100 != 0,
                }))
            }
            _ => Err(UNREADABLE),
        }
    }

    pub fn create(&self, name: &[u8], bytes: &[u8], executable: bool) -> io::Result<()> {
        let mode = Mode::from_bits_truncate(if executable { 0o755 } else { 0o644 });
        let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL | OFlag::O_CLOEXEC;
        File::from(openat(&self.0, name, flags, mode)?).write_all(bytes)
    }
}
