//! One adapter for each CLI: how it is installed, and the settings and variables that it gets in the jail.

mod claude;
mod codex;
mod gemini;
pub mod hints;
mod install;
mod version;

pub use install::Install;

use crate::error::{Context, Result};
use crate::jail::CommandLog;
use crate::{files, jail};
use extrev_policy::egress::LoginKind;
use extrev_policy::invocation::Invocation;
use extrev_policy::jail_plan::{Access, Grant};
use extrev_policy::reviewer::Reviewer;
use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Nothing listens there. Every socket in the jail arrives connected to the broker, whatever address it is given.
const PROXY: &str = "http://127.0.0.1:9";

/// The folders of one reviewer in one run.
pub struct Room {
    /// The CLI's home. Its commands cannot reach it.
    pub home: PathBuf,
    pub temp: PathBuf,
    /// What extrev hands in, read-only.
    pub given: PathBuf,
    /// Where extrev's own program goes, for a CLI that runs it.
    pub program: PathBuf,
    /// The folder that holds this room and, in a review, the project's copy.
    shared: PathBuf,
}

impl Room {
    pub fn make(folder: &Path) -> Result<Self> {
        let room = Self {
            home: folder.join("home"),
            temp: folder.join("tmp"),
            given: folder.join("given"),
            program: folder.join("extrev"),
            shared: folder.join(".."),
        };
        [&room.home, &room.temp, &room.bin()]
            .into_iter()
            .try_for_each(|folder| files::create_private_folder(folder))?;
        Ok(room)
    }

    /// First on the jail's PATH.
    pub fn bin(&self) -> PathBuf {
        self.given.join("bin")
    }

    pub fn certificate(&self) -> PathBuf {
        self.given.join("ca.pem")
    }
}

/// What a CLI's jail holds. An adapter adds to it.
pub struct Setup {
    pub landlock_abi: u8,
    pub env: Vec<(OsString, OsString)>,
    pub grants: Vec<Grant>,
    /// Each `SKILL.md` in the snapshot.
    pub skills: Vec<PathBuf>,
}

impl Setup {
    /// An environment built from nothing, and the room's own folders beside the `readable` ones.
    pub fn new(
        room: &Room,
        install: &Install,
        path: &[PathBuf],
        mut readable: Vec<Grant>,
        landlock_abi: u8,
    ) -> Result<Self> {
        install.link_interpreter(&room.bin())?;
        readable.extend([
            Grant::new(Access::Read, &room.given),
            Grant::new(Access::Write, &room.temp),
        ]);
        let folders = [room.bin()]
            .into_iter()
            .chain(install.path.clone())
            .chain(path.iter().cloned());
        let path = Vec::from_iter(
            folders
                .map(OsString::from)
                .chain([jail::SYSTEM_PATH.into()]),
        )
        .join(":".as_ref());
        let mut setup = Self {
            landlock_abi,
            env: Vec::new(),
            grants: readable,
            skills: Vec::new(),
        };
        setup
            .set("PATH", path)
            .set("HOME", &room.home)
            .set("TMPDIR", &room.temp)
            .set("LANG", "C.UTF-8");
        // Node stops if it cannot read OpenSSL's config, and git if it cannot read the system's.
        setup
            .set("OPENSSL_CONF", "/dev/null")
            .set("GIT_CONFIG_NOSYSTEM", "1")
            .set("GIT_CONFIG_GLOBAL", "/dev/null");
        Ok(setup)
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Adds the way to the broker, the CLI's home, and all that is particular to the CLI.
    pub fn furnish(
        &mut self,
        room: &Room,
        invocation: &Invocation,
        login: LoginKind,
    ) -> Result<()> {
        self.set("HTTPS_PROXY", PROXY)
            .set("SSL_CERT_FILE", room.certificate())
            .set("NODE_EXTRA_CA_CERTS", room.certificate());
        self.search_every_file(room)?;
        adapter(invocation.reviewer).furnish(self, room, invocation, login)?;
        self.grants.push(Grant::new(Access::Write, &room.home));
        Ok(())
    }

    /// Under any `.git`, even an empty one in `/tmp`, ripgrep skips the tracked files that a `.gitignore` matches.
    /// Claude Code's ripgrep takes no config, but an `.ignore` above the copy outranks those files for every CLI.
    fn search_every_file(&mut self, room: &Room) -> Result<()> {
        let rules = room.shared.join(".ignore");
        match File::create_new(&rules) {
            Ok(mut file) => file.write_all(b"!*\n.extrev\n").at("write", &rules)?,
            // Another member of the panel was first.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error).at("write", &rules),
        }
        self.grants.push(Grant::new(Access::Read, rules));
        Ok(())
    }
}

pub trait Adapter {
    /// Writes the CLI's settings into its new home, and gives it a placeholder for a credential.
    fn furnish(
        &self,
        setup: &mut Setup,
        room: &Room,
        invocation: &Invocation,
        login: LoginKind,
    ) -> Result<()>;

    /// Where in its home the CLI finds the conversation with this id.
    fn conversation_file(&self, id: &str) -> String;

    /// The prompt as this CLI must be given it.
    fn prompt(&self, prompt: String, _schema: &str) -> String {
        prompt
    }

    /// Whether its answer is the file named on its command line, and never what it prints.
    fn answers_in_a_file(&self) -> bool {
        false
    }

    /// What the jail saw of the model's commands, for a CLI that runs commands.
    fn command_log(&self, _room: &Room) -> Option<CommandLog> {
        None
    }

    /// How many of those commands there were.
    fn commands_started(&self, room: &Room) -> Option<u64> {
        Some(self.command_log(room)?.commands.len() as u64)
    }
}

pub fn adapter(reviewer: Reviewer) -> &'static dyn Adapter {
    match reviewer {
        Reviewer::Codex => &codex::Codex,
        Reviewer::Claude => &claude::Claude,
        Reviewer::Gemini => &gemini::Gemini,
    }
}
