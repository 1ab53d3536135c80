//! Checks each CLI: that it is installed, that it is signed in, and that it can read a file from inside the jail.

use super::{Check, Status, model};
use crate::error::{Error, Result, shown};
use crate::login::Login;
use crate::reviewer::Install;
use crate::run::{self, Member, Setting, Stage};
use crate::setup::loopback::Loopback;
use crate::setup::sample::{self, Sample};
use crate::{files, random};
use extrev_policy::outcome::Cause;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::text;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const MARKER_FILE: &str = "extrev-doctor-marker";
const SIGN_IN: &str = "sign-in";

/// The sample, ready for each CLI in turn to read from.
struct Practice<'a> {
    sample: &'a Sample,
    stage: Stage<'a>,
    /// In the marker file, and in no prompt.
    marker: String,
}

/// `setting` says which programs and models to check, and `of_sample` is where they are tried.
pub fn check(
    setting: &Setting,
    sample: &Sample,
    of_sample: &Setting,
    jail_works: bool,
) -> Result<Vec<Check>> {
    let marker = format!("marker {}", random::hex::<4>());
    files::create(&sample.workspace.root.join(MARKER_FILE), &marker)?;
    let practice = jail_works
        .then(|| sample.stage(of_sample))
        .transpose()?
        .map(|stage| Practice {
            sample,
            stage,
            marker,
        });
    let turned_on = match setting.turned_on() {
        (reviewers, None) => reviewers,
        (_, Some(_)) => Vec::new(),
    };
    let mut each = run::in_parallel(Reviewer::ALL.len(), |at| {
        one(Reviewer::ALL[at], setting, &turned_on, practice.as_ref())
    });
    let none_installed = each.iter().all(|checks| checks[0].status != Status::Ok);
    // A missing sign-in stops nothing where the user has chosen others, or has another to choose.
    let one_is_usable = each
        .iter()
        .any(|checks| checks.iter().all(|check| check.status == Status::Ok));
    for (reviewer, checks) in Reviewer::ALL.iter().zip(&mut each) {
        if !turned_on.contains(reviewer) && (one_is_usable || !turned_on.is_empty()) {
            let signed_out = |check: &&mut Check| {
                check.name.ends_with(SIGN_IN) && check.status == Status::Problem
            };
            checks
                .iter_mut()
                .filter(signed_out)
                .for_each(|check| check.status = Status::Note);
        }
    }
    let mut checks = each.concat();
    if none_installed {
        checks.push(Check::problem(
            "reviewers",
            "no reviewer is installed",
            "install one of the three above",
        ));
    }
    Ok(checks)
}

fn one(
    reviewer: Reviewer,
    setting: &Setting,
    turned_on: &[Reviewer],
    practice: Option<&Practice>,
) -> Vec<Check> {
    let (name, is_on) = (reviewer.as_str(), turned_on.contains(&reviewer));
    let found = sample::member(setting, reviewer).and_then(|member| {
        Ok((
            Install::find(
                reviewer,
                member.invocation.clone()?.bin.as_deref(),
                &setting.workspace.tree,
            )?,
            member,
        ))
    });
    let (install, member) = match found {
        Ok(found) => found,
        Err(fault)
            if !is_on
                && fault.cause == Some(Cause::NotInstalled)
                && which::which_global(name).is_err() =>
        {
            let how = format!("to use it, run `npm install -g {}`", reviewer.npm_package());
            return vec![Check::note(name, "not installed, and not turned on", how)];
        }
        Err(fault) => {
            return vec![Check::failed(
                name,
                &fault,
                "mend its entry in the config, or install it again",
            )];
        }
    };
    let version = install.version(&setting.protected());
    let mut checks = vec![Check::ok(
        name,
        format!("version {version}, at {}", shown(&install.program)),
    )];
    let sign_in = format!("{name} {SIGN_IN}");
    checks.push(
        match Login::find(reviewer, setting.user.of(reviewer), &install) {
            Ok(login) => {
                let (source, to) = (&login.source, login.destination(reviewer));
                Check::ok(&sign_in, format!("{source}, for {to} (found, not tried)"))
            }
            Err(fault) => Check::failed(&sign_in, &fault, "sign in with the CLI itself"),
        },
    );
    if let Some(practice) = practice {
        let name = format!("{name} in the jail");
        let mend = format!(
            "use {} as npm installs it, not through a wrapper; if it was just updated, update extrev or go back a version",
            reviewer.npm_package()
        );
        checks.push(match practice.drive(member, install) {
            Ok(()) => Check::ok(
                &name,
                "read a file and answered, for a scripted model on this machine",
            ),
            Err(error) if error.cause == Some(Cause::Jail) => Check::failed(&name, &error, &mend),
            Err(fault) => Check::problem(
                &name,
                fault.message.replace("; run `extrev doctor`", ""),
                mend,
            ),
        });
    }
    checks
}

impl Practice<'_> {
    fn drive(&self, member: Member, install: Install) -> Result<()> {
        let (reviewer, arrived) = (member.reviewer, Arc::new(AtomicBool::new(false)));
        let (marker, flag) = (self.marker.clone(), arrived.clone());
        let server = Loopback::serve(move |request| {
            flag.fetch_or(request.contains(&marker), Ordering::SeqCst);
            model::reply(reviewer, request, MARKER_FILE)
        })?;
        let recorded = self
            .sample
            .review(&self.stage, &sample::seat(member, install, &server)?);
        let run = recorded.run();
        match (
            recorded.succeeded(),
            arrived.load(Ordering::SeqCst),
            text::brief(&run.diagnostic, 300),
        ) {
            (true, true, _) => Ok(()),
            (true, false, _) => Err(Error::no(
                "it answered without the file that it was asked for, so it is blind",
            )),
            (false, ..) if run.cause == Some(Cause::Jail) => {
                Err(Error::failed(Cause::Jail, &run.reason))
            }
            (false, _, said) if said.is_empty() => Err(Error::no(&run.reason)),
            (false, _, said) => Err(Error::no(format!("{} (it said {said:?})", run.reason))),
        }
    }
}
