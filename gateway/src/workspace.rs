//! Finds the project from any of its folders: its root, its config, and where its records go.

use crate::error::{Context, Error, Result, shown};
use crate::git::pointer;
use crate::history::Journal;
use crate::{files, user};
use extrev_policy::config::{self, Config};
use std::env;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

/// A folder that holds one of these is a project.
pub const MARKS: [&str; 2] = [".correctless", ".extrev"];
/// The folders by which other tools know their workspaces, and the tools' names.
const OTHER_TOOLS: [(&str, &str); 4] = [
    (".jj", "jj"),
    (".hg", "Mercurial"),
    (".sl", "Sapling"),
    (".svn", "Subversion"),
];
const CORRECTLESS: [&str; 3] = [
    ".correctless/config/workflow-config.json",
    ".correctless/meta/external-review-history.json",
    ".correctless/artifacts",
];
const STANDALONE: [&str; 3] = [
    ".extrev/config.json",
    ".extrev/history.json",
    ".extrev/artifacts",
];

#[derive(Clone, Debug)]
pub struct Workspace {
    /// Holds `.correctless/` or `.extrev/`. Canonical.
    pub root: PathBuf,
    /// What the snapshot copies: the git work tree around `root`, or `root` itself.
    pub tree: PathBuf,
    pub is_repository: bool,
    pub is_correctless: bool,
    /// The folder that the project was found from.
    start: PathBuf,
    config: PathBuf,
    history: PathBuf,
    artifacts: PathBuf,
}

impl Workspace {
    pub fn find(config: Option<&Path>) -> Result<Self> {
        let mut workspace = Self::around(&env::current_dir().step("find the current folder")?)?;
        let named = |variable| {
            env::var_os(variable)
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
        };
        let overrides = [
            (
                &mut workspace.config,
                config
                    .map(Path::to_owned)
                    .or_else(|| named("CORRECTLESS_CONFIG")),
            ),
            (&mut workspace.history, named("CORRECTLESS_HISTORY")),
            (&mut workspace.artifacts, named("CORRECTLESS_ARTIFACTS")),
        ];
        for (place, path) in overrides {
            if let Some(path) = path {
                *place = path::absolute(&path).at("resolve", &path)?;
            }
        }
        Ok(workspace)
    }

    /// The project around a folder, with no overrides.
    pub fn around(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().at("resolve", folder)?;
        let root = root_around(&folder).to_owned();
        Ok(Self::with_root(root, folder))
    }

    /// The project whose root is this very folder, with no overrides.
    pub fn rooted_at(root: &Path) -> Result<Self> {
        let root = root.canonicalize().at("resolve", root)?;
        Ok(Self::with_root(root.clone(), root))
    }

    fn with_root(root: PathBuf, start: PathBuf) -> Self {
        let top = checkout_around(&root);
        let is_correctless = has(&root, ".correctless");
        let places = if is_correctless {
            CORRECTLESS
        } else {
            STANDALONE
        };
        let [config, history, artifacts] = places.map(|place| root.join(place));
        let mut workspace = Self {
            tree: top.unwrap_or(&root).to_owned(),
            is_repository: top.is_some(),
            is_correctless,
            root,
            start,
            config,
            history,
            artifacts,
        };
        workspace.keep_earlier_history();
        workspace
    }

    /// Another tool's workspace in which extrev was started, and which is no git work tree: the tool and the folder.
    pub fn foreign_checkout(&self) -> Option<(&'static str, &Path)> {
        let home = user::home();
        for folder in self.start.ancestors() {
            if home.starts_with(folder) || pointer::is_checkout(folder) {
                break;
            }
            for (mark, tool) in OTHER_TOOLS {
                if folder.join(mark).is_dir() {
                    return Some((tool, folder));
                }
            }
        }
        None
    }

    /// Correctless's `setup`, or a folder made to look like its work, must not put earlier records out of sight.
    fn keep_earlier_history(&mut self) {
        let (earlier, is_written) = (self.root.join(STANDALONE[1]), |history: &Path| {
            Journal::of(history).path.exists()
        });
        if self.is_correctless && is_written(&earlier) && !is_written(&self.history) {
            self.history = earlier;
        }
    }

    /// Where the project has a history in both usual places, the one that is not in use.
    pub fn unused_history(&self) -> Option<PathBuf> {
        /// Correctless's `setup` leaves a shorter one.
        const SMALLEST_WITH_A_RUN: u64 = 32;
        let [one, other] = [STANDALONE[1], CORRECTLESS[1]].map(|path| self.root.join(path));
        let unused = if self.history == one {
            other
        } else {
            (self.history == other).then_some(one)?
        };
        unused
            .metadata()
            .is_ok_and(|found| found.len() >= SMALLEST_WITH_A_RUN)
            .then_some(unused)
    }

    pub fn refuse_home(&self) -> Result<()> {
        if user::home().starts_with(&self.tree) {
            let tree = shown(&self.tree);
            return Err(Error::usage(format!(
                "{tree} is or holds your home folder; run extrev in a project's folder"
            )));
        }
        Ok(())
    }

    pub fn config_file(&self) -> Result<&Path> {
        self.without_links(&self.config)
    }

    pub fn history_file(&self) -> Result<&Path> {
        self.without_links(&self.history)
    }

    pub fn artifacts_folder(&self) -> Result<&Path> {
        self.without_links(&self.artifacts)
    }

    /// The records that lie inside the tree, relative to it.
    pub fn records(&self) -> Vec<Vec<u8>> {
        // Correctless keeps other files in its artifacts folder, and extrev's there are known by their names.
        let artifacts =
            (self.artifacts != self.root.join(CORRECTLESS[2])).then_some(&self.artifacts);
        let records = [Some(&self.history), artifacts].into_iter().flatten();
        records
            .filter_map(|path| self.relative(&path.canonicalize().ok()?))
            .filter(|path| !path.is_empty())
            .collect()
    }

    /// A path inside the tree, relative to it.
    pub fn relative(&self, path: &Path) -> Option<Vec<u8>> {
        Some(
            path.strip_prefix(&self.tree)
                .ok()?
                .as_os_str()
                .as_bytes()
                .to_vec(),
        )
    }

    /// A link of the repository's own on the way to `path`. Links elsewhere are the user's.
    pub fn link_on_the_way<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let in_tree = |link: &Path| {
            link.parent()
                .and_then(|p| p.canonicalize().ok())
                .is_some_and(|p| p.starts_with(&self.tree))
        };
        path.ancestors()
            .find(|part| part.is_symlink() && in_tree(part))
    }

    pub fn without_links<'a>(&self, path: &'a Path) -> Result<&'a Path> {
        let Some(link) = self.link_on_the_way(path) else {
            return Ok(path);
        };
        let link = shown(link);
        Err(Error::usage(format!(
            "{link} is a link, which extrev does not follow; put a real file or folder there"
        )))
    }

    /// `None` if the project has no config.
    pub fn config(&self) -> Result<Option<Config>> {
        let path = self.config_file()?;
        let (config, standalone) = (read_config(path)?, self.root.join(STANDALONE[0]));
        // In both cases, going on would show a reviewer the files that the user believes to be hidden.
        if config.is_none()
            && ![&standalone, &self.root.join(CORRECTLESS[0])].contains(&&self.config)
        {
            return Err(Error::usage(format!(
                "the config {} does not exist; check the path",
                shown(path)
            )));
        }
        if self.config == self.root.join(CORRECTLESS[0])
            && let Some(unused) = read_config(self.without_links(&standalone)?)?
            && !config.clone().unwrap_or_default().hides_all_of(&unused)
        {
            let (unused, used) = (shown(standalone), shown(path));
            return Err(Error::usage(format!(
                "{unused} is not used beside .correctless/; move its workflow.external_review_hide to {used}"
            )));
        }
        Ok(config)
    }

    /// Changes the config under a lock, and writes it atomically.
    pub fn edit_config(&self, edit: impl FnOnce(&mut Config) -> Result<()>) -> Result<()> {
        let path = self.config_file()?;
        let folder = path.parent().unwrap_or(&self.root);
        self.create_folder(folder)?;
        let _lock = files::hold(File::open(folder).at("open", folder)?, folder)?;
        let mut config = read_config(path)?.unwrap_or_default();
        edit(&mut config)?;
        files::replace(path, config.to_file(), 0o666)
    }

    /// Makes a folder for records. In `.extrev/`, git then ignores all but the config.
    pub fn create_folder(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).at("create", folder)?;
        let own = self.root.join(".extrev");
        if folder.starts_with(&own) {
            // It fails where the file exists, and a user who wants the history tracked may have changed it.
            let _ = files::create(&own.join(".gitignore"), "*\n!config.json\n");
        }
        Ok(())
    }
}

/// A folder and those around it. A repository of dotfiles must not turn every folder in the home into one project.
fn upwards(folder: &Path) -> impl Iterator<Item = &Path> {
    let home = user::home();
    folder
        .ancestors()
        .take_while(move |candidate| !home.starts_with(candidate))
}

fn checkout_around(folder: &Path) -> Option<&Path> {
    upwards(folder).find(|candidate| pointer::is_checkout(candidate))
}

fn root_around(folder: &Path) -> &Path {
    let is_marked = |candidate: &&Path| MARKS.iter().any(|mark| has(candidate, mark));
    let Some(top) = checkout_around(folder) else {
        // Here the root is also what gets copied, so it is never looked for beyond the nearest mark.
        return upwards(folder).find(is_marked).unwrap_or(folder);
    };
    let in_checkout = folder
        .ancestors()
        .take_while(|candidate| candidate.starts_with(top));
    let roots: Vec<_> = in_checkout.filter(is_marked).collect();
    // An empty folder with a mark's name must not put the records of the project around it out of sight.
    for root in &roots {
        if has_journal(root) {
            return root;
        }
        if has_config_or_history(root) {
            break;
        }
    }
    roots.first().copied().unwrap_or(top)
}

fn has(folder: &Path, name: &str) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}

fn has_journal(root: &Path) -> bool {
    [STANDALONE, CORRECTLESS]
        .iter()
        .any(|[_, history, _]| Journal::of(&root.join(history)).path.exists())
}

fn has_config_or_history(root: &Path) -> bool {
    [STANDALONE, CORRECTLESS]
        .iter()
        .any(|[config, history, _]| has(root, config) || has(root, history))
}

/// The folder, empty or with a closing slash, of the project whose config is at this path.
pub fn project_of(config: &[u8]) -> Option<&[u8]> {
    let mut folders = [CORRECTLESS[0], STANDALONE[0]]
        .into_iter()
        .filter_map(|name| config.strip_suffix(name.as_bytes()));
    folders.find(|folder| folder.is_empty() || folder.ends_with(b"/"))
}

fn read_config(path: &Path) -> Result<Option<Config>> {
    let malformed = |fault| Error::usage(format!("{} {fault}", shown(path)));
    files::read(path, config::MAX_BYTES)?
        .map(|bytes| Config::parse(&bytes).map_err(malformed))
        .transpose()
}
