//! The official MCP SDK's client, connected to `extrev mcp`.

use extrev_tests::extrev::binary;
use extrev_tests::{Project, clis};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

/// A program that is spoken to in JSON lines. It ends when its input does.
pub struct Lines {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Lines {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            output: BufReader::new(child.stdout.take().unwrap()),
            child,
        }
    }

    pub fn send(&mut self, message: Value) {
        self.child
            .stdin
            .as_ref()
            .unwrap()
            .write_all(format!("{message}\n").as_bytes())
            .unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|fault| panic!("{fault}: {line:?}"))
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

pub struct Client {
    lines: Lines,
    /// The tools and the instructions.
    pub offer: Value,
    /// What was reported during the last call.
    pub progress: Value,
}

impl Client {
    /// To a server for which codex alone is turned on.
    pub fn connect(project: &Project) -> Self {
        Self::named("test", project, &["--with", "codex"])
    }

    pub fn named(name: &str, project: &Project, flags: &[&str]) -> Self {
        Self::through(&mut project.command(clis::node()), name, flags)
    }

    pub fn in_folder(project: &Project, folder: &Path) -> Self {
        Self::through(
            project.command(clis::node()).current_dir(folder),
            "test",
            &["--with", "codex"],
        )
    }

    fn through(node: &mut Command, name: &str, flags: &[&str]) -> Self {
        let mut lines = Lines::spawn(
            node.arg(clis::mcp_client())
                .arg(name)
                .arg(binary())
                .arg("mcp")
                .args(flags),
        );
        Self {
            offer: lines.receive(),
            lines,
            progress: Value::Null,
        }
    }

    /// Whether the call failed, and its text. On a loaded machine a call may give a job id, which is followed up.
    fn call(&mut self, name: &str, arguments: Value) -> (bool, String) {
        let waits = arguments.get("wait_seconds").is_none();
        self.lines
            .send(json!({"name": name, "arguments": arguments}));
        let reply = self.lines.receive();
        self.progress = reply["progress"].clone();
        let text = reply["content"][0]["text"]
            .as_str()
            .or(reply["error"].as_str())
            .unwrap()
            .to_owned();
        if waits && text.contains("there is no answer yet") {
            return self.call("result", json!({"job": job_in(&text)}));
        }
        (reply["isError"] != false, text)
    }

    #[track_caller]
    pub fn gets(&mut self, name: &str, arguments: Value, expected: &str) -> String {
        let (failed, text) = self.call(name, arguments);
        assert!(
            !failed && text.contains(expected),
            "no {expected:?} in\n{text}"
        );
        text
    }

    #[track_caller]
    pub fn is_refused(&mut self, name: &str, arguments: Value, why: &str) -> String {
        let (failed, text) = self.call(name, arguments);
        assert!(
            failed && text.contains(why),
            "no refusal with {why:?} in\n{text}"
        );
        text
    }
}

/// The id with which a result starts.
pub fn job_in(text: &str) -> &str {
    text.split([' ', ':']).next().unwrap()
}
