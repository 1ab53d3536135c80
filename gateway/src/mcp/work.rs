//! From a call to a request of the one flow. The reach is fixed here, and only vendors that are on can be chosen.

use super::Server;
use super::tools::Call;
use crate::council::{self, MAX_ROUNDS, Start, USUAL_ROUNDS};
use crate::error::{Error, Result};
use crate::jobs::{self, Answer};
use crate::run::{self, Observer, Reach, Request, Selection, Setting};
use crate::subject::{Choice, Scope, Source};
use crate::workspace::Workspace;
use extrev_policy::quality::Quality;
use extrev_policy::reviewer::Reviewer;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// What the server hands to a job.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub call: Call,
    pub host: Option<Reviewer>,
}

pub(super) enum Work {
    Run(Request),
    Council {
        request: council::Request,
        transcript: bool,
    },
}

/// Who is asked when a call names nobody.
#[derive(Clone, Copy, PartialEq)]
enum Unnamed {
    All,
    /// Not the caller's own vendor, if another is on: that would be no second opinion.
    One,
    /// The same, in a council, where the flow would otherwise seat all.
    Opponent,
}

fn reach() -> Reach {
    Reach {
        only_visible: true,
        ..Reach::default()
    }
}

impl Server {
    pub(super) fn work(&self, Order { call, host }: &Order) -> Result<Work> {
        let select = |with: &Option<Vec<Reviewer>>, quality: &Option<Quality>, unnamed| {
            let with = self.reviewers(with.as_deref().unwrap_or_default(), unnamed, *host)?;
            Ok::<_, Error>(Selection {
                with,
                quality: *quality,
                ..Selection::default()
            })
        };
        let panel = |with: &Option<Vec<Reviewer>>, quality| {
            let selection = select(with, quality, Unnamed::All)?;
            self.refuse_lone_member(&selection.with).map(|()| selection)
        };
        let request = |choice, log: &Option<String>, selection| Request {
            evidence: given(log).map(inline).into_iter().collect(),
            ..Request::new(choice, selection, reach())
        };
        Ok(match call {
            Call::Review {
                spec,
                plan,
                plan_file,
                staged,
                base,
                commit,
                focus,
                log,
                roles,
                with,
                quality,
            } => {
                let subjects = [
                    given(spec).map(file).map(Choice::Spec),
                    given(plan).map(inline).map(Choice::Plan),
                    given(plan_file).map(file).map(Choice::Plan),
                    staged
                        .filter(|&staged| staged)
                        .map(|_| Choice::Change(Scope::Staged)),
                    given(base).map(|base| Choice::Change(Scope::Base(Some(base.into())))),
                    given(commit).map(|commit| Choice::Change(Scope::Commit(commit.into()))),
                ];
                let mut subjects = subjects.into_iter().flatten();
                let choice = subjects
                    .next()
                    .unwrap_or(Choice::Change(Scope::Uncommitted));
                if subjects.next().is_some() {
                    return Err(Error::usage(
                        "name at most one of spec, plan, plan_file, staged, base and commit",
                    ));
                }
                let selection = Selection {
                    roles: roles.clone().unwrap_or_default(),
                    ..select(with, quality, Unnamed::All)?
                };
                Work::Run(Request {
                    focus: given(focus).map(Into::into),
                    ..request(choice, log, selection)
                })
            }
            Call::Ask {
                question,
                log,
                with,
                quality,
            } => Work::Run(request(
                Choice::Question(inline(question)),
                log,
                select(with, quality, Unnamed::One)?,
            )),
            Call::Audit {
                handoff,
                log,
                with,
                quality,
            } => Work::Run(request(
                Choice::Account(inline(handoff)),
                log,
                select(with, quality, Unnamed::One)?,
            )),
            Call::Plan {
                task,
                with,
                quality,
            } => Work::Run(request(
                Choice::Task(inline(task)),
                &None,
                select(with, quality, Unnamed::One)?,
            )),
            Call::CouncilAsk {
                question,
                with,
                quality,
            } => {
                let request = sitting(
                    Start::Question(inline(question)),
                    None,
                    panel(with, quality)?,
                );
                Work::Council {
                    request: council::Request {
                        rounds: 0,
                        ..request
                    },
                    transcript: false,
                }
            }
            Call::CouncilDebate {
                question,
                rounds,
                transcript,
                with,
                quality,
            } => {
                let request = sitting(
                    Start::Question(inline(question)),
                    None,
                    panel(with, quality)?,
                );
                let rounds = rounds.map_or(request.rounds, |rounds| rounds.min(MAX_ROUNDS).into());
                Work::Council {
                    request: council::Request { rounds, ..request },
                    transcript: *transcript == Some(true),
                }
            }
            Call::CouncilJoin {
                question,
                position,
                with,
                quality,
            } => {
                let selection = select(with, quality, Unnamed::Opponent)?;
                let request = sitting(Start::Question(inline(question)), Some(position), selection);
                Work::Council {
                    request,
                    transcript: false,
                }
            }
            Call::CouncilTurn {
                council,
                position,
                agree,
            } => {
                // A council goes on only if `with` has all its members, so one with a vendor that is off does not.
                let selection = Selection {
                    with: self.turned_on()?,
                    ..Selection::default()
                };
                let request = sitting(Start::Continue(council.clone()), Some(position), selection);
                Work::Council {
                    request: council::Request {
                        agree: *agree == Some(true),
                        ..request
                    },
                    transcript: false,
                }
            }
            Call::Result { .. }
            | Call::Cancel { .. }
            | Call::Jobs {}
            | Call::Pending {}
            | Call::Status {} => {
                return Err(Error::usage("this tool asks no model"));
            }
        })
    }

    /// The council would refuse too, but with advice about flags that a call does not have.
    fn refuse_lone_member(&self, chosen: &[Reviewer]) -> Result<()> {
        let on = self.turned_on()?;
        let members = Vec::from_iter(
            on.iter()
                .filter(|reviewer| chosen.is_empty() || chosen.contains(reviewer)),
        );
        let [only] = members[..] else { return Ok(()) };
        let other_way = match (on.len(), self.with.is_empty()) {
            (1, true) => {
                "ask the user to turn on another in the project's config, under workflow.external_models"
            }
            (1, false) => {
                "ask the user to name another where this server is started, in your MCP config"
            }
            _ => "name two in `with`",
        };
        Err(Error::usage(format!(
            "a council needs two members, and has only {only}; call council_join to be the other yourself, or {other_way}"
        )))
    }

    /// What the user has turned on.
    fn turned_on(&self) -> Result<Vec<Reviewer>> {
        if !self.with.is_empty() {
            return Ok(self.with.clone());
        }
        let (on, off) = Setting::load(&self.workspace, &reach())?.turned_on();
        let leave = |why| {
            Error::usage(format!(
                "nothing was sent, and only the user may change this: {why}"
            ))
        };
        off.map(leave).map_or(Ok(on), Err)
    }

    /// Empty where the flow would choose the same itself, since only then does it keep to the config's time limit.
    fn reviewers(
        &self,
        named: &[Reviewer],
        unnamed: Unnamed,
        host: Option<Reviewer>,
    ) -> Result<Vec<Reviewer>> {
        let on = self.turned_on()?;
        if let Some(off) = named.iter().find(|reviewer| !on.contains(reviewer)) {
            let on = Vec::from_iter(on.iter().map(|reviewer| reviewer.as_str())).join(", ");
            return Err(Error::usage(format!(
                "the user has not turned on {off}; choose from {on}"
            )));
        }
        let usual = if unnamed == Unnamed::One {
            &on[..1]
        } else {
            &on[..]
        };
        let chosen = match on.iter().find(|&&reviewer| Some(reviewer) != host) {
            _ if !named.is_empty() => named,
            Some(other) if unnamed != Unnamed::All => std::slice::from_ref(other),
            _ => usual,
        };
        Ok(if chosen == usual && self.with.is_empty() {
            Vec::new()
        } else {
            chosen.into()
        })
    }
}

impl Work {
    pub fn label(&self) -> String {
        match self {
            Self::Run(request) => jobs::label(&request.choice),
            Self::Council { .. } => "council".into(),
        }
    }

    pub fn run(&self, workspace: &Workspace, observer: &dyn Observer) -> Result<Answer> {
        match self {
            Self::Run(request) => {
                let outcome = run::run(workspace, request, observer)?;
                let exit = outcome.exit(false);
                Ok(Answer::of(outcome, exit))
            }
            Self::Council {
                request,
                transcript,
            } => Ok(council::hold(workspace, request, observer)?.into_answer(*transcript)),
        }
    }
}

fn sitting(start: Start, position: Option<&str>, selection: Selection) -> council::Request {
    let (position, rounds) = (position.map(inline), USUAL_ROUNDS.into());
    council::Request {
        start,
        position,
        agree: false,
        rounds,
        selection,
        reach: reach(),
    }
}

/// Some models fill every optional argument, with an empty text where they mean none.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().filter(|text| !text.trim().is_empty())
}

fn inline(text: &str) -> Source {
    Source::Text(text.into())
}

fn file(path: &str) -> Source {
    // A bare dash would mean standard input.
    Source::File(if path == "-" {
        Path::new(".").join(path)
    } else {
        path.into()
    })
}
