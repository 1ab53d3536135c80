//! Inputs too large for a prompt become files in the working folder. The kernel says whether they were read.

use crate::error::{Context, Result};
use crate::files;
use crate::prompt::{INLINE_BYTES, Input};
use crate::subject::Document;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use std::path::{Path, PathBuf};

/// Small enough for each CLI's tool to return in one call.
const PART_BYTES: usize = 32 << 10;
const PART_LINES: usize = 1500;

pub struct LargeInputs {
    folder: PathBuf,
    inline: usize,
    watcher: Option<Inotify>,
    pub parts: usize,
}

impl LargeInputs {
    /// `folder` is this reviewer's own, inside the snapshot: two of the CLIs read nothing outside it.
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            inline: 0,
            watcher: None,
            parts: 0,
        }
    }

    pub fn place(&mut self, input: Document, root: &Path) -> Result<Input> {
        if input.text.len() <= 4096 || self.inline + input.text.len() <= INLINE_BYTES {
            self.inline += input.text.len();
            return Ok(Input::Inline(input));
        }
        files::create_private_folder(&root.join(&self.folder))?;
        let watcher = self.watcher.take().map_or_else(
            || Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC),
            Ok,
        );
        let watcher = self.watcher.insert(watcher.step("watch a large input")?);
        let (mut rest, mut files) = (input.text.as_str(), Vec::new());
        while !rest.is_empty() {
            let most = rest.floor_char_boundary(PART_BYTES);
            let end = if most == rest.len() {
                most
            } else {
                rest[..most].rfind('\n').map_or(most, |at| at + 1)
            };
            let end = memchr::memchr_iter(b'\n', &rest.as_bytes()[..end])
                .nth(PART_LINES - 1)
                .map_or(end, |at| at + 1);
            self.parts += 1;
            let file = self.folder.join(format!("part-{:03}.txt", self.parts));
            files::create(&root.join(&file), &rest[..end])?;
            watcher
                .add_watch(
                    &root.join(&file),
                    AddWatchFlags::IN_ACCESS | AddWatchFlags::IN_ONESHOT,
                )
                .at("watch", &file)?;
            files.push(file.display().to_string());
            rest = &rest[end..];
        }
        Ok(Input::Parts {
            name: input.name,
            files,
        })
    }

    /// Ask once, after the run.
    pub fn unopened(&self) -> usize {
        let events = self
            .watcher
            .iter()
            .flat_map(|watcher| std::iter::from_fn(|| watcher.read_events().ok()).flatten());
        self.parts
            - events
                .filter(|event| event.mask.contains(AddWatchFlags::IN_ACCESS))
                .count()
    }
}
