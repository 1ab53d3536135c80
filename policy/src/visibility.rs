//! Decides which of a project's files a reviewer may see. Paths are bytes, relative to the project's root.

use crate::refusal::Refusal;
use crate::secrets;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub const IGNORED: &str = "ignored by git";
pub const GIT: &str = "git's own folder";
pub const RECORDS: &str = "extrev's records";
pub const CONFIG: &str = "hidden by the project's config";
pub const OTHER_CONFIG: &str = "hidden by another project's config";
pub const WORKTREE: &str = "another git worktree";
pub const ENCRYPTED: &str = "encrypted in git";
pub const ARCHIVE: &str = "compressed, so it cannot be redacted";
pub const STEERING: &str = "would steer the reviewer's CLI";
pub const SUBMODULE: &str = "submodule";
pub const TOO_LARGE: &str = "larger than 8 MiB";
pub const UNREADABLE: &str = "not a readable file";

/// Patterns as in `.gitignore`, without negation: a repository may hide more, never less.
#[derive(Clone, Default)]
pub struct Patterns(GlobSet);

impl Patterns {
    pub fn new<'a>(
        key: &str,
        patterns: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, Refusal> {
        let refuse = |pattern: &str| {
            Refusal::new(
                key,
                format!("{pattern:?}"),
                "patterns as in .gitignore, without `!`",
            )
        };
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let bare = pattern.trim_end_matches('/');
            if bare.is_empty() || bare.starts_with('!') {
                return Err(refuse(pattern));
            }
            let anchored = if bare.contains('/') {
                bare.trim_start_matches("./").to_owned()
            } else {
                format!("**/{bare}")
            };
            for glob in [anchored.clone(), anchored + "/**"] {
                let glob = GlobBuilder::new(glob.trim_start_matches('/'))
                    .literal_separator(true)
                    .build();
                set.add(glob.map_err(|_| refuse(pattern))?);
            }
        }
        set.build()
            .map(Self)
            .map_err(|_| refuse("too many patterns"))
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        self.0.is_match(OsStr::from_bytes(path))
    }
}

#[derive(Clone, Default)]
pub struct Visibility {
    /// From the project's config, which may sit in a subfolder: the folder with a closing slash, and its patterns.
    pub project: (Vec<u8>, Patterns),
    /// The same from the configs of other projects in the same tree.
    pub others: Vec<(Vec<u8>, Patterns)>,
    /// From the user's config.
    pub user: Patterns,
    /// Files and folders that hold records, wherever an override put them.
    pub records: Vec<Vec<u8>>,
    /// Files that git keeps encrypted.
    pub encrypted: HashSet<Vec<u8>>,
    /// Files and folders named by `--show`.
    pub shown: Vec<Vec<u8>>,
}

/// Whether `path` is `folder` or lies in it.
pub fn is_within(path: &[u8], folder: &[u8]) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest[0] == b'/')
}

impl Visibility {
    /// Why a file that git does not ignore is withheld all the same.
    pub fn withheld(&self, path: &[u8]) -> Option<&'static str> {
        // `--show` cannot open git's folder: its config holds tokens, and `--history` gives the rest.
        if path
            .split(|&byte| byte == b'/')
            .any(|name| name.eq_ignore_ascii_case(b".git"))
        {
            return Some(GIT);
        }
        if self.shown.iter().any(|shown| shown == path) {
            return None;
        }
        let record = is_record(path) || self.records.iter().any(|records| is_within(path, records));
        // Showing a folder opens what is ignored in it, and not the keys that lie there.
        let reason = secrets::secret_name(path).or(record.then_some(RECORDS));
        let reason = reason.or(self.encrypted.contains(path).then_some(ENCRYPTED));
        reason.or_else(|| self.by_config(path))
    }

    /// Which config hides a file, if one does.
    pub fn by_config(&self, path: &[u8]) -> Option<&'static str> {
        let hides = |(folder, patterns): &(Vec<u8>, Patterns)| {
            path.strip_prefix(&folder[..])
                .is_some_and(|path| patterns.matches(path))
        };
        let reason = hides(&self.project).then_some(CONFIG);
        let reason = reason.or(self.others.iter().any(hides).then_some(OTHER_CONFIG));
        let reason = reason.or(self.user.matches(path).then_some("hidden by your config"));
        reason.filter(|_| !self.is_shown(path))
    }

    pub fn is_shown(&self, path: &[u8]) -> bool {
        self.shown.iter().any(|shown| is_within(path, shown))
    }
}

/// Whether a CLI obeys a file whatever its settings say. The searches of all three skip what the first two list, and
/// Gemini CLI does not start if it cannot parse the third.
pub fn steers_a_cli(path: &[u8]) -> bool {
    let path = std::path::Path::new(OsStr::from_bytes(path));
    [".ignore", ".rgignore", ".gemini/settings.json"]
        .iter()
        .any(|name| path.ends_with(name))
}

/// Whether a file is gzip, zip, xz, zstd, bzip2, 7z, RAR, or a pack or bundle of git's. A backup holds `.env` too.
pub fn is_archive(content: &[u8]) -> bool {
    const STARTS: [&[u8]; 9] = [
        b"\x1f\x8b\x08",
        b"PK\x03\x04",
        b"\xfd7zXZ\0",
        b"\x28\xb5\x2f\xfd",
        b"7z\xbc\xaf\x27\x1c",
        b"Rar!\x1a\x07",
        b"PACK\0\0\0",
        b"# v2 git bundle\n",
        b"# v3 git bundle\n",
    ];
    STARTS.iter().any(|start| content.starts_with(start))
        || (content.starts_with(b"BZh") && content.get(4..10) == Some(b"1AY&SY"))
}

/// Whether this is a page that `extrev view --export` wrote. It quotes findings and decisions.
pub fn is_exported_page(content: &[u8]) -> bool {
    const START: &str = "<!DOCTYPE html><html lang=\"en\"><head><meta charset=\"utf-8\">\
        <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; ";
    let head = &content[..content.len().min(1024)];
    let end_of_title = " · extrev</title><style>";
    head.starts_with(START.as_bytes())
        && memchr::memmem::find(head, end_of_title.as_bytes()).is_some()
}

fn is_record(path: &[u8]) -> bool {
    let names = || path.split(|&byte| byte == b'/');
    let last = names().next_back().unwrap_or_default();
    (names().any(|name| name == b".extrev") && !path.ends_with(b".extrev/config.json"))
        || (last.starts_with(b"external-review-")
            && !last.ends_with(b".sh")
            && !last.ends_with(b".md")
            && names().any(|name| name == b".correctless"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hiding(patterns: &[&str], shown: &[&str]) -> Visibility {
        Visibility {
            project: (
                Vec::new(),
                Patterns::new("hide", patterns.iter().copied()).unwrap(),
            ),
            shown: shown.iter().map(|path| path.as_bytes().to_vec()).collect(),
            records: vec![b"out/log.json".to_vec()],
            ..Visibility::default()
        }
    }

    #[test]
    fn secrets_git_and_records_are_withheld_at_any_depth() {
        let rules = hiding(&[], &[]);
        let records = [
            "a/.extrev/history.json",
            ".correctless/meta/external-review-history.json",
            "out/log.json",
        ];
        for path in ["a/b/.env", "sub/.git/config"].into_iter().chain(records) {
            assert!(rules.withheld(path.as_bytes()).is_some(), "{path}");
        }
        for path in [
            ".env.example",
            ".gitignore",
            ".extrev/config.json",
            ".correctless/specs/a.md",
            "out/log.json5",
        ] {
            assert_eq!(rules.withheld(path.as_bytes()), None, "{path}");
        }
    }

    #[test]
    fn a_project_may_hide_more_and_never_less() {
        let rules = hiding(&["*.sql", "/data/", "docs/hr"], &[]);
        let hidden = |path: &str| rules.withheld(path.as_bytes()) == Some(CONFIG);
        assert!(
            ["a/b.sql", "data/x/y", "docs/hr/a.md"]
                .into_iter()
                .all(hidden)
        );
        assert!(!["a/data/x", "a/docs/hr", "sql"].into_iter().any(hidden));
        assert!(Patterns::new("hide", ["!.env"]).is_err());
    }

    #[test]
    fn show_opens_a_secret_only_by_its_own_name_and_never_opens_git() {
        let rules = hiding(&["conf"], &["conf", "a/.env", ".git/config"]);
        assert_eq!(
            [rules.withheld(b"conf/app.toml"), rules.withheld(b"a/.env")],
            [None, None]
        );
        assert!(rules.withheld(b"conf/.env").is_some());
        assert_eq!(rules.withheld(b".git/config"), Some(GIT));
    }
}
