//! On random changes, with `git diff` as the oracle: a pass means that each changed line reached the vendor or its
//! file was named, and ordinary text always passes.
//!
//! `EXTREV_CHANGE_SEEDS=FIRST..END` runs other cases than the usual ones.

use super::random_repository::Repository;
use super::*;
use extrev_policy::text;
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

#[test]
fn a_pass_accounts_for_every_changed_line_and_ordinary_text_passes() {
    let seeds = std::env::var("EXTREV_CHANGE_SEEDS").unwrap_or("0..16".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut checked_lines = 0;
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        checked_lines += check(Repository::new(seed));
    }
    println!("{checked_lines} lines checked");
    assert!(checked_lines > 0);
}

/// Returns how many changed lines it found in the prompt.
fn check(mut repository: Repository) -> usize {
    repository.project.git(&["switch", "-qc", "topic"]);
    repository.change();
    let scope = repository.dice.below(5);
    let project = &repository.project;
    match scope {
        0 => {}
        1 | 2 => drop(project.git(&["add", "--all"])),
        _ => drop(project.commit("After")),
    }
    let args: &[&str] = match scope {
        0 | 1 => &["--diff"],
        2 => &["--staged"],
        3 => &["--base", "main"],
        _ => &["--commit", "HEAD"],
    };
    let review = Review::of(project, args);
    project.commit("All that was reviewed");

    let names = git_diff(project, &["--name-only", "-z"], b".");
    let mut changed: Vec<_> = names.split(|&byte| byte == 0).collect();
    changed.pop();
    review.counts(changed.len() as u64);
    if repository.is_ordinary {
        review.exits(0);
        assert_eq!(review.subject["left_out"], Value::Null);
    } else if review.ran.code == Some(3) {
        return 0;
    }
    review.exits(0);
    changed.retain(|path| review.subject["left_out"][text::path(path)].is_null());
    assert_each_line_was_sent(project, &review, &changed)
}

fn assert_each_line_was_sent(project: &Project, review: &Review, files: &[&[u8]]) -> usize {
    // A line that is removed and added again has only moved, or changed its end or its encoding.
    let mut balance = BTreeMap::<String, i32>::new();
    for path in files {
        let name = text::path(path);
        review.sends(&name);
        let is_replaced = review.prompt.contains(&format!("{name}: it replaces"));
        for (sign, line) in changed_lines(project, path) {
            match sign {
                b'+' => *balance.entry(line).or_default() += 1,
                _ if is_replaced => {}
                _ => *balance.entry(line).or_default() -= 1,
            }
        }
    }
    balance.retain(|line, count| *count != 0 && !line.is_empty());

    let prompt = review.prompt.replace("\\xf6", "ö").replace("\\xfc", "ü");
    let prompt = prompt
        .replace("\\xdf", "ß")
        .replace(['\r', '␍', '\u{feff}'], "");
    let sent: HashSet<_> = prompt.lines().collect();
    for (line, count) in &balance {
        let line = format!("{}{line}", if *count > 0 { '+' } else { '-' });
        assert!(sent.contains(&line[..]), "no {line:?} in {prompt}");
    }
    balance.len()
}

/// Each line that git says a file gains or loses, with its sign, as UTF-8 and without its end.
fn changed_lines(project: &Project, path: &[u8]) -> Vec<(u8, String)> {
    let signs = ["--output-indicator-new=>", "--output-indicator-old=<"];
    let patch = git_diff(project, &["--text", "-U0", signs[0], signs[1]], path);
    let mut lines = Vec::new();
    for line in patch.split(|&byte| byte == b'\n') {
        let (sign, line) = match line {
            [b'>', line @ ..] => (b'+', line),
            [b'<', line @ ..] => (b'-', line),
            _ => continue,
        };
        // All letters used are in Latin-1, which is what remains of UTF-16 without its zeros and its mark.
        let mut line = line.to_vec();
        line.retain(|byte| !matches!(byte, 0 | 0xfe | 0xff | b'\r'));
        let line = match String::from_utf8(line) {
            Ok(line) => line.replace('\u{feff}', ""),
            Err(other) => other.as_bytes().iter().map(|&it| char::from(it)).collect(),
        };
        lines.push((sign, line));
    }
    lines
}

fn git_diff(project: &Project, options: &[&str], path: &[u8]) -> Vec<u8> {
    let mut git = project.command("git");
    git.args(["--literal-pathspecs", "diff", "--no-renames"]);
    git.args(options).args(["main", "HEAD", "--"]);
    let output = git.arg(OsStr::from_bytes(path)).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}
