//! Other kernels, containers, parents and users.

use super::watching::*;
use extrev_tests::extrev::{Ran, binary, built};
use extrev_tests::{Project, clis};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs};

const NOBODY: u32 = 65534;

#[test]
fn a_review_works_where_namespaces_are_refused() {
    let project = Project::with_spec();
    let control = project
        .command(built("probe"))
        .args(["with", "no-namespaces", "unshare", "--user", "true"])
        .output();
    Ran::from(control.unwrap())
        .exits(1)
        .says("Operation not permitted");
    project.vendor.play([
        extrev_tests::Step::read("src/auth.rs"),
        extrev_tests::Step::answer(extrev_tests::extrev::answer([])),
    ]);

    review_with(&project, "no-namespaces").exits(0);

    assert!(project.vendor.tool_results()[0].contains("ordinary-source-marker"));
}

#[test]
fn without_landlock_or_with_its_first_abi_nothing_is_sent() {
    let project = Project::with_spec();
    let first_abi = || {
        project
            .extrev_command(&REVIEW)
            .env("EXTREV_MAX_LANDLOCK_ABI", "1")
            .output()
            .unwrap()
            .into()
    };
    for (ran, why) in [
        (
            review_with(&project, "no-landlock"),
            "Landlock is not available",
        ),
        (first_abi(), "ABI 1"),
    ] {
        ran.exits(3)
            .says(why)
            .says("no unconfined mode")
            .never_says("Sending");
    }
    assert!(
        project
            .runs()
            .iter()
            .map(|run| &run["cause"])
            .eq(["kernel"; 2])
    );
    assert!(project.vendor.dialled().is_empty());
}

#[test]
fn where_another_sandbox_holds_the_listener_nothing_runs_and_the_way_out_is_named() {
    let project = Project::with_spec();

    review_with(&project, "a-listener")
        .exits(3)
        .says("networkingMode=NAT");

    assert_failed(&project, "error", "jail");
    assert!(project.vendor.dialled().is_empty());
    assert_nothing_is_left(&project);
}

#[test]
fn a_review_works_under_a_parent_that_ignores_its_children() {
    let project = Project::with_spec();
    project.fake_codex(&answers("Done"));

    review_with(&project, "children-ignored").exits(0);

    assert_eq!(title(&project), "Done");
}

#[test]
fn a_git_that_cannot_start_fails_the_run_and_says_why() {
    let project = Project::with_spec();
    project.write_program("git", "#!/no/such/interpreter\n");
    let review = start(&mut project.extrev_command(&REVIEW));

    wait_for("extrev to end", || {
        processes(&project).is_empty().then_some(())
    });

    let ran = finish(review);
    assert_ne!(ran.says("cannot run").code, Some(0));
    assert!(project.vendor.dialled().is_empty());
}

/// Root and other users are held back by different rules, and CI is often root. For anyone else, the tests beside
/// this one already are what it would run, and it runs only the probe's.
#[test]
fn the_confinement_tests_pass_for_an_ordinary_user() {
    // The checkout and Node may lie in root's home folder.
    let shared = tempfile::tempdir().unwrap();
    fs::set_permissions(shared.path(), fs::Permissions::from_mode(0o755)).unwrap();
    let programs = [
        env::current_exe().unwrap(),
        binary(),
        built("probe"),
        clis::node().into(),
    ];
    for (program, name) in programs
        .iter()
        .zip(["e2e", "extrev-under-test", "probe", "node"])
    {
        copy_program(program, &shared.path().join(name));
    }
    let mut tests = Command::new(shared.path().join("e2e"));
    tests
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| name == "EXTREV_MAX_LANDLOCK_ABI"));
    tests.env(
        "PATH",
        format!("{}:{}", shared.path().display(), extrev::jail::SYSTEM_PATH),
    );
    tests
        .env(
            "EXTREV_TEST_CLIS",
            clis::node_modules().ancestors().nth(2).unwrap(),
        )
        .current_dir("/");
    if nix::unistd::geteuid().is_root() {
        tests
            .uid(NOBODY)
            .gid(NOBODY)
            .args(["confinement::", "--skip", "for_an_ordinary_user"]);
    } else {
        tests.arg("confinement::escapes");
    }

    Ran::from(tests.output().unwrap())
        .exits(0)
        .says("a_hostile_cli_is_stopped_on_every_route ... ok");
}
