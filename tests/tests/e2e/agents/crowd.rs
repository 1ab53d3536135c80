//! Many jobs at once, seen from the vendor's side.

use super::{Hold, all_jobs, kill, start, until};
use extrev_tests::extrev::answer;
use extrev_tests::{Project, Step};
use serde_json::json;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

const JOBS: usize = 50;
const LIMIT: usize = 4;

#[derive(Default)]
struct Seen {
    /// The jobs whose request is waiting for its reply.
    in_flight: BTreeSet<usize>,
    most: usize,
}

#[test]
fn fifty_jobs_with_some_killed_end_in_a_true_state_and_never_pass_the_limit() {
    let project = Project::with_spec();
    project.write_home(
        ".config/extrev/config.toml",
        format!("max_running = {LIMIT}\n"),
    );
    let (hold, seen) = (Hold::default(), Arc::new(Mutex::new(Seen::default())));
    let (released, counted) = (hold.0.clone(), seen.clone());
    project.vendor.play_with(move |request| {
        let number = (0..JOBS)
            .find(|number| request.prompt().contains(&format!("job-number-{number}.")))
            .unwrap();
        {
            let mut seen = counted.lock().unwrap();
            seen.in_flight.insert(number);
            seen.most = seen.most.max(seen.in_flight.len());
        }
        released.wait();
        thread::sleep(Duration::from_millis(100));
        counted.lock().unwrap().in_flight.remove(&number);
        vec![Step::answer(answer([]))]
    });
    let ids = extrev::run::in_parallel(JOBS, |number| {
        start(
            &project,
            &[
                "review",
                "--spec",
                "spec.md",
                "--with",
                "codex",
                "--focus",
                &format!("job-number-{number}."),
            ],
        )
    });
    let in_state = |state: &str| {
        all_jobs(&project)
            .iter()
            .filter(|job| job["state"] == state)
            .count()
    };
    let is_full = || seen.lock().unwrap().in_flight.len() >= LIMIT;
    until("every place is taken and the rest queue", || {
        is_full() && in_state("queued") == JOBS - LIMIT
    });

    let running = seen.lock().unwrap().in_flight.clone();
    let mut queued = (0..JOBS).filter(|number| !running.contains(number));
    let cancelled = Vec::from_iter(queued.by_ref().take(3));
    let killed = Vec::from_iter(queued.take(7).chain(running.iter().copied().take(3)));
    for &number in &cancelled {
        project.extrev(&["jobs", "cancel", &ids[number]]).exits(0);
    }
    for &number in &killed {
        // The vendor's handler cannot tell that its client has gone.
        seen.lock().unwrap().in_flight.remove(&number);
        kill(&ids[number]);
    }
    until("the places of the killed are taken again", is_full);
    drop(hold);

    for (number, id) in ids.iter().enumerate() {
        let (state, exit) = match (killed.contains(&number), cancelled.contains(&number)) {
            (true, _) => ("interrupted", 3),
            (_, true) => ("cancelled", 3),
            _ => ("completed", 0),
        };
        let job = &project
            .extrev(&["jobs", "wait", id, "--json"])
            .exits(exit)
            .json()["job"];
        assert_eq!(job["state"], state, "{job}");
        let recorded = project
            .runs()
            .into_iter()
            .find(|run| json!([run["run_id"]]) == job["runs"]);
        assert_eq!(
            recorded.is_some_and(|run| run["status"] == "completed"),
            state == "completed",
            "{job}"
        );
    }
    assert_eq!(seen.lock().unwrap().most, LIMIT);
    assert_eq!(
        project
            .extrev(&["jobs", "events"])
            .stdout
            .matches("finished")
            .count(),
        JOBS
    );
}
