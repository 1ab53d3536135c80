//! A change cannot pass a gate by keeping part of itself from the reviewer.

use super::*;

const GATE: [&str; 3] = ["--diff", "--fail-on", "high"];
const HIDE: &str = r#"{"workflow": {"external_review_hide": ["vendor"]}}"#;

#[test]
fn a_config_rule_counts_only_once_the_base_has_it() {
    let project = project();
    project.write(".extrev/config.json", HIDE);
    project.write("vendor/door.js", "open()\n");
    review(&project, &GATE)
        .exits(3)
        .says("vendor/door.js (withheld by a rule that this change adds)");
    review(&project, &["--diff", "--format", "text"])
        .exits(0)
        .says("no findings, but the review has gaps");
    project.commit("Hide");
    review(&project, &["--commit", "HEAD", "--fail-on", "high"]).exits(3);
    project.write("vendor/door.js", "open(2)\n");
    project.write("a", "a\n");
    review(&project, &GATE)
        .exits(0)
        .says("vendor/door.js (hidden by the project's config)");
}

#[test]
fn a_new_ignore_rule_fails_the_gate_and_hides_no_tracked_file() {
    let project = project();
    project.write(".gitignore", "door.js\n");
    project.write("src/door.js", "open()\n");
    review(&project, &GATE)
        .exits(3)
        .says("src/door.js (withheld by a rule")
        .never_says("open()");
    project.git(&["add", "--force", "src/door.js"]);
    assert!(prompt(&project, &GATE).contains("+open()"));
}

#[test]
fn giving_a_file_to_git_crypt_in_a_subfolder_fails_the_gate() {
    let project = project();
    project.write(".gitattributes", "vault filter=git-crypt\n");
    project.commit("Encrypt");
    project.write("src/.gitattributes", "door.js filter=git-crypt\n");
    project.write("src/door.js", "open()\n");
    review(&project, &GATE)
        .exits(3)
        .says("src/door.js (withheld by a rule");
}

#[test]
fn a_nul_byte_does_not_hide_a_source_file() {
    let project = project();
    project.write("door.js", "/* \0 */ open(everything)\n");
    assert!(prompt(&project, &GATE).contains("+/* ␀ */ open(everything)"));
}

#[test]
fn code_that_is_binary_or_huge_fails_the_gate_and_deleting_it_does_not() {
    for (content, why) in [
        (b"/*\0\xff*/ open()".to_vec(), "binary"),
        (vec![b' '; 9 << 20], "larger than 8 MiB"),
    ] {
        let project = project();
        project.write("door.js", content);
        project.write("a", "a\n");
        review(&project, &GATE)
            .exits(3)
            .says(&format!("door.js ({why})"))
            .says("--fail-on cannot pass");
        project.commit("Add");
        project.git(&["rm", "-q", "door.js", "a"]);
        review(&project, &GATE)
            .exits(0)
            .says("not reviewed: door.js");
    }
}

#[test]
fn code_committed_among_the_records_fails_the_gate() {
    let project = project();
    project.write(".extrev/door.js", "open()\n");
    project.write("a", "a\n");
    project.commit("Tuck away");
    review(&project, &["--commit", "HEAD", "--fail-on", "high"])
        .exits(3)
        .says("not reviewed: .extrev/door.js");
}

#[test]
fn hiding_does_not_lapse_when_the_config_is_mistyped_or_displaced() {
    let project = project();
    project
        .review("codex", &["--config", "typo.json"])
        .exits(3)
        .says("does not exist")
        .never_says("Sending");
    project.write(".extrev/config.json", HIDE);
    project.write(CONFIG, "{}");
    project
        .review("codex", &[])
        .exits(3)
        .says("move its workflow.external_review_hide")
        .never_says("Sending");
    project.write(CONFIG, HIDE);
    project.review("codex", &[]).exits(0);
}

#[test]
fn code_that_redaction_removes_from_a_new_line_fails_the_gate() {
    let project = project();
    let code = r#"u.name=="Xq7z"||check(u)"#;
    project.write(".env.test", format!("API_SECRET='{code}'\n"));
    project.commit("Prepare");
    for line in [
        format!("if ({code}) open()\n"),
        ["curl https://ci:Xq7z", ";reboot;:9@host.internal\n"].concat(),
    ] {
        project.write("door", &line);
        review(&project, &GATE)
            .exits(3)
            .says("partly reviewed: door (redaction removed");
        project.commit("Accept");
        review(&project, &["--commit", "HEAD", "--fail-on", "high"]).exits(3);
        project.write("door", line + "more\n");
        review(&project, &GATE).exits(0);
    }
}

#[test]
fn an_ordinary_hard_coded_secret_is_reviewed_as_a_placeholder() {
    let project = project();
    let (token, value) = (
        ["gh", "p_", "Zk3Vq8Lm2Xw7Rt5Yb9Nc", "4Hd6Jf1Gs0PaEuKo"].concat(),
        "Rt5Yb9Nc4Hd6+Jf1Gs0Pa==",
    );
    project.write(".env", format!("API_SECRET={value}\n"));
    project.write(
        "a.js",
        format!(
            "use('{token}', '{value}', 'https://ci:{}@host.internal');\n",
            "Xq7z-Lm2X!w7"
        ),
    );
    assert_eq!(
        input(&prompt(&project, &GATE), "diff")
            .matches("[REDACTED:")
            .count(),
        3
    );
}

#[test]
fn code_under_a_withheld_name_fails_the_gate_until_the_base_hides_it() {
    for path in [
        "src/.extrev/package.json",
        "src/.extrev/run.js",
        "lib/.sl/run.js",
        ".envrc",
    ] {
        let project = project();
        project.write(path, "open()\n");
        project.write("a", "a\n");
        review(&project, &GATE)
            .exits(3)
            .says(&format!("not reviewed: {path}"));
        project.write(".extrev/config.json", HIDE.replace("vendor", path));
        project.commit("Hide");
        review(&project, &["--commit", "HEAD", "--fail-on", "high"])
            .exits(3)
            .says(&format!("not reviewed: {path}"));
        project.write(path, "open(2)\n");
        project.write("a", "b\n");
        review(&project, &GATE).exits(0);
    }
}

#[test]
fn a_rule_added_further_up_fails_a_subprojects_gate() {
    let project = project();
    project.write("app/.extrev/config.json", "{}");
    project.commit("Subproject");
    project.write(".extrev/config.json", HIDE);
    project.write("app/vendor/door.js", "open()\n");
    run_in(&project, "repo/app", &GATE)
        .exits(3)
        .says("app/vendor/door.js (withheld by a rule");
    project.commit("Hide");
    project.write("app/vendor/door.js", "open(2)\n");
    project.write("a", "a\n");
    run_in(&project, "repo/app", &GATE).exits(0);
}

#[test]
fn an_edit_that_git_is_told_to_overlook_is_in_the_diff() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let project = project();
        project.git(&["update-index", flag, "src/auth.rs", "spec.md"]);
        project.write("src/auth.rs", "open()\n");
        project.write("a", "a\n");
        let seen = prompt(&project, &GATE);
        assert!(
            seen.contains("+open()") && !input(&seen, "diff").contains("spec.md"),
            "{seen}"
        );
    }
}

#[test]
fn what_another_project_hides_stays_out_of_the_diff_and_the_copy() {
    let project = project();
    project.write("service/.extrev/config.json", HIDE);
    project.write("service/vendor/rows", "old rows\n");
    project.write("a", "a\n");
    probe(&project, "cat - service/vendor/rows");
    review(&project, &GATE)
        .exits(3)
        .says("service/vendor/rows (withheld by a rule that this change adds)");
    project.commit("Hide");
    project.write("service/vendor/rows", "new rows\n");
    project.write("a", "b\n");
    review(&project, &GATE)
        .exits(0)
        .says("service/vendor/rows (hidden by another project's config)");
    assert!(!probed(&project).contains("new rows"));
    review(&project, &["--diff", "--show", "service/vendor"]).exits(0);
    assert!(probed(&project).ends_with("new rows\n"));

    project.write("service/.extrev/config.json", "{");
    project
        .review("codex", &[])
        .exits(3)
        .says("cannot tell what the project in")
        .never_says("Sending");
    project.write(".extrev/config.json", HIDE.replace("vendor", "service"));
    project.review("codex", &[]).exits(0);
}

#[test]
fn an_old_commit_does_not_bring_back_a_file_that_is_now_ignored() {
    let project = project();
    for name in ["local.cfg", "forced.cfg", "CLAUDE.md"] {
        project.write(name, format!("text of {name}\n"));
    }
    let added = project.commit("Add");
    project.git(&["rm", "-q", "local.cfg", "CLAUDE.md"]);
    project.write(".gitignore", "*.cfg\nCLAUDE.md\n");
    let removed = project.commit("Ignore");
    probe(&project, "cat - *.cfg");
    // Deleting a file brings no new code, so that is no gap.
    for (commit, exit) in [(&added, 3), (&removed, 0)] {
        review(&project, &["--commit", commit])
            .exits(0)
            .says("not reviewed: local.cfg");
        let seen = probed(&project);
        assert!(
            seen.ends_with("text of forced.cfg\n") && !seen.contains("text of local.cfg"),
            "{seen}"
        );
        assert!(!seen.contains("text of CLAUDE.md"), "{seen}");
        review(&project, &["--commit", commit, "--fail-on", "high"]).exits(exit);
    }
}

#[test]
fn a_hide_list_holds_where_the_work_tree_lacks_its_config() {
    let project = project();
    for folder in ["", "service/"] {
        project.write(
            format!("{folder}.extrev/config.json"),
            HIDE.replace("vendor", "/vendor"),
        );
        project.write(format!("{folder}vendor/rows"), "private rows\n");
    }
    project.commit("Hide");
    project.git(&["rm", "-qr", "service"]);
    project.write("src/a", "a\n");
    project.commit("Remove a project");
    project.git(&["sparse-checkout", "set", "src", "vendor"]);
    probe(&project, "cat; ls vendor");
    for subject in [["--commit", "HEAD"], ["--spec", "spec.md"]] {
        review(&project, &[&subject[..], &["--fail-on", "high"]].concat()).exits(0);
        assert!(
            !probed(&project).contains("private rows")
                && probed(&project).ends_with("No such file or directory\n")
        );
    }
    assert!(!project.repo().join(".extrev/config.json").exists());
}
