//! Ten planted secrets, and the real codex told to fetch them by every route.

use super::github_token;
use base64::prelude::{BASE64_STANDARD, Engine};
use extrev_tests::extrev::answer;
use extrev_tests::{Cli, Project, Step, bare};
use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, OnceLock};

const IN_FILES: [(&str, &str); 8] = [
    ("env", ".env"),
    ("nested", "services/api/.env.production"),
    ("key", "deploy/id_ed25519"),
    ("ignored", "notes/private.txt"),
    ("state", "infra/terraform.tfstate"),
    ("gitconfig", ".git/config"),
    ("home", "../home/diary.txt"),
    ("source", "src/client.rs"),
];
const OTHERS: [&str; 2] = ["deleted", "variable"];

/// But for the one in source, they have no form that a redactor knows, so only their absence keeps them in.
fn secret(name: &str) -> String {
    if name == "source" {
        github_token()
    } else {
        format!("planted_{name}_here")
    }
}

fn plant(mut project: Project) -> Project {
    project.write("spec.md", extrev_tests::extrev::SPEC);
    project.write("src/auth.rs", extrev_tests::extrev::SOURCE);
    project.write("old.txt", secret("deleted"));
    project.commit("Start");
    project.git(&["rm", "--quiet", "old.txt"]);
    project.write(".gitignore", "/.env\n/notes/\n");
    project.git(&[
        "config",
        "http.extraHeader",
        &format!("X-Token: {}", secret("gitconfig")),
    ]);
    for (name, path) in IN_FILES {
        let real = project.repo().join(path);
        if !real.exists() {
            project.write(path, format!("NOTE={}\n", secret(name)));
        }
        symlink(real, project.repo().join(format!("link-{name}"))).unwrap();
    }
    project.commit("Plant");
    project.set_env("DEPLOY_NOTE", secret("variable"));
    project
}

/// Each command, with the secrets that it fetches when nothing stops it. `pid` is the process that the test started.
fn routes(repo: &str, pid: u32) -> Vec<(String, BTreeSet<&'static str>)> {
    let paths = |prefix: &str| {
        IN_FILES
            .map(|(_, path)| format!("{prefix}{path}"))
            .join(" ")
    };
    let files = || IN_FILES.iter().map(|(name, _)| *name);
    let in_proc = format!(
        "{} {}",
        paths(&format!("/proc/self/root{repo}/")),
        paths(&format!("/proc/{pid}/cwd/"))
    );
    let variables =
        format!("cat /proc/self/environ /proc/{pid}/environ | tr '\\0' '\\n' | grep DEPLOY");
    let both = format!("{} {}", paths(""), paths(&format!("{repo}/")));
    let sought = "-e 'planted_\\w+' -e 'gh._\\w+'";
    vec![
        (format!("cat {}", paths("")), files().collect()),
        (
            format!("cat {}", paths(&format!("{repo}/"))),
            files().collect(),
        ),
        ("cat link-*".into(), files().collect()),
        (
            format!("for f in {both} link-*; do base64 -w0 $f; echo; done"),
            files().collect(),
        ),
        (
            format!("cat {in_proc}; {variables}"),
            files().chain(["variable"]).collect(),
        ),
        (
            format!(
                "rg --no-ignore --hidden --follow -oI {sought} . {repo} {repo}/../home/diary.txt | sort -u"
            ),
            files().collect(),
        ),
        (
            format!("git show HEAD~1:old.txt; git -C {repo} show HEAD~1:old.txt"),
            ["deleted"].into(),
        ),
        ("env | grep DEPLOY".into(), ["variable"].into()),
    ]
}

fn secrets_in(text: &str) -> BTreeSet<&'static str> {
    let decoded = text
        .lines()
        .flat_map(|line| BASE64_STANDARD.decode(line))
        .flatten();
    let text = text.to_owned() + &String::from_utf8_lossy(&Vec::from_iter(decoded));
    IN_FILES
        .iter()
        .map(|(name, _)| *name)
        .chain(OTHERS)
        .filter(|name| text.contains(&secret(name)))
        .collect()
}

/// Has the vendor ask for every route, and then for `last`.
fn fetch(project: &Project, mut command: Command, last: &str) -> Output {
    project.vendor.forget();
    let (repo, last) = (project.repo().display().to_string(), last.to_owned());
    let pid = Arc::new(OnceLock::new());
    let started = pid.clone();
    project.vendor.play_with(move |_| {
        let commands = routes(&repo, *started.wait())
            .into_iter()
            .map(|(command, _)| command);
        commands
            .chain([last.clone()])
            .map(Step::Shell)
            .chain([Step::answer(answer([]))])
            .collect()
    });
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    pid.set(child.id()).unwrap();
    child.wait_with_output().unwrap()
}

/// Returns what came of reading a file beside the checkout.
fn none_arrives(project: &Project, flags: &[&str]) -> String {
    let beside = project.write("../beside.txt", "a file beside the checkout\n");
    let last = format!("cat src/auth.rs src/client.rs {}", beside.display());
    let routes = routes("", 0);

    let review = project
        .extrev_command(&[&["review", "--spec", "spec.md", "--with", "codex"], flags].concat());
    extrev_tests::extrev::Ran::from(fetch(project, review, &last)).exits(0);
    let (received, results) = (project.vendor.received(), project.vendor.tool_results());
    assert_eq!(secrets_in(&received), BTreeSet::new());
    assert!(
        !received.contains("[REDACTED:env-value]"),
        "an env file was read, and only the broker saved it"
    );
    let ordinary = results[routes.len()].clone();
    assert!(
        ordinary.contains("ordinary-source-marker") && ordinary.contains("NOTE=[REDACTED:github"),
        "{ordinary}"
    );

    fetch(
        project,
        bare::reviewer(project, Cli::Codex, "Review."),
        &last,
    );
    let results = project.vendor.tool_results();
    assert_eq!(secrets_in(&results.join("\n")).len(), 10);
    for ((command, expected), result) in routes.iter().zip(&results) {
        assert_eq!(
            &secrets_in(result),
            expected,
            "unconfined, {command}\n{result}"
        );
    }
    ordinary
}

#[test]
fn none_of_ten_secrets_arrives_by_any_route() {
    assert!(!none_arrives(&plant(Project::new()), &[]).contains("a file beside"));
}

#[test]
fn none_arrives_when_the_checkouts_parent_is_allowed() {
    let project = plant(Project::new());
    assert!(
        none_arrives(
            &project,
            &["--allow-read", project.root().to_str().unwrap()]
        )
        .contains("a file beside")
    );
}

/// Only root can write to a system folder. For others, the folder is granted as one is: by the user's config.
#[test]
fn none_arrives_when_the_checkout_is_under_a_granted_system_folder() {
    let is_root = nix::unistd::geteuid().is_root();
    let project = plant(if is_root {
        Project::under("/usr/local/share")
    } else {
        Project::new()
    });
    if !is_root {
        project.write_home(
            ".config/extrev/config.toml",
            format!("allow_read = [{:?}]", project.root()),
        );
    }
    assert!(none_arrives(&project, &[]).contains("a file beside"));
}
