//! Times extrev side by side with what it replaces, and prints a Markdown table.
//!
//! `bench [--script PATH] [SECTION...]`, from a release build. PATH is Correctless's `external-review-run.sh`.

mod commands;
mod confinement;
mod script;
mod timing;
mod trees;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    // Some rows call the library, which starts this program again as its warden.
    if env::args()
        .next()
        .is_some_and(|name| name == extrev::jail::warden::NAME)
    {
        return extrev::main();
    }
    let mut wanted: Vec<_> = env::args().skip(1).collect();
    let at = wanted
        .iter()
        .position(|word| word == "--script")
        .filter(|at| at + 1 < wanted.len());
    let peer = at
        .and_then(|at| wanted.drain(at..at + 2).next_back())
        .map(PathBuf::from);
    let sections: [(&str, &dyn Fn()); 8] = [
        ("script", &|| script::run(peer.as_deref())),
        ("jail", &confinement::jail),
        ("codex", &confinement::codex),
        ("broker", &confinement::broker),
        ("panel", &confinement::panel),
        ("snapshot", &trees::snapshot),
        ("diff", &trees::diff),
        ("commands", &commands::run),
    ];
    if let Some(unknown) = wanted
        .iter()
        .find(|word| sections.iter().all(|(name, _)| name != word))
    {
        eprintln!(
            "there is no section {unknown}; choose from {}",
            sections.map(|(name, _)| name).join(", ")
        );
        return ExitCode::from(2);
    }
    println!("| Work | extrev | Against | Its time | Ratio |\n|---|--:|---|--:|--:|");
    for (name, section) in sections {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            section();
        }
    }
    ExitCode::SUCCESS
}
