//! Roles: a paragraph that points a reviewer at one concern. They are instructions, so none comes from a repository.

use crate::error::{Error, Result, shown};
use crate::{files, user};
use extrev_policy::text;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

const BUILT_IN: [(&str, &str); 5] = [
    (
        "correctness",
        include_str!("../../prompts/roles/correctness.md"),
    ),
    ("security", include_str!("../../prompts/roles/security.md")),
    ("tests", include_str!("../../prompts/roles/tests.md")),
    ("release", include_str!("../../prompts/roles/release.md")),
    (
        "adversarial",
        include_str!("../../prompts/roles/adversarial.md"),
    ),
];
const MAX_BYTES: usize = 32 << 10;

#[derive(Clone, Debug)]
pub struct Role {
    pub name: String,
    pub text: String,
    /// `None` for one that is built in.
    pub file: Option<PathBuf>,
}

impl Role {
    pub fn folder() -> PathBuf {
        user::config_folder().join("roles")
    }

    pub fn names() -> BTreeSet<String> {
        let files = fs::read_dir(Self::folder()).into_iter().flatten().flatten();
        let own = files.filter_map(|file| {
            Some(
                file.file_name()
                    .to_string_lossy()
                    .strip_suffix(".md")?
                    .to_owned(),
            )
        });
        own.chain(BUILT_IN.map(|(name, _)| name.to_owned()))
            .collect()
    }

    /// The user's own file wins over a built-in role of the same name.
    pub fn named(name: &str) -> Result<Self> {
        let unknown = || {
            let (name, known) = (
                text::brief(name, 60),
                text::line(&Vec::from_iter(Self::names()).join(", ")),
            );
            Error::usage(format!(
                "there is no role {name:?}; choose from {known}, or add a file in {}",
                shown(Self::folder())
            ))
        };
        if name.is_empty()
            || name.len() > 40
            || !name
                .chars()
                .all(|c| c.is_alphanumeric() || "-_".contains(c))
        {
            return Err(Error::usage(format!(
                "{:?} is no role's name: use up to 40 letters, digits, - and _",
                text::brief(name, 60)
            )));
        }
        let file = Self::folder().join(format!("{name}.md"));
        let Some(bytes) = files::read(&file, 1 << 20)? else {
            let (_, text) = BUILT_IN
                .into_iter()
                .find(|(known, _)| *known == name)
                .ok_or_else(unknown)?;
            return Ok(Self {
                name: name.into(),
                text: text.into(),
                file: None,
            });
        };
        let text = text::decode(&bytes).and_then(|text| match text.trim().len() {
            0 => Err("is empty".into()),
            1..=MAX_BYTES => Ok(text),
            _ => Err("is larger than 32 KiB".into()),
        });
        let text =
            text.map_err(|fault| Error::usage(format!("the role {} {fault}", shown(&file))))?;
        Ok(Self {
            name: name.into(),
            text,
            file: Some(file),
        })
    }
}
