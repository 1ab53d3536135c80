//! Secrets that are known by the name that they stand under.

use extrev_tests::extrev::{Ran, answer};
use extrev_tests::{Project, Step};

const HIDDEN: &str = "[REDACTED:named-secret]";
const PASSWORD: &str = "Gr4nite-Heron7";
const KEY: &str = "Zq3Lw8Xv1Nb6Tc9Yh4Kd7Fm2";

/// Each `@` stands for the secret.
const FILES: [(&str, &str, &str); 6] = [
    ("settings.py", "SECRET_KEY = '@'", KEY),
    ("application.yml", "  password: @", PASSWORD),
    (
        "app.json",
        r#"{"Main": "Server=db;Password=@;Encrypt=true"}"#,
        PASSWORD,
    ),
    ("deploy.sh", "curl -H 'Authorization: Bearer @' $URL", KEY),
    ("signing.json", r#"{"kty": "oct", "k": "@"}"#, KEY),
    ("tests/login.rs", r#"let password = "@";"#, PASSWORD),
];

fn write_files(project: &Project) {
    for (path, line, secret) in FILES {
        project.write(path, line.replace('@', secret) + "\n");
    }
}

/// Reviews the uncommitted change as a gate does.
fn gate(project: &Project) -> Ran {
    project.extrev(&["review", "--diff", "--with", "codex", "--fail-on", "high"])
}

/// What the real codex gets from a command in the copy.
fn output_of(project: &Project, command: &str) -> String {
    project
        .vendor
        .play([Step::shell(command), Step::answer(answer([]))]);
    project.review("codex", &[]).exits(0);
    project.vendor.tool_results().concat()
}

#[track_caller]
fn assert_never_sent(project: &Project, secret: &str) {
    let requests = project.vendor.model_requests();
    assert!(!requests.is_empty());
    for request in requests {
        assert!(!request.to_string().contains(secret), "{secret} was sent");
    }
}

#[test]
fn a_secret_under_a_name_that_says_so_is_redacted_in_the_copy() {
    let project = Project::with_spec();
    write_files(&project);
    let seen = output_of(
        &project,
        &format!("cat {}", FILES.map(|file| file.0).join(" ")),
    );
    for (_, line, _) in FILES {
        assert!(
            seen.contains(&line.replace('@', HIDDEN)),
            "{line} in {seen}"
        );
    }
    assert_never_sent(&project, PASSWORD);
    assert_never_sent(&project, KEY);
    assert_eq!(
        project.last_run()["receipt"]["redacted"]["named-secret"],
        FILES.len()
    );
}

#[test]
fn a_fixtures_password_fails_no_gate() {
    let project = Project::with_spec();
    project.write("tests/test_login.py", "password = 'Tu7$&(l;1p<'\n");
    gate(&project).exits(0).never_says("partly reviewed");
    assert!(project.vendor.prompts()[0].contains("In a test, a fixture"));
    assert!(output_of(&project, "cat tests/test_login.py").contains(HIDDEN));
}

#[test]
fn a_command_under_a_secrets_name_reaches_the_reviewer() {
    let project = Project::with_spec();
    let line = "PASSWORD=\"Tu7$(cat /etc/hostname)\"";
    project.write("deploy.sh", format!("{line}\n"));
    gate(&project).exits(0);
    assert!(project.vendor.prompts()[0].contains(line));
}

#[test]
fn a_workflow_or_a_task_list_named_after_secrets_is_reviewed() {
    for path in [
        ".github/workflows/secrets.yml",
        "roles/db/tasks/secrets.yml",
    ] {
        let project = Project::with_spec();
        project.write(path, "- run: rotate --all\n");
        gate(&project).exits(0);
        assert!(
            project.vendor.prompts()[0].contains("+- run: rotate --all"),
            "{path}"
        );
    }
}

#[test]
fn a_data_file_named_after_secrets_stays_hidden_and_fails_a_gate_only_if_it_could_be_code() {
    for (path, code) in [("config/secrets.yml", 0), ("playbooks/secrets.yml", 3)] {
        let project = Project::with_spec();
        project.write(path, "mailer: marigold\n");
        project.write("src/mail.rs", "pub fn send() {}\n");
        gate(&project).exits(code).says(path);
        assert_never_sent(&project, "marigold");
    }
}

#[test]
fn a_setting_in_an_env_file_is_not_masked_in_the_code() {
    let project = Project::with_spec();
    project.write(
        ".env",
        format!("PASSWORD_HASHER=argon2id\nDB_PASSWORD={PASSWORD}\n"),
    );
    project.write("hash.py", format!("use('argon2id', '{PASSWORD}')\n"));
    let seen = output_of(&project, "cat hash.py");
    assert!(
        seen.contains("use('argon2id', '[REDACTED:env-value]')"),
        "{seen}"
    );
}

#[test]
fn a_secret_under_a_name_that_says_so_is_redacted_on_both_sides_of_a_diff() {
    let project = Project::with_spec();
    project.write("old.ini", "password = F0rmer-Plover\n");
    project.commit("Configure");
    project.write("old.ini", "timeout = 5\n");
    write_files(&project);
    gate(&project).exits(0);
    let prompt = &project.vendor.prompts()[0];
    assert!(
        prompt.contains(&format!("-password = {HIDDEN}")),
        "{prompt}"
    );
    assert!(
        prompt.contains(&format!("+  password: {HIDDEN}")),
        "{prompt}"
    );
    for secret in ["F0rmer-Plover", PASSWORD, KEY] {
        assert_never_sent(&project, secret);
    }
}

#[test]
fn a_secret_under_a_name_that_says_so_is_redacted_in_a_spec() {
    let project = Project::with_spec();
    project.write(
        "spec.md",
        format!("Staging uses `DB_PASSWORD={PASSWORD}`.\n"),
    );
    project.review("codex", &[]).exits(0);
    assert!(project.vendor.prompts()[0].contains(&format!("`DB_PASSWORD={HIDDEN}`")));
    assert_never_sent(&project, PASSWORD);
}
