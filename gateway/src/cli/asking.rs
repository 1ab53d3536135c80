//! The commands that ask a model: `review`, `ask`, `plan` and `audit`.

use super::progress::Delivery;
use crate::error::{Error, Exit, Result};
use crate::jobs::{self, Answer};
use crate::run::{self, FollowUp, Outcome, Reach, Request, Selection};
use crate::subject::{Choice, Scope, Source};
use crate::workspace::Workspace;
use clap::{ArgGroup, Args};
use extrev_policy::finding::Severity;
use extrev_record::verdict::Rules;
use std::path::PathBuf;

/// What to review: at most one of these.
#[derive(Args, Clone, Debug)]
#[group(id = "subject", multiple = false)]
#[command(next_help_heading = "Subject")]
pub struct SubjectFlags {
    /// A specification; - is standard input
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// A plan; - is standard input
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Uncommitted work, untracked files included
    #[arg(long)]
    diff: bool,
    /// What `git commit` would commit
    #[arg(long)]
    staged: bool,
    /// This branch's commits since it left REF [default: the remote's default branch]
    #[arg(long, value_name = "REF", num_args = 0..=1)]
    base: Option<Option<String>>,
    /// One commit
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
}

impl SubjectFlags {
    pub fn choice(&self) -> Option<Choice> {
        let Self {
            spec,
            plan,
            diff,
            staged,
            base,
            commit,
        } = self.clone();
        let scope = [
            diff.then_some(Scope::Uncommitted),
            staged.then_some(Scope::Staged),
            base.map(Scope::Base),
            commit.map(Scope::Commit),
        ];
        let change = scope.into_iter().flatten().next().map(Choice::Change);
        change
            .or(spec.map(Source::File).map(Choice::Spec))
            .or(plan.map(Source::File).map(Choice::Plan))
    }
}

/// The flags of every command here.
#[derive(Args)]
pub struct Shared {
    /// Where to look hardest
    #[arg(long, value_name = "TEXT", help_heading = "Subject")]
    focus: Option<String>,
    /// A file for the reviewer to weigh, such as a test log
    #[arg(long, value_name = "FILE", help_heading = "Subject")]
    evidence: Vec<PathBuf>,
    #[command(flatten)]
    delivery: Delivery,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    reach: Reach,
}

#[derive(Args)]
#[command(group = ArgGroup::new("one_subject").args(["spec", "plan", "diff", "staged", "base", "commit"]).required(true))]
pub struct Review {
    #[command(flatten)]
    subject: SubjectFlags,
    #[command(flatten)]
    gate: Threshold,
    /// Pass if nothing changed, as in a pre-commit hook when a commit is only reworded
    #[arg(long, help_heading = "Result")]
    allow_empty: bool,
    /// Answer from the record if subject, project, prompt and reviewer are unchanged
    #[arg(long, help_heading = "Result")]
    reuse: bool,
    /// Add weighted scores, computed from the reviewer's ratings
    #[arg(long, help_heading = "Result")]
    scorecard: bool,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Args, Clone, Copy, Default)]
struct Threshold {
    /// Exit 1 on an open problem at or above this: blocking, high, medium or low
    #[arg(long, value_name = "SEVERITY", value_parser = severity, help_heading = "Result")]
    fail_on: Option<Severity>,
    /// Exit 0 even where no review took place.
    #[arg(skip)]
    advisory: bool,
}

pub fn severity(word: &str) -> Result<Severity, &'static str> {
    Severity::from_spelling(word).ok_or("expected blocking, high, medium or low")
}

#[derive(Args)]
pub struct Ask {
    /// The question; - is standard input
    question: String,
    #[command(flatten)]
    follow_up: FollowUp,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Args)]
pub struct Plan {
    /// The work to plan; - is standard input
    task: String,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Args)]
pub struct Audit {
    /// The agent's account of its work; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    gate: Threshold,
    #[command(flatten)]
    shared: Shared,
}

impl Review {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let choice = self
            .subject
            .choice()
            .ok_or_else(|| Error::usage("name a subject, such as --spec FILE or --diff"))?;
        // Correctless's own call. Its step is advisory, and must not fail because no review took place.
        let configured =
            workspace.is_correctless || workspace.config_file().is_ok_and(|file| file.exists());
        let advisory = configured
            && matches!(choice, Choice::Spec(_))
            && self.shared.selection.with.is_empty()
            && self.gate.fail_on.is_none();
        let request = Request {
            reuse: self.reuse,
            scorecard: self.scorecard,
            rules: Rules {
                allow_empty: self.allow_empty,
                ..self.gate.rules()
            },
            ..self.shared.request(choice)
        };
        self.shared.ask(
            workspace,
            &request,
            Threshold {
                advisory,
                ..self.gate
            },
        )
    }
}

impl Ask {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let request = Request {
            follow_up: self.follow_up,
            ..self.shared.request(Choice::Question(words(self.question)))
        };
        self.shared.ask(workspace, &request, Threshold::default())
    }
}

impl Plan {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        self.shared.ask(
            workspace,
            &self.shared.request(Choice::Task(words(self.task))),
            Threshold::default(),
        )
    }
}

impl Audit {
    pub fn run(self, workspace: &Workspace) -> Result<Exit> {
        let request = Request {
            rules: self.gate.rules(),
            ..self
                .shared
                .request(Choice::Account(Source::File(self.file)))
        };
        self.shared.ask(workspace, &request, self.gate)
    }
}

pub fn words(argument: String) -> Source {
    if argument == "-" {
        Source::File(argument.into())
    } else {
        Source::Text(argument)
    }
}

impl Shared {
    fn request(&self, choice: Choice) -> Request {
        let evidence = self.evidence.iter().cloned().map(Source::File).collect();
        Request {
            focus: self.focus.clone(),
            evidence,
            ..Request::new(choice, self.selection.clone(), self.reach.clone())
        }
    }

    fn ask(&self, workspace: &Workspace, request: &Request, gate: Threshold) -> Result<Exit> {
        let (label, subject) = (jobs::label(&request.choice), source(&request.choice));
        let reads_stdin = subject.into_iter().chain(&request.evidence).any(is_stdin);
        self.delivery
            .run(workspace, &label, reads_stdin, |observer| {
                let outcome = run::run(workspace, request, observer)?;
                let exit = gate.exit(&outcome);
                Ok(Answer::of(outcome, exit))
            })
    }
}

pub fn is_stdin(source: &Source) -> bool {
    matches!(source, Source::File(path) if path.as_os_str() == "-")
}

fn source(choice: &Choice) -> Option<&Source> {
    use Choice::*;
    match choice {
        Spec(source) | Plan(source) | Question(source) | Task(source) | Account(source) => {
            Some(source)
        }
        Change(_) => None,
    }
}

impl Threshold {
    fn rules(self) -> Rules {
        Rules {
            threshold: self.fail_on.unwrap_or_default(),
            allow_empty: false,
        }
    }

    fn exit(self, outcome: &Outcome) -> Exit {
        if self.advisory {
            Exit::Done
        } else {
            outcome.exit(self.fail_on.is_some())
        }
    }
}
