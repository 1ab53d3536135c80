//! Measures the redactor. docs/redaction.md says how to use it.

#[path = "../tests/labelled/score.rs"]
mod score;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use extrev_policy::secrets::{KnownValues, Redactor, Tally};
use score::Labelled;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: redaction score FOLDER|FILE.json, pack FOLDER, or scan TREE";

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [command, path] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let path = Path::new(path);
    match command.as_str() {
        "score" => print_score(&read_labelled(path)?),
        "pack" => println!("{}", serde_json::to_string_pretty(&read_labelled(path)?)?),
        "scan" => scan(path)?,
        _ => return Err(USAGE.into()),
    }
    Ok(())
}

/// Reads a folder with `labels.json` and `files/`, or the one file that `pack` made of it.
fn read_labelled(path: &Path) -> Result<Vec<Labelled>> {
    if path.is_file() {
        return Ok(serde_json::from_str(&read(path)?)?);
    }
    let mut files: Vec<Labelled> = serde_json::from_str(&read(&path.join("labels.json"))?)?;
    for file in &mut files {
        file.text = read(&path.join("files").join(&file.path))?;
    }
    Ok(files)
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()).into())
}

fn print_score(files: &[Labelled]) {
    let score = score::score(files);
    for place in &score.missed {
        println!("missed  {place}");
    }
    for place in &score.mangled {
        println!("mangled {place}");
    }
    println!(
        "{} files: {} of {} secrets redacted, {} of {} lines mangled",
        files.len(),
        score.secrets - score.missed.len(),
        score.secrets,
        score.mangled.len(),
        score.lines,
    );
}

/// Prints each line that loses something by its name, as it was, and the speed with and without those rules.
fn scan(tree: &Path) -> Result<()> {
    let redactor = Redactor::new(KnownValues::default());
    let (mut plain_time, mut whole_time) = (Duration::ZERO, Duration::ZERO);
    let (mut tally, mut size) = (Tally::default(), 0);
    let files = files_under(tree)?;
    for path in &files {
        let bytes = fs::read(path)?;
        let name = path.strip_prefix(tree)?.to_string_lossy();
        let start = Instant::now();
        let plain = redactor.redact(&bytes, &mut Tally::default());
        plain_time += start.elapsed();
        let start = Instant::now();
        let whole = redactor.redact_file(name.as_bytes(), &bytes, &mut tally);
        whole_time += start.elapsed();
        size += bytes.len();
        if plain != whole {
            print_changes(
                &name,
                &String::from_utf8_lossy(&plain),
                &String::from_utf8_lossy(&whole),
            );
        }
    }
    let megabytes = size as f64 / 1e6;
    eprintln!(
        "{} files, {megabytes:.0} MB: {:.0} MB/s, and {:.0} MB/s without names; {:?}",
        files.len(),
        megabytes / whole_time.as_secs_f64(),
        megabytes / plain_time.as_secs_f64(),
        tally.0,
    );
    Ok(())
}

/// Of a long line, only the part around the first change.
fn print_changes(name: &str, before: &str, after: &str) {
    for (index, (old, new)) in before.lines().zip(after.lines()).enumerate() {
        if old != new {
            let same = old
                .chars()
                .zip(new.chars())
                .take_while(|(a, b)| a == b)
                .count();
            let excerpt = String::from_iter(old.chars().skip(same.saturating_sub(50)).take(110));
            println!("{name}:{}: {}", index + 1, excerpt.trim());
        }
    }
}

fn files_under(tree: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut folders = vec![tree.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let metadata = entry.metadata()?;
            if metadata.is_dir() && !entry.path().ends_with(".git") {
                folders.push(entry.path());
            } else if metadata.is_file() && metadata.len() <= 8 << 20 {
                files.push(entry.path());
            }
        }
    }
    files.sort();
    Ok(files)
}
