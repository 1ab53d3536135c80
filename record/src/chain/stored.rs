//! What verification needs of one stored record. Each is read on its own, so many can be read at once.

use super::{Event, Fault, Harm, Link, disposition_of};
use crate::history::mentioning;
use extrev_policy::{hash, json};
use serde_json::Value;
use serde_json::value::RawValue;

pub struct StoredLink {
    /// What it claims, if it has the form of a link.
    pub link: Option<Link>,
    pub computed_hash: String,
}

impl StoredLink {
    pub fn read(stored: &str) -> Self {
        let canonical = json::canonical_with(stored, &mut |mut object| {
            if object.depth == 0 {
                object.take("hash");
            }
        });
        let computed_hash = canonical.map_or_else(|_| hash::of(stored), hash::of);
        Self {
            link: serde_json::from_str(stored).ok(),
            computed_hash,
        }
    }

    pub fn intact(&self) -> Option<&Link> {
        self.link
            .as_ref()
            .filter(|link| link.hash == self.computed_hash)
    }
}

#[derive(Default)]
pub struct StoredRun {
    pub run_id: String,
    pub digest: String,
    /// Two parsers could read it differently, as with a repeated key.
    pub ambiguous: bool,
    /// It has a field that Correctless's script never writes.
    pub(super) by_extrev: bool,
    /// Each finding's id, and its disposition as [`spelled`].
    pub(crate) decisions: Vec<(String, String)>,
}

impl StoredRun {
    pub fn read(stored: &str) -> Self {
        let mut run = Self::default();
        let name =
            |json: Option<&str>| serde_json::from_str(json.unwrap_or_default()).unwrap_or_default();
        let canonical = json::canonical_with(stored, &mut |mut object| match (
            object.depth,
            object.under,
        ) {
            (0, _) => {
                (run.run_id, run.by_extrev) =
                    (name(object.get("run_id")), object.get("kind").is_some())
            }
            (2, "findings") => {
                let fields = ["disposition", "disposition_reason"]
                    .map(|key| object.take(key).unwrap_or_default());
                run.decisions
                    .push((name(object.get("id")), fields.concat()));
            }
            _ => {}
        });
        match canonical {
            Ok(canonical) => Self {
                digest: hash::of(canonical),
                ..run
            },
            Err(_) => {
                let run_id = crate::run::Run::from_stored(stored).run_id;
                Self {
                    run_id,
                    digest: hash::of(stored),
                    ambiguous: true,
                    ..Self::default()
                }
            }
        }
    }

    /// The fault, if a finding's disposition is not what its last link says. No link means no disposition.
    pub(super) fn forged(&self, finding: &str, last: Option<&Link>) -> Option<Fault> {
        // Correctless's script can repeat an id, and a link then speaks of one of those findings.
        let found = || {
            self.decisions
                .iter()
                .filter(|(id, _)| id == finding)
                .map(|(_, found)| found.as_str())
        };
        let expected = spelled(last);
        found().all(|found| found != expected).then(|| {
            let state = [
                last.map_or("", |link| &link.hash),
                found().next().unwrap_or_default(),
            ];
            Fault::new(Harm::Forged, &self.run_id, &disposition_of(finding), &state)
        })
    }
}

/// The canonical JSON of the `disposition` and `disposition_reason` that a link calls for, run together.
pub(crate) fn spelled(link: Option<&Link>) -> String {
    match link.map(|link| &link.event) {
        Some(Event::Disposition {
            value: Some(value),
            reason,
            ..
        }) if reason.is_empty() => {
            format!("\"{value}\"")
        }
        Some(Event::Disposition {
            value: Some(value),
            reason,
            ..
        }) => {
            format!("\"{value}\"{}", Value::from(reason.as_str()))
        }
        _ => "null".into(),
    }
}

/// What must be chained before a finding's disposition is replaced, so that a forged one is not hidden by that.
pub fn overwritten(chain: &[&RawValue], stored: &str, finding: &str) -> Option<Event> {
    let run = StoredRun::read(stored);
    let links = mentioning(chain, &run.run_id)
        .filter_map(|(_, raw)| serde_json::from_str::<Link>(raw.get()).ok());
    let links: Vec<_> = links
        .filter(|link| link.event.run_id() == run.run_id)
        .collect();
    let last = links.iter().rfind(
        |link| matches!(&link.event, Event::Disposition { finding: id, .. } if id == finding),
    );
    let is_chained = links
        .iter()
        .any(|link| matches!(link.event, Event::Run { .. } | Event::Adopted { .. }));
    let fault = run
        .forged(finding, last)
        .filter(|_| !run.ambiguous && (is_chained || last.is_some()))?;
    Some(Event::Overwritten {
        run_id: run.run_id,
        finding: finding.into(),
        fault: fault.id,
    })
}
