//! A scratch user with a home, a git repository and a vendor of their own. Nothing of the real user's gets in.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Cli, Freshness, Login, Vendor, clis};

pub const OPENAI_KEY: &str = "made-up-openai-key-4c1d9e07b2a6";
pub const ANTHROPIC_KEY: &str = "made-up-anthropic-key-83f5a0d17c4e";
pub const GEMINI_KEY: &str = "made-up-gemini-key-6b29e8f3d051";

const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const FOLDERS: [(&str, &str); 7] = [
    ("HOME", "home"),
    ("XDG_CONFIG_HOME", "home/.config"),
    ("XDG_CACHE_HOME", "home/.cache"),
    ("XDG_DATA_HOME", "home/.local/share"),
    ("XDG_STATE_HOME", "home/.local/state"),
    ("XDG_RUNTIME_DIR", "run"),
    ("TMPDIR", "tmp"),
];

pub struct Project {
    pub vendor: Vendor,
    env: BTreeMap<String, OsString>,
    root: PathBuf,
    _scratch: TempDir,
}

impl Default for Project {
    fn default() -> Self {
        Self::new()
    }
}

impl Project {
    /// An empty repository on `main`, and an API key for each vendor.
    pub fn new() -> Self {
        Self::under(env::temp_dir())
    }

    /// The same, for a test in which it matters where the checkout is.
    pub fn under(parent: impl AsRef<Path>) -> Self {
        let scratch = tempfile::Builder::new()
            .prefix("extrev-test-")
            .tempdir_in(parent)
            .unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let vendor = Vendor::start();
        let env = vendor
            .env()
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        let mut project = Project {
            vendor,
            env,
            root,
            _scratch: scratch,
        };
        for (name, folder) in FOLDERS {
            let folder = project.root.join(folder);
            fs::create_dir_all(&folder).unwrap();
            fs::set_permissions(&folder, Permissions::from_mode(0o700)).unwrap();
            project.set_env(name, folder);
        }
        for cli in Cli::ALL {
            let (name, key) = api_key(cli);
            project.set_env(name, key);
        }
        project.set_env("LANG", "C.UTF-8");
        project.set_env("GIT_CONFIG_NOSYSTEM", "1");
        project.write_home(
            ".gitconfig",
            "[user]\nname = Test\nemail = test@example.test\n",
        );
        fs::create_dir(project.repo()).unwrap();
        project.git(&["init", "--quiet", "--initial-branch=main"]);
        project
    }

    /// Holds all the other folders, and whatever a test wants outside both the repository and the home.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn repo(&self) -> PathBuf {
        self.root.join("repo")
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn tmp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// First on PATH, so a program here takes the place of a real CLI.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
    }

    pub fn unset_env(&mut self, name: &str) {
        self.env.remove(name);
    }

    /// Writes a file in the repository, making its folders.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        put(self.repo().join(path), content.as_ref(), 0o644)
    }

    pub fn write_home(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        put(self.home().join(path), content.as_ref(), 0o600)
    }

    /// Puts an executable in [`Project::bin`].
    pub fn write_program(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let draft = put(self.root.join("draft").join(name), content.as_ref(), 0o644);
        let path = self.bin().join(name);
        // Another test's fork could inherit a descriptor opened here for writing, and exec would then get ETXTBSY.
        assert!(
            Command::new("install")
                .arg("-D")
                .arg(draft)
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.repo().join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Runs git in the repository and returns what it printed, less the last newline.
    pub fn git(&self, args: &[&str]) -> String {
        let output = self
            .isolated("git", env::var_os("PATH").unwrap_or_default())
            .args(args)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        str::from_utf8(&output.stdout)
            .unwrap()
            .trim_end()
            .to_owned()
    }

    /// Commits everything that git does not ignore, and returns the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Leaves the CLI with a subscription login and no API key.
    pub fn sign_in(&mut self, cli: Cli, freshness: Freshness) -> Login {
        self.unset_env(api_key(cli).0);
        let login = self.vendor.issue_login(cli.wire(), freshness);
        self.write_home(self.login_file(cli), login.stored().to_string());
        login
    }

    /// Leaves the CLI with no credential at all.
    pub fn sign_out(&mut self, cli: Cli) {
        self.unset_env(api_key(cli).0);
        let _ = fs::remove_file(self.login_file(cli));
    }

    pub fn login_file(&self, cli: Cli) -> PathBuf {
        self.home().join(match cli {
            Cli::Codex => ".codex/auth.json",
            Cli::Claude => ".claude/.credentials.json",
            Cli::Gemini => ".gemini/oauth_creds.json",
        })
    }

    /// The program as this user would run it from the repository, with the real CLIs on PATH and no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let first = [
            self.bin(),
            clis::bin(),
            clis::node().parent().unwrap().to_owned(),
        ];
        self.isolated(
            program,
            env::join_paths(first.into_iter().chain(SYSTEM_PATH.map(PathBuf::from))).unwrap(),
        )
    }

    fn isolated(&self, program: impl AsRef<OsStr>, path: OsString) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", path)
            .envs(&self.env)
            .current_dir(self.repo())
            .stdin(Stdio::null());
        command
    }
}

/// The variable and the value of the key that a new project has for this CLI.
pub fn api_key(cli: Cli) -> (&'static str, &'static str) {
    match cli {
        Cli::Codex => ("CODEX_API_KEY", OPENAI_KEY),
        Cli::Claude => ("ANTHROPIC_API_KEY", ANTHROPIC_KEY),
        Cli::Gemini => ("GEMINI_API_KEY", GEMINI_KEY),
    }
}

fn put(path: PathBuf, content: &[u8], mode: u32) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
    path
}
