//! Work that grows with the project. The files are real source: that of the crates that Cargo has downloaded.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use extrev::snapshot::{Inventory, Pinned, Snapshot, Version};
use extrev::subject::{Choice, Reader, Scope, Subject};
use extrev::workspace::Workspace;
use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use extrev_policy::visibility::Visibility;
use extrev_tests::Project;

use crate::timing;

/// Rust files of up to 32 KB, over and over.
pub fn sources() -> impl Iterator<Item = String> {
    let cargo = env::var_os("CARGO_HOME")
        .map_or_else(|| env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let found = Command::new("find")
        .arg(cargo.join("registry/src"))
        .args(["-name", "*.rs", "-size", "-32k"])
        .output()
        .unwrap();
    let mut paths: Vec<_> = String::from_utf8(found.stdout)
        .unwrap()
        .lines()
        .map(PathBuf::from)
        .collect();
    paths.sort();
    paths.into_iter().cycle().flat_map(fs::read_to_string)
}

fn path(n: usize) -> String {
    format!("src/{}/{}/file{n}.rs", n / 400, n / 20 % 20)
}

/// A committed project with this many files, and an ignored `.env` to redact by.
pub fn project(files: usize) -> Project {
    let project = Project::with_spec();
    sources()
        .take(files)
        .enumerate()
        .for_each(|(n, text)| drop(project.write(path(n), text)));
    project.write(".gitignore", ".env\n");
    project.write(".env", "DB_PASSWORD=Zr7q-made-up-90213-Kd\n");
    // git rereads every file that is as new as its index, which it would not do in a checkout of any age.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    project.git(&["config", "gc.auto", "0"]);
    project.commit("Grow");
    project
}

fn remove(folder: &Path) {
    let _ = fs::remove_dir_all(folder);
    nix::unistd::sync();
}

pub fn snapshot() {
    for (files, rounds) in [(2000, 11), (100_000, 3)] {
        let project = project(files);
        let (workspace, copy) = (
            Workspace::around(&project.repo()).unwrap(),
            project.tmp().join("copy"),
        );
        let ours = || {
            remove(&copy);
            let (took, snapshot) = timing::time(|| {
                let mut known = KnownValues::default();
                let inventory = Inventory::take(
                    &workspace,
                    &Version::WorkTree,
                    &Visibility::default(),
                    &mut known,
                )
                .unwrap();
                Snapshot::copy(
                    &workspace,
                    inventory,
                    &Pinned::new(),
                    &Redactor::new(known),
                    copy.clone(),
                )
                .unwrap()
            });
            assert!(snapshot.files.len() > files);
            took
        };
        timing::versus(
            &format!("The snapshot of {files} files: list, redact, hash, copy"),
            "`cp -r`",
            rounds,
            &ours,
            &|| {
                remove(&copy);
                let mut cp = project.command("cp");
                cp.args(["-r", "src"]).arg(&copy);
                timing::command(cp, "")
            },
        );
    }
}

pub fn diff() {
    let project = project(2000);
    for n in (0..2000).step_by(2) {
        project.write(
            path(n),
            project
                .read(path(n))
                .replacen('\n', "\n// A changed line.\n", 1)
                + "// One more.\n",
        );
    }
    let workspace = Workspace::around(&project.repo()).unwrap();
    let ours = || {
        let (took, rendered) = timing::time(|| {
            let (reader, mut known) = (
                Reader {
                    workspace: &workspace,
                    rules: &Visibility::default(),
                    only_visible: false,
                },
                KnownValues::default(),
            );
            let subject =
                Subject::read(reader, &Choice::Change(Scope::Uncommitted), &mut known).unwrap();
            subject
                .render(&Redactor::new(known), &mut Tally::default())
                .unwrap()
        });
        assert!(rendered.text.matches("diff --git").count() >= 1000);
        took
    };
    timing::versus(
        "Preparing a diff of 1,000 files",
        "`git diff`",
        11,
        &ours,
        &|| {
            let mut git = project.command("git");
            git.args(["diff", "HEAD"]);
            timing::command(git, "diff --git")
        },
    );
}
