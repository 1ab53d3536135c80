//! Names the definitions or headings around some lines, so that a problem is tied to its place.
//!
//! It goes by indentation and a few words, and so works for any language. It need not be right,
//! only the same for the same code, wherever that has moved and whatever was added around it.

use crate::text;
use std::ops::Range;

const MAX_NAMES: usize = 8;
const MAX_NAME_BYTES: usize = 80;
/// How far above a quote its definition is looked for.
const MAX_LINES_ABOVE: usize = 5000;

/// Blocks that come and go within one definition.
const CONTROL_WORDS: &[&str] = &[
    "begin", "case", "catch", "default", "do", "elif", "else", "elsif", "ensure", "except",
    "finally", "for", "foreach", "if", "loop", "match", "rescue", "return", "select", "switch",
    "try", "unless", "until", "when", "while", "with",
];
/// What stands between a definition's name and its body, at the name's own depth.
const CONTINUATIONS: &[&str] = &[
    ")",
    "]",
    "{",
    "}",
    "where",
    "public:",
    "private:",
    "protected:",
];
const COMMENTS: &[&str] = &["#", "//", "/*", "*", "--"];

/// The names around `quoted`, from the outermost.
pub fn around(file: &str, lines: &[String], quoted: Range<usize>) -> Vec<String> {
    if file.is_empty() || file.ends_with(".md") {
        return Vec::from_iter(heading_above(&lines[..=quoted.start]));
    }
    // A quote may start at a definition's first line, or end at its last.
    let deepest = quoted
        .rev()
        .max_by_key(|&at| depth(&lines[at]))
        .unwrap_or(0);
    let body = lines[deepest + 1..]
        .iter()
        .find(|line| !line.trim().is_empty());
    let mut inner_depth = depth(&lines[deepest]).max(body.map_or(0, |line| depth(line)));

    let mut names = Vec::new();
    for line in lines[..=deepest].iter().rev().take(MAX_LINES_ABOVE) {
        if inner_depth == 0 {
            break;
        }
        if depth(line) >= inner_depth || is_passed_over(line.trim()) {
            continue;
        }
        inner_depth = depth(line);
        names.extend(defined_name(line.trim()));
    }
    names.truncate(MAX_NAMES);
    names.reverse();
    names
}

fn heading_above(lines: &[String]) -> Option<String> {
    let mut above = lines.iter().rev().take(MAX_LINES_ABOVE);
    let heading = above.find(|line| line.starts_with('#'))?;
    // Sections are numbered anew when one is added.
    let title = heading.trim_start_matches(|c: char| c.is_ascii_digit() || "#. ".contains(c));
    Some(text::brief(title, MAX_NAME_BYTES))
}

fn depth(line: &str) -> usize {
    if line.trim().is_empty() {
        0
    } else {
        line.len() - line.trim_start().len()
    }
}

fn is_passed_over(line: &str) -> bool {
    let mut starts = CONTINUATIONS.iter().chain(COMMENTS);
    line.is_empty() || starts.any(|start| line.starts_with(start))
}

/// The name that a line with an indented block under it defines, if it defines any.
fn defined_name(line: &str) -> Option<String> {
    let line = without_generics(&without_receiver(line));
    let end_of_head = line.find(['(', '{', '=']).unwrap_or(line.len());
    let (head, rest) = line.split_at(end_of_head);
    let is_in_name = |c: char| c.is_alphanumeric() || "_.-$".contains(c);
    let words: Vec<&str> = head
        .split(|c| !is_in_name(c))
        .filter(|word| !word.is_empty())
        .collect();
    let name = *words.last()?;
    if words
        .iter()
        .take(2)
        .any(|word| CONTROL_WORDS.contains(word))
        && !head.contains("impl ")
    {
        return None;
    }

    let holds_a_function =
        rest.contains("=>") || rest.contains("function") || rest.ends_with(" do");
    let is_a_value = rest.starts_with('=');
    let is_a_call = words.len() == 1 && rest.starts_with('(') && !rest.ends_with(['{', ':']);
    if !holds_a_function && (is_a_value || is_a_call) {
        return None;
    }
    // Routes and tests are told apart by their first argument.
    let label = match rest.strip_prefix("(\"").or(rest.strip_prefix("('")) {
        Some(label) => label.split(['"', '\'']).next().unwrap_or_default(),
        None => "",
    };
    Some(text::brief(&format!("{name} {label}"), MAX_NAME_BYTES))
}

/// Go writes a method's receiver before its name.
fn without_receiver(line: &str) -> String {
    match line
        .strip_prefix("func (")
        .and_then(|rest| rest.split_once(')'))
    {
        Some((_, method)) if !method.trim_start().starts_with(['{', '(']) => {
            format!("func {method}")
        }
        _ => line.to_owned(),
    }
}

fn without_generics(line: &str) -> String {
    let mut plain = String::new();
    let mut open = 0;
    for c in line.chars() {
        match c {
            '<' if open > 0 || plain.ends_with(char::is_alphanumeric) => open += 1,
            '>' if open > 0 => open -= 1,
            _ if open == 0 => plain.push(c),
            _ => {}
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names around the line that holds `HERE`.
    fn names(file: &str, source: &str) -> String {
        let lines: Vec<String> = source.lines().map(str::to_owned).collect();
        let at = lines.iter().position(|line| line.contains("HERE")).unwrap();
        around(file, &lines, at..at + 1).join(" > ")
    }

    #[test]
    fn a_line_is_within_its_definitions_in_the_usual_languages() {
        let cases = [
            (
                "class Repo(Base):\n  def load(\n    self,\n  ) -> X:\n\n    HERE\n",
                "Repo > load",
            ),
            (
                "impl<T> Store for Db<T> {\n  pub fn get<K>(k: K)\n  where\n    K: Eq,\n  {\n    HERE\n",
                "Db > get",
            ),
            (
                "func (s *Server) Close(\n\tnow bool,\n) error {\n\tHERE\n",
                "Close",
            ),
            (
                "class A {\n  public List<B> all(int n) {\n    HERE\n",
                "A > all",
            ),
            ("int main(void)\n{\n#ifdef X\n  HERE\n", "main"),
            (
                "app.get('/users', async (req) => {\n  HERE\n",
                "app.get /users",
            ),
            ("const load = async (id) => {\n  HERE\n", "load"),
            ("jobs:\n  build:\n    HERE\n", "jobs > build"),
            ("def f():\n  pass\nHERE\n", ""),
        ];
        for (source, expected) in cases {
            assert_eq!(names("a.txt", source), expected, "{source}");
        }
    }

    #[test]
    fn a_block_or_a_wrapped_call_around_a_line_does_not_move_it() {
        let wrapped = "def f():\n  try:\n    with db:\n      rows = run(\n        HERE\n";
        assert_eq!(names("a.py", wrapped), "f");
        assert_eq!(names("a.py", "def f(HERE):\n  pass\n"), "f");
    }

    #[test]
    fn a_line_of_a_document_is_under_its_heading() {
        assert_eq!(
            names("spec.md", "# Login\n## 2.1 Tokens\n\nHERE\n"),
            "Tokens"
        );
    }
}
