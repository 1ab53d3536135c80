//! `--history`: a `.git` in the snapshot that borrows the repository's objects and has none of its config.

use super::Snapshot;
use crate::error::{Context, Error, Result};
use crate::files;
use crate::git::{Git, as_path};
use crate::workspace::Workspace;
use std::os::unix::ffi::OsStrExt;

impl Snapshot {
    /// Objects are not redacted, so only the broker stands between an old secret and the vendor.
    pub fn add_history(&mut self, workspace: &Workspace, head: &str) -> Result<()> {
        if head.is_empty() {
            return Err(Error::usage(
                "--history needs a git repository with a commit",
            ));
        }
        let git = Git::new(&workspace.tree)?;
        let common = git.run(&["rev-parse", "--path-format=absolute", "--git-common-dir"])?;
        let common = as_path(common.trim_ascii_end());
        // A link in its place must not turn this grant into one for another folder.
        let objects = common.canonicalize().at("open", common)?.join("objects");
        if objects.is_symlink() {
            return Err(Error::usage(
                "--history cannot be used where git's objects folder is a link",
            ));
        }
        let own = self.root.join(".git");
        for folder in ["objects/info", "refs"] {
            files::create_private_folder(&own.join(folder))?;
        }
        let format = if head.len() == 64 {
            "1\n[extensions]\nobjectformat = sha256"
        } else {
            "0"
        };
        let refs = [
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/heads",
            "refs/tags",
            "refs/remotes",
        ];
        files::create(
            &own.join("config"),
            format!("[core]\nrepositoryformatversion = {format}\n"),
        )?;
        files::create(&own.join("HEAD"), format!("{head}\n"))?;
        files::create(&own.join("packed-refs"), git.run(&refs)?)?;
        files::create(
            &own.join("objects/info/alternates"),
            objects.as_os_str().as_bytes(),
        )?;
        if let Ok(shallow) = files::open_regular(&common.join("shallow")) {
            files::create(
                &own.join("shallow"),
                files::read_up_to(&shallow, 1 << 20).at("read", common)?,
            )?;
        }
        // Beside a `.git`, searches skip tracked files that a `.gitignore` matches. This outranks it, unless one is shown.
        let _ = files::create(&self.root.join(".ignore"), "!*\n/.git\n/.extrev\n");
        self.objects = Some(objects);
        Ok(())
    }
}
