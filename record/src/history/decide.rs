//! Changes one finding's disposition in a stored run, and no other byte of it.

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

const FIELDS: [&str; 2] = ["disposition", "disposition_reason"];

/// The run with this disposition. `None` if it has no such finding.
pub fn decide(run: &str, finding: &str, value: &str, reason: &str) -> Option<String> {
    let is_named = |(_, members): &(_, Members)| {
        members
            .get("id")
            .and_then(|id| serde_json::from_str::<String>(id).ok())
            .is_some_and(|id| id == finding)
    };
    // Correctless's script can repeat an id. One decision goes to one finding: the first without any.
    let is_decided =
        |(_, members): &(_, Members)| members.get(FIELDS[0]).is_some_and(|value| value != "null");
    let (stored, members) = findings(run)
        .into_iter()
        .filter(is_named)
        .min_by_key(is_decided)?;
    let [value, quoted] = [value, reason].map(|text| Value::from(text).to_string());
    Some(splice(
        run,
        [(
            stored,
            members.with([Some(&value), (!reason.is_empty()).then_some(&quoted)]),
        )],
    ))
}

/// `ours`, with the disposition of `theirs` on each finding whose place `prefer_theirs` picks.
pub(super) fn combine(ours: &str, theirs: &str, prefer_theirs: impl Fn(usize) -> bool) -> String {
    let pairs = findings(ours)
        .into_iter()
        .zip(findings(theirs))
        .enumerate()
        .filter(|(at, _)| prefer_theirs(*at));
    splice(
        ours,
        pairs.map(|(_, ((stored, ours), (_, theirs)))| {
            (stored, ours.with(FIELDS.map(|key| theirs.get(key))))
        }),
    )
}

fn findings(run: &str) -> Vec<(&str, Members<'_>)> {
    let list = serde_json::from_str::<Members>(run)
        .ok()
        .and_then(|run| run.get("findings"));
    let list: Vec<&RawValue> = list
        .and_then(|list| serde_json::from_str(list).ok())
        .unwrap_or_default();
    list.iter()
        .filter_map(|raw| Some((raw.get(), serde_json::from_str(raw.get()).ok()?)))
        .collect()
}

/// Replaces slices of `whole`, given in order.
fn splice<'a>(whole: &str, changes: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (old, new) in changes {
        let at = old.as_ptr().addr() - whole.as_ptr().addr();
        out.extend([&whole[done..at], &new]);
        done = at + old.len();
    }
    out + &whole[done..]
}

/// An object with its values unparsed and any repeated key kept, since dropping one would hide it from `verify`.
struct Members<'a>(Vec<(String, &'a str)>);

impl<'a> Members<'a> {
    fn get(&self, key: &str) -> Option<&'a str> {
        self.0
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| *value)
    }

    /// As JSON, with new values for [`FIELDS`].
    fn with(mut self, values: [Option<&'a str>; 2]) -> String {
        for (key, value) in FIELDS.into_iter().zip(values) {
            let at = self.0.iter().rposition(|(name, _)| name == key);
            let place = at.map_or(self.0.len()..self.0.len(), |at| at..at + 1);
            self.0.splice(place, value.map(|value| (key.into(), value)));
        }
        let members = self
            .0
            .into_iter()
            .map(|(key, value)| format!("{}:{value}", Value::from(key)));
        format!("{{{}}}", Vec::from_iter(members).join(","))
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}
