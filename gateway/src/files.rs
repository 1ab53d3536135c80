//! Bounded reads, atomic writes and locks.

use crate::error::{Context, Error, Result, shown};
use memmap2::{Advice, MmapMut};
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

pub const LOCK_WAIT: Duration = Duration::from_secs(30);

/// Opens a regular file without following a link in its last part or waiting on a FIFO.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

/// Reads at most one byte more than `limit`, so that the caller can tell that there was more.
pub fn read_up_to(file: &File, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file and its length.
fn open_within(path: &Path, limit: u64) -> Result<Option<(File, u64)>> {
    let file = match path.canonicalize().and_then(|real| open_regular(&real)) {
        Err(fault) if fault.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.at("read", path)?,
    };
    match file.metadata().at("read", path)?.len() {
        length if length <= limit => Ok(Some((file, length))),
        _ => Err(Error::usage(format!(
            "{} is larger than the limit of {} MiB",
            shown(path),
            limit >> 20
        ))),
    }
}

/// `None` if there is no such file. Links are followed: check a repository's path first.
pub fn read(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    open_within(path, limit)?
        .map(|(file, _)| read_up_to(&file, limit).at("read", path))
        .transpose()
}

/// Like [`read`], into huge pages: for a long history, faulting in small ones takes as long as parsing it.
pub fn read_large(path: &Path, limit: u64) -> Result<Option<MmapMut>> {
    let Some((mut file, length)) = open_within(path, limit)? else {
        return Ok(None);
    };
    let mut bytes = MmapMut::map_anon(length as usize).at("make room for", path)?;
    // Only advice, which a kernel without huge pages refuses.
    let _ = bytes.advise(Advice::HugePage);
    file.read_exact(&mut bytes)
        .at("read", path)
        .map(|()| Some(bytes))
}

pub fn create_private_folder(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .at("create", path)
}

/// Writes a file that must not exist, so a link in its place is not followed.
pub fn create(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    File::create_new(path)
        .and_then(|mut file| file.write_all(bytes.as_ref()))
        .at("write", path)
}

pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The next version of a file, which takes its place whole or not at all. Hold the file's lock meanwhile.
pub struct Draft {
    target: PathBuf,
    path: PathBuf,
    file: BufWriter<File>,
}

impl Draft {
    /// Keeps the mode of the file that it replaces; a new file gets `mode`, less the umask.
    pub fn of(target: &Path, mode: u32) -> Result<Self> {
        let target = target.canonicalize().unwrap_or_else(|_| target.to_owned());
        // One fixed name, so that a killed writer leaves no more than the next one clears.
        let path = beside(&target, ".extrev-draft");
        let _ = fs::remove_file(&path);
        let file = OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(&path)
            .at("write", &target)?;
        if let Ok(old) = target.metadata() {
            // Only root can, and otherwise one `sudo extrev` would take the file from its owner.
            let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
            file.set_permissions(old.permissions())
                .at("keep the mode of", &target)?;
        }
        Ok(Self {
            target,
            path,
            file: BufWriter::with_capacity(256 << 10, file),
        })
    }

    pub fn fill(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let written = write(&mut self.file).and_then(|()| self.file.flush());
        written
            .and_then(|()| self.file.get_ref().sync_all())
            .at("write", &self.target)
    }

    pub fn commit(self) -> Result<()> {
        fs::rename(&self.path, &self.target).at("replace", &self.target)?;
        sync_folder_of(&self.target)
    }
}

/// Makes a file's name last through a power cut.
pub fn sync_folder_of(path: &Path) -> Result<()> {
    let folder = path
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some network and FUSE file systems cannot, and the file is in place all the same.
        Err(fault)
            if matches!(
                fault.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        synced => synced.at("sync", folder),
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Replaces a file atomically, with its folders made if need be.
pub fn replace(target: &Path, bytes: impl AsRef<[u8]>, mode: u32) -> Result<()> {
    target
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .at("create the folder of", target)?;
    let mut draft = Draft::of(target, mode)?;
    draft.fill(|file| file.write_all(bytes.as_ref()))?;
    draft.commit()
}

/// Takes `flock` on a file, made if need be. The lock lasts until the result is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let mut options = File::options();
    options
        .append(true)
        .create(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    // A lock file that another user made can still be locked.
    let file = options
        .open(path)
        .or_else(|fault| open_regular(path).map_err(|_| fault));
    hold(file.at("open the lock", path)?, path)
}

/// Takes `flock` on an open file or folder.
pub fn hold(file: File, path: &Path) -> Result<File> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {}
        taken => return taken.at("lock", path).map(|()| file),
    }
    // The kernel queues waiters fairly, but `flock` has no time limit of its own.
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(file.lock().map(|()| file)));
    let held = |_| {
        Error::usage(format!(
            "another process has held the lock {} for {LOCK_WAIT:?}",
            shown(path)
        ))
    };
    receiver
        .recv_timeout(LOCK_WAIT)
        .map_err(held)?
        .at("lock", path)
}
