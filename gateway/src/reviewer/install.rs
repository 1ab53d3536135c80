//! Finds a CLI as users install it, and what little its jail must read in order to run it.
//!
//! A repository's config can name the program, so nothing found here is run outside a jail. A version manager, which
//! is the user's own, is the exception.

use crate::error::{Context, Error, Result, shown};
use crate::{files, jail};
use extrev_policy::outcome::Cause;
use extrev_policy::reviewer::Reviewer;
use serde_json::Value;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Clone, Debug, Default)]
pub struct Install {
    /// Canonical.
    pub program: PathBuf,
    /// Arguments that come before the CLI's own.
    pub arguments: Vec<OsString>,
    pub readable: Vec<PathBuf>,
    /// A folder of the package's own for the jail's PATH.
    pub path: Option<PathBuf>,
    /// The name in a script's `#!/usr/bin/env` line, and the program that it means.
    pub interpreter: Option<(String, PathBuf)>,
    /// Where the package states it.
    pub version: Option<String>,
}

impl Install {
    /// `tree` is the repository, from which no program is run.
    pub fn find(reviewer: Reviewer, bin: Option<&str>, tree: &Path) -> Result<Self> {
        let named = bin.unwrap_or(reviewer.as_str());
        let unresolved = |why: String| {
            let mend = format!(
                "install it with `npm install -g {}`",
                reviewer.npm_package()
            );
            Error::failed(
                Cause::NotInstalled,
                format!("cannot resolve {reviewer} path: {why}; {mend}"),
            )
        };
        let program = resolve(named, reviewer.as_str(), tree).map_err(|fault| {
            if fault.cause.is_some() {
                fault
            } else {
                unresolved(fault.message)
            }
        })?;
        let program =
            behind_pnpm(&program, reviewer).map_or(Ok(program), |script| outside(script, tree))?;
        let mut install = match package(&program, reviewer) {
            Some((root, version)) => Self {
                version,
                ..from_package(reviewer, program, root)
            },
            None if is_named_for(reviewer, &program) => standalone(program),
            None => {
                let (named, program) = (shown(named), shown(program));
                return Err(Error::failed(
                    Cause::Config,
                    format!("{named} leads to {program}, which is not {reviewer}"),
                ));
            }
        };
        install.program = outside(install.program, tree)?;
        install.readable.push(install.program.clone());
        install.add_interpreter(tree)?;
        Ok(install)
    }

    fn add_interpreter(&mut self, tree: &Path) -> Result<()> {
        let start = start_of(&self.program, 256);
        let line = start
            .strip_prefix("#!")
            .and_then(|rest| rest.lines().next())
            .unwrap_or_default();
        let mut words = line
            .split_whitespace()
            .filter(|word| !word.starts_with('-'));
        let missing = |name: &str, fault| {
            Error::failed(
                Cause::NotInstalled,
                format!("{} needs {}: {fault}", shown(&self.program), shown(name)),
            )
        };
        match (words.next(), words.next()) {
            // The system's interpreters come with their libraries. Node is one file, and its version matters.
            (Some(env), Some(name)) if env.ends_with("/env") && !name.contains('/') => {
                if name == "node" || which::which_in(name, Some(jail::SYSTEM_PATH), "/").is_err() {
                    let program =
                        resolve(name, name, tree).map_err(|fault| missing(name, fault))?;
                    self.readable.push(program.clone());
                    self.interpreter = Some((name.into(), program));
                }
            }
            (Some(path), _) => {
                // A script must not win a grant for just any file by naming it here.
                let is_program = |program: &PathBuf| start_of(program, 4).starts_with("\x7fELF");
                let program = outside(path.into(), tree).map_err(|fault| missing(path, fault))?;
                self.readable.extend(Some(program).filter(is_program));
            }
            (None, _) => {}
        }
        Ok(())
    }

    pub fn link_interpreter(&self, bin: &Path) -> Result<()> {
        let Some((name, program)) = &self.interpreter else {
            return Ok(());
        };
        std::os::unix::fs::symlink(program, bin.join(name)).at("link", program)
    }

    pub fn argv(&self, arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
        [self.program.clone().into()]
            .into_iter()
            .chain(self.arguments.clone())
            .chain(arguments)
            .collect()
    }
}

/// The real file behind a path or a name on PATH, which is expected to be the program `name`.
fn resolve(named: &str, name: &str, tree: &Path) -> Result<PathBuf> {
    let found = if named.contains('/') {
        tree.join(named)
    } else {
        on_path(named)?
    };
    let real = outside(found.clone(), tree)?;
    let Some(manager) = manager_of(&found, &real).filter(|_| found.ends_with(name)) else {
        return Ok(real);
    };
    // Its name comes from the table below and its place from the user's PATH, never from the repository. It is asked
    // from `/`, where no project's settings can send it elsewhere.
    let manager = outside(on_path(manager)?, tree)?;
    let needed = [
        "HOME", "PATH", "XDG_", "MISE_", "VOLTA_", "ASDF_", "NODENV_",
    ];
    let is_needed = |variable: &OsString| {
        needed
            .iter()
            .any(|start| variable.as_bytes().starts_with(start.as_bytes()))
    };
    let answer = Command::new(&manager)
        .arg("which")
        .arg(name)
        .env_clear()
        .envs(std::env::vars_os().filter(|(variable, _)| is_needed(variable)))
        .current_dir("/")
        .stdin(Stdio::null())
        .output()
        .at("run", &manager)?;
    let path = crate::git::as_path(answer.stdout.trim_ascii());
    if answer.status.success() && path.is_absolute() {
        return outside(path.into(), tree);
    }
    Err(Error::usage(format!(
        "`{} which {}` names no program",
        shown(manager),
        shown(name)
    )))
}

fn on_path(name: &str) -> Result<PathBuf> {
    which::which_global(name).map_err(|_| Error::usage(format!("{} is not on PATH", shown(name))))
}

/// A shim picks its program by the name that it is run under, which the jail could not follow.
fn manager_of(found: &Path, real: &Path) -> Option<&'static str> {
    let owner = found
        .parent()
        .filter(|folder| folder.ends_with("shims"))
        .and_then(Path::parent)
        .and_then(Path::file_name);
    let owner = owner.unwrap_or_default().to_string_lossy();
    ["mise", "volta", "asdf", "nodenv"]
        .into_iter()
        .find(|manager| {
            real.ends_with(manager)
                || real.ends_with(format!("{manager}-shim"))
                || owner.trim_start_matches('.') == *manager
        })
}

/// The canonical form of a program's path, unless the path or its target lies in the repository.
fn outside(path: PathBuf, tree: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().at("open", &path)?;
    let folder = path
        .parent()
        .and_then(|folder| folder.canonicalize().ok())
        .unwrap_or_default();
    if real.starts_with(tree) || folder.starts_with(tree) {
        let mend = "a reviewer must be installed outside it";
        return Err(Error::failed(
            Cause::Config,
            format!("{} is inside the repository; {mend}", shown(path)),
        ));
    }
    if real.is_file() {
        Ok(real)
    } else {
        Err(Error::usage(format!("{} is not a file", shown(real))))
    }
}

fn start_of(path: &Path, bytes: u64) -> String {
    let start = files::open_regular(path).and_then(|file| files::read_up_to(&file, bytes));
    String::from_utf8_lossy(&start.unwrap_or_default()).into_owned()
}

/// pnpm installs a shell script that runs the package's own, named relative to itself.
fn behind_pnpm(program: &Path, reviewer: Reviewer) -> Option<PathBuf> {
    let script = Some(start_of(program, 8192)).filter(|start| start.starts_with("#!/bin/sh"))?;
    let mut paths = script
        .split('"')
        .filter_map(|quoted| quoted.strip_prefix("$basedir/"));
    Some(program.with_file_name(paths.find(|path| path.contains(reviewer.npm_package()))?))
}

/// The npm package that holds a program, and its version.
fn package(program: &Path, reviewer: Reviewer) -> Option<(PathBuf, Option<String>)> {
    program.ancestors().skip(1).take(3).find_map(|folder| {
        let manifest: Value =
            serde_json::from_str(&start_of(&folder.join("package.json"), 1 << 20)).ok()?;
        let mut entries = manifest["bin"]
            .as_object()
            .into_iter()
            .flat_map(|bin| bin.values())
            .chain([&manifest["bin"]]);
        let is_entry = is_named_for(reviewer, program)
            || entries.any(|entry| entry.as_str().is_some_and(|e| folder.join(e) == program));
        (manifest["name"] == reviewer.npm_package() && is_entry)
            .then(|| (folder.into(), manifest["version"].as_str().map(Into::into)))
    })
}

fn from_package(reviewer: Reviewer, program: PathBuf, root: PathBuf) -> Install {
    let (arch, npm_arch) = if cfg!(target_arch = "aarch64") {
        ("aarch64", "arm64")
    } else {
        ("x86_64", "x64")
    };
    // The entry is only a launcher for the binary in a platform's package, which is found as Node would find it.
    let platform = format!("node_modules/{}-linux-{npm_arch}", reviewer.npm_package());
    let mut homes = root
        .ancestors()
        .map(|folder| folder.join(&platform))
        .chain([root.clone()]);
    let native = match reviewer {
        Reviewer::Codex => format!("vendor/{arch}-unknown-linux-musl/bin/codex"),
        Reviewer::Claude => "claude".into(),
        Reviewer::Gemini => {
            return Install {
                program,
                readable: vec![root],
                ..Install::default()
            };
        }
    };
    match homes.find_map(|home| home.join(&native).canonicalize().ok()) {
        Some(native) => standalone(native),
        None => Install {
            program,
            readable: vec![root.clone()],
            ..Install::default()
        },
    }
}

/// A binary's folder may be the home folder, so only a layout that says it is codex's own is granted whole.
fn standalone(program: PathBuf) -> Install {
    let root = program
        .ancestors()
        .nth(2)
        .filter(|root| root.join("codex-package.json").is_file());
    let manifest = root.and_then(|root| {
        serde_json::from_str::<Value>(&start_of(&root.join("codex-package.json"), 65_536)).ok()
    });
    let host =
        Some(program.with_file_name("codex-code-mode-host")).filter(|host| !host.is_symlink());
    let parts = root.into_iter().flat_map(|root| {
        ["bin", "codex-path", "codex-resources", "codex-package.json"].map(|p| root.join(p))
    });
    Install {
        readable: parts
            .filter(|part| !part.is_symlink())
            .chain(host)
            .collect(),
        path: root.map(|root| root.join("codex-path")),
        version: manifest.and_then(|manifest| Some(manifest["version"].as_str()?.into())),
        program,
        ..Install::default()
    }
}

/// `codex`, `codex.js`, a release such as `codex-x86_64-unknown-linux-musl`, or Claude Code's `claude/versions/N`.
fn is_named_for(reviewer: Reviewer, program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let suffix = name.strip_prefix(reviewer.as_str());
    suffix.is_some_and(|suffix| matches!(suffix, "" | ".js" | ".exe") || suffix.contains("-linux"))
        || program
            .parent()
            .is_some_and(|folder| folder.ends_with(format!("{reviewer}/versions")))
}
