//! A change cannot pass a gate by keeping part of itself from the reviewer.

use super::*;

const GATE: [&str; 3] = ["--diff", "--fail-on", "high"];
const HIDE: &str = r#"{"workflow": {"external_review_hide": ["vendor"]}}"#;

#[test]
fn a_config_rule_counts_only_once_the_base_has_it() {
    let project = project();
    project.write(".extrev/config.json", HIDE);
    project.write("vendor/door.js", "open()\n");
    review(&project, &GATE).exits(3).says("vendor/door.js (withheld by a rule that this change adds)");
    review(&project, &["--diff", "--format", "text"]).exits(0).says("no findings, but the review has gaps");
    project.commit("Hide");
    review(&project, &["--commit", "HEAD", "--fail-on", "high"]).exits(3);
    project.write("vendor/door.js", "open(2)\n");
    project.write("a", "a\n");
    review(&project, &GATE).exits(0).says("vendor/door.js (hidden by the project's config)");
}

#[test]
fn a_new_ignore_rule_fails_the_gate_and_hides_no_tracked_file() {
    let project = project();
    project.write(".gitignore", "door.js\n");
    project.write("src/door.js", "open()\n");
    review(&project, &GATE).exits(3).says("src/door.js (withheld by a rule").never_says("open()");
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
    review(&project, &GATE).exits(3).says("src/door.js (withheld by a rule");
}

#[test]
fn a_nul_byte_does_not_hide_a_source_file() {
    let project = project();
    project.write("door.js", "/* \0 */ open(everything)\n");
    assert!(prompt(&project, &GATE).contains("+/* ␀ */ open(everything)"));
}

#[test]
fn code_that_is_binary_or_huge_fails_the_gate_and_deleting_it_does_not() {
    for (content, why) in [(b"/*\0\xff*/ open()".to_vec(), "binary"), (vec![b' '; 9 << 20], "larger than 8 MiB")] {
        let project = project();
        project.write("door.js", content);
        project.write("a", "a\n");
        review(&project, &GATE).exits(3).says(&format!("door.js ({why})")).says("--fail-on cannot pass");
        project.commit("Add");
        project.git(&["rm", "-q", "door.js", "a"]);
        review(&project, &GATE).exits(0).says("not reviewed: door.js");
    }
}

#[test]
fn code_committed_among_the_records_fails_the_gate() {
    let project = project();
    project.write(".extrev/door.js", "open()\n");
    project.write("a", "a\n");
    project.commit("Tuck away");
    review(&project, &["--commit", "HEAD", "--fail-on", "high"]).exits(3).says("not reviewed: .extrev/door.js");
}

#[test]
fn hiding_does_not_lapse_when_the_config_is_mistyped_or_displaced() {
    let project = project();
    project.review("codex", &["--config", "typo.json"]).exits(3).says("does not exist").never_says("Sending");
    project.write(".extrev/config.json", HIDE);
    project.write(CONFIG, "{}");
    project.review("codex", &[]).exits(3).says("move its workflow.external_review_hide").never_says("Sending");
    project.write(CONFIG, HIDE);
    project.review("codex", &[]).exits(0);
}
