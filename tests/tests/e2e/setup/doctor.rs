use super::{everything_in, with_bare_path};
use extrev_tests::extrev::{Ran, answer};
use extrev_tests::project::OPENAI_KEY;
use extrev_tests::{Cli, Freshness, Project, clis};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::symlink;

fn with_only_codex() -> Project {
    let project = Project::with_spec();
    fs::create_dir_all(project.bin()).unwrap();
    symlink(clis::native_codex(), project.bin().join("codex")).unwrap();
    project
}

fn problems(ran: &Ran) -> Vec<Value> {
    let problems: Vec<_> = ran.json()["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["status"] == "problem")
        .cloned()
        .collect();
    assert!(
        problems.iter().all(|problem| problem["mend"].is_string()),
        "{problems:?}"
    );
    assert_eq!(ran.json()["ok"], problems.is_empty());
    ran.exits(if problems.is_empty() { 0 } else { 1 });
    problems
}

fn problem_names(project: &Project) -> Vec<String> {
    let ran = with_bare_path(project, &["doctor", "--json"]);
    problems(&ran)
        .iter()
        .map(|problem| problem["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn doctor_drives_all_three_clis_and_sends_and_records_nothing() {
    let mut project = Project::with_spec();
    project.sign_in(Cli::Claude, Freshness::Expired);
    let kept =
        || [project.repo(), project.home().join(".local")].map(|folder| everything_in(&folder));
    let before = kept();
    let ran = project.extrev(&["doctor"]);
    ran.exits(0)
        .says("stopped all 7 attempts")
        .says("No problems")
        .never_says(OPENAI_KEY);
    assert_eq!(
        ran.stdout.matches("read a file and answered").count(),
        3,
        "{}",
        ran.stdout
    );
    assert_eq!(project.vendor.received(), "");
    assert_eq!(kept(), before);
}

#[test]
fn a_cli_that_is_not_installed_is_a_problem_only_once_it_is_turned_on() {
    let project = with_only_codex();
    project
        .extrev(&["set-external-model", "codex", "model", "gpt-5.5"])
        .exits(0);
    assert_eq!(problem_names(&project), [""; 0]);
    project.extrev(&["init", "--with", "codex,gemini"]).exits(0);
    assert_eq!(problem_names(&project), ["gemini"]);
}

#[test]
fn with_no_cli_at_all_doctor_says_how_to_get_one_even_in_the_home_folder() {
    let project = Project::new();
    let ran = project
        .extrev_command(&["doctor"])
        .env("PATH", "")
        .current_dir(project.home())
        .output()
        .unwrap();
    Ran::from(ran)
        .exits(1)
        .says("no reviewer is installed")
        .says("npm install -g @openai/codex")
        .says("1 problem");
}

#[test]
fn a_codex_that_has_lost_the_stand_in_for_bubblewrap_is_found_blind() {
    let project = Project::with_spec();
    let (real, allowed) = (clis::native_codex(), clis::node_modules());
    project.write_home(
        ".config/extrev/config.toml",
        format!("allow_read = [{allowed:?}]"),
    );
    project.write_program("codex", format!("#!/bin/sh\nexec {real:?} \"$@\"\n"));
    assert_eq!(problem_names(&project), [""; 0]);
    project.write_program(
        "codex",
        format!("#!/bin/sh\nPATH=${{PATH#*:}} exec {real:?} \"$@\"\n"),
    );
    let problems = problems(&with_bare_path(&project, &["doctor", "--json"]));
    assert_eq!(
        (problems.len(), &problems[0]["name"]),
        (1, &"codex in the jail".into())
    );
    assert!(
        problems[0]["detail"].as_str().unwrap().contains("blind"),
        "{problems:?}"
    );
}

#[test]
fn a_cli_that_answers_without_reading_is_a_problem() {
    let project = Project::with_spec();
    project.fake_answer(&answer([]));
    assert_eq!(problem_names(&project), ["codex in the jail"]);
}

#[test]
fn a_missing_sign_in_is_named_with_the_command_that_mends_it() {
    let mut project = with_only_codex();
    project.sign_out(Cli::Codex);
    with_bare_path(&project, &["doctor"])
        .exits(1)
        .says("codex is not signed in")
        .says("→ run `codex login`");
}

#[test]
fn an_old_kernel_and_broken_configs_are_problems() {
    let project = with_only_codex();
    let old = project
        .extrev_command(&["doctor", "--json"])
        .env("EXTREV_MAX_LANDLOCK_ABI", "1")
        .output()
        .unwrap();
    assert_eq!(problems(&old.into())[0]["name"], "kernel");
    project.write(".extrev/config.json", "{");
    assert_eq!(problem_names(&project), ["config"]);
    project.write(
        ".extrev/config.json",
        r#"{"workflow":{"external_models":{"codex":{"base_args":["--add-dir"]}}}}"#,
    );
    with_bare_path(&project, &["doctor"])
        .exits(1)
        .says("base_args[0]");
    project.write_home(".config/extrev/config.toml", "max_runing = 1");
    with_bare_path(&project, &["doctor"])
        .exits(1)
        .says("max_runing");
}

#[test]
fn doctor_notices_a_wrapper_that_is_gone_or_overwritten() {
    let project = with_only_codex();
    project.write(".correctless/config/workflow-config.json", "{}");
    project.extrev(&["init"]).exits(0);
    assert_eq!(problem_names(&project), [""; 0]);
    project.write(
        ".correctless/scripts/external-review-run.sh",
        "#!/bin/bash\n",
    );
    fs::remove_file(project.repo().join(".correctless/scripts/config-update.sh")).unwrap();
    let ran = with_bare_path(&project, &["doctor"]);
    ran.exits(1)
        .says("external-review-run.sh is not extrev's wrapper")
        .says("config-update.sh is missing");
    ran.says("run `extrev init`");
}

#[test]
fn a_signed_out_cli_is_a_note_while_another_is_usable_and_it_is_not_turned_on() {
    let mut project = Project::with_spec();
    project.sign_out(Cli::Claude);
    project.sign_out(Cli::Gemini);
    project
        .extrev(&["doctor"])
        .exits(0)
        .says("note    claude sign-in")
        .says("No problems");
    project.extrev(&["init", "--with", "codex,claude"]).exits(0);
    let problems = problems(&project.extrev(&["doctor", "--json"]));
    assert_eq!(
        (problems.len(), &problems[0]["name"]),
        (1, &"claude sign-in".into())
    );
}
