//! The machine fails, and no answer is lost.

use super::writer::{eventually, start_review};
use super::*;
use extrev_tests::extrev::binary;
use large_history::Writer;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

const REVIEW: [&str; 5] = ["review", "--spec", "spec.md", "--with", "codex"];

/// The review said what went wrong and printed its answer, and `repair` then puts that under the head.
#[track_caller]
fn loses_nothing(project: &Project, review: &Ran, cause: &str) {
    review
        .exits(3)
        .says(cause)
        .says("Paid-for answer")
        .says("external-review-unrecorded-");
    assert!(!text(project).contains("Paid-for answer"));
    verify(project).exits(0).says("kept aside: 1 result");
    project
        .extrev(&["repair"])
        .exits(0)
        .says("took in run spec-");
    assert_eq!(
        project.last_run()["findings"][0]["title"],
        "Paid-for answer"
    );
    project.extrev(&["verify", "--spec", "spec.md"]).exits(0);
}

fn below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| below(&path).into_iter().chain([path]))
        .collect()
}

/// Filling a real disk needs a mount. A limit on file size fails the same write part-way, for root too.
#[test]
fn a_disk_that_fills_in_mid_write_loses_no_answer() {
    let project = finding_these(&["LOW"]);
    large_history::write(&project, 600, Writer::Script);
    let before = text(&project);
    let mut limited = project.command("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -S -f 512; exec \"$@\"", "sh"])
        .arg(binary())
        .args(REVIEW);
    let review = limited.output().unwrap().into();
    assert_eq!(text(&project), before);
    assert!(
        !below(&project.repo())
            .iter()
            .any(|path| path.to_str().unwrap().ends_with("-draft"))
    );
    loses_nothing(&project, &review, "File too large");
}

#[test]
fn a_read_only_folder_loses_no_answer() {
    for state_too in [false, true] {
        let project = finding_these(&["LOW"]);
        record(&project, "r1");
        let state = project.home().join(".local/state/extrev");
        let folders = Vec::from_iter(
            [project.repo().join(".extrev")]
                .into_iter()
                .chain(state_too.then_some(state)),
        );
        let set = |mode| {
            folders
                .iter()
                .for_each(|f| fs::set_permissions(f, fs::Permissions::from_mode(mode)).unwrap())
        };
        let mut command = project.extrev_command(&REVIEW);
        if nix::unistd::geteuid().is_root() {
            // Without this capability, modes bind root too.
            command = project.command("setpriv");
            command
                .args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"])
                .arg(binary())
                .args(REVIEW);
        }
        set(0o500);
        let review = Ran::from(command.output().unwrap());
        set(0o700);
        review.says(if state_too {
            "/tmp/extrev-unrecorded-"
        } else {
            "/state/extrev/unrecorded/"
        });
        loses_nothing(&project, &review, "Permission denied");
    }
}

#[test]
fn a_lock_that_is_never_released_loses_no_answer() {
    let project = finding_these(&["LOW"]);
    record(&project, "r1");
    let lock = fs::File::open(project.repo().join(".extrev/history.json.flock")).unwrap();
    lock.lock().unwrap();
    let review = project.extrev(&REVIEW);
    lock.unlock().unwrap();
    loses_nothing(&project, &review, "has held the lock");
}

#[test]
fn output_that_cannot_be_written_loses_no_answer() {
    let project = finding_these(&["LOW"]);
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    for (output, cause) in [
        (std::process::Stdio::from(closed), "Broken pipe"),
        (full.into(), "No space left"),
    ] {
        let review = Ran::from(
            project
                .extrev_command(&REVIEW)
                .stdout(output)
                .output()
                .unwrap(),
        );
        review
            .exits(2)
            .says(cause)
            .says(&format!("extrev show {}", project.last_run_id()));
        project
            .extrev(&["show", &project.last_run_id()])
            .exits(0)
            .says("Paid-for answer");
    }
}

/// The processes whose working folder is in the project's scratch folder.
fn processes_in(project: &Project) -> usize {
    let folders = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .flat_map(|entry| fs::read_link(entry.path().join("cwd")));
    folders
        .filter(|folder: &PathBuf| folder.starts_with(project.root()))
        .count()
}

/// `EXTREV_TEST_KILLS` sets how many.
#[test]
fn sigkill_at_random_moments_loses_nothing_acknowledged_and_leaves_nothing() {
    let kills: usize =
        std::env::var("EXTREV_TEST_KILLS").map_or(100, |count| count.parse::<usize>().unwrap());
    let project = finding_these(&["LOW"]);
    // Long enough that writing it is a fair share of a review.
    large_history::write(&project, 100, Writer::Script);
    let mut control = project.command("sleep").arg("60").spawn().unwrap();
    assert_eq!(processes_in(&project), 1);
    control.kill().and_then(|()| control.wait()).unwrap();
    let started = Instant::now();
    project.extrev(&REVIEW).exits(0);
    let (mut span, mut random) = (started.elapsed(), TestRunner::deterministic());
    let (mut known, mut cut_short) = (run_ids(&project), 0);
    for _ in 0..kills {
        let mut review = start_review(&project);
        std::thread::sleep(span.mul_f64((0.0..1.0f64).new_tree(&mut random).unwrap().current()));
        review.kill().unwrap();
        let ran = Ran::from(review.wait_with_output().unwrap());
        // The span follows the machine's load, so that about one review in five gets to finish.
        span = span.mul_f64(if ran.code.is_some() { 0.92 } else { 1.02 });
        cut_short += usize::from(ran.code.is_none());
        let now = run_ids(&project);
        assert!(now.starts_with(&known), "a record was lost");
        if ran.code.is_some() || !ran.stdout.is_empty() {
            assert_eq!(now.len(), known.len() + 1, "{ran:?}");
            ran.says(&now[known.len()]);
        }
        known = now;
        verify(&project).exits(0).says("0 not vouched for");
        eventually("every process ends", || processes_in(&project) == 0);
    }
    assert!(cut_short > 0);
    project.extrev(&REVIEW).exits(0);
    let is_left = |path: &PathBuf| path.is_file() || path.parent() != Some(&project.tmp());
    assert_eq!(
        Vec::from_iter(below(&project.tmp()).into_iter().filter(is_left)),
        [] as [PathBuf; 0]
    );
    assert!(
        !below(project.root())
            .iter()
            .any(|path| path.to_str().unwrap().ends_with("-draft"))
    );
}
