//! `extrev doctor`: finds what would stop a review, and says how to mend it. Nothing leaves the machine.

mod model;
mod reviewers;

use super::drill;
use super::init::wrappers;
use super::sample::Sample;
use crate::error::{Error, Result, shown};
use crate::report::terminal::{BAD, BOLD, DIM, GOOD, WARN};
use crate::run::{Reach, Setting};
use crate::workspace::Workspace;
use crate::{interrupt, jail};
use extrev_policy::outcome::Cause;
use extrev_policy::text;
use serde::Serialize;
use std::fmt::Write;

#[derive(Serialize)]
pub struct Diagnosis {
    /// No check found a problem.
    pub ok: bool,
    checks: Vec<Check>,
}

#[derive(Clone, Serialize)]
struct Check {
    name: String,
    status: Status,
    detail: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    mend: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// Worth knowing, and stops no review that is turned on.
    Note,
    Problem,
}

impl Check {
    fn problem(name: &str, detail: impl AsRef<str>, mend: impl AsRef<str>) -> Self {
        let [detail, mend] = [detail.as_ref(), mend.as_ref()].map(text::line);
        Self {
            name: name.into(),
            status: Status::Problem,
            detail,
            mend,
        }
    }

    fn note(name: &str, detail: impl AsRef<str>, mend: impl AsRef<str>) -> Self {
        Self {
            status: Status::Note,
            ..Self::problem(name, detail, mend)
        }
    }

    fn ok(name: &str, detail: impl AsRef<str>) -> Self {
        Self {
            status: Status::Ok,
            ..Self::problem(name, detail, "")
        }
    }

    /// Most errors name their way out after a semicolon. `otherwise` is for those that do not.
    fn failed(name: &str, fault: &Error, otherwise: &str) -> Self {
        let (detail, mend) = fault
            .message
            .split_once("; ")
            .unwrap_or((&fault.message, otherwise));
        Self::problem(name, detail, mend)
    }
}

pub fn run(workspace: &Workspace) -> Result<Diagnosis> {
    interrupt::catch();
    let mut checks = Vec::new();
    if let Err(fault) = examine(workspace, &mut checks) {
        checks.push(Check::failed(
            "set-up",
            &fault,
            "mend that, and run `extrev doctor` again for the other checks",
        ));
    }
    interrupt::check()?;
    Ok(Diagnosis {
        ok: checks.iter().all(|check| check.status != Status::Problem),
        checks,
    })
}

/// An `Err` is a fault that leaves the remaining checks impossible.
fn examine(workspace: &Workspace, checks: &mut Vec<Check>) -> Result<()> {
    let kernel = jail::landlock_abi();
    checks.push(match &kernel {
        Ok(abi) => Check::ok("kernel", format!("Landlock ABI {abi}")),
        Err(fault) => Check::failed("kernel", fault, "use a newer kernel"),
    });
    if let Err(error) = jail::check_sockets() {
        let hint = "bring the loopback interface up";
        checks.push(Check::failed("sandbox", &error, hint));
        return Ok(());
    }
    let sample = Sample::new()?;
    let of_sample = Setting::load(&sample.workspace, &Reach::default())?;
    let probe = kernel.is_ok().then(probe);
    let jail_works = probe
        .as_ref()
        .is_some_and(|probe| probe.status == Status::Ok);
    checks.extend(probe);
    let of_project = workspace
        .refuse_home()
        .is_ok()
        .then(|| Setting::load(workspace, &Reach::default()))
        .transpose()?;
    match &of_project {
        Some(setting) => checks.push(config(setting)),
        None => checks.push(Check::note(
            "config",
            "this is no project's folder",
            "run doctor in one to check it too",
        )),
    }
    if of_project.is_some() && workspace.is_correctless {
        checks.extend(
            wrappers::SCRIPTS.map(|script| match wrappers::fault(workspace, script) {
                None => Check::ok("wrapper", format!("{script} runs extrev")),
                Some(fault) => {
                    Check::problem("wrapper", format!("{script} {fault}"), "run `extrev init`")
                }
            }),
        );
    }
    // A config that cannot be read says nothing about the CLIs.
    let setting = of_project
        .as_ref()
        .filter(|setting| setting.project.is_ok())
        .unwrap_or(&of_sample);
    checks.extend(reviewers::check(setting, &sample, &of_sample, jail_works)?);
    Ok(())
}

fn probe() -> Check {
    let trials = match drill::run() {
        Ok(drill) => drill.trials,
        Err(fault) => {
            return Check::failed(
                "jail",
                &fault,
                "in a container, allow the seccomp and Landlock system calls",
            );
        }
    };
    let failed = Vec::from_iter(
        trials
            .iter()
            .filter(|trial| !trial.passed())
            .map(|trial| trial.what),
    );
    if failed.is_empty() {
        return Check::ok(
            "jail",
            format!("stopped all {} attempts of a probe", trials.len()),
        );
    }
    let mend = "do not rely on extrev here; run `extrev demo`, and report what it prints";
    Check::problem(
        "jail",
        format!(
            "not shown to stop a probe that tries to {}",
            failed.join(", ")
        ),
        mend,
    )
}

fn config(setting: &Setting) -> Check {
    match setting.turned_on() {
        (reviewers, None) => {
            let names = Vec::from_iter(reviewers.iter().map(|reviewer| reviewer.as_str()));
            Check::ok("config", format!("reviews go to {}", names.join(" and ")))
        }
        (_, Some(off)) if off.cause == Some(Cause::Off) => Check {
            status: Status::Note,
            ..Check::failed("config", &off, "run `extrev init`")
        },
        (_, Some(fault)) => {
            let file = setting
                .workspace
                .config_file()
                .map_or("the config".into(), shown);
            Check::failed("config", &fault, &format!("edit {file}"))
        }
    }
}

impl Diagnosis {
    pub fn to_text(&self) -> String {
        let mut out = String::new();
        for Check {
            name,
            status,
            detail,
            mend,
        } in &self.checks
        {
            let (style, word) = [(GOOD, "ok"), (WARN, "note"), (BAD, "problem")][*status as usize];
            let _ = writeln!(
                out,
                "{style}{word:<8}{style:#}{BOLD}{name:<20}{BOLD:#}{detail}"
            );
            out.extend((!mend.is_empty()).then(|| format!("{:28}{DIM}→{DIM:#} {mend}\n", "")));
        }
        let _ = match self
            .checks
            .iter()
            .filter(|check| check.status == Status::Problem)
            .count()
        {
            0 => writeln!(
                out,
                "\n{GOOD}No problems.{GOOD:#} Nothing left this machine."
            ),
            problems => writeln!(
                out,
                "\n{BAD}{}.{BAD:#} Nothing left this machine.",
                text::count(problems, "problem")
            ),
        };
        out
    }
}
