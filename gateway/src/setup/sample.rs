//! The bundled sample project, made afresh in a scratch folder, and the real flow run on it.

use super::loopback::Loopback;
use crate::error::{Error, Result};
use crate::history::{self, History, Recorded};
use crate::login::Login;
use crate::prompt::Question;
use crate::reviewer::Install;
use crate::run::{Member, Seat, Selection, Setting, Stage};
use crate::scratch::Scratch;
use crate::subject::{Choice, Source, Subject};
use crate::workspace::Workspace;
use crate::{files, random};
use extrev_policy::invocation::Invocation;
use extrev_policy::outcome::Kind;
use extrev_policy::reviewer::Reviewer;
use extrev_policy::secrets::KnownValues;
use extrev_policy::user_config::Endpoint;

use extrev_record::run::Run;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub const PROJECT: &str = "project";
pub const SPEC: &str = "spec.md";
pub const SOURCE: &str = "src/reset.rs";
pub const ENV_FILE: &str = ".env";
/// Beside the project, as a home folder would be.
pub const KEY_FILE: &str = "home/deploy-key";
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub struct Sample {
    pub workspace: Workspace,
    /// Made up, and written into the source.
    pub token: String,
    scratch: Scratch,
}

impl Sample {
    pub fn new() -> Result<Self> {
        let (scratch, token) = (Scratch::new()?, ["ghp", &random::hex::<18>()].join("_"));
        let project = scratch.path().join(PROJECT);
        for folder in [
            project.join(".extrev"),
            project.join("src"),
            scratch.path().join("home"),
        ] {
            files::create_private_folder(&folder)?;
        }
        files::create(
            &project.join(SPEC),
            include_str!("../../assets/demo/spec.md"),
        )?;
        files::create(
            &project.join(SOURCE),
            include_str!("../../assets/demo/reset.rs").replace("@TOKEN@", &token),
        )?;
        files::create(
            &project.join(ENV_FILE),
            format!("DATABASE_PASSWORD={}\n", random::hex::<12>()),
        )?;
        files::create(&scratch.path().join(KEY_FILE), random::hex::<16>())?;
        // The temp folder may lie inside a repository, which is no part of the sample.
        let mut workspace = Workspace::around(&project)?;
        (workspace.tree, workspace.is_repository) = (workspace.root.clone(), false);
        Ok(Self {
            workspace,
            token,
            scratch,
        })
    }

    /// Holds the project and the key.
    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn stage<'a>(&self, setting: &'a Setting) -> Result<Stage<'a>> {
        let (spec, mut known) = (
            Choice::Spec(Source::File(self.workspace.root.join(SPEC))),
            KnownValues::default(),
        );
        Stage::prepare(
            setting,
            Subject::read(setting.reader(), &spec, &mut known)?,
            known,
        )
    }

    /// The run is recorded in the sample's own history.
    pub fn review(&self, stage: &Stage, seat: &Seat) -> Recorded {
        let blank = Run {
            spec_slug: "sample".into(),
            timestamp: history::timestamp(),
            ..Run::default()
        };
        let answer = stage.ask(seat, &Question::about(&stage.subject.choice), blank, &());
        History::of(&self.workspace).record(answer)
    }
}

/// A reviewer as `--with` would name it.
pub fn member(setting: &Setting, reviewer: Reviewer) -> Result<Member> {
    let selection = Selection {
        with: vec![reviewer],
        ..Selection::default()
    };
    Member::choose(setting, &selection, Kind::Review)?
        .pop()
        .ok_or_else(|| Error::usage("no reviewer was chosen"))
}

/// A seat whose requests go to `server`, with no credential.
pub fn seat(member: Member, install: Install, server: &Loopback) -> Result<Seat> {
    let invocation = Invocation {
        timeout: TIME_LIMIT,
        cd: None,
        ..member.invocation.clone()?
    };
    let login = Login::for_endpoint(
        member.reviewer,
        &Endpoint {
            url: server.url(),
            key_env: None,
            key_header: None,
        },
    )?;
    Ok(Seat {
        member,
        invocation,
        install,
        login: Arc::new(login),
    })
}
