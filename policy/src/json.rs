//! JSON that reads the same to every parser, and its canonical form.

mod canonical;

pub use canonical::{Object, canonical_with};

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};

/// Parses JSON and refuses a repeated key, on which two parsers can disagree. Nesting is limited to 128 levels.
pub fn strict(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).map(|Strict(value)| value)
}

/// Keys sorted and no spaces, so that reformatting a file does not change its hash.
pub fn canonical(value: Value) -> String {
    let text = value.to_string();
    canonical_with(&text, &mut |_| ())
        .map_or(text, |bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// For `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub struct Strict(pub Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Strict)
    }
}

struct StrictVisitor;

macro_rules! scalars {
    ($($visit:ident($kind:ty)),+) => {
        $(fn $visit<E>(self, scalar: $kind) -> Result<Value, E> { Ok(scalar.into()) })+
    };
}

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("JSON")
    }

    scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = seq.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some((key, Strict(value))) = access.next_entry::<String, Strict>()? {
            match object.entry(key) {
                Entry::Vacant(slot) => slot.insert(value),
                Entry::Occupied(_) => return Err(de::Error::custom("duplicate key")),
            };
        }
        Ok(object.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duplicate_key_is_refused_at_any_depth_and_in_any_spelling() {
        assert!(strict(br#"{"a":[{"b":1,"c":2}]}"#).is_ok());
        assert!(
            strict(br#"{"a":[{"b":1,"\u0062":2}]}"#)
                .unwrap_err()
                .to_string()
                .contains("duplicate key")
        );
    }

    #[test]
    fn formatting_and_key_order_do_not_change_the_canonical_form() {
        let value = strict(br#"{ "b": [ {"y": null, "x": "\u00e9"} ], "a": -1 }"#).unwrap();
        assert_eq!(canonical(value), r#"{"a":-1,"b":[{"x":"é","y":null}]}"#);
        let respelled = canonical_with(
            r#"{"\u0062": [5.0, 1e2, 0.50, "\/\u000a"], "a\"": {}}"#,
            &mut |_| (),
        );
        assert_eq!(respelled.unwrap(), br#"{"a\"":{},"b":[5,100,0.5,"/\n"]}"#);
    }
}
