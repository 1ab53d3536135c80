//! Writes what one reviewer is handed, and plans the jail around it.

use super::large_input::LargeInputs;
use super::{Seat, Stage};
use crate::error::{Context, Error, Result, shown};
use crate::prompt::{self, Question};
use crate::reviewer::{self, Room, Setup};
use crate::snapshot::content::Folder;
use crate::subject::Document;
use crate::{files, jail, random};
use extrev_policy::delivery::Unsent;
use extrev_policy::invocation::{Call, Invocation, Resume};
use extrev_policy::jail_plan::{Access, Grant, JailPlan, Profile};
use extrev_policy::outcome::Cause;
use extrev_policy::secrets::Tally;
use extrev_policy::{answer, conversation};

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// One reviewer's part of a stage.
pub struct Furnishing<'a> {
    pub stage: &'a Stage<'a>,
    pub seat: &'a Seat,
    pub question: &'a Question,
    pub room: Room,
    pub large: LargeInputs,
    pub redacted: Tally,
    /// The lines of the prompt, once the plan is made.
    pub unsent: Unsent,
    /// Whether the subject itself stands in the prompt, once the plan is made.
    pub subject_fits: bool,
}

impl Furnishing<'_> {
    /// In the CLI's home, where the model's commands cannot write.
    pub fn answer_file(&self) -> PathBuf {
        self.room.home.join("answer.json")
    }

    pub fn plan(&mut self) -> Result<JailPlan> {
        let Self {
            stage,
            seat,
            question,
            ..
        } = *self;
        let (snapshot, reach) = (&stage.snapshot, &stage.setting.reach);
        let schema = answer::schema(question.kind, question.rated).to_string();
        let [schema_file, prompt_file] =
            ["schema.json", "prompt.md"].map(|name| self.room.given.join(name));
        files::create(&schema_file, &schema)?;
        let prompt = self.prompt()?;
        self.unsent = Unsent::of(&prompt);
        files::create(
            &prompt_file,
            reviewer::adapter(seat.member.reviewer).prompt(prompt, &schema),
        )?;

        let mut readable = jail::read_grants(
            &[&seat.install.readable[..], &reach.allow_read].concat(),
            &stage.setting.protected(),
        );
        readable.extend(
            [&snapshot.root]
                .into_iter()
                .chain(&snapshot.objects)
                .map(|path| Grant::new(Access::Read, path)),
        );
        // The user's own PATH says where in an allowed toolchain its programs are.
        let user_path = std::env::var_os("PATH")
            .filter(|_| !reach.allow_read.is_empty())
            .unwrap_or_default();
        let mut path: Vec<_> = std::env::split_paths(&user_path)
            .flat_map(|folder| folder.canonicalize())
            .collect();
        path.retain(|folder| {
            reach
                .allow_read
                .iter()
                .any(|allowed| folder.starts_with(allowed))
        });
        let mut setup = Setup::new(
            &self.room,
            &seat.install,
            &path,
            readable,
            jail::landlock_abi()?,
        )?;
        let skills = snapshot
            .files
            .iter()
            .filter(|path| path.ends_with(b"SKILL.md"));
        setup.skills = skills
            .map(|path| snapshot.root.join(crate::git::as_path(path)))
            .collect();
        setup.furnish(&self.room, &seat.invocation, seat.login.kind)?;

        let folder = seat
            .invocation
            .cd
            .as_ref()
            .map_or(Path::new(""), |folder| folder.as_path());
        let in_snapshot = Folder::beneath(&snapshot.root, folder.as_os_str().as_bytes());
        in_snapshot
            .at("find among the visible files the --cd folder", folder)
            .map_err(|fault| fault.or_cause(Cause::Config))?;
        let workdir: PathBuf = snapshot.root.join(folder).components().collect();
        let call = Call {
            workdir: &workdir,
            schema: &schema,
            schema_file: &schema_file,
            answer_file: &self.answer_file(),
        };
        Ok(JailPlan {
            profile: Profile::Reviewer,
            landlock_abi: setup.landlock_abi,
            grants: setup.grants,
            argv: seat.install.argv(
                Invocation {
                    resume: self.resume()?,
                    ..seat.invocation.clone()
                }
                .argv(&call),
            ),
            env: setup.env,
            cwd: workdir.into(),
            stdin: prompt_file.into(),
        })
    }

    /// Puts the messages of the earlier conversation, and nothing else of it, into the new home.
    fn resume(&self) -> Result<Option<Resume>> {
        let Some(earlier) = &self.stage.earlier else {
            return Ok(None);
        };
        let id = random::uuid();
        let rebuilt =
            conversation::rebuild(earlier.reviewer, &earlier.saved, &id, &self.stage.redactor);
        let rebuilt = rebuilt.ok_or_else(|| {
            Error::failed(
                Cause::NothingToReview,
                format!("{} holds no message", earlier.label),
            )
        })?;
        let file = self
            .room
            .home
            .join(reviewer::adapter(earlier.reviewer).conversation_file(&id));
        files::create_private_folder(file.parent().unwrap_or(&file))?;
        files::create(&file, rebuilt)?;
        Ok(Some(Resume { id, file }))
    }

    fn prompt(&mut self) -> Result<String> {
        let Self {
            stage,
            seat,
            question,
            ..
        } = *self;
        let root = &stage.snapshot.root;
        let subject = Document {
            name: stage.subject.choice.noun().into(),
            text: stage.rendered.text.clone(),
        };
        let mut inputs = vec![self.large.place(subject, root)?];
        self.subject_fits = self.large.parts == 0;
        for Document { name, text } in stage.context.iter().chain(&question.inputs) {
            let text = stage
                .redactor
                .redact_document(file_name(name), text, &mut self.redacted)
                .into_owned();
            inputs.push(self.large.place(
                Document {
                    name: name.clone(),
                    text,
                },
                root,
            )?);
        }
        let reach = &stage.setting.reach;
        let mut facts = Vec::from_iter(
            reach
                .allow_read
                .iter()
                .map(|path| format!("You may also read {}.", shown(path))),
        );
        facts.extend(reach.history.then(|| {
            "This time `.git` is there, for `git log`, `git show` and `git blame`.".into()
        }));
        facts.extend(
            seat.invocation
                .web
                .then(|| "You may use your web search tool.".into()),
        );
        facts.extend(
            seat.invocation
                .cd
                .is_some()
                .then(|| format!("The project's root is {}.", shown(root))),
        );
        facts.extend(stage.earlier.is_some().then(|| {
            "The project has been copied afresh, and may have changed since the earlier turns."
                .into()
        }));
        let prompt = prompt::assemble(
            &question.preamble(seat.member.role.as_ref()),
            &facts,
            &inputs,
            &question.earlier,
        );
        // Once more as a whole, for the earlier findings and the user's own role.
        Ok(stage
            .redactor
            .redact_str(&prompt, &mut self.redacted)
            .into_owned())
    }
}

/// The file in an input's name, such as `evidence build/app.yml`.
fn file_name(input: &str) -> &str {
    input.rsplit(' ').next().unwrap_or_default()
}
