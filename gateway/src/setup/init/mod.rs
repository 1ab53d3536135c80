//! `extrev init`: turns a reviewer on for a project. Every file is read and checked before the first is written.

mod github;
mod hosts;
mod plan;
pub(super) mod wrappers;

use crate::error::{Context, Error, Result, shown};
use crate::report::terminal::{BOLD, WARN};
use crate::run::{Reach, Setting, one_of};
use crate::setup::sample;
use crate::workspace::Workspace;
use extrev_policy::config::{Config, MAX_TIMEOUT_SECONDS};
use extrev_policy::outcome::Cause;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::text;
use plan::Plan;
use std::fmt::Write;
use std::path::Path;

#[derive(clap::Args)]
pub struct Init {
    /// Who to turn on [default: those already on, or else the first CLI that is installed and signed in]
    #[arg(long, value_name = "REVIEWER", value_delimiter = ',', value_parser = one_of::<Reviewer>(Reviewer::WORDS))]
    with: Vec<Reviewer>,
    /// Also write a GitHub workflow that reviews each pull request
    #[arg(long)]
    github: bool,
    /// Also have Claude Code and codex get their uncommitted work in this project reviewed before they stop
    #[arg(long)]
    stop_hook: bool,
}

/// A reviewer, and who would receive its requests or why it cannot be run.
type Found = (Reviewer, Result<String>);

impl Init {
    /// Returns what to tell the user.
    pub fn run(&self, workspace: &Workspace) -> Result<String> {
        let setting = Setting::load(workspace, &Reach::default())?;
        if (self.github || self.stop_hook) && !workspace.is_repository {
            return Err(Error::usage(
                "--github and --stop-hook review changes, and this is no git repository",
            ));
        }
        let before = setting
            .project
            .clone()
            .map_err(Error::usage)?
            .unwrap_or_default();
        let destination = |reviewer| {
            Ok(sample::member(&setting, reviewer)?
                .seat(&setting)?
                .login
                .destination(reviewer))
        };
        let found: Vec<Found> = Reviewer::ALL
            .iter()
            .map(|&reviewer| (reviewer, destination(reviewer)))
            .collect();
        let chosen = self.choose(&setting, &before, &found)?;
        let turn_on = |config: &mut Config| turn_on(config, &chosen, &workspace.tree);
        let mut after = before.clone();
        turn_on(&mut after)?;

        let mut plan = Plan::new(workspace);
        if workspace.is_correctless {
            wrappers::plan(&mut plan)?;
        }
        if self.github {
            github::plan(
                &mut plan,
                if self.with.is_empty() {
                    after.reviewers()
                } else {
                    self.with.clone()
                },
            )?;
        }
        if self.stop_hook {
            hosts::plan(&mut plan)?;
        }
        let changed = after.to_file() != before.to_file();
        if changed {
            workspace.edit_config(turn_on)?;
        }
        if self.stop_hook {
            crate::hook::start_looking(workspace)?;
        }
        let config_line = plan.line(
            if changed { "wrote" } else { "unchanged" },
            workspace.config_file()?,
        );
        let overridden = overridden(&before).unwrap_or_default();
        Ok(format!(
            "{}{overridden}\n{config_line}{}",
            disclosure(&found, &after.reviewers()),
            plan.carry_out()?
        ))
    }

    fn choose(&self, setting: &Setting, config: &Config, found: &[Found]) -> Result<Vec<Reviewer>> {
        let named = config.reviewers();
        let chosen = match (&self.with[..], &named[..]) {
            ([], []) => {
                let absent = |fault: &Error| fault.cause == Some(Cause::NotInstalled);
                let usable = found
                    .iter()
                    .filter(|(_, found)| !found.as_ref().is_err_and(absent));
                let best = usable.min_by_key(|(one, found)| {
                    (!setting.user.reviewers.contains(one), found.is_err())
                });
                let packages =
                    Vec::from_iter(Reviewer::ALL.iter().map(|one| one.npm_package())).join(", ");
                let none = format!(
                    "no reviewer is installed; run `npm install -g` with one of {packages}, or name one with --with"
                );
                vec![best.ok_or_else(|| Error::no(none))?.0]
            }
            ([], named) => named.to_vec(),
            (with, _) => with.to_vec(),
        };
        // The one switch turns on every entry, and a config can arrive in a commit.
        let unasked = named.iter().any(|reviewer| !self.with.contains(reviewer));
        let several = named.len() > 1 || named.iter().any(|reviewer| !chosen.contains(reviewer));
        if unasked && several && config.off() != Ok(None) {
            let names = Vec::from_iter(named.iter().map(|reviewer| reviewer.as_str())).join(",");
            return Err(Error::usage(format!(
                "turning reviews on would also turn on what the config names ({names}); name them all in --with, or \
                 remove entries from {}",
                shown(setting.workspace.config_file()?)
            )));
        }
        Ok(chosen)
    }
}

/// An entry that is already there is checked and left as it is.
fn turn_on(config: &mut Config, chosen: &[Reviewer], tree: &Path) -> Result<()> {
    let timeout = MAX_TIMEOUT_SECONDS.to_string();
    for &reviewer in chosen {
        let pairs = [("timeout_seconds", timeout.as_str())];
        config.set_model(
            reviewer,
            if config.reviewers().contains(&reviewer) {
                &[]
            } else {
                &pairs
            },
            tree,
        )?;
    }
    config.set_required(Some(true));
    Ok(())
}

/// What to say where the config had chosen to leave reviews off, and was not merely silent.
fn overridden(before: &Config) -> Option<String> {
    before.off().ok().flatten()?;
    let choice = if before.is_switched_off() {
        "require_external_review: false".into()
    } else {
        let stored: serde_json::Value = serde_json::from_str(&before.to_file()).ok()?;
        format!(
            "intensity: {}",
            text::brief(stored["workflow"]["intensity"].as_str()?, 40)
        )
    };
    Some(format!(
        "{WARN}This overrides `{choice}`,{WARN:#} which left reviews off. They now run at every intensity.\n\
         To leave it to the intensity: extrev set-require-external-review auto\n"
    ))
}

fn disclosure(found: &[Found], turned_on: &[Reviewer]) -> String {
    let mut out = String::new();
    for (reviewer, found) in found
        .iter()
        .filter(|(reviewer, _)| turned_on.contains(reviewer))
    {
        let to = found.as_deref().unwrap_or(reviewer.vendor());
        let _ = writeln!(
            out,
            "{BOLD}Reviews of this project go to {reviewer} ({to}).{BOLD:#}"
        );
        out.extend(
            found
                .as_ref()
                .err()
                .map(|why| format!("{WARN}Not yet:{WARN:#} {}\n", text::line(&why.message))),
        );
    }
    out.push_str(
        "Each sends the spec or the change, and the project files that the reviewer chooses to read.\n\
         Ignored files and secret files are withheld, and known secrets are redacted: `extrev exposure` lists them.\n\
         Nothing has been sent now.\n",
    );
    for (other, _) in found
        .iter()
        .filter(|(other, found)| !turned_on.contains(other) && found.is_ok())
    {
        let _ = writeln!(
            out,
            "{other} is ready too, and is left off. To add it: extrev init --with {other}"
        );
    }
    out
}

/// This program as a shell word: its bare name where PATH leads to it.
fn own_program() -> Result<String> {
    let program = std::env::current_exe().step("find extrev's own program")?;
    let on_path = which::which_global("extrev")
        .ok()
        .and_then(|found| found.canonicalize().ok());
    if on_path.as_ref() == Some(&program) {
        Ok("extrev".into())
    } else {
        shell_word(&program)
    }
}

fn shell_word(path: &Path) -> Result<String> {
    let text = path
        .to_str()
        .ok_or_else(|| Error::usage(format!("{} is not UTF-8; rename it", shown(path))))?;
    Ok(format!("'{}'", text.replace('\'', r"'\''")))
}
