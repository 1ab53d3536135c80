//! JSON that holds credentials. Its strings are wiped on drop, and no error quotes it.

use crate::error::{Error, Result, shown};
use crate::files;
use serde_json::Value;
use std::path::Path;
use zeroize::{Zeroize, Zeroizing};

pub struct Stored(pub Value);

impl Stored {
    /// Null if there is no such file.
    pub fn read(path: &Path) -> Result<Self> {
        let Some(bytes) = files::read(path, 4 << 20)?.map(Zeroizing::new) else {
            return Ok(Self(Value::Null));
        };
        let parsed = serde_json::from_slice::<Value>(
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes),
        );
        let malformed = || {
            Error::usage(format!(
                "{} is not a JSON object; sign in again, or mend it",
                shown(path)
            ))
        };
        parsed
            .ok()
            .filter(Value::is_object)
            .map(Self)
            .ok_or_else(malformed)
    }

    /// The string at a JSON pointer, unless it is empty.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        self.0
            .pointer(pointer)?
            .as_str()
            .filter(|text| !text.is_empty())
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

pub fn wipe(value: &mut Value) {
    match value {
        Value::String(text) => text.zeroize(),
        Value::Array(items) => items.iter_mut().for_each(wipe),
        Value::Object(fields) => fields.values_mut().for_each(wipe),
        _ => {}
    }
}
