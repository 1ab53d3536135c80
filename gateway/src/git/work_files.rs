//! Asks git about files of the work tree: which filter each has, and under which id it would be stored.

use super::{Git, failure};
use crate::error::Result;
use std::collections::HashMap;

/// Whether git converts a file before it takes its id.
#[derive(Clone, Copy)]
pub enum Conversion {
    /// Line ends, `ident` and `working-tree-encoding`, as on `git add`.
    AsOnAdd,
    /// The bytes as they are.
    None,
}

impl Git {
    /// The same git with every filter turned off. It can start no program, and fails where a filter is required.
    pub fn without_filters(&self) -> Result<Self> {
        let keys = r"^filter\..*\.(clean|process|required)$";
        let keys = self.line(&["config", "--name-only", "--get-regexp", keys])?;
        let mut git = self.clone();
        for key in keys.unwrap_or_default().lines() {
            let off = if key.ends_with(".required") {
                "false"
            } else {
                ""
            };
            git = git.with(format!("{key}={off}"));
        }
        Ok(git)
    }

    /// The name of the filter of each path that has one. The paths need not exist.
    pub fn filters(&self, paths: &[&[u8]]) -> Result<HashMap<Vec<u8>, String>> {
        const ARGS: [&str; 4] = ["check-attr", "-z", "--stdin", "filter"];
        if paths.is_empty() {
            return Ok(HashMap::new());
        }
        let mut input = paths.join(&0);
        input.push(0);
        let output = match self.feed(&ARGS, &input) {
            // Some versions give up at an attributes file that a partial clone lacks. The files under it are absent too.
            Err(error) if error.message.contains("promisor") => {
                self.without_index().feed(&ARGS, &input)?
            }
            output => output?,
        };
        // A value can be empty, so no field may be skipped.
        let fields: Vec<_> = output.split(|&byte| byte == 0).collect();
        let (answers, _) = fields.as_chunks::<3>();
        if answers.len() != paths.len() {
            return Err(failure(&ARGS, "it left out a file"));
        }
        let mut filters = HashMap::new();
        for [path, _, value] in answers {
            if !matches!(*value, b"unspecified" | b"unset" | b"set") {
                filters.insert(path.to_vec(), String::from_utf8_lossy(value).into_owned());
            }
        }
        Ok(filters)
    }

    /// The id that each of these regular files would be stored under.
    pub fn ids_of_files(&self, paths: &[&[u8]], conversion: Conversion) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let args: &[&str] = match conversion {
            Conversion::AsOnAdd => &["hash-object", "--stdin-paths"],
            Conversion::None => &["hash-object", "--stdin-paths", "--no-filters"],
        };
        let input: String = paths.iter().map(|path| quoted_line(path)).collect();
        let output = self.feed(args, input.as_bytes())?;
        let output = String::from_utf8_lossy(&output);
        let ids: Vec<_> = output.lines().map(str::to_owned).collect();
        if ids.len() != paths.len() {
            return Err(failure(args, "it left out a file"));
        }
        Ok(ids)
    }

    /// The id that these bytes would be stored under.
    pub fn id_of(&self, bytes: &[u8]) -> Result<String> {
        let id = self.feed(&["hash-object", "--stdin"], bytes)?;
        Ok(String::from_utf8_lossy(&id).trim_end().to_owned())
    }
}

/// A path as git quotes it, since `--stdin-paths` has no `-z`.
fn quoted_line(path: &[u8]) -> String {
    let mut line = String::from('"');
    for &byte in path {
        if byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\') {
            line.push(char::from(byte));
        } else {
            line.push_str(&format!("\\{byte:03o}"));
        }
    }
    line + "\"\n"
}
