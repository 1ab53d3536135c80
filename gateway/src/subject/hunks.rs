//! Prints edits as the hunks of a unified diff.

use super::edits::Edit;
use std::ops::Range;

const CONTEXT: usize = 3;

/// `old` and `new` are the lines as they are shown, each with its line end.
pub fn print(edits: &[Edit], old: &[String], new: &[String]) -> String {
    let mut out = String::new();
    for hunk in edits.chunk_by(|one, next| next.old.start - one.old.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let above = first.old.start.min(CONTEXT);
        let below = (old.len() - last.old.end).min(CONTEXT);
        let old_span = first.old.start - above..last.old.end + below;
        let new_span = first.new.start - above..last.new.end + below;
        out.push_str(&format!(
            "@@ -{} +{} @@\n",
            span(&old_span),
            span(&new_span)
        ));

        // Unchanged lines come from the new version, so they are redacted as in the reviewer's copy.
        let mut printed = new_span.start;
        for edit in hunk {
            print_lines(&mut out, ' ', &new[printed..edit.new.start]);
            print_lines(&mut out, '-', &old[edit.old.clone()]);
            print_lines(&mut out, '+', &new[edit.new.clone()]);
            printed = edit.new.end;
        }
        print_lines(&mut out, ' ', &new[printed..new_span.end]);
    }
    out
}

fn print_lines(out: &mut String, mark: char, lines: &[String]) {
    for line in lines {
        out.push(mark);
        out.push_str(line);
        if !line.ends_with('\n') {
            out.push_str("\n\\ No newline at end of file\n");
        }
    }
}

/// An empty span is named by the line before it.
fn span(lines: &Range<usize>) -> String {
    let first = lines.start + usize::from(!lines.is_empty());
    format!("{first},{}", lines.len())
}
