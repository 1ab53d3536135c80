//! extrev's own git is confined too, since a repository's config can name programs.

use super::watching::*;
use extrev_tests::Project;

#[test]
fn a_program_that_the_repositorys_config_names_is_never_run() {
    let project = Project::with_spec();
    let mark = project.root().join("ran");
    let program = project.write_program("planted", format!("#!/bin/sh\n: > {mark:?}\ncat\n"));
    for key in [
        "core.fsmonitor",
        "filter.planted.clean",
        "diff.planted.textconv",
        "diff.external",
    ] {
        project.git(&["config", key, program.to_str().unwrap()]);
    }
    project.write(".gitattributes", "*.rs filter=planted diff=planted\n");
    project.write("src/auth.rs", "changed\n");
    project.fake_codex(&answers("Done"));

    project.review("codex", &[]).exits(0);

    assert!(!mark.exists());
    project.git(&["diff"]);
    assert!(mark.exists());
}

#[test]
fn git_itself_can_neither_write_nor_start_a_process() {
    let project = Project::with_spec();
    let mark = project.root().join("written");
    let script = format!(
        "#!/bin/sh\necho > {mark:?}\necho \"wrote: $?\" >&2\n(echo \"child: $((6 * 7))\" >&2)\nexit 9\n"
    );
    let git = project.write_program("git", script);

    project
        .review("codex", &[])
        .says("wrote: ")
        .never_says("child: 42");

    assert!(!mark.exists());
    extrev_tests::extrev::Ran::from(project.command(git).output().unwrap()).says("child: 42");
    assert!(mark.exists());
}
