//! Why a file is kept from a reviewer, and whether that leaves a gap in the review of a change.

use crate::secrets;
use std::fmt;

/// Why a file is not in the reviewer's copy, or not in the diff. Records store it as its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// Git ignores it.
    Ignored,
    /// It lies in a repository's own folder, whatever that is called.
    GitFolder,
    /// It lies among the history and the artifacts.
    Records,
    /// It is a page that `extrev view --export` wrote.
    ExportedPage,
    /// This project's hide list matches it.
    ProjectConfig,
    /// The hide list of a project around or inside this one matches it.
    OtherConfig,
    /// The user's hide list matches it.
    UserConfig,
    /// The change itself adds the rule that withholds it.
    NewRule,
    /// Its name says that it holds secrets of this kind.
    SecretName(&'static str),
    /// A filter such as git-crypt keeps it encrypted in git.
    Encrypted,
    /// It is a linked worktree inside the checkout.
    Worktree,
    /// It is a submodule of a stored version, of which git holds only the commit's id.
    Submodule,
    /// The change is to a submodule or a nested repository.
    NestedRepository,
    /// It is compressed.
    Archive,
    /// A CLI would obey it.
    Steering,
    /// A partial clone lacks its content.
    NotFetched,
    /// It is over the limit for one file.
    TooLarge,
    /// It cannot be opened, or is no regular file.
    Unreadable,
    /// It is not text.
    Binary,
    /// Git holds a pointer to it, and the content is not on this machine.
    InLfs,
    /// It cannot be shown, and has only changed its name.
    Moved,
    /// It cannot be shown, and has only changed its mode.
    ModeOnly,
    /// It is deleted, and its lines would not fit the prompt.
    LargeDeletion,
    /// A package manager generates it, and its changed lines would not fit the prompt.
    LargeLockFile,
}

/// What a change does to a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Adds or edits it, in the index or in a commit.
    Writes,
    /// Leaves it in the work tree, where git does not track it.
    LeavesUntracked,
    /// Deletes it.
    Deletes,
}

impl Reason {
    /// Whether leaving the file out could keep new code from its review. A gate does not pass with a gap.
    pub fn is_gap(self, path: &[u8], action: Action) -> bool {
        let has_content = action != Action::Deletes;
        match self {
            // Whoever wrote the change chose what the reviewer must not see.
            Self::NewRule => true,
            // The project or the user chose that before the change.
            Self::ProjectConfig | Self::OtherConfig | Self::UserConfig | Self::Encrypted => false,
            // Nothing in it is new.
            Self::Moved | Self::ModeOnly | Self::LargeDeletion => false,
            // Nobody reads thousands of generated lines, and the reviewer can still open the file.
            Self::LargeLockFile => false,
            // Another repository has reviews of its own.
            Self::Submodule | Self::NestedRepository | Self::Worktree => false,
            Self::SecretName(_) => has_content && secrets::may_hold_code(path),
            Self::Binary | Self::Archive | Self::TooLarge | Self::InLfs => {
                has_content && !is_media(path)
            }
            // Any file can be made to start as a page does.
            Self::ExportedPage => match action {
                Action::Writes => true,
                Action::LeavesUntracked => !has_ending(path, &["html", "htm"]),
                Action::Deletes => false,
            },
            // Code could be put in any of these places.
            Self::Ignored
            | Self::GitFolder
            | Self::Records
            | Self::Steering
            | Self::NotFetched
            | Self::Unreadable => has_content,
        }
    }

    /// The words that reports show and records store.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ignored => "ignored by git",
            Self::GitFolder => "git's own folder",
            Self::Records => "extrev's records",
            Self::ExportedPage => "a page that extrev exported",
            Self::ProjectConfig => "hidden by the project's config",
            Self::OtherConfig => "hidden by another project's config",
            Self::UserConfig => "hidden by your config",
            Self::NewRule => "withheld by a rule that this change adds",
            Self::SecretName(kind) => kind,
            Self::Encrypted => "encrypted in git",
            Self::Worktree => "another git worktree",
            Self::Submodule => "submodule",
            Self::NestedRepository => "submodule or nested repository",
            Self::Archive => "compressed, so it cannot be redacted",
            Self::Steering => "would steer the reviewer's CLI",
            Self::NotFetched => "not fetched into this clone",
            Self::TooLarge => "larger than 8 MiB",
            Self::Unreadable => "not a readable file",
            Self::Binary => "binary",
            Self::InLfs => "in Git LFS, and not fetched",
            Self::Moved => "moved, with the same content",
            Self::ModeOnly => "only its mode changed",
            Self::LargeDeletion => "deleted, and too long to show",
            Self::LargeLockFile => "a lock file, and too long to show",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl serde::Serialize for Reason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

const PICTURES: &[&str] = &[
    "png", "apng", "jpg", "jpeg", "gif", "webp", "avif", "heic", "jxl", "bmp", "tif", "tiff",
    "ico", "icns", "cur", "psd", "xcf",
];
const FONTS: &[&str] = &["ttf", "ttc", "otf", "eot", "woff", "woff2"];
const SOUND_AND_VIDEO: &[&str] = &[
    "mp3", "m4a", "aac", "wav", "ogg", "opus", "flac", "mp4", "m4v", "mov", "webm", "mkv", "avi",
];
/// Only formats that keep macros under another ending, or have none that run unasked.
const DOCUMENTS: &[&str] = &["pdf", "docx", "xlsx", "pptx"];
/// What gettext and Qt make of translations, whose sources are text.
const COMPILED_TRANSLATIONS: &[&str] = &["mo", "qm"];

/// Whether a file's ending says that it is for people to look at or hear, and not for a machine to run.
pub fn is_media(path: &[u8]) -> bool {
    let kinds = [
        PICTURES,
        FONTS,
        SOUND_AND_VIDEO,
        DOCUMENTS,
        COMPILED_TRANSLATIONS,
    ];
    kinds.iter().any(|endings| has_ending(path, endings))
}

/// What package managers generate. None of these is a program.
const LOCK_FILES: &[&str] = &[
    "Cargo.lock",
    "Gemfile.lock",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "bun.lock",
    "composer.lock",
    "conda-lock.yml",
    "deno.lock",
    "flake.lock",
    "go.sum",
    "go.work.sum",
    "gradle.lockfile",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pdm.lock",
    "pixi.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "pylock.toml",
    "uv.lock",
    "yarn.lock",
];

/// Whether a file has exactly the name of a well-known lock file, in any folder.
pub fn is_lock_file(path: &[u8]) -> bool {
    let start = memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1);
    LOCK_FILES
        .iter()
        .any(|name| name.as_bytes() == &path[start..])
}

fn has_ending(path: &[u8], endings: &[&str]) -> bool {
    let Some(dot) = memchr::memrchr(b'.', path) else {
        return false;
    };
    let ending = &path[dot + 1..];
    endings
        .iter()
        .any(|known| ending.eq_ignore_ascii_case(known.as_bytes()))
}
