//! `--background` and `extrev jobs`.

use super::{FENCE, Hold, REVIEW, all_jobs, job, kill, process_of, start, until};
use extrev_tests::extrev::{Ran, answer, binary, finding};
use extrev_tests::{Cli, Fault, Freshness, Project, Step};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

fn quick_project() -> Project {
    let project = Project::with_spec();
    project.fake_answer(&answer([finding("HIGH", "Short tokens pass")]));
    project
}

fn finish(project: &Project) -> String {
    let id = start(project, &REVIEW);
    project.extrev(&["jobs", "wait", &id]).exits(0);
    id
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

/// The folder of the only project that has jobs.
fn jobs_folder(project: &Project) -> PathBuf {
    entries(&project.home().join(".local/state/extrev/jobs")).remove(0)
}

fn events(project: &Project, more: &[&str]) -> Value {
    project
        .extrev(&[&["jobs", "events", "--json"], more].concat())
        .exits(0)
        .json()
}

#[test]
fn a_job_returns_before_the_answer_and_wait_exits_as_the_command_would() {
    let project = Project::with_spec();
    let hold = Hold::before(&project, answer([finding("HIGH", "Short tokens pass")]));
    let id = start(&project, &[&REVIEW[..], &["--fail-on", "high"]].concat());
    project.vendor.wait_for_model_requests(1);
    project
        .extrev(&["jobs"])
        .exits(0)
        .says(&format!("{id}  running"))
        .says("review --spec spec.md");
    project
        .extrev(&["jobs", "read", &id])
        .exits(3)
        .says("no result yet");
    project
        .extrev(&["jobs", "wait", &id, "--timeout", "0"])
        .exits(3)
        .says("no result yet");
    drop(hold);

    project
        .extrev(&["jobs", "wait", &id, "--timeout", "10m"])
        .exits(1)
        .says(FENCE)
        .says("[EXT-001 HIGH] Short tokens pass");
    project
        .extrev(&["jobs", "read", &id, "--format", "text"])
        .exits(0)
        .says("Short tokens pass")
        .never_says(FENCE);
    let read = project
        .extrev(&["jobs", "wait", &id, "--json"])
        .exits(1)
        .json();
    assert_eq!(
        read["result"]["findings"][0]["finding"]["title"],
        "Short tokens pass"
    );
    assert_eq!(
        (&read["job"]["state"], &read["job"]["runs"]),
        (&json!("completed"), &json!([project.last_run_id()]))
    );
}

#[test]
fn a_job_keeps_no_pipe_and_no_session_of_its_caller() {
    let project = Project::with_spec();
    let _hold = Hold::before(&project, answer([]));
    // `output` returns only once every copy of its pipes is closed, descriptor 7 included.
    let mut shell = project.command("sh");
    shell
        .args(["-c", r#"exec "$0" "$@" --background --format json 7>&1"#])
        .arg(binary())
        .args(REVIEW);
    let started = Ran::from(shell.output().unwrap()).exits(0).json();
    let id = started["id"].as_str().unwrap();
    assert_ne!(Ok(process_of(id)), nix::unistd::getsid(None));
    project
        .extrev(&["jobs", "cancel", id])
        .exits(0)
        .says("cancelled");
}

#[test]
fn standard_input_reaches_the_job() {
    let project = Project::with_spec();
    let input = File::open(project.write_home("plan", "Cache the café's tokens.\r\n")).unwrap();
    let mut command =
        project.extrev_command(&["review", "--plan", "-", "--with", "codex", "--background"]);
    let started = Ran::from(command.stdin(input).output().unwrap());
    project
        .extrev(&["jobs", "wait", started.exits(0).stdout.trim_end()])
        .exits(0);
    assert!(
        project
            .vendor
            .received()
            .contains("Cache the café's tokens.")
    );
}

#[test]
fn wrong_usage_is_reported_at_once_with_no_id() {
    let project = quick_project();
    let ran = project.extrev(&[
        "review",
        "--spec",
        "missing.md",
        "--with",
        "codex",
        "--background",
    ]);
    assert_eq!(
        ran.exits(2).says("cannot read the spec missing.md").stdout,
        ""
    );
    assert!(project.runs().is_empty());
}

#[test]
fn a_job_with_no_review_has_failed_even_where_its_command_exits_0() {
    let project = quick_project();
    project.write(".correctless/config/workflow-config.json", "{}");
    let id = start(&project, &REVIEW[..3]);
    project
        .extrev(&["jobs", "wait", &id])
        .exits(0)
        .says("EXTREV_RESULT=skipped");
    assert_eq!(job(&project, &id)["state"], "failed");
}

#[test]
fn a_cancelled_job_ends_its_reviewer_and_records_the_run() {
    let project = Project::with_spec();
    let _hold = Hold::before(&project, answer([]));
    let id = start(&project, &REVIEW);
    project.vendor.wait_for_model_requests(1);
    assert_eq!(
        project
            .extrev(&["jobs", "cancel", &id, "--json"])
            .exits(0)
            .json()["state"],
        "cancelled"
    );
    assert_eq!(project.last_run()["cause"], "interrupted");
    project.extrev(&["jobs", "wait", &id]).exits(3);
}

#[test]
fn cancelling_a_finished_job_changes_nothing() {
    let project = quick_project();
    let id = finish(&project);
    project
        .extrev(&["jobs", "cancel", &id])
        .exits(0)
        .says("completed");
    project
        .extrev(&["jobs", "wait", &id])
        .exits(0)
        .says("Short tokens pass");
}

#[test]
fn a_killed_job_shows_as_interrupted_and_is_announced_once() {
    let project = Project::with_spec();
    let _hold = Hold::before(&project, answer([]));
    let id = start(&project, &REVIEW);
    project.vendor.wait_for_model_requests(1);
    kill(&id);
    project
        .extrev(&["jobs", "wait", &id])
        .exits(3)
        .says("(interrupted) left no result");
    project
        .extrev(&["jobs", "cancel", &id])
        .exits(0)
        .says("interrupted");
    let events = events(&project, &[])["events"].as_array().unwrap().clone();
    assert_eq!(
        Vec::from_iter(events.iter().map(|event| &event["state"])),
        ["interrupted"]
    );
}

#[test]
fn tail_shows_what_the_reviewer_did_inside_a_fence() {
    let project = Project::with_spec();
    project
        .vendor
        .play([Step::shell("echo tail-marker"), Step::answer(answer([]))]);
    let id = start(&project, &REVIEW);
    project
        .extrev(&["jobs", "tail", "--follow", &id])
        .exits(0)
        .says(FENCE)
        .says("tail-marker")
        .says("completed");
    let lines = project.extrev(&["jobs", "tail", &id, "--json"]).stdout;
    let last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    assert_eq!(last["text"], "completed");
}

#[test]
fn the_cursor_gives_each_event_once() {
    let project = quick_project();
    let first = finish(&project);
    let seen = events(&project, &[]);
    assert_eq!(
        (&seen["events"][0]["job"], &seen["events"][0]["event"]),
        (&json!(first), &json!("finished"))
    );
    let cursor = seen["cursor"].to_string();
    assert_eq!(
        events(&project, &["--after", &cursor]),
        json!({"events": [], "cursor": seen["cursor"]})
    );

    let second = start(&project, &REVIEW);
    let next = events(&project, &["--after", &cursor, "--wait", "300"]);
    assert_eq!(
        Vec::from_iter(
            next["events"]
                .as_array()
                .unwrap()
                .iter()
                .map(|event| &event["job"])
        ),
        [&json!(second)]
    );
}

#[test]
fn a_silent_reviewer_is_announced_as_stalled() {
    let project = Project::with_spec();
    project.fake_codex("sleep 600");
    let id = start(&project, &[&REVIEW[..], &["--idle-timeout", "6"]].concat());
    let first = &events(&project, &["--wait", "300"])["events"][0];
    assert_eq!(
        (&first["event"], &first["about"]),
        (&json!("stalled"), &json!("codex"))
    );
    project.extrev(&["jobs", "cancel", &id]).exits(0);
}

#[test]
fn a_vendor_out_of_quota_is_announced() {
    let mut project = Project::with_spec();
    project.sign_in(Cli::Codex, Freshness::Fresh);
    project.vendor.play([Step::Fail(Fault::QuotaExhausted {
        resets_in: Duration::from_secs(3600),
    })]);
    let id = start(&project, &REVIEW);
    project.extrev(&["jobs", "wait", &id]).exits(3);
    project
        .extrev(&["jobs", "events"])
        .says("out_of_quota  codex")
        .says("finished      failed");
}

#[test]
fn a_project_has_only_its_own_jobs() {
    let project = quick_project();
    let id = finish(&project);
    let other = project.write_home("other/.extrev/config.json", "{}");
    let read_from = |folder: &Path, id: &str| {
        Ran::from(
            project
                .extrev_command(&["jobs", "read", id])
                .current_dir(folder)
                .output()
                .unwrap(),
        )
    };
    read_from(&project.repo().join("src"), &id).exits(0);
    let by_path = format!(
        "../{}/{id}",
        jobs_folder(&project).file_name().unwrap().display()
    );
    for id in [&id, &by_path] {
        read_from(other.parent().unwrap(), id)
            .exits(2)
            .says("this project has no job");
    }
}

#[test]
fn job_files_are_private() {
    let project = quick_project();
    let id = finish(&project);
    let folder = jobs_folder(&project);
    for path in [
        vec![folder.clone()],
        entries(&folder),
        entries(&folder.join(id)),
    ]
    .concat()
    {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
    }
}

/// Rewrites the journal, which holds one finished job, as if that job had run `count` times.
fn multiply(project: &Project, id: &str, count: usize) {
    let journal = jobs_folder(project).join("journal");
    let one = fs::read_to_string(&journal).unwrap();
    fs::write(
        journal,
        String::from_iter((1..count).map(|at| one.replace(id, &format!("job-{at}")))) + &one,
    )
    .unwrap();
}

#[test]
fn the_latest_thousand_jobs_are_kept_and_twenty_are_listed() {
    let project = quick_project();
    multiply(&project, &finish(&project), 1100);
    let latest = finish(&project);
    let jobs = all_jobs(&project);
    assert_eq!(
        (jobs.len(), &jobs[0]["id"], &jobs[999]["id"]),
        (1000, &json!("job-102"), &json!(latest))
    );
    let listed = project.extrev(&["jobs"]);
    assert_eq!(
        listed
            .says("and 980 older")
            .says(&latest)
            .stdout
            .lines()
            .count(),
        20
    );
}

#[test]
fn old_jobs_and_those_of_forgotten_projects_are_pruned() {
    let project = quick_project();
    let old = finish(&project);
    let folder = jobs_folder(&project);
    let ended = job(&project, &old)["finished"].as_str().unwrap().to_owned();
    let journal = fs::read_to_string(folder.join("journal")).unwrap();
    fs::write(
        folder.join("journal"),
        journal.replace(&ended, "2020-01-01T00:00:00Z"),
    )
    .unwrap();
    let [forgotten, in_use] = ["forgotten", "in-use"].map(|name| folder.with_file_name(name));
    for other in [&forgotten, &in_use] {
        fs::create_dir(other).unwrap();
        File::create(other.join("journal")).unwrap();
    }
    File::open(forgotten.join("journal"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();

    let new = finish(&project);
    assert_eq!(
        Vec::from_iter(all_jobs(&project).iter().map(|job| job["id"].clone())),
        [json!(new)]
    );
    assert!(!folder.join(old).exists() && !forgotten.exists() && in_use.exists());
}

#[test]
fn a_torn_line_in_the_journal_costs_no_other_job() {
    let project = quick_project();
    let first = finish(&project);
    let journal = jobs_folder(&project).join("journal");
    fs::write(
        &journal,
        fs::read_to_string(&journal).unwrap() + "\n{\"cursor\":1,\"ti",
    )
    .unwrap();
    let second = start(&project, &REVIEW);
    until("both jobs are completed", || {
        [&first, &second]
            .iter()
            .all(|id| job(&project, id)["state"] == "completed")
    });
}

#[test]
fn a_finding_that_the_gate_dropped_keeps_a_job_from_passing_its_threshold() {
    let project = Project::with_spec();
    project.fake_answer(&answer([
        json!({"severity": "BLOCKING"}),
        finding("LOW", "A typo"),
    ]));
    let id = start(&project, &[&REVIEW[..], &["--fail-on", "high"]].concat());
    project
        .extrev(&["jobs", "wait", &id])
        .exits(3)
        .says("--fail-on cannot pass");
    assert_eq!(job(&project, &id)["state"], "failed");
}
