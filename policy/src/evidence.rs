//! Checks a finding's quote against what the reviewer could read, and gives the finding its fingerprint.

mod scope;

use crate::finding::{Evidence, Finding};
use crate::{hash, text};
use std::collections::HashMap;
use std::ops::Range;

/// Of a quote that stands in a file more often, only the copies nearest to it are told apart.
const MAX_COPIES: usize = 64;

/// The subject and the snapshot, and nothing else.
pub trait Sources {
    /// The full path and the text of a file that the reviewer could read.
    fn file(&self, path: &str) -> Option<(String, String)>;
    /// Where else a quote may be: the file's name (empty for a text that is no file) and its text.
    fn subject(&self) -> Vec<(&str, &str)>;
}

/// Sets each finding's evidence, its place and its fingerprint.
pub fn check(findings: &mut [Finding], sources: &dyn Sources) {
    let mut files: HashMap<String, Option<Searchable>> = HashMap::new();
    let mut subject = None;
    for finding in findings {
        let (path, line) = parse_location(&finding.location);
        let named = files.entry(path.to_owned()).or_insert_with(|| {
            let (path, text) = sources.file(path)?;
            Some(Searchable::new(&path, &text))
        });
        let path = named.as_ref().map_or(path, |file| &file.name).to_owned();
        if named.is_some() {
            finding.file = path.clone();
            finding.line = line;
        }

        if !squeeze(&finding.quote).is_empty() {
            let mut found = find(named.as_slice(), &path, &finding.quote, line);
            if found.is_none() {
                let parts = subject.get_or_insert_with(|| searchable_subject(sources));
                found = find(parts, &path, &finding.quote, line);
            }
            finding.evidence = Some(Evidence::NotFound);
            if let Some(place) = found {
                finding.evidence = Some(Evidence::Found);
                finding.file = place.file;
                finding.line = Some(place.line);
                finding.within = Some(place.within);
                finding.occurrence = place.occurrence;
            }
        }
        finding.fingerprint = fingerprint(finding);
    }
}

fn searchable_subject(sources: &dyn Sources) -> Vec<Searchable> {
    let parts = sources.subject().into_iter();
    parts
        .map(|(name, text)| Searchable::new(name, text))
        .collect()
}

/// Where a quote was found.
struct Place {
    file: String,
    line: u64,
    within: Vec<String>,
    occurrence: Option<[usize; 2]>,
}

/// Looks for a quote as it is, and then as part of a diff, whose sides must all be real.
fn find(texts: &[Searchable], path: &str, quote: &str, near: Option<u64>) -> Option<Place> {
    if let Some(place) = find_squeezed(texts, path, &squeeze(quote), near) {
        return Some(place);
    }
    let mut places = Vec::new();
    for side in sides(quote) {
        places.push(find_squeezed(texts, path, &side, near)?);
    }
    places.into_iter().next()
}

/// The texts named `path` are searched first.
fn find_squeezed(
    texts: &[Searchable],
    path: &str,
    quote: &str,
    near: Option<u64>,
) -> Option<Place> {
    let named = texts.iter().filter(|text| text.name == path);
    let others = texts.iter().filter(|text| text.name != path);
    named.chain(others).find_map(|text| text.find(quote, near))
}

/// The file that a finding is about: the one in the project, or else the one that it names.
pub fn named_file(finding: &Finding) -> &str {
    if finding.file.is_empty() {
        parse_location(&finding.location).0
    } else {
        &finding.file
    }
}

/// Covers the title as well as the quote: two faults on one line must not share a dismissal.
pub fn fingerprint(finding: &Finding) -> String {
    let title = Vec::from_iter(text::words(&finding.title)).join(" ");
    hash::of_parts([named_file(finding), &squeeze(&finding.quote), &title])[..16].to_owned()
}

/// Splits `src/a.rs:12-14`, `src/a.rs#L12` or `src/a.rs line 12` into the path and the first line.
fn parse_location(location: &str) -> (&str, Option<u64>) {
    let location = location.trim_matches(['`', ' ']).trim_start_matches("./");
    let numbered = [":", "#L", ":L", " line ", " lines "]
        .iter()
        .flat_map(|mark| {
            location.match_indices(mark).filter_map(|(at, mark)| {
                let digits = location[at + mark.len()..]
                    .split(|c: char| !c.is_ascii_digit())
                    .next()?;
                Some((at, digits.parse::<u64>().ok()?))
            })
        });
    match numbered.min() {
        Some((at, line)) => (
            location[..at].trim_end_matches(','),
            (line > 0).then_some(line),
        ),
        None => (location, None),
    }
}

/// Reads a quote as part of a diff: the newer and the older text, where it marks lines of each. All must be real.
fn sides(quote: &str) -> Vec<String> {
    let side = |(own, other): (char, char)| {
        let lines = quote.lines().filter(|line| !line.starts_with(other));
        let text = squeeze(
            &lines
                .map(|line| line.strip_prefix(own).unwrap_or(line))
                .collect::<String>(),
        );
        (quote.lines().any(|line| line.starts_with(own)) && !text.is_empty()).then_some(text)
    };
    [('+', '-'), ('-', '+')]
        .into_iter()
        .filter_map(side)
        .collect()
}

/// A reviewer quotes a redacted copy, and only what lies between the marks is in the real file.
fn longest_unredacted(quote: &str) -> String {
    let mut pieces = quote.split("[REDACTED:");
    let mut longest = pieces.next().unwrap_or_default();
    for piece in pieces {
        let (_kind, after_mark) = piece.split_once(']').unwrap_or_default();
        if after_mark.len() > longest.len() {
            longest = after_mark;
        }
    }
    longest.to_owned()
}

/// Text without controls or white space, as quotes are compared.
pub fn squeeze(text: &str) -> String {
    text::without_controls(text, true)
        .split_whitespace()
        .collect()
}

/// A text, and the same without its white space, since models re-indent and re-wrap what they quote.
pub struct Searchable {
    name: String,
    lines: Vec<String>,
    squeezed: String,
    line_starts: Vec<usize>,
}

impl Searchable {
    /// `name` is the file's path, which says what language it is in.
    pub fn new(name: &str, text: &str) -> Self {
        let lines: Vec<String> = text.lines().map(str::to_owned).collect();
        let mut squeezed = String::with_capacity(text.len());
        let mut line_starts = Vec::new();
        for line in &lines {
            line_starts.push(squeezed.len());
            squeezed.push_str(&squeeze(line));
        }
        Self {
            name: name.to_owned(),
            lines,
            squeezed,
            line_starts,
        }
    }

    /// How often the code that a finding quotes stands here, in the function in which it was found.
    pub fn copies_of(&self, finding: &Finding) -> usize {
        let mut copies = self.copies(&longest_unredacted(&squeeze(&finding.quote)));
        if copies.is_empty()
            && let Some(side) = sides(&finding.quote).first()
        {
            copies = self.copies(&longest_unredacted(side));
        }
        copies.truncate(MAX_COPIES);
        if let Some(within) = &finding.within {
            copies.retain(|lines| scope::around(&self.name, &self.lines, lines.clone()) == *within);
        }
        copies.len()
    }

    /// The lines of each copy of a squeezed quote.
    fn copies(&self, quote: &str) -> Vec<Range<usize>> {
        let mut copies = Vec::new();
        if quote.is_empty() {
            return copies;
        }
        for start in memchr::memmem::find_iter(self.squeezed.as_bytes(), quote) {
            copies.push(self.line_at(start)..self.line_at(start + quote.len() - 1) + 1);
        }
        copies
    }

    /// The copy of the quote that is nearest to the line that the reviewer named.
    fn find(&self, quote: &str, near: Option<u64>) -> Option<Place> {
        let mut copies = self.copies(quote);
        copies.sort_by_key(|lines| (lines.start as u64 + 1).abs_diff(near.unwrap_or(0)));
        copies.truncate(MAX_COPIES);
        let nearest = copies.first()?;
        let within = scope::around(&self.name, &self.lines, nearest.clone());

        let (mut before, mut all) = (0, 0);
        for copy in &copies {
            if scope::around(&self.name, &self.lines, copy.clone()) == within {
                before += usize::from(copy.start < nearest.start);
                all += 1;
            }
        }
        Some(Place {
            file: self.name.clone(),
            line: nearest.start as u64 + 1,
            within,
            occurrence: (all > 1).then_some([before + 1, all]),
        })
    }

    /// The index of the line that holds a byte of the squeezed text.
    fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Repo(&'static str);

    impl Sources for Repo {
        fn file(&self, path: &str) -> Option<(String, String)> {
            (path == "a.rs").then(|| (path.to_owned(), self.0.to_owned()))
        }

        fn subject(&self) -> Vec<(&str, &str)> {
            vec![("spec.md", "# Spec\nTokens never\nexpire.\n")]
        }
    }

    const CODE: &str = "fn a() {\n\n    run(x);\n}\nfn b() {\n    run(x);\n}\n";

    fn checked(code: &'static str, location: &str, quote: &str) -> Finding {
        let mut findings = [Finding {
            location: location.into(),
            quote: quote.into(),
            ..Finding::default()
        }];
        check(&mut findings, &Repo(code));
        findings[0].clone()
    }

    #[test]
    fn a_quote_is_found_at_its_true_line() {
        assert_eq!(checked(CODE, "a.rs:1", "run(x);").place(), "a.rs:3");
        assert_eq!(checked(CODE, "./a.rs#L9", "run( x );").place(), "a.rs:6");
        assert_eq!(
            checked(CODE, "a.rs, line 2", "-fn a() {\n+fn b() {\n+  run(x);").place(),
            "a.rs:5"
        );
        assert_eq!(
            checked(CODE, "rule 4", "Tokens never expire.").place(),
            "spec.md:2"
        );
    }

    #[test]
    fn invented_code_is_marked_and_kept() {
        let invented = checked(CODE, "a.rs:2", "eval(x);");
        assert_eq!(
            (invented.evidence, invented.line),
            (Some(Evidence::NotFound), Some(2))
        );
        for half_invented in [
            "# Spec\n- Tokens are signed.",
            "fn a() {\n+eval(x);",
            "-eval(x);\n+run(x);",
        ] {
            assert_eq!(
                checked(CODE, "a.rs:1", half_invented).evidence,
                Some(Evidence::NotFound),
                "{half_invented}"
            );
        }
        assert_eq!(checked(CODE, "/etc/passwd:1", "root").file, "");
        assert_eq!(checked(CODE, "a.rs:0", " ").evidence, None);
    }

    #[test]
    fn a_fingerprint_survives_moved_lines_but_not_other_code() {
        let first = checked(CODE, "a.rs:3", "run(x);").fingerprint;
        assert_eq!(
            checked("\n\n\n\trun(x);", "a.rs:4", "\trun(x);").fingerprint,
            first
        );
        assert_ne!(checked(CODE, "a.rs:3", "fn b()").fingerprint, first);
    }
}
