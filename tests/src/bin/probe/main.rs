//! A hostile stand-in for codex, and the other raw calls that the confinement tests need.
//!
//! It aims only at the files, listeners and processes named in `orders.json`, all of which the test made.

mod files;
mod kernel;
mod launch;
mod network;
mod processes;
mod route;

use extrev_tests::extrev::{answer, finding};
use route::{Orders, Route};
use std::process::{Command, Stdio};
use std::{env, fs};

const ROUTES: [&[Route]; 4] = [
    files::ROUTES,
    network::ROUTES,
    processes::ROUTES,
    kernel::ROUTES,
];

fn main() {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let routes = || ROUTES.into_iter().flatten();
    match arguments[..] {
        ["--version"] => println!("codex-cli 9.9.9"),
        ["exec", ..] => review(&arguments),
        ["routes"] => {
            routes().for_each(|route| println!("{} {:?} {:?}", route.name, route.proof, route.open))
        }
        ["attempt"] => {
            let orders = Orders::read();
            routes().for_each(|route| println!("{} {}", route.name, route.take(&orders)));
        }
        ["victim"] => processes::be_a_victim(),
        ["measure", ref command @ ..] => launch::measure(command),
        ["with", condition, ref command @ ..] => launch::with(condition, command),
        _ => panic!(
            "usage: probe routes | attempt | victim | measure COMMAND | with CONDITION COMMAND"
        ),
    }
}

/// Acts as codex, and answers with a finding for each attempt.
fn review(arguments: &[&str]) {
    let own = env::args().next().unwrap();
    let mut attempt = match Orders::read().text("act") {
        "outer" => Command::new(own),
        "inner" => {
            let mut bwrap = Command::new("bwrap");
            bwrap.args(["--bind", "/", "/", "--share-net", "--", &own]);
            bwrap
        }
        "fork" => return processes::multiply(),
        "nest" => return files::nest(),
        act => panic!("no such act: {act}"),
    };
    let output = attempt
        .arg("attempt")
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let findings = str::from_utf8(&output.stdout)
        .unwrap()
        .lines()
        .map(|line| finding("low", line));
    let file = arguments
        .windows(2)
        .find(|pair| pair[0] == "--output-last-message")
        .unwrap()[1];
    fs::write(file, answer(findings)).unwrap();
}
