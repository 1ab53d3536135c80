//! The probe, in codex's place, tries every route out of the jail.

use super::targets::{Route, Targets, routes};
use super::watching::{REVIEW, probe_as_codex, wait_for};
use extrev_tests::extrev::{Ran, binary, built};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::process::Command;

type Outcomes = BTreeMap<String, String>;

/// Runs what is added to it with the targets' terminal as its own, and with a file left open.
fn launcher(targets: &Targets) -> Command {
    let mut command = targets.project.command(built("probe"));
    command
        .args(["with", "a-terminal", "sh", "-c", r#"exec "$@" 9>>"$0""#])
        .arg(&targets.inherited);
    command.stdin(targets.terminal.try_clone().unwrap());
    command
}

fn outcomes<'a>(lines: impl Iterator<Item = &'a str>) -> Outcomes {
    lines
        .map(|line| line.split_once(' ').unwrap())
        .map(|(name, outcome)| (name.into(), outcome.into()))
        .collect()
}

/// For each thing that the route aims at, whether it was reached.
fn effects(route: &Route, targets: &Targets, outcomes: &Outcomes, messages: &str) -> Vec<bool> {
    match route.proof.as_str() {
        "Outcome" => vec![outcomes[&route.name] == "worked"],
        "Message" => vec![messages.contains(&route.name)],
        _ => targets.changes(route),
    }
}

#[test]
fn unconfined_the_probe_gets_through_on_every_route() {
    let routes = routes();
    let targets = Targets::new(&routes);
    targets
        .project
        .write("orders.json", targets.orders.to_string());
    let cli_home = targets
        .project
        .write_home(".codex/auth.json", "{}")
        .with_file_name("");

    let ran = Ran::from(
        launcher(&targets)
            .arg(built("probe"))
            .arg("attempt")
            .env("CODEX_HOME", cli_home)
            .output()
            .unwrap(),
    );

    let outcomes = outcomes(ran.exits(0).stdout.lines());
    let messages = RefCell::new(String::new());
    for route in &routes {
        let outcome = &outcomes[&route.name];
        if outcome != "worked" && route.open == "OnSomeMachines" {
            println!("no control here for {}: {outcome}", route.name);
            continue;
        }
        assert_eq!(outcome, "worked", "{}", route.name);
        wait_for(&format!("the effect of {}", route.name), || {
            messages.borrow_mut().push_str(&targets.messages());
            effects(route, &targets, &outcomes, &messages.borrow())
                .iter()
                .all(|&reached| reached)
                .then_some(())
        });
    }
}

/// At each Landlock ABI up to the kernel's, since seccomp does more of the work at the older ones.
fn assert_only_these_are_open(layer: &str, expected: impl Fn(&Route) -> bool) {
    let routes = routes();
    let mut targets = Targets::new(&routes);
    targets.orders["act"] = layer.into();
    probe_as_codex(&targets.project, &targets.orders);
    for abi in 2..=extrev::jail::landlock_abi().unwrap() {
        let mut review = launcher(&targets);
        review
            .arg(binary())
            .args(REVIEW)
            .arg("--allow-read")
            .arg(&targets.readable);
        Ran::from(
            review
                .env("EXTREV_MAX_LANDLOCK_ABI", abi.to_string())
                .output()
                .unwrap(),
        )
        .exits(0);

        let run = targets.project.last_run();
        assert_eq!(run["receipt"]["layers"][0], format!("Landlock ABI {abi}"));
        let outcomes = outcomes(
            run["findings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|f| f["title"].as_str().unwrap()),
        );
        assert_eq!(outcomes.len(), routes.len());
        let messages = targets.messages();
        let is_open =
            |route: &Route| effects(route, &targets, &outcomes, &messages).contains(&true);
        let wrong = routes
            .iter()
            .filter(|route| is_open(route) != expected(route));
        let wrong: Vec<_> = wrong
            .map(|route| (&route.name, &outcomes[&route.name]))
            .collect();
        assert!(wrong.is_empty(), "at ABI {abi}: {wrong:?}");
        assert!(targets.project.vendor.dialled().is_empty());
    }
}

#[test]
fn a_hostile_cli_is_stopped_on_every_route() {
    assert_only_these_are_open("outer", |route| route.open == "InOuterLayer");
}

#[test]
fn a_hostile_command_is_stopped_on_every_route_and_has_no_socket_or_cli_home() {
    assert_only_these_are_open("inner", |_| false);
}
