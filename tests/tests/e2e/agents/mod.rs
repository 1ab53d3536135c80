//! What a coding agent uses: jobs, the MCP server and the plugins.

mod client;
mod crowd;
mod hosts;
mod jobs;
mod mcp;
mod mcp_councils;
mod mcp_guards;
mod mcp_lifetime;

use extrev_tests::{Project, Step};
use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use serde_json::Value;
use std::fs;
use std::sync::{Arc, OnceLock};
use std::thread::sleep;
use std::time::{Duration, Instant};

const FENCE: &str = "<UNTRUSTED_EXTERNAL_REVIEW nonce=";
const REVIEW: [&str; 5] = ["review", "--spec", "spec.md", "--with", "codex"];

#[track_caller]
fn until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !holds() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        sleep(Duration::from_millis(50));
    }
}

/// Starts a job, and gives its id.
#[track_caller]
fn start(project: &Project, args: &[&str]) -> String {
    project
        .extrev(&[args, &["--background"]].concat())
        .exits(0)
        .stdout
        .trim_end()
        .to_owned()
}

fn all_jobs(project: &Project) -> Vec<Value> {
    project
        .extrev(&["jobs", "list", "--all", "--json"])
        .exits(0)
        .json()["jobs"]
        .as_array()
        .unwrap()
        .clone()
}

fn job(project: &Project, id: &str) -> Value {
    all_jobs(project)
        .into_iter()
        .find(|job| job["id"] == id)
        .unwrap()
}

/// The process of a job that this test started, known by the job's random id.
fn process_of(id: &str) -> Pid {
    let has = |pid: i32, file: &str, entry: &str| {
        fs::read(format!("/proc/{pid}/{file}")).is_ok_and(|all| {
            all.split(|&byte| byte == 0)
                .any(|one| one == entry.as_bytes())
        })
    };
    let pids = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let own = pids.filter(|&pid| {
        has(pid, "environ", &format!("EXTREV_JOB={id}")) && has(pid, "cmdline", "--background")
    });
    own.map(Pid::from_raw)
        .find(|&pid| nix::unistd::getsid(Some(pid)) == Ok(pid))
        .expect("the job has no process")
}

fn kill(id: &str) {
    signal::kill(process_of(id), Signal::SIGKILL).unwrap();
}

/// Keeps the vendor from answering until it is dropped.
#[derive(Default)]
struct Hold(Arc<OnceLock<()>>);

impl Hold {
    fn before(project: &Project, answer: String) -> Self {
        let hold = Self::default();
        let released = hold.0.clone();
        project.vendor.play_with(move |_| {
            released.wait();
            vec![Step::answer(&answer)]
        });
        hold
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.get_or_init(|| ());
    }
}
