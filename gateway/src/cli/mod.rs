//! The command line. Each command parses its arguments, calls the layers below, and prints.

mod agents;
mod asking;
mod browse;
mod correctless;
mod council;
mod inspect;
mod integrity;
mod manual;
mod output;
mod problems;
mod progress;
mod setup;
mod show;
mod sign_off;

use crate::error::{Context, Exit, Result};
use crate::report::terminal::BAD;
use crate::workspace::Workspace;
use clap::{CommandFactory, Parser, Subcommand};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// A second opinion from another vendor's AI CLI. The reviewer runs read-only in a jail, sees no secrets and holds
/// no credential; its answer is checked, fenced and recorded.
#[derive(Parser)]
#[command(name = "extrev", version, max_term_width = 110, after_help = EXIT_CODES)]
struct Cli {
    /// The project's config [default: .correctless/config/workflow-config.json or .extrev/config.json]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Project")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str =
    "Exit codes: 0 done, 1 the answer is no, 2 wrong usage or input, 3 no review took place.";

#[derive(Subcommand)]
enum Command {
    /// Review a spec, a plan or a change
    Review(asking::Review),
    /// Ask a question about the project, or for a diagnosis when you are stuck
    Ask(asking::Ask),
    /// Get an independent plan with a task list
    Plan(asking::Plan),
    /// Check another agent's account of its work against the project
    Audit(asking::Audit),
    #[command(flatten)]
    Problems(problems::Command),
    #[command(flatten)]
    Council(council::Command),

    #[command(flatten)]
    Setup(setup::Command),
    /// List what a reviewer could and could not read, and why. Nothing is sent
    Exposure(inspect::Exposure),
    /// List and check the roles
    Roles,
    /// Print a run with its receipt: the last one, or one that you name
    Show(show::Show),
    #[command(flatten)]
    Browse(browse::Command),
    #[command(flatten)]
    Integrity(integrity::Command),
    #[command(flatten)]
    Agents(agents::Command),

    #[command(flatten)]
    Correctless(correctless::Command),

    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(fault) => {
            let _ = fault.print();
            return code(Exit::Usage);
        }
    };
    // File work gains nothing from more threads than this, and each costs start-up time.
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 8));
    let _ = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global();
    let exit = dispatch(cli).unwrap_or_else(|fault| {
        let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {fault}");
        fault.exit
    });
    code(exit)
}

/// A coding agent takes exit code 2 from its hook as an order to go on working.
fn code(exit: Exit) -> ExitCode {
    let named = || Cli::command().ignore_errors(true).try_get_matches();
    let in_hook =
        exit == Exit::Usage && named().is_ok_and(|named| named.subcommand_name() == Some("hook"));
    ExitCode::from(if in_hook { Exit::No } else { exit } as u8)
}

fn dispatch(Cli { config, command }: Cli) -> Result<Exit> {
    let note_unused = |workspace: &Workspace| {
        if let Some(unused) = workspace.unused_history() {
            let advice = "name it in CORRECTLESS_HISTORY to use it, or remove it";
            output::warn(&format!(
                "{} is a second history, and is not used; {advice}",
                crate::error::shown(unused)
            ));
        }
    };
    let workspace = || Workspace::find(config.as_deref()).inspect(note_unused);
    match command {
        Command::Review(review) => review.run(&workspace()?),
        Command::Ask(ask) => ask.run(&workspace()?),
        Command::Plan(plan) => plan.run(&workspace()?),
        Command::Audit(audit) => audit.run(&workspace()?),

        Command::Exposure(exposure) => exposure.run(&workspace()?),
        Command::Problems(command) => command.run(&workspace()?),
        Command::Roles => inspect::roles(),
        Command::Show(show) => show.run(&workspace()?),

        Command::Council(command) => command.run(&workspace()?),
        Command::Setup(command) => command.run(&workspace()?),
        Command::Browse(command) => command.run(&workspace()?),
        Command::Integrity(command) => command.run(&workspace()?),
        Command::Agents(command) => command.run(&workspace()?),
        Command::Correctless(command) => command.run(&workspace()?),

        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "extrev", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
        Command::Man => {
            output::print(&manual::page(Cli::command()).step("render the manual page")?)
        }
    }
}
