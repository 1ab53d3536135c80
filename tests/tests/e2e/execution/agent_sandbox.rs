//! extrev as a command of the real codex, inside codex's own sandbox. That sandbox needs user namespaces.

use extrev_tests::extrev::binary;
use extrev_tests::{Cli, Project, Step, bare};

const SANDBOXES: [&str; 2] = ["read-only", "workspace-write"];
const WITH_NETWORK: &str = "workspace-write -c sandbox_workspace_write.network_access=true";

/// What codex is told when it runs `extrev ARGUMENTS`. A run that hangs is killed.
fn run_by_codex(project: &Project, sandbox: &str, arguments: &str) -> String {
    // Only for the settings that it writes.
    drop(bare::reviewer(project, Cli::Codex, ""));
    let command = format!("timeout -s KILL 25 {} {arguments}", binary().display());
    project.vendor.forget();
    project
        .vendor
        .play([Step::shell(command), Step::answer("Done.")]);
    let mut codex = project.command(Cli::Codex.path());
    codex.args(["exec", "--model", "gpt-5.5", "--sandbox"]);
    codex.args(sandbox.split(' '));
    // Or codex would leave an empty `.git` in the machine's own /tmp.
    codex.args(["-c", "sandbox_workspace_write.exclude_slash_tmp=true"]);
    assert!(codex.arg("Run it.").output().unwrap().status.success());
    project.vendor.tool_results().pop().unwrap()
}

#[track_caller]
fn assert_points_to_the_mcp_server(told: &str, code: u8) {
    for words in [
        &format!("exited with code {code}\n"),
        "inside codex's sandbox",
        "MCP server",
    ] {
        assert!(told.contains(words), "no {words:?} in\n{told}");
    }
    assert!(
        !told.contains("container") && !told.contains("Sending"),
        "{told}"
    );
}

#[test]
fn doctor_the_demo_and_a_job_name_codexs_sandbox_and_point_to_the_mcp_server() {
    let project = Project::with_spec();
    for sandbox in SANDBOXES {
        for (arguments, code) in [
            ("doctor", 1),
            ("doctor --json", 1),
            ("demo", 3),
            ("review --spec spec.md --with claude --background", 3),
        ] {
            assert_points_to_the_mcp_server(&run_by_codex(&project, sandbox, arguments), code);
        }
    }
}

#[test]
fn where_the_sandbox_allows_the_network_doctor_still_names_it_for_codex() {
    let told = run_by_codex(&Project::with_spec(), WITH_NETWORK, "doctor");
    assert_points_to_the_mcp_server(&told, 1);
    assert!(!told.contains("blind"), "{told}");
}

#[test]
fn a_command_that_only_asks_git_works_in_codexs_sandbox() {
    let project = Project::with_spec();
    let told = run_by_codex(&project, "workspace-write", "exposure --json");
    assert!(
        told.contains("exited with code 0\n") && told.contains("src/auth.rs"),
        "{told}"
    );
}

#[test]
fn a_review_in_codexs_sandbox_fails_at_once_and_points_to_the_mcp_server() {
    let project = Project::with_spec();
    let review = "review --spec spec.md --with claude";
    for sandbox in SANDBOXES {
        assert_points_to_the_mcp_server(&run_by_codex(&project, sandbox, review), 3);
    }

    let control = run_by_codex(&project, "danger-full-access", review);
    assert!(control.contains("Sending"), "{control}");
}
