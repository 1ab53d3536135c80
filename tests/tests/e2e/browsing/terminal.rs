//! `triage` and the tables, through a pseudo-terminal.

use super::served::eventually;
use super::{dispositions, sample, with_repeated_run, with_runs, with_titles};
use extrev_tests::Project;
use serde_json::json;
use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};

const MENU: &str = "[q] quit";
const REASON: &str = "goes back) > ";

struct Terminal {
    keyboard: File,
    unread: Arc<Mutex<Vec<u8>>>,
    extrev: Child,
}

impl Terminal {
    fn open(project: &Project, args: &[&str]) -> Self {
        let size = nix::pty::Winsize {
            ws_row: 24,
            ws_col: 80,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        let pty = nix::pty::openpty(&size, None).unwrap();
        let mut command = project.extrev_command(args);
        command
            .env("NO_COLOR", "1")
            .stdin(pty.slave.try_clone().unwrap())
            .stdout(pty.slave);
        let (keyboard, unread) = (File::from(pty.master), Arc::<Mutex<Vec<u8>>>::default());
        let (mut screen, seen) = (keyboard.try_clone().unwrap(), unread.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut chunk) {
                seen.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Self {
            keyboard,
            unread,
            extrev: command.spawn().unwrap(),
        }
    }

    /// Waits for `text`, types `keys`, and returns what was shown since the last call.
    #[track_caller]
    fn at(&mut self, text: &str, keys: &str) -> String {
        eventually(text, || {
            String::from_utf8_lossy(&self.unread.lock().unwrap()).contains(text)
        });
        let shown = String::from_utf8_lossy(&std::mem::take(&mut *self.unread.lock().unwrap()))
            .into_owned();
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        shown
    }

    fn decide(&mut self, key: &str, reason: &str) -> String {
        let shown = self.at(MENU, key);
        self.at(REASON, &format!("{reason}\n"));
        shown
    }

    #[track_caller]
    fn ends_with(mut self, text: &str) {
        self.at(text, "");
        assert!(self.extrev.wait().unwrap().success());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.extrev.kill();
        let _ = self.extrev.wait();
    }
}

#[test]
fn each_key_records_its_disposition_and_skip_and_quit_record_none() {
    let project = with_titles(["a", "r", "m", "skipped", "d", "u", "quit", "never shown"]);
    let mut terminal = Terminal::open(&project, &["triage"]);
    terminal.decide("a", "");
    terminal.decide("r", "the café checks it");
    terminal.decide("m", "");
    terminal.at(MENU, "s");
    terminal.decide("d", "");
    terminal.decide("u", "");
    terminal.at(MENU, "q");
    terminal.ends_with("5 decisions saved, 3 left.");
    assert_eq!(
        dispositions(&project),
        [
            "accepted",
            "rejected",
            "modified",
            "-",
            "deferred",
            "duplicate",
            "-",
            "-"
        ]
    );
    let findings = &project.last_run()["findings"];
    assert_eq!(findings[1]["disposition_reason"], "the café checks it");
    assert!(findings[0]["disposition_reason"].is_null());
}

#[test]
fn only_undecided_findings_that_match_are_shown_with_their_evidence() {
    let project = sample();
    let mut terminal = Terminal::open(&project, &["triage", "--severity", "medium"]);
    let shown = terminal.at(MENU, "s");
    for part in [
        "1 of 1",
        "Tokens never expire",
        "src/auth.rs:41",
        "quote found",
        "│ let ttl = None;",
    ] {
        assert!(shown.contains(part), "{part} in {shown}");
    }
    terminal.ends_with("0 decisions saved, 1 left.");
}

#[test]
fn a_wrong_key_can_be_taken_back_and_a_pasted_reason_decides_nothing_more() {
    let project = with_titles(["One", "Two"]);
    let mut terminal = Terminal::open(&project, &["triage"]);
    terminal.at(MENU, "a");
    terminal.at(REASON, "\x04");
    terminal.decide("r", "first line\nand a second line");
    terminal.at(MENU, "q");
    terminal.ends_with("1 decision saved");
    assert_eq!(dispositions(&project), ["rejected", "-"]);
}

#[test]
fn a_decision_never_goes_to_another_finding_with_the_same_id() {
    let project = with_repeated_run();
    let mut terminal = Terminal::open(&project, &["triage"]);
    assert!(
        terminal
            .at(MENU, "s")
            .contains("an earlier run has the same id")
    );
    terminal.decide("r", "");
    terminal.ends_with("1 decision");
    assert_eq!(dispositions(&project), ["-", "rejected", "-"]);
}

#[test]
fn without_a_terminal_it_names_the_other_way() {
    sample()
        .extrev(&["triage"])
        .exits(2)
        .says("needs a terminal")
        .says("extrev dismiss");
}

#[test]
fn a_table_fits_a_narrow_terminal_and_keeps_ids_whole() {
    let (id, long) = ("retry-payouts-20260301T090000Z-dff4", "支払い ".repeat(30));
    let run = json!({"run_id": id, "timestamp": "2026-03-01T09:00:00Z", "status": "completed", "spec_slug": long,
        "findings": [{"id": "EXT-001", "title": long, "location": long}]});
    let project = with_runs([run.clone(), run]);
    for command in ["list", "findings"] {
        let shown = Terminal::open(&project, &[command, "-n1"]).at("shows all.", "");
        let width = |line: &str| {
            line.chars()
                .map(|c| if "支払い".contains(c) { 2 } else { 1 })
                .sum::<usize>()
        };
        assert!(
            (command == "findings" || shown.contains(id))
                && shown.lines().all(|line| width(line) <= 80),
            "{shown}"
        );
    }
}
