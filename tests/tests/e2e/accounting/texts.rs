//! No changed line is lost to an encoding, a line end or a redaction.

use super::*;

#[test]
fn a_change_between_two_latin_1_letters_is_shown_escaped() {
    let project = Project::with_spec();
    project.write("size.c", b"// Gr\xf6\xdfe\n");
    project.commit("Before");
    project.write("size.c", b"// Gr\xfc\xdfe\n");
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("-// Gr\\xf6\\xdfe\n+// Gr\\xfc\\xdfe\n")
        .sends("Note on size.c: bytes that are not UTF-8 are shown as");
}

#[test]
fn a_byte_that_becomes_its_own_escape_is_still_a_changed_line() {
    let project = Project::with_spec();
    project.write("a.c", b"one\ncaf\xe9\n/* \xff */\n");
    project.commit("Before");
    project.write("a.c", b"one\ncaf\\xe9\n/* \xff */\n");
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("-caf\\xe9\n+caf\\xe9\n")
        .never_sends("a redacted value changes");
}

#[test]
fn a_utf_16_script_is_reviewed_and_redacted_in_either_byte_order() {
    let token = ["gh", "p_", "Zk3Vq8Lm2Xw7Rt5Yb9Nc", "4Hd6Jf1Gs0PaEuKo"].concat();
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let project = Project::with_spec();
        project.write("run.ps1", utf16("Get-Item größe\r\n", order));
        project.commit("Before");
        let script = format!("Remove-Item größe\r\nUse {token}\r\n");
        project.write("run.ps1", utf16(&script, order));
        Review::of(&project, &["--diff"])
            .exits(0)
            .sends("-Get-Item größe\r\n+Remove-Item größe\r\n+Use [REDACTED:")
            .sends("Note on run.ps1: it is UTF-16")
            .never_sends(&token);
    }
}

#[test]
fn a_byte_order_mark_does_not_turn_a_plain_script_into_noise() {
    let project = Project::with_spec();
    project.write("run.sh", b"\xff\xfe\nrm -rf build/\n\n");
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("+rm -rf build/\n");
}

#[test]
fn a_change_of_only_the_encoding_is_said() {
    let project = Project::with_spec();
    project.write("run.ps1", "Get-Item a\n");
    project.commit("Before");
    project.write("run.ps1", utf16("Get-Item a\n", u16::to_le_bytes));
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("Note on run.ps1: it changes from UTF-8 to UTF-16LE.");
}

#[test]
fn a_script_that_turns_to_crlf_and_gains_a_line_shows_both() {
    let project = Project::with_spec();
    project.write("run.sh", "#!/bin/sh\nmake\n");
    project.commit("Before");
    project.write("run.sh", "#!/bin/sh\r\nmake\r\nmake check\r\n");
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("Note on run.sh: its line ends change from LF to CRLF.")
        .sends(" make\n+make check\n");
}

#[test]
fn one_line_that_turns_to_crlf_is_shown_with_a_mark() {
    let project = Project::with_spec();
    project.write("run.sh", "#!/bin/sh\nmake\n");
    project.commit("Before");
    project.write("run.sh", "#!/bin/sh\r\nmake\n");
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("-#!/bin/sh\n+#!/bin/sh␍\n make\n");
}

#[test]
fn a_change_of_only_a_redacted_value_is_shown_and_said() {
    let project = Project::with_spec();
    let token = |end| ["gh", "p_", "Zk3Vq8Lm2Xw7Rt5Yb9Nc", "4Hd6Jf1Gs0Pa", end].concat();
    let file = |end, last| format!("use('{}')\n{}{last}\n", token(end), numbered(9, "line"));
    project.write("a.js", file("EuKo", "one"));
    project.commit("Before");
    project.write("a.js", file("Mi2x", "two"));
    Review::of(&project, &["--diff"])
        .exits(0)
        .sends("Note on a.js: a redacted value changes")
        .sends("\n-use('[REDACTED:")
        .sends("\n+use('[REDACTED:")
        .never_sends("Zk3Vq8Lm2Xw7");
}

#[test]
fn a_file_that_git_recodes_is_reviewed_as_it_will_be_committed() {
    let project = Project::with_spec();
    project.write(
        ".gitattributes",
        "*.ps1 text working-tree-encoding=UTF-16 eol=crlf\n",
    );
    project.write("run.ps1", utf16("one\r\n", u16::to_le_bytes));
    touch(&project.write("same.ps1", utf16("same\r\n", u16::to_le_bytes)));
    project.commit("Before");
    project.write("same.ps1", utf16("same\r\n", u16::to_le_bytes));
    project.write("run.ps1", utf16("one\r\ntwo\r\n", u16::to_le_bytes));
    let uncommitted = Review::of(&project, &["--diff"]);
    uncommitted
        .exits(0)
        .counts(1)
        .sends(" one\n+two\n")
        .never_sends("Note on run.ps1");
    project.commit("After");
    let committed = Review::of(&project, &["--commit", "HEAD"]);
    assert_eq!(uncommitted.subject["hash"], committed.subject["hash"]);
}

#[test]
fn text_that_replaces_a_submodule_or_a_binary_file_is_sent() {
    let project = Project::with_spec();
    project.write("tool", PROGRAM);
    let commit = project.commit("Program");
    let entry = format!("160000,{commit},library");
    project.git(&["update-index", "--add", "--cacheinfo", &entry]);
    project.git(&["commit", "-qm", "Submodule"]);
    project.write("library", "new library\n");
    project.write("tool", "new tool\n");
    project.commit("Replace");
    Review::of(&project, &["--commit", "HEAD"])
        .exits(0)
        .sends("+new library\n")
        .sends("+new tool\n")
        .sends("Note on tool: it replaces a version that is not shown (binary).");
}

/// A review that an earlier version recorded must still be found by its content.
#[test]
fn the_hash_of_an_ordinary_change_is_the_one_that_the_first_release_gave() {
    let project = Project::with_spec();
    project.write("src/auth.rs", "changed\n");
    make_executable(&project.write("run.sh", "make\n"));
    project.write("logo.png", PICTURE);
    project.git(&["rm", "-q", "spec.md"]);
    let review = Review::of(&project, &["--diff"]);
    assert_eq!(
        review.subject["hash"],
        "1182e51975d7d619e753465cf134aae7edcece24b0b5fc434a2350cea4534a45"
    );
    assert_eq!(review.subject["key"], "change:main");
}
