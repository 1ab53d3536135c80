//! Every changed byte is sent, or its file is named with a reason.

mod checkouts;
mod cost;
mod hidden;
mod lock_files;
mod random_changes;
mod random_repository;
mod texts;
mod unshown;

use extrev_tests::Project;
use extrev_tests::extrev::Ran;
use serde_json::Value;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
const PROGRAM: &[u8] = b"\x7fELF\x02\x01\x01\0\0\0\0\xff";

/// One review under `--fail-on high`, by the real codex and a vendor that finds nothing.
struct Review {
    ran: Ran,
    /// The prompt that reached the vendor. Empty if none did.
    prompt: String,
    /// The record's note on the subject. Null if the review left none.
    subject: Value,
}

impl Review {
    fn of(project: &Project, args: &[&str]) -> Self {
        Self::in_folder(project, "repo", args)
    }

    /// `folder` is relative to the project's root.
    fn in_folder(project: &Project, folder: &str, args: &[&str]) -> Self {
        project.vendor.forget();
        let gate = ["review", "--with", "codex", "--fail-on", "high"];
        let mut command = project.extrev_command(&[&gate, args].concat());
        let folder = project.root().join(folder);
        let ran = command.current_dir(&folder).output().unwrap().into();
        let history = fs::read(folder.join(".extrev/history.json")).unwrap_or("{}".into());
        let history: Value = serde_json::from_slice(&history).unwrap();
        let last_run = history["reviews"].as_array().and_then(|runs| runs.last());
        Self {
            ran,
            prompt: project.vendor.prompts().concat(),
            subject: last_run.map_or(Value::Null, |run| run["subject"].clone()),
        }
    }

    #[track_caller]
    fn exits(&self, code: i32) -> &Self {
        self.ran.exits(code);
        self
    }

    #[track_caller]
    fn sends(&self, text: &str) -> &Self {
        assert!(self.prompt.contains(text), "no {text:?} in {}", self.prompt);
        self
    }

    #[track_caller]
    fn never_sends(&self, text: &str) -> &Self {
        assert!(!self.prompt.contains(text), "{text:?} in {}", self.prompt);
        self
    }

    #[track_caller]
    fn leaves_out(&self, path: &str, reason: &str) -> &Self {
        assert_eq!(self.subject["left_out"][path], reason, "{:#}", self.subject);
        self
    }

    /// How many paths git said had changed.
    #[track_caller]
    fn counts(&self, changed: u64) -> &Self {
        assert_eq!(self.subject["files_changed"], changed, "{:#}", self.subject);
        self
    }
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(to_bytes).collect()
}

/// Gives a file another time stamp than the one in git's index.
fn touch(file: &Path) {
    let earlier = SystemTime::now() - Duration::from_secs(3600);
    File::open(file).unwrap().set_modified(earlier).unwrap();
}

fn make_executable(file: &Path) {
    fs::set_permissions(file, Permissions::from_mode(0o755)).unwrap();
}

fn numbered(lines: usize, word: &str) -> String {
    (1..=lines).map(|n| format!("{word} {n}\n")).collect()
}

fn lfs_pointer(content: &[u8]) -> String {
    let (oid, size) = (extrev_policy::hash::of(content), content.len());
    format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n")
}
