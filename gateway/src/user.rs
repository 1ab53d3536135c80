//! The user's own folders and config, which are trusted.

use crate::error::{Error, Result, shown};
use crate::files;
use extrev_policy::user_config::UserConfig;
use std::env;
use std::path::PathBuf;

pub fn home() -> PathBuf {
    let home = env::home_dir().unwrap_or_else(|| "/".into());
    home.canonicalize().unwrap_or(home)
}

/// The folder in `variable`, or else `default` under the home folder. A relative one would be in the repository.
pub fn folder(variable: &str, default: &str) -> PathBuf {
    env::var_os(variable)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .unwrap_or_else(|| home().join(default))
}

/// A variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub fn config_folder() -> PathBuf {
    folder("XDG_CONFIG_HOME", ".config").join("extrev")
}

pub fn state_folder() -> PathBuf {
    folder("XDG_STATE_HOME", ".local/state").join("extrev")
}

pub fn cache_folder() -> PathBuf {
    folder("XDG_CACHE_HOME", ".cache").join("extrev")
}

pub fn config_file() -> PathBuf {
    config_folder().join("config.toml")
}

pub fn config() -> Result<UserConfig> {
    let path = config_file();
    let Some(bytes) = files::read(&path, 1 << 20)? else {
        return Ok(UserConfig::default());
    };
    UserConfig::parse(&bytes).map_err(|fault| Error::usage(format!("{} {fault}", shown(&path))))
}

/// Where the user's settings, logins and records live, as far as they exist. No jail may read them. Canonical.
pub fn private_folders() -> Vec<PathBuf> {
    let of_clis = ["CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"]
        .into_iter()
        .flat_map(env::var_os);
    let folders = [home(), config_folder(), state_folder(), cache_folder()]
        .into_iter()
        .chain(of_clis.map(PathBuf::from));
    folders.flat_map(|folder| folder.canonicalize()).collect()
}
