//! What the hook tells its host. codex drops a block that comes with a key it does not know, so there are only these.

use crate::random;
use crate::report::wording;
use crate::run::Outcome;
use extrev_policy::fence::Fence;
use extrev_policy::text;
use extrev_record::problem::Problem;
use extrev_record::verdict::Verdict;
use serde::Serialize;

/// The reason goes into the agent's context.
const MAX_BLOCKERS: usize = 8;
const MAX_DESCRIPTION_BYTES: usize = 600;
const MAX_DESCRIPTION_LINES: usize = 20;

#[derive(Default, PartialEq, Serialize)]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
    /// For the agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// For the user. It holds no model's words.
    #[serde(rename = "systemMessage", skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

impl Reply {
    pub(super) fn saying(message: Option<String>) -> Self {
        Self {
            message: message.map(|message| format!("extrev: {}", text::line(&message))),
            ..Self::default()
        }
    }

    /// Also tells the user of commits that were left on another branch, newest first.
    pub(super) fn with_unreviewed(self, commits: &[String]) -> Self {
        let Some(newest) = commits.first() else {
            return self;
        };
        let news = format!(
            "not reviewed: {} left on another branch (the newest is {newest:.12}); run `extrev review --base` there",
            text::count(commits.len(), "commit")
        );
        let message = match self.message {
            Some(said) => format!("{said}. Also {news}"),
            None => format!("extrev: {news}"),
        };
        Self {
            message: Some(message),
            ..self
        }
    }

    pub(super) fn blocking(self, blockers: &[&Problem]) -> Self {
        let mut fence = Fence::open(random::nonce());
        for problem in blockers.iter().take(MAX_BLOCKERS) {
            let finding = problem.lead.finding;
            let title = text::brief(&finding.title, 200);
            let place = text::brief(&finding.place(), 200);
            fence.item(&format!(
                "[{} {}] {title} (location: {place})",
                problem.id, problem.severity
            ));
            let mut description = text::block(&finding.description);
            text::cut(&mut description, MAX_DESCRIPTION_BYTES);
            fence.more(&Vec::from_iter(description.lines().take(MAX_DESCRIPTION_LINES)).join("\n"));
        }
        let reason = format!(
            "An external review of your changes has {} open. Check each against the code. Fix those \
             that are real; if one is wrong, tell the user why, and leave the decision to them. \
             `extrev show ID` has the whole review.\n{}",
            text::count(blockers.len(), "blocking problem"),
            fence.close()
        );
        Self {
            decision: Some("block"),
            reason: Some(reason),
            ..self
        }
    }
}

/// Who reviewed, the verdict, and what is open.
pub(super) fn summary(outcome: &Outcome, problems: &[Problem]) -> String {
    let answers: Vec<_> = outcome
        .runs
        .iter()
        .filter(|recorded| recorded.run().is_completed())
        .collect();
    let members: Vec<_> = answers
        .iter()
        .map(|recorded| recorded.run().member())
        .collect();
    let mut parts = vec![match members.join(" and ").as_str() {
        "" => "the changes need no reviewer".to_owned(),
        members => format!("{members} reviewed the changes"),
    }];
    parts[0] += &format!(
        ": {}",
        wording::verdict(&outcome.verdict, outcome.rules.threshold)
    );
    parts.extend(outcome.verdict.gaps().iter().map(ToString::to_string));

    let open = problems.iter().filter(|problem| problem.is_open()).count();
    match &outcome.verdict {
        // The verdict has counted them.
        Verdict::Open(counted) if counted.len() == open => {}
        Verdict::Open(_) => parts.push(format!("{} in all", text::count(open, "open problem"))),
        _ => parts.push(text::count(open, "open problem")),
    }
    if let Some(line) = &outcome.line
        && !line.subject.left_out.is_empty()
    {
        parts.push(format!(
            "{} left out",
            text::count(line.subject.left_out.len(), "file")
        ));
    }
    parts.extend(answers.iter().map(|recorded| recorded.whereabouts()));
    parts.join("; ")
}
