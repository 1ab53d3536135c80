//! Every other command, at a usual size and at ten times that.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use extrev_tests::Project;
use extrev_tests::extrev::answer;
use extrev_tests::large_history::{self, Writer};
use serde_json::json;

use crate::{timing, trees};

pub fn run() {
    for size in [1000, 10_000] {
        on_history(size);
        on_tree(size);
    }
    [100, 1000].into_iter().for_each(on_jobs);
    let project = Project::with_spec();
    row(&project, "", &["demo"]);
    timing::alone("`doctor`, three CLIs", 3, &|| {
        timing::command(project.extrev_command(&["doctor"]), "")
    });
}

fn row(project: &Project, size: &str, args: &[&str]) {
    let words = args
        .iter()
        .take_while(|word| !word.contains(char::is_numeric) && **word != "--with");
    let work = format!("`{}`{size}", Vec::from_iter(words.copied()).join(" "));
    timing::alone(&work, 9, &|| {
        timing::command(project.extrev_command(args), "")
    });
}

fn on_history(runs: usize) {
    let project = Project::with_spec();
    project.silent_answer(&answer([]));
    large_history::write(&project, runs, Writer::Extrev);
    let (id, megabytes) = (
        large_history::run_id(runs / 2),
        project.history_file().metadata().unwrap().len() as f64 / 1e6,
    );
    let size = format!(", {runs} chained runs ({megabytes:.0} MB)");
    let decide = ["set-disposition", &id, "EXT-001", "deferred"];
    let review = ["review", "--spec", "spec.md", "--with", "codex"];
    for args in [
        &["pending"][..],
        &["list"],
        &["findings"],
        &["stats"],
        &["status"],
        &["show", &id],
        &["verify"],
        &decide,
        &review,
    ] {
        row(&project, &size, args);
    }
    page_load(&project, &size);
    if runs >= 10_000 {
        for args in [&["list"][..], &["verify"], &decide] {
            timing::peak_memory(
                &format!("`{}`{size}", args[0]),
                project.extrev_command(args),
            );
        }
    }
}

fn page_load(project: &Project, size: &str) {
    let mut server = project
        .extrev_command(&["view"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let url = lines
        .find_map(|line| {
            Some(
                line.split_once("http://")?
                    .1
                    .split_whitespace()
                    .next()?
                    .to_owned(),
            )
        })
        .unwrap();
    let (host, path) = url.split_once('/').unwrap();
    timing::alone(&format!("A page of `view`{size}"), 9, &|| {
        let mut page = String::new();
        let (took, _) = timing::time(|| {
            let mut socket = TcpStream::connect(host).unwrap();
            write!(
                socket,
                "GET /{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
            )
            .unwrap();
            socket.read_to_string(&mut page).unwrap()
        });
        assert!(page.starts_with("HTTP/1.1 200"), "{page:.500}");
        took
    });
    server.kill().and_then(|()| server.wait()).unwrap();
}

fn on_tree(files: usize) {
    let (project, size) = (trees::project(files), format!(", {files} files"));
    project.silent_answer(&answer([]));
    let stop = json!({"hook_event_name": "Stop", "session_id": "s", "cwd": project.repo(), "stop_hook_active": false});
    let stop = project.write_home("stop.json", stop.to_string());
    timing::alone(&format!("`hook stop`, nothing changed{size}"), 21, &|| {
        let mut hook = project.extrev_command(&["hook", "stop", "--with", "codex"]);
        hook.stdin(File::open(&stop).unwrap());
        timing::command(hook, "")
    });
    project.write("src/auth.rs", "changed\n");
    project.git(&["add", "src/auth.rs"]);
    for args in [
        &["exposure"][..],
        &["status"],
        &["review", "--diff", "--with", "codex"],
        &["review", "--staged", "--with", "codex"],
    ] {
        row(&project, &size, args);
    }
}

fn on_jobs(jobs: usize) {
    let (project, size) = (Project::with_spec(), format!(", {jobs} past jobs"));
    project.silent_answer(r#"{"answer": "Yes."}"#);
    let start = ["ask", "?", "--background", "--with", "codex"];
    for _ in 0..jobs {
        project
            .extrev(&[
                "jobs",
                "wait",
                project.extrev(&start).exits(0).stdout.trim(),
            ])
            .exits(0);
    }
    row(&project, &size, &["jobs"]);
    timing::alone(&format!("The MCP handshake{size}"), 21, &|| {
        handshake(project.extrev_command(&["mcp"]))
    });
    timing::alone(&format!("Starting a job{size}"), 9, &|| {
        let (took, started) = timing::time(|| project.extrev(&start));
        project
            .extrev(&["jobs", "wait", started.stdout.trim()])
            .exits(0);
        took
    });
}

/// From the start of the process to its reply to `initialize`.
fn handshake(mut server: Command) -> std::time::Duration {
    let about = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}});
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": about});
    let mut reply = String::new();
    let (took, mut server) = timing::time(|| {
        let mut server = server
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        writeln!(server.stdin.as_mut().unwrap(), "{hello}").unwrap();
        BufReader::new(server.stdout.as_mut().unwrap())
            .read_line(&mut reply)
            .unwrap();
        server
    });
    server.wait().unwrap();
    assert!(reply.contains("serverInfo"), "{reply}");
    took
}
