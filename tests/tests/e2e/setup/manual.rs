//! `man` and `completions`.

use extrev_tests::Project;

#[test]
fn the_manual_is_one_page_with_every_subcommand_and_its_flags() {
    let project = Project::new();
    let page = project.extrev(&["man"]).exits(0).stdout.replace("\\-", "-");
    let section = |name: &str| {
        let (_, rest) = page
            .split_once(&format!(".SH \"extrev {name}\"\n"))
            .unwrap_or_else(|| panic!("no {name}"));
        rest.split("\n.SH ").next().unwrap()
    };
    let help = project.extrev(&["--help"]).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    assert!(names.map(section).count() > 20);
    assert!(section("review").contains("--fail-on") && section("jobs wait").contains("--timeout"));
    assert_eq!(page.matches("\n.TH ").count(), 1);
    assert!(!page.contains("(1)") && !page.contains("--apart"), "{page}");
}

#[test]
fn each_shells_completions_know_the_flags_and_bash_completes_one() {
    let project = Project::new();
    for shell in ["zsh", "fish", "elvish", "powershell", "bash"] {
        project.write(
            "completions",
            &project
                .extrev(&["completions", shell])
                .exits(0)
                .says("fail-on")
                .stdout,
        );
    }
    let press_tab = "source ./completions; COMP_WORDS=(extrev review --fail) COMP_CWORD=2; \
                     _extrev extrev --fail review; echo \"${COMPREPLY[@]}\"";
    let completed = project
        .command("bash")
        .args(["-c", press_tab])
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&completed.stdout), "--fail-on\n");
}
