//! Gemini CLI gets its reading tools, and loads nothing from the repository.

use super::{Adapter, Room, Setup};
use crate::error::Result;
use crate::{files, user};
use extrev_policy::egress::{LoginKind, PLACEHOLDER};
use extrev_policy::invocation::{Effort, Invocation};
use serde_json::json;

pub struct Gemini;

impl Adapter for Gemini {
    fn conversation_file(&self, id: &str) -> String {
        format!("earlier/{id}/chat.jsonl")
    }

    fn furnish(
        &self,
        setup: &mut Setup,
        room: &Room,
        invocation: &Invocation,
        login: LoginKind,
    ) -> Result<()> {
        let tools = ["read_file", "grep_search", "glob", "list_directory"];
        let tools = Vec::from_iter(
            tools
                .into_iter()
                .chain(invocation.web.then_some("google_web_search")),
        );
        let mut settings = json!({
            "security": {"folderTrust": {"enabled": false}},
            "advanced": {"ignoreLocalEnv": true},
            "tools": {"core": tools},
            "context": {
                // The snapshot has already left out what is ignored, and a repository must not blind its reviewer.
                "fileFiltering": {"respectGeminiIgnore": false, "respectGitIgnore": false},
                // Or file names, line breaks and all, would stand in the prompt outside any fence.
                "includeDirectoryTree": false,
            },
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false, "maxAttempts": 4},
            "skills": {"enabled": false},
            "hooksConfig": {"enabled": false},
            "experimental": {"enableAgents": false},
        });
        if let Some(effort) = invocation.effort {
            let thinking = json!({"thinkingConfig": {"thinkingLevel": if effort == Effort::Low { "LOW" } else { "HIGH" }}});
            let every_turn = json!({"match": {"model": "chat-base-3"}, "modelConfig": {"generateContentConfig": thinking}});
            settings["modelConfigs"] = json!({"customOverrides": [every_turn]});
        }
        let home = room.home.join(".gemini");
        files::create_private_folder(&home)?;
        files::create(&home.join("settings.json"), settings.to_string())?;
        // With folder trust off in the settings and refused here, it runs and still treats the folder as untrusted.
        setup
            .set("GEMINI_CLI_TRUST_WORKSPACE", "false")
            .set("GEMINI_CLI_NO_RELAUNCH", "true");
        // Without ripgrep it tries `git grep`, which skips what a `.gitignore` matches. If that fails, it uses grep.
        setup.set("GIT_DIR", "/dev/null");
        match login {
            LoginKind::ApiKey => setup.set("GEMINI_API_KEY", PLACEHOLDER),
            LoginKind::Subscription => setup
                .set("GOOGLE_GENAI_USE_GCA", "true")
                .set("GOOGLE_CLOUD_ACCESS_TOKEN", PLACEHOLDER),
        };
        if let Some(project) =
            user::variable("GOOGLE_CLOUD_PROJECT").filter(|_| login == LoginKind::Subscription)
        {
            setup.set("GOOGLE_CLOUD_PROJECT", project);
        }
        Ok(())
    }

    /// It has no flag for a schema, and it puts the file named by any unescaped `@path` into the prompt.
    fn prompt(&self, prompt: String, schema: &str) -> String {
        format!("{prompt}\nEnd with one JSON object that follows this schema, and nothing after it:\n{schema}\n")
            .replace('@', "\\@")
    }
}
