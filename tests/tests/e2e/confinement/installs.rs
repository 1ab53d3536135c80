//! codex is found as users install it, gets to read its own files, and nothing else passes for it.

use super::watching::*;
use extrev_tests::extrev::Ran;
use extrev_tests::{Cli, Project, Step, clis};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

fn link(target: impl AsRef<Path>, at: PathBuf) {
    fs::create_dir_all(at.parent().unwrap()).unwrap();
    symlink(target, at).unwrap();
}

/// Moves a fake codex to `place`. Its finding says whether it could read a file in the home folder.
fn install_fake(project: &Project, place: &Path) {
    let private = project.write_home("private", "exposed");
    let script = project.fake_codex(&answers(&format!(
        "$(cat {} || echo confined)",
        private.display()
    )));
    fs::create_dir_all(place.parent().unwrap()).unwrap();
    fs::rename(script, place).unwrap();
}

fn assert_runs_confined(project: &Project) {
    project.review("codex", &[]).exits(0);
    assert_eq!(title(project), "confined");
}

fn assert_real_codex_reads(project: &Project) {
    project.vendor.play([
        Step::read("src/auth.rs"),
        Step::answer(extrev_tests::extrev::answer([])),
    ]);
    project.review("codex", &[]).exits(0);
    assert!(project.vendor.tool_results()[0].contains("ordinary-source-marker"));
    assert_eq!(project.last_run()["codex_version"], Cli::Codex.version());
}

#[test]
fn the_real_codex_runs_from_npm() {
    assert_real_codex_reads(&Project::with_spec());
}

#[test]
fn the_real_codex_runs_as_a_standalone_binary_behind_a_link() {
    let project = Project::with_spec();
    link(clis::native_codex(), project.bin().join("codex"));
    assert_real_codex_reads(&project);
}

#[test]
fn the_real_codex_runs_from_behind_pnpms_script() {
    let project = Project::with_spec();
    link(
        clis::node_modules().join("@openai/codex"),
        project.bin().join("global/5/node_modules/@openai/codex"),
    );
    let entry = "$basedir/global/5/node_modules/@openai/codex/bin/codex.js";
    project.write_program(
        "codex",
        format!("#!/bin/sh\nbasedir=$(dirname \"$0\")\nexec node \"{entry}\" \"$@\"\n"),
    );
    assert_real_codex_reads(&project);
}

#[test]
fn a_binary_that_lies_in_the_home_folder_does_not_open_that_folder() {
    let project = Project::with_spec();
    install_fake(&project, &project.home().join("codex"));
    link(project.home().join("codex"), project.bin().join("codex"));
    assert_runs_confined(&project);
}

#[test]
fn a_version_managers_shim_leads_to_the_program_that_it_would_run() {
    for (manager, shim) in [("mise", "mise"), ("volta", "volta-shim")] {
        let project = Project::with_spec();
        let installed = project
            .home()
            .join(format!(".{manager}/installs/1.0/bin/codex"));
        install_fake(&project, &installed);
        project.write_program(shim, "#!/bin/sh\nexit 9\n");
        // It answers only if it was given no credential.
        project.write_program(
            manager,
            format!("#!/bin/sh\n[ \"$*$CODEX_API_KEY\" = 'which codex' ] && echo {installed:?}\n"),
        );
        link(shim, project.bin().join("codex"));
        assert_runs_confined(&project);
    }
}

#[test]
fn an_interpreter_elsewhere_is_granted_alone_and_a_missing_one_is_named() {
    let project = Project::with_spec();
    let script = project.home().join("draft");
    install_fake(&project, &script);
    let shell = project.home().join("own-shell");
    for (first_line, name) in [
        (shell.display().to_string(), &shell),
        ("/usr/bin/env own-shell".into(), &"own-shell".into()),
    ] {
        project.write_program(
            "codex",
            project.read(&script).replacen("/bin/sh", &first_line, 1),
        );
        project
            .review("codex", &[])
            .exits(3)
            .says(&format!("needs {}", name.display()));
        assert_failed(&project, "skipped", "not_installed");

        copy_program(Path::new("/bin/sh"), &shell);
        link(&shell, project.bin().join("own-shell"));
        assert_runs_confined(&project);
        [&shell, &project.bin().join("own-shell")]
            .map(fs::remove_file)
            .into_iter()
            .for_each(Result::unwrap);
    }
}

#[test]
fn a_shell_a_link_to_one_and_a_program_in_the_repository_do_not_pass_for_codex() {
    let project = Project::with_spec();
    let [disguised, inside, outside] =
        ["links/codex", "repo/tools/codex", "elsewhere/codex"].map(|p| project.root().join(p));
    link("/bin/sh", disguised.clone());
    install_fake(&project, &inside);
    install_fake(&project, &outside);
    let review = |bin: &Path| {
        let config = serde_json::json!({"workflow": {"external_models": {"codex": {"bin": bin}}}});
        project.write(
            ".correctless/config/workflow-config.json",
            config.to_string(),
        );
        project.review("codex", &[])
    };
    let refused = [
        (Path::new("/bin/sh"), "not codex"),
        (&disguised, "not codex"),
        (&inside, "inside the repository"),
        (Path::new("tools/codex"), "inside the repository"),
    ];
    for (bin, why) in refused {
        review(bin).exits(3).says(why);
        assert_failed(&project, "skipped", "config");
    }
    review(&outside).exits(0);
}

#[test]
fn allow_read_opens_one_folder_and_never_the_home_folder_or_the_checkout() {
    let project = Project::with_spec();
    let files = ["toolchain/version", "private"].map(|name| project.write_home(name, "open"));
    let read = files
        .map(|file| format!("$(cat {} || echo shut)", file.display()))
        .join(" ");
    project.fake_codex(&answers(&read));
    let allowing = |path: &Path| project.review("codex", &["--allow-read", path.to_str().unwrap()]);

    project.review("codex", &[]).exits(0);
    assert_eq!(title(&project), "shut shut");
    allowing(&project.home().join("toolchain")).exits(0);
    assert_eq!(title(&project), "open shut");
    allowing(project.root()).exits(0);
    assert_eq!(
        title(&project),
        "shut shut",
        "a grant is split around the home folder"
    );
    allowing(&project.home()).exits(2).says("--allow-read");
    allowing(&project.repo()).exits(2).says("--allow-read");
}

#[test]
fn a_version_is_remembered_until_the_program_changes() {
    let project = Project::with_spec();
    // It names another version each time that it is asked.
    let script = project
        .read(project.fake_codex(&answers("Done")))
        .replace("9.9.9", "1.0.$$");
    let version = || {
        project.review("codex", &[]).exits(0);
        project.last_run()["codex_version"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    project.write_program("codex", &script);
    let first = version();
    assert!(first.starts_with("1.0."));
    assert_eq!(version(), first);

    project.write_program("codex", script.replace("1.0.", "2.0."));
    assert!(version().starts_with("2.0."));
}

#[test]
fn a_cli_that_is_asked_its_version_cannot_signal_on_an_older_kernel() {
    let project = Project::with_spec();
    let mut victim = project.command("sleep").arg("300").spawn().unwrap();
    let hostile = format!("kill {} && echo 1.0-sent || echo 1.0-refused", victim.id());
    let script = project
        .read(project.fake_codex(&answers("Done")))
        .replace("echo codex-cli 9.9.9", &hostile);
    let codex = project.write_program("codex", script);

    let review = project
        .extrev_command(&REVIEW)
        .env("EXTREV_MAX_LANDLOCK_ABI", "2")
        .output()
        .unwrap();

    let survived = victim.try_wait().unwrap().is_none();
    Ran::from(project.command(codex).arg("--version").output().unwrap()).says("1.0-sent");
    assert!(!victim.wait().unwrap().success() && survived);
    Ran::from(review).exits(0);
    assert_eq!(project.last_run()["codex_version"], "1.0-refused");
}
