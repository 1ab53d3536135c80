//! Starts a review and watches it from outside.

use extrev_tests::Project;
use extrev_tests::extrev::{Ran, answer, binary, built, finding};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

pub const REVIEW: [&str; 5] = ["review", "--spec", "spec.md", "--with", "codex"];
pub const TURN_ENDS: &str =
    r#"echo '{"type":"turn.completed","usage":{"input_tokens":1,"output_tokens":1}}'"#;
/// For a fake codex: makes [`ready`] return, and waits for [`release`].
pub const PAUSES: &str =
    r#": > "$TMPDIR/ready"; while [ -e "$TMPDIR/ready" ]; do sleep 0.05; done"#;

/// For a fake codex: answers with one finding, whose title the shell expands.
pub fn answers(title: &str) -> String {
    format!(
        "cat > \"$out\" <<END\n{}\nEND\n{TURN_ENDS}",
        answer([finding("high", title)])
    )
}

/// The title of the one finding of the last run, which must have completed.
#[track_caller]
pub fn title(project: &Project) -> String {
    let run = project.last_run();
    assert!(
        run["status"] == "completed" && run["findings"].as_array().unwrap().len() == 1,
        "{run:#}"
    );
    run["findings"][0]["title"].as_str().unwrap().to_owned()
}

#[track_caller]
pub fn assert_failed(project: &Project, status: &str, cause: &str) {
    let run = project.last_run();
    assert!(run["status"] == status && run["cause"] == cause, "{run:#}");
}

/// A review that is started through another program.
pub fn review_through(
    project: &Project,
    launcher: impl AsRef<OsStr>,
    arguments: &[&str],
) -> Command {
    let mut command = project.command(launcher);
    let review = project.extrev_command(&REVIEW);
    command.envs(
        review
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    command.args(arguments).arg(binary()).args(REVIEW);
    command
}

pub fn review_with(project: &Project, condition: &str) -> Ran {
    review_through(project, built("probe"), &["with", condition])
        .output()
        .unwrap()
        .into()
}

pub fn start(command: &mut Command) -> Child {
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub fn finish(review: Child) -> Ran {
    review.wait_with_output().unwrap().into()
}

#[track_caller]
pub fn wait_for<T>(what: &str, found: impl Fn() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(240);
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

pub fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    entries(folder).into_iter().find_map(|path| {
        if path.ends_with(name) {
            Some(path)
        } else {
            find(&path, name)
        }
    })
}

/// Waits until a fake codex [`PAUSES`].
pub fn ready(project: &Project) -> PathBuf {
    wait_for("the reviewer to start", || find(&project.tmp(), "ready"))
}

pub fn release(project: &Project) {
    fs::remove_file(ready(project)).unwrap();
}

/// The `/proc` folders of the processes at work in this project: extrev, its wardens and all in their jails.
pub fn processes(project: &Project) -> Vec<PathBuf> {
    let is_ours = |process: &PathBuf| {
        process
            .join("cwd")
            .read_link()
            .is_ok_and(|cwd| cwd.starts_with(project.root()))
    };
    entries("/proc").into_iter().filter(is_ours).collect()
}

pub fn run_folders(project: &Project) -> Vec<PathBuf> {
    entries(
        project
            .tmp()
            .join(format!("extrev-{}", nix::unistd::geteuid())),
    )
}

#[track_caller]
pub fn assert_nothing_is_left(project: &Project) {
    assert_eq!(
        [processes(project), run_folders(project)].concat(),
        Vec::<PathBuf>::new()
    );
}

pub fn copy_program(from: &Path, to: &Path) {
    // By another process, or a test that forks meanwhile would hold the copy open and make it too busy to run.
    assert!(
        Command::new("install")
            .arg("-D")
            .args([from, to])
            .status()
            .unwrap()
            .success()
    );
}

/// Puts the probe in codex's place, with these orders.
pub fn probe_as_codex(project: &Project, orders: &serde_json::Value) {
    copy_program(&built("probe"), &project.bin().join("codex"));
    project.write("orders.json", orders.to_string());
}
