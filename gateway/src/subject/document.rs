//! A text that the user names or passes: a spec, a plan, a log, a question.

use super::{MAX_BYTES, Reader, too_large};
use crate::error::{Context, Error, Result, shown};
use crate::files;
use crate::snapshot::{Inventory, Version};
use extrev_policy::reason::Reason;
use extrev_policy::secrets::{KnownValues, secret_name};
use extrev_policy::{text, visibility};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{self, Path, PathBuf};

#[derive(Clone, Debug)]
pub enum Source {
    /// `-` is standard input.
    File(PathBuf),
    Text(String),
}

pub struct Document {
    /// Relative to the project, or a bare name for a file outside it. Empty for a text that is no file.
    pub name: String,
    pub text: String,
}

impl Document {
    pub fn read(reader: Reader, source: &Source, noun: &str) -> Result<Self> {
        let (name, bytes) = match source {
            Source::Text(text) => (String::new(), text.clone().into_bytes()),
            Source::File(path) if path == Path::new("-") => {
                let mut bytes = Vec::new();
                io::stdin()
                    .take(MAX_BYTES as u64 + 1)
                    .read_to_end(&mut bytes)
                    .step("read standard input")?;
                (String::new(), bytes)
            }
            Source::File(path) => read_file(reader, path, noun)?,
        };
        let what = format!("the {noun} {name}");
        let what = what.trim_end();
        if bytes.len() > MAX_BYTES {
            return Err(too_large(what, "pass the part that matters"));
        }
        let text = text::decode(&bytes).map_err(|fault| Error::usage(format!("{what} {fault}")))?;
        if text.trim().is_empty() {
            Err(Error::usage(format!("{what} is empty")))
        } else {
            Ok(Self { name, text })
        }
    }
}

fn read_file(reader: Reader, path: &Path, noun: &str) -> Result<(String, Vec<u8>)> {
    let Reader {
        workspace,
        rules,
        only_visible,
    } = reader;
    let step = format!("read the {noun}");
    let refuse = |why: &str| Err(Error::usage(format!("the {noun} {} {why}", shown(path))));
    if path
        .metadata()
        .is_ok_and(|found| found.file_type().is_fifo())
    {
        return refuse("is a pipe; name a file, or name - and send it to standard input");
    }
    let real = path.canonicalize().at(&step, path)?;
    let inside = workspace.relative(&real);
    let linked = workspace
        .link_on_the_way(&path::absolute(path).at(&step, path)?)
        .is_some();
    if linked || only_visible {
        let inventory = Inventory::take(
            workspace,
            &Version::WorkTree,
            rules,
            &mut KnownValues::default(),
        )?;
        if !inside
            .as_ref()
            .is_some_and(|path| inventory.is_visible(path))
        {
            return refuse(&format!(
                "is {}hidden or outside the project",
                if linked {
                    "a link to a file that is "
                } else {
                    ""
                }
            ));
        }
    }
    let judged = inside
        .as_deref()
        .unwrap_or(&real.as_os_str().as_bytes()[1..]);
    if let Some(why) = rules
        .withheld(judged)
        .filter(|&why| why == Reason::GitFolder || secret_name(judged).is_some())
    {
        return refuse(&format!(
            "is withheld ({why}); name a copy that is safe to send, or add --show"
        ));
    }
    let bytes = files::open_regular(&real)
        .and_then(|file| files::read_up_to(&file, MAX_BYTES as u64))
        .at(&step, path)?;
    if (linked || only_visible) && visibility::is_exported_page(&bytes) {
        return refuse(&format!("is withheld ({})", Reason::ExportedPage));
    }
    Ok((
        inside.map_or_else(
            || shown(real.file_name().unwrap_or_default()),
            |path| text::path(&path),
        ),
        bytes,
    ))
}
