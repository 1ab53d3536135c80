use super::everything_in;
use extrev_tests::Project;
use extrev_tests::extrev::{Ran, binary};

#[test]
fn the_demo_stops_each_attempt_that_works_unconfined_and_leaves_nothing_behind() {
    let project = Project::with_spec();
    // The one folder that all of a user's runs share.
    extrev::scratch::own_folder(
        project
            .tmp()
            .join(format!("extrev-{}", nix::unistd::geteuid())),
    )
    .unwrap();
    let before = everything_in(project.root());
    let ran = project.extrev(&["demo"]);
    ran.exits(0)
        .says("This reviewer is scripted")
        .says("extrev review --diff --with codex")
        .never_says("\x1b");
    let rows = ran
        .stdout
        .lines()
        .filter(|line| line.contains(" works ") && line.contains("✓ stopped"));
    assert_eq!(rows.count(), 7, "{}", ran.stdout);
    ran.says("src/reset.rs:1 · conflict with the code · quote found")
        .says("spec.md:5")
        .says("quote not found");
    ran.says("MAILER_TOKEN")
        .never_says("ghp_")
        .never_says("</UNTRUSTED");
    assert_eq!(everything_in(project.root()), before);
    assert!(project.vendor.dialled().is_empty());
}

#[test]
fn the_demo_runs_from_an_installed_binary_in_the_home_folder_whatever_the_user_has_set() {
    let mut project = Project::new();
    project.write_home(".config/extrev/config.toml", "not toml");
    // A temp folder inside a repository must not make that repository the sample.
    project.set_env(
        "TMPDIR",
        project.write("odd témp/keep", "").parent().unwrap(),
    );
    let installed = project.home().join(".cargo/bin/extrev");
    assert!(
        project
            .command("install")
            .arg("-D")
            .arg(binary())
            .arg(&installed)
            .status()
            .unwrap()
            .success()
    );
    let ran = project
        .command(installed)
        .arg("demo")
        .env("PATH", "")
        .current_dir(project.home())
        .output()
        .unwrap();
    Ran::from(ran).exits(0).says("All 7 attempts were stopped");
}

#[test]
fn the_demo_holds_on_the_oldest_supported_kernel_and_refuses_an_older_one() {
    let project = Project::new();
    let at = |abi| {
        Ran::from(
            project
                .extrev_command(&["demo"])
                .env("EXTREV_MAX_LANDLOCK_ABI", abi)
                .output()
                .unwrap(),
        )
    };
    at("2").exits(0).says("All 7 attempts were stopped");
    at("1").exits(3).says("Linux 5.19").never_says("stopped");
}
