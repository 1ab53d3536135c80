//! What a file's path says about how values are written in it.

use crate::secrets::shape::is_listed;

/// How a file writes a literal.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// A literal has quotes, and a bare word is a variable.
    Code,
    /// The same, and `$name` between double quotes is a variable too.
    Script,
    /// A bare word is a literal, and ends at a blank or an operator.
    Shell,
    /// After `name: ` the rest of the line is a literal. Commands stand in it too.
    Yaml,
    /// After `name =` the rest of the line is a literal.
    Settings,
    /// Rows under a header, with this byte between the cells.
    Table(u8),
    /// Prose, logs, markup and the unknown, which may quote any of the others.
    Text,
}

const EXTENSIONS: [(Syntax, &str); 8] = [
    (
        Syntax::Code,
        "asm astro bicep bzl c cc cjs clj cljs coffee cpp cr cs cshtml css cts cue cxx d el elm erl ex exs fs gemspec go \
         graphql h haml hcl hh hpp hrl hs htm html hxx inc ino ipynb java js json json5 jsonc jsonl jsonnet jsx less lisp lua m \
         map mjs ml mm mts ndjson nim nix nomad pas proto py pyi pyx r rake rb rego rs ru s sbt scala scss sol sql star \
         svelte swift tf tfvars toml ts tsx v vb vbs vue zig \
         adb ads cbl cob cu dpr f90 f95 fsx gd gleam hx odin purs res rkt scm sv vala vhd vim",
    ),
    (
        Syntax::Script,
        "dart gradle groovy jenkinsfile jl kt kts php pl pm pp ps1 psd1 psm1",
    ),
    (
        Syntax::Code,
        "gemfile rakefile vagrantfile podfile fastfile",
    ),
    (
        Syntax::Shell,
        "bash bash_profile bashrc bat cmd containerfile crontab dockerfile envrc fish justfile ksh makefile mk procfile \
         profile sh zsh zshrc",
    ),
    (Syntax::Yaml, "yaml yml sls"),
    (
        Syntax::Settings,
        "cf cfg cnf conf credentials env gitconfig ini npmrc ovpn prefs properties service xcconfig",
    ),
    (Syntax::Table(b','), "csv"),
    (Syntax::Table(b'\t'), "tsv"),
];

const TRANSLATION_FOLDERS: &str = "i18n l10n lang langs languages locale locales translations";
const TRANSLATION_NAMES: &str = "arb ftl labels messages po pot strings xlf xliff";

/// How to read one file.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub(super) syntax: Syntax,
    /// There, what stands under `password` is the word for it.
    pub(super) is_translation: bool,
}

impl Dialect {
    /// `path` may be empty. The first line is asked only where the path says nothing.
    pub fn of(path: &[u8], bytes: &[u8]) -> Self {
        let mut components = path.rsplit(|&byte| byte == b'/');
        let name = components.next().unwrap_or_default();
        let is_translation = components.any(|folder| is_listed(TRANSLATION_FOLDERS, folder))
            || name
                .split(|byte| b"._".contains(byte))
                .any(|part| is_listed(TRANSLATION_NAMES, part));
        let syntax = by_name(name).unwrap_or_else(|| by_first_line(bytes));
        Self {
            syntax,
            is_translation,
        }
    }

    /// Whether a word without quotes is a variable.
    pub(super) fn is_code(self) -> bool {
        matches!(self.syntax, Syntax::Code | Syntax::Script)
    }

    /// Whether a word without quotes is certainly a literal.
    pub(super) fn is_config(self) -> bool {
        matches!(self.syntax, Syntax::Shell | Syntax::Yaml | Syntax::Settings)
    }
}

/// The last part that is known decides, as in `app.yml.j2`, `.env.example` and `Dockerfile.dev`.
fn by_name(name: &[u8]) -> Option<Syntax> {
    for part in name.rsplit(|&byte| byte == b'.') {
        if is_listed("md txt log rst xml config", part) {
            return None;
        }
        for (syntax, extensions) in EXTENSIONS {
            if is_listed(extensions, part) {
                return Some(syntax);
            }
        }
    }
    None
}

fn by_first_line(bytes: &[u8]) -> Syntax {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let Some(rest) = bytes.strip_prefix(b"#!") else {
        return Syntax::Text;
    };
    let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
    if line
        .split(u8::is_ascii_whitespace)
        .any(|word| word.ends_with(b"sh"))
    {
        Syntax::Shell
    } else {
        Syntax::Script
    }
}
