//! Decides which of a project's files a reviewer may see. Paths are bytes, relative to the project's root.

use crate::patterns::Patterns;
use crate::reason::Reason;
use crate::secrets;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// All the rules that withhold a file by its path.
#[derive(Clone, Default)]
pub struct Visibility {
    /// From the project's config, which may sit in a subfolder: the folder with a closing slash, and its patterns.
    pub project: (Vec<u8>, Patterns),
    /// The same from the configs of other projects in the same tree.
    pub others: Vec<(Vec<u8>, Patterns)>,
    /// From the configs of superprojects: the way from that project to this tree, with a closing slash, and its patterns.
    pub above: Vec<(Vec<u8>, Patterns)>,
    /// From the user's config.
    pub user: Patterns,
    /// Files and folders that hold records, wherever an override put them.
    pub records: Vec<Vec<u8>>,
    /// Repositories' own folders that have another name than `.git`.
    pub git_folders: HashSet<Vec<u8>>,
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
    /// Why a file that git does not ignore is withheld all the same. The path of a folder ends in a slash.
    pub fn withheld(&self, path: &[u8]) -> Option<Reason> {
        let name = path.strip_suffix(b"/").unwrap_or(path);
        // `--show` cannot open git's folder: its config holds tokens, and `--history` gives the rest.
        if self.git_folder_around(name).is_some() {
            return Some(Reason::GitFolder);
        }
        if self.is_shown_by_name(name) {
            return None;
        }
        // Showing a folder opens what is ignored in it, and not the keys that lie there.
        if let Some(kind) = secrets::secret_name(name) {
            return Some(Reason::SecretName(kind));
        }
        if is_record(name) || self.records.iter().any(|records| is_within(name, records)) {
            return Some(Reason::Records);
        }
        if self.encrypted.contains(name) {
            return Some(Reason::Encrypted);
        }
        self.by_config(path)
    }

    /// Which config hides a file, if one does. The path of a folder ends in a slash.
    pub fn by_config(&self, path: &[u8]) -> Option<Reason> {
        let hides = |(folder, patterns): &(Vec<u8>, Patterns)| {
            path.strip_prefix(&folder[..])
                .is_some_and(|path| patterns.matches(path))
        };
        let hides_from_above =
            |(way, patterns): &(Vec<u8>, Patterns)| patterns.matches(&[way, path].concat());
        if self.is_shown(path) {
            None
        } else if hides(&self.project) {
            Some(Reason::ProjectConfig)
        } else if self.others.iter().any(hides) || self.above.iter().any(hides_from_above) {
            Some(Reason::OtherConfig)
        } else if self.user.matches(path) {
            Some(Reason::UserConfig)
        } else {
            None
        }
    }

    /// The git folder that a path is or lies in.
    pub fn git_folder_around<'a>(&self, path: &'a [u8]) -> Option<&'a [u8]> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'/', path).chain([path.len()]) {
            let (folder, name) = (&path[..end], &path[start..end]);
            if name.eq_ignore_ascii_case(b".git") || self.git_folders.contains(folder) {
                return Some(folder);
            }
            start = end + 1;
        }
        None
    }

    /// Whether `--show` names this path, or a folder that holds it.
    pub fn is_shown(&self, path: &[u8]) -> bool {
        self.shown.iter().any(|shown| is_within(path, shown))
    }

    /// Whether `--show` names this very path.
    pub fn is_shown_by_name(&self, path: &[u8]) -> bool {
        self.shown.iter().any(|shown| shown == path)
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
        let hidden = |path: &str| rules.withheld(path.as_bytes()) == Some(Reason::ProjectConfig);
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
        assert_eq!(rules.withheld(b".git/config"), Some(Reason::GitFolder));
    }
}
