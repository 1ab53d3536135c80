//! What is hidden stays out of the diff and out of the reviewer's copy, in every layout.

use super::*;
use extrev_tests::Step;
use extrev_tests::extrev::answer;
use serde_json::json;

const PASSWORD: &str = "Zq8vLm2xTr9pWk4s";

/// All that a reviewer which reads every file sends to its vendor.
fn read_everything(project: &Project, folder: &str, args: &[&str]) -> String {
    let steps = [Step::shell("grep -ra '' ."), Step::answer(answer([]))];
    project.vendor.play(steps);
    let review = Review::in_folder(project, folder, args);
    review.exits(0);
    review.prompt + &project.vendor.tool_results().concat()
}

fn hide(project: &Project, patterns: &[&str]) {
    let config = json!({"workflow": {"external_review_hide": patterns}});
    project.write(".extrev/config.json", config.to_string());
}

#[test]
fn a_git_folder_is_hidden_whatever_its_name() {
    let project = Project::with_spec();
    project.git(&["config", "http.extraHeader", "kept-in"]);
    project.git(&["clone", "-q", "--bare", ".", "../mirror"]);
    project.write("../mirror/description", "kept-in\n");
    fs::rename(project.repo().join(".git"), project.repo().join(".bare")).unwrap();
    project.write(".git", "gitdir: ./.bare\n");
    project.write("a", "let-out\n");
    let seen = read_everything(&project, "repo", &["--diff", "--show", ".bare/config"]);
    assert!(seen.contains("./a:let-out") && !seen.contains("kept-in"));
    Review::of(&project, &["--diff"]).exits(0).counts(1);

    fs::rename(project.root().join("mirror"), project.repo().join("backup")).unwrap();
    let seen = read_everything(&project, "repo", &["--spec", "spec.md"]);
    assert!(seen.contains("./a:let-out") && !seen.contains("kept-in"));
}

#[test]
fn making_a_source_folder_look_like_gits_is_a_gap() {
    let project = Project::with_spec();
    for path in [
        "src/HEAD",
        "src/objects/a",
        "src/refs/a",
        "src/door.js",
        "a",
    ] {
        project.write(path, "open()\n");
    }
    Review::of(&project, &["--diff"])
        .exits(3)
        .leaves_out("src/door.js", "git's own folder");
}

#[test]
fn an_encrypting_filter_counts_in_any_attributes_file() {
    let project = Project::with_spec();
    project.write("deploy/.gitattributes", "*.yml filter=strongbox\n");
    project.write(
        ".git/info/attributes",
        "[attr]vault filter=sops\n*.ini vault\n",
    );
    for path in ["deploy/prod.yml", "deploy/gone.yml", "db.ini"] {
        project.write(path, "kept-in\n");
    }
    project.commit("Encrypt");
    project.write("deploy/prod.yml", "kept-in too\n");
    project.git(&["rm", "-q", "deploy/gone.yml"]);
    project.write("open.yml", "let-out\n");
    let seen = read_everything(&project, "repo", &["--diff"]);
    assert!(seen.contains("./open.yml:let-out") && !seen.contains("kept-in"));
    assert!(seen.contains("deploy/prod.yml (encrypted in git)"));
}

#[test]
fn a_hide_pattern_hides_what_git_would_ignore() {
    let paths = [
        "{{app}}/a",
        "app/a",
        "private/a",
        "src/private",
        "space /a",
        "build/a/b",
        "src/build/a",
        "row7.csv",
        "rowx.csv",
        "src/deep/er/x.sql",
        "x.sql",
        "[a]",
        "!important",
    ];
    let patterns = [
        "{{app}}/",
        "private/ ",
        "space\\ ",
        "/build",
        "build/**",
        "row[[:digit:]].csv",
        "row[!0-9].csv",
        "src/**/*.sql",
        "*.sql",
        "\\[a]",
        "\\!important",
        "*/",
    ];
    let project = Project::new();
    for path in paths {
        project.write(path, "x\n");
    }
    for pattern in patterns {
        let listed = project.write("../exclude", format!("{pattern}\n"));
        let from_file = format!("--exclude-from={}", listed.display());
        let by_git = project.git(&["ls-files", "--others", "--ignored", &from_file]);
        project.write_home(
            ".config/extrev/config.toml",
            format!("hide = ['{pattern}']"),
        );
        let exposure = project.extrev(&["exposure", "--json"]).exits(0).json();
        let mut hidden = exposure["hidden"].as_array().unwrap().clone();
        hidden.retain(|entry| entry["reason"] == "hidden by your config");
        let hidden: Vec<_> = hidden.iter().flat_map(|it| it["path"].as_str()).collect();
        assert!(!hidden.is_empty(), "{pattern}");
        assert_eq!(hidden, Vec::from_iter(by_git.lines()), "{pattern}");
    }
}

#[test]
fn a_new_ignore_rule_with_braces_is_a_gap_like_any_other() {
    let project = Project::with_spec();
    project.write(".gitignore", "{{app}}/\n");
    project.write("{{app}}/door.js", "open()\n");
    Review::of(&project, &["--diff"])
        .exits(3)
        .counts(2)
        .leaves_out("{{app}}/", "withheld by a rule that this change adds");
}

#[test]
fn the_values_of_an_ignored_env_file_are_redacted_at_any_depth() {
    let project = Project::with_spec();
    project.write(".gitignore", "local/\n");
    project.commit("Ignore");
    for number in 0..600 {
        project.write(format!("local/log-{number}"), "");
    }
    project.write("a.py", format!("connect('{PASSWORD}')\n"));
    Review::of(&project, &["--diff"]).sends(PASSWORD);
    project.write("local/a/b/c/d/.env", format!("DB_PASSWORD={PASSWORD}\n"));
    let seen = read_everything(&project, "repo", &["--diff"]);
    assert!(seen.contains("connect('[REDACTED:") && !seen.contains(PASSWORD));
}

#[test]
fn what_a_superproject_keeps_in_is_kept_in_inside_its_submodule() {
    let (project, library) = (Project::with_spec(), Project::with_spec());
    library.write("customers/rows", "kept-in\n");
    library.write("dump.sql", "kept-in\n");
    library.commit("Data");
    let url = library.repo().display().to_string();
    let add = ["-c", "protocol.file.allow=always", "submodule", "-q", "add"];
    project.git(&[&add[..], &[&url, "libs/one"]].concat());
    project.write("libs/one/a.py", format!("connect('{PASSWORD}')\n"));
    project.write("libs/one/customers/rows", "kept-in too\n");
    let open = read_everything(&project, "repo/libs/one", &["--diff"]);
    assert!(open.contains("kept-in") && open.contains(PASSWORD));

    hide(&project, &["/libs/one/customers/", "*.sql"]);
    project.write(".env", format!("DB_PASSWORD={PASSWORD}\n"));
    let seen = read_everything(&project, "repo/libs/one", &["--diff"]);
    assert!(seen.contains("./a.py:connect(") && !seen.contains("kept-in"));
    assert!(!seen.contains(PASSWORD));
}

#[test]
fn an_exported_page_is_in_neither_the_copy_nor_the_diff() {
    let project = Project::with_spec();
    project.write("a", "let-out\n");
    Review::of(&project, &["--diff"]).exits(0);
    project.extrev(&["view", "--export", "log.html"]).exits(0);
    let seen = read_everything(&project, "repo", &["--diff"]);
    assert!(seen.contains("log.html (a page that extrev exported)"));
    assert!(seen.contains("./a:let-out") && !seen.contains("DOCTYPE"));
    Review::of(&project, &["--diff", "--show", "log.html"]).sends("+<!DOCTYPE");
    let as_evidence = ["--diff", "--only-visible", "--evidence", "log.html"];
    Review::of(&project, &as_evidence).exits(2);

    project.write("door.php", project.read("log.html") + "<?php open();");
    Review::of(&project, &["--diff"]).exits(3);
}

#[test]
fn an_encrypting_filter_that_the_base_has_not_committed_is_a_gap() {
    const RULE: &str = "*.py filter=git-crypt\n";
    let project = Project::with_spec();
    let is_a_gap = |args: &[&str]| {
        Review::of(&project, args)
            .exits(3)
            .never_sends("open_door")
            .leaves_out("a.py", "withheld by a rule that this change adds");
    };
    project.write("a.py", "open_door()\n");
    project.git(&["add", "a.py"]);
    let untracked = project.write(".gitattributes", RULE);
    is_a_gap(&["--staged"]);
    fs::remove_file(untracked).unwrap();

    let private = project.write(".git/info/attributes", RULE);
    is_a_gap(&["--diff"]);
    project.commit("Door");
    is_a_gap(&["--commit", "HEAD"]);
    let verified = project.extrev(&["verify", "--commit", "HEAD"]);
    assert!(matches!(verified.code, Some(1 | 3)), "{verified:?}");
    fs::remove_file(private).unwrap();

    project.write(".gitattributes", RULE);
    project.commit("Later");
    is_a_gap(&["--commit", "HEAD~1"]);

    project.write("a.py", "open_door(2)\n");
    Review::of(&project, &["--diff"])
        .exits(0)
        .leaves_out("a.py", "encrypted in git");
}

#[test]
fn the_bases_attributes_are_read_as_git_reads_them() {
    let project = Project::with_spec();
    let top = "[attr]vault filter=sops\n*.ini vault\nopen.ini !filter\n#*.py filter=sops\n\
               keys filter=git-crypt\n\"my file\" filter=git-crypt\nsafe/** filter=git-crypt diff=git-crypt\n";
    project.write(".gitattributes", top);
    project.write("sub/.gitattributes", "*.ini -filter\n/own vault\n");
    project.commit("Encrypt");
    let encrypted = ["a.ini", "deep/b.ini", "my file", "safe/a/b", "sub/own"];
    let plain = ["a.py", "keys/a", "open.ini", "own", "sub/a.ini"];
    for path in encrypted.iter().chain(&plain) {
        project.write(path, "x\n");
    }
    project.write(".git/info/attributes", "* filter=git-crypt\n");
    let review = Review::of(&project, &["--diff"]);
    for path in encrypted {
        review.leaves_out(path, "encrypted in git");
    }
    for path in plain {
        review.leaves_out(path, "withheld by a rule that this change adds");
    }
}

#[test]
fn a_hide_rule_accepts_a_filter_that_is_in_no_commit() {
    let project = Project::with_spec();
    hide(&project, &["*.ini"]);
    project.commit("Hide");
    project.write(".git/info/attributes", "*.ini filter=sops\n");
    project.write("db.ini", "kept-in\n");
    Review::of(&project, &["--diff"]).exits(0);
}

#[test]
fn allowing_the_folder_of_a_bare_layout_does_not_open_gits_config() {
    let project = Project::with_spec();
    let layout = project.root().join("layout");
    project.git(&["clone", "-q", "--bare", ".", "../layout/.bare"]);
    project.git(&[
        "-C",
        "../layout/.bare",
        "config",
        "http.extraHeader",
        "kept-in",
    ]);
    project.git(&["-C", "../layout/.bare", "worktree", "add", "-q", "../main"]);
    project.write("../layout/notes/a", "let-out\n");
    let read = format!("cd {}; cat notes/a .bare/config", layout.display());
    project
        .vendor
        .play([Step::shell(&read), Step::answer(answer([]))]);
    let args = ["--spec", "spec.md", "--allow-read", ".."];
    Review::in_folder(&project, "layout/main", &args).exits(0);
    let seen = project.vendor.tool_results().concat();
    assert!(
        seen.contains("let-out") && !seen.contains("kept-in"),
        "{seen}"
    );
}
