//! A CLI's version, asked for in a jail and remembered until its file changes.

use super::{Install, Room, Setup};
use crate::error::Result;
use crate::jail::{self, Ending, Tail};
use crate::scratch::Scratch;
use crate::{files, user};
use extrev_policy::hash;
use extrev_policy::jail_plan::{Access, Grant, JailPlan, Profile};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

const UNKNOWN: &str = "unknown";
const TIME_LIMIT: Duration = Duration::from_secs(5);

impl Install {
    /// `unknown` where it cannot be had, which fails nothing.
    pub fn version(&self, protected: &[PathBuf]) -> String {
        if let Some(stated) = &self.version {
            return number_in(stated).unwrap_or(UNKNOWN).into();
        }
        let Ok(file) = self.program.metadata() else {
            return UNKNOWN.into();
        };
        let stamp = format!(
            "{} {} {}.{} ",
            file.ino(),
            file.len(),
            file.ctime(),
            file.ctime_nsec()
        );
        let folder = user::cache_folder().join("versions");
        let cache = folder.join(&hash::of(self.program.as_os_str().as_bytes())[..32]);
        if let Some(version) = fs::read_to_string(&cache)
            .ok()
            .and_then(|cached| Some(cached.strip_prefix(&stamp)?.strip_suffix('\n')?.into()))
        {
            return version;
        }
        let Ok(Some(said)) = self.ask(protected) else {
            return UNKNOWN.into();
        };
        let version = number_in(&said).unwrap_or(UNKNOWN);
        // Without a cache it is only asked again.
        let _ = files::create_private_folder(&folder)
            .map(|()| fs::write(&cache, format!("{stamp}{version}\n")));
        version.into()
    }

    fn ask(&self, protected: &[PathBuf]) -> Result<Option<String>> {
        let scratch = Scratch::new()?;
        let room = Room::make(scratch.path())?;
        let readable = jail::read_grants(&self.readable, protected);
        let Setup {
            landlock_abi,
            env,
            mut grants,
            ..
        } = Setup::new(&room, self, &[], readable, jail::landlock_abi()?)?;
        grants.push(Grant::new(Access::Write, &room.home));
        let (argv, cwd) = (self.argv(["--version".into()]), room.home.into());
        let plan = JailPlan {
            profile: Profile::Command,
            landlock_abi,
            grants,
            argv,
            env,
            cwd,
            stdin: "/dev/null".into(),
        };
        let mut said = Tail::default();
        let (ending, _) = jail::run_briefly(&plan, TIME_LIMIT, &mut |output| said.push(output))?;
        Ok(matches!(ending, Ending::Exited(_)).then(|| said.text()))
    }
}

/// The first word that looks like a version. Nothing else that the CLI said is kept.
fn number_in(text: &str) -> Option<&str> {
    let plain = |word: &str| {
        word.len() <= 32
            && word
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b".-+".contains(&b))
    };
    let mut words = text
        .split_whitespace()
        .map(|word| word.trim_start_matches('v'));
    words.find(|word| {
        word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.') && plain(word)
    })
}
