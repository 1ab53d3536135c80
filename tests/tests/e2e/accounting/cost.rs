//! Making a diff takes time in proportion to the change, can be ended, and leaves nothing behind.

use super::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Instant;

/// A project in which every other row of a table has changed.
fn with_table(rows: usize, row: fn(usize) -> String) -> Project {
    let project = Project::with_spec();
    project.write("table.csv", String::from_iter((0..rows).map(row)));
    project.commit("Table");
    let edited = (0..rows).map(|n| row(n).replace(',', if n % 2 == 0 { "," } else { ";" }));
    project.write("table.csv", String::from_iter(edited));
    project.fake_answer(&extrev_tests::extrev::answer([]));
    project
}

fn start(project: &Project, args: &[&str]) -> Child {
    let mut command = project.extrev_command(&[&["review", "--with", "codex"], args].concat());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn time_of_a_review(project: &Project) -> Duration {
    let started = Instant::now();
    let ran = Ran::from(start(project, &["--diff"]).wait_with_output().unwrap());
    assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}");
    assert_eq!(project.last_run()["subject"]["files"][0], "table.csv");
    started.elapsed()
}

#[test]
fn ten_times_the_rows_take_nowhere_near_a_hundred_times_as_long() {
    let distinct_rows = |n| format!("{n},a\n");
    let repeated_rows = |n| format!("{},a\n", n * n % 7);
    for row in [distinct_rows, repeated_rows] as [fn(usize) -> String; 2] {
        let short = time_of_a_review(&with_table(10_000, row));
        let long = time_of_a_review(&with_table(100_000, row));
        assert!(long < short * 25, "{short:?}, then {long:?}");
    }
}

#[test]
fn sigterm_ends_the_making_of_a_long_diff() {
    let project = with_table(700_000, |n| format!("{n},a\n"));
    let review = start(&project, &["--diff"]);
    let copies = project
        .tmp()
        .join(format!("extrev-{}", nix::unistd::geteuid()));
    wait_until(|| fs::read_dir(&copies).is_ok_and(|mut runs| runs.next().is_some()));
    kill(Pid::from_raw(review.id() as i32), Signal::SIGTERM).unwrap();
    Ran::from(review.wait_with_output().unwrap()).says("interrupted");
}

#[test]
fn the_timeout_ends_the_making_of_a_diff() {
    let project = with_table(100_000, |n| format!("{n},a\n"));
    let review = start(&project, &["--diff", "--timeout", "1ms"]);
    Ran::from(review.wait_with_output().unwrap()).says("while making the diff");
}

#[test]
fn a_review_that_is_killed_while_git_reads_leaves_no_temp_file() {
    let project = Project::with_spec();
    project.write("spec.md", "edited\n");
    // It cannot write a mark, so it is known by its arguments.
    let waiting_git =
        "#!/bin/sh\ncase \"$*\" in *cat-file*) exec sleep 60.25;; esac\nexec /usr/bin/git \"$@\"\n";
    project.write_program("git", waiting_git);
    let mut review = start(&project, &["--diff"]);
    wait_until(|| children(&review).iter().any(|argv| argv.contains("60.25")));
    review.kill().unwrap();
    review.wait().unwrap();
    let mut find = project.command("find");
    let left = find.arg(project.tmp()).args(["-type", "f"]).output();
    assert_eq!(Ran::from(left.unwrap()).stdout, "");
}

/// The command line of each child of a process.
fn children(parent: &Child) -> Vec<String> {
    let mut found = Vec::new();
    for thread in fs::read_dir(format!("/proc/{}/task", parent.id())).unwrap() {
        let ids = fs::read_to_string(thread.unwrap().path().join("children"));
        for id in ids.unwrap_or_default().split_whitespace() {
            found.extend(fs::read_to_string(format!("/proc/{id}/cmdline")));
        }
    }
    found
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60));
        sleep(Duration::from_millis(5));
    }
}
