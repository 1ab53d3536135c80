//! What the stop hook remembers about a project, kept in the user's state folder where no commit can change it.

use super::commits::Look;
use crate::error::{Context, Result};
use crate::{files, user};
use extrev_policy::hash;
use serde::{Deserialize, Serialize};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const MAX_CONTENTS: usize = 1000;
const MAX_SESSIONS: usize = 50;

pub struct Memory {
    file: PathBuf,
    session: String,
}

/// Oldest first.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    project: Project,
    sessions: Vec<(String, Session)>,
}

/// What holds for all sessions.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Project {
    /// The hashes of the changes that are dealt with, oldest first.
    pub contents: Vec<String>,
    /// Commits made after this are still to be reviewed.
    pub look: Option<Look>,
    /// Commits that were left on other branches, and that the user was told of. They are reviewed once HEAD has them.
    #[serde(default)]
    pub waiting: Vec<String>,
}

/// One conversation of one agent.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    /// Blocks in a row.
    pub rounds: u8,
    /// The reasons for not reviewing that have been given since the last review.
    pub said: Vec<String>,
}

impl Memory {
    pub fn of(tree: &Path, session: &str) -> Self {
        let file = user::state_folder()
            .join("hooks")
            .join(&hash::of(tree.as_os_str().as_bytes())[..32]);
        Self {
            file,
            session: hash::of(session)[..16].into(),
        }
    }

    /// Changes what is known of the project and of this session. `change` may be called twice.
    pub fn update<T>(&self, change: impl Fn(&mut Project, &mut Session) -> T) -> Result<T> {
        // Most calls change nothing, and so need neither a lock nor a write.
        if let (result, None) = self.apply(&change) {
            return Ok(result);
        }
        files::create_private_folder(self.file.parent().unwrap_or(&self.file))?;
        let _lock = files::lock(&files::beside(&self.file, ".lock"))?;
        let (result, changed) = self.apply(&change);
        if let Some(stored) = changed {
            files::replace(
                &self.file,
                serde_json::to_vec(&stored).step("encode the hook's state")?,
                0o600,
            )?;
        }
        Ok(result)
    }

    fn apply<T>(&self, change: impl Fn(&mut Project, &mut Session) -> T) -> (T, Option<Stored>) {
        // A damaged file costs one more review, and is then written anew.
        let bytes = files::read(&self.file, 1 << 20)
            .ok()
            .flatten()
            .unwrap_or_default();
        let before: Stored = serde_json::from_slice(&bytes).unwrap_or_default();
        let Stored {
            mut project,
            mut sessions,
        } = before.clone();
        let old = sessions
            .iter()
            .find(|(id, _)| *id == self.session)
            .map(|(_, old)| old.clone())
            .unwrap_or_default();
        let mut session = old.clone();
        let result = change(&mut project, &mut session);
        if session != old {
            sessions.retain(|(id, _)| *id != self.session);
            sessions.push((self.session.clone(), session));
        }
        project
            .contents
            .drain(..project.contents.len().saturating_sub(MAX_CONTENTS));
        sessions.drain(..sessions.len().saturating_sub(MAX_SESSIONS));
        (
            result,
            Some(Stored { project, sessions }).filter(|after| *after != before),
        )
    }
}
