//! Claude Code gets its three reading tools and nothing else. Most of that is on its command line.

use super::{Adapter, Room, Setup};
use crate::error::Result;
use extrev_policy::egress::{LoginKind, PLACEHOLDER};
use extrev_policy::invocation::Invocation;

pub struct Claude;

impl Adapter for Claude {
    fn conversation_file(&self, id: &str) -> String {
        format!(".claude/projects/earlier/{id}.jsonl")
    }

    fn furnish(
        &self,
        setup: &mut Setup,
        room: &Room,
        _: &Invocation,
        login: LoginKind,
    ) -> Result<()> {
        // It sends other headers with a subscription, so the placeholder must be of the real credential's kind.
        let variable = if login == LoginKind::ApiKey {
            "ANTHROPIC_API_KEY"
        } else {
            "CLAUDE_CODE_OAUTH_TOKEN"
        };
        setup
            .set(variable, PLACEHOLDER)
            .set("CLAUDE_CODE_TMPDIR", &room.temp);
        setup
            .set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .set("CLAUDE_CODE_MAX_RETRIES", "3");
        // Or `@path` in a spec would put that file into the prompt.
        setup.set("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        // Or with `--history`, the subjects of commits would stand in the prompt outside any fence.
        setup.set("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS", "1");
        Ok(())
    }
}
