//! Checks a finding's quote against what the reviewer could read, and gives the finding its fingerprint.

use crate::finding::{Evidence, Finding};
use crate::{hash, text};
use std::collections::HashMap;

/// The subject and the snapshot, and nothing else.
pub trait Sources {
    /// The full path and the text of a file that the reviewer could read.
    fn file(&self, path: &str) -> Option<(String, String)>;
    /// Where else a quote may be: the file's name (empty for a text that is no file) and its text.
    fn subject(&self) -> Vec<(&str, &str)>;
}

pub fn check(findings: &mut [Finding], sources: &dyn Sources) {
    let mut files: HashMap<String, Option<(String, Searchable)>> = HashMap::new();
    let mut subject = None;
    for finding in findings {
        let (path, line) = parse_location(&finding.location);
        let read = || {
            sources
                .file(path)
                .map(|(path, text)| (path, Searchable::new(&text)))
        };
        let named = files.entry(path.to_owned()).or_insert_with(read).as_ref();
        let path = named.map_or(path, |(path, _)| path);
        if named.is_some() {
            (finding.file, finding.line) = (path.to_owned(), line);
        }
        let quote = squeeze(&finding.quote);
        if !quote.is_empty() {
            let mut search = |quote: &str| {
                named
                    .and_then(|(_, text)| Some((path, text.find(quote, line)?)))
                    .or_else(|| {
                        let parts = subject.get_or_insert_with(|| {
                            Vec::from_iter(
                                sources
                                    .subject()
                                    .into_iter()
                                    .map(|(name, text)| (name, Searchable::new(text))),
                            )
                        });
                        let (same, others) = (
                            parts.iter().filter(|p| p.0 == path),
                            parts.iter().filter(|p| p.0 != path),
                        );
                        same.chain(others)
                            .find_map(|(name, text)| Some((*name, text.find(quote, line)?)))
                    })
            };
            let found = search(&quote).or_else(|| {
                let places: Option<Vec<_>> = sides(&finding.quote)
                    .iter()
                    .map(|side| search(side))
                    .collect();
                places?.first().copied()
            });
            finding.evidence = Some(if found.is_some() {
                Evidence::Found
            } else {
                Evidence::NotFound
            });
            if let Some((file, line)) = found {
                (finding.file, finding.line) = (file.to_owned(), Some(line));
            }
        }
        finding.fingerprint = fingerprint(finding);
    }
}

/// Covers the title as well as the quote: two faults on one line must not share a dismissal.
pub fn fingerprint(finding: &Finding) -> String {
    let title = Vec::from_iter(text::words(&finding.title)).join(" ");
    let place = if finding.file.is_empty() {
        parse_location(&finding.location).0
    } else {
        &finding.file
    };
    hash::of_parts([place, &squeeze(&finding.quote), &title])[..16].to_owned()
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

pub fn squeeze(text: &str) -> String {
    text::without_controls(text, true)
        .split_whitespace()
        .collect()
}

/// Text without its white space, since models re-indent and re-wrap what they quote.
struct Searchable {
    squeezed: String,
    line_starts: Vec<usize>,
}

impl Searchable {
    fn new(text: &str) -> Self {
        let (mut squeezed, mut line_starts) = (String::with_capacity(text.len()), Vec::new());
        for line in text.lines() {
            line_starts.push(squeezed.len());
            squeezed.push_str(&squeeze(line));
        }
        Self {
            squeezed,
            line_starts,
        }
    }

    /// The line of the occurrence nearest to the line that the reviewer named.
    fn find(&self, quote: &str, near: Option<u64>) -> Option<u64> {
        let starts = memchr::memmem::find_iter(self.squeezed.as_bytes(), quote);
        let lines = starts.map(|at| self.line_starts.partition_point(|&start| start <= at) as u64);
        lines.min_by_key(|line| line.abs_diff(near.unwrap_or(0)))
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
