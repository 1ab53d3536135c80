//! Files that cannot be shown are named, and are a gap only if new code could be in them.

use super::*;
use serde_json::json;

fn large() -> Vec<u8> {
    vec![b'x'; 9 << 20]
}

#[test]
fn touching_an_unchanged_large_file_is_no_change() {
    let project = Project::with_spec();
    let plain = project.write("data.csv", large());
    let windows = project.write("windows.csv", [large(), b"\r\n".into()].concat());
    project.commit("Data");
    project.git(&["config", "core.autocrlf", "true"]);
    touch(&plain);
    touch(&windows);
    project.write("a", "a\n");
    Review::of(&project, &["--diff"]).exits(0).counts(1);

    project.write("data.csv", [large(), b"y".into()].concat());
    Review::of(&project, &["--diff"])
        .exits(3)
        .leaves_out("data.csv", "larger than 8 MiB");
}

#[test]
fn a_change_of_one_picture_passes_and_names_it() {
    let project = Project::with_spec();
    project.write("logo.png", PICTURE);
    let review = Review::of(&project, &["--diff"]);
    review.exits(0).counts(1).leaves_out("logo.png", "binary");
    review.ran.says("logo.png");
}

#[test]
fn a_change_that_only_deletes_five_megabytes_passes_and_names_the_file() {
    let project = Project::with_spec();
    project.write("dump.sql", numbered(300_000, "INSERT row"));
    project.commit("Dump");
    project.git(&["rm", "-q", "dump.sql"]);
    Review::of(&project, &["--staged"])
        .exits(0)
        .leaves_out("dump.sql", "deleted, and too long to show");
}

#[test]
fn the_largest_deletions_are_named_until_the_rest_fits() {
    let project = Project::with_spec();
    project.write("AGENTS.md", numbered(9000, "rule"));
    for (name, lines) in [("huge", 30_000), ("large", 12_000), ("medium", 7000)] {
        project.write(name, numbered(lines, name));
    }
    project.write("moving", numbered(40_000, "moving"));
    project.commit("Before");
    project.git(&["rm", "-q", "huge", "large", "medium"]);
    project.git(&["mv", "moving", "moved"]);
    project.write("a", "added\n");
    let review = Review::of(&project, &["--diff"]);
    review
        .exits(0)
        .counts(6)
        .sends("-medium 7000\n")
        .sends("rename from moving\n")
        .sends("Changed and not shown: huge (deleted");
    let reason = "deleted, and too long to show";
    assert_eq!(
        review.subject["left_out"],
        json!({"huge": reason, "large": reason})
    );
    assert_eq!(
        review.subject["files"],
        json!(["a", "medium", "moved", "moving"])
    );
}

#[test]
fn moving_a_large_or_binary_file_or_changing_its_mode_is_no_gap() {
    let project = Project::with_spec();
    project.write("data.csv", large());
    project.write("tool", PROGRAM);
    let helper = project.write("helper", [PROGRAM, b"2"].concat());
    project.commit("Before");
    for name in ["data.csv", "tool"] {
        let repo = project.repo();
        fs::rename(repo.join(name), repo.join("src").join(name)).unwrap();
    }
    make_executable(&helper);
    project.write("a", "a\n");
    for args in [&["--diff"][..], &["--commit", "HEAD"]] {
        Review::of(&project, args)
            .exits(0)
            .counts(6)
            .leaves_out("src/data.csv", "moved, with the same content")
            .leaves_out("tool", "moved, with the same content")
            .leaves_out("helper", "only its mode changed");
        project.commit("After");
    }
}

#[test]
fn a_binary_file_that_is_moved_and_edited_or_was_a_picture_is_a_gap() {
    for (from, content) in [("old", [PROGRAM, b"2"].concat()), ("a.png", PROGRAM.into())] {
        let project = Project::with_spec();
        project.write(from, PROGRAM);
        project.commit("Before");
        project.git(&["rm", "-q", from]);
        project.write("tool", content);
        project.write("a", "a\n");
        Review::of(&project, &["--diff"])
            .exits(3)
            .leaves_out("tool", "binary");
    }
}

#[test]
fn a_pointer_of_git_lfs_does_not_count_as_its_content() {
    let project = Project::with_spec();
    project.write(".gitattributes", "*.sql filter=lfs\n*.png filter=lfs\n");
    project.write("seed.sql", lfs_pointer(b"SELECT 1;\n"));
    project.commit("Before");
    project.git(&["switch", "-qc", "topic"]);
    project.write("seed.sql", lfs_pointer(b"DROP TABLE users;\n"));
    project.write("logo.png", lfs_pointer(PICTURE));
    project.write("a", "a\n");
    project.commit("After");
    let absent = Review::of(&project, &["--base", "main"]);
    absent
        .exits(3)
        .leaves_out("seed.sql", "in Git LFS, and not fetched")
        .never_sends("oid sha256");
    assert_eq!(absent.subject["self_hidden"], json!(["seed.sql"]));

    let oid = extrev_policy::hash::of("SELECT 1;\n");
    let stored = format!(".git/lfs/objects/{}/{}/{oid}", &oid[..2], &oid[2..4]);
    project.write(stored, "SELECT 1;\n");
    project.write("seed.sql", "DROP TABLE users;\n");
    Review::of(&project, &["--base", "main"])
        .exits(0)
        .sends("-SELECT 1;\n+DROP TABLE users;\n");
}

#[test]
fn a_large_file_in_git_lfs_can_be_touched_and_moved() {
    let project = Project::with_spec();
    project.write(".gitattributes", "*.bin filter=lfs\n");
    project.write("model.bin", lfs_pointer(&large()));
    project.commit("Before");
    let model = project.write("model.bin", large());
    project.write("a", "a\n");
    Review::of(&project, &["--diff"]).exits(0).counts(1);
    fs::rename(model, project.repo().join("src/model.bin")).unwrap();
    Review::of(&project, &["--diff"])
        .exits(0)
        .leaves_out("src/model.bin", "moved, with the same content");
}

#[test]
fn code_after_a_pointer_is_sent() {
    let project = Project::with_spec();
    project.write("logo.png", lfs_pointer(PICTURE) + "open()\n");
    Review::of(&project, &["--diff"]).exits(0).sends("+open()");
}
