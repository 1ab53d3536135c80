//! The hunks of a unified diff, as git writes them.
//!
//! imara-diff's own printer numbers a first hunk that starts on lines 5 to 7 wrongly, and hides a missing last newline.

use imara_diff::{Algorithm, Diff, Hunk, InternedInput, Token};
use std::fmt::Write;
use std::ops::Range;

const CONTEXT: u32 = 3;

pub fn between(old: &str, new: &str) -> String {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let print = |out: &mut String, mark: char, side: &[Token], lines: Range<u32>| {
        for &token in &side[lines.start as usize..lines.end as usize] {
            let line = input.interner[token];
            out.push(mark);
            out.push_str(line);
            out.push_str(if line.ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            });
        }
    };
    let mut out = String::new();
    let edits: Vec<Hunk> = diff.hunks().collect();
    for edits in edits.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
        let (first, last) = (&edits[0], &edits[edits.len() - 1]);
        let (above, below) = (
            first.before.start.min(CONTEXT),
            (input.before.len() as u32 - last.before.end).min(CONTEXT),
        );
        let old = first.before.start - above..last.before.end + below;
        let new = first.after.start - above..last.after.end + below;
        let _ = writeln!(out, "@@ -{} +{} @@", span(&old), span(&new));
        let mut at = old.start;
        for edit in edits {
            print(&mut out, ' ', &input.before, at..edit.before.start);
            print(&mut out, '-', &input.before, edit.before.clone());
            print(&mut out, '+', &input.after, edit.after.clone());
            at = edit.before.end;
        }
        print(&mut out, ' ', &input.before, at..old.end);
    }
    out
}

/// An empty span is named by the line before it.
fn span(lines: &Range<u32>) -> String {
    format!(
        "{},{}",
        lines.start + u32::from(!lines.is_empty()),
        lines.len()
    )
}
