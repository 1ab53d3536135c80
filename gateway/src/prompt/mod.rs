//! Builds a prompt from the Markdown files in `prompts/`, with every input fenced as data.

pub mod earlier;
mod role;

pub use role::Role;

use crate::random;
use crate::subject::{Choice, Document};
use extrev_policy::fence;
use extrev_policy::outcome::Kind;

use extrev_record::subject::SubjectNote;

use std::fmt::Write;

/// What a prompt holds, for all inputs together: about 60,000 tokens.
pub const INLINE_BYTES: usize = 256 << 10;

/// What to ask, apart from the subject.
pub struct Question {
    pub kind: Kind,
    /// extrev's own text.
    pub instructions: String,
    /// Further texts to fence, not yet redacted.
    pub inputs: Vec<Document>,
    /// Whether to ask for ratings.
    pub rated: bool,
    /// What earlier rounds found. It is no part of what `--reuse` compares.
    pub earlier: String,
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
        if choice.kind().seeks_findings() {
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
            earlier: String::new(),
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

pub fn assemble(preamble: &str, facts: &[String], inputs: &[Input], earlier: &str) -> String {
    let nonce = random::nonce();
    let mut prompt = preamble.to_owned();
    prompt.extend(facts.iter().map(|fact| format!("\n{fact}\n")));
    if !earlier.is_empty() {
        let earlier = fence::input(&nonce, "earlier findings", earlier);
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
