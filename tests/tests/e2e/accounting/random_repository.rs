//! Makes a repository and a change to it from a seed.

use super::*;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

const FOLDERS: [&[u8]; 5] = [b"", b"", b"src/", b"a b/c/", b"{{app}}/"];
const STEMS: [&[u8]; 9] = [
    b"plain",
    b"with space",
    b"caf\xc3\xa9",
    b"caf\xe9",
    b"tab\t",
    b"line\nbreak",
    b"\"quoted\\",
    b"-dash",
    b":(glob)*",
];
/// Each after the first has attributes of its own.
const ENDINGS: [&str; 7] = [".c", ".auto", ".bat", ".raw", ".opaque", ".piped", ".lfs"];
const UNUSUAL_ENDINGS: [&str; 4] = [".png", ".vault", ".hidden", ".pem"];
const ATTRIBUTES: &str = "*.auto text=auto\n*.bat text=auto eol=crlf\n*.raw -text\n*.opaque -diff\n\
    *.piped filter=pipe\n*.lfs filter=lfs diff=lfs -text\n*.vault filter=git-crypt\n";
/// Does what Git LFS does on `git add`.
const LFS_CLEAN: &str = r#"f=$(mktemp); cat >"$f"; id=$(sha256sum <"$f" | cut -c1-64)
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %s\n' $id $(wc -c <"$f")
to=.git/lfs/objects/$(echo $id | cut -c1-2)/$(echo $id | cut -c3-4); mkdir -p $to; mv "$f" $to/$id"#;
const LFS_SMUDGE: &str = "cat .git/lfs/objects/*/*/$(sed -n 's/^oid sha256://p')";

/// A stream of choices that depends on its seed alone.
pub struct Dice(u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        let hash = extrev_policy::hash::raw(self.0.to_le_bytes());
        usize::from(u16::from_le_bytes([hash[0], hash[1]])) % limit
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Utf8,
    Utf8WithMark,
    Latin1,
    Utf16Le,
    Utf16Be,
    Link,
    Binary,
    Large,
}

#[derive(Clone)]
struct Model {
    lines: Vec<String>,
    form: Form,
    /// They are used in turn.
    line_ends: &'static [&'static str],
    ends_in_newline: bool,
    is_executable: bool,
}

pub struct Repository {
    pub project: Project,
    pub dice: Dice,
    /// Whether it holds only text that fits a prompt, under names that nothing hides.
    pub is_ordinary: bool,
    files: BTreeMap<Vec<u8>, Model>,
    serial: usize,
}

impl Repository {
    /// With one commit, on `main`.
    pub fn new(seed: u64) -> Self {
        let mut repository = Self {
            project: Project::with_spec(),
            dice: Dice(seed << 32),
            is_ordinary: seed.is_multiple_of(2),
            files: BTreeMap::new(),
            serial: 0,
        };
        let autocrlf = repository.dice.pick(&["false", "false", "true", "input"]);
        let project = &repository.project;
        for (key, value) in [
            ("core.autocrlf", autocrlf),
            ("filter.pipe.clean", "cat"),
            ("filter.pipe.smudge", "cat"),
            ("filter.pipe.required", "true"),
            ("filter.lfs.clean", LFS_CLEAN),
            ("filter.lfs.smudge", LFS_SMUDGE),
            ("filter.lfs.required", "true"),
            ("diff.lfs.textconv", "cat"),
        ] {
            project.git(&["config", key, value]);
        }
        project.write(".gitattributes", ATTRIBUTES);
        project.write_home(".config/extrev/config.toml", "hide = ['*.hidden']");
        for _ in 0..8 {
            repository.add();
        }
        repository.project.commit("Before");
        repository
    }

    /// Changes the work tree in several ways, of which at least one is a new line of ordinary text.
    pub fn change(&mut self) {
        self.project.write("spec.md", "Edited.\n");
        for _ in 0..1 + self.dice.below(10) {
            let chosen = self.dice.below(self.files.len());
            let path = self.files.keys().nth(chosen).unwrap().clone();
            let mut model = self.files[&path].clone();
            match self.dice.below(12) {
                0 => self.add(),
                1 if self.files.len() > 1 => self.remove(&path),
                2 | 3 => {
                    self.remove(&path);
                    if self.dice.below(2) == 0 {
                        self.edit_lines(&mut model);
                    }
                    let to = self.name();
                    self.save(to, model);
                }
                kind => {
                    match kind {
                        4 => model.form = self.form(),
                        5 => model.line_ends = self.line_ends(),
                        6 => model.is_executable ^= true,
                        7 => model.ends_in_newline ^= true,
                        // Saved again as it was.
                        8 => {}
                        _ => self.edit_lines(&mut model),
                    }
                    self.save(path, model);
                }
            }
        }
    }

    fn add(&mut self) {
        let length = match self.dice.below(20) {
            0 => 0,
            1 if !self.is_ordinary => 20_000,
            _ => 1 + self.dice.below(40),
        };
        let model = Model {
            lines: (0..length).map(|_| self.line()).collect(),
            form: self.form(),
            line_ends: self.line_ends(),
            ends_in_newline: self.dice.below(5) > 0,
            is_executable: self.dice.below(5) == 0,
        };
        let path = self.name();
        self.save(path, model);
    }

    fn edit_lines(&mut self, model: &mut Model) {
        for _ in 0..1 + self.dice.below(4) {
            let at = self.dice.below(model.lines.len() + 1);
            match self.dice.below(3) {
                0 if at < model.lines.len() => drop(model.lines.remove(at)),
                1 if at < model.lines.len() => model.lines[at] = model.lines[at].replace('ö', "ü"),
                _ => model.lines.insert(at, self.line()),
            }
        }
    }

    /// No two are alike, so a line in the prompt can have come from only one place.
    fn line(&mut self) -> String {
        self.serial += 1;
        let start = self.dice.pick(&["", "\t", "-- ", "++ ", "@@ ", "\\ "]);
        format!("{start}größe {};", self.serial)
    }

    fn name(&mut self) -> Vec<u8> {
        self.serial += 1;
        let ending = match self.dice.below(4) {
            0 if !self.is_ordinary => self.dice.pick(&UNUSUAL_ENDINGS),
            _ => self.dice.pick(&ENDINGS),
        };
        let rest = format!("{}{ending}", self.serial);
        [
            self.dice.pick(&FOLDERS),
            self.dice.pick(&STEMS),
            rest.as_bytes(),
        ]
        .concat()
    }

    fn form(&mut self) -> Form {
        use Form::*;
        match self.dice.below(20) {
            0 | 1 if !self.is_ordinary => Binary,
            2 if !self.is_ordinary => Large,
            3 => Link,
            _ => self
                .dice
                .pick(&[Utf8, Utf8, Utf8WithMark, Latin1, Latin1, Utf16Le, Utf16Be]),
        }
    }

    fn line_ends(&mut self) -> &'static [&'static str] {
        let kinds: [&[&str]; 4] = [&["\n"], &["\n"], &["\r\n"], &["\n", "\n", "\r\n"]];
        self.dice.pick(&kinds)
    }

    fn place(&self, path: &[u8]) -> PathBuf {
        self.project.repo().join(OsStr::from_bytes(path))
    }

    fn remove(&mut self, path: &[u8]) {
        if self.files.remove(path).is_some() {
            fs::remove_file(self.place(path)).unwrap();
        }
    }

    fn save(&mut self, path: Vec<u8>, model: Model) {
        self.remove(&path);
        let file = self.project.write(OsStr::from_bytes(&path), model.bytes());
        if model.form == Form::Link {
            fs::remove_file(&file).unwrap();
            symlink(model.lines.first().map_or("nowhere", String::as_str), file).unwrap();
        } else if model.is_executable {
            make_executable(&file);
        }
        self.files.insert(path, model);
    }
}

impl Model {
    fn bytes(&self) -> Vec<u8> {
        let mut text = String::new();
        for (line, end) in self.lines.iter().zip(self.line_ends.iter().cycle()) {
            text += line;
            text += end;
        }
        if !self.ends_in_newline {
            text.truncate(text.trim_end().len());
        }
        match self.form {
            Form::Utf8 | Form::Link => text.into(),
            Form::Utf8WithMark => format!("\u{feff}{text}").into(),
            Form::Latin1 => text.chars().map(|letter| letter as u8).collect(),
            Form::Utf16Le => utf16(&text, u16::to_le_bytes),
            Form::Utf16Be => utf16(&text, u16::to_be_bytes),
            Form::Binary => [PROGRAM, text.as_bytes()].concat(),
            Form::Large => [text.into_bytes(), vec![b'x'; 8 << 20], b"\n".into()].concat(),
        }
    }
}
