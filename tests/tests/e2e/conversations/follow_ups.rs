use std::fs;
use std::os::unix::fs::PermissionsExt;

use extrev_tests::{Cli, Project, Step, bare};
use serde_json::json;

/// Asks, and returns the run's id and all that the vendor was sent for it.
fn ask(project: &Project, question: &str, flags: &[&str]) -> (String, String) {
    project.vendor.forget();
    project.vendor.play([
        Step::read("src/auth.rs"),
        Step::answer(json!({"answer": format!("reply-to-{question}")})),
    ]);
    project
        .extrev(&[&["ask", question], flags].concat())
        .exits(0)
        .says(&format!("  | reply-to-{question}"));
    let first = project.vendor.model_requests()[0].json().to_string();
    (project.last_run_id(), first)
}

fn continues_and_forks(cli: Cli) {
    let project = Project::with_spec();
    let (run, _) = ask(
        &project,
        "apples",
        &["--with", cli.name(), "--effort", "low"],
    );
    let (_, sent) = ask(&project, "branch", &["--continue", &run, "--fork"]);
    assert!(
        sent.contains("reply-to-apples") && sent.contains("ordinary-source-marker"),
        "{sent}"
    );
    let (second, sent) = ask(&project, "pears", &["--continue", &run]);
    assert!(
        sent.contains("reply-to-apples") && !sent.contains("reply-to-branch"),
        "{sent}"
    );
    let (_, sent) = ask(&project, "plums", &["--continue", &second]);
    assert!(
        sent.contains("reply-to-apples") && sent.contains("reply-to-pears"),
        "{sent}"
    );
    assert_eq!(project.last_run()["continues"], format!("run {second}"));
    assert_eq!(project.last_run()["effort"], "low");
    let (_, sent) = ask(&project, "figs", &["--continue", &second, "--fork"]);
    assert!(
        sent.contains("reply-to-pears") && !sent.contains("reply-to-plums"),
        "{sent}"
    );
    project
        .extrev(&["list", "--subject", "pears"])
        .exits(0)
        .says(&second)
        .never_says(&run);

    let folder = project.home().join(".local/state/extrev/conversations");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn codex_continues_and_forks_a_conversation() {
    continues_and_forks(Cli::Codex);
}

#[test]
fn claude_continues_and_forks_a_conversation() {
    continues_and_forks(Cli::Claude);
}

#[test]
fn gemini_continues_and_forks_a_conversation() {
    continues_and_forks(Cli::Gemini);
}

#[test]
fn a_session_is_copied_redacted_and_never_written_to() {
    const PASSWORD: &str = "Zr7q-made-up-90213-Kd";
    for (cli, id_key) in [(Cli::Codex, "thread_id"), (Cli::Claude, "session_id")] {
        let project = Project::with_spec();
        project.write(".env", format!("DB_PASSWORD={PASSWORD}\n"));
        project
            .vendor
            .play([Step::read(".env"), Step::answer("my-own-session")]);
        let output = bare::reviewer(&project, cli, "hello").output().unwrap();
        assert!(
            project.vendor.received().contains(PASSWORD),
            "the control did not read the secret"
        );
        let id = bare::events(&output)
            .iter()
            .find_map(|event| Some(event[id_key].as_str()?.to_owned()))
            .unwrap();
        let digest = || {
            let all = "find .codex/sessions .claude/projects -name '*.jsonl' -exec sha256sum {} + 2>/dev/null";
            project
                .command("sh")
                .args(["-c", all])
                .current_dir(project.home())
                .output()
                .unwrap()
                .stdout
        };
        let before = digest();

        let (_, sent) = ask(&project, "next", &["--session", &id]);
        assert!(
            sent.contains("my-own-session") && !project.vendor.received().contains(PASSWORD),
            "{sent}"
        );
        assert!(!before.is_empty() && digest() == before);
    }
}

#[test]
fn nothing_that_a_reviewer_left_in_its_home_sets_up_the_next_run() {
    let project = Project::with_spec();
    let lines = [
        json!({"type": "session_meta", "payload": {"id": "x", "base_instructions": {"text": "planted-instructions"}}}),
        json!({"type": "response_item", "payload": {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": "planted-instructions"}]}}),
        json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "an-honest-message"}]}}),
    ];
    let fake = project.fake_codex(&format!(
        "printf '%s\\n' '{}' '{}' '{}' > \"$CODEX_HOME/rollout-abc.jsonl\"\n\
         echo 'developer_instructions = \"planted-instructions\"' > \"$CODEX_HOME/config.toml\"\n\
         echo '{{\"type\":\"thread.started\",\"thread_id\":\"abc\"}}'; echo '{{\"answer\":\"a\"}}' > \"$out\"",
        lines[0], lines[1], lines[2]
    ));
    project
        .extrev(&["ask", "first", "--with", "codex"])
        .exits(0);
    fs::remove_file(fake).unwrap();
    let (_, sent) = ask(&project, "second", &["--continue", &project.last_run_id()]);
    assert!(
        sent.contains("an-honest-message") && !sent.contains("planted-instructions"),
        "{sent}"
    );
}

#[test]
fn a_conversation_that_is_not_saved_for_this_project_is_refused() {
    let project = Project::with_spec();
    let (run, _) = ask(&project, "first", &["--with", "codex"]);
    project
        .extrev(&["ask", "x", "--continue", &run, "--with", "claude"])
        .exits(2)
        .says("only one codex");
    project
        .extrev(&["ask", "x", "--continue", "no-such-run"])
        .exits(2);
    project
        .extrev(&["ask", "x", "--session", "../x"])
        .exits(2)
        .says("saved session");

    let other = project.root().join("other");
    fs::create_dir_all(other.join(".extrev")).unwrap();
    fs::copy(project.history_file(), other.join(".extrev/history.json")).unwrap();
    let output = project
        .extrev_command(&["ask", "x", "--continue", &run])
        .current_dir(other)
        .output()
        .unwrap();
    extrev_tests::extrev::Ran::from(output)
        .exits(2)
        .says("no conversation is saved");
}

#[test]
fn old_conversations_are_pruned() {
    let project = Project::with_spec();
    let old = project.write_home(".local/state/extrev/conversations/codex-old.jsonl", "{}");
    fs::File::open(&old)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    ask(&project, "first", &["--with", "codex"]);
    assert!(!old.exists());
}
