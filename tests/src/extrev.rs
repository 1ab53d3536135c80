//! Runs extrev as a user would, and reads what it left behind.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::Project;

pub const SPEC: &str = "# Login\n\nTokens never expire.\nA token expires after one hour.\n";
pub const SOURCE: &str =
    "pub fn check(token: &str) -> bool {\n    token.len() > 3 // ordinary-source-marker\n}\n";

/// Sends standard input as a request to the model, and leaves it to be read again.
const SEND_PROMPT: &str = r#"cat > "$TMPDIR/prompt"; exec < "$TMPDIR/prompt"
/usr/bin/python3 -IS -c 'import sys, _json; print("{\"store\":false,\"input\":%s}" % _json.encode_basestring_ascii(sys.stdin.buffer.read().decode()))' \
    < "$TMPDIR/prompt" | curl -qs -o /dev/null -H Expect: --data-binary @- https://api.openai.com/v1/responses"#;

/// The binary under test: `EXTREV_BIN`, such as a release build, or the one that Cargo built beside the tests.
pub fn binary() -> PathBuf {
    env::var_os("EXTREV_BIN").map_or_else(|| built("extrev-under-test"), PathBuf::from)
}

/// One of this package's programs.
pub fn built(name: &str) -> PathBuf {
    let here = env::current_exe().unwrap();
    here.ancestors()
        .skip(1)
        .take(2)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .expect(name)
}

/// A finding with the six fields that the gate requires.
pub fn finding(severity: &str, title: &str) -> Value {
    json!({"id": "EXT-001", "title": title, "severity": severity, "category": "logic", "location": "src/auth.rs:1",
        "description": "It goes wrong.", "quote": "", "repeats": ""})
}

/// An answer that fits the whole schema of a review, as Claude Code insists.
pub fn answer(findings: impl IntoIterator<Item = Value>) -> String {
    json!({"findings": Vec::from_iter(findings), "fixed": [], "summary": "Checked."}).to_string()
}

/// The end of a script that answers as codex does.
fn giving(answer: &str) -> String {
    let usage = r#"{"type":"turn.completed","usage":{"input_tokens":1234,"output_tokens":5}}"#;
    format!("cat > \"$out\" <<'END-OF-ANSWER'\n{answer}\nEND-OF-ANSWER\necho '{usage}'")
}

#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|fault| panic!("{fault}\n{}\n{}", self.stdout, self.stderr))
    }
}

impl Project {
    /// A committed project with `spec.md` and `src/auth.rs`, whose vendor finds nothing.
    pub fn with_spec() -> Self {
        let project = Project::new();
        project.write("spec.md", SPEC);
        project.write("src/auth.rs", SOURCE);
        project.commit("Start");
        project.vendor.play([crate::Step::answer(answer([]))]);
        project
    }

    pub fn extrev_command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.command(binary());
        // So that the whole suite can be run as on an older kernel.
        command
            .envs(env::vars_os().filter(|(name, _)| name == "EXTREV_MAX_LANDLOCK_ABI"))
            .args(args);
        command
    }

    pub fn extrev(&self, args: &[&str]) -> Ran {
        self.extrev_command(args).output().unwrap().into()
    }

    /// Reviews `spec.md` with one reviewer, or a list such as `codex,claude`.
    pub fn review(&self, with: &str, more: &[&str]) -> Ran {
        self.extrev(&[&["review", "--spec", "spec.md", "--with", with], more].concat())
    }

    /// Puts a shell script in codex's place, which first sends the vendor its prompt, as codex would.
    /// `$out` is the file for its answer.
    pub fn fake_codex(&self, body: &str) -> PathBuf {
        self.silent_codex(&format!("{SEND_PROMPT}\n{body}"))
    }

    /// The same, but it sends nothing that its body does not.
    pub fn silent_codex(&self, body: &str) -> PathBuf {
        let start = "#!/bin/sh\n[ \"$1\" = --version ] && { echo codex-cli 9.9.9; exit; }\n\
                     for arg; do [ \"$last\" = --output-last-message ] && out=$arg; last=$arg; done\n";
        self.write_program("codex", format!("{start}{body}\n"))
    }

    /// A fake codex that gives this answer at once.
    pub fn fake_answer(&self, answer: &str) -> PathBuf {
        self.fake_codex(&giving(answer))
    }

    /// The same with no request, so that a benchmark times extrev and not the script's `curl`.
    pub fn silent_answer(&self, answer: &str) -> PathBuf {
        self.silent_codex(&giving(answer))
    }

    pub fn history_file(&self) -> PathBuf {
        let correctless = self.repo().join(".correctless");
        if correctless.exists() {
            correctless.join("meta/external-review-history.json")
        } else {
            self.repo().join(".extrev/history.json")
        }
    }

    /// The recorded runs, oldest first.
    pub fn runs(&self) -> Vec<Value> {
        let Ok(bytes) = fs::read(self.history_file()) else {
            return Vec::new();
        };
        serde_json::from_slice::<Value>(&bytes).unwrap()["reviews"]
            .as_array()
            .unwrap()
            .clone()
    }

    #[track_caller]
    pub fn last_run(&self) -> Value {
        self.runs().pop().expect("no run is recorded")
    }

    #[track_caller]
    pub fn last_run_id(&self) -> String {
        self.last_run()["run_id"].as_str().unwrap().to_owned()
    }
}
