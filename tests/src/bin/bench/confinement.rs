//! What the jail and the broker cost.

use std::process::Command;
use std::time::Duration;

use extrev::jail::{self, Ending};
use extrev_policy::egress::{LoginKind, Rules};
use extrev_policy::jail_plan::{JailPlan, Profile};
use extrev_policy::reviewer::Reviewer;
use extrev_policy::secrets::{KnownValues, Redactor};
use extrev_tests::extrev::{SPEC, answer};
use extrev_tests::{Cli, Project, Step, bare};
use serde_json::json;

use crate::{timing, trees};

pub fn jail() {
    let ours = || {
        let (took, ended) = timing::time(|| {
            let plan = JailPlan {
                profile: Profile::Reviewer,
                landlock_abi: jail::landlock_abi().unwrap(),
                grants: jail::read_grants(&[], &[]),
                argv: vec!["/usr/bin/true".into()],
                env: Vec::new(),
                cwd: "/".into(),
                stdin: "/dev/null".into(),
            };
            jail::run_briefly(&plan, Duration::from_secs(5), &mut |_| ()).unwrap()
        });
        assert_eq!(ended.0, Ending::Exited(0));
        took
    };
    timing::versus(
        "Starting `true` in the jail",
        "`bwrap --unshare-all`",
        201,
        &ours,
        &|| {
            let mut bwrap = Command::new("bwrap");
            bwrap.args("--unshare-all --die-with-parent --ro-bind / / --proc /proc --dev /dev /usr/bin/true".split(' '));
            timing::command(bwrap, "")
        },
    );
}

pub fn codex() {
    let project = Project::with_spec();
    let commands = ["cat src/auth.rs", "rg token", "ls src"].map(Step::shell);
    project
        .vendor
        .play([&commands[..], &[Step::answer(answer([]))]].concat());
    for model in ["gpt-5.5", "gpt-6.3-astra"] {
        let review = || {
            project.extrev_command(&[
                "review", "--spec", "spec.md", "--with", "codex", "--model", model,
            ])
        };
        let work = format!("A review with three commands, real codex, {model}, instant vendor");
        timing::versus(
            &work,
            "bare npm codex",
            15,
            &|| timing::command(review(), "3 tool calls"),
            &|| {
                let mut bare = bare::reviewer(&project, Cli::Codex, SPEC);
                bare.args(["--model", model]);
                timing::command(bare, "ordinary-source-marker")
            },
        );
        timing::peak_memory(&format!("the gateway in that review, {model}"), review());
    }
}

pub fn broker() {
    let output = |(n, text): (usize, String)| json!({"type": "function_call_output", "call_id": n.to_string(), "output": text});
    let body =
        json!({"model": "m", "input": Vec::from_iter(trees::sources().take(2000).enumerate().map(output))}).to_string();
    let mut known = KnownValues::default();
    known.add_env_file(b"DB_PASSWORD=Zr7q-made-up-90213-Kd\n");
    let (rules, redactor) = (
        Rules {
            reviewer: Reviewer::Codex,
            login: LoginKind::ApiKey,
            web: false,
        },
        Redactor::new(known),
    );
    let fastest = (0..5)
        .map(|_| timing::time(|| rules.inspect(body.clone().into(), None, &redactor).unwrap()).0)
        .min()
        .unwrap();
    timing::fact(
        "The broker's check and redaction of a request",
        &format!(
            "{:.0} MB/s",
            body.len() as f64 / 1e6 / fastest.as_secs_f64()
        ),
    );

    // A request and its whole reply cross the broker, so what that adds is an upper bound for one event.
    let project = Project::with_spec();
    let calls = "curl -s -H 'authorization: Bearer '$CODEX_API_KEY --cacert $SSL_CERT_FILE -d '{\"input\":[]}' \
                 -w '%{stderr}%{time_total}\\n' $(yes https://api.openai.com/v1/responses | head -101) 2>&1 >/dev/null | sort -n | sed -n 51p";
    project.silent_codex(&format!(
        "echo \"{{\\\"answer\\\": \\\"$({calls})\\\"}}\" > $out"
    ));
    let seconds = |text: &str| Duration::from_secs_f64(text.trim().parse().unwrap());
    let ours = || {
        let report = project
            .extrev(&["ask", "?", "--with", "codex", "--format", "json"])
            .exits(0)
            .json();
        assert_eq!(report["runs"][0]["receipt"]["requests"], 101);
        seconds(report["runs"][0]["prose"]["answer"].as_str().unwrap())
    };
    let direct = || {
        seconds(
            &String::from_utf8(
                project
                    .command("sh")
                    .args(["-c", calls])
                    .output()
                    .unwrap()
                    .stdout,
            )
            .unwrap(),
        )
    };
    timing::versus(
        "One request and its streamed reply",
        "no broker",
        5,
        &ours,
        &direct,
    );
}

pub fn panel() {
    let project = Project::with_spec();
    project.vendor.play([
        Step::Delay(Duration::from_secs(10)),
        Step::answer(answer([])),
    ]);
    let review = |with| {
        timing::command(
            project.extrev_command(&["review", "--spec", "spec.md", "--with", with]),
            "status: ran",
        )
    };
    timing::versus(
        "A panel of all three CLIs, vendor takes 10 s",
        "its slowest member",
        1,
        &|| review("codex,claude,gemini"),
        &|| review("gemini"),
    );
}
