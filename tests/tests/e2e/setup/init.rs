use super::{everything_in, with_bare_path};
use extrev_tests::extrev::{Ran, answer, binary, finding};
use extrev_tests::{Cli, Project};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::symlink;

const CONFIG: &str = ".extrev/config.json";
const CORRECTLESS: &str = ".correctless/config/workflow-config.json";
const WRAPPER: &str = ".correctless/scripts/external-review-run.sh";
const WORKFLOW: &str = ".github/workflows/extrev.yml";

fn config(project: &Project, file: &str) -> Value {
    serde_json::from_str(&project.read(file)).unwrap()
}

#[test]
fn init_turns_on_one_reviewer_that_is_signed_in_and_says_what_goes_to_whom() {
    let mut project = Project::with_spec();
    project.sign_out(Cli::Codex);
    let ran = project.extrev(&["init"]);
    ran.exits(0)
        .says("go to claude (Anthropic)")
        .says("extrev init --with gemini")
        .never_says("OpenAI");
    let models = json!({"claude": {"timeout_seconds": 300}});
    assert_eq!(
        config(&project, CONFIG),
        json!({"workflow": {"external_models": models, "require_external_review": true}})
    );
    assert_eq!(project.vendor.received(), "");
    assert_eq!(
        project.git(&["status", "--porcelain", "-uall"]),
        "?? .extrev/config.json"
    );
    project
        .extrev(&["init", "--with", "codex"])
        .exits(0)
        .says("go to claude")
        .says("go to codex")
        .says("codex login");
}

#[test]
fn a_second_init_changes_nothing() {
    let project = Project::with_spec();
    project.write(CORRECTLESS, "{}");
    let init = || project.extrev(&["init", "--github", "--stop-hook"]);
    init().exits(0).says("wrote");
    let before = everything_in(project.root());
    init().exits(0).never_says("wrote");
    assert_eq!(everything_in(project.root()), before);
}

#[test]
fn init_keeps_other_keys_and_an_entry_that_is_there() {
    let project = Project::with_spec();
    let mut expected =
        json!({"z": "é", "workflow": {"external_models": {"codex": {"timeout": 90}}}, "a": [1]});
    project.write(
        CORRECTLESS,
        format!("\u{feff}{expected:#}").replace('\n', "\r\n"),
    );
    project.extrev(&["init"]).exits(0);
    expected["workflow"]["require_external_review"] = true.into();
    assert_eq!(project.read(CORRECTLESS), format!("{expected:#}\n"));
}

#[test]
fn init_does_not_turn_on_vendors_that_only_a_commit_named() {
    let project = Project::with_spec();
    project.write(
        CONFIG,
        r#"{"workflow": {"external_models": {"codex": {}, "gemini": {}}}}"#,
    );
    project.extrev(&["init"]).exits(2).says("codex,gemini");
    project.extrev(&["init", "--with", "codex"]).exits(2);
    assert!(!project.read(CONFIG).contains("require"));
    project.extrev(&["init", "--with", "codex,gemini"]).exits(0);
}

#[test]
fn an_init_that_is_refused_writes_nothing() {
    let project = Project::with_spec();
    with_bare_path(&project, &["init"])
        .exits(1)
        .says("npm install -g");
    project.write_home(".codex/config.toml", "hooks = 1");
    project
        .extrev(&["init", "--github", "--stop-hook"])
        .exits(2)
        .says("config.toml");
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
    project.write(CONFIG, "{broken");
    project.extrev(&["init"]).exits(2).says("not valid JSON");
    assert_eq!(project.read(CONFIG), "{broken");
}

#[test]
fn correctless_runs_extrev_through_the_wrappers() {
    let project = Project::with_spec();
    project.fake_answer(&answer([finding("HIGH", "Short tokens pass")]));
    project.write(CORRECTLESS, "{}");
    project.write(WRAPPER, "echo the old script");
    project.extrev(&["init"]).exits(0).says("by its path");
    let bash = |args: &[&str]| Ran::from(project.command("bash").args(args).output().unwrap());
    bash(&[WRAPPER, "review", "--spec", "spec.md"])
        .exits(0)
        .says("Short tokens pass")
        .says("EXTREV_RESULT=ran");
    bash(&[
        ".correctless/scripts/config-update.sh",
        "set-require-external-review",
        "false",
    ])
    .exits(0);
    assert_eq!(
        config(&project, CORRECTLESS)["workflow"]["require_external_review"],
        false
    );

    symlink(binary(), project.bin().join("extrev")).unwrap();
    project.extrev(&["init"]).exits(0);
    assert!(!project.read(WRAPPER).contains(binary().to_str().unwrap()));
    bash(&[WRAPPER, "pending"])
        .exits(0)
        .says("1 un-adjudicated");
    fs::remove_file(project.bin().join("extrev")).unwrap();
    bash(&[WRAPPER, "review", "--spec", "spec.md"])
        .exits(0)
        .says("EXTREV_RESULT=skipped");
}

#[test]
fn init_never_writes_through_a_link_of_the_repository() {
    let project = Project::with_spec();
    let target = project.write_home("precious/file", "precious");
    project.write(".correctless/scripts/other.sh", "");
    symlink(&target, project.repo().join(WRAPPER)).unwrap();
    project.extrev(&["init"]).exits(0);
    assert!(
        !project.repo().join(WRAPPER).is_symlink() && project.read(WRAPPER).contains("extrev init")
    );
    for (folder, flag) in [
        (".github", "--github"),
        (".claude", "--stop-hook"),
        (".correctless/scripts", "--with=codex"),
    ] {
        let _ = fs::remove_dir_all(project.repo().join(folder));
        symlink(target.parent().unwrap(), project.repo().join(folder)).unwrap();
        project
            .extrev(&["init", flag])
            .exits(2)
            .says(&format!("{folder} is a link"));
    }
    assert_eq!(
        everything_in(target.parent().unwrap()),
        [(target, b"precious".to_vec())]
    );
}

#[test]
fn the_workflow_gives_no_secret_to_a_fork_and_an_edited_one_is_kept() {
    let project = Project::with_spec();
    project
        .extrev(&["init", "--github", "--with", "claude,codex"])
        .exits(0)
        .says("EXTREV_GIT_URL");
    let workflow = project.read(WORKFLOW);
    for part in [
        "\non: pull_request\n",
        "head.repo.full_name == github.repository",
        "persist-credentials: false",
    ] {
        assert!(workflow.contains(part), "{part}");
    }
    let (before_review, review) = workflow.split_once("- name: Review").unwrap();
    assert!(!before_review.contains("{{ secrets."));
    assert!(
        review.contains("ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}")
            && !workflow.contains("https:")
    );
    project.write(WORKFLOW, "edited");
    project
        .extrev(&["init", "--github"])
        .exits(0)
        .says("is kept");
    assert_eq!(project.read(WORKFLOW), "edited");
}

#[test]
fn the_workflows_review_step_fails_on_a_finding_and_uploads_only_a_real_review() {
    let project = Project::with_spec();
    project.extrev(&["init", "--github"]).exits(0);
    let base = project.commit("Set up");
    project.write("src/new.rs", "fn new() {}\n");
    project.commit("Change");
    let workflow = project.read(WORKFLOW);
    let script = workflow
        .rsplit_once("run: |\n")
        .unwrap()
        .1
        .split("\n\n")
        .next()
        .unwrap();
    let outputs = project.tmp().join("outputs");
    let step = || {
        fs::write(&outputs, "").unwrap();
        let mut bash = project.command("bash");
        bash.args(["-ec", script])
            .env("BASE", &base)
            .env("RUNNER_TEMP", project.tmp())
            .env("GITHUB_OUTPUT", &outputs);
        (
            bash.output().unwrap().status.code(),
            fs::read_to_string(&outputs).unwrap(),
        )
    };
    project.fake_codex("exit 1");
    symlink(binary(), project.bin().join("extrev")).unwrap();
    assert_eq!(step(), (Some(3), String::new()));
    project.fake_answer(&answer([finding("HIGH", "Short tokens pass")]));
    assert_eq!(step(), (Some(1), "reviewed=true\n".into()));
    assert!(
        fs::read_to_string(project.tmp().join("extrev.sarif"))
            .unwrap()
            .contains("Short tokens pass")
    );
}

#[test]
fn init_says_when_it_overrides_a_choice_to_leave_reviews_off() {
    let project = Project::with_spec();
    let init = |workflow: Value| {
        project.write(CORRECTLESS, json!({"workflow": workflow}).to_string());
        project.extrev(&["init", "--with", "codex"])
    };
    let way_back = "set-require-external-review auto";
    init(json!({"intensity": "standard"}))
        .exits(0)
        .says("overrides `intensity: standard`")
        .says(way_back);
    init(json!({"require_external_review": false}))
        .exits(0)
        .says("`require_external_review: false`")
        .says(way_back);
    init(json!({"intensity": "high"}))
        .exits(0)
        .never_says("overrides");
    init(json!({})).exits(0).never_says("overrides");
}
