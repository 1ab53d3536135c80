//! `extrev council`.

use super::asking::{is_stdin, words};
use super::progress::Delivery;
use crate::council::{self, MAX_ROUNDS, Request, Start, USUAL_ROUNDS};
use crate::error::{Error, Exit, Result};
use crate::run::{Reach, Selection};
use crate::subject::Source;
use crate::workspace::Workspace;
use clap::{ArgGroup, Args, Subcommand};
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Command {
    /// Have reviewers answer a question apart, then debate it until they agree
    Council(Box<Council>),
}

#[derive(Args)]
#[command(group = ArgGroup::new("start").args(["question", "question_file", "continues"]).required(true))]
#[command(group = ArgGroup::new("own").args(["position", "position_file"]))]
pub struct Council {
    /// The question; - is standard input
    question: Option<String>,
    /// The question, from a file
    #[arg(long, value_name = "FILE")]
    question_file: Option<PathBuf>,
    /// Rounds of replies at most; 0 gives only the independent answers
    #[arg(long, value_name = "N", default_value_t = USUAL_ROUNDS, value_parser = clap::value_parser!(u8).range(..=i64::from(MAX_ROUNDS)))]
    rounds: u8,
    /// Show every message
    #[arg(long)]
    transcript: bool,
    /// Take part yourself, with this as your message; - is standard input
    #[arg(long, value_name = "TEXT", help_heading = "Taking part")]
    position: Option<String>,
    /// Your message, from a file
    #[arg(long, value_name = "FILE", help_heading = "Taking part")]
    position_file: Option<PathBuf>,
    /// Take your next turn in a council that you joined
    #[arg(
        long = "continue",
        value_name = "COUNCIL",
        requires = "own",
        help_heading = "Taking part"
    )]
    continues: Option<String>,
    /// You accept the others' latest position
    #[arg(long, requires = "continues", help_heading = "Taking part")]
    agree: bool,
    #[command(flatten)]
    delivery: Delivery,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    reach: Reach,
}

impl Command {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let Self::Council(flags) = self;
        let Council {
            rounds,
            transcript,
            agree,
            delivery,
            selection,
            reach,
            ..
        } = *flags;
        if delivery
            .format
            .is_some_and(|format| !council::FORMATS.contains(&format))
        {
            return Err(Error::usage(
                "that format is for findings, and a council has none; use text, fenced or json",
            ));
        }
        // clap waives `requires` when a question stands in the place of `--continue`.
        if agree && flags.continues.is_none() {
            return Err(Error::usage(
                "--agree needs --continue: a new council has no position to accept yet",
            ));
        }
        let question = flags
            .question
            .map(words)
            .or(flags.question_file.map(Source::File));
        let position = flags
            .position
            .map(words)
            .or(flags.position_file.map(Source::File));
        let reads_stdin = question.iter().chain(&position).any(is_stdin);
        let start = question
            .map(Start::Question)
            .or(flags.continues.map(Start::Continue));
        let start = start.ok_or_else(|| Error::usage("give the council a question"))?;
        let request = Request {
            start,
            position,
            agree,
            rounds: rounds.into(),
            selection,
            reach,
        };
        delivery.run(workspace, "council", reads_stdin, |observer| {
            Ok(council::hold(workspace, &request, observer)?.into_answer(transcript))
        })
    }
}
