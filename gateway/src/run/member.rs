//! Who is asked: from the flags and the two configs to a reviewer that is installed and signed in.

use super::{Selection, Setting};
use crate::error::{Error, Result};
use crate::jail;
use crate::login::Login;
use crate::prompt::Role;
use crate::reviewer::Install;
use extrev_policy::config::Config;
use extrev_policy::invocation::{Effort, Invocation, Model};
use extrev_policy::outcome::{Cause, Kind};
use extrev_policy::reviewer::Reviewer;
use extrev_record::run::{DEFAULT_MODEL, Run};
use std::sync::Arc;

const TURN_ON: &str = "name one with --with codex, claude or gemini, or run `extrev init`";
const MAX_MEMBERS: usize = 24;

/// A reviewer in a role.
#[derive(Clone)]
pub struct Member {
    pub reviewer: Reviewer,
    pub role: Option<Role>,
    /// Or why it is not to be run.
    pub invocation: Result<Invocation>,
    /// Set by a flag, so `--quality` leaves it.
    model_is_given: bool,
    effort_is_given: bool,
}

/// A member that can be run.
#[derive(Clone)]
pub struct Seat {
    pub member: Member,
    pub invocation: Invocation,
    pub install: Install,
    pub login: Arc<Login>,
}

impl Member {
    /// At least one. Where reviews are off, that one says so.
    pub fn choose(setting: &Setting, selection: &Selection, kind: Kind) -> Result<Vec<Self>> {
        let named = !selection.with.is_empty();
        let (mut reviewers, off) = if named {
            (distinct(&selection.with), None)
        } else {
            setting.turned_on()
        };
        if !named && !matches!(kind, Kind::Review | Kind::Council) {
            reviewers.truncate(1);
        }
        if selection.model.is_some() && reviewers.len() > 1 {
            return Err(Error::usage(
                "--model names one vendor's model; use --with for one reviewer, or --quality",
            ));
        }
        let mut roles = distinct(&selection.roles)
            .iter()
            .map(|name| Role::named(name).map(Some))
            .collect::<Result<Vec<_>>>()?;
        roles.extend(roles.is_empty().then_some(None));
        if reviewers.len() * roles.len() > MAX_MEMBERS {
            return Err(Error::usage(format!(
                "a panel has at most {MAX_MEMBERS} members; name fewer roles"
            )));
        }
        let member = |reviewer, role: &Option<Role>| Self {
            reviewer,
            role: role.clone(),
            invocation: off
                .clone()
                .map_or_else(|| invocation(setting, selection, reviewer), Err),
            model_is_given: selection.model.is_some(),
            effort_is_given: selection.effort.is_some(),
        };
        Ok(reviewers
            .into_iter()
            .flat_map(|reviewer| roles.iter().map(move |role| member(reviewer, role)))
            .collect())
    }

    /// Checks the kernel, finds the CLI and reads the login. Nothing is sent.
    pub fn seat(&self, setting: &Setting) -> Result<Seat> {
        let invocation = self.invocation.clone()?;
        jail::landlock_abi()?;
        jail::check_sockets()?;
        let install = Install::find(
            self.reviewer,
            invocation.bin.as_deref(),
            &setting.workspace.tree,
        )?;
        let login = Login::find(self.reviewer, setting.user.of(self.reviewer), &install);
        let login = Arc::new(login.map_err(|fault| fault.or_cause(Cause::SignIn))?);
        Ok(Seat {
            member: self.clone(),
            invocation,
            install,
            login,
        })
    }

    /// As [`Run::member`] gives it.
    pub fn name(&self) -> String {
        self.describe(Run::default()).member()
    }

    /// Fills in who a run is by.
    pub fn describe(&self, run: Run) -> Run {
        let invocation = self.invocation.as_ref().ok();
        let model = invocation.and_then(|invocation| invocation.model.as_ref());
        Run {
            reviewer: Some(self.reviewer),
            role: self
                .role
                .as_ref()
                .map(|role| role.name.clone())
                .unwrap_or_default(),
            model: model.map_or(DEFAULT_MODEL, |model| model.as_str()).into(),
            effort: invocation.and_then(|invocation| invocation.effort),
            ..run
        }
    }
}

impl Seat {
    /// Takes each of these unless a flag has set it.
    pub fn prefer(&mut self, model: Option<Model>, effort: Option<Effort>) {
        let Invocation {
            model: own_model,
            effort: own_effort,
            ..
        } = &mut self.invocation;
        *own_model = model
            .filter(|_| !self.member.model_is_given)
            .or(own_model.take());
        *own_effort = effort
            .filter(|_| !self.member.effort_is_given)
            .or(*own_effort);
        self.member.invocation = Ok(self.invocation.clone());
    }

    /// Applies a settled `--quality`, and says what came of it.
    pub(super) fn tune(&mut self, quality: extrev_policy::quality::Quality) -> Option<String> {
        let (model, effort) = quality.setting(self.member.reviewer)?;
        self.prefer(Some(model), Some(effort));
        Some(format!(
            "{} at {} effort",
            self.invocation.model.as_ref()?.as_str(),
            self.invocation.effort?
        ))
    }
}

impl Setting<'_> {
    /// The reviewers that the configs name, and why they are off if they are. Never none.
    pub fn turned_on(&self) -> (Vec<Reviewer>, Option<Error>) {
        let off = |cause, why: String| Some(Error::failed(cause, why));
        let project = match &self.project {
            Ok(project) => project.clone().unwrap_or_default(),
            Err(fault) => return (vec![Reviewer::Codex], Some(fault.clone())),
        };
        let (in_project, by_user) = (project.reviewers(), distinct(&self.user.reviewers));
        let why = match project.off() {
            Err(refusal) => off(Cause::Config, refusal.to_string()),
            _ if in_project.is_empty() && by_user.is_empty() => {
                off(Cause::Off, format!("no reviewer is turned on; {TURN_ON}"))
            }
            Ok(Some(why)) if !in_project.is_empty() || project.is_switched_off() => off(
                Cause::Off,
                format!("{why}; run `extrev set-require-external-review true`, or use --with"),
            ),
            Ok(_) => None,
        };
        (
            [in_project, by_user, vec![Reviewer::Codex]]
                .into_iter()
                .find(|list| !list.is_empty())
                .unwrap_or_default(),
            why,
        )
    }
}

/// Flags win over the project's config, and that over the user's.
fn invocation(setting: &Setting, selection: &Selection, reviewer: Reviewer) -> Result<Invocation> {
    let project: Config = setting.project.clone()?.unwrap_or_default();
    let configured = project.invocation(reviewer, &setting.workspace.tree);
    let configured = configured.map_err(|refusal| Error::failed(Cause::Config, refusal))?;
    let user = setting.user.of(reviewer);
    let by_project = selection.with.is_empty() && project.reviewers().contains(&reviewer);
    Ok(Invocation {
        bin: configured.bin.or_else(|| user.bin.clone()),
        model: selection
            .model
            .clone()
            .or(configured.model)
            .or_else(|| user.model.clone()),
        effort: selection.effort.or(configured.effort),
        timeout: selection.timeout.unwrap_or(if by_project {
            configured.timeout
        } else {
            Invocation::DEFAULT_TIMEOUT
        }),
        web: setting.reach.web,
        ..configured
    })
}

fn distinct<T: Clone + PartialEq>(items: &[T]) -> Vec<T> {
    items
        .iter()
        .enumerate()
        .filter(|(at, item)| !items[..*at].contains(item))
        .map(|(_, item)| item.clone())
        .collect()
}
