//! `demo`, `init`, `doctor` and the stop hook.

mod ci;
mod demo;
mod doctor;
mod hook;
mod hosts;
mod init;
mod manual;

use extrev_tests::Project;
use extrev_tests::extrev::Ran;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

/// Runs extrev on a machine with only git and the programs that the test has put into the project's `bin`.
fn with_bare_path(project: &Project, args: &[&str]) -> Ran {
    fs::create_dir_all(project.bin()).unwrap();
    let git = project
        .command("sh")
        .args(["-c", "command -v git"])
        .output()
        .unwrap()
        .stdout;
    let _ = symlink(
        str::from_utf8(&git).unwrap().trim_end(),
        project.bin().join("git"),
    );
    project
        .extrev_command(args)
        .env("PATH", project.bin())
        .output()
        .unwrap()
        .into()
}

/// Every file and folder under `folder`, with each file's content.
fn everything_in(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut all = Vec::new();
    for path in fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
    {
        all.extend(everything_in(&path));
        all.push((path.clone(), fs::read(path).unwrap_or_default()));
    }
    all.sort();
    all
}
