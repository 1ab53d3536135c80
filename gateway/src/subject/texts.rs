//! The text of files before and after a subject, in which to look for code that a reviewer quoted.

use super::{Body, Subject};
use crate::error::Result;
use crate::git::{Git, Object};
use crate::snapshot::Version;
use crate::snapshot::content::{self, Content, MAX_FILE_BYTES};
use crate::workspace::Workspace;
use extrev_policy::text;
use std::collections::BTreeMap;

/// Both versions of a file, as they are stored. `None` where there is no such file.
pub struct Texts<'a> {
    pub old: Option<&'a [u8]>,
    pub new: Option<&'a [u8]>,
}

impl Subject {
    /// The files that are shown to a reviewer, by name. A document has no old version.
    pub fn texts(&self) -> BTreeMap<String, Texts<'_>> {
        let mut texts = BTreeMap::new();
        match &self.body {
            Body::Document(document) => {
                let new = Some(document.text.as_bytes());
                texts.insert(document.name.clone(), Texts { old: None, new });
            }
            Body::Change(change) => {
                for (path, new) in &change.files.after {
                    let old = change.files.before[path].as_ref().map(Content::bytes);
                    let new = new.as_ref().map(Content::bytes);
                    texts.insert(text::path(path), Texts { old, new });
                }
            }
        }
        texts
    }

    /// Calls `each` with those of the files that exist in the subject's version of the project.
    pub fn read_files(
        &self,
        workspace: &Workspace,
        paths: &[&str],
        each: &mut dyn FnMut(&str, &[u8]),
    ) -> Result<()> {
        let revision = match &self.version {
            Version::WorkTree => {
                for path in paths {
                    if let Ok(Some(found)) = content::read(&workspace.tree, path.as_bytes()) {
                        each(path, found.bytes());
                    }
                }
                return Ok(());
            }
            _ if paths.is_empty() => return Ok(()),
            Version::Index => ":0",
            Version::Commit(commit) => commit,
        };
        let names = Vec::from_iter(paths.iter().map(|path| format!("{revision}:{path}")));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        Git::new(&workspace.tree)?.objects(&names, MAX_FILE_BYTES, &mut |at, object| {
            if let Object::Content(bytes) = object {
                each(paths[at], bytes);
            }
        })
    }
}
