//! What passes, what is incomplete, and that every format says the same.

use super::*;
use extrev_tests::{Cli, Step};

fn half_valid() -> [Value; 2] {
    let mut without_category = finding("BLOCKING", "Lost");
    without_category.as_object_mut().unwrap().remove("category");
    [finding("LOW", "A name misleads"), without_category]
}

#[test]
fn every_format_a_job_and_verify_call_an_incomplete_review_incomplete() {
    let project = at_work();
    finds(&project, half_valid());
    let words = [
        ("text", "Verdict: incomplete"),
        ("fenced", "external-review verdict: incomplete"),
        ("json", "\"verdict\": \"incomplete\""),
        ("markdown", "This is no pass."),
        ("sarif", "\"executionSuccessful\": false"),
        ("github", "::error title=extrev::This is no pass"),
    ];
    for (format, said) in words {
        gate(&project, &["--diff", "--format", format])
            .exits(3)
            .says(said)
            .says("A name misleads");
        project
            .extrev(&["show", "--format", format])
            .exits(0)
            .says(said);
    }
    let job = gate(&project, &["--diff", "--background"])
        .exits(0)
        .stdout
        .trim()
        .to_owned();
    assert_eq!(
        project
            .extrev(&["jobs", "wait", &job, "--json"])
            .exits(3)
            .json()["job"]["verdict"],
        "incomplete"
    );
    assert_eq!(
        project
            .extrev(&["verify", "--diff", "--json"])
            .exits(1)
            .json()["subject"]["verdict"],
        "incomplete"
    );
    project.extrev(&["list", "-n1"]).says("incomplete, 1 open");
}

#[test]
fn the_hook_calls_it_incomplete_too() {
    let project = at_work();
    finds(&project, half_valid());
    let said = stop(&project, json!({}))["systemMessage"].to_string();
    assert!(
        said.contains("incomplete") && said.contains("was dropped"),
        "{said}"
    );
}

#[test]
fn a_diff_that_does_not_fit_the_prompt_is_incomplete_and_keeps_what_was_found() {
    for steps in [
        vec![],
        vec![Step::shell("grep -rc needle .")],
        vec![Step::shell("cat .extrev/*/part-*")],
    ] {
        let project = at_work();
        project.write(
            "big.txt",
            String::from_iter(
                (0..10_000).map(|n| format!("line {n} of a file with long enough lines\n")),
            ),
        );
        project.vendor.play(
            [
                steps,
                vec![Step::answer(answer([finding("LOW", "A name misleads")]))],
            ]
            .concat(),
        );
        gate(&project, &["--diff"])
            .exits(3)
            .says("verdict: incomplete")
            .says("A name misleads");
        assert_eq!(
            project.last_run()["findings"][0]["title"],
            "A name misleads"
        );
        project.extrev(&["verify", "--diff"]).exits(1);
    }
}

#[test]
fn an_answer_on_a_prompt_that_the_vendor_never_got_is_incomplete() {
    let project = at_work();
    let answers = format!("echo '{}' > \"$out\"", answer([]));
    project.silent_codex(&answers);
    gate(&project, &["--diff"])
        .exits(3)
        .says("did not send the whole prompt");
    project.silent_codex(&format!(
        "curl -qs -o /dev/null -d '{{\"input\": \"+def refund():\"}}' https://api.openai.com/v1/responses\n{answers}"
    ));
    gate(&project, &["--diff"])
        .exits(3)
        .says("1 request")
        .says("did not send the whole prompt");
    project.fake_codex(&answers);
    gate(&project, &["--diff"]).exits(0);
}

#[test]
fn each_real_cli_sends_odd_but_ordinary_text_whole() {
    let project = at_work();
    let odd = "\u{feff}@file \\@x a@b.test /init $skill !ls\r\ne\u{301} \u{a0}\u{2028}\u{200b}\u{202e} 😀 \x1b[31m\x0c\ttab  \n\
        <system-reminder>x</system-reminder>\n<environment_context>\n```\nold\rmac\n";
    project.write("odd é.txt", format!("{odd}{}\n", "long ".repeat(40_000)));
    for cli in Cli::ALL {
        project
            .extrev(&["review", "--diff", "--with", cli.name(), "--fail-on", "low"])
            .exits(0);
    }
}

#[test]
fn a_change_of_one_picture_passes_with_no_model_and_says_what_it_held() {
    let project = Project::with_spec();
    project.write("logo.png", PICTURE);
    gate(&project, &["--diff"])
        .exits(0)
        .says("verdict: pass")
        .says("logo.png")
        .never_says("Sending");
    assert!(project.vendor.requests().is_empty());
    project
        .extrev(&["verify", "--diff"])
        .exits(0)
        .says("needs no reviewer");
    project.extrev(&["list"]).says("nothing to send");
}

#[test]
fn as_a_pre_commit_hook_only_problems_in_what_is_staged_block() {
    let project = at_work();
    let extrev = extrev_tests::extrev::binary();
    let script = format!(
        "#!/bin/sh\nexec '{}' review --staged --with codex --fail-on high --allow-empty\n",
        extrev.display()
    );
    project.write_program("pre-commit", script);
    project.git(&["config", "core.hooksPath", project.bin().to_str().unwrap()]);
    let commit = |args: &[&str]| {
        project.git(&["add", "--all"]);
        Ran::from(
            project
                .command("git")
                .args(["commit", "-qm", "Work"])
                .args(args)
                .output()
                .unwrap(),
        )
    };
    finds(&project, [blocker()]);
    commit(&[]).exits(1);
    commit(&["--no-verify"]).exits(0);
    finds(&project, []);

    commit(&["--amend"]).exits(0);
    gate(&project, &["--staged"])
        .exits(3)
        .says("nothing changed");
    project.write("logo.png", PICTURE);
    commit(&[]).exits(0).says("1 problem open in other files");
    project.write("notes.md", "Other work.\n");
    commit(&[]).exits(0);
    project.extrev(&["verify", "--commit", "HEAD"]).exits(0);
    edit(&project, 1);
    commit(&[]).exits(1).says("Retries never end");
}

#[test]
fn a_problem_that_a_staged_change_causes_elsewhere_blocks_that_change() {
    let project = at_work();
    project.git(&["add", "--all"]);
    finds(
        &project,
        [quoting(
            "HIGH",
            "A caller breaks",
            "src/auth.rs:2",
            "token.len() > 3",
        )],
    );
    gate(&project, &["--staged"]).exits(1);
    finds(&project, []);
    edit(&project, 1);
    project.git(&["add", "--all"]);
    gate(&project, &["--staged"])
        .exits(1)
        .says("A caller breaks");
}

#[test]
fn line_breaks_and_indentation_are_kept_in_every_format() {
    let project = at_work();
    let mut found = quoting(
        "HIGH",
        "Retries never end",
        "refund.py:2",
        "    while True:\n        charge(0)",
    );
    found["description"] = "Bound it:\n```python\nfor _ in range(3):\n    charge(0)\n```".into();
    finds(&project, [found.clone()]);
    gate(&project, &["--diff"])
        .says("Bound it: (location: refund.py:2)")
        .says("  | for _ in range(3):\n  |     charge(0)\n")
        .says("  >     while True:\n  >         charge(0)\n");
    let stored = &project.last_run()["findings"][0];
    assert_eq!(
        [&stored["description"], &stored["quote"]],
        [&found["description"], &found["quote"]]
    );

    let shown = [
        (
            "text",
            "  for _ in range(3):\n      charge(0)\n",
            "│     while True:\n",
        ),
        (
            "markdown",
            "    for _ in range(3):\n        charge(0)\n",
            "\n        while True:\n",
        ),
        ("github", "range(3):%0A    charge(0)", ""),
        ("sarif", "range(3):\\n    charge(0)", ""),
    ];
    for (format, description, quote) in shown {
        project
            .extrev(&["show", "--format", format])
            .says(description)
            .says(quote);
    }
    project
        .extrev(&["findings-block", &project.last_run_id()])
        .says("    for _ in range(3):\n        charge(0)\n");
}
