//! A problem keeps its id and its decision across rounds, members and names.

use super::*;

#[test]
fn a_dismissal_holds_on_a_branch_of_any_name() {
    for branch in [
        "feature/refund-retries",
        "fix/café\"s",
        "a/b",
        "release/1.2+hot",
    ] {
        let project = at_work();
        project.git(&["switch", "-qc", branch]);
        block(&project, &["--diff"]);
        project
            .extrev(&[
                "set-disposition",
                &project.last_run_id(),
                "EXT-001",
                "rejected",
            ])
            .exits(0);
        finds(&project, [blocker()]);
        gate(&project, &["--diff"]).exits(0).says("[dismissed]");
        project.extrev(&["verify", "--diff"]).exits(0);
    }
}

#[test]
fn the_last_decision_stands_whatever_its_reason_says() {
    let project = Project::with_spec();
    project.write("docs/login-flow.md", "# Login\n");
    let spec = ["--spec", "docs/login-flow.md"];
    block(&project, &spec);
    let run = project.last_run_id();
    project
        .extrev(&["set-disposition", &run, "EXT-001", "rejected"])
        .exits(0);
    gate(&project, &spec).exits(0);
    project
        .extrev(&[
            "set-disposition",
            &run,
            "EXT-001",
            "accepted",
            "--reason",
            "See spec:docs/login-flow.md",
        ])
        .exits(0);
    gate(&project, &spec).exits(1);
}

#[test]
fn any_number_of_failed_runs_forgets_no_blocker() {
    let mut project = at_work();
    block(&project, &["--diff"]);
    project.sign_out(extrev_tests::Cli::Codex);
    for _ in 0..6 {
        // Twenty members, each recorded as not signed in.
        let roles = Vec::from_iter((0..20).map(|n| format!("r{n}")));
        for role in &roles {
            project.write_home(format!(".config/extrev/roles/{role}.md"), "Look.");
        }
        gate(&project, &["--diff", "--role", &roles.join(",")]).exits(3);
    }
    assert_eq!(project.runs().len(), 121);
    project.set_env("CODEX_API_KEY", extrev_tests::project::OPENAI_KEY);
    edit(&project, 1);
    gate(&project, &["--diff"]).exits(1).says("[still open]");
}

#[test]
fn a_blocker_follows_a_detached_head_through_commits_and_onto_a_branch() {
    let project = at_work();
    project.git(&["checkout", "-q", "--detach"]);
    project.commit("Retry");
    block(&project, &["--base", "main"]);
    edit(&project, 1);
    project.commit("Again");
    gate(&project, &["--base", "main"])
        .exits(1)
        .says("[still open]");

    edit(&project, 2);
    project.git(&["commit", "-qa", "--amend", "-m", "Amended"]);
    edit(&project, 3);
    gate(&project, &["--diff"]).exits(1);

    project.git(&["switch", "-qc", "rescued"]);
    edit(&project, 4);
    project.commit("On a branch");
    gate(&project, &["--base", "main"]).exits(1);

    // Other work that starts from the same base has its own problems.
    project.git(&["checkout", "-q", "--detach", "main"]);
    project.write("other.py", "pass\n");
    project.commit("Other");
    gate(&project, &["--base", "main"]).exits(0);
}

#[test]
fn a_blocker_outlives_a_renamed_branch_and_an_amended_commit() {
    let project = at_work();
    project.git(&["switch", "-qc", "wip"]);
    block(&project, &["--diff"]);
    project.git(&["branch", "-m", "feature/refund"]);
    edit(&project, 1);
    gate(&project, &["--diff"]).exits(1);

    let project = at_work();
    project.commit("Retry");
    let id = block(&project, &["--commit", "HEAD"]);
    assert_eq!(status(&project)["open"][0]["problem"], id);
    edit(&project, 1);
    project.git(&["commit", "-qa", "--amend", "-m", "Amended"]);
    gate(&project, &["--commit", "HEAD"]).exits(1);
    calls_fixed(&project, &id);
    gate(&project, &["--commit", "HEAD"])
        .exits(0)
        .says("[fixed]");
}

#[test]
fn the_same_line_in_a_new_function_is_a_new_problem() {
    let project = Project::with_spec();
    let lookup = "def lookup(q):\n    cur.execute(q)\n";
    let injection = |line: u32| {
        quoting(
            "HIGH",
            "SQL injection",
            &format!("db.py:{line}"),
            "cur.execute(q)",
        )
    };
    project.write("db.py", lookup);
    finds(&project, [injection(2)]);
    gate(&project, &["--diff"]).exits(1);
    let first = id_of(&project, "SQL injection");
    project.extrev(&["dismiss", &first]).exits(0);

    project.write(
        "db.py",
        format!("def delete(q):\n    cur.execute(q)\n\n\n{lookup}"),
    );
    finds(&project, [injection(6)]);
    gate(&project, &["--diff"]).exits(0).says("[dismissed]");
    let mut named_as_a_repeat = injection(2);
    named_as_a_repeat["repeats"] = first.as_str().into();
    finds(&project, [named_as_a_repeat]);
    gate(&project, &["--diff"]).exits(1);
    assert_ne!(id_of(&project, "SQL injection"), first);
}

#[test]
fn two_members_who_report_one_problem_give_one_id_and_need_one_decision() {
    let project = at_work();
    project.vendor.play_with(|request| {
        let mut found = quoting(
            "HIGH",
            "The refund loop has no limit on retries",
            "refund.py:3",
            "charge(0)",
        );
        found["category"] = "availability".into();
        found["description"] = "It may never end.".into();
        let by_codex = request.wire == Some(extrev_tests::Wire::OpenAi);
        vec![extrev_tests::Step::answer(answer([if by_codex {
            blocker()
        } else {
            found
        }]))]
    });
    let panel = [
        "review",
        "--diff",
        "--with",
        "codex,claude",
        "--fail-on",
        "high",
    ];
    let ran = project.extrev(&panel);
    ran.exits(1)
        .says("[by codex and claude]")
        .says("claude says: The refund loop")
        .never_says("EXT-001");
    assert_eq!(all(&project).len(), 1);
    let id = id_of(&project, "Retries never end");

    project.extrev(&panel).exits(1).says(&id);
    assert_eq!(project.extrev(&["pending"]).stdout.lines().count(), 1);
    project.extrev(&["dismiss", &id]).exits(0);
    project.extrev(&panel).exits(0);
    assert_eq!(all(&project).len(), 1);
}

#[test]
fn a_round_stores_only_what_is_new_and_an_agents_report_is_bounded() {
    let project = at_work();
    let mut sizes = Vec::new();
    for round in 0..24 {
        edit(&project, round);
        finds(
            &project,
            (0..3).map(|n| finding("HIGH", &format!("Fault {:04}", round * 3 + n))),
        );
        let report = gate(&project, &["--diff"]).exits(1).stdout.len();
        sizes.push((project.last_run().to_string().len(), report));
    }
    let (early, late) = (sizes[10], sizes[23]);
    assert!(late.0 < early.0 + 50 && late.1 < early.1 + 50, "{sizes:?}");
    gate(&project, &["--diff"])
        .says("open (72 problems")
        .says("49 more problems of earlier rounds");
    let json = gate(&project, &["--diff", "--format", "json"]).json();
    assert_eq!(json["findings"].as_array().unwrap().len(), 72);
}
