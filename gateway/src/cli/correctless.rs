//! The subcommands of Correctless's two scripts, other than `review`, with the same output.

use super::output;
use crate::error::{Context, Error, Exit, Result, shown};
use crate::history::{self, History, NewRun, Place};
use crate::run::{Reach, Setting};
use crate::snapshot::{Inventory, Version};
use crate::workspace::Workspace;
use crate::{files, report};
use clap::Subcommand;
use extrev_policy::finding::Disposition;
use extrev_policy::gate::{Gate, MAX_ANSWER_BYTES};
use extrev_policy::outcome::Status;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::secrets::{KnownValues, Redactor};
use extrev_policy::text;

use extrev_record::run::Run;
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Command {
    /// List the runs that describe problems which await a decision
    Pending,
    /// Record your decision on a finding
    SetDisposition {
        /// The run's id, or a unique part of it
        #[arg(allow_hyphen_values = true)]
        run: String,
        /// The finding's id, such as EXT-001
        finding: String,
        /// accepted, rejected, modified, deferred or duplicate
        value: String,
        /// Why. The next review of the same subject is shown it
        #[arg(
            long,
            value_name = "TEXT",
            default_value = "",
            hide_default_value = true
        )]
        reason: String,
    },
    /// Print a run's findings as the Markdown section that Correctless appends to its report
    FindingsBlock {
        /// The run's id, or a unique part of it
        #[arg(allow_hyphen_values = true)]
        run: String,
    },
    /// Add a run that took place elsewhere. It is marked as reported by the caller
    Record(Reported),
    /// Set a reviewer's entry in the project's config
    SetExternalModel {
        /// codex, claude or gemini
        name: String,
        /// Pairs of key and value: bin, model, effort, timeout_seconds, stdin, base_args (a JSON array)
        #[arg(
            required = true,
            allow_negative_numbers = true,
            value_name = "KEY VALUE"
        )]
        pairs: Vec<String>,
    },
    /// Turn reviews on or off in the project's config; auto leaves it to the intensity
    SetRequireExternalReview {
        #[arg(value_parser = ["true", "false", "auto"])]
        value: String,
    },
}

#[derive(clap::Args)]
pub struct Reported {
    /// An id for the run: 1 to 200 letters, digits and ._-:
    run: String,
    /// The name of the spec that was reviewed
    slug: String,
    /// The model that reviewed it
    model: String,
    /// The version of the reviewer's CLI
    version: String,
    /// How the run ended
    #[arg(value_parser = crate::run::one_of::<Status>(Status::WORDS))]
    status: Status,
    /// A JSON array of findings, which passes the gate
    findings_file: Option<PathBuf>,
}

impl Command {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let history = History::of(workspace);
        match self {
            Self::Pending => return output::print(&pending(history)?),
            Self::FindingsBlock { run } => {
                let timeline = history.timeline()?;
                let entry = history::find_entry(&timeline, &run)?;
                return output::print(&report::findings_block(&timeline, entry));
            }
            Self::Record(reported) => reported.record(workspace)?,
            Self::SetDisposition {
                run,
                finding,
                value,
                reason,
            } => {
                let unknown = |expected| {
                    Error::no(format!(
                        "{:?} is no disposition: {expected}",
                        text::line(&value)
                    ))
                };
                let value: Disposition = value.parse().map_err(unknown)?;
                history
                    .set_disposition(&run, &finding, value, &reason)?
                    .inspect(|warning| output::warn(warning));
            }
            Self::SetExternalModel { name, pairs } => {
                let unknown = |expected| {
                    Error::usage(format!(
                        "{:?} is no reviewer: {expected}",
                        text::line(&name)
                    ))
                };
                let reviewer: Reviewer = name.parse().map_err(unknown)?;
                let (pairs, []) = pairs.as_chunks() else {
                    return Err(Error::usage("every key needs a value"));
                };
                let pairs: Vec<_> = pairs
                    .iter()
                    .map(|[key, value]| (key.as_str(), value.as_str()))
                    .collect();
                // It need not exist yet, but one that does must be one that `review` would run.
                for (_, bin) in pairs.iter().filter(|(key, _)| *key == "bin") {
                    let found =
                        crate::reviewer::Install::find(reviewer, Some(bin), &workspace.tree);
                    if let Err(Error {
                        message,
                        cause: Some(extrev_policy::outcome::Cause::Config),
                        ..
                    }) = found
                    {
                        return Err(Error::usage(message));
                    }
                }
                workspace.edit_config(|config| {
                    Ok(config.set_model(reviewer, &pairs, &workspace.tree)?)
                })?;
            }
            Self::SetRequireExternalReview { value } => workspace.edit_config(|config| {
                config.set_required(value.parse().ok());
                Ok(())
            })?,
        }
        Ok(Exit::Done)
    }
}

pub fn pending(history: History) -> Result<String> {
    if history
        .workspace
        .history_file()?
        .symlink_metadata()
        .is_err()
    {
        return Ok("(no external-review history)\n".into());
    }
    Ok(report::pending(&history.timeline()?))
}

impl Reported {
    fn record(self, workspace: &Workspace) -> Result<()> {
        if !(1..=200).contains(&self.run.len())
            || !self
                .run
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"._-:".contains(&b))
        {
            return Err(Error::usage(
                "a run's id is 1 to 200 letters, digits and ._-:",
            ));
        }
        let mut known = KnownValues::default();
        let file = self
            .findings_file
            .filter(|file| !file.as_os_str().is_empty());
        let findings = match &file {
            Some(file) => {
                let setting = Setting::load(workspace, &Reach::default())?;
                Inventory::take(workspace, &Version::WorkTree, &setting.rules, &mut known)?;
                std::fs::File::open(file)
                    .and_then(|file| files::read_up_to(&file, MAX_ANSWER_BYTES as u64))
                    .at("read", file)?
            }
            None => b"[]".into(),
        };
        let redactor = Redactor::new(known);
        let mut gate = Gate::new(&redactor, "");
        let refused = |why| {
            Error::usage(format!(
                "{} must be a JSON array of findings: {why}",
                shown(file.unwrap_or_default())
            ))
        };
        let gated = gate.array(&findings.into()).map_err(refused)?;
        gated
            .losses
            .describe()
            .inspect(|losses| output::warn(losses));
        let [spec_slug, model, codex_version] =
            [self.slug, self.model, self.version].map(|field| gate.remark(&field, 200));
        let (run_id, timestamp) = (self.run, history::timestamp());
        let run = Run {
            run_id,
            spec_slug,
            model,
            codex_version,
            timestamp,
            reported_by_caller: true,
            ..Run::default()
        };
        let recorded = History::of(workspace).record(NewRun::answered(run, self.status, gated));
        recorded
            .warnings()
            .iter()
            .for_each(|warning| output::warn(warning));
        match recorded.place() {
            Place::History => Ok(()),
            Place::Aside { why, .. } => Err(why.clone()),
        }
    }
}
