//! Rewrites JSON in canonical form in one pass, without building a tree.

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use std::borrow::Cow;
use std::ops::Range;

/// Keys sorted, no spaces, and one spelling for each string and number. A repeated key is refused.
///
/// `each` sees every object once it is complete, and may take members out of it.
pub fn canonical_with(json: &str, each: &mut dyn FnMut(Object)) -> serde_json::Result<Vec<u8>> {
    let mut out = Vec::with_capacity(2 * json.len());
    let mut reader = serde_json::Deserializer::from_str(json);
    Writer {
        out: &mut out,
        depth: 0,
        under: "",
        each,
    }
    .deserialize(&mut reader)?;
    reader.end().map(|()| out)
}

pub struct Object<'a, 'de> {
    /// How many objects and arrays are around it.
    pub depth: usize,
    /// The key of the outermost object under which it lies.
    pub under: &'a str,
    text: &'a [u8],
    members: &'a mut Vec<Member<'de>>,
}

struct Member<'de> {
    key: Cow<'de, str>,
    whole: Range<usize>,
    value_at: usize,
}

impl<'a> Object<'a, '_> {
    /// A member's value, as canonical JSON.
    pub fn get(&self, key: &str) -> Option<&'a str> {
        let member = self.members.iter().find(|member| member.key == key)?;
        str::from_utf8(&self.text[member.value_at..member.whole.end]).ok()
    }

    pub fn take(&mut self, key: &str) -> Option<&'a str> {
        self.get(key)
            .inspect(|_| self.members.retain(|member| member.key != key))
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    depth: usize,
    under: &'a str,
    each: &'a mut dyn FnMut(Object),
}

impl Writer<'_> {
    fn inner<'b>(&'b mut self, key: &'b str) -> Writer<'b> {
        let under = if self.depth == 0 { key } else { self.under };
        Writer {
            out: self.out,
            depth: self.depth + 1,
            under,
            each: self.each,
        }
    }

    fn scalar<E: de::Error>(self, scalar: impl serde::Serialize) -> Result<(), E> {
        serde_json::to_writer(self.out, &scalar).map_err(E::custom)
    }

    /// Ends a list whose items are each followed by a comma.
    fn close(&mut self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for Writer<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident($kind:ty)),+) => {
        $(fn $visit<E: de::Error>(self, scalar: $kind) -> Result<(), E> { self.scalar(scalar) })+
    };
}

impl<'de> Visitor<'de> for Writer<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("JSON")
    }

    scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_str(&str)
    );

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.scalar(())
    }

    /// JavaScript and some versions of jq write 5.0 as 5.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        if number.fract() == 0.0 && number.abs() < 1e15 {
            self.scalar(number as i64)
        } else {
            self.scalar(number)
        }
    }

    /// A string can be borrowed only if it has no escape, and then it needs none.
    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<(), E> {
        [b"\"", text.as_bytes(), b"\""]
            .iter()
            .for_each(|part| self.out.extend_from_slice(part));
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> Result<(), A::Error> {
        self.out.push(b'[');
        while seq.next_element_seed(self.inner(""))?.is_some() {
            self.out.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let (start, mut members) = (self.out.len(), Vec::with_capacity(16));
        while let Some(Key(key)) = map.next_key()? {
            let key_at = self.out.len();
            match &key {
                Cow::Borrowed(key) => self.inner("").visit_borrowed_str::<A::Error>(key)?,
                Cow::Owned(key) => self.inner("").scalar::<A::Error>(key)?,
            }
            self.out.push(b':');
            let value_at = self.out.len();
            map.next_value_seed(self.inner(&key))?;
            members.push(Member {
                key,
                whole: key_at..self.out.len(),
                value_at,
            });
        }
        members.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        if members.windows(2).any(|pair| pair[0].key == pair[1].key) {
            return Err(de::Error::custom("duplicate key"));
        }
        (self.each)(Object {
            depth: self.depth,
            under: self.under,
            text: self.out,
            members: &mut members,
        });
        let unsorted = start..self.out.len();
        self.out.push(b'{');
        for member in members {
            self.out.extend_from_within(member.whole);
            self.out.push(b',');
        }
        self.close(b'}');
        self.out.drain(unsorted);
        Ok(())
    }
}
