//! `init`, `doctor`, `demo` and `hook`.

use super::output;
use crate::error::{Context, Error, Exit, Result};
use crate::hook::{Reply, Stop};
use crate::interrupt;
use crate::setup::init::Init;
use crate::setup::{apart, demo, doctor, scripted};
use crate::workspace::Workspace;
use extrev_policy::text;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Watch a scripted reviewer misbehave and be stopped. It needs no account and no network
    Demo {
        #[arg(long, hide = true)]
        apart: bool,
    },
    /// Turn a reviewer on for this project, and say what will be sent to whom
    Init(Init),
    /// Check the kernel, the jail, the config and each CLI. Nothing is sent
    Doctor {
        /// Print the checks as JSON
        #[arg(long)]
        json: bool,
        #[arg(long, hide = true)]
        apart: bool,
    },
    /// What Claude Code and codex run, once `init --stop-hook` has registered it
    #[command(subcommand)]
    Hook(Hook),
    #[command(name = scripted::SUBCOMMAND, hide = true)]
    Scripted(scripted::Targets),
}

#[derive(clap::Subcommand)]
pub enum Hook {
    /// Review what the agent changed, and keep the agent from stopping on an open blocker
    Stop(Stop),
}

impl Command {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        match self {
            Self::Demo { apart: false } => apart::rerun(apart::EVERY_FOLDER),
            Self::Doctor { apart: false, .. } => apart::rerun(apart::STATE_FOLDER),
            Self::Demo { .. } => {
                interrupt::catch();
                let (shown, exit) = demo::run()?;
                output::print(&shown).map(|_| exit)
            }
            Self::Doctor { json, .. } => {
                let diagnosis = doctor::run(workspace)?;
                output::print(&if json {
                    json_line(&diagnosis)?
                } else {
                    diagnosis.to_text()
                })?;
                Ok(if diagnosis.ok { Exit::Done } else { Exit::No })
            }
            Self::Init(init) => output::print(&init.run(workspace)?),
            // Exit code 2 would block the agent, and 1 lets it stop.
            Self::Hook(Hook::Stop(stop)) => {
                stop.run(workspace).and_then(answer_host).map_err(Error::no)
            }
            Self::Scripted(targets) => output::print(&scripted::review(&targets)),
        }
    }
}

fn answer_host(reply: Reply) -> Result<Exit> {
    if reply == Reply::default() {
        Ok(Exit::Done)
    } else {
        output::print(&json_line(&reply)?)
    }
}

fn json_line(value: &impl serde::Serialize) -> Result<String> {
    Ok(text::json(&serde_json::to_string(value).step("encode the output")?) + "\n")
}
