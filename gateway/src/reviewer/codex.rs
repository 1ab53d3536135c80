//! codex keeps `--sandbox read-only`, and runs each command through extrev's stand-in for bubblewrap.

use super::{Adapter, Room, Setup};
use crate::error::{Context, Error, Result, shown};
use crate::jail::bwrap::{self, InnerPlan};
use crate::jail::{self, CommandLog};
use crate::{files, scratch};
use extrev_policy::egress::{LoginKind, PLACEHOLDER};
use extrev_policy::invocation::Invocation;
use extrev_policy::jail_plan::{Access, Grant};
use extrev_policy::outcome::Cause;
use serde_json::json;
use std::fs;
use std::path::PathBuf;

const SETTINGS: &str = include_str!("codex.toml");
const COMMAND_LOG: &str = "commands.log";

pub struct Codex;

impl Adapter for Codex {
    fn conversation_file(&self, id: &str) -> String {
        format!(".codex/sessions/rollout-2000-01-01T00-00-00-{id}.jsonl")
    }

    fn furnish(
        &self,
        setup: &mut Setup,
        room: &Room,
        invocation: &Invocation,
        login: LoginKind,
    ) -> Result<()> {
        let home = room.home.join(".codex");
        files::create_private_folder(&home)?;
        let effort = invocation
            .effort
            .map(|effort| format!("model_reasoning_effort = \"{effort}\"\n"))
            .unwrap_or_default();
        let search = if invocation.web { "live" } else { "disabled" };
        // `$name` in a spec would put that skill into the prompt as an instruction, and no one setting stops them all.
        let turn_off = |path: &PathBuf| {
            format!(
                "[[skills.config]]\npath = {}\nenabled = false\n",
                toml::Value::from(&*path.to_string_lossy())
            )
        };
        let skills = String::from_iter(setup.skills.iter().map(turn_off));
        files::create(
            &home.join("config.toml"),
            format!("{effort}web_search = \"{search}\"\n{SETTINGS}{skills}"),
        )?;
        // In this mode codex never tries to refresh. The id token is an empty, unsigned JWT.
        let id_token = ["eyJhbGciOiJub25lIn0", "e30", "none"].join(".");
        let tokens = json!({"id_token": id_token, "access_token": PLACEHOLDER, "refresh_token": PLACEHOLDER, "account_id": PLACEHOLDER});
        let auth = match login {
            LoginKind::ApiKey => json!({"auth_mode": "apikey", "OPENAI_API_KEY": PLACEHOLDER}),
            LoginKind::Subscription => {
                json!({"auth_mode": "chatgptAuthTokens", "last_refresh": "2099-01-01T00:00:00Z", "tokens": tokens})
            }
        };
        files::create(&home.join("auth.json"), auth.to_string())?;
        if login == LoginKind::ApiKey {
            setup.set("CODEX_API_KEY", PLACEHOLDER);
        }
        setup
            .set("CODEX_HOME", home)
            .set("CODEX_CA_CERTIFICATE", room.certificate());

        // codex runs this slow script twice, to name the system in a header. Without it, it reads /etc/os-release.
        std::os::unix::fs::symlink("/bin/false", room.bin().join("lsb_release"))
            .at("make a link in", room.bin())?;
        setup
            .grants
            .push(Grant::new(Access::List, daemon_folder()?));
        let plan = room.given.join("inner-plan.json");
        setup.set(bwrap::PLAN_VARIABLE, &plan);
        let inner = InnerPlan {
            landlock_abi: setup.landlock_abi,
            grants: setup.grants.clone(),
            log: room.home.join(COMMAND_LOG).into(),
        };
        inner.install(&plan, &room.program, &room.bin())?;
        // Its helpers read /proc/self/mountinfo, and a rule can name no process that does not exist yet.
        setup.grants.extend([
            Grant::new(Access::Read, &room.program),
            Grant::new(Access::Read, "/proc"),
        ]);
        Ok(())
    }

    fn answers_in_a_file(&self) -> bool {
        true
    }

    fn command_log(&self, room: &Room) -> Option<CommandLog> {
        Some(CommandLog::read(&room.home.join(COMMAND_LOG)))
    }
}

/// codex runs no command unless it can list this folder, whatever TMPDIR says.
fn daemon_folder() -> Result<PathBuf> {
    let folder = format!("/tmp/codex-daemon-{}", nix::unistd::geteuid());
    let folder = scratch::own_folder(folder.into())?;
    // codex's sandbox covers it, also where it allows the network.
    if let Err(error) = fs::read_dir(&folder) {
        let message = format!(
            "codex cannot list {} ({error}), as happens inside codex's sandbox; {}",
            shown(&folder),
            jail::LEAVE_THE_SANDBOX
        );
        return Err(Error::failed(Cause::Jail, message));
    }
    Ok(folder)
}
