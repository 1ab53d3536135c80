//! What the hook tells its host. codex drops a block that comes with a key it does not know, so there are only these.

use crate::random;
use crate::run::Outcome;
use extrev_policy::fence::Fence;
use extrev_policy::text;
use extrev_record::ledger::Entry;
use serde::Serialize;

/// The reason goes into the agent's context.
const MAX_BLOCKERS: usize = 8;
const MAX_ITEM_BYTES: usize = 1000;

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

    pub(super) fn blocking(self, blockers: &[&Entry]) -> Self {
        let mut fence = Fence::open(random::nonce());
        for Entry {
            run_id, finding, ..
        } in blockers.iter().take(MAX_BLOCKERS)
        {
            let [title, place] =
                [&finding.title, &finding.place()].map(|field| text::brief(field, 200));
            let head = format!(
                "[{} {}] {title} (location: {place}; run {run_id})",
                finding.id, finding.severity
            );
            fence.item(&text::brief(
                &format!("{head}: {}", finding.description),
                MAX_ITEM_BYTES,
            ));
        }
        let reason = format!(
            "An external review of the uncommitted work has {} open. Check each against the code. Fix those that are \
             real; if one is wrong, tell the user why, and leave the decision to them. `extrev show RUN` has the whole \
             review.\n{}",
            text::count(blockers.len(), "blocking finding"),
            fence.close()
        );
        Self {
            decision: Some("block"),
            reason: Some(reason),
            ..self
        }
    }
}

/// Who reviewed, and what is open.
pub(super) fn summary(outcome: &Outcome) -> String {
    let done = Vec::from_iter(outcome.runs.iter().filter(|recorded| recorded.succeeded()));
    let by = Vec::from_iter(done.iter().map(|recorded| recorded.run().member())).join(" and ");
    let left_out = done
        .iter()
        .find_map(|recorded| recorded.run().subject.as_ref())
        .map(|subject| subject.left_out.len());
    let left_out = left_out
        .filter(|&files| files > 0)
        .map(|files| format!(", {} left out", text::count(files, "file")));
    format!(
        "{by} reviewed the uncommitted work: {}{}; {}",
        text::count(outcome.ledger.open().count(), "open finding"),
        left_out.unwrap_or_default(),
        Vec::from_iter(done.iter().map(|recorded| recorded.whereabouts())).join(", ")
    )
}
