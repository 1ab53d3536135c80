//! Saved conversations, for follow-ups. They are private to the user, tied to one project, and pruned.

use super::FollowUp;
use crate::error::{Context, Error, Result};
use crate::history::History;
use crate::scratch::Scratch;
use crate::workspace::Workspace;
use crate::{files, random, user};
use extrev_policy::invocation::{Effort, Model};
use extrev_policy::jail_plan::limits;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::secrets::Redactor;
use extrev_policy::{conversation, hash, text};
use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

const KEEP_FOR: Duration = Duration::from_secs(14 * 24 * 3600);
/// Of files, and a turn adds at most two.
const KEEP_MOST: usize = 400;
const MAX_SESSION_BYTES: u64 = 256 << 20;

/// The conversation that a run starts from.
pub struct Earlier {
    pub reviewer: Reviewer,
    pub model: Option<Model>,
    pub effort: Option<Effort>,
    /// As its CLI saved it. It is rebuilt before a jail sees it.
    pub saved: Vec<u8>,
    /// For the egress line and the record.
    pub label: String,
    /// The saved conversation that the new turn extends, and its lock. `None` starts a branch.
    extends: Option<(String, File)>,
}

impl Earlier {
    pub fn find(workspace: &Workspace, follow_up: &FollowUp) -> Result<Option<Self>> {
        match (&follow_up.continues, &follow_up.session) {
            (Some(run_id), _) => Self::of_run(workspace, run_id, follow_up.fork).map(Some),
            (_, Some(id)) => Self::of_session(id).map(Some),
            _ => Ok(None),
        }
    }

    fn of_run(workspace: &Workspace, run_id: &str, fork: bool) -> Result<Self> {
        let run = History::of(workspace)
            .find(run_id)
            .map_err(|fault| Error::usage(fault.message))?;
        // A fork starts from that very turn, and any other follow-up from the latest.
        let name = if fork {
            &run.conversation
        } else {
            run.conversation.split('/').next().unwrap_or_default()
        };
        let (file, label) = (
            file(workspace, run.reviewer(), name),
            format!("run {}", text::line(run_id)),
        );
        let gone = || {
            Error::usage(format!(
                "no conversation is saved for {label}: it failed, was ephemeral or a council's, ran elsewhere or was pruned"
            ))
        };
        file.metadata().map_err(|_| gone())?;
        // Two follow-ups at once would each save a conversation without the other's turn.
        let lock = (!fork)
            .then(|| files::lock(&file.with_extension("lock")))
            .transpose();
        let lock = lock.map_err(|_| {
            Error::usage(format!(
                "another follow-up to {label} is running; wait, or use --fork"
            ))
        })?;
        let saved = files::read(&file, MAX_SESSION_BYTES)?.ok_or_else(gone)?;
        let extends = lock.map(|lock| (name.to_owned(), lock));
        Ok(Self {
            reviewer: run.reviewer(),
            model: run.chosen_model(),
            effort: run.effort,
            saved,
            label,
            extends,
        })
    }

    /// The user's own file is only read.
    fn of_session(id: &str) -> Result<Self> {
        let (reviewer, mut saved) = session(id)?;
        // A forked codex session holds only what came after the fork.
        for _ in 0..32 {
            let Some((parent, length)) = conversation::forked_from(&saved) else {
                break;
            };
            let (_, mut parent) = session(&parent)?;
            parent.truncate(length);
            saved = [parent, saved].join(&b'\n');
        }
        Ok(Self {
            reviewer,
            model: None,
            effort: None,
            saved,
            label: format!("your {reviewer} session {id}"),
            extends: None,
        })
    }
}

fn session(id: &str) -> Result<(Reviewer, Vec<u8>)> {
    let unknown = || {
        Error::usage(format!(
            "neither codex nor Claude Code has a saved session {:?}; give its whole id",
            text::brief(id, 60)
        ))
    };
    let places = [
        (
            Reviewer::Codex,
            user::folder("CODEX_HOME", ".codex").join("sessions"),
        ),
        (
            Reviewer::Claude,
            user::folder("CLAUDE_CONFIG_DIR", ".claude").join("projects"),
        ),
    ];
    let is_uuid = id.len() == 36
        && id
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let mut places = places.into_iter().filter(|_| is_uuid);
    let (reviewer, file) = places
        .find_map(|(reviewer, folder)| Some((reviewer, saved_in(&folder, id)?)))
        .ok_or_else(unknown)?;
    Ok((
        reviewer,
        files::read(&file, MAX_SESSION_BYTES)?.ok_or_else(unknown)?,
    ))
}

/// The regular file under `folder` whose name ends in `<ending>.jsonl`. No link below `folder` is followed.
fn saved_in(folder: &Path, ending: &str) -> Option<PathBuf> {
    let ending = format!("{ending}.jsonl");
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .max_depth(Some(6))
        .build()
        .flatten();
    let mut files = walk.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files
        .find(|entry| entry.file_name().as_bytes().ends_with(ending.as_bytes()))
        .map(|entry| entry.into_path())
}

fn folder() -> PathBuf {
    user::state_folder().join("conversations")
}

/// A record can come from anyone, so the name that it gives is hashed with the project's own.
fn file(workspace: &Workspace, reviewer: Reviewer, name: &str) -> PathBuf {
    let name = hash::of_parts([workspace.root.as_os_str().as_bytes(), name.as_bytes()]);
    folder().join(format!("{reviewer}-{}.jsonl", &name[..32]))
}

/// What a finished CLI left in its home.
pub struct Left<'a> {
    pub reviewer: Reviewer,
    pub home: &'a Path,
    /// As the CLI named it. Untrusted.
    pub session: &'a str,
}

impl Left<'_> {
    /// Saves the messages, and returns the turn's name, `CONVERSATION/TURN`. `None` if the CLI left none.
    pub fn save(
        &self,
        workspace: &Workspace,
        earlier: Option<&Earlier>,
        redactor: &Redactor,
    ) -> Result<Option<String>> {
        // Gemini CLI puts only the start of the id into the file's name.
        let id = if self.reviewer == Reviewer::Gemini {
            self.session.get(..8).unwrap_or_default()
        } else {
            self.session
        };
        let Some(path) = Some(id)
            .filter(|id| !id.is_empty())
            .and_then(|id| saved_in(self.home, id))
        else {
            return Ok(None);
        };
        let saved = files::open_regular(&path)
            .and_then(|file| files::read_up_to(&file, limits::FILE_BYTES))
            .at("read", &path)?;
        let Some(rebuilt) = conversation::rebuild(self.reviewer, &saved, &random::uuid(), redactor)
        else {
            return Ok(None);
        };
        let name = earlier
            .and_then(|earlier| earlier.extends.as_ref())
            .map_or_else(random::hex::<8>, |(name, _)| name.clone());
        files::create_private_folder(&folder())?;
        prune();
        let turn = format!("{name}/{}", random::hex::<4>());
        // A draft is made in a scratch folder, which the next save clears if this one is killed.
        let drafts = user::state_folder().join("drafts");
        files::create_private_folder(&drafts)?;
        let scratch = Scratch::within(drafts)?;
        let draft = scratch.path().join("conversation");
        for name in [&turn, &name] {
            let target = file(workspace, self.reviewer, name);
            write_private(&draft, &rebuilt).at("write", &draft)?;
            fs::rename(&draft, &target).at("write", &target)?;
        }
        Ok(Some(turn))
    }
}

/// Not synced: losing a conversation in a crash costs only a follow-up.
fn write_private(path: &Path, text: &str) -> io::Result<()> {
    let mut options = File::options();
    options.write(true).create_new(true).mode(0o600);
    options.open(path)?.write_all(text.as_bytes())
}

fn prune() {
    let entries = fs::read_dir(folder()).into_iter().flatten().flatten();
    let mut saved: Vec<_> = entries
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    saved.sort_by_key(|(time, _)| Reverse(*time));
    for (at, (time, path)) in saved.into_iter().enumerate() {
        if at >= KEEP_MOST || time.elapsed().is_ok_and(|age| age > KEEP_FOR) {
            let _ = fs::remove_file(path);
        }
    }
}
