//! Borrowed pieces of a stored record. Correctless's `record` stores whatever it is given, so no type is an error.

use extrev_policy::text;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::marker::PhantomData;

/// A value of any type, decoded only when it is asked for.
#[derive(Clone, Copy, Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Text<'a> {
    /// A string's content, another value's JSON, or nothing for null. Untrusted.
    pub fn get(self) -> Cow<'a, str> {
        let json = self.0.map_or("", RawValue::get);
        match json
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
        {
            Some(escaped) if escaped.contains('\\') => {
                serde_json::from_str(json).map_or(escaped.into(), Cow::Owned)
            }
            plain => plain.unwrap_or(json).into(),
        }
    }

    /// As one line with no controls.
    pub fn line(self) -> String {
        text::line(&self.get())
    }

    pub fn parse<T: std::str::FromStr>(self) -> Option<T> {
        self.0.and_then(|_| self.get().parse().ok())
    }

    pub fn is_null(self) -> bool {
        self.0.is_none()
    }

    pub fn or(self, other: Self) -> Self {
        if self.get().is_empty() { other } else { self }
    }
}

/// An object's key. As bytes it is the quickest to read, and half a surrogate pair in it is no error.
#[derive(serde::Deserialize)]
#[serde(transparent)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, [u8]>);

/// What is read from an object or an array. Any other value gives the default.
pub trait Shape<'a>: Default {
    fn from_object<A: MapAccess<'a>>(object: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(object).map(|_| Self::default())
    }

    fn from_array<A: SeqAccess<'a>>(array: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(array).map(|_| Self::default())
    }
}

pub fn read<'a, T: Shape<'a>, D: Deserializer<'a>>(deserializer: D) -> Result<T, D::Error> {
    deserializer.deserialize_any(Lenient(PhantomData))
}

struct Lenient<T>(PhantomData<T>);

macro_rules! passed_over {
    ($($visit:ident($($kind:ty)?)),+) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<T, E> { Ok(T::default()) })+
    };
}

impl<'a, T: Shape<'a>> Visitor<'a> for Lenient<T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("JSON")
    }

    passed_over!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_map<A: MapAccess<'a>>(self, object: A) -> Result<T, A::Error> {
        T::from_object(object)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, array: A) -> Result<T, A::Error> {
        T::from_array(array)
    }
}

/// An array's items, with no spare capacity.
#[derive(Default)]
pub struct List<T>(Box<[T]>);

impl<T> std::ops::Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'a, T: Deserialize<'a> + Default> Shape<'a> for List<T> {
    fn from_array<A: SeqAccess<'a>>(mut array: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| array.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl<'a, T: Deserialize<'a> + Default> Deserialize<'a> for List<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        read(deserializer)
    }
}

/// Declares the fields to read from an object: first those that are [`Text`], then the nested ones.
/// Of two equal keys the last counts, as it does for `jq`.
macro_rules! object {
    ($(#[$meta:meta])* $name:ident { $($text:ident),+ $(; $($nested:ident: $kind:ty),+)? }) => {
        $(#[$meta])*
        #[derive(Default)]
        pub struct $name<'a> { $(pub $text: Text<'a>,)+ $($(pub $nested: $kind,)+)? }

        impl<'a> $crate::query::stored::Shape<'a> for $name<'a> {
            fn from_object<A: serde::de::MapAccess<'a>>(mut object: A) -> Result<Self, A::Error> {
                let mut read = Self::default();
                while let Some($crate::query::stored::Key(key)) = object.next_key()? {
                    match &*key {
                        $(key if key == stringify!($text).as_bytes() => read.$text = object.next_value()?,)+
                        $($(key if key == stringify!($nested).as_bytes() => read.$nested = object.next_value()?,)+)?
                        _ => drop(object.next_value::<serde::de::IgnoredAny>()?),
                    }
                }
                Ok(read)
            }
        }

        impl<'a> serde::Deserialize<'a> for $name<'a> {
            fn deserialize<D: serde::Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::query::stored::read(deserializer)
            }
        }
    };
}
pub(super) use object;
