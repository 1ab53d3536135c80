//! Reads and writes files beneath a root without ever following a link.

use crate::files;
use crate::git::{LINK_MODE, as_path};
use extrev_policy::reason::Reason;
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
pub type Found = Result<Option<Content>, Reason>;

/// What stands at a path.
pub enum Opened {
    /// A regular file, and its length.
    File(File, u64),
    /// A link, and its text.
    Link(Vec<u8>),
    /// Nothing, or a folder.
    Absent,
    /// Something that cannot be read, such as a pipe.
    Unreadable,
}

/// Reads the file at a path beneath `root`.
pub fn read(root: &Path, path: &[u8]) -> Found {
    open(root, path).read()
}

/// Opens the file at a path beneath `root`. Behind a link or a file, nothing is there.
pub fn open(root: &Path, path: &[u8]) -> Opened {
    let (folder, name) = super::split(path);
    match Folder::beneath(root, folder) {
        Ok(folder) => folder.open(name),
        Err(Errno::ENOENT | Errno::ENOTDIR | Errno::ELOOP) => Opened::Absent,
        Err(_) => Opened::Unreadable,
    }
}

impl Opened {
    fn read(self) -> Found {
        let file = match self {
            Self::File(_, length) if length > MAX_FILE_BYTES => return Err(Reason::TooLarge),
            Self::File(file, _) => file,
            Self::Link(target) => return Ok(Some(Content::Link(target))),
            Self::Absent => return Ok(None),
            Self::Unreadable => return Err(Reason::Unreadable),
        };
        match (files::read_up_to(&file, MAX_FILE_BYTES), file.metadata()) {
            // It may have grown since it was opened.
            (Ok(bytes), _) if bytes.len() as u64 > MAX_FILE_BYTES => Err(Reason::TooLarge),
            (Ok(bytes), Ok(found)) => {
                let executable = found.mode() & 0o100 != 0;
                Ok(Some(Content::File { bytes, executable }))
            }
            _ => Err(Reason::Unreadable),
        }
    }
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

    /// Reads a file of this folder.
    pub fn read(&self, name: &[u8]) -> Found {
        self.open(name).read()
    }

    fn open(&self, name: &[u8]) -> Opened {
        let flags = OFlag::O_RDONLY
            | OFlag::O_NOFOLLOW
            | OFlag::O_NONBLOCK
            | OFlag::O_NOCTTY
            | OFlag::O_CLOEXEC;
        let file = match openat(&self.0, name, flags, Mode::empty()) {
            Ok(file) => File::from(file),
            Err(Errno::ELOOP) => {
                return match readlinkat(&self.0, name) {
                    Ok(target) => Opened::Link(target.into_vec()),
                    Err(_) => Opened::Unreadable,
                };
            }
            Err(Errno::ENOENT) => return Opened::Absent,
            Err(_) => return Opened::Unreadable,
        };
        match file.metadata() {
            Ok(found) if found.is_dir() => Opened::Absent,
            Ok(found) if found.is_file() => Opened::File(file, found.len()),
            _ => Opened::Unreadable,
        }
    }

    pub fn create(&self, name: &[u8], bytes: &[u8], executable: bool) -> io::Result<()> {
        let mode = Mode::from_bits_truncate(if executable { 0o755 } else { 0o644 });
        let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL | OFlag::O_CLOEXEC;
        File::from(openat(&self.0, name, flags, mode)?).write_all(bytes)
    }
}
