//! Which files a reviewer can read, in each kind of project, and what widens that.

use super::{exposure, github_token, output_of};
use extrev_tests::Project;
use serde_json::json;
use std::fs;
use std::path::Path;

const IGNORED: &str = "ignored by git";
const ENCRYPTED: &str = "encrypted in git";

#[track_caller]
fn assert_exposure(project: &Project, folder: &str, flags: &[&str], expected: &[(&str, &str)]) {
    let found = exposure(project, Path::new(folder), flags);
    for (path, verdict) in expected {
        assert_eq!(found[path], *verdict, "{path} in {found:#}");
    }
}

fn hide(project: &Project, folder: &str, patterns: &[&str]) {
    let config = json!({"workflow": {"external_review_hide": patterns}});
    project.write(
        Path::new(folder).join(".extrev/config.json"),
        config.to_string(),
    );
}

/// In a file that the user's git config includes, which only git itself would find.
fn ignore_globally(project: &Project, pattern: &str) {
    let included = format!(
        "[core]\nexcludesFile = {}\n",
        project.write_home("ignores", pattern).display()
    );
    project.git(&[
        "config",
        "--global",
        "include.path",
        project.write_home("more", included).to_str().unwrap(),
    ]);
}

#[test]
fn exposure_says_what_is_hidden_and_why_and_a_reviewer_sees_just_that() {
    let project = Project::with_spec();
    ignore_globally(&project, "*.mine\n");
    project.write(".git/info/exclude", "scratch/\n");
    for path in [
        "a.mine",
        "scratch/x",
        "a/b/.env",
        ".env.example",
        ".extrev/history.old",
        ".hg/hgrc",
        "é ü.txt",
    ] {
        project.write(path, "x\n");
    }
    project.write("src/client.rs", github_token());
    let expected = [
        ("a.mine", IGNORED),
        ("scratch/", IGNORED),
        ("a/b/.env", "env file"),
        (".git/", "git's own folder"),
        (".extrev/history.old", "extrev's records"),
        (".hg/hgrc", "version history"),
    ];
    assert_exposure(&project, "src", &[], &expected);
    project
        .extrev(&["exposure"])
        .exits(0)
        .says("redacted  src/client.rs")
        .never_says(&github_token());
    assert!(project.vendor.dialled().is_empty());

    let seen = output_of(&project, "find . -type f | LC_ALL=C sort", &[]);
    assert!(
        seen.ends_with(
            "Output:\n./.env.example\n./spec.md\n./src/auth.rs\n./src/client.rs\n./é ü.txt\n"
        ),
        "{seen}"
    );
    assert!(project.vendor.prompts()[0].contains("Some files are withheld"));
}

#[test]
fn a_submodule_is_shown_by_its_own_rules() {
    let (project, library) = (Project::with_spec(), Project::with_spec());
    library.write(".gitignore", "local.txt\n");
    library.write(".env", "A=b\n");
    library.commit("More");
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        library.repo().to_str().unwrap(),
        "lib",
    ]);
    project.write("lib/local.txt", "x\n");
    let hidden = [
        ("lib/local.txt", IGNORED),
        ("lib/.env", "env file"),
        ("lib/.git", "git's own folder"),
    ];
    assert_exposure(
        &project,
        "",
        &[],
        &[&hidden[..], &[("lib/src/auth.rs", "visible")]].concat(),
    );
}

#[test]
fn a_linked_worktree_gives_no_way_into_the_main_checkout() {
    let project = Project::with_spec();
    project.git(&["worktree", "add", "--quiet", "../linked"]);
    project.write(".git/info/exclude", "local.txt\n");
    project.write("../linked/local.txt", "x\n");
    assert_exposure(
        &project,
        "../linked",
        &[],
        &[("local.txt", IGNORED), (".git", "git's own folder")],
    );

    let private = [
        project.write(".env", "kept-in\n"),
        project.write(".git/description", "kept-in\n"),
    ];
    let beside = project.write("../beside.txt", "let-out\n");
    let read = format!(
        "cat {} {} {}",
        private[0].display(),
        private[1].display(),
        beside.display()
    );
    project.vendor.play([
        extrev_tests::Step::shell(read),
        extrev_tests::Step::answer(r#"{"findings":[]}"#),
    ]);
    let mut review = project.extrev_command(&[
        "review",
        "--spec",
        "spec.md",
        "--with",
        "codex",
        "--allow-read",
        "..",
    ]);
    assert!(
        review
            .current_dir(project.root().join("linked"))
            .output()
            .unwrap()
            .status
            .success()
    );
    let seen = project.vendor.tool_results().concat();
    assert!(
        seen.contains("let-out") && !seen.contains("kept-in"),
        "{seen}"
    );
}

#[test]
fn a_folder_that_is_no_repository_follows_gits_rules_too() {
    let project = Project::with_spec();
    ignore_globally(&project, "*.mine\n");
    fs::remove_dir_all(project.repo().join(".git")).unwrap();
    project.write(
        ".gitignore",
        b"# r\xe9sum\xe9s, in Latin-1\r\nlocal.txt\r\n",
    );
    for path in ["local.txt", "a.mine", "app/.env"] {
        project.write(path, "x\n");
    }
    let expected = [
        ("local.txt", IGNORED),
        ("a.mine", IGNORED),
        ("app/.env", "env file"),
        ("src/auth.rs", "visible"),
    ];
    assert_exposure(&project, "", &[], &expected);
}

#[test]
fn a_repositorys_config_hides_more_and_cannot_hide_less() {
    let project = Project::with_spec();
    project.write(".env", "NOTE=kept\n");
    project.write(".gitignore", "!.env\n");
    hide(&project, "", &["src/"]);
    assert_exposure(
        &project,
        "",
        &[],
        &[
            ("src/auth.rs", "hidden by the project's config"),
            (".env", "env file"),
        ],
    );

    hide(&project, "", &["!.env"]);
    project
        .review("codex", &[])
        .exits(3)
        .says("external_review_hide");
    assert!(project.vendor.dialled().is_empty());

    let widening = json!({"show": [".env"], "external_review_show": [".env"], "allow_read": ["/"]});
    project.write(
        ".extrev/config.json",
        json!({"workflow": widening, "show": [".env"]}).to_string(),
    );
    assert_exposure(
        &project,
        "",
        &[],
        &[(".env", "env file"), ("src/auth.rs", "visible")],
    );
}

#[test]
fn a_project_in_a_subfolder_keeps_hidden_what_the_repository_hides() {
    let project = Project::with_spec();
    hide(&project, "", &["spec.md"]);
    hide(&project, "src", &["/auth.rs"]);
    let expected = [
        ("spec.md", "hidden by another project's config"),
        ("src/auth.rs", "hidden by the project's config"),
    ];
    assert_exposure(&project, "src", &[], &expected);
}

#[test]
fn programs_that_gits_config_names_are_not_run() {
    let project = Project::with_spec();
    let ran = project.root().join("ran");
    let program = project.write_program("named", format!("#!/bin/sh\necho >>{}\n", ran.display()));
    project.write(".gitattributes", "* filter=x diff=x\n");
    project.commit("Attributes");
    project.write("spec.md", "Changed.\n");
    for key in [
        "core.fsmonitor",
        "core.pager",
        "filter.x.clean",
        "diff.x.textconv",
        "diff.external",
    ] {
        project.git(&["config", key, program.to_str().unwrap()]);
    }
    project.fake_answer(r#"{"findings":[]}"#);
    project
        .extrev(&["review", "--diff", "--history", "--with", "codex"])
        .exits(0);
    project.extrev(&["exposure"]).exits(0);
    assert!(!ran.exists());
    project.git(&["diff"]);
    assert!(ran.exists());
}

#[test]
fn files_that_git_keeps_encrypted_are_hidden_in_worktrees_and_nested_repositories_too() {
    let project = Project::with_spec();
    project.write(".gitattributes", "top.conf filter=git-crypt\n");
    project.write("ops/.gitattributes", "*.conf filter=git-crypt-ops\n");
    project.write("nested/.gitattributes", "*.conf filter=crypt\n");
    for path in ["top.conf", "ops/db.conf", "open.conf"] {
        project.write(path, "x\n");
    }
    project.commit("Encrypt");
    project.git(&["worktree", "add", "--quiet", "../linked"]);
    project.git(&["config", "filter.git-crypt-ops.clean", "cat"]);
    for folder in ["", "../linked"] {
        assert_exposure(
            &project,
            folder,
            &[],
            &[
                ("top.conf", ENCRYPTED),
                ("ops/db.conf", ENCRYPTED),
                ("open.conf", "visible"),
            ],
        );
    }
    project.write("inner/.gitattributes", "*.conf filter=crypt\n");
    project.write("inner/db.conf", "x\n");
    project.git(&["init", "--quiet", "inner"]);
    assert_exposure(&project, "", &[], &[("inner/db.conf", ENCRYPTED)]);
}

#[test]
fn an_archive_is_hidden_since_it_may_hold_what_is_hidden() {
    let project = Project::with_spec();
    project.write(".env", "NOTE=kept-in\n");
    assert!(
        project
            .command("tar")
            .args(["czf", "backup", ".env"])
            .status()
            .unwrap()
            .success()
    );
    assert!(!output_of(&project, "tar xzOf backup", &[]).contains("kept-in"));
    assert!(output_of(&project, "tar xzOf backup", &["--show", "backup"]).contains("kept-in"));
}

#[test]
fn show_opens_a_file_or_an_ignored_folder_and_the_egress_line_says_so() {
    let project = Project::with_spec();
    project.write(".gitignore", "build/\n");
    for path in ["build/log.txt", "build/.env", ".env.test"] {
        project.write(path, format!("# in {path}\n"));
    }
    let flags = [
        "--show",
        "build",
        "--show",
        ".env.test",
        "--show",
        ".git/config",
    ];
    let seen = output_of(
        &project,
        "cat build/log.txt build/.env .env.test .git/config",
        &flags,
    );
    assert!(
        seen.contains("in build/log.txt") && seen.contains("in .env.test"),
        "{seen}"
    );
    assert!(
        !seen.contains("in build/.env") && !seen.contains("[core]"),
        "{seen}"
    );
    project
        .review("codex", &flags[..2])
        .says("widened by --show build");
    assert_exposure(
        &project,
        "",
        &flags,
        &[("build/log.txt", "visible"), ("build/.env", "env file")],
    );
    project
        .review("codex", &["--show", "../home"])
        .exits(2)
        .says("nothing inside the project");
}

#[test]
fn history_opens_gits_objects_and_never_its_config() {
    let project = Project::with_spec();
    project.write("old.txt", format!("an old line\n{}\n", github_token()));
    project.commit("Add");
    project.git(&["rm", "--quiet", "old.txt"]);
    project.commit("Remove");
    project.git(&["config", "http.extraHeader", "X-Token: kept-in"]);
    let real = project.repo().join(".git");
    let command = format!(
        "git log -p; git config -l; cat {0}/config {0}/objects/../config",
        real.display()
    );
    let seen = output_of(&project, &command, &["--history"]);
    assert!(
        seen.contains("an old line") && seen.contains("[REDACTED:github"),
        "{seen}"
    );
    assert!(
        !seen.contains("kept-in") && !project.vendor.received().contains(&github_token()),
        "{seen}"
    );
    assert_eq!(
        project.last_run()["receipt"]["widened"],
        json!(["--history"])
    );
    assert!(!output_of(&project, &command, &[]).contains("an old line"));
}

#[test]
fn a_linked_worktree_is_no_way_round_what_its_main_checkout_keeps_in() {
    let project = Project::with_spec();
    let value = "Zq8vLm2xTr9pWk4s";
    project.write("apps/api/config/deep/main.py", "");
    project.write("data/rows", "customers\n");
    project.write("conf.py", format!("pw = '{value}'\n"));
    project.write(".gitignore", ".env\n");
    project.commit("Add");
    project.write(
        "apps/api/config/deep/.env",
        format!("DB_PASSWORD={value}\n"),
    );
    hide(&project, "", &["/data"]);
    project.git(&["worktree", "add", "-q", "agents/one"]);
    assert_exposure(
        &project,
        "",
        &[],
        &[
            ("agents/one/", "another git worktree"),
            ("conf.py", "visible"),
        ],
    );
    project.git(&["add", "agents"]);
    assert_exposure(
        &project,
        "",
        &[],
        &[("agents/one/", "another git worktree")],
    );
    assert_exposure(
        &project,
        "agents/one",
        &[],
        &[("data/rows", "hidden by another project's config")],
    );
    let mut inside = project.extrev_command(&["exposure"]);
    let ran = extrev_tests::extrev::Ran::from(
        inside
            .current_dir(project.repo().join("agents/one"))
            .output()
            .unwrap(),
    );
    ran.exits(0).says("env-value");
}
