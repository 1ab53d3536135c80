//! The tools that a reviewer uses work in both layers, with nothing on their error output.

use super::watching::*;
use extrev_tests::{Project, clis};
use std::process::{Command, Stdio};

/// Each prints `ok`, and nothing else.
const COMMANDS: &[&str] = &[
    "rg -o ordinary-source-marker src | sed 's/^src.auth.rs:ordinary-source-marker$/ok/'",
    "git log --format=%s | sed s/Start/ok/",
    "git show HEAD:spec.md | cmp - spec.md && git blame spec.md >/dev/null && git grep -q Tokens HEAD && echo ok",
    "find . -name auth.rs -exec echo ok ';'",
    "ls -lR src >/dev/null && nl -ba spec.md | sort | awk 'END { print \"ok\" }'",
    "seq 100000 | grep 1 >/dev/null && echo ok",
    "cp -p spec.md $TMPDIR/copy && sed -i 's/# Login/ok/' $TMPDIR/copy && head -1 $TMPDIR/copy",
    "mkdir -p $TMPDIR/out && tar cf - src | tar xf - -C $TMPDIR/out && diff -r src $TMPDIR/out/src && echo ok",
    "bash -c 'diff <(echo a) <(echo a) && cat <<< ok'",
    "timeout 0.1 sleep 60; [ $? = 124 ] && echo ok",
    "sleep 60 & kill $!; wait $! 2>/dev/null; [ $? = 143 ] && echo ok",
    "python3 -c 'import json, os, subprocess, tempfile; os.set_inheritable(tempfile.mkstemp()[0], True); \
     subprocess.run([\"echo\", \"ok\"])'",
    // As make starts its jobs.
    "python3 -c 'import os; os.waitpid(os.posix_spawnp(\"echo\", [\"echo\", \"ok\"], {}, resetids=True), 0)'",
    "python3 -c 'import asyncio; asyncio.run(asyncio.sleep(0)); print(\"ok\")'",
    "node -e 'process.stdout.write(require(\"child_process\").execSync(\"echo ok\"))'",
];

fn assert_each_works(through: &str) {
    let project = Project::with_spec();
    project.write("commands", COMMANDS.join("\n") + "\n");
    // The real codex brings its own rg, and a reviewer's PATH has Node only where the system or a flag provides it.
    let rg = clis::native_codex().with_file_name("../codex-path/rg");
    for program in [&rg, clis::node()] {
        let copy = project.bin().join(program.file_name().unwrap());
        std::fs::create_dir_all(project.bin()).unwrap();
        std::fs::hard_link(program, &copy).unwrap_or_else(|_| copy_program(program, &copy));
    }
    let python = Command::new("/usr/bin/python3")
        .arg("-V")
        .stdout(Stdio::null())
        .status();
    assert!(python.is_ok(), "this test needs the system's python3");
    let run = format!(
        r#"while read -r command; do said=$({through} sh -c "$command" 2>&1 </dev/null)
           [ "$said" = ok ] && worked=$((worked + 1)) || {{ echo "$command: $said" >&2; failed=1; }}; done < commands
           [ -z "$failed" ] || exit 1"#
    );
    project.fake_codex(&format!("{run}\n{}", answers("$worked")));

    let ran = project.review(
        "codex",
        &["--history", "--allow-read", project.bin().to_str().unwrap()],
    );

    ran.exits(0);
    assert_eq!(title(&project), COMMANDS.len().to_string());
}

#[test]
fn ordinary_tools_work_for_the_cli() {
    assert_each_works("");
}

#[test]
fn ordinary_tools_work_for_its_commands() {
    assert_each_works("bwrap --");
}
