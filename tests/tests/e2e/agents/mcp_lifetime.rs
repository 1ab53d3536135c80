//! What becomes of a call's job when the host cancels or goes away. These speak the protocol directly.

use super::client::Lines;
use super::{Hold, all_jobs, until};
use extrev_tests::Project;
use extrev_tests::extrev::answer;
use serde_json::json;

/// A server in the middle of call 2, whose reviewer is waiting for the vendor.
fn in_mid_call(project: &Project) -> Lines {
    let mut server = Lines::spawn(&mut project.extrev_command(&["mcp", "--with", "codex"]));
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    server.send(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}));
    assert_eq!(server.receive()["result"]["serverInfo"]["name"], "extrev");
    server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let call = json!({"name": "review", "arguments": {"spec": "spec.md"}});
    server.send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}));
    project.vendor.wait_for_model_requests(1);
    server
}

#[test]
fn cancelling_a_call_stops_its_job() {
    let project = Project::with_spec();
    let _hold = Hold::before(&project, answer([]));
    let mut server = in_mid_call(&project);
    server.send(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 2}}),
    );
    until("the job is cancelled", || {
        all_jobs(&project)[0]["state"] == "cancelled"
    });
}

#[test]
fn a_job_outlives_a_host_that_goes_away() {
    let project = Project::with_spec();
    let hold = Hold::before(&project, answer([]));
    drop(in_mid_call(&project));
    drop(hold);
    project
        .extrev(&[
            "jobs",
            "wait",
            all_jobs(&project)[0]["id"].as_str().unwrap(),
        ])
        .exits(0);
}

#[test]
fn a_server_whose_input_is_empty_ends_quietly() {
    let ran = Project::with_spec().extrev(&["mcp"]);
    assert_eq!(
        (ran.code, ran.stdout + &ran.stderr),
        (Some(0), String::new())
    );
}
