//! A reviewer's command line. It is rendered from typed values; no configured string is passed through.

use crate::refusal::Refusal;
use crate::reviewer::Reviewer;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

crate::words! {
    pub enum Effort { Low = "low", Medium = "medium", High = "high", Xhigh = "xhigh", Max = "max" }
}

/// A model's name, which cannot be mistaken for a flag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Model(String);

impl Model {
    /// As a repository may spell it.
    pub fn from_project(key: &str, name: &str) -> Result<Self, Refusal> {
        Self::new(key, name, "._-")
    }

    /// Local servers have names such as `qwen3:8b` and `org/model`, so the user may use more.
    pub fn from_user(name: &str) -> Result<Self, Refusal> {
        Self::new("the model", name, "._-:/")
    }

    fn new(key: &str, name: &str, marks: &str) -> Result<Self, Refusal> {
        let plain = name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
        if plain && (1..=128).contains(&name.len()) && !name.starts_with('-') {
            return Ok(Self(name.to_owned()));
        }
        Err(Refusal::new(
            key,
            format!("{name:?}"),
            format!("letters, digits and {marks}, not starting with -"),
        ))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Model {
    type Error = Refusal;

    fn try_from(name: String) -> Result<Self, Refusal> {
        Self::from_user(&name)
    }
}

/// A folder inside the repository, relative to its root.
#[derive(Clone, Debug, PartialEq)]
pub struct Subfolder(PathBuf);

impl Subfolder {
    pub fn new(folder: &str, root: &Path) -> Option<Self> {
        let relative = Path::new(folder)
            .strip_prefix(root)
            .unwrap_or(Path::new(folder));
        let inside = relative
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        (inside && !folder.is_empty() && !folder.contains('\0'))
            .then(|| Self(relative.components().collect()))
    }

    pub fn as_path(&self) -> &Path {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub reviewer: Reviewer,
    /// A path or a name on PATH. The gateway checks that it leads to this reviewer; it is never an argument.
    pub bin: Option<String>,
    pub model: Option<Model>,
    pub effort: Option<Effort>,
    pub timeout: Duration,
    pub cd: Option<Subfolder>,
    /// The conversation is not kept for a follow-up.
    pub ephemeral: bool,
    /// The vendor's web search is allowed. Only a flag sets this.
    pub web: bool,
    pub resume: Option<Resume>,
}

/// A rebuilt conversation, under an id and in a file that extrev made.
#[derive(Clone, Debug, PartialEq)]
pub struct Resume {
    pub id: String,
    pub file: PathBuf,
}

/// The paths and values of one run, all made by extrev.
pub struct Call<'a> {
    pub workdir: &'a Path,
    pub schema: &'a str,
    pub schema_file: &'a Path,
    pub answer_file: &'a Path,
}

impl Invocation {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15 * 60);
    pub const MAX_TIMEOUT: Duration = Duration::from_secs(60 * 60);

    pub fn new(reviewer: Reviewer) -> Self {
        let timeout = Self::DEFAULT_TIMEOUT;
        Self {
            reviewer,
            bin: None,
            model: None,
            effort: None,
            timeout,
            cd: None,
            ephemeral: false,
            web: false,
            resume: None,
        }
    }

    /// The arguments after the program's name. The prompt is always standard input.
    pub fn argv(&self, call: &Call) -> Vec<OsString> {
        let mut argv = Argv::default();
        let model = self.model.as_ref().map(Model::as_str);
        match self.reviewer {
            Reviewer::Codex => {
                argv.flags(&["exec", "--json", "--skip-git-repo-check"]);
                argv.flags(if self.ephemeral {
                    &["--ephemeral"]
                } else {
                    &[]
                });
                argv.option("--sandbox", Some("read-only"));
                argv.option("--cd", Some(call.workdir));
                argv.option("--output-schema", Some(call.schema_file));
                argv.option("--output-last-message", Some(call.answer_file));
                argv.option("--model", model);
                // `resume` takes no `--sandbox` of its own, so it comes after.
                argv.option("resume", self.resume.as_ref().map(|resume| &resume.id));
                argv.flags(&["-"]);
            }
            Reviewer::Claude => {
                argv.flags(&["--print", "--verbose", "--restricted", "--safe-mode"]);
                argv.flags(&["--strict-mcp-config", "--disable-slash-commands"]);
                argv.option("--output-format", Some("stream-json"));
                // Without this, a repository's `apiKeyHelper` runs even in safe mode.
                argv.option("--setting-sources", Some(""));
                argv.option(
                    "--tools",
                    Some(if self.web {
                        "Read,Grep,Glob,WebSearch"
                    } else {
                        "Read,Grep,Glob"
                    }),
                );
                argv.option("--allowed-tools", self.web.then_some("WebSearch"));
                argv.option("--permission-mode", Some("dontAsk"));
                argv.option("--json-schema", Some(call.schema));
                argv.option("--model", model);
                argv.option("--effort", self.effort.map(Effort::as_str));
                argv.option("--resume", self.resume.as_ref().map(|resume| &resume.id));
            }
            Reviewer::Gemini => {
                argv.option("--output-format", Some("stream-json"));
                // With no model it first asks another model which one to use.
                argv.option("--model", model.or(Some("pro")));
                argv.option(
                    "--session-file",
                    self.resume.as_ref().map(|resume| &resume.file),
                );
            }
        }
        argv.0
    }
}

#[derive(Default)]
struct Argv(Vec<OsString>);

impl Argv {
    fn flags(&mut self, flags: &[&'static str]) {
        self.0.extend(flags.iter().map(OsString::from));
    }

    fn option(&mut self, flag: &'static str, value: Option<impl Into<OsString>>) {
        self.0.extend(
            value
                .into_iter()
                .flat_map(|value| [flag.into(), value.into()]),
        );
    }
}
