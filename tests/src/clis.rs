//! The real CLIs and the official MCP client at their pinned versions, installed from npm on first use.
//!
//! They live in the temp folder, or under `EXTREV_TEST_CLIS`. The jail treats the checkout and the home folder
//! specially and some tests run as another user, so neither of those would do.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::Wire;

const PINS: &str = include_str!("../clis/package.json");
const MCP_PINS: &str = include_str!("../clis/mcp-client/package.json");
const MCP_CLIENT: &str = include_str!("../clis/mcp-client/client.mjs");
/// Written last, so that an interrupted install is done again.
const COMPLETE: &str = "complete";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Codex,
    Claude,
    Gemini,
}

impl Cli {
    pub const ALL: [Cli; 3] = [Cli::Codex, Cli::Claude, Cli::Gemini];

    pub fn name(self) -> &'static str {
        match self {
            Cli::Codex => "codex",
            Cli::Claude => "claude",
            Cli::Gemini => "gemini",
        }
    }

    pub fn wire(self) -> Wire {
        match self {
            Cli::Codex => Wire::OpenAi,
            Cli::Claude => Wire::Anthropic,
            Cli::Gemini => Wire::Gemini,
        }
    }

    /// The command as npm puts it on PATH: a link into the package.
    pub fn path(self) -> PathBuf {
        bin().join(self.name())
    }

    pub fn version(self) -> String {
        let package = match self {
            Cli::Codex => "@openai/codex",
            Cli::Claude => "@anthropic-ai/claude-code",
            Cli::Gemini => "@google/gemini-cli",
        };
        let pins: serde_json::Value = serde_json::from_str(PINS).unwrap();
        pins["dependencies"][package].as_str().unwrap().to_owned()
    }
}

pub fn node_modules() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| installed(&[("package.json", PINS)], finish_clis).join("node_modules"));
    &FOLDER
}

/// The folder to put on PATH.
pub fn bin() -> PathBuf {
    node_modules().join(".bin")
}

/// The binary behind npm's `codex` launcher.
pub fn native_codex() -> PathBuf {
    let arch = env::consts::ARCH;
    let npm_arch = if arch == "x86_64" { "x64" } else { "arm64" };
    node_modules().join(format!(
        "@openai/codex-linux-{npm_arch}/vendor/{arch}-unknown-linux-musl/bin/codex"
    ))
}

/// Node itself. A version manager's shim would stop working under a scratch home.
pub fn node() -> &'static Path {
    static NODE: LazyLock<PathBuf> = LazyLock::new(|| {
        run(Command::new("node").args(["-p", "process.execPath"]))
            .trim_end()
            .into()
    });
    &NODE
}

/// A program for Node that drives the official MCP SDK's client.
pub fn mcp_client() -> PathBuf {
    installed(
        &[("package.json", MCP_PINS), ("client.mjs", MCP_CLIENT)],
        |_| (),
    )
    .join("client.mjs")
}

/// A folder with these files and the packages that they name.
fn installed(files: &[(&str, &str)], finish: fn(&Path)) -> PathBuf {
    let cache = env::var_os("EXTREV_TEST_CLIS").map_or_else(default_cache, PathBuf::from);
    let mut hasher = DefaultHasher::new();
    files
        .iter()
        .for_each(|(_, content)| hasher.write(content.as_bytes()));
    let folder = cache.join(format!("{:016x}", hasher.finish()));
    if !folder.join(COMPLETE).exists() {
        fs::create_dir_all(&folder).unwrap();
        let lock = File::create(folder.join("lock")).unwrap();
        lock.lock().unwrap();
        if !folder.join(COMPLETE).exists() {
            install(&folder, files);
            finish(&folder);
            run(Command::new("chmod").args(["-R", "a+rX"]).arg(&folder));
            File::create(folder.join(COMPLETE)).unwrap();
        }
    }
    folder.canonicalize().unwrap()
}

fn default_cache() -> PathBuf {
    let uid = fs::metadata("/proc/self").unwrap().uid();
    let cache = env::temp_dir().join(format!("extrev-test-clis-{uid}"));
    DirBuilder::new()
        .recursive(true)
        .mode(0o755)
        .create(&cache)
        .unwrap();
    // The name can be guessed, and the tests execute what they find there.
    let found = fs::symlink_metadata(&cache).unwrap();
    assert!(
        found.is_dir() && found.uid() == uid && found.mode() & 0o022 == 0,
        "{} is not this user's alone; set EXTREV_TEST_CLIS to another folder",
        cache.display()
    );
    run(Command::new("chmod").arg("a+rx").arg(&cache));
    cache
}

fn install(folder: &Path, files: &[(&str, &str)]) {
    let _ = fs::remove_dir_all(folder.join("node_modules"));
    files
        .iter()
        .for_each(|(name, content)| fs::write(folder.join(name), content).unwrap());
    // npm versions disagree on whether install scripts run, so none does.
    let options = [
        "install",
        "--omit=dev",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
    ];
    run(Command::new("npm").args(options).current_dir(folder));
}

fn finish_clis(folder: &Path) {
    let modules = folder.join("node_modules");
    // The one install script that is needed.
    run(Command::new(node())
        .arg("install.cjs")
        .current_dir(modules.join("@anthropic-ai/claude-code")));

    // The native binaries are optional dependencies, whose failed download npm does not report.
    let home = tempfile::tempdir().unwrap();
    for cli in Cli::ALL {
        let mut command = Command::new(modules.join(".bin").join(cli.name()));
        command
            .arg("--version")
            .env_clear()
            .env("PATH", node().parent().unwrap())
            .env("HOME", home.path());
        let printed = run(&mut command);
        assert!(
            printed.contains(&cli.version()),
            "{} is at {printed}, not {}",
            cli.name(),
            cli.version()
        );
    }
}

fn run(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output();
    let output = output
        .unwrap_or_else(|error| panic!("{command:?}: {error}; the tests need Node 20 and npm"));
    assert!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}
