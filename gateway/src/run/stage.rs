//! What all reviewers of one subject share: the settings, the redactor and the snapshot.

use super::conversation::Earlier;
use super::{Reach, Seat};
use crate::error::{Context, Error, Result, shown};
use crate::git::pointer;
use crate::prompt::{self, Question};
use crate::scratch::{self, Scratch};
use crate::snapshot::{self, Inventory, Snapshot};
use crate::subject::{Choice, Document, Reader, Rendered, Subject};
use crate::user;
use crate::workspace::Workspace;
use extrev_policy::config::Config;
use extrev_policy::evidence::Sources;
use extrev_policy::outcome::Cause;
use extrev_policy::quality::Quality;
use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use extrev_policy::user_config::UserConfig;
use extrev_policy::visibility::Visibility;
use extrev_policy::{hash, text};
use extrev_record::run::Receipt;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

/// The project, the two configs and the flags.
pub struct Setting<'a> {
    pub workspace: &'a Workspace,
    /// A config that cannot be used skips every run, since what it hides is then unknown.
    pub project: Result<Option<Config>>,
    pub user: UserConfig,
    pub rules: Visibility,
    pub reach: Reach,
}

impl<'a> Setting<'a> {
    pub fn load(workspace: &'a Workspace, reach: &Reach) -> Result<Self> {
        workspace.refuse_home()?;
        let user = user::config()?;
        let checked = |project: Option<Config>| {
            Ok(project
                .as_ref()
                .map(Config::hide)
                .transpose()
                .map(|_| project)?)
        };
        let project = workspace
            .config()
            .and_then(checked)
            .map_err(|fault| fault.or_cause(Cause::Config));
        let usable = project.clone().ok().flatten().unwrap_or_default();
        let rules = snapshot::rules::visibility(workspace, &usable, &user, &reach.show)?;
        let mut setting = Self {
            workspace,
            project,
            user,
            rules,
            reach: reach.clone(),
        };
        let allowed = reach
            .allow_read
            .iter()
            .chain(&setting.user.allow_read)
            .map(|path| setting.allow(path));
        setting.reach.allow_read = allowed.collect::<Result<_>>()?;
        Ok(setting)
    }

    fn allow(&self, path: &PathBuf) -> Result<PathBuf> {
        let real = path
            .strip_prefix("~")
            .map_or(path.clone(), |rest| user::home().join(rest))
            .canonicalize()
            .at("allow reading", path)?;
        if real.starts_with(&self.workspace.tree) || self.protected().contains(&real) {
            let advice =
                "name a folder inside your home folder, or use --show for the project's own files";
            return Err(Error::usage(format!(
                "--allow-read {} would open what extrev keeps in; {advice}",
                shown(path)
            )));
        }
        Ok(real)
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader {
            workspace: self.workspace,
            rules: &self.rules,
            only_visible: self.reach.only_visible,
        }
    }

    /// What no grant may contain.
    pub fn protected(&self) -> Vec<PathBuf> {
        let workspace = self.workspace;
        // In a linked worktree or a submodule, `.git` is a file that names a folder inside the main checkout.
        let git = pointer::named_folder(&workspace.tree);
        let main = git.as_ref().and_then(|git| {
            git.ancestors()
                .find(|folder| folder.ends_with(".git"))?
                .parent()
                .map(Into::into)
        });
        let records = [workspace.history_file(), workspace.artifacts_folder()]
            .into_iter()
            .flatten()
            .map(Into::into);
        let own = [
            Some(workspace.tree.clone()),
            scratch::parent().ok(),
            git,
            main,
            // A bare layout has no main checkout, and its config lies here.
            pointer::common_folder(&workspace.tree),
        ]
        .into_iter()
        .flatten()
        .chain(records);
        own.flat_map(|path: PathBuf| path.canonicalize())
            .chain(user::private_folders())
            .collect()
    }

    /// What flags opened beyond the defaults.
    fn widened(&self) -> Vec<String> {
        let shown_files = self
            .rules
            .shown
            .iter()
            .map(|path| format!("--show {}", text::path(path)));
        let allowed = self
            .reach
            .allow_read
            .iter()
            .map(|path| format!("--allow-read {}", shown(path)));
        let flags = [
            self.reach.history.then_some("--history"),
            self.reach.web.then_some("--web"),
        ];
        shown_files
            .chain(allowed)
            .chain(flags.into_iter().flatten().map(Into::into))
            .collect()
    }
}

pub struct Stage<'a> {
    pub(super) setting: &'a Setting<'a>,
    pub subject: Subject,
    pub(super) rendered: Rendered,
    pub(super) redactor: Arc<Redactor>,
    pub snapshot: Snapshot,
    /// The project's rules for reviewers, and what else describes the subject.
    pub(super) context: Vec<Document>,
    pub(super) redacted: Tally,
    /// The conversation that its reviewer takes up.
    pub(super) earlier: Option<Earlier>,
    pub(super) keeps_conversations: bool,
    pub(super) scratch: Scratch,
}

impl<'a> Stage<'a> {
    /// `known` already holds the credentials of those who will be asked.
    pub fn prepare(
        setting: &'a Setting,
        mut subject: Subject,
        mut known: KnownValues,
    ) -> Result<Self> {
        let Setting {
            workspace, rules, ..
        } = setting;
        let inventory = || Inventory::take(workspace, &subject.version, rules, &mut known);
        let (inventory, (context, scratch)) = rayon::join(inventory, || {
            (subject.context(setting.reader()), Scratch::new())
        });
        let (inventory, (commit, project_rules), scratch) = (inventory?, context?, scratch?);
        subject.note.commit = commit;
        let (redactor, mut redacted) = (Redactor::new(known), Tally::default());
        let copy = || {
            Snapshot::copy(
                workspace,
                inventory,
                &subject.pinned,
                &redactor,
                scratch.path().join("project"),
            )
        };
        let (snapshot, rendered) = rayon::join(copy, || subject.render(&redactor, &mut redacted));
        let (mut snapshot, rendered) = (snapshot?, rendered?);
        if rendered.text.len() > prompt::INLINE_BYTES {
            subject.note.largest_files = rendered.largest_files.iter().cloned().collect();
        }
        // Or every question would be listed alike. Only now is its text redacted.
        if matches!(subject.choice, Choice::Question(_) | Choice::Task(_))
            && subject.note.file.is_empty()
        {
            subject.note.label += &format!(" “{}”", text::brief(&rendered.text, 60));
        }
        if setting.reach.history {
            snapshot.add_history(workspace, &subject.note.commit)?;
        }
        // A spec that is one of the project's files must not be counted twice.
        if snapshot
            .files
            .binary_search_by(|file| file[..].cmp(subject.note.file.as_bytes()))
            .is_ok()
        {
            redacted = Tally::default();
        }
        snapshot
            .redacted
            .iter()
            .for_each(|(_, tally)| redacted.merge(tally));
        let project_rules = project_rules.into_iter().map(|rules| Document {
            name: format!("project rules {}", rules.name),
            ..rules
        });
        let context = project_rules
            .chain([prompt::about(&subject.note)])
            .collect();
        Ok(Self {
            setting,
            subject,
            rendered,
            redactor: Arc::new(redactor),
            snapshot,
            context,
            redacted,
            earlier: None,
            keeps_conversations: false,
            scratch,
        })
    }

    /// The subject, redacted.
    pub fn text(&self) -> &str {
        &self.rendered.text
    }

    /// Applies `--quality`. Returns what `auto` chose.
    pub fn tune<'s>(
        &self,
        seats: impl Iterator<Item = &'s mut Seat>,
        quality: Option<Quality>,
    ) -> Option<String> {
        let (quality, why) = quality?.settle(&self.rendered.text);
        let chosen: BTreeSet<_> = seats.filter_map(|seat| seat.tune(quality)).collect();
        Some(format!(
            "quality auto chose {quality} ({}): {}",
            why?,
            Vec::from_iter(chosen).join(", ")
        ))
    }

    /// Says what is about to be sent, and to whom.
    pub fn announcement(&self, seats: &[&Seat], question: &Question) -> String {
        let name = |seat: &&Seat| {
            format!(
                "{} ({})",
                seat.member.reviewer,
                seat.login.destination(seat.member.reviewer)
            )
        };
        let mut to: Vec<_> = seats.iter().map(name).collect();
        to.dedup();
        let earlier = self
            .earlier
            .iter()
            .map(|earlier| format!(", the conversation of {}", earlier.label));
        let extras = String::from_iter(
            question
                .inputs
                .iter()
                .map(|input| format!(", the {}", input.name))
                .chain(earlier),
        );
        let widened = self.setting.widened();
        let widened = if widened.is_empty() {
            String::new()
        } else {
            format!("; widened by {}", widened.join(", "))
        };
        text::line(&format!(
            "Sending {}{extras} and what the reviewer reads of {} ({} withheld, {} redacted{widened}) to {}...",
            self.subject.note.label,
            text::count(self.snapshot.files.len(), "project file"),
            self.snapshot.hidden.len(),
            text::count(self.redacted.0.values().sum::<u64>(), "secret"),
            to.join(" and "),
        ))
    }

    /// The same for two runs only if they ask the same reviewer the same thing about the same content.
    pub fn request_hash(&self, seat: &Seat, question: &Question) -> String {
        let Seat {
            invocation,
            login,
            member,
            ..
        } = seat;
        let reviewer = (
            member.reviewer,
            &invocation.model,
            invocation.effort,
            &invocation.cd,
            login.endpoint.as_ref().map(|url| url.as_str()),
        );
        let asked = format!(
            "{reviewer:?} {:?} {}",
            self.setting.widened(),
            question.rated
        );
        let history = if self.setting.reach.history {
            &self.subject.note.commit
        } else {
            ""
        };
        let preamble = question.preamble(member.role.as_ref());
        let inputs = question
            .inputs
            .iter()
            .chain(&self.context)
            .flat_map(|input| [&input.name[..], &input.text]);
        hash::of_parts(
            [
                &self.subject.note.hash[..],
                &self.snapshot.hash,
                &asked,
                history,
                &preamble,
            ]
            .into_iter()
            .chain(inputs),
        )
    }

    /// The part of a receipt that is known before the reviewer starts.
    pub(super) fn receipt(&self, seat: &Seat, question: &Question) -> Receipt {
        let mut hidden = BTreeMap::new();
        self.snapshot
            .hidden
            .iter()
            .for_each(|(_, why)| *hidden.entry(why.to_string()).or_default() += 1);
        Receipt {
            snapshot: self.snapshot.hash.clone(),
            request: self.request_hash(seat, question),
            files: self.snapshot.files.len() as u64,
            widened: self.setting.widened(),
            endpoint: seat
                .login
                .endpoint
                .as_ref()
                .and_then(|url| url.host_str())
                .unwrap_or_default()
                .into(),
            hidden,
            redacted: self
                .redacted
                .0
                .iter()
                .map(|(kind, count)| (kind.to_string(), *count))
                .collect(),
            ..Receipt::default()
        }
    }
}

impl Sources for Stage<'_> {
    fn file(&self, path: &str) -> Option<(String, String)> {
        self.snapshot.read(path)
    }

    fn subject(&self) -> Vec<(&str, &str)> {
        self.rendered
            .parts
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str()))
            .collect()
    }
}
