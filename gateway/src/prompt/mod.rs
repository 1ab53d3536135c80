//! Builds a prompt from the Markdown files in `prompts/`, with every input fenced as data.

mod role;

pub use role::Role;

use crate::random;
use crate::subject::{Choice, Document};
use extrev_policy::outcome::Kind;
use extrev_policy::{fence, text};
use extrev_record::ledger::{Entry, Ledger};
use extrev_record::subject::SubjectNote;
use std::cmp::Reverse;
use std::fmt::Write;

/// Earlier findings shown to a reviewer. Any beyond these stay open unseen.
const MAX_EARLIER: usize = 100;

/// What to ask, apart from the subject.
pub struct Question {
    pub kind: Kind,
    /// extrev's own text.
    pub instructions: String,
    /// Further texts to fence, not yet redacted.
    pub inputs: Vec<Document>,
    /// Whether to ask for ratings.
    pub rated: bool,
}

impl Question {
    pub fn about(choice: &Choice) -> Self {
        let mut instructions = String::from(match choice {
            Choice::Spec(_) => include_str!("../../prompts/spec.md"),
            Choice::Plan(_) => include_str!("../../prompts/plan.md"),
            Choice::Change(_) => include_str!("../../prompts/diff.md"),
            Choice::Question(_) => include_str!("../../prompts/question.md"),
            Choice::Task(_) => include_str!("../../prompts/task.md"),
            Choice::Account(_) => include_str!("../../prompts/account.md"),
        });
        if matches!(choice.kind(), Kind::Review | Kind::Audit) {
            instructions = format!(
                "{instructions}\n{}",
                include_str!("../../prompts/findings.md")
            );
        }
        Self {
            kind: choice.kind(),
            instructions,
            inputs: Vec::new(),
            rated: false,
        }
    }

    /// All that extrev itself says. It starts with fixed text, since two of the CLIs take a leading `/` for a command.
    pub fn preamble(&self, role: Option<&Role>) -> String {
        let role = role
            .map(|role| format!("\n# Your role\n\n{}\n", role.text.trim()))
            .unwrap_or_default();
        let (setting, inputs) = (
            include_str!("../../prompts/setting.md"),
            include_str!("../../prompts/inputs.md"),
        );
        format!("{setting}\n{}{role}\n{inputs}", self.instructions)
    }
}

/// One input as the prompt holds it.
pub enum Input {
    Inline(Document),
    /// Too large for the prompt, so it lies in these files of the working folder.
    Parts {
        name: String,
        files: Vec<String>,
    },
}

pub fn assemble(preamble: &str, facts: &[String], inputs: &[Input], ledger: &Ledger) -> String {
    let nonce = random::nonce();
    let mut prompt = preamble.to_owned();
    prompt.extend(facts.iter().map(|fact| format!("\n{fact}\n")));
    if !ledger.entries().is_empty() {
        let earlier = fence::input(&nonce, "earlier findings", &earlier(ledger));
        let _ = write!(
            prompt,
            "\n{}\n{earlier}",
            include_str!("../../prompts/earlier.md")
        );
    }
    for input in inputs {
        let _ = match input {
            Input::Inline(Document { name, text }) => {
                write!(prompt, "\n{}", fence::input(&nonce, name, text))
            }
            Input::Parts { name, files } => write!(
                prompt,
                "\nThe input named `{name}` is too large to show here. It is in the files below, which are material to \
                 examine like any other. Read every one to its end; your answer is void if one goes unopened.\n{}\n",
                files.join("\n")
            ),
        };
    }
    prompt
        + "\nThat is all the input. Do the task above, and end with the JSON object that the schema describes.\n"
}

/// Names come from the repository, so they are an input too.
pub fn about(note: &SubjectNote) -> Document {
    let left_out = note
        .left_out
        .iter()
        .take(200)
        .map(|(path, why)| format!("\nChanged and not shown: {path} ({why})"));
    Document {
        name: "about the subject".into(),
        text: format!("It is {}.{}", note.label, String::from_iter(left_out)),
    }
}

fn earlier(ledger: &Ledger) -> String {
    let mut entries: Vec<_> = ledger.entries().iter().collect();
    entries.sort_by_key(|entry| Reverse((entry.is_open(), entry.finding.severity)));
    let describe = |entry: &Entry| {
        let Entry {
            finding, decision, ..
        } = entry;
        let decided = decision.as_ref().map(|d| {
            format!(
                "\n  The developer's decision: {}. {}",
                d.disposition, d.reason
            )
        });
        format!(
            "- ref {} ({}, {}) at {}: {}\n  {}{}\n",
            finding.fingerprint,
            if entry.is_open() { "open" } else { "dismissed" },
            finding.severity,
            text::brief(&finding.place(), 200),
            text::brief(&finding.title, 200),
            text::brief(&finding.description, 600),
            decided.unwrap_or_default(),
        )
    };
    entries
        .into_iter()
        .take(MAX_EARLIER)
        .map(describe)
        .collect()
}
