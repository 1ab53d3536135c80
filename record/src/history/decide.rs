//! Changes one finding's disposition in a stored run, and no other byte of it.

use crate::run::Run;
use extrev_policy::finding::Disposition;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

const FIELDS: [&str; 2] = ["disposition", "disposition_reason"];

/// The index of the finding that `set-disposition` means by an id.
///
/// Correctless's script can repeat an id. One decision goes to one finding: the first without any.
pub fn finding_named(run: &Run, id: &str) -> Option<usize> {
    let named = run
        .findings
        .iter()
        .enumerate()
        .filter(|(_, finding)| finding.id == id);
    let (index, _) = named.min_by_key(|(_, finding)| finding.disposition.is_some())?;
    Some(index)
}

/// The run with this disposition, or with none, on the finding at `index`. `None` if that is no object.
pub fn decide(run: &str, index: usize, value: Option<Disposition>, reason: &str) -> Option<String> {
    let stored = finding_list(run).get(index)?.get();
    let members: Members = serde_json::from_str(stored).ok()?;
    let spelled = Value::from(value.map(Disposition::as_str)).to_string();
    let quoted = Value::from(reason).to_string();
    let has_reason = value.is_some() && !reason.is_empty();
    let decided = members.with([Some(&spelled), has_reason.then_some(&quoted)]);
    Some(splice(run, [(stored, decided)]))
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
    let list = finding_list(run).into_iter();
    list.filter_map(|raw| Some((raw.get(), serde_json::from_str(raw.get()).ok()?)))
        .collect()
}

fn finding_list(run: &str) -> Vec<&RawValue> {
    let list = serde_json::from_str::<Members>(run)
        .ok()
        .and_then(|run| run.get("findings"));
    list.and_then(|list| serde_json::from_str(list).ok())
        .unwrap_or_default()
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
