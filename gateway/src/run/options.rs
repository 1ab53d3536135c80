//! The flags that every command which asks a model shares.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use extrev_policy::invocation::{Effort, Invocation, Model};
use extrev_policy::quality::Quality;
use extrev_policy::reviewer::Reviewer;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

/// Parses one of a policy enum's words, and lists them in `--help`.
pub fn one_of<T>(words: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = String> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse::<T>())
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reviewers")]
pub struct Selection {
    /// Who to ask. Naming a reviewer is your consent to send it the project [default: those in the config]
    #[arg(long, value_name = "REVIEWER", value_delimiter = ',', value_parser = one_of::<Reviewer>(Reviewer::WORDS))]
    pub with: Vec<Reviewer>,
    /// A concern to concentrate on (see `extrev roles`). Each reviewer runs once in each role
    #[arg(long = "role", value_name = "ROLE", value_delimiter = ',')]
    pub roles: Vec<String>,
    /// Picks each vendor's model and effort; auto goes by the subject's size and risk
    #[arg(long, value_name = "LEVEL", value_parser = one_of::<Quality>(Quality::WORDS))]
    pub quality: Option<Quality>,
    /// The model, for a single reviewer. It wins over --quality
    #[arg(long, value_parser = |name: &str| Model::from_user(name))]
    pub model: Option<Model>,
    /// How hard the model thinks. It wins over --quality
    #[arg(long, value_parser = one_of::<Effort>(Effort::WORDS))]
    pub effort: Option<Effort>,
    /// Seconds, or such as 20m, up to an hour [default: 15m with --with, else the config's]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Give up with capacity_blocked, and do not queue, when your limit of running reviewers is reached
    #[arg(long)]
    pub no_wait: bool,
}

impl Selection {
    /// Reads a time in the forms that `--timeout` takes, of any length.
    pub fn time(text: &str) -> Result<Duration, &'static str> {
        let parsed = text.parse().map(Duration::from_secs).ok();
        let parsed = parsed.or_else(|| text.parse::<jiff::SignedDuration>().ok()?.try_into().ok());
        parsed.ok_or("expected seconds, or such as 90s or 20m")
    }
}

/// The conversation that a question starts from.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Follow-up")]
pub struct FollowUp {
    /// Resume the conversation of an earlier run, in a new jail
    #[arg(long = "continue", value_name = "RUN", conflicts_with = "session")]
    pub continues: Option<String>,
    /// Branch off, and leave that run's conversation as it is
    #[arg(long, requires = "continues")]
    pub fork: bool,
    /// Start from a copy of one of your own codex or Claude Code conversations
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
}

/// What a reviewer can reach. Only the user sets these, never a repository or an MCP call.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Reach")]
pub struct Reach {
    /// Show a withheld file, or the ignored files in a folder. Known secret formats are still redacted
    #[arg(long, value_name = "PATH")]
    pub show: Vec<PathBuf>,
    /// Let the reviewer read git's objects, old secrets included, and never git's config
    #[arg(long)]
    pub history: bool,
    /// Let the reviewer use the vendor's web search
    #[arg(long)]
    pub web: bool,
    /// Let the reviewer read a folder outside the project, such as a toolchain
    #[arg(long, value_name = "PATH")]
    pub allow_read: Vec<PathBuf>,
    /// Stop a reviewer that makes more requests than this
    #[arg(long, value_name = "N", default_value_t = Self::default().max_requests)]
    pub max_requests: u64,
    /// Stop a reviewer that sends, or receives, more bytes than this
    #[arg(long, value_name = "N", default_value_t = Self::default().max_bytes)]
    pub max_bytes: u64,
    /// Stop a reviewer that has been silent for this long [default: 6m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub idle_timeout: Option<Duration>,
    /// Refuse to read a named file that is hidden or outside the project
    #[arg(long)]
    pub only_visible: bool,
}

impl Default for Reach {
    fn default() -> Self {
        Self {
            show: Vec::new(),
            history: false,
            web: false,
            allow_read: Vec::new(),
            max_requests: 500,
            max_bytes: 1 << 30,
            idle_timeout: None,
            only_visible: false,
        }
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let in_range = Selection::time(text)
        .ok()
        .filter(|time| !time.is_zero() && *time <= Invocation::MAX_TIMEOUT);
    in_range.ok_or_else(|| "expected seconds, or such as 90s or 20m, up to an hour".into())
}
